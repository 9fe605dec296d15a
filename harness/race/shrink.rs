//! Shrinking a race. A candidate is tried as often as the race in hand needs to go wrong several
//! times, so the race gets simpler without getting much rarer.
//!
//! The candidates come from the one shrinker, which sees the racers' commands as ordinary steps.

use std::time::Instant;

use itertools::Itertools;

use super::contest::{Arena, Contest, Patience, Upset};
use super::generate::is_contested;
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
        let mut cuts = without_a_habit(&flat);
        while let Some(candidate) = cuts.pop() {
            if self.goes_wrong(&candidate, 2)? {
                (cuts, flat) = (without_a_habit(&candidate), candidate);
            }
        }
        let mut shrinker = Shrinker::new(flat);
        while Instant::now() < self.until {
            let candidates = shrinker.propose(self.arena.lab.capabilities(), 16);
            if candidates.is_empty() {
                return Ok(true);
            }
            let mut winner = None;
            for (index, candidate) in candidates.into_iter().enumerate() {
                if self.goes_wrong(&candidate, 1)? {
                    winner = Some((index, candidate));
                    break;
                }
            }
            shrinker.settle(winner);
        }
        Ok(false)
    }

    fn goes_wrong(&mut self, flat: &Scenario, effort: u64) -> Halted<bool> {
        const FEWEST_TRIES: u64 = 200;
        let (start, first) = self.start;
        let (scenario, best) = (raced(flat), self.best.as_ref().map_or(start, |best| &best.0));
        if Instant::now() >= self.until
            || !is_contested(&scenario)
            || !scenario.cast().is_within(&best.program.scenario().cast())
        {
            return Ok(false);
        }
        let program = Program::new(&scenario, self.arena.lab.capabilities()).ok();
        let Some(program) =
            program.filter(|own| start.program.forecast.hazards.is_superset(own.forecast.hazards))
        else {
            return Ok(false);
        };
        let tries = effort * FEWEST_TRIES.max(3 * start.rate.tries_per_heat_gone_wrong());
        let mut contest = Contest::new(program);
        let upset = contest.hunt(self.arena, tries, Some(self.until), Patience::Hasty)?;
        let Some(upset) = upset.filter(|upset| upset.kind() == first.kind()) else {
            return Ok(false);
        };
        self.best = Some((contest, upset));
        Ok(true)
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
    (raced(&flat) == scenario.without_pins()).then_some(flat)
}

/// The scenario in which all clients but the main one race.
fn raced(flat: &Scenario) -> Scenario {
    let is_racing = |step: &Step| step.client().is_some_and(|client| *client != MAIN);
    let end = flat.steps.iter().rposition(is_racing).map_or(0, |last| last + 1);
    let (racing, mut steps): (Vec<_>, Vec<_>) =
        flat.steps[..end].iter().cloned().partition(is_racing);
    steps.push(Step::Race(Race::between(racing.iter().flat_map(Step::runs).cloned().collect())));
    flat.with_steps([&steps, &flat.steps[end..]].concat())
}

/// Without one racer, or without one of a racer's kinds of command. The boldest cuts come last.
fn without_a_habit(flat: &Scenario) -> Vec<Scenario> {
    use streamcheck_model::Command::{Exec, Multi};
    let kind = |run: &Run| if run.command == Exec { Multi } else { run.command };
    let racing = flat.steps.iter().flat_map(Step::runs).filter(|run| run.client != MAIN);
    let habits = racing.clone().map(|run| (&run.client, Some(kind(run))));
    let cuts = habits.chain(racing.map(|run| (&run.client, None))).unique();
    let without = |(client, habit): (&_, Option<_>)| {
        let is_cut =
            |run: &Run| run.client == *client && habit.is_none_or(|habit| kind(run) == habit);
        flat.with_steps(
            flat.steps.iter().filter(|step| !step.runs().iter().any(is_cut)).cloned().collect(),
        )
    };
    cuts.map(without).collect()
}
