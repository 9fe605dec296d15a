//! What a job remembers of its races from one batch to the next.

use std::time::Duration;

use crate::race::{Arena, Program};
use crate::scenario::Scenario;

/// What one job has done about races.
#[derive(Default)]
pub struct Races {
    pub spent: Duration,
    pub generated: u64,
    /// Orders of races that went wrong in turns.
    pub lessons: Vec<Scenario>,
}

impl Races {
    /// Many races get a few tries each at first, which is all that a gross fault needs. So few save
    /// nothing where each race has to be sent in turns as well.
    pub fn tries_for(&self, program: &Program, arena: &Arena) -> u64 {
        // A reader blocks only once in a try, while other commands come in bursts.
        let depth = if program.may_block() { 3 } else { 1 };
        match arena.errs_in_turns {
            true => depth * (self.generated / 4).clamp(48, 128),
            false => (self.generated / 2).clamp(8, depth * 128),
        }
    }
}
