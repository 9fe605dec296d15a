//! Why nothing more can be run.

use crate::Error;
use crate::scenario::Scenario;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Halt {
    #[error("interrupted")]
    Interrupted,
    #[error("{0}")]
    Refused(Error),
    /// With the scenarios that were running.
    #[error("the server went down and stayed down: {0}")]
    Down(String, Vec<Scenario>),
}

pub type Halted<T> = Result<T, Halt>;
