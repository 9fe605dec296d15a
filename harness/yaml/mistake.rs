//! The error of every reader of text.

use crate::text::{abridge, printable};

/// What is wrong with a file, and on which line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {}", printable(.cause))]
pub struct Mistake {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong, and the likely fix.
    pub cause: String,
}

impl Mistake {
    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Mistake {
        Mistake { line, cause: abridge(cause.into(), 400) }
    }

    pub(crate) fn in_file(&self, name: &str) -> crate::Error {
        crate::Error::Input(printable(format!("{name}:{}: {}", self.line, self.cause)))
    }
}
