//! From a divergence somewhere in a long case to a minimal scenario that is sure to show it.

use std::time::{Duration, Instant};

use streamcheck_model::{Bugs, Situations};

use super::probe::{Halted, Probe};
use super::sighting::Sighting;
use crate::judge::Kind;
use crate::plan::{Plan, Reads};
use crate::run::Pace;
use crate::scenario::Scenario;
use crate::shrink::widened;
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
            let smallest = self.shrink(best, deadline)?;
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
