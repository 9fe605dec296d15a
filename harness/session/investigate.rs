//! From a divergence somewhere in a long case to a minimal scenario that is sure to show it.

use std::time::{Duration, Instant};

use itertools::Itertools;
use streamcheck_model::{Bugs, Command, Situations};

use super::probe::{Halted, Probe};
use super::sighting::Sighting;
use crate::judge::Kind;
use crate::plan::{Actor, Op, Plan, Reads};
use crate::run::{Halt, Pace};
use crate::scenario::Scenario;
use crate::shrink::{Oracle, shrink, widened};
use crate::triage::Class;

const MOST_ROUNDS: usize = 4;
/// A divergence gets so many chances to show again.
const ATTEMPTS: usize = 3;

pub enum Conclusion {
    Confirmed(Sighting),
    /// Read after every step, the case shows a fault that is known.
    Explained,
    /// It does not show again.
    Vanished,
}

impl Probe<'_> {
    /// If the run is halted while a sighting is being shrunk, the smallest so far is left in `best`.
    pub fn investigate(
        &mut self,
        first: &Sighting,
        shrinks: Option<Duration>,
        best: &mut Option<Sighting>,
    ) -> Halted<Conclusion> {
        let started = Instant::now();
        self.is_alone = first.divergence.symptom.kind.breaks_server();
        let located = match self.locate(first)? {
            Conclusion::Confirmed(located) => located,
            other => return Ok(other),
        };
        let mut smallest = located.clone();
        if let Some(time) = shrinks {
            let outcome = self.minimize(&mut smallest, Instant::now() + time);
            *best = Some(smallest.clone()).filter(|sighting| !sighting.depends_on_timing());
            outcome?;
        }
        for candidate in [&smallest, &located] {
            // A server that an earlier case has damaged may refuse anything.
            let is_refusal = candidate.divergence.symptom.kind == Kind::Refused
                && !candidate.divergence.symptom.is_stock_error();
            self.start_afresh(is_refusal)?;
            let scenario = candidate.ending_at_fault();
            let confirmed = self.look(
                &scenario,
                Reads::last(scenario.steps.len()),
                Pace::confirming(self.server()),
                first.bug,
            )?;
            if let Some(confirmed) = confirmed.filter(|confirmed| {
                confirmed.class() == Class::Crash || confirmed.is_akin_to(candidate)
            }) {
                let incidental = if shrinks.is_some() {
                    self.incidental(&confirmed)?
                } else {
                    Situations::empty()
                };
                return Ok(Conclusion::Confirmed(Sighting {
                    incidental,
                    effort: started.elapsed(),
                    ..confirmed
                }));
            }
        }
        Ok(Conclusion::Vanished)
    }

    /// Runs the case again alone, to find the step at fault.
    fn locate(&mut self, first: &Sighting) -> Halted<Conclusion> {
        let (scenario, pace) = (first.prefix(), Pace::replaying(self.server()));
        let (reads, mut found) = (Reads::thorough(scenario.steps.len()), None);
        for _ in 0..ATTEMPTS {
            let Some(trial) = self.try_one(&scenario, reads, pace)? else { break };
            found = self.sighting(&trial, first.bug);
            if found.is_some() {
                break;
            }
            let assessment = self.assess(&trial, Bugs::empty());
            if !assessment.leads.is_empty() || assessment.is_spoilt {
                return Ok(Conclusion::Explained);
            }
        }
        let Some(mut found) = found else { return Ok(Conclusion::Vanished) };
        // A long case is not read after every step, so the step is found by halving.
        let mut good = if reads == Reads::Dense { found.step() } else { 0 };
        while found.shows_state() && good < found.step() {
            let middle = good.midpoint(found.step());
            let part = scenario.with_steps(scenario.steps[..=middle].to_vec());
            match self.look(&part, Reads::Sparse(usize::MAX), pace, first.bug)? {
                Some(earlier) => found = earlier,
                None => good = middle + 1,
            }
        }
        Ok(Conclusion::Confirmed(found))
    }

    /// Shrinks, and goes on from there if the same fault shows in a plainer read or one step sooner.
    fn minimize(&mut self, best: &mut Sighting, deadline: Instant) -> Halted<()> {
        for _ in 0..MOST_ROUNDS {
            let start = best.ending_at_fault();
            let (server, hazards) = (self.server(), best.trial.plan.hazards);
            let mut oracle = Likeness { probe: self, best, hazards, deadline, halt: None };
            let smallest = shrink(start, server, &mut oracle);
            if let Some(halt) = oracle.halt {
                return Err(halt);
            }
            match self.neighbour(&smallest, best)? {
                Some(simpler) if Instant::now() < deadline => *best = simpler,
                _ => break,
            }
        }
        Ok(())
    }

    fn neighbour(&mut self, smallest: &Scenario, best: &Sighting) -> Halted<Option<Sighting>> {
        const LONGEST: usize = 20;
        let count = smallest.steps.len();
        let without = |gone: usize| {
            smallest.with_steps(
                [&smallest.steps[..gone], &smallest.steps[(gone + 1).min(count)..]].concat(),
            )
        };
        let length = |sighting: &Sighting| sighting.written_out().steps.len();
        let is_simpler = |other: &Sighting| {
            let is_plainer = other.trial.scenario == *smallest
                && other.divergence.symptom != best.divergence.symptom;
            let is_akin = other.class() == best.class() || other.bug.is_some();
            is_akin
                && (length(other) < length(best) || (is_plainer && length(other) == length(best)))
        };
        let variants = (0..=count)
            .map(without)
            .filter(|scenario| !scenario.steps.is_empty() && count <= LONGEST);
        Ok(self.sightings_near(best, variants.collect())?.into_iter().find(is_simpler))
    }

    /// The situations without which the same step goes wrong in the same way.
    fn incidental(&mut self, best: &Sighting) -> Halted<Situations> {
        if best.bug.is_some()
            || best.divergence.symptom.is_of_form()
            || best.met().iter().all(|situation| situation.is_option())
        {
            return Ok(Situations::empty());
        }
        let near = self.sightings_near(best, widened(&best.ending_at_fault()))?;
        let alike = near.iter().filter(|other| {
            other.divergence.symptom == best.divergence.symptom
                && other.culprit().actor() == best.culprit().actor()
        });
        let fewest = alike
            .map(Sighting::met)
            .filter(|met| best.met().is_superset(*met))
            .min_by_key(Situations::len);
        Ok(fewest.map_or(Situations::empty(), |met| best.met() - met))
    }

    /// What some variants of a sighting show. That is not worth a crash for each.
    fn sightings_near(
        &mut self,
        best: &Sighting,
        variants: Vec<Scenario>,
    ) -> Halted<Vec<Sighting>> {
        let cases = variants
            .into_iter()
            .filter(|_| !best.divergence.symptom.kind.breaks_server())
            .filter_map(|scenario| {
                let plan = Plan::new(&scenario, self.server(), Reads::Dense).ok()?;
                best.trial.plan.hazards.is_superset(plan.hazards).then_some((scenario, plan))
            });
        let trials = self.run(cases.collect(), Pace::shrinking(self.server()))?;
        Ok(trials.iter().filter_map(|trial| self.sighting(trial, best.bug)).collect())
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
                let fires = |plan: &Plan| {
                    plan.ops.iter().any(|op| fault.trigger.fires(op.actor(), op.situations))
                };
                fires(plan) && !fires(&self.best.trial.plan)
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
            Class::Durability | Class::Blocking => (10 * STEPS_AT_ONCE / steps)
                .clamp(2, if self.best.class() == Class::Blocking { 96 } else { 256 }),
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
