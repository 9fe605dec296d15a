//! Trying the shrinker's candidates on the server.

use std::time::Instant;

use itertools::Itertools;
use streamcheck_model::{Bugs, Command};

use super::probe::{Halted, Probe};
use super::sighting::Sighting;
use crate::judge::Kind;
use crate::plan::{Actor, Op, Plan, Reads};
use crate::run::{Halt, Pace};
use crate::scenario::Scenario;
use crate::shrink::{Oracle, shrink};
use crate::triage::Class;

impl Probe<'_> {
    /// Replaces `best` with ever simpler sightings of the same divergence, and gives the last scenario.
    pub fn shrink(&mut self, best: &mut Sighting, deadline: Instant) -> Halted<Scenario> {
        let (start, server, hazards) =
            (best.ending_at_fault(), self.server(), best.trial.plan.hazards);
        let mut oracle = Likeness { probe: self, best, hazards, deadline, halt: None };
        let smallest = shrink(start, server, &mut oracle);
        oracle.halt.map_or(Ok(smallest), Err)
    }
}

/// Accepts the candidates that show the same divergence as the best so far.
struct Likeness<'a, 's> {
    probe: &'a mut Probe<'s>,
    best: &'a mut Sighting,
    /// A candidate may meet no other fatal bug's precondition.
    hazards: Bugs,
    deadline: Instant,
    halt: Option<Halt>,
}

impl Likeness<'_, '_> {
    /// The dry run rules out most candidates, and those that would bring the server down.
    fn is_worth_running(&self, plan: &Plan) -> bool {
        let (culprit, kind) = (self.best.culprit(), self.best.divergence.symptom.kind);
        let is_like_culprit = |op: &Op| {
            op.actor() == culprit.actor()
                && op.error.is_some() == culprit.error.is_some()
                && (op.error == culprit.error || !matches!(kind, Kind::Wording | Kind::Accepted))
        };
        let is_free = self.best.bug.is_some()
            || kind.breaks_server()
            || culprit.actor() == Actor::Command(Command::Exec);
        let mut crashes = self
            .probe
            .faults
            .iter()
            .filter(|fault| fault.class == Class::Crash && fault.obstruction().is_some());
        self.hazards.is_superset(plan.hazards)
            && (is_free || plan.ops.iter().any(|op| !op.is_read_back() && is_like_culprit(op)))
            && !crashes.any(|fault| {
                fault.trigger.fires_in(plan) && !fault.trigger.fires_in(&self.best.trial.plan)
            })
    }

    fn is_alike(&self, other: &Sighting) -> bool {
        let (own, culprit) = (&self.best.divergence, self.best.culprit().actor());
        let is_same_fault = match self.best.bug {
            Some(_) => true,
            // Several steps may lead up to a crash, and any may be the one that sets it off.
            None if own.symptom.kind.breaks_server() => {
                other.divergence.symptom.kind == own.symptom.kind
            }
            // What EXEC does is what some queued command does.
            None => {
                other.divergence.symptom == own.symptom
                    && [other.culprit().actor(), Actor::Command(Command::Exec)].contains(&culprit)
            }
        };
        is_same_fault && (other.shows_state() || other.exposing_read().is_none())
    }
}

impl Oracle for Likeness<'_, '_> {
    fn width(&self) -> usize {
        const STEPS_AT_ONCE: usize = 400;
        let steps = self.best.step() + 1;
        match self.best.class() {
            _ if self.best.divergence.symptom.kind.breaks_server() => 1,
            // Candidates share their restarts and their waits, which cost more than their steps.
            Class::Durability => (10 * STEPS_AT_ONCE / steps).clamp(2, 256),
            Class::Blocking if self.probe.server().in_order => {
                (10 * STEPS_AT_ONCE / steps).clamp(2, 96)
            }
            Class::Blocking => 6,
            _ => (STEPS_AT_ONCE / steps).clamp(2, 64),
        }
    }

    fn first_failing(&mut self, candidates: &[Scenario]) -> Option<(usize, Scenario)> {
        let server = self.probe.server();
        let reads = Reads::AroundLast(
            self.best.exposing_read().filter(|_| self.best.shows_state()).map(|read| read.command),
        );
        let planned = candidates.iter().enumerate().filter_map(|(index, scenario)| {
            let plan = Plan::new(scenario, server, reads)
                .ok()
                .filter(|plan| self.is_worth_running(plan))?;
            Some((index, (scenario.clone(), plan)))
        });
        let mut waiting = planned.collect_vec();
        let mut first: Option<(usize, Sighting)> = None;
        // Each stage may cost a restart, so those that cannot come first are not run.
        while let Some(stage) = waiting
            .first()
            .filter(|next| first.as_ref().is_none_or(|first| next.0 < first.0))
            .map(|(_, (_, plan))| plan.stage.clone())
        {
            let (indices, cases): (Vec<usize>, Vec<_>) =
                waiting.extract_if(.., |(_, (_, plan))| plan.stage == stage).unzip();
            let trials = self
                .probe
                .run(cases, Pace::shrinking(server))
                .map_err(|halt| self.halt = Some(halt))
                .ok()?;
            let mut sightings = indices.into_iter().zip(&trials).filter_map(|(index, trial)| {
                Some((index, self.probe.sighting(trial, self.best.bug)?))
            });
            first = sightings
                .find(|(_, sighting)| self.is_alike(sighting))
                .into_iter()
                .chain(first)
                .min_by_key(|found| found.0);
            if self.is_spent() {
                break;
            }
        }
        let (index, sighting) = first?;
        *self.best = sighting;
        Some((index, self.best.prefix()))
    }

    fn is_spent(&self) -> bool {
        self.halt.is_some() || Instant::now() > self.deadline
    }
}
