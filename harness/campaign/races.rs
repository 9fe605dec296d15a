//! The share of a check that goes to racing clients.

use super::shared::Campaign;
use crate::investigate::Lab;
use crate::run::Halted;

/// Called after each batch of cases, with their numbers.
pub fn race(_: &Campaign, _: &mut Lab, _base: Option<&mut Lab>, _numbers: &[u64]) -> Halted<()> {
    Ok(())
}
