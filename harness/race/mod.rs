//! Racing clients, judged by linearizability: some order of the commands that keeps each client's
//! own order and real time must explain every reply, and the state afterwards.
//!
//! A scenario becomes a [`Program`]. A heat runs it many times on fresh keys, and gives a history for
//! each try. A [`Contest`] judges those, and excuses what the server also does wrong while clients
//! take turns. What is left is shrunk over repeated tries, and reported with its rate.

// Each of these uses only those in the groups above it.
mod rates;
mod rehearsal;

mod program;

mod calls;
mod generate;
mod heat;
mod orders;

mod judge;

mod arena;

mod contest;

mod shrink;
mod write_up;

mod pursue;

pub use arena::{Arena, Patience};
pub use contest::Contest;
pub use generate::generate;
pub use program::Program;
pub use pursue::Pursuit;
pub use write_up::witness;

#[cfg(test)]
mod tests;
