//! What the jobs of one check share: the budget and the ledger.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use streamcheck_model::Bugs;

use super::known::Baseline;
use super::leads::{Lead, Purpose};
use super::ledger::Ledger;
use super::search::{Budget, Progress, Search};
use super::session::Session;
use super::steering::detour_around;
use crate::investigate::{Found, Sighting, unpoisoned};
use crate::plan::Capabilities;
use crate::triage::{Change, Signature};

pub struct Campaign<'a> {
    pub session: &'a Session,
    pub search: &'a Search,
    /// What both builds allow, if there are two.
    pub capabilities: Capabilities,
    ledger: Mutex<Ledger>,
    turns: AtomicU64,
    /// The search has ended, and the recording that is being made is under no budget.
    pub is_recording: AtomicBool,
    /// Set while jobs are at work if the user has stopped the check, or if it is over.
    pub cut_off: AtomicBool,
    /// When the search began. A recording is replayed before that.
    pub started: OnceLock<Instant>,
    watcher: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Campaign<'a> {
    pub fn new(
        session: &'a Session,
        search: &'a Search,
        watcher: &'a (dyn Fn(Progress) + Sync),
    ) -> Campaign<'a> {
        let own = &*session.build.capabilities;
        let mut capabilities = session
            .base
            .as_ref()
            .map_or_else(|| own.clone(), |base| common(own, &base.capabilities));
        if session.has_narrow_gate() {
            capabilities.areas.clear();
        }
        // A server that is ours is searched for every crash that would fail the run.
        let hazards = match capabilities.is_borrowed {
            true => capabilities.hazards,
            false if own.is_genuine && !session.options.strict => {
                capabilities.hazards & own.profile.bugs()
            }
            false => Bugs::empty(),
        };
        let mut ledger = Ledger::default();
        ledger.hazards = hazards;
        Campaign {
            session,
            search,
            capabilities,
            ledger: Mutex::new(ledger),
            turns: AtomicU64::new(0),
            is_recording: AtomicBool::new(false),
            cut_off: AtomicBool::new(false),
            started: OnceLock::new(),
            watcher,
        }
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        unpoisoned(self.ledger.lock())
    }

    pub fn elapsed(&self) -> Duration {
        self.started.get().map_or(Duration::ZERO, Instant::elapsed)
    }

    pub fn is_out_of_time(&self) -> bool {
        matches!(self.search.budget, Budget::Time(time) if self.elapsed() >= time)
    }

    /// How long the findings in hand may yet take.
    pub fn time_left(&self) -> Duration {
        match self.search.budget {
            Budget::Time(time) if !self.is_recording.load(Ordering::Relaxed) => {
                // What an update leaves out would be news to a later search.
                let extra = if self.session.options.update_known { time / 2 } else { time / 20 };
                time.saturating_add(extra)
                    .saturating_add(Duration::from_millis(500))
                    .saturating_sub(self.elapsed())
            }
            _ => Duration::MAX,
        }
    }

    pub fn is_interrupted(&self) -> bool {
        self.session.build.stop.load(Ordering::Relaxed)
    }

    /// Whether the status no longer depends on what else is found.
    fn is_settled(&self, ledger: &Ledger) -> bool {
        ledger.has_failure || self.session.options.update_known
    }

    /// Whether nothing more is to be looked into. A run that would pass looks into all that it saw.
    pub fn is_over(&self) -> bool {
        let ledger = self.ledger();
        ledger.halt.is_some()
            || (ledger.has_failure && self.search.fail_fast)
            || (self.is_settled(&ledger) && self.time_left().is_zero())
    }

    /// How long one finding may be shrunk for. Most need a fraction of a second.
    pub fn shrink_time(&self) -> Option<Duration> {
        self.search
            .shrink
            .then(|| Duration::from_secs(if self.is_settled(&self.ledger()) { 5 } else { 20 }))
    }

    /// The numbers of the next cases to run. However short the time, one batch is.
    pub fn next_batch(&self) -> Option<Vec<u64>> {
        let is_first = self.turns.load(Ordering::Relaxed) == 0;
        if self.is_over() || (self.is_out_of_time() && !is_first) {
            return None;
        }
        let retries = std::mem::take(&mut self.ledger().retries);
        let batch = if retries.is_empty() {
            self.search.batch(self.turns.fetch_add(1, Ordering::Relaxed))
        } else {
            retries
        };
        (!batch.is_empty()).then_some(batch)
    }

    /// The next sighting to look into, unless it is the search's turn.
    pub fn next_lead(&self, is_search_over: bool) -> Option<Lead> {
        if self.is_over() {
            return None;
        }
        let mut ledger = self.ledger();
        // Only one finding is wanted, so only one is shrunk.
        if self.search.fail_fast && ledger.leads.is_any_taken() {
            return None;
        }
        let has_share_left = ledger.effort.investigating <= ledger.effort.searching;
        ledger.take_lead(is_search_over || has_share_left)
    }

    /// Queues a sighting. A bug that fails nothing should not hold up the search for those that do.
    pub fn add_lead(&self, purpose: Purpose, sighting: Sighting) {
        let mut ledger = self.ledger();
        match sighting.divergence.bug {
            Some(bug) if purpose == Purpose::Fault && self.session.is_tolerated(Some(bug)) => {
                if ledger.bugs_seen.insert(bug) {
                    ledger.postponed.push(sighting);
                }
            }
            _ => {
                let is_moot = self.session.base.is_some() && purpose >= Purpose::Fix;
                let is_settled = is_moot || self.is_settled(&ledger);
                ledger.leads.add(Lead { purpose, sighting }, is_settled);
            }
        }
    }

    /// Enters what an investigation has found, so that it is no news from now on.
    pub fn record(&self, purpose: Purpose, found: Found) {
        let session = self.session;
        let found = match purpose {
            Purpose::Fix => found,
            Purpose::Fault if session.base.is_some() => found.standing(Change::Inherited),
            Purpose::Fault => match session.against_baseline(found) {
                found if self.is_recorded(&found) => found.standing(Change::Inherited),
                found => found,
            },
            Purpose::Recording(_) if found.witness.is_intermittent => {
                session.against_baseline(found)
            }
            Purpose::Base(_) if found.is_shared_with_control => found.standing(Change::Inherited),
            Purpose::Base(change) | Purpose::Recording(change) => found.standing(change),
        };
        let mut ledger = self.ledger();
        let (signature, detour) = (found.witness.signature.clone(), detour_around(&found.witness));
        let fails = session.fails(&found);
        let is_repeat = |old: &&Found| {
            let is_same =
                old.witness.signature == signature && old.finding.change == found.finding.change;
            is_same && session.fails(old) == fails
        };
        let repeats = if purpose == Purpose::Fix { &ledger.fixes } else { &ledger.found }
            .iter()
            .filter(is_repeat)
            .count();
        // What happened once says nothing of the next time, and it may yet be shrunk then. Its
        // trigger is wide, so it is passed over only in a run that it has failed already.
        if !found.witness.is_intermittent || (repeats > 1 && fails && session.base.is_none()) {
            ledger.learn(purpose, [signature.clone()]);
            // Where builds are compared, an upstream bug is a divergence like any other.
            if purpose != Purpose::Fault && signature.bug.is_some() {
                ledger.learn(purpose, [Signature { bug: None, ..signature.clone() }]);
            }
            if !matches!(purpose, Purpose::Fault | Purpose::Fix) {
                ledger.learn(Purpose::Fault, [signature.clone()]);
            }
        }
        ledger.detours = ledger.detours.iter().cloned().chain(detour).collect();
        ledger.hazards |= Bugs::from_iter(signature.bug) & self.capabilities.hazards;
        if purpose == Purpose::Fix {
            return ledger.fixes.push(found);
        }
        ledger.bugs_seen.extend(signature.bug);
        // The old build may yet do the same, so an intermittent regression ends no search.
        let is_settled = session.base.is_none() || !found.witness.is_intermittent;
        ledger.has_failure |= is_settled && !session.options.update_known && fails;
        if repeats < 3 {
            ledger.found.push(found);
        }
        drop(ledger);
        self.announce();
    }

    /// Whether a recorded case has a wrong step of this very signature, though no entry lists it.
    fn is_recorded(&self, found: &Found) -> bool {
        let own = &found.witness.signature;
        let is_listed = |baseline: &Baseline| {
            baseline.recorded_faults().any(|fault| fault.witness.signature.covers(own))
        };
        !self.session.options.update_known
        && !found.witness.is_intermittent
        // One that has been taken off the list is to fail.
        && !self.session.baseline.as_ref().is_some_and(is_listed)
        && self.ledger().recorded.iter().any(|step| own.covers(step))
    }

    pub fn announce(&self) {
        let ledger = self.ledger();
        let fraction = match self.search.budget {
            Budget::Time(time) => self.elapsed().div_duration_f64(time),
            Budget::Cases(total) => {
                (ledger.tally.cases * self.search.shard.numbers().1) as f64 / total as f64
            }
        };
        let progress = Progress {
            fraction: fraction.min(1.0),
            steps: ledger.tally.steps,
            findings: ledger.found.len(),
        };
        drop(ledger);
        (self.watcher)(progress);
    }
}

/// What a case may ask for if both builds are to run it.
fn common(own: &Capabilities, other: &Capabilities) -> Capabilities {
    let protocols = Vec::from_iter(
        own.protocols.iter().copied().filter(|protocol| other.protocols.contains(protocol)),
    );
    Capabilities {
        protocols,
        sets_node_limits: own.sets_node_limits && other.sets_node_limits,
        virtual_clock: own.virtual_clock && other.virtual_clock,
        virtual_timers: own.virtual_timers && other.virtual_timers,
        recoveries: own.recoveries & other.recoveries,
        areas: own.areas & other.areas,
        is_borrowed: own.is_borrowed || other.is_borrowed,
        hazards: own.hazards | other.hazards,
        ..own.clone()
    }
}
