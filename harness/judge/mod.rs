//! Judging a history against the model. The verdict is a pure function of the server's
//! capabilities, the plan, the history and the upstream bugs that the model is to imitate.

mod aspect;
mod compare;
mod delivery;
mod describe;
mod symptom;
mod waits;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use streamcheck_model::{Answer, Bugs, Bytes, ClientId, Command, Expected, Model, Observed};
use streamcheck_model::{Reply, Situations};

pub use aspect::Aspect;
pub use describe::show_expected;
pub use symptom::{Divergence, Kind, Symptom};

use crate::net::Break;
use crate::plan::{Action, Capabilities, Plan, SWEEP_LAG, Send};
use crate::run::{End, History, Outcome, Record};
use crate::scenario::Bindings;
use crate::text::show;
use compare::Comparer;
use delivery::Guarantee;

const MOST_DIVERGENCES: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Verdict {
    /// In the order of their ops. Judging goes on past them wherever it can.
    pub divergences: Vec<Divergence>,
    /// What each judged op met.
    pub situations: Vec<Situations>,
    /// The bugs that could have changed something, each with the first op where it could.
    pub bugs_met: Vec<(usize, Bugs)>,
    /// Why the rest of the history could not be judged.
    pub undecided: Option<&'static str>,
    pub digest: u64,
    /// What each op should have been answered, if the plan asks for that.
    pub expected: BTreeMap<usize, Expected>,
    /// The model after the last judged op.
    pub model: Model,
}

impl Verdict {
    pub fn bugs_met_by(&self, op: usize) -> Bugs {
        self.bugs_met.iter().filter(|met| met.0 <= op).map(|met| met.1).sum()
    }
}

struct Judge<'a> {
    server: &'a Capabilities,
    plan: &'a Plan,
    history: &'a History,
    verdict: Verdict,
    comparer: Comparer,
    guarantee: Guarantee,
    bindings: Bindings,
    /// The op that each blocked client sent.
    blocked: BTreeMap<ClientId, usize>,
    /// The ops that each client has queued since MULTI.
    queued: BTreeMap<ClientId, Vec<usize>>,
    /// The op being judged.
    op: usize,
    /// The model and the server no longer agree on who is blocked.
    has_lost_track: bool,
    /// Some reader has timed out during the op being judged.
    timed_out: bool,
}

pub fn judge(server: &Capabilities, plan: &Plan, history: &History, bugs: Bugs) -> Verdict {
    let model = Model::new(server.setup(plan.stage.node_limits, bugs, plan.replays_log()));
    let situations = Vec::with_capacity(history.records.len());
    let verdict = Verdict {
        divergences: Vec::new(),
        situations,
        bugs_met: Vec::new(),
        undecided: None,
        digest: 0,
        expected: BTreeMap::new(),
        model,
    };
    let comparer =
        Comparer::new(plan.stage.protocol, server.profile.is_borrowed(), !server.virtual_clock);
    let (guarantee, bindings, blocked, queued) = Default::default();
    let mut judge = Judge {
        server,
        plan,
        history,
        verdict,
        comparer,
        guarantee,
        bindings,
        blocked,
        queued,
        op: 0,
        has_lost_track: false,
        timed_out: false,
    };
    for record in &history.records {
        judge.judge_op(record);
        if judge.has_lost_track
            || judge.verdict.undecided.is_some()
            || judge.verdict.divergences.len() > MOST_DIVERGENCES
        {
            break;
        }
        judge.op += 1;
    }
    judge.judge_end();
    Verdict { digest: judge.comparer.digest.finish(), ..judge.verdict }
}

impl Judge<'_> {
    fn judge_op(&mut self, record: &Record) {
        self.release_timed_out(record.at);
        let (plan, found) = (self.plan, self.verdict.divergences.len());
        let mut words = Vec::new();
        let mut answer = match &plan.ops[self.op].action {
            Action::Send(send) => {
                words = self.bindings.resolve(&send.run.words);
                send.run.words.hash(&mut self.comparer.digest);
                self.execute(send, &words, record)
            }
            Action::Crash(client) => self.disconnect(*client),
            Action::Advance { sleep, .. } => {
                let mut now = record.at;
                if *sleep >= SWEEP_LAG && plan.stage.has_records && !self.server.virtual_clock {
                    now.clock.low -= SWEEP_LAG.as_millis() as i64;
                }
                self.verdict.model.pass_time(now)
            }
            Action::Recover(kind) => {
                (self.blocked, self.queued) = Default::default();
                self.guarantee.recover();
                self.verdict.model.recover(*kind, record.at.clock)
            }
        };
        self.note(&answer);
        if let Some(send) = plan.ops[self.op].send() {
            match (&record.outcome, answer.reply.take()) {
                (Outcome::Reply(reply), Some(expected)) => {
                    self.judge_reply(send, &words, expected, reply, &answer)
                }
                (Outcome::Awaited(_), expected) => {
                    self.blocked.insert(send.client, self.op);
                    answer.woken.splice(..0, expected.map(|expected| (send.client, expected)));
                }
                _ => {
                    self.guarantee.lose_sight(&words[send.keys.clone()], send.run.command);
                    let situations = self.disconnect(send.client).situations;
                    self.verdict.situations[self.op] |= situations;
                }
            }
        }
        self.judge_waits(answer.woken);
        if std::mem::take(&mut self.timed_out) && plan.ops[self.op].send().is_none() {
            self.verdict.situations[self.op] |= streamcheck_model::Situation::TimedOut;
        }
        if let Some(why) = answer.undecidable {
            self.verdict.divergences.truncate(found);
            self.verdict.undecided = Some(why);
        }
    }

    fn execute(&mut self, send: &Send, words: &[Bytes], record: &Record) -> Answer {
        let is_length = |op: usize| {
            self.plan.ops.get(op).is_some_and(|op| {
                op.is_read_back() && op.send().is_some_and(|send| send.run.command == Command::Xlen)
            })
        };
        let length =
            self.history.reply(self.op + 1).filter(|_| is_length(self.op + 1)).and_then(Reply::int);
        let observed = self.history.reply(self.op).map(|reply| Observed { reply, length });
        let step = |model: &mut Model| model.execute(send.client, words, record.at, observed);
        self.adopt_serving_order(step);
        step(&mut self.verdict.model)
    }

    fn disconnect(&mut self, client: ClientId) -> Answer {
        self.blocked.remove(&client);
        self.queued.remove(&client);
        self.verdict.model.disconnect(client)
    }

    fn note(&mut self, answer: &Answer) {
        let clock = match self.plan.ops[self.op].action {
            Action::Advance { ms, .. } => crate::plan::clock_move(ms).into(),
            _ => Situations::empty(),
        };
        self.verdict.situations.push(answer.situations | clock);
        let new = answer.bugs_met - self.verdict.bugs_met_by(self.op);
        if !new.is_empty() {
            self.verdict.bugs_met.push((self.op, new));
        }
    }

    /// The replies inside EXEC's are judged as the replies to the commands that were queued.
    fn judge_reply(
        &mut self,
        send: &Send,
        words: &[Bytes],
        expected: Expected,
        reply: &Reply,
        answer: &Answer,
    ) {
        self.keep(self.op, &expected);
        if expected == Expected::Status("QUEUED") {
            self.queued.entry(send.client).or_default().push(self.op);
        }
        let queued = if send.in_transaction { None } else { self.queued.remove(&send.client) }
            .unwrap_or_default();
        for (&op, (_, situations)) in queued.iter().zip(&answer.committed) {
            if self
                .verdict
                .divergences
                .iter()
                .rev()
                .take_while(|one| one.op >= op)
                .all(|one| one.sent != op)
            {
                self.verdict.situations[op] = *situations;
            }
        }
        match expected {
            Expected::List(parts)
                if !queued.is_empty()
                    && matches!(reply, Reply::Array(items) if items.len() == parts.len()) =>
            {
                for ((op, part), item) in queued.into_iter().zip(parts).zip(reply.items()) {
                    self.compare(op, part, item, None);
                }
            }
            _ => self.compare(self.op, expected, reply, Some(words)),
        }
        self.check_pin(self.op, reply);
    }

    fn keep(&mut self, sent: usize, expected: &Expected) {
        if self.plan.keeps_expected {
            self.verdict.expected.insert(sent, expected.clone());
        }
    }

    fn compare(&mut self, sent: usize, expected: Expected, reply: &Reply, words: Option<&[Bytes]>) {
        let mut differences = self.comparer.compare(&expected, reply);
        // Lag is worked out from entries-read.
        if differences.iter().any(|difference| difference.field.ends_with("entries-read")) {
            differences.retain(|difference| !difference.field.ends_with("lag"));
        }
        let whole_expected = (!differences.is_empty()).then(|| Arc::new(expected));
        self.verdict.divergences.extend(differences.into_iter().map(|difference| Divergence {
            op: self.op,
            sent,
            symptom: Symptom::new(self.plan.ops[sent].actor(), difference.field, difference.kind),
            place: difference.place,
            expected: difference.expected,
            actual: difference.actual,
            whole_expected: whole_expected.clone(),
        }));

        // Once a reply is wrong, or a bug has lost entries, a broken guarantee would only say so again.
        let imitated = self.verdict.model.setup().bugs & self.verdict.bugs_met_by(self.op);
        let is_sound = self.verdict.divergences.is_empty()
            && !imitated.contains(streamcheck_model::Bug::MinidTruncatesIds);
        if let Some(send) = self.plan.ops[sent].send().filter(|_| is_sound) {
            let resolved = words.is_none().then(|| self.bindings.resolve(&send.run.words));
            let words = words.or(resolved.as_deref()).unwrap_or_default();
            if let Err(breach) = self.guarantee.observe(send.run.command, words, reply) {
                self.diverge(sent, breach.kind, breach.promise.into(), breach.to_string());
            }
        }
    }

    fn check_pin(&mut self, sent: usize, reply: &Reply) {
        let Some(send) = self.plan.ops[sent].send() else { return };
        send.run.bind.iter().for_each(|name| self.bindings.bind(name, reply));
        if let Some(pin) = send.run.expect.as_ref().filter(|pin| !pin.admits(reply, &self.bindings))
        {
            self.diverge(sent, Kind::Unexpected, pin.to_yaml(), show(reply));
        }
    }

    fn diverge(&mut self, sent: usize, kind: Kind, expected: String, actual: String) {
        let symptom = Symptom::new(self.plan.ops[sent].actor(), String::new(), kind);
        let (op, place) = (self.op, String::new());
        self.verdict.divergences.push(Divergence {
            op,
            sent,
            symptom,
            place,
            expected,
            actual,
            whole_expected: None,
        });
    }

    fn judge_end(&mut self) {
        let (op, kind, expected, actual) = match &self.history.end {
            End::Broken(op, broken, obituary) => {
                let kind = match broken {
                    Break::Closed => Kind::Crash,
                    Break::Silent(_) => {
                        if obituary.is_some() {
                            Kind::Crash
                        } else {
                            Kind::Hang
                        }
                    }
                    Break::Malformed(_) => Kind::Garbled,
                    Break::OutOfStep => Kind::OutOfStep,
                };
                (
                    *op,
                    kind,
                    "a reply",
                    obituary
                        .as_ref()
                        .map_or(broken.to_string(), |words| format!("{broken}: {words}")),
                )
            }
            End::NotRecovered(op, cause) => {
                (*op, Kind::NotRecovered, "the server comes back", cause.clone())
            }
            _ => {
                if self.op < self.plan.ops.len() && !self.has_lost_track {
                    self.verdict.undecided.get_or_insert(
                        "the server's own choices led away from the scenario's path",
                    );
                }
                return;
            }
        };
        // The step that got no reply is still put to the model, to learn what it would have met.
        if self.op == op && op == self.history.records.len() {
            let at = self
                .history
                .records
                .last()
                .map_or(streamcheck_model::Moment::at(crate::plan::EPOCH_MS), |record| record.at);
            let answer = match &self.plan.ops[op].action {
                Action::Send(send) => self.verdict.model.execute(
                    send.client,
                    &self.bindings.resolve(&send.run.words),
                    at,
                    None,
                ),
                Action::Recover(kind) => self.verdict.model.recover(*kind, at.clock),
                _ => Answer::default(),
            };
            self.note(&answer);
        }
        self.op = op;
        self.diverge(op, kind, expected.into(), actual);
    }
}

#[cfg(test)]
mod tests;
