//! Telling faults apart, so that each is reported once and hides no other.
//!
//! A divergence is one sighting. A [`Fault`] is what sightings have in common: a trigger and its
//! symptoms. An assessment sorts a history's divergences into upstream bugs, known faults and news.

mod assess;
mod class;
mod fault;
mod known;
mod naming;

pub use assess::{Assessment, Assessor, Lead};
pub use class::Class;
pub use fault::{Fault, Reach};
pub use known::{KnownEntry, KnownFile};
