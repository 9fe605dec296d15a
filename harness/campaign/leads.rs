//! The sightings that are yet to be looked into. A fault that shows everywhere leaves thousands, so
//! the least familiar goes first, and the rest share the time with the search.

use std::collections::BTreeMap;

use streamcheck_model::{Bug, Situations};

use crate::investigate::Sighting;
use crate::judge::{Mismatch, Place};
use crate::plan::Actor;
use crate::triage::{Change, Class};

/// Where leads may be dropped, so many are kept of one kind.
const MOST_OF_A_KIND: usize = 24;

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
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Upstream(Bug),
    Recovery,
    /// An error has the same words in every command.
    Wording(Option<&'static str>),
    /// With the kind of error that is due.
    Step(Actor, Option<&'static str>, Place, Mismatch),
}

#[derive(Default)]
struct Queue {
    waiting: Vec<Lead>,
    /// For each that has been looked into, the situations that seemed to matter.
    tried: Vec<Situations>,
    is_taken: bool,
}

#[derive(Default)]
pub struct Leads {
    queues: BTreeMap<(Purpose, Kind), Queue>,
}

impl Lead {
    fn key(&self) -> (Purpose, Kind) {
        let own = &self.sighting.divergence;
        let kind = match own.bug {
            Some(bug) => Kind::Upstream(bug),
            None if own.act.actor == Actor::Recover && own.place != Place::Connection => {
                Kind::Recovery
            }
            None if own.mismatch == Mismatch::Wording => Kind::Wording(own.act.error),
            None => {
                // A step that fails changes nothing, so only its own reply can depend on its error.
                let error = if let Place::Reply(_) = own.place { own.act.error } else { None };
                Kind::Step(own.act.actor, error, own.place.clone(), own.mismatch.clone())
            }
        };
        (self.purpose, kind)
    }
}

impl Queue {
    /// How many of those that were looked into may have been the same fault.
    fn familiarity(&self, lead: &Lead) -> usize {
        let met = lead.sighting.divergence.act.situations;
        let alike = self.tried.iter().filter(|tried| met.is_superset(**tried)).count();
        // Each of these costs as much as dozens of others.
        let is_slow = lead.sighting.class() == Class::Durability
            || lead.sighting.divergence.mismatch.is_silence();
        alike + self.tried.len() / if is_slow { 2 } else { 6 }
    }

    /// An early step has less before it that could be the real cause, and is sooner shrunk.
    fn rank(&self, lead: &Lead) -> impl Ord + use<> {
        let (class, seen_at) = (lead.sighting.class(), lead.sighting.divergence.seen_at);
        let harm = if class == Class::Durability { Class::Blocking } else { class };
        (lead.purpose, self.familiarity(lead), self.tried.len().min(2), harm, seen_at)
    }
}

impl Leads {
    /// Only a run whose verdict is settled `may_drop` the leads that promise least.
    pub fn add(&mut self, lead: Lead, may_drop: bool) {
        let queue = self.queues.entry(lead.key()).or_default();
        queue.waiting.push(lead);
        if may_drop && queue.waiting.len() > 2 * MOST_OF_A_KIND {
            let mut waiting = std::mem::take(&mut queue.waiting);
            waiting.sort_by_cached_key(|lead| queue.rank(lead));
            waiting.truncate(MOST_OF_A_KIND);
            queue.waiting = waiting;
        }
    }

    /// The most urgent lead that `is_news`, of a kind that no other job is on to. One that is like
    /// a fault already found is taken only if there is `time_to_spare`.
    pub fn take(&mut self, time_to_spare: bool, is_news: impl Fn(&Lead) -> bool) -> Option<Lead> {
        loop {
            let free = self.queues.iter().filter(|(_, queue)| !queue.is_taken);
            let leads = free.flat_map(|(key, queue)| {
                let is_due = move |(_, lead): &(usize, &Lead)| {
                    time_to_spare || lead.purpose < Purpose::Fix || queue.familiarity(lead) == 0
                };
                let due = queue.waiting.iter().enumerate().filter(is_due);
                due.map(move |(index, lead)| (queue.rank(lead), key, index))
            });
            let (key, index) = leads.min().map(|(_, key, index)| (key.clone(), index))?;
            let queue = self.queues.get_mut(&key)?;
            let lead = queue.waiting.swap_remove(index);
            if is_news(&lead) {
                queue.is_taken = true;
                return Some(lead);
            }
            queue.waiting.retain(&is_news);
        }
    }

    /// Frees the kind of a lead that was taken. Of its situations, these turned out to `matter`.
    pub fn give_back(&mut self, lead: &Lead, matter: Situations) {
        let queue = self.queues.entry(lead.key()).or_default();
        queue.tried.push(lead.sighting.divergence.act.situations & matter);
        queue.is_taken = false;
    }

    pub fn is_empty(&self) -> bool {
        self.queues.values().all(|queue| queue.waiting.is_empty())
    }

    pub fn is_any_taken(&self) -> bool {
        self.queues.values().any(|queue| queue.is_taken)
    }
}
