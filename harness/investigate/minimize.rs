//! Trying the shrinker's candidates on the server.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::inquiry::Inquiry;
use super::sighting::Sighting;
use crate::judge::{Mismatch, Place};
use crate::plan::{Act, Action, Plan, Reads};
use crate::run::{Halted, Pace};
use crate::scenario::Scenario;
use crate::shrink::{Shrinker, complexity};
use crate::triage::{Class, Signature};

const SHORT_SLEEP: Duration = Duration::from_millis(10);

impl Inquiry<'_, '_> {
    /// Replaces `best` with ever simpler sightings of the same divergence, and tells whether the
    /// simplest was reached in time. Unless it `reads_closely`, earlier steps go unchecked.
    pub(super) fn minimize(
        &mut self,
        best: &mut Sighting,
        reads_closely: bool,
        deadline: Instant,
    ) -> Halted<bool> {
        let (mut shrinker, first) = (Shrinker::new(best.ending_at_fault()), best.clone());
        while Instant::now() < deadline {
            let candidates = shrinker.propose(self.lab.capabilities(), self.width(best));
            if candidates.is_empty() {
                return Ok(true);
            }
            let winner =
                self.first_failing(candidates, best, &first.trial.plan, reads_closely, deadline)?;
            shrinker.settle(winner.map(|(index, sighting)| {
                *best = sighting;
                (index, best.ending_at_fault())
            }));
        }
        Ok(false)
    }

    /// How many candidates are worth trying at once.
    fn width(&self, best: &Sighting) -> usize {
        const STEPS_AT_ONCE: usize = 300;
        let steps = best.trial.scenario.steps.len();
        match best.class() {
            Class::Crash
                if best.divergence.mismatch.is_silence() || best.trial.history.exit().is_some() =>
            {
                1
            }
            Class::Crash => 4,
            _ if best.divergence.place == Place::Connection => 1,
            // Candidates share their restarts and their waits, which cost more than their steps.
            Class::Durability => (10 * STEPS_AT_ONCE / steps).clamp(2, 256),
            Class::Blocking => (10 * STEPS_AT_ONCE / steps)
                .clamp(2, self.lab.capabilities().most_connections.clamp(2, 96)),
            _ => (STEPS_AT_ONCE / steps).clamp(2, 64),
        }
    }

    /// The reads and the pace at which a sighting's neighbours show whether they have its fault.
    pub(super) fn cheapest_look(&self, best: &Sighting) -> (Reads, Pace) {
        let (server, breaks) = (self.lab.capabilities(), best.trial.history.is_broken());
        // A neighbour may well leave a reader waiting for another reason, which is not worth the full wait.
        let (hasty, full) = (Pace::hasty(server), Pace::watching(server));
        let patience =
            if best.divergence.mismatch == Mismatch::Hang { hasty } else { full }.patience;
        (
            Reads::AroundLast(if best.shows_state() { best.view() } else { None }),
            Pace { stepwise: breaks, patience, ..hasty },
        )
    }

    fn first_failing(
        &mut self,
        candidates: Vec<Scenario>,
        best: &Sighting,
        first: &Plan,
        reads_closely: bool,
        deadline: Instant,
    ) -> Halted<Option<(usize, Sighting)>> {
        let (reads, pace) = self.cheapest_look(best);
        let reads = if reads_closely { Reads::CLOSE } else { reads };
        let planned = candidates
            .into_iter()
            .enumerate()
            .filter_map(|(index, scenario)| Some((index, self.lab.case(scenario, reads)?)));
        let mut waiting =
            planned.filter(|(_, (_, plan))| self.is_worth_running(plan, best, first)).collect_vec();
        let mut winner: Option<(usize, Sighting)> = None;
        // Each setting may cost a restart, so those that cannot come first are not run.
        while let Some((next, (_, plan))) = waiting.first()
            && winner.as_ref().is_none_or(|winner| *next < winner.0)
            && Instant::now() < deadline
        {
            let setting = plan.setting.clone();
            let (indices, cases): (Vec<usize>, Vec<_>) =
                waiting.extract_if(.., |(_, (_, plan))| plan.setting == setting).unzip();
            for (index, ran) in indices.into_iter().zip(self.lab.run(cases, pace)?) {
                match ran {
                    _ if winner.as_ref().is_some_and(|winner| winner.0 < index) => break,
                    Ok(trial) => {
                        let seen = self.sighting_in(&trial, best, false, pace)?;
                        winner = seen
                            .filter(|seen| self.is_progress(seen, best))
                            .map(|seen| (index, seen))
                            .or(winner)
                    }
                    Err(case) => waiting
                        .insert(waiting.partition_point(|other| other.0 < index), (index, *case)),
                }
            }
        }
        Ok(winner)
    }

    /// A candidate may show a fault that is known, or need a read added that makes it no simpler.
    fn is_progress(&self, seen: &Sighting, best: &Sighting) -> bool {
        let is_known =
            |sighting: &Sighting| Signature::any_covers(self.known, &sighting.divergence);
        (!is_known(seen) || is_known(best))
            && complexity(&seen.ending_at_fault()) < complexity(&best.ending_at_fault())
    }

    /// The dry run rules out most candidates, and those that would bring the server down for another reason.
    pub(super) fn is_worth_running(&self, plan: &Plan, best: &Sighting, first: &Plan) -> bool {
        let own = &best.divergence;
        let is_like_culprit = |act: &Act| {
            let is_due_later = plan
                .ops
                .iter()
                .any(|op| op.may_block() || op.send().is_some_and(|send| send.in_transaction));
            [&own.act]
                .into_iter()
                .chain(&own.accomplices)
                .any(|own| own.actor == act.actor && (own.error == act.error || is_due_later))
        };
        let is_free = own.bug.is_some() || own.place == Place::Connection;
        let pulls =
            |plan: &Plan, crash: &Signature| plan.ops.iter().any(|op| crash.is_pulled_by(&op.act));
        let mut crashes = self.known.iter().filter(|known| known.place == Place::Connection);
        first.hazards.is_superset(plan.hazards)
            && sleep(plan) <= sleep(&best.trial.plan) + SHORT_SLEEP
            && (!self.lab.is_up_to_chance(plan) || self.lab.is_up_to_chance(&best.trial.plan))
            && (is_free || plan.ops.iter().any(|op| !op.is_read_back() && is_like_culprit(&op.act)))
            && !crashes.any(|crash| pulls(plan, crash) && !pulls(first, crash))
    }
}

/// How long a plan waits for real timeouts, as it does once a blocked client is given the next step.
fn sleep(plan: &Plan) -> Duration {
    plan.ops
        .iter()
        .map(
            |op| if let Action::Advance { sleep, .. } = op.action { sleep } else { Duration::ZERO },
        )
        .sum()
}
