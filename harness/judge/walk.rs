//! Going through a history op by op.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use streamcheck_model::{
    Answer, Bug, Bugs, Bytes, Command, Expected, Model, Moment, Observed, Reply, Situation,
};

use super::describe::show_expected;
use super::hearing::Hearing;
use super::mismatch::Mismatch;
use super::verdict::{Divergence, Place, Verdict};
use crate::history::{Ending, Exchange, Trial};
use crate::net::Break;
use crate::plan::{Act, Action, Actor, EPOCH_MS, Passage, SWEEP_LAG, Send, Simulation, View};
use crate::scenario::Bundle;
use crate::text::show;

const MOST_DIVERGENCES: usize = 10_000;

/// Ops that the server is taken to have dealt with late, each with the op that overtook it last.
pub type Delays<'a> = &'a [(usize, usize)];

/// The verdict if the server dealt with the ops in the order in which they were sent.
pub fn judge(trial: &Trial, bugs: Bugs) -> Verdict {
    judge_with_delays(trial, bugs, &[])
}

pub fn judge_with_delays(trial: &Trial, bugs: Bugs, delays: Delays) -> Verdict {
    let mut hearing = Hearing::new(trial, bugs);
    hearing.walk(usize::MAX, delays);
    hearing.judge_ending();
    Verdict { digest: hearing.comparer.digest.finish(), ..hearing.verdict }
}

/// The model as the judge has it just before an op.
pub fn model_before(trial: &Trial, bugs: Bugs, op: usize) -> Model {
    let mut hearing = Hearing::new(trial, bugs);
    hearing.walk(op, &[]);
    hearing.simulation.model
}

/// What each op that was judged should have been answered.
pub fn expected_replies(trial: &Trial, bugs: Bugs) -> BTreeMap<usize, Expected> {
    let mut hearing = Hearing::new(trial, bugs);
    hearing.expected = Some(BTreeMap::new());
    hearing.walk(usize::MAX, &[]);
    hearing.expected.unwrap_or_default()
}

impl Hearing<'_> {
    fn walk(&mut self, end: usize, delays: Delays) {
        let count = end.min(self.course.exchanges.len());
        for op in 0..count {
            self.op = op;
            let at = self.course.exchanges[op].at;
            let mut is_overtaken = self.is_overtaken_by_pipeline();
            self.release_timed_out(at);
            // A virtual timer runs out only where the plan foresees it.
            is_overtaken |= !self.server.virtual_timers && self.is_overtaken_by_pipeline();
            if delays.is_empty() && is_overtaken {
                self.give_up("a pipeline went on sooner than the plan foresaw");
                break;
            }
            self.verdict.acts.push(self.plan.ops[op].act);
            if let Some(client) = self.plan.ops[op].hangs_up() {
                self.blocked.remove(&client);
                self.queued.remove(&client);
            }
            if !delays.iter().any(|delay| delay.0 == op) {
                self.judge_op(op, at);
            }
            for &(late, _) in delays.iter().filter(|delay| delay.1 == op) {
                let next =
                    if at.clock.is_exact() { None } else { self.course.exchanges.get(op + 1) };
                self.judge_op(
                    late,
                    Exchange::between(
                        self.course.exchanges[op].done,
                        next.map_or(at, |next| next.at),
                    ),
                );
            }
            if !self.has_ended && (op + 1 == count || !self.plan.ops[op + 1].is_read_back()) {
                self.close_round();
            }
            if self.verdict.divergences.len() > MOST_DIVERGENCES {
                self.give_up("it has too many divergences");
            }
            if self.has_ended {
                break;
            }
        }
    }

    /// Whether a client is not blocked where the plan took it to be, so that the commands behind its
    /// read may have run before this op.
    fn is_overtaken_by_pipeline(&self) -> bool {
        let op = &self.plan.ops[self.op];
        let own = match &op.action {
            Action::Send(send) => send.written_by().and(op.client()),
            Action::Write(Bundle::Pipeline, _) => op.client(),
            // On a real timer they are judged as run at any time since they were sent.
            Action::Advance { .. }
                if !self.server.virtual_timers
                    && !op.act.situations.contains(Situation::KeyExpired) =>
            {
                return false;
            }
            _ => None,
        };
        self.simulation
            .backlogged()
            .any(|client| Some(client) != own && !self.blocked.contains_key(&client))
    }

    fn judge_op(&mut self, index: usize, mut at: Moment) {
        let (op, found) = (&self.plan.ops[index], self.verdict.divergences.len());
        if let Some(write) = op.send().and_then(Send::written_by)
            && !self.server.virtual_timers
        {
            at = Exchange::between(self.course.exchanges[write].at, at);
        }
        let words = self.simulation.words(&op.action);
        let mut answer = self.simulate(index, &words, at);
        let act = self.note(index, &answer);
        match &op.action {
            Action::Send(send) => {
                send.run.words.hash(&mut self.comparer.digest);
                match (answer.reply.take(), self.course.reply(index)) {
                    (expected, _) if send.may_block => {
                        self.blocked.insert(send.client, index);
                        answer.woken.splice(..0, expected.map(|expected| (send.client, expected)));
                    }
                    (Some(expected), Some(reply)) => {
                        self.judge_reply(send, act, &words, expected, reply)
                    }
                    (expected, _) => {
                        if let (Some(expected), Some(_)) = (expected, send.written_by()) {
                            self.blame_stalled_pipeline(act, &expected);
                        }
                        self.guarantee().lose_sight(&words[send.keys.clone()], send.run.command);
                        self.queued.remove(&send.client);
                    }
                }
            }
            Action::Listen => {
                if let (Some(expected), Some(messages)) = (&answer.reply, self.course.reply(index))
                {
                    self.judge_events(expected, messages.items());
                }
            }
            Action::Write(..) | Action::Crash(_) | Action::Advance { .. } => {}
            Action::Recover(_) => {
                (self.blocked, self.queued) = Default::default();
                self.guarantee().recover();
                // Nothing says whether a log or a snapshot holds what the server showed.
                self.spoilt |= self.adopted;
            }
        }
        self.judge_waits(answer.woken);
        if let Some(why) = answer.undecidable {
            self.verdict.divergences.truncate(found);
            (self.has_ended, self.verdict.undecided) = (true, Some(why));
        }
    }

    fn simulate(&mut self, index: usize, words: &[Bytes], mut at: Moment) -> Answer {
        let action = &self.plan.ops[index].action;
        if let Action::Advance { sleep, .. } = *action {
            at = self.course.exchanges[index].done;
            if sleep >= SWEEP_LAG && self.plan.setting.has_records && !self.server.virtual_clock {
                at.clock.low -= SWEEP_LAG.as_millis() as i64;
            }
        } else if let Action::Recover(_) = action
            && self.server.virtual_clock
        {
            at.clock = self.course.exchanges[index].done.clock;
        }
        let is_length =
            self.plan.ops.get(index + 1).is_some_and(|next| next.view == Some(View::Length));
        let length =
            if is_length { self.course.reply(index + 1).and_then(Reply::int) } else { None };
        let observed = self.course.reply(index).map(|reply| Observed { reply, length });
        let step = |simulation: &mut Simulation| simulation.step(action, words, at, observed);
        self.adopt_serving_order(step);
        step(&mut self.simulation)
    }

    /// Notes what an op did.
    fn note(&mut self, index: usize, answer: &Answer) -> Act {
        let op = &self.plan.ops[index];
        let mut act = Act::new(op.act.actor, answer.situations, answer.reply.as_ref());
        if act.actor == Actor::Advance {
            // A reader that has timed out on a real timer was released before the op was judged.
            act.situations |= self.verdict.acts[index].situations & Situation::TimedOut;
        }
        self.verdict.acts[index] = act;
        if !op.is_read_back() && index == self.op {
            let mut within = self.simulation.acts_within(answer);
            // No read of the state comes between the commands of a pipeline or a script.
            if op.send().is_some_and(|send| send.passage != Passage::Alone) {
                let (earlier, theirs) = &self.actor;
                within.extend(
                    theirs
                        .iter()
                        .chain([&self.verdict.acts[*earlier]])
                        .filter(|act| act.actor != Actor::Write),
                );
            }
            self.actor = (index, within);
        }
        let new = answer.bugs_met - self.verdict.bugs_met_by(self.op);
        if !new.is_empty() {
            self.verdict.bugs_met.push((self.op, new));
        }
        let corrupts = self.server.is_genuine
            && (answer.bugs_met & self.server.hazards).contains(Bug::IdBelowTombstone);
        if corrupts || !self.corrupt.is_empty() {
            self.spread_corruption(index, corrupts);
        }
        act
    }

    /// Corruption goes with a stream that is moved or copied, and to the keys that are read with it.
    fn spread_corruption(&mut self, index: usize, corrupts: bool) {
        let queued = self.plan.ops[index]
            .send()
            .filter(|send| send.run.command == Command::Exec)
            .and_then(|send| self.queued.get(&send.client));
        for op in queued.cloned().unwrap_or_else(|| vec![index]) {
            let command = self.plan.ops[op].send().map(|send| send.run.command);
            let carries =
                matches!(command, Some(Command::Rename | Command::Copy | Command::Xreadgroup));
            if (corrupts && command == Some(Command::Xadd)) || (carries && self.is_corrupt(op)) {
                self.corrupt.extend(self.plan.ops[op].keys().cloned());
            }
        }
    }

    /// The replies inside EXEC's are judged as the replies to the commands that were queued.
    fn judge_reply(
        &mut self,
        send: &Send,
        act: Act,
        words: &[Bytes],
        expected: Expected,
        reply: &Reply,
    ) {
        if expected == Expected::Status("QUEUED") {
            self.queued.entry(send.client).or_default().push(self.op);
        }
        let queued = if send.in_transaction { None } else { self.queued.remove(&send.client) };
        let is_watched = act.situations.contains(Situation::Watched);
        match (queued, expected) {
            (_, expected)
                if is_watched
                    && !matches!(reply, Reply::Error(_))
                    && (expected == Expected::NilArray) != reply.is_nil() =>
            {
                let mismatch = if reply.is_nil() { Mismatch::Aborted } else { Mismatch::Committed };
                let divergence =
                    self.divergence(self.op, act, Place::Reply(String::new()), mismatch);
                let (expected, actual) =
                    (show_expected(&expected, self.plan.setting.protocol), show(reply));
                self.add(Divergence { expected, actual, ends_case: true, ..divergence });
            }
            (Some(queued), Expected::List(parts)) if matches!(reply, Reply::Array(items) if items.len() == parts.len()) =>
            {
                if let Some(all) = &mut self.expected {
                    all.insert(self.op, Expected::List(parts.clone()));
                }
                let acts = self.actor.1.clone();
                for (((op, part), item), act) in
                    queued.into_iter().zip(parts).zip(reply.items()).zip(acts)
                {
                    self.verdict.acts[op] = act;
                    let words = self.simulation.words(&self.plan.ops[op].action);
                    self.compare(op, act, part, item, &words);
                }
            }
            _ if self.has_waited_in_script(act, words) => self.blame_wait_in_script(act),
            (_, expected) => self.compare(self.op, act, expected, reply, words),
        }
    }

    /// A broken connection or server is a fault wherever judging had got to.
    fn judge_ending(&mut self) {
        let (op, mismatch, actual) = match self.course.ending {
            Some((op, Ending::Exit(exit))) => {
                (op, Mismatch::Exit(exit.headline.clone()), exit.headline.clone())
            }
            Some((op, Ending::Failure(cause))) => (op, Mismatch::NotRecovered, cause.into()),
            Some((op, Ending::Push(reply))) => {
                (op, Mismatch::OutOfStep, format!("a surplus reply: {}", show(reply)))
            }
            Some((op, Ending::Break(cause))) => (op, Mismatch::from(cause), cause.to_string()),
            Some((_, Ending::Silence(_))) | None
                if self.verdict.acts.len() < self.plan.ops.len() =>
            {
                return self.give_up("the server's own choices led away from the scenario's path");
            }
            _ => return,
        };
        // The step that got no reply is still put to the model, to learn what it would have met.
        let is_placed = !self.has_ended;
        if is_placed && op == self.verdict.acts.len() {
            let (action, last) = (&self.plan.ops[op].action, self.course.exchanges.last());
            let at = last.map_or(Moment::at(EPOCH_MS), |last| last.done);
            let answer = self.simulation.step(action, &self.simulation.words(action), at, None);
            self.verdict.acts.push(self.plan.ops[op].act);
            self.op = op;
            self.note(op, &answer);
        }
        // Another implementation does not share the code that the upstream bugs are in.
        let hazards = if self.server.is_genuine { self.server.hazards } else { Bugs::empty() };
        let suits = |bug: &Bug| match mismatch {
            Mismatch::NotRecovered => {
                [Bug::EmptyNodeRdbUnloadable, Bug::IdBelowTombstone].contains(bug)
            }
            Mismatch::Exit(_) | Mismatch::Closed => {
                bug.is_fatal() && *bug != Bug::EmptyNodeRdbUnloadable
            }
            _ => *bug == Bug::IdBelowTombstone && self.is_corrupt(op),
        };
        let met = if is_placed { self.verdict.bugs_met_by(op) } else { self.plan.hazards };
        let bug = (hazards & met).iter().rev().find(suits);
        let act = self.verdict.acts.get(op).copied().unwrap_or(self.plan.ops[op].act);
        let expected =
            if mismatch == Mismatch::NotRecovered { "the server comes back" } else { "a reply" }
                .into();
        let accomplices = if self.actor.0 == op { self.actor.1.clone() } else { Vec::new() };
        let divergence = self.divergence(op, act, Place::Connection, mismatch);
        self.verdict.divergences.push(Divergence {
            seen_at: op,
            expected,
            actual,
            is_placed,
            ends_case: true,
            bug,
            accomplices,
            ..divergence
        });
    }
}

impl From<&Break> for Mismatch {
    fn from(cause: &Break) -> Mismatch {
        match cause {
            Break::Closed => Mismatch::Closed,
            Break::Silent(_) => Mismatch::Hang,
            Break::Malformed(_) => Mismatch::Garbled,
            Break::OutOfStep => Mismatch::OutOfStep,
        }
    }
}
