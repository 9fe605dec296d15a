//! Telling faults apart, so that each is reported once and hides no other.
//!
//! A divergence is one sighting. A [`Fault`] is what sightings have in common: a trigger and its
//! symptoms. An assessment sorts a history's divergences into upstream bugs, known faults and news.

mod assess;
mod fault;
mod known;

pub use assess::{Assessment, Assessor, Lead};
pub use fault::{Class, Fault, Reach};
pub use known::{KnownEntry, KnownFile};
