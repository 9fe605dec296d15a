//! Error replies. The texts that only one command uses stand in that command's file.

use crate::id::before_nul;
use crate::{Bytes, Situation, Situations};

/// An error reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    template: &'static str,
    blanks: Box<[Bytes]>,
    alternative: Option<&'static str>,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

const ARITY: &str = "ERR wrong number of arguments for '{}' command";
const ANY: &str = "ERR (in any words)";
pub(crate) const SYNTAX: &str = "ERR syntax error";
pub(crate) const NOT_AN_INTEGER: &str = "ERR value is not an integer or out of range";
pub(crate) const INVALID_ID: &str = "ERR Invalid stream ID specified as stream command argument";
pub(crate) const NO_SUCH_KEY: &str = "ERR no such key";
pub(crate) const WRONG_TYPE: &str =
    "WRONGTYPE Operation against a key holding the wrong kind of value";

impl Error {
    /// Each `{}` in `template` stands for one of `blanks`.
    pub(crate) fn with(template: &'static str, blanks: &[&[u8]]) -> Error {
        Error {
            template,
            blanks: blanks.iter().map(|&blank| before_nul(blank).into()).collect(),
            alternative: None,
        }
    }

    pub(crate) fn arity(command: &str) -> Error {
        let name = command.to_lowercase().replace(' ', "|");
        Error::with(ARITY, &[name.as_bytes()])
    }

    pub(crate) fn situations(&self) -> Situations {
        match self.template {
            ARITY => Situation::Rejected | Situation::WrongArity,
            WRONG_TYPE => Situation::Rejected | Situation::WrongType,
            INVALID_ID => Situation::Rejected | Situation::InvalidId,
            _ => Situation::Rejected.into(),
        }
    }

    pub(crate) fn no_key_or_group(key: &[u8], group: &[u8]) -> Error {
        Error::with("NOGROUP No such key '{}' or consumer group '{}'", &[key, group])
    }

    pub(crate) fn no_group(key: &[u8], group: &[u8]) -> Error {
        Error::with("NOGROUP No such consumer group '{}' for key name '{}'", &[group, key])
    }

    /// For a server that gives one of two texts, by chance.
    pub(crate) fn or(self, alternative: &'static str) -> Error {
        Error { alternative: Some(alternative), ..self }
    }

    /// For an error that each server words in its own way.
    pub(crate) fn any() -> Error {
        ANY.into()
    }

    /// Whether any error will do.
    pub fn is_any(&self) -> bool {
        self.template == ANY
    }

    /// The other text that a server may give, if there is one.
    pub fn alternative(&self) -> Option<&'static str> {
        self.alternative
    }

    /// The text with `{}` in place of names and arguments: the same for every error of a kind.
    pub fn template(&self) -> &'static str {
        self.template
    }

    /// The whole text, starting with the code.
    pub fn text(&self) -> Vec<u8> {
        let mut blanks = self.blanks.iter();
        let mut text = Vec::with_capacity(self.template.len());
        for piece in self.template.split("{}") {
            text.extend(piece.as_bytes());
            let on_one_line = |&byte: &u8| if matches!(byte, b'\r' | b'\n') { b' ' } else { byte };
            text.extend(blanks.next().into_iter().flat_map(|blank| blank.iter().map(on_one_line)));
        }
        text
    }
}

impl From<&'static str> for Error {
    fn from(template: &'static str) -> Error {
        Error::with(template, &[])
    }
}

/// Fails with `error` unless `condition` holds.
pub(crate) fn require(condition: bool, error: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(error.into()) }
}
