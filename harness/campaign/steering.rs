//! Keeping the search away from faults that end a case, at as little cost in coverage as can be.

use enumset::EnumSet;
use streamcheck_model::{Command, Situation};

use super::ledger::{Effort, Ledger};
use crate::generate::{Detour, Disruption};
use crate::judge::{Mismatch, Place};
use crate::plan::{Actor, Trigger};
use crate::triage::Witness;

/// The judge goes on past any other fault, so those need no detour.
pub fn detour_around(witness: &Witness) -> Option<Detour> {
    let signature = &witness.signature;
    // A restart or a hang takes as long as thousands of steps. New connections take far less.
    let is_slow = matches!(
        signature.mismatch,
        Mismatch::Exit(_) | Mismatch::Hang | Mismatch::NotRecovered | Mismatch::Closed
    );
    let percent_ahead = match (is_slow, witness.is_partial || witness.is_long()) {
        _ if signature.mismatch == Mismatch::Unsupported => 0,
        _ if !witness.ends_case || witness.is_intermittent || signature.bug.is_some() => {
            return None;
        }
        _ if signature.error.is_none() && is_essential(signature.trigger) => return None,
        (true, false) => 0,
        (true, true) => 3,
        (false, false) if signature.place == Place::Connection => 3,
        (false, true) if signature.place == Place::Connection => 25,
        (false, false) => 10,
        (false, true) => 40,
    };
    Some(Detour { trigger: signature.trigger, error: signature.error.clone(), percent_ahead })
}

/// Once there are faults to tell apart, slow restarts are kept to a share of the search.
pub fn too_costly(ledger: &Ledger) -> EnumSet<Disruption> {
    let Effort { searching, recovering, .. } = ledger.effort;
    let is_faulty = ledger.found.iter().any(|found| found.witness.signature.bug.is_none());
    if is_faulty && recovering > searching / 5 {
        Disruption::Recover.into()
    } else {
        EnumSet::empty()
    }
}

/// Nothing can be tested without these steps.
fn is_essential(trigger: Trigger) -> bool {
    let ordinary = Situation::Delivered | Situation::NewConsumer | Situation::NewStream;
    let commands = [Command::Xadd, Command::XgroupCreate, Command::Xreadgroup].map(Actor::Command);
    ordinary.is_superset(trigger.situations) && commands.contains(&trigger.actor)
}
