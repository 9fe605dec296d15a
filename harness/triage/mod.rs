//! Telling faults apart, so that each is reported once and hides no other.
//!
//! A [`Signature`] says what brings a fault out and how it shows. A [`Witness`] is a short scenario
//! for one. Witnesses are grouped by their likely cause, and two builds are compared by [`Marks`].

mod cause;
mod change;
mod class;
mod group;
mod kinship;
mod mark;
mod signature;
mod witness;

pub use change::{Change, Marks, Shift};
pub use class::Class;
pub use group::group;
pub use signature::Signature;
pub use witness::Witness;

#[cfg(test)]
mod tests;
