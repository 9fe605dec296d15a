//! Putting reads of the state between the steps.

use streamcheck_model::{Area, Bytes, Command, Situations};

use super::Planner;
use crate::plan::act::Act;
use crate::plan::op::{Action, OBSERVER, Op, Send};
use crate::plan::reads::{self, Reads, View};
use crate::scenario::Run;

/// On a real clock, a key that has less time to live may be gone before it is read.
const SAFE_LIFETIME_MS: i64 = 5000;

/// Whether a command can change keys that it does not name.
fn is_of_any_key(send: &Send) -> bool {
    matches!(send.run.command, Command::Exec | Command::Flushdb | Command::Swapdb)
}

impl Planner<'_> {
    pub(super) fn note_changes(&mut self, op: &Op) {
        let (keys, steps) = &mut self.changed;
        match &op.action {
            Action::Crash(_) | Action::Write(..) => return,
            Action::Send(send) if send.in_transaction || !send.run.command.writes() => return,
            Action::Send(send) if !is_of_any_key(send) && !op.wakes => {
                keys.extend(op.keys().cloned())
            }
            _ => keys.clone_from(&self.keys),
        }
        *steps += usize::from(!keys.is_empty());
    }

    /// Adds the reads that are due after the latest step, of which so many are `left` if that is known.
    pub fn read_state_if_due(&mut self, left: Option<usize>) {
        // A real timeout may end at any moment, and what waits behind it would race with the reads.
        if !self.server.virtual_timers && self.about_to_resume().is_some() {
            return;
        }
        let is_due = match self.plan.reads {
            Reads::Sparse => {
                // A long case has a large state, which is read less often.
                let every =
                    if self.steps > 129 { (self.steps - 1).next_power_of_two() } else { 16 };
                let has_recovered =
                    self.plan.ops.last().is_some_and(|op| matches!(op.action, Action::Recover(_)));
                has_recovered || self.steps.is_multiple_of(every)
            }
            Reads::AfterWrites(rows) => {
                self.allowance += rows;
                let cost =
                    self.changed.0.iter().map(|key| reads::cost(self.model().keyspace().get(key)));
                self.allowance.checked_sub(cost.sum()).map(|rest| self.allowance = rest).is_some()
            }
            Reads::Dense => left != Some(0),
            Reads::AroundLast(_) => left == Some(1),
        };
        if is_due {
            self.read_state(matches!(self.plan.reads, Reads::Dense | Reads::AroundLast(_)));
        }
        if left != Some(0) {
            self.listen();
        }
    }

    pub(super) fn read_state(&mut self, of_every_key: bool) {
        let keys = if of_every_key { self.keys.clone() } else { self.changed.0.clone() };
        let reads_lifetimes =
            self.areas.contains(Area::Expiry) && self.plan.reads.takes(View::TimeToLive);
        for key in &keys {
            if self.is_about_to_expire(key) {
                continue;
            }
            let mut reads =
                self.plan.reads.of_key(key, self.model().keyspace().get(key), self.server);
            reads.extend(reads_lifetimes.then(|| View::TimeToLive.of(key, None)));
            reads.into_iter().for_each(|read| self.read_back(read));
        }
        if !matches!(self.plan.reads, Reads::AroundLast(_)) {
            self.changed = Default::default();
        }
    }

    pub(super) fn read_back(&mut self, (view, words): (View, Vec<Bytes>)) {
        let Some(run) = Run::of(words.iter().cloned()) else { return };
        let pins_blame = match self.plan.reads {
            Reads::Dense => true,
            Reads::AfterWrites(_) => self.changed.1 == 1,
            Reads::Sparse | Reads::AroundLast(_) => false,
        };
        let action = Action::Send(Send::new(OBSERVER, run, &words));
        let act = Act::new(action.actor(), Situations::empty(), None);
        self.plan.ops.push(Op { view: Some(view), pins_blame, ..self.op(action, act) });
    }

    /// Collects the keyspace events of the latest step.
    pub(super) fn listen(&mut self) {
        if self.plan.setting.events {
            let act = Act::new(Action::Listen.actor(), Situations::empty(), None);
            let pins_blame =
                self.plan.ops.iter().rfind(|op| op.is_step).is_none_or(|op| op.pins_blame);
            self.plan.ops.push(Op {
                view: Some(View::Events),
                pins_blame,
                ..self.op(Action::Listen, act)
            });
        }
    }

    fn is_about_to_expire(&self, key: &Bytes) -> bool {
        let margin = if self.server.virtual_clock { 0 } else { SAFE_LIFETIME_MS };
        let deadline = self.model().keyspace().deadlines().get(key);
        deadline.is_some_and(|deadline| deadline.low <= self.now_ms + margin)
    }
}
