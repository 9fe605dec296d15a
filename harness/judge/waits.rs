//! Judging blocked readers: who got a reply, when, and who got none.

use itertools::Itertools;
use streamcheck_model::{Answer, ClientId, Expected, Model, Moment, Reply};

use super::{Comparer, Judge, Kind, show_expected};
use crate::run::{End, Late};
use crate::text::show;

const MOST_READERS_REORDERED: usize = 5;

impl<'a> Judge<'a> {
    fn late(&self, client: ClientId) -> Option<&'a Late> {
        self.history.late(*self.blocked.get(&client)?)
    }

    fn may_have_timed_out(&self, client: ClientId, late: &Late, by: Moment) -> bool {
        let deadline = self.verdict.model.deadline(client);
        late.reply.is_nil() && deadline.is_some_and(|deadline| by.timer.high >= deadline.low)
    }

    /// On a real timer, a reader may have timed out just before the op that would have served it.
    pub(super) fn release_timed_out(&mut self, now: Moment) {
        if self.blocked.is_empty() || now.timer.is_exact() {
            return;
        }
        for client in self.blocked.keys().copied().collect_vec() {
            if self.late(client).is_some_and(|late| self.may_have_timed_out(client, late, now)) {
                self.verdict.model.unblock(client);
                self.judge_late(client, Expected::NilArray);
            }
        }
    }

    /// Where the order of blocking is unknown, takes the first that accounts for the replies.
    pub(super) fn adopt_serving_order(&mut self, step: impl Fn(&mut Model) -> Answer) {
        let readers = self.blocked.len();
        if self.server.in_order || !(2..=MOST_READERS_REORDERED).contains(&readers) {
            return;
        }
        let fits = |order: &Vec<ClientId>| {
            let mut model = self.verdict.model.clone();
            model.reorder_blocked(order);
            let mut comparer = Comparer::new(self.plan.stage.protocol, true, true);
            step(&mut model).woken.iter().all(|(client, expected)| {
                let differences =
                    self.late(*client).map(|late| comparer.compare(expected, &late.reply));
                differences.is_some_and(|all| {
                    all.iter().all(|one| matches!(one.kind, Kind::Type | Kind::Wording))
                })
            })
        };
        let order = self.verdict.model.blocked().permutations(readers).find(fits);
        self.verdict.model.reorder_blocked(&order.unwrap_or_default());
    }

    pub(super) fn judge_waits(&mut self, woken: Vec<(ClientId, Expected)>) {
        if self.blocked.is_empty() {
            return;
        }
        for client in self.verdict.model.blocked().collect_vec() {
            match self.late(client).filter(|late| late.after_op <= self.op) {
                Some(late) if self.may_have_timed_out(client, late, late.at) => {
                    self.verdict.model.unblock(client);
                    self.judge_late(client, Expected::NilArray);
                }
                Some(late) => {
                    self.diverge(
                        self.blocked[&client],
                        Kind::EarlyReply,
                        "no reply yet".into(),
                        show(&late.reply),
                    );
                    if let (Reply::Error(text), Some(divergence)) =
                        (&late.reply, self.verdict.divergences.last_mut())
                    {
                        (divergence.symptom.kind, divergence.symptom.field) =
                            (Kind::Refused, super::describe::stem(text));
                    }
                    self.has_lost_track = true;
                    return;
                }
                None => {}
            }
        }
        for (client, expected) in woken {
            let was_awaited = matches!(self.history.end, End::Overdue)
                && self.op + 1 == self.history.records.len();
            match self.late(client) {
                Some(late) if late.after_op <= self.op || self.server.in_order => {
                    self.judge_late(client, expected)
                }
                None if was_awaited => {
                    let expected = show_expected(&expected, self.plan.stage.protocol);
                    self.diverge(self.blocked[&client], Kind::NoReply, expected, "no reply".into());
                    self.has_lost_track = true;
                }
                _ => {
                    self.verdict.undecided =
                        Some("a blocked reader was due sooner than the plan foresaw")
                }
            }
        }
    }

    fn judge_late(&mut self, client: ClientId, expected: Expected) {
        if let (Some(late), Some(sent)) = (self.late(client), self.blocked.remove(&client)) {
            if expected == Expected::NilArray {
                self.timed_out = true;
            }
            self.keep(sent, &expected);
            self.compare(sent, expected, &late.reply, None);
            self.check_pin(sent, &late.reply);
        }
    }
}
