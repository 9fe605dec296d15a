//! A short scenario for one signature, and what else an investigation has learnt of that fault.

use super::cause::Cause;
use super::class::Class;
use super::signature::Signature;
use crate::judge::{Aspect, Place};
use crate::plan::Trigger;
use crate::scenario::Scenario;

/// A fault that takes more steps than this seldom has only the last to thank.
const MOST_PLAIN_STEPS: usize = 8;

/// A scenario whose last step goes wrong.
#[derive(Clone, Debug)]
pub struct Witness {
    pub signature: Signature,
    pub class: Class,
    /// The worst of the state that the step leaves wrong.
    pub harm: Option<Aspect>,
    pub scenario: Scenario,
    /// What its steps do, up to the one at fault. A recording does not keep this.
    pub path: Vec<Trigger>,
    /// It happened, and did not happen again.
    pub is_intermittent: bool,
    /// Nothing after the step can be judged.
    pub ends_case: bool,
    /// Some steps that the trigger takes in were seen to pass, so the fault needs more than it says.
    pub is_partial: bool,
}

impl Witness {
    /// The name of its likely cause.
    pub fn name(&self) -> String {
        let Signature { bug, trigger, error, place, mismatch } = &self.signature;
        let cause =
            || Cause::of(*trigger, error.as_deref(), place, mismatch, self.is_harmful()).name();
        bug.map_or_else(cause, |bug| bug.name().into())
    }

    /// Whether the other is an instance of it. What has happened once is no excuse for what always does.
    pub fn covers(&self, other: &Witness) -> bool {
        self.signature.covers(&other.signature) && (other.is_intermittent || !self.is_intermittent)
    }

    pub fn is_long(&self) -> bool {
        self.is_intermittent || self.scenario.steps.len() > MOST_PLAIN_STEPS
    }

    /// Whether it changes who gets which entry.
    pub(super) fn is_harmful(&self) -> bool {
        self.harm.is_some_and(|aspect| !aspect.is_bookkeeping())
    }

    /// Less for the witness that makes the better bug report. A wrong reply is plainer than wrong state.
    pub(super) fn plainness(&self) -> impl Ord + use<> {
        let is_of_state = matches!(self.signature.place, Place::State(_));
        let (is_grave, yaml) =
            (self.class < Class::State || self.is_harmful(), self.scenario.to_yaml());
        let size = (self.scenario.steps.len(), is_of_state, yaml.len());
        (self.is_intermittent, self.is_long(), !is_grave, size, yaml, self.signature.clone())
    }
}
