//! Shrinking a race. Candidates run a heat each in turn, and the first to go wrong wins. They get as
//! many tries as the race needs to go wrong several times, so it gets simpler and not much rarer.
//!
//! The candidates come from the one shrinker, which sees the racers' commands as ordinary steps.

use std::collections::{BTreeSet, VecDeque};
use std::time::Instant;

use itertools::Itertools;

use super::arena::{Arena, Patience};
use super::contest::{Contest, Upset};
use super::program::Program;
use crate::run::Halted;
use crate::scenario::{MAIN, Race, Run, Scenario, Step};
use crate::shrink::Shrinker;

pub struct Shrinking<'s, 'l, 'b> {
    pub arena: &'s mut Arena<'l, 'b>,
    pub start: (&'s Contest, &'s Upset),
    pub until: Instant,
    /// The simplest so far, if there is any but the start.
    pub best: Option<(Contest, Upset)>,
}

impl Shrinking<'_, '_, '_> {
    /// Tells whether the simplest was reached in time.
    pub fn run(&mut self) -> Halted<bool> {
        let Some(mut flat) = flattened(self.start.0.program.scenario()) else { return Ok(false) };
        // The commands that race name the finding, so these cuts come first and get more tries.
        while let Some((_, smaller)) = self.first_wrong(without_a_habit(&flat), 2)? {
            flat = smaller;
        }
        let mut shrinker = Shrinker::new(flat);
        while Instant::now() < self.until {
            let candidates = shrinker.propose(self.arena.lab.capabilities(), 8);
            if candidates.is_empty() {
                return Ok(true);
            }
            shrinker.settle(self.first_wrong(candidates, 1)?);
        }
        Ok(false)
    }

    fn first_wrong(
        &mut self,
        candidates: Vec<Scenario>,
        effort: u64,
    ) -> Halted<Option<(usize, Scenario)>> {
        const FEWEST_TRIES: u64 = 24;
        let (start, first) = self.start;
        let tries = effort * FEWEST_TRIES.max(4 * start.rate.tries / start.rate.wrong.max(1));
        let contests = candidates
            .iter()
            .enumerate()
            .filter_map(|(index, flat)| Some((index, self.contest(flat)?)));
        let mut waiting = VecDeque::from_iter(contests);
        while Instant::now() < self.until
            && let Some((index, mut contest)) = waiting.pop_front()
        {
            let before = contest.rate.tries;
            match contest.race(self.arena, tries - before, Patience::Hasty)? {
                Some(upset) if upset.kind() == first.kind() => {
                    self.best = Some((contest, upset));
                    return Ok(Some((index, candidates[index].clone())));
                }
                None if (before + 1..tries).contains(&contest.rate.tries) => {
                    waiting.push_back((index, contest))
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// None for a candidate that is no race, is another one, or could bring the server down for another reason.
    fn contest(&self, flat: &Scenario) -> Option<Contest> {
        let (scenario, best) =
            (raced(flat)?, &self.best.as_ref().map_or(self.start.0, |best| &best.0).program);
        if !scenario.cast().is_within(&best.scenario().cast()) {
            return None;
        }
        let program = Program::new(&scenario, self.arena.lab.capabilities()).ok()?;
        let is_race = !program.rehearsal.writers.is_empty();
        let is_as_safe =
            best.rehearsal.forecast.hazards.is_superset(program.rehearsal.forecast.hazards);
        // A command that is refused mostly does nothing, and only makes the scenario strange.
        let errors = |program: &Program| {
            program
                .rehearsal
                .forecast
                .acts
                .iter()
                .filter_map(|act| act.error)
                .collect::<BTreeSet<_>>()
        };
        (is_race && is_as_safe && errors(&program).is_subset(&errors(best)))
            .then(|| Contest::new(program, self.arena))
    }
}

/// The scenario with its racers' commands as steps, if the race can be made again from those.
fn flattened(scenario: &Scenario) -> Option<Scenario> {
    let steps = scenario
        .steps
        .iter()
        .flat_map(Step::runs)
        .map(|run| Step::Run(Run { expect: None, ..run.clone() }));
    let flat = scenario.with_steps(steps.collect());
    (raced(&flat)? == scenario.without_pins()).then_some(flat)
}

/// The scenario in which all clients but the main one race, if there are several.
fn raced(flat: &Scenario) -> Option<Scenario> {
    let is_racing = |step: &Step| step.client().is_some_and(|client| *client != MAIN);
    let end = flat.steps.iter().rposition(is_racing).map_or(0, |last| last + 1);
    let (racing, mut steps): (Vec<_>, Vec<_>) =
        flat.steps[..end].iter().cloned().partition(is_racing);
    let race = Race::between(racing.iter().flat_map(Step::runs).cloned().collect());
    race.racers().nth(1)?;
    steps.push(Step::Race(race));
    Some(flat.with_steps([&steps, &flat.steps[end..]].concat()))
}

/// Without one racer, or without one of a racer's kinds of command. The boldest cuts come first.
fn without_a_habit(flat: &Scenario) -> Vec<Scenario> {
    use streamcheck_model::Command::{Exec, Multi};
    let kind = |run: &Run| if run.command == Exec { Multi } else { run.command };
    let racing = flat.steps.iter().flat_map(Step::runs).filter(|run| run.client != MAIN);
    let habits = racing.clone().map(|run| (&run.client, Some(kind(run))));
    let cuts = racing.map(|run| (&run.client, None)).chain(habits).unique();
    let without = |(client, habit): (&_, Option<_>)| {
        let is_cut =
            |run: &Run| run.client == *client && habit.is_none_or(|habit| kind(run) == habit);
        flat.with_steps(
            flat.steps.iter().filter(|step| !step.runs().iter().any(is_cut)).cloned().collect(),
        )
    };
    cuts.map(without).collect()
}
