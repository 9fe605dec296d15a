//! A test, in terms that every language has.

use std::fmt;

use streamcheck_model::{Bytes, Protocol};

use super::shape::{Shape, Slot};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    pub name: String,
    /// Printable lines for a comment.
    pub notes: Vec<String>,
    pub protocol: Protocol,
    /// How many clients there are.
    pub clients: usize,
    /// How often the moves are made, if more than once.
    pub tries: Option<u64>,
    pub moves: Vec<Move>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Move {
    /// Sends a command, and does not wait for the reply.
    Send(Client, Vec<Argument>),
    /// The same for several commands, in one write.
    Pipeline(Client, Vec<Vec<Argument>>),
    Check(Source, Shape),
    Keep(Source, Slot),
    /// Takes a reply, whatever it is.
    Ignore(Source),
    /// The kept replies have the shapes of one of the rows.
    CheckAny(Vec<Slot>, Vec<Vec<Shape>>),
    /// No reply comes within [`PAUSE_MS`].
    CheckBlocked(Client),
    /// The client connects again when it next sends.
    Drop(Client),
    Sleep(i64),
}

/// The time that a server gets to notice a blocked reader or a dropped connection. The preludes have it too.
pub const PAUSE_MS: i64 = 100;

/// Where a reply comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Call(Client, Vec<Argument>),
    /// The oldest command of the client whose reply has not been taken.
    Receive(Client),
    Kept(Slot),
}

/// A word of a command, in parts that are to be joined.
pub type Argument = Vec<Part>;

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(Bytes),
    /// A kept reply that is an ID.
    Kept(Slot),
}

/// It shows as the name of its variable, which is `r` for the first, as in the suites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Client(pub usize);

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 { f.write_str("r") } else { write!(f, "r{}", self.0 + 1) }
    }
}

impl Script {
    pub fn clients(&self) -> impl Iterator<Item = Client> {
        (0..self.clients).map(Client)
    }

    /// The lines of the moves. If there are tries, `head` and `tail` make a loop of them.
    pub fn body(
        &self,
        indent: &str,
        [head, tail]: [&str; 2],
        line: impl Fn(&Move) -> String,
    ) -> String {
        let moves = String::from_iter(self.moves.iter().map(|step| line(step) + "\n"));
        match self.tries {
            None => moves,
            Some(tries) => {
                let head = head.replace("TRIES", &tries.to_string());
                format!("{head}\n{}{tail}", indented(indent, &moves))
            }
        }
    }

    /// The notes, each line after `mark`.
    pub fn comment(&self, mark: &str) -> String {
        // In Tcl, a backslash or a brace counts even in a comment.
        let plain = |note: &String| note.replace('\\', "/").replace('{', "(").replace('}', ")");
        self.notes.iter().map(|note| format!("{mark} {}\n", plain(note))).collect()
    }
}

pub fn indented(indent: &str, lines: &str) -> String {
    lines.lines().map(|line| format!("{indent}{line}\n")).collect()
}

/// Bytes as they stand between double quotes in Python and Go.
pub fn escaped(text: &[u8]) -> String {
    let one = |&byte: &u8| if byte == b'\'' { "'".into() } else { byte.escape_ascii().to_string() };
    text.iter().map(one).collect()
}
