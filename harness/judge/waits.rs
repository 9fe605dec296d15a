//! Judging blocked readers: who got a reply, when, and who got none.

use itertools::Itertools;
use streamcheck_model::syntax::Keyword;
use streamcheck_model::{
    Answer, Bytes, ClientId, Command, Expected, Moment, Reply, Situation, integer,
};

use super::compare::Comparer;
use super::describe::{show_expected, stem};
use super::hearing::{BEYOND_PROFILE, Hearing};
use super::mismatch::Mismatch;
use super::verdict::{Divergence, Place};
use crate::history::Ending;
use crate::plan::{Act, Actor, Simulation};
use crate::text::show;

const MOST_READERS_REORDERED: usize = 5;

/// A blocked reader's reply, with the last op that had been carried out when it was seen, and the time.
type Late<'t> = (&'t Reply, usize, Moment);

impl<'t> Hearing<'t> {
    fn late(&self, client: ClientId) -> Option<Late<'t>> {
        let exchange = &self.course.exchanges[*self.blocked.get(&client)?];
        Some((exchange.reply?, exchange.replied.0, exchange.replied.1))
    }

    fn may_have_timed_out(&self, client: ClientId, reply: &Reply, by: Moment) -> bool {
        let deadline = self.simulation.model.deadline(client);
        reply.is_nil() && deadline.is_some_and(|deadline| by.timer.high >= deadline.low)
    }

    fn time_out(&mut self, client: ClientId) {
        self.simulation.model.unblock(client);
        self.judge_late(client, Expected::NilArray);
        if let Some(act) =
            self.verdict.acts.get_mut(self.op).filter(|act| act.actor == Actor::Advance)
        {
            act.situations |= Situation::TimedOut;
        }
    }

    /// On a real timer, a reader may have timed out just before the op that would have served it.
    pub fn release_timed_out(&mut self, now: Moment) {
        if self.blocked.is_empty() || now.timer.is_exact() {
            return;
        }
        for client in self.blocked.keys().copied().collect_vec() {
            if self
                .late(client)
                .is_some_and(|(reply, ..)| self.may_have_timed_out(client, reply, now))
            {
                self.time_out(client);
            }
        }
    }

    /// Where the order of blocking is unknown, takes the first that accounts for the replies.
    pub fn adopt_serving_order(&mut self, step: impl Fn(&mut Simulation) -> Answer) {
        let readers = self.blocked.len();
        if self.server.in_order
            || !(2..=MOST_READERS_REORDERED).contains(&readers)
            || self.plan.ops[self.op].is_read_back()
        {
            return;
        }
        let fits = |order: &Vec<ClientId>| {
            let mut simulation = self.simulation.clone();
            simulation.model.reorder_blocked(order);
            let mut comparer = Comparer::new(self.plan.setting.protocol, true, true);
            step(&mut simulation).woken.iter().all(|(client, expected)| {
                let differences =
                    self.late(*client).map(|(reply, ..)| comparer.compare(expected, reply));
                differences.is_some_and(|all| all.iter().all(|one| one.mismatch.is_of_form()))
            })
        };
        let order = self.simulation.model.blocked().permutations(readers).find(fits);
        self.simulation.model.reorder_blocked(&order.unwrap_or_default());
    }

    pub fn judge_waits(&mut self, woken: Vec<(ClientId, Expected)>) {
        if self.blocked.is_empty() {
            return;
        }
        for client in self.simulation.model.blocked().collect_vec() {
            match self.late(client).filter(|&(_, after, _)| after <= self.op) {
                Some((reply, _, at)) if self.may_have_timed_out(client, reply, at) => {
                    self.time_out(client)
                }
                Some((reply, ..)) => return self.blame_early_reply(client, reply),
                None => {}
            }
        }
        // A reader whose connection has dropped leaves no reply to judge.
        for (client, expected) in woken {
            match (self.late(client), self.silence()) {
                _ if !self.blocked.contains_key(&client) => {}
                (Some((_, after, _)), _) if after <= self.op || self.server.in_order => {
                    self.judge_late(client, expected)
                }
                (None, Some(_)) if self.blocked[&client] == self.op && self.is_behind() => {
                    self.blame_stalled_pipeline(self.verdict.acts[self.op], &expected)
                }
                (None, Some(actual)) => self.blame_silence(client, &expected, actual),
                _ if self.course.ending.is_some_and(|(op, _)| op <= self.op) => {}
                _ => self.give_up("a blocked reader was due sooner than the plan foresaw"),
            }
        }
    }

    /// The wait that was in vain at this op, in words.
    fn silence(&self) -> Option<String> {
        match self.course.ending? {
            (op, Ending::Silence(waited)) if op == self.op => {
                Some(format!("no reply in {waited:.1?}"))
            }
            _ => None,
        }
    }

    fn is_behind(&self) -> bool {
        self.verdict.acts[self.op].situations.contains(Situation::Behind)
    }

    /// A command of a pipeline got no reply. If it waited behind a read, any other would have done.
    pub fn blame_stalled_pipeline(&mut self, own: Act, expected: &Expected) {
        let Some(actual) = self.silence() else { return };
        let (culprit, act) = match self.resumed {
            Some(read) if self.is_behind() => read,
            _ => (self.op, own),
        };
        let divergence = self.divergence(self.op, act, Place::Reader, Mismatch::NoReply);
        let expected = show_expected(expected, self.plan.setting.protocol);
        self.add(Divergence {
            culprit,
            expected,
            actual,
            is_placed: true,
            ends_case: true,
            ..divergence
        });
    }

    /// Whether a script took as long as the timeout of its read, which is too long to be by chance.
    pub fn has_waited_in_script(&self, act: Act, words: &[Bytes]) -> bool {
        const TOO_LONG_MS: i64 = 2000;
        let met = Situation::InScript | Situation::Block | Situation::NothingToRead;
        let (Actor::Command(command), true) = (act.actor, act.situations.is_superset(met)) else {
            return false;
        };
        let timeout_ms =
            command.read(words).option(Keyword::Block).and_then(|block| integer(block.value()));
        let took = self.course.exchanges[self.op].at.timer;
        timeout_ms.is_some_and(|ms| (TOO_LONG_MS..=took.high - took.low).contains(&ms))
    }

    pub fn blame_wait_in_script(&mut self, act: Act) {
        let divergence = self.divergence(self.op, act, Place::Reader, Mismatch::NoReply);
        let (expected, actual) = ("a reply at once".into(), "no reply until the timeout".into());
        self.add(Divergence { expected, actual, is_placed: true, ends_case: true, ..divergence });
    }

    /// What the client's read comes to. One that is answered at once never waited.
    fn act_of_read(&self, client: ClientId, expected: &Expected) -> Act {
        let own = self.verdict.acts[self.blocked[&client]];
        let woken = own
            .situations
            .contains(Situation::Blocked)
            .then(|| self.simulation.woken_act(client, expected));
        woken.flatten().unwrap_or(own)
    }

    fn blame_early_reply(&mut self, client: ClientId, reply: &Reply) {
        let sent = self.blocked[&client];
        let (place, mismatch) = match reply {
            Reply::Error(text) if sent == self.actor.0 => {
                (Place::Reply(String::new()), Mismatch::Refused(stem(text)))
            }
            _ => (Place::Reader, Mismatch::EarlyReply),
        };
        let divergence =
            self.blamed_on_step(self.divergence(sent, self.verdict.acts[sent], place, mismatch));
        self.add(Divergence {
            expected: "no reply yet".into(),
            actual: show(reply),
            ends_case: true,
            ..divergence
        });
    }

    /// Every server wakes readers for a new entry or a timeout, so there the read is what is special.
    fn blame_silence(&mut self, client: ClientId, expected: &Expected, actual: String) {
        let act = self.act_of_read(client, expected);
        if act.situations.contains(Situation::BeyondProfile) {
            return self.give_up(BEYOND_PROFILE);
        }
        let mut divergence =
            self.divergence(self.blocked[&client], act, Place::Reader, Mismatch::NoReply);
        let step = self.verdict.acts[self.actor.0];
        let is_usual = step.situations.is_disjoint(Situation::KeyExpired | Situation::InScript);
        if !(is_usual && [Actor::Command(Command::Xadd), Actor::Advance].contains(&step.actor)) {
            divergence = self.blamed_on_step(divergence);
        }
        let expected = show_expected(expected, self.plan.setting.protocol);
        self.add(Divergence { expected, actual, ends_case: true, ..divergence });
    }

    fn judge_late(&mut self, client: ClientId, expected: Expected) {
        let Some((reply, ..)) = self.late(client) else { return };
        let (act, sent) = (self.act_of_read(client, &expected), self.blocked[&client]);
        self.blocked.remove(&client);
        if act.situations.contains(Situation::Behind) {
            self.resumed = Some((sent, act));
        }
        let words = self.simulation.words(&self.plan.ops[sent].action);
        self.compare(sent, act, expected, reply, &words);
    }
}
