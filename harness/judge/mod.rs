//! Judging a trial against the model. A verdict is a pure function of the trial and of the upstream
//! bugs that the model is to imitate.
//!
//! The first wrong step gets the blame. After it the judge goes on from the bookkeeping that the
//! server shows, or ends the case if entries, cursors or pending rows are wrong.

mod aspect;
mod compare;
mod delivery;
mod describe;
mod events;
mod hearing;
mod lateness;
mod mismatch;
mod pins;
mod state;
mod upstream;
mod verdict;
mod waits;
mod walk;

pub use aspect::Aspect;
pub use compare::{Comparer, Difference};
pub use describe::show_expected;
pub use lateness::is_explained_by_lateness;
pub use mismatch::Mismatch;
pub use pins::broken_pins;
pub use upstream::judge_with_upstream_bugs;
pub use verdict::{Divergence, Place, Verdict};
pub use walk::{expected_replies, judge, model_before};

#[cfg(test)]
pub mod tests;
