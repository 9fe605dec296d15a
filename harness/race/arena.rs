//! Where races are run: heats of a size that suits the server, each judged while its readers still wait.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::heat::Heat;
use super::judge::{Excuses, Judge, Verdict};
use super::program::{Program, Stage};
use crate::generate::dice::Dice;
use crate::history::History;
use crate::investigate::Lab;
use crate::plan::Capabilities;
use crate::run::{Halted, Pace};

/// A heat should take about this long, so that a slow server does not overrun the budget.
const HEAT_TIME: Duration = Duration::from_millis(40);
/// With fewer, connecting and setting up would take most of the time.
const FEWEST_OPS_IN_HEAT: usize = 800;
const MOST_OPS_IN_HEAT: usize = 6400;
const MOST_TRIES_IN_HEAT: usize = 256;
const MOST_HELD_CONNECTIONS: usize = 32;

pub struct Arena<'l, 'b> {
    pub lab: &'l mut Lab<'b>,
    pub(super) dice: Dice,
    /// The latest race that was sent in turns went wrong in them.
    pub errs_in_turns: bool,
    ops_in_heat: usize,
}

/// How long a reader that is due is waited for. Only the full wait proves that it was never woken.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Full,
    Hasty,
}

impl<'l, 'b> Arena<'l, 'b> {
    pub fn new(lab: &'l mut Lab<'b>, seed: u64) -> Arena<'l, 'b> {
        Arena {
            lab,
            dice: Dice::new(seed, u64::MAX),
            errs_in_turns: false,
            ops_in_heat: 2 * FEWEST_OPS_IN_HEAT,
        }
    }

    /// Whether two commands can be under way at once. In this process, a backend has to allow that.
    pub fn is_open(&mut self) -> bool {
        let server = self.lab.capabilities();
        !server.in_process
            || self
                .lab
                .server()
                .connection(server.protocols[0])
                .is_ok_and(|mut own| own.set_apart())
    }

    fn pace(&self, patience: Patience) -> Pace {
        // Racing clients have threads of their own even in this process, so they take time.
        let server =
            Capabilities { in_process: false, in_order: false, ..self.lab.capabilities().clone() };
        let (full, hasty) = (Pace::searching(&server), Pace::hasty(&server));
        Pace {
            wake_patience: if patience == Patience::Full { full } else { hasty }.wake_patience,
            ..full
        }
    }

    pub(super) fn heat_size(&self, program: &Program) -> usize {
        let connections =
            self.lab.capabilities().most_connections.saturating_sub(4).min(MOST_HELD_CONNECTIONS);
        let most =
            connections.checked_div(program.private_connections()).unwrap_or(MOST_TRIES_IN_HEAT);
        (self.ops_in_heat / program.ops.len()).min(most).max(1)
    }

    pub(super) fn judge<'j>(&self, program: &'j Program, excuses: &'j Excuses) -> Judge<'j>
    where
        'b: 'j,
    {
        Judge { program, server: self.lab.capabilities(), bugs: self.lab.assumed, excuses }
    }

    /// Runs and judges a try for each list of stages. Those that a break cuts short are left out.
    pub(super) fn heat(
        &mut self,
        program: &Program,
        excuses: &Excuses,
        schedules: &[&[Stage]],
        patience: Patience,
    ) -> Halted<Vec<(usize, History, Verdict)>> {
        let pace = self.pace(patience);
        let (judge, stop, dice) =
            (self.judge(program, excuses), &*self.lab.build.stop, &mut self.dice);
        let (mut verdicts, mut took) = (Vec::<Option<Verdict>>::new(), Duration::ZERO);
        let histories = self.lab.with_runner(pace, |runner| {
            runner.around(&[&program.case], |server| {
                let (mut heat, started) =
                    (Heat::new(server, program, pace, stop, dice), Instant::now());
                heat.run(schedules)?;
                took = started.elapsed();
                let verdict =
                    |heat: &Heat, index| heat.history(index).map(|history| judge.verdict(history));
                for index in 0..schedules.len() {
                    // Most tries go just as one of the last few did.
                    let twin = (0..index)
                        .rev()
                        .take(12)
                        .find(|&other| heat.history(other) == heat.history(index));
                    verdicts.push(
                        twin.map_or_else(|| verdict(&heat, index), |twin| verdicts[twin].clone()),
                    );
                }
                let until = Instant::now() + pace.wake_patience;
                loop {
                    let doubtful = verdicts
                        .iter()
                        .positions(|own| own.as_ref().is_some_and(Verdict::awaits_reader))
                        .collect_vec();
                    if doubtful.is_empty() || !heat.await_readers(&doubtful, until)? {
                        return Ok(heat.into_histories());
                    }
                    doubtful.into_iter().for_each(|index| verdicts[index] = verdict(&heat, index));
                }
            })
        })?;
        let ops = schedules.len() * program.ops.len();
        self.ops_in_heat = match took {
            _ if 2 * ops < self.ops_in_heat => self.ops_in_heat,
            took if took < HEAT_TIME => (2 * self.ops_in_heat).min(MOST_OPS_IN_HEAT),
            took if took > 5 * HEAT_TIME => (self.ops_in_heat / 2).max(FEWEST_OPS_IN_HEAT),
            _ => self.ops_in_heat,
        };
        let judged = histories.into_iter().zip(verdicts).enumerate().filter_map(
            |(index, (history, verdict))| {
                // Only now is it known whether a server that hung up has ended.
                let history = history?;
                let verdict = if history.is_broken() { judge.verdict(&history) } else { verdict? };
                Some((index, history, verdict))
            },
        );
        Ok(judged.collect())
    }
}
