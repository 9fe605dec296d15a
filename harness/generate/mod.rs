//! Generating scenarios from a seed, with the model's state in view so that most steps do something.
//!
//! Case N depends only on the seed, N, the server's capabilities and the faults to keep away from.

pub mod case;
pub mod dice;
mod disruptions;
mod garble;
mod group_commands;
pub mod mix;
mod stream_commands;
mod surroundings;
mod tour;
mod values;

use enumset::{EnumSet, EnumSetType};
use streamcheck_model::Bugs;
use strum::{EnumString, IntoStaticStr};

pub use mix::BATCH;
pub use tour::{cut_short, tour};

use crate::plan::{Act, Capabilities, Plan, Reads, Trigger};
use crate::scenario::Scenario;

/// A set of kinds of trouble.
pub type Disruptions = EnumSet<Disruption>;

/// A kind of trouble that a check can put a server through.
#[derive(Debug, EnumSetType, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Disruption {
    /// Consumers' connections drop.
    Crash,
    /// Readers block.
    Block,
    /// The clock jumps forwards and back.
    Clock,
    /// The server restarts, fails over, or dumps and restores its keys.
    Recover,
    /// Clients send commands at the same time.
    Race,
}

pub struct Generator<'a> {
    pub seed: u64,
    pub server: &'a Capabilities,
    pub disruptions: Disruptions,
    pub reads: Reads,
    pub detours: &'a [Detour],
    /// The fatal bugs whose preconditions are not to be met.
    pub hazards: Bugs,
}

/// A kind of step that is known to go wrong in a way that ends a case.
#[derive(Clone, Debug)]
pub struct Detour {
    pub trigger: Trigger,
    /// The kind of error that such a step is due, if any.
    pub error: Option<String>,
    /// The share of cases that take such steps all the same, since one fault may hide another.
    pub percent_ahead: usize,
}

impl Detour {
    pub fn avoids(&self, act: &Act) -> bool {
        self.trigger.includes(act.trigger())
            && self.error.as_deref().is_none_or(|error| act.error == Some(error))
    }
}

impl Generator<'_> {
    pub fn case(&self, number: u64) -> (Scenario, Plan) {
        case::Case::new(self, number).write()
    }
}

#[cfg(test)]
mod tests;
