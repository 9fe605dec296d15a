//! The server under test: reaching it, learning what it allows, and controlling it.

// Each of these uses only those in the groups above it.
mod clock;
mod dump;
mod incident;
mod keys;
mod replies;
mod secrets;

mod host;

mod in_process;
mod link;
mod remote;
mod spawn;

mod hold;
mod target;

mod survey;

pub use clock::wall_ms;
pub use hold::Server;
pub use in_process::{Backend, next_reply};
pub use incident::{Exit, Incident};
pub use replies::refusal;
pub use survey::{Survey, Wishes};
pub use target::Target;

#[cfg(test)]
mod tests;
