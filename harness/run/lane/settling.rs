//! After an op: pausing for the server, and collecting the replies that come in their own time.

use std::time::{Duration, Instant};

use streamcheck_model::{ClientId, Command};

use super::{Lane, Progress, State};
use crate::history::Happening;
use crate::plan::{Action, Op};
use crate::run::exchange::accept;
use crate::run::wires::{PING, Route, Wires};

/// Nearly every reader that is due has its reply within this time.
const GLANCE: Duration = Duration::from_millis(10);

impl Lane<'_> {
    pub(super) fn start_settling(&mut self, wires: &Wires, had_readers: bool) {
        let pause = self.done.checked_sub(1).map(|last| &self.plan.ops[last]).and_then(|op| {
            let next = self.plan.ops.get(self.done).map(|next| &next.action);
            let is_unannounced = op.may_block()
                || (had_readers && op.hangs_up().is_some())
                || (matches!(next, Some(Action::Listen)) && !wires.server.capabilities.in_order);
            let watch =
                if op.is_step && !self.blocked.is_empty() { wires.pace.watch } else { None };
            let pause = is_unannounced.then_some(wires.pace.pause).max(watch);
            if let Action::Advance { sleep, .. } = op.action {
                pause.max(Some(sleep))
            } else {
                pause
            }
        });
        self.state = State::Settling { since: Instant::now(), pause, has_asked: false };
    }

    /// Collects the replies of blocked readers, and goes on once those that are due have come.
    pub fn settle(&mut self, wires: &mut Wires) -> Progress {
        let State::Settling { since, pause, has_asked } = self.state else { return Ok(()) };
        if self.blocked.is_empty() && pause.is_none() {
            self.state = State::Ready;
            return Ok(());
        }
        // The time is taken first, so that a reply which came within it is not missed.
        let (waited, last) =
            (since.elapsed().checked_sub(pause.unwrap_or_default()), self.done - 1);
        // The server may be further on in a pipeline than the lane is. What that has brought about
        // for other readers is left for the op that it belongs to.
        let ahead = self.plan.ops.get(self.done).and_then(pipeliner);
        let due = [ahead, ahead.and(pipeliner(&self.plan.ops[last]))];
        self.collect_replies(wires, |client| ahead.is_none() || due.contains(&Some(client)))?;
        let Some(waited) = waited else { return Ok(()) };
        let has_all = match ahead {
            Some(_) => !due.into_iter().flatten().any(|client| self.is_blocked(client)),
            None => self.blocked.len() <= self.plan.ops[last].waiting,
        };
        if has_all {
            if let Some(pause) = pause {
                let is_full = wires.pace.is_full_pause && pause >= wires.pace.pause;
                self.note(wires, last, wires.server.now(), Happening::Pause { is_full });
            }
            self.state = State::Ready;
        } else if waited >= wires.pace.wake_patience {
            self.collect_replies(wires, |_| true)?;
            self.note(
                wires,
                last,
                wires.server.now(),
                Happening::Silence(wires.pace.wake_patience),
            );
            return self.finish(wires);
        } else if waited >= GLANCE && !has_asked {
            self.state = State::Settling { since, pause, has_asked: true };
            self.note(wires, last, wires.server.now(), Happening::Silence(waited));
            if (wires.is_foregone)(self.plan, self.history.clone()) {
                return self.finish(wires);
            }
            self.history.events.pop();
        }
        Ok(())
    }

    fn collect_replies(
        &mut self,
        wires: &mut Wires,
        is_wanted: impl Fn(ClientId) -> bool,
    ) -> Progress {
        for (client, sent) in self.blocked.clone().into_iter().filter(|reader| is_wanted(reader.0))
        {
            let (route, limit) = (Route::Own(client.0), self.reply_limit());
            if let Some(reply) = wires.connection(&mut self.own, route)?.poll(limit)?
                && let Some(send) = self.plan.ops[sent].send()
            {
                let reply = accept(send, &self.prefix, &mut self.bindings, reply)?;
                self.note(wires, sent, wires.server.now(), Happening::Return(reply));
                self.blocked.retain(|reader| reader.0 != client);
                let is_doubtful =
                    !wires.server.capabilities.in_order || send.written_by().is_some();
                if send.run.command == Command::Reset {
                    self.hang_up(client);
                } else if is_doubtful && self.backlogs[client.0] == 0 && !send.in_transaction {
                    // A second reply to the read would otherwise be taken for the next command's.
                    wires.connection(&mut self.own, route)?.out.extend(PING);
                    wires.receive_pong(&mut self.own, route)?;
                }
            }
        }
        Ok(())
    }
}

/// The client of a command in a pipeline.
fn pipeliner(op: &Op) -> Option<ClientId> {
    op.send().filter(|send| send.written_by().is_some()).map(|send| send.client)
}
