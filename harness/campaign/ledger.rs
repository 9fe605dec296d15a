//! What the jobs of a check have found and counted between them, and what is yet to be looked into.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use streamcheck_model::{Bug, Bugs};

use super::known::Corpus;
use crate::generate::Detour;
use crate::investigate::{Found, Sighting};
use crate::judge::{Mismatch, Place};
use crate::plan::Actor;
use crate::report::Tally;
use crate::triage::{Change, Class, Signature};

/// Why a sighting is to be looked into, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// It differs from the old build in this way.
    Base(Change),
    /// It differs from the recording in this way.
    Recording(Change),
    /// The old build shows it, and the new one does not.
    Fix,
    /// It differs from the model.
    Fault,
}

pub struct Lead {
    pub purpose: Purpose,
    pub sighting: Sighting,
}

/// Leads that may well be one fault, and so are looked into one at a time.
pub type Claim = (Purpose, Option<Bug>, Option<(Actor, Place, Mismatch)>);

#[derive(Default)]
pub struct Ledger {
    pub tally: Tally,
    pub found: Vec<Found>,
    /// What only the old build does wrong.
    pub fixes: Vec<Found>,
    pub has_failure: bool,
    /// The faults that are no news, for each purpose.
    known: BTreeMap<Purpose, Arc<[Signature]>>,
    /// In the order in which they are to be taken.
    leads: BTreeMap<(Purpose, Class, usize, u64), Lead>,
    leads_added: u64,
    pub claims: BTreeSet<Claim>,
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
    pub shown_by_base: BTreeSet<(Option<Actor>, Mismatch)>,
    /// The cases that are worth recording, if a recording is to be made.
    pub corpus: Option<Corpus>,
    /// Why the check ended early.
    pub halt: Option<String>,
}

impl Lead {
    pub fn claim(&self) -> Claim {
        let own = &self.sighting.divergence;
        let symptom = (own.act.actor, own.place.clone(), own.mismatch.clone());
        (self.purpose, own.bug, own.bug.is_none().then_some(symptom))
    }
}

impl Ledger {
    pub fn known(&self, purpose: Purpose) -> Arc<[Signature]> {
        self.known.get(&purpose).cloned().unwrap_or_default()
    }

    pub fn learn(&mut self, purpose: Purpose, signatures: impl IntoIterator<Item = Signature>) {
        let known = self.known(purpose).iter().cloned().chain(signatures).collect();
        self.known.insert(purpose, known);
    }

    /// An early step has less before it that could be the real cause, and is sooner shrunk.
    pub fn add_lead(&mut self, purpose: Purpose, sighting: Sighting) {
        self.leads_added += 1;
        let rank = (purpose, sighting.class(), sighting.divergence.seen_at, self.leads_added);
        self.leads.insert(rank, Lead { purpose, sighting });
    }

    /// The most urgent lead that is still news, and that no other job may be on to.
    pub fn take_lead(&mut self) -> Option<Lead> {
        loop {
            let rank = *self.leads.iter().find(|(_, lead)| !self.claims.contains(&lead.claim()))?.0;
            let lead = self.leads.remove(&rank)?;
            if self.is_news(&lead) {
                self.claims.insert(lead.claim());
                return Some(lead);
            }
        }
    }

    fn is_news(&self, lead: &Lead) -> bool {
        !lead.sighting.is_known(&self.known(lead.purpose))
    }

    pub fn has_leads(&self) -> bool {
        !self.leads.is_empty()
    }

    /// One lead of each kind that there was no time for.
    pub fn leftovers(&mut self) -> Vec<Lead> {
        Vec::from_iter(std::iter::from_fn(|| self.take_lead()))
    }
}
