//! One race on one server: its tries, and what the server gets wrong in it with no racing at all.
//!
//! When no order explains a try, the same commands are sent in turns, in many orders. Whatever is
//! wrong then is excused in that place of that race, and is a fault for the sequential search.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::heat::Heat;
use super::judge::{Excuses, Judge, Objection, Verdict};
use super::orders::Turns;
use super::program::{Op, Program, Stage};
use super::rates::Rate;
use crate::generate::dice::Dice;
use crate::history::{Happening, History};
use crate::investigate::Lab;
use crate::plan::{Action, Capabilities};
use crate::run::{Halted, Pace};
use crate::scenario::{Scenario, Step};

/// A heat should take about this long, so that a slow server does not overrun the budget.
const HEAT_TIME: Duration = Duration::from_millis(20);
const MOST_TRIES_IN_HEAT: usize = 256;
const MOST_HELD_CONNECTIONS: usize = 32;
/// So many orders are tried as soon as a try is refused, and so many before it is reported.
const FIRST_ORDERS: usize = 12;
const ALL_ORDERS: usize = 1000;

/// Where races are run.
pub struct Arena<'l, 'b> {
    pub lab: &'l mut Lab<'b>,
    dice: Dice,
    ops_in_heat: usize,
}

/// How long a reader that is due is waited for. Only the full wait proves that it was never woken.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    Full,
    Hasty,
}

/// A try that no order explains.
#[derive(Clone)]
pub struct Upset {
    pub history: History,
    pub objection: Objection,
}

pub struct Contest {
    pub program: Program,
    pub rate: Rate,
    /// The first orders that went wrong in turns, each in a new way, with the step that each of their steps came from.
    pub lessons: Vec<(Scenario, Vec<usize>)>,
    /// Why a try was undecided.
    doubt: Option<&'static str>,
    excuses: Excuses,
    /// The server breaks in turns too, so nothing is to be learned from racing.
    is_void: bool,
    has_taken_turns: bool,
    /// For each op, whether some try came to it, and to its reply if that is pinned.
    is_reached: Vec<bool>,
}

impl<'l, 'b> Arena<'l, 'b> {
    pub fn new(lab: &'l mut Lab<'b>, seed: u64) -> Arena<'l, 'b> {
        Arena { lab, dice: Dice::new(seed, u64::MAX), ops_in_heat: 600 }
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

    fn heat_size(&self, program: &Program) -> usize {
        let connections =
            self.lab.capabilities().most_connections.saturating_sub(4).min(MOST_HELD_CONNECTIONS);
        let most =
            connections.checked_div(program.private_connections()).unwrap_or(MOST_TRIES_IN_HEAT);
        (self.ops_in_heat / program.ops.len()).min(most).max(1)
    }

    fn judge<'j>(&self, program: &'j Program, excuses: &'j Excuses) -> Judge<'j>
    where
        'b: 'j,
    {
        Judge { program, server: self.lab.capabilities(), bugs: self.lab.assumed, excuses }
    }

    /// Runs and judges a try for each list of stages. Those that a break cuts short are left out.
    fn heat(
        &mut self,
        contest: &Contest,
        schedules: &[&[Stage]],
        patience: Patience,
    ) -> Halted<Vec<(usize, History, Verdict)>> {
        let (program, pace) = (&contest.program, self.pace(patience));
        let (judge, stop, dice) =
            (self.judge(program, &contest.excuses), &*self.lab.build.stop, &mut self.dice);
        let (mut verdicts, mut took) = (Vec::new(), Duration::ZERO);
        let histories = self.lab.with_runner(pace, |runner| {
            runner.around(&[&program.case], |server| {
                let (mut heat, started) =
                    (Heat::new(server, program, pace, stop, dice), Instant::now());
                heat.run(schedules)?;
                took = started.elapsed();
                let verdict =
                    |heat: &Heat, index| heat.history(index).map(|history| judge.verdict(history));
                verdicts = (0..schedules.len()).map(|index| verdict(&heat, index)).collect();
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
            took if took < HEAT_TIME => (2 * self.ops_in_heat).min(4000),
            took if took > 5 * HEAT_TIME => (self.ops_in_heat / 2).max(150),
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

impl Contest {
    pub fn new(program: Program) -> Contest {
        let is_reached = program.ops.iter().map(|op| op.send().is_none()).collect();
        let (rate, lessons, excuses) = Default::default();
        Contest {
            program,
            rate,
            lessons,
            doubt: None,
            excuses,
            is_void: false,
            has_taken_turns: false,
            is_reached,
        }
    }

    /// Races until a try goes wrong, `tries` more have been run, or the time has come. There is at least one heat.
    pub fn hunt(
        &mut self,
        arena: &mut Arena,
        tries: u64,
        until: Option<Instant>,
        patience: Patience,
    ) -> Halted<Option<Upset>> {
        let end = self.rate.tries.saturating_add(tries);
        loop {
            let upset = self.race(arena, end - self.rate.tries, patience)?;
            if upset.is_some()
                || self.is_void
                || self.rate.tries >= end
                || until.is_some_and(|until| Instant::now() >= until)
            {
                return Ok(upset);
            }
        }
    }

    /// One heat of at most so many tries.
    pub fn race(
        &mut self,
        arena: &mut Arena,
        most: u64,
        patience: Patience,
    ) -> Halted<Option<Upset>> {
        let size = most.min(arena.heat_size(&self.program) as u64);
        let mut upsets = Vec::new();
        for (_, history, verdict) in
            arena.heat(self, &vec![&self.program.stages[..]; size as usize], patience)?
        {
            self.rate.tries += 1;
            self.note_reached(&history);
            upsets.extend(self.upset(history, verdict));
        }
        if !upsets.is_empty() && !std::mem::replace(&mut self.has_taken_turns, true) {
            let orders = self.program.orders(FIRST_ORDERS, &mut arena.dice);
            self.take_turns(arena, &orders)?;
        }
        let upsets = self.unexcused(arena, upsets)?;
        self.rate.wrong += upsets.len() as u64;
        self.rate.wrong_heats += u64::from(!upsets.is_empty());
        Ok(upsets.into_iter().next())
    }

    fn upset(&mut self, history: History, verdict: Verdict) -> Option<Upset> {
        match verdict {
            Verdict::Explained => {}
            Verdict::Refused(objection) => return Some(Upset { history, objection: *objection }),
            Verdict::Undecided(why) => {
                (self.doubt, self.rate.undecided) = (Some(why), self.rate.undecided + 1)
            }
        }
        None
    }

    fn note_reached(&mut self, history: &History) {
        for event in &history.events {
            let is_pinned = self.program.ops[event.op as usize]
                .send()
                .is_some_and(|send| send.run.expect.is_some());
            self.is_reached[event.op as usize] |=
                !is_pinned || matches!(event.what, Happening::Return(_));
        }
    }

    /// Why the tries so far are no pass, even if none was refused. What went wrong in turns `is_accounted_for` if it has a finding.
    pub fn why_undecided(&self, is_accounted_for: bool) -> Option<&'static str> {
        let is_grave =
            self.is_void || self.excuses.iter().any(|(.., mismatch)| !mismatch.is_of_form());
        match () {
            () if is_grave && !is_accounted_for => {
                Some("it went wrong in turns too, and then did not again")
            }
            () if self.is_reached.contains(&false) => {
                Some("a client stayed blocked in every try, with a command or an `expect` to come")
            }
            () => self.doubt,
        }
    }

    /// The upsets that are left once the orders which came closest to them have been tried in turns.
    fn unexcused(&mut self, arena: &mut Arena, mut upsets: Vec<Upset>) -> Halted<Vec<Upset>> {
        while !upsets.is_empty() && !self.is_void {
            upsets = Vec::from_iter(upsets.into_iter().filter_map(|Upset { history, .. }| {
                let verdict = arena.judge(&self.program, &self.excuses).verdict(&history);
                self.upset(history, verdict)
            }));
            let closest = |Upset { objection, .. }: &Upset| {
                self.program.order_starting(&[&objection.order[..], &[objection.op]].concat())
            };
            let orders = upsets.iter().map(closest).unique().take(FIRST_ORDERS).collect_vec();
            if !self.take_turns(arena, &orders)? {
                return Ok(upsets);
            }
        }
        Ok(Vec::new())
    }

    /// The upset as it stands after every order has been tried in turns, or as many as can be. Turns
    /// get as many chances to go wrong as the race needs.
    pub fn insist(
        &mut self,
        arena: &mut Arena,
        upset: Upset,
        time: Duration,
    ) -> Halted<Option<Upset>> {
        let orders = self.program.orders(ALL_ORDERS, &mut arena.dice);
        let runs = orders.len().max(5 * self.rate.tries_per_heat_gone_wrong() as usize);
        let (until, size) = (Instant::now() + time, arena.heat_size(&self.program));
        for (done, some) in (0..).step_by(size).zip(&orders.iter().cycle().take(runs).chunks(size))
        {
            if self.is_void || (done >= orders.len() && Instant::now() >= until) {
                break;
            }
            self.take_turns(arena, &some.cloned().collect_vec())?;
        }
        Ok(self.unexcused(arena, vec![upset])?.pop())
    }

    /// Whether `insist` leaves out no order.
    pub fn has_few_orders(&self, arena: &mut Arena) -> bool {
        self.program.orders(ALL_ORDERS, &mut arena.dice).len() < ALL_ORDERS
    }

    /// Sends the commands in these orders, and tells whether something new went wrong.
    fn take_turns(&mut self, arena: &mut Arena, orders: &[Turns]) -> Halted<bool> {
        let before = (self.excuses.len(), self.is_void);
        for some in orders.chunks(arena.heat_size(&self.program)) {
            let mut schedules = some.iter().map(Vec::as_slice).collect_vec();
            let mut tries = arena.heat(self, &schedules, Patience::Hasty)?;
            tries.retain(|(.., verdict)| verdict.objection().is_some());
            // Nothing shows when a server has taken in a blocking read, so even turns may have raced.
            if !tries.is_empty() && self.program.ops.iter().any(Op::is_open_ended) {
                schedules = tries.iter().map(|(index, ..)| schedules[*index]).collect();
                tries = arena.heat(self, &schedules, Patience::Hasty)?;
            }
            tries.iter().for_each(|(_, history, _)| self.learn(arena, history));
        }
        Ok((self.excuses.len(), self.is_void) != before)
    }

    fn learn(&mut self, arena: &Arena, history: &History) {
        const MOST_LESSONS: usize = 4;
        let before = self.excuses.len();
        self.is_void |= history.is_broken();
        while let Verdict::Refused(objection) =
            arena.judge(&self.program, &self.excuses).verdict(history)
        {
            let known = self.excuses.len();
            self.excuses.extend(objection.excuses());
            if self.excuses.len() == known {
                break;
            }
        }
        if self.excuses.len() > before && self.lessons.len() < MOST_LESSONS {
            self.lessons.push(self.in_turns(history));
        }
    }

    /// What a try sent, as a scenario with no race.
    fn in_turns(&self, history: &History) -> (Scenario, Vec<usize>) {
        let sent = history
            .events
            .iter()
            .filter(|event| event.what == Happening::Invoke)
            .map(|event| event.op as usize);
        let ops = &self.program.ops;
        let crashes = ops.iter().positions(|op| matches!(op.action, Action::Crash(_)));
        let all = sent.chain(crashes).filter_map(|index| Some((ops[index].step?, &ops[index])));
        let steps = all.sorted_by_key(|(step, _)| *step).map(|(step, op)| {
            let own = op.send().map(|send| Step::Run(send.run.clone()));
            (own.unwrap_or_else(|| self.program.scenario().steps[step].clone()), step)
        });
        let (steps, origins) = steps.unzip();
        (self.program.scenario().with_steps(steps).without_pins(), origins)
    }
}
