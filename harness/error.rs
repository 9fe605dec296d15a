//! The two ways in which a run ends without a verdict.

/// Why there is no verdict. The text is one message for the user, and never holds a password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An argument or a file is wrong. The program exits with 2.
    #[error("{0}")]
    Input(String),
    /// The server is unreachable, was refused, or refuses to take part. The program exits with 3.
    #[error("{0}")]
    Inconclusive(String),
}

/// The result of something that can end a run.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn file(path: &std::path::Path, cause: impl std::fmt::Display) -> Error {
        Error::Input(crate::text::printable(format!("{}: {cause}", path.display())))
    }
}
