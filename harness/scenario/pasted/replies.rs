//! Quoted replies. One may show the bug, so all that is taken from it is the ID that a `*` became.

use std::collections::HashMap;

use streamcheck_model::{Command, Id};

use super::entry::Entry;
use super::form::numbered;
use crate::scenario::{Name, Run};
use crate::yaml::Mistake;

/// For each command of a transaction, the index of its entry, if it has one.
type Queue = Vec<Option<usize>>;

#[derive(Default)]
pub struct Replies {
    awaited: Awaited,
    queues: HashMap<Name, Queue>,
}

/// The reply that the next lines may show.
#[derive(Default)]
enum Awaited {
    #[default]
    Nothing,
    /// That of this entry. `other_text` is a line in between that looks like no reply.
    One { index: usize, other_text: Option<usize> },
    /// That of EXEC, in which the numbers of the outer list end in one column.
    List { queue: Queue, column: Option<usize> },
}

impl Replies {
    pub fn is_queueing(&self, client: &str) -> bool {
        self.queues.contains_key(client)
    }

    pub fn await_none(&mut self) {
        self.awaited = Awaited::Nothing;
    }

    pub fn await_unmodelled(&mut self, client: &Name) {
        self.await_none();
        self.enqueue(client, None);
    }

    pub fn await_step(&mut self, client: &Name, command: Command, index: usize) {
        self.awaited = Awaited::One { index, other_text: None };
        match command {
            Command::Multi => _ = self.queues.entry(client.clone()).or_default(),
            Command::Exec | Command::Discard => {
                let queue = self.queues.remove(client).unwrap_or_default();
                self.awaited = Awaited::List { queue, column: None };
            }
            _ => self.enqueue(client, Some(index)),
        }
    }

    fn enqueue(&mut self, client: &Name, index: Option<usize>) {
        if let Some(queue) = self.queues.get_mut(client) {
            queue.push(index);
        }
    }

    /// Takes a line of a reply as redis-cli shows it on a terminal.
    pub fn reply(&mut self, text: &str, entries: &mut [Entry]) -> Result<(), Mistake> {
        let text = text.trim_start_matches('>');
        match &mut self.awaited {
            Awaited::Nothing => {}
            Awaited::One { other_text: Some(line), .. } => {
                let cause = "this stands between a command and its reply; if it is the rest of the \
                    command, join the lines, and otherwise start it with `#`";
                return Err(Mistake::at(*line, cause));
            }
            Awaited::One { index, .. } => {
                note_id(&mut entries[*index], text);
                if !text.contains("-> Redirected") {
                    self.await_none();
                }
            }
            Awaited::List { queue, column } => {
                if let (Some((number, item)), Some(own)) = (numbered(text), text.find(')'))
                    && own == *column.get_or_insert(own)
                    && let Some(&Some(index)) = queue.get(number.wrapping_sub(1))
                {
                    note_id(&mut entries[index], item);
                }
            }
        }
        Ok(())
    }

    /// Takes a line of prose, or of a reply as it is printed to a pipe.
    pub fn other_text(&mut self, line: usize, text: &str, entries: &mut [Entry]) {
        self.remark(text, entries);
        if let Awaited::One { other_text, .. } = &mut self.awaited {
            other_text.get_or_insert(line);
        }
    }

    /// Takes text that may quote the reply among other words.
    pub fn remark(&self, text: &str, entries: &mut [Entry]) {
        if let Awaited::One { index, .. } = self.awaited {
            note_id(&mut entries[index], text);
        }
    }
}

fn note_id(entry: &mut Entry, text: &str) {
    if entry.id.is_none()
        && !text.contains("(error)")
        && entry.step.run().is_some_and(Run::has_auto_id)
    {
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
        entry.id =
            words.filter(|word| word.contains('-')).find_map(|word| Id::parse(word.as_bytes()));
    }
}
