//! What the jobs of a check have found and counted between them, and what is yet to be looked into.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use streamcheck_model::Bugs;

use super::known::Corpus;
use super::leads::{Lead, Leads, Purpose};
use crate::generate::Detour;
use crate::investigate::{Found, Sighting};
use crate::judge::{Mismatch, Place};
use crate::plan::Actor;
use crate::report::Tally;
use crate::triage::Signature;

#[derive(Default)]
pub struct Ledger {
    pub tally: Tally,
    pub found: Vec<Found>,
    /// What only the old build does wrong.
    pub fixes: Vec<Found>,
    pub has_failure: bool,
    /// The faults that are no news, for each purpose.
    known: BTreeMap<Purpose, Arc<[Signature]>>,
    pub leads: Leads,
    pub effort: Effort,
    /// Tolerated upstream bugs, which are written up once the search is over.
    pub postponed: Vec<Sighting>,
    /// The upstream bugs that need no more attention.
    pub bugs_seen: Bugs,
    /// The fatal bugs to keep away from.
    pub hazards: Bugs,
    pub detours: Arc<[Detour]>,
    /// The cases that were cut short when another broke the server, by number.
    pub retries: Vec<u64>,
    /// The ways in which the old build has gone wrong anywhere.
    pub shown_by_base: BTreeSet<Way>,
    /// The wrong steps of the recording that this build still has, each with all that it met.
    pub recorded: BTreeSet<Signature>,
    /// The cases that are worth recording, if a recording is to be made.
    pub corpus: Option<Corpus>,
    /// Why the check ended early.
    pub halt: Option<String>,
}

/// A signature without its situations.
pub type Way = (Actor, Place, Mismatch);

/// Where the time of all the jobs has gone.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    pub searching: Duration,
    /// The part of that in batches with recoveries.
    pub recovering: Duration,
    pub investigating: Duration,
}

impl Ledger {
    pub fn known(&self, purpose: Purpose) -> Arc<[Signature]> {
        self.known.get(&purpose).cloned().unwrap_or_default()
    }

    pub fn learn(&mut self, purpose: Purpose, signatures: impl IntoIterator<Item = Signature>) {
        let known = self.known(purpose).iter().cloned().chain(signatures).collect();
        self.known.insert(purpose, known);
    }

    /// The most urgent lead that is still news.
    pub fn take_lead(&mut self, time_to_spare: bool) -> Option<Lead> {
        let is_known = |lead: &Lead| {
            self.known.get(&lead.purpose).is_some_and(|known| lead.sighting.is_known(known))
        };
        self.leads.take(time_to_spare, |lead| !is_known(lead))
    }

    /// One lead of each kind that there was no time for.
    pub fn leftovers(&mut self) -> Vec<Lead> {
        Vec::from_iter(std::iter::from_fn(|| self.take_lead(true)))
    }
}
