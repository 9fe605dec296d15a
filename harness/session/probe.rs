//! One thread's means of putting scenarios to the server and reading what comes back.

use std::sync::Arc;

use streamcheck_model::{Bug, Bugs};

use super::sighting::Sighting;
use super::{Session, unpoisoned};
use crate::Result;
use crate::plan::{Capabilities, Plan, Reads};
use crate::run::{Case, End, Halt, History, Pace, Runner};
use crate::scenario::Scenario;
use crate::server::Server;
use crate::triage::{Assessment, Assessor, Fault};

/// A scenario, and what the server did with it.
pub struct Trial {
    pub scenario: Scenario,
    pub plan: Plan,
    pub history: History,
}

pub struct Probe<'s> {
    pub session: &'s Session,
    /// Given back to the session when the probe is dropped.
    server: Option<Server>,
    /// The faults that are no news.
    pub faults: Arc<[Fault]>,
    /// The upstream bugs that the server seems to have.
    pub assumed: Bugs,
    /// Keeps other jobs off a shared server during each run.
    pub is_alone: bool,
}

pub type Halted<T> = std::result::Result<T, Halt>;

impl<'s> Probe<'s> {
    pub fn new(session: &'s Session) -> Result<Probe<'s>> {
        let spare = unpoisoned(session.spare.lock()).pop();
        let server =
            Some(spare.map_or_else(|| Server::open(&session.target, &session.survey), Ok)?);
        let faults = session.known_entries().flat_map(|entry| entry.faults.clone()).collect();
        Ok(Probe { session, server, faults, assumed: session.profile().bugs(), is_alone: false })
    }

    pub fn server(&self) -> &'s Capabilities {
        &self.session.survey.capabilities
    }

    pub fn run(&mut self, cases: Vec<Case>, pace: Pace) -> Halted<Vec<Arc<Trial>>> {
        let (session, is_alone) = (self.session, self.is_alone && self.session.target.is_shared());
        let _turn = if is_alone {
            Ok(unpoisoned(session.turns.write()))
        } else {
            Err(unpoisoned(session.turns.read()))
        };
        let server = self.server.as_mut().expect("only dropping takes the server");
        let histories = Runner { server, stop: &session.options.stop, pace }.run(&cases)?;
        let trial = |((scenario, plan), history)| Arc::new(Trial { scenario, plan, history });
        Ok(cases.into_iter().zip(histories).map(trial).collect())
    }

    /// Like `run`, but the cases that a crash cuts short are run again until each has had its turn.
    pub fn run_all(&mut self, cases: Vec<Case>, pace: Pace) -> Halted<Vec<Arc<Trial>>> {
        let mut trials = self.run(cases, pace)?;
        for trial in trials.iter_mut().filter(|trial| matches!(trial.history.end, End::Abandoned)) {
            *trial = self.run(vec![(trial.scenario.clone(), trial.plan.clone())], pace)?.remove(0);
        }
        Ok(trials)
    }

    /// Drops the connections that earlier cases used, and with `restarts` a server that is ours too.
    pub fn start_afresh(&mut self, restarts: bool) -> Halted<()> {
        let server = self.server.as_mut().expect("only dropping takes the server");
        let renewed = if restarts {
            server.revive()
        } else {
            server.reconnect().or_else(|_| server.revive())
        };
        renewed.map_err(|cause| Halt::Down(cause, Vec::new()))
    }

    /// Runs one scenario, unless the server cannot.
    pub fn try_one(
        &mut self,
        scenario: &Scenario,
        reads: Reads,
        pace: Pace,
    ) -> Halted<Option<Arc<Trial>>> {
        let Ok(plan) = Plan::new(scenario, self.server(), reads) else { return Ok(None) };
        Ok(self.run(vec![(scenario.clone(), plan)], pace)?.pop())
    }

    pub fn assess(&self, trial: &Trial, wanted: Bugs) -> Assessment {
        Assessor { server: self.server(), faults: &self.faults, assumed: self.assumed, wanted }
            .assess(&trial.plan, &trial.history)
    }

    /// Where a trial shows this upstream bug, or with none, where it shows something new.
    pub fn sighting(&self, trial: &Arc<Trial>, bug: Option<Bug>) -> Option<Sighting> {
        let lead = self
            .assess(trial, Bugs::from_iter(bug))
            .leads
            .into_iter()
            .find(|lead| lead.bug == bug)?;
        Some(Sighting::new(trial, lead))
    }

    pub fn look(
        &mut self,
        scenario: &Scenario,
        reads: Reads,
        pace: Pace,
        bug: Option<Bug>,
    ) -> Halted<Option<Sighting>> {
        Ok(self.try_one(scenario, reads, pace)?.and_then(|trial| self.sighting(&trial, bug)))
    }

    pub fn learn(&mut self, fault: Fault) {
        self.faults = self.faults.iter().cloned().chain([fault]).collect();
    }
}

impl Drop for Probe<'_> {
    fn drop(&mut self) {
        unpoisoned(self.session.spare.lock()).extend(self.server.take());
    }
}
