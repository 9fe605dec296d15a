//! One race on one server: its tries, and what the server gets wrong in it with no racing at all.
//!
//! When no order explains a try, the same commands are sent in turns, in many orders. Whatever is
//! wrong then is excused in that place of that race, and is a fault for the sequential search.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::arena::{Arena, Patience};
use super::judge::{Excuses, Objection, Verdict};
use super::orders::Turns;
use super::program::{Op, Program};
use super::rates::Rate;
use crate::history::{Happening, History};
use crate::judge::Mismatch;
use crate::plan::Action;
use crate::run::Halted;
use crate::scenario::{Scenario, Step};

/// So many orders are tried as soon as a try is refused, before it is shrunk, and before it is reported.
const FIRST_ORDERS: usize = 12;
const MORE_ORDERS: usize = 80;
const ALL_ORDERS: usize = 1000;
const MOST_LESSONS: usize = 4;

/// A try that no order explains.
#[derive(Clone)]
pub struct Upset {
    pub history: History,
    pub objection: Objection,
}

pub struct Contest {
    pub program: Arc<Program>,
    pub rate: Rate,
    /// The first orders that went wrong in turns, each in a new way, with the steps that theirs came from.
    pub lessons: Vec<(Scenario, Vec<usize>)>,
    /// The same race with no timeouts, which would all run out before the next client's turn.
    untimed: Option<Arc<Program>>,
    /// Why a try was undecided.
    doubt: Option<&'static str>,
    excuses: Excuses,
    /// The server breaks in turns too, or is so wrong in them that nothing is to be learned from racing.
    pub(super) is_void: bool,
    has_taken_turns: bool,
    /// For each op, whether some try came to it, and to its reply if that is pinned.
    is_reached: Vec<bool>,
}

impl Contest {
    pub fn new(program: Program, arena: &Arena) -> Contest {
        let is_reached = program.ops.iter().map(|op| op.send().is_none()).collect();
        let untimed = program.without_timeouts(arena.lab.capabilities()).map(Arc::new);
        let (program, (rate, lessons, excuses)) = (Arc::new(program), Default::default());
        Contest {
            program,
            rate,
            lessons,
            untimed,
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
        if arena.errs_in_turns {
            self.take_first_turns(arena)?;
        }
        if self.is_void {
            return Ok(None);
        }
        let (program, mut upsets) = (self.program.clone(), Vec::new());
        let schedules =
            vec![&program.stages[..]; most.min(arena.heat_size(&program) as u64) as usize];
        for (index, history, verdict) in
            arena.heat(&program, &self.excuses, &schedules, patience)?
        {
            // The tries before one that breaks a connection have raced too, and did not break it.
            self.rate.tries += if history.is_broken() { index as u64 + 1 } else { 1 };
            self.note_reached(&history);
            upsets.extend(self.upset(history, verdict));
        }
        if !upsets.is_empty() {
            self.take_first_turns(arena)?;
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
        match () {
            () if self.has_grave_excuses() && !is_accounted_for => {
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
            upsets =
                upsets.into_iter().filter_map(|upset| self.judge_again(arena, upset)).collect();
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

    fn judge_again(&mut self, arena: &Arena, Upset { history, objection }: Upset) -> Option<Upset> {
        let verdict = arena.judge(&self.program, &self.excuses).verdict(&history);
        // While something else was wrong, its reader was not waited for. Such a try shows nothing.
        if verdict.awaits_reader() && !objection.is_silence() {
            self.rate.tries = self.rate.tries.saturating_sub(1);
            return None;
        }
        self.upset(history, verdict)
    }

    /// The upset as it stands after some more orders have been tried in turns.
    pub fn screen(&mut self, arena: &mut Arena, upset: Upset) -> Halted<Option<Upset>> {
        let orders = self.program.orders(MORE_ORDERS, &mut arena.dice);
        self.take_turns(arena, &orders)?;
        Ok(self.unexcused(arena, vec![upset])?.pop())
    }

    /// The upset, if it is sure to need a race. Every order is tried in turns, or as many as can be,
    /// and as often as the race needs to go wrong several times, if there is `time` for that.
    ///
    /// Wrong values in turns make that harder to tell. They must have been learned from every order,
    /// unless a sample `may_do` whose second half taught nothing. And a server that is known to run
    /// one command at a time is likelier to have yet another such fault than a race.
    pub fn insist(
        &mut self,
        arena: &mut Arena,
        upset: Upset,
        time: Duration,
        may_do: bool,
    ) -> Halted<Option<Upset>> {
        let orders = self.program.orders(ALL_ORDERS, &mut arena.dice);
        let (first, second) = orders.split_at(orders.len() / 2);
        self.take_turns(arena, first)?;
        let is_settled = !self.take_turns(arena, second)?;
        let runs = self.rate.tries.max(5 * self.rate.tries_per_heat_gone_wrong()) as usize;
        let (until, size) = (Instant::now() + time, arena.heat_size(&self.program));
        for some in &orders.iter().cycle().take(runs.saturating_sub(orders.len())).chunks(size) {
            if self.is_void || Instant::now() >= until {
                break;
            }
            self.take_turns(arena, &some.cloned().collect_vec())?;
        }
        let upset = self.unexcused(arena, vec![upset])?.pop();
        let is_learned = orders.len() < ALL_ORDERS || (may_do && is_settled);
        let is_pinned =
            upset.as_ref().is_some_and(|upset| *upset.objection.mismatch() == Mismatch::Unexpected);
        let is_genuine = arena.lab.capabilities().is_genuine;
        if upset.is_some() && !is_pinned && self.has_grave_excuses() && (!is_learned || is_genuine)
        {
            (self.is_void, self.rate.undecided) = (true, self.rate.undecided + 1);
            return Ok(None);
        }
        Ok(upset)
    }

    /// Whether more than the form of replies goes wrong in turns.
    fn has_grave_excuses(&self) -> bool {
        self.is_void || self.excuses.iter().any(|(.., mismatch)| !mismatch.is_of_form())
    }

    fn take_first_turns(&mut self, arena: &mut Arena) -> Halted<()> {
        if !std::mem::replace(&mut self.has_taken_turns, true) {
            let orders = self.program.orders(FIRST_ORDERS, &mut arena.dice);
            arena.errs_in_turns = self.take_turns(arena, &orders)?;
        }
        Ok(())
    }

    /// Sends the commands in these orders, and tells whether something new went wrong.
    fn take_turns(&mut self, arena: &mut Arena, orders: &[Turns]) -> Halted<bool> {
        let before = (self.excuses.len(), self.is_void);
        for program in [self.program.clone()].into_iter().chain(self.untimed.clone()) {
            for some in orders.chunks(arena.heat_size(&program)) {
                self.take_turns_in_heat(arena, &program, some.iter().collect())?;
            }
        }
        Ok((self.excuses.len(), self.is_void) != before)
    }

    /// Nothing shows when a server has taken in a blocking read or a hang-up, so turns with one may
    /// still have raced. What goes wrong in those is believed only if it does so twice in a row.
    fn take_turns_in_heat(
        &mut self,
        arena: &mut Arena,
        program: &Program,
        mut orders: Vec<&Turns>,
    ) -> Halted<()> {
        const MOST_ROUNDS: usize = 6;
        let is_open_ended = program.ops.iter().any(Op::is_open_ended);
        for round in 0..MOST_ROUNDS {
            if orders.is_empty() || self.is_void {
                break;
            }
            let schedules = orders.iter().map(|order| &order[..]).collect_vec();
            let mut again = Vec::new();
            for (index, history, verdict) in
                arena.heat(program, &self.excuses, &schedules, Patience::Hasty)?
            {
                let is_believed = round > 0 || !is_open_ended || history.is_broken();
                if verdict.objection().is_some()
                    && !(is_believed
                        && self.learn(arena, program, &history, verdict.awaits_reader()))
                {
                    again.push(orders[index]);
                }
            }
            orders = again;
        }
        Ok(())
    }

    /// Excuses all that is wrong in a history. It stops short, and says so, at a reader that was not waited for.
    fn learn(
        &mut self,
        arena: &Arena,
        program: &Program,
        history: &History,
        has_waited: bool,
    ) -> bool {
        let (before, mut is_whole) = (self.excuses.len(), true);
        self.is_void |= history.is_broken();
        while let Verdict::Refused(objection) = arena.judge(program, &self.excuses).verdict(history)
        {
            let known = self.excuses.len();
            is_whole = has_waited || !objection.is_silence();
            if is_whole {
                self.excuses.extend(objection.excuses());
            }
            if self.excuses.len() == known {
                break;
            }
        }
        if self.excuses.len() > before && self.lessons.len() < MOST_LESSONS {
            self.lessons.push(in_turns(program, history));
        }
        is_whole
    }
}

/// What a try sent, as a scenario with no race.
fn in_turns(program: &Program, history: &History) -> (Scenario, Vec<usize>) {
    let sent = history
        .events
        .iter()
        .filter(|event| event.what == Happening::Invoke)
        .map(|event| event.op as usize);
    let ops = &program.ops;
    let crashes = ops.iter().positions(|op| matches!(op.action, Action::Crash(_)));
    let all = sent.chain(crashes).filter_map(|index| Some((ops[index].step?, &ops[index])));
    let steps = all.sorted_by_key(|(step, _)| *step).map(|(step, op)| {
        let own = op.send().map(|send| Step::Run(send.run.clone()));
        (own.unwrap_or_else(|| program.scenario().steps[step].clone()), step)
    });
    let (steps, origins) = steps.unzip();
    (program.scenario().with_steps(steps).without_pins(), origins)
}
