//! One plan on its way through the server.

mod bundles;
mod clients;
mod listening;
mod settling;

use std::time::{Duration, Instant};

use streamcheck_model::{ClientId, Command, Moment};

use super::exchange::{accept, encode};
use super::wires::{PING, Route, Stop, Wires, unsolicited};
use crate::history::{Event, Happening, History};
use crate::net::Connection;
use crate::plan::{Action, MAIN_CLIENT, OBSERVER, Passage, Plan, Send};
use crate::scenario::{Bindings, Bundle};

const LONGEST_BURST: usize = 2048;
/// A reply may take this much memory, and so much more for each byte that the plan has sent.
const REPLY_BYTES: usize = 1 << 20;
const REPLY_BYTES_PER_BYTE_SENT: usize = 64;

pub type Progress = Result<(), Stop>;

enum State {
    Ready,
    /// The ops up to `invoked` are on their way by this route. With none, only a PING is.
    Sent(Route),
    /// Waiting for a pause to pass, and for the readers that are due.
    Settling {
        since: Instant,
        pause: Option<Duration>,
        /// It has been asked whether the readers that are due are worth waiting for.
        has_asked: bool,
    },
    AtBarrier,
    Done,
}

pub struct Lane<'p> {
    plan: &'p Plan,
    prefix: Vec<u8>,
    pub history: History,
    state: State,
    /// How many ops have been started, and how many of those are carried out.
    invoked: usize,
    done: usize,
    bindings: Bindings,
    own: Vec<Option<Connection>>,
    /// The clients whose reply is outstanding, each with the op that it sent.
    blocked: Vec<(ClientId, usize)>,
    /// For each client, how many commands of its pipelines have yet to be waited for.
    backlogs: Vec<usize>,
    /// The server's number for each client that a CLIENT command names.
    numbers: Vec<(ClientId, i64)>,
    /// Connections that the server has been told to end. Closing them here would do that for it.
    killed: Vec<Connection>,
    bytes_sent: usize,
}

impl<'p> Lane<'p> {
    pub fn new(plan: &'p Plan, prefix: Vec<u8>) -> Lane<'p> {
        let history = History { events: Vec::with_capacity(2 * plan.ops.len() + 8) };
        let own = plan.private.iter().map(|_| None).collect();
        let (bindings, blocked, numbers, killed) = Default::default();
        Lane {
            plan,
            prefix,
            history,
            state: State::Ready,
            invoked: 0,
            done: 0,
            bindings,
            own,
            blocked,
            backlogs: vec![0; plan.private.len()],
            numbers,
            killed,
            bytes_sent: 0,
        }
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Ready)
    }

    pub fn is_active(&self) -> bool {
        !matches!(self.state, State::AtBarrier | State::Done)
    }

    pub fn is_at_barrier(&self) -> bool {
        matches!(self.state, State::AtBarrier)
    }

    /// Whether its history is whole: it has come to its end, or to what broke it.
    pub fn is_done(&self) -> bool {
        matches!(self.state, State::Done)
    }

    /// Whether the lane moves the clock by itself before the next barrier.
    pub fn moves_clock(&self) -> bool {
        let actions = self.plan.ops[self.done..].iter().map(|op| &op.action);
        let mut leg = actions.take_while(|action| !matches!(action, Action::Recover(_)));
        !self.plan.setting.has_records && leg.any(|action| matches!(action, Action::Advance { .. }))
    }

    pub fn blocked_connections(&self) -> impl Iterator<Item = &Connection> {
        self.blocked.iter().filter_map(|(client, _)| self.own[client.0].as_ref())
    }

    fn note(&mut self, wires: &Wires, op: usize, at: Moment, what: Happening) {
        self.history.events.push(Event { op: op as u32, node: wires.node, at, what });
    }

    fn invoke(&mut self, wires: &Wires, at: Moment) {
        self.note(wires, self.invoked, at, Happening::Invoke);
        self.invoked += 1;
    }

    fn complete(&mut self, wires: &Wires, at: Moment, what: Happening) {
        self.note(wires, self.done, at, what);
        self.done += 1;
    }

    /// Ends the history with what the server did at the first op that it left unanswered.
    pub fn end_with(&mut self, wires: &Wires, fault: Happening) {
        let now = wires.server.now();
        if self.invoked == 0 {
            self.invoke(wires, now);
        }
        self.note(wires, self.done.min(self.invoked - 1), now, fault);
        self.state = State::Done;
    }

    /// Starts the next op, and with it all that can follow without waiting.
    pub fn send(&mut self, wires: &mut Wires) -> Progress {
        if !self.is_ready() {
            return Ok(());
        }
        let Some(op) = self.plan.ops.get(self.done) else { return self.finish(wires) };
        let (at, had_readers) = (wires.server.now(), !self.blocked.is_empty());
        let subject = op.send().and_then(|send| send.subject).map(|subject| subject.1);
        for client in op.client().into_iter().chain(subject) {
            self.learn_number(wires, client)?;
        }
        match op.action {
            // The server's choices have left a client blocked that the plan took to be free.
            Action::Send(ref send) if self.is_blocked(send.client) => return self.finish(wires),
            Action::Write(Bundle::Script, ref sends) if self.is_blocked(sends[0].client) => {
                return self.finish(wires);
            }
            Action::Write(Bundle::Script, ref sends) => return self.send_script(wires, sends, at),
            Action::Write(Bundle::Pipeline, ref sends) => {
                return self.write_pipeline(wires, sends, at);
            }
            Action::Listen => return self.listen(wires, at),
            Action::Send(ref send) if send.written_by().is_some() => {
                return self.await_written(wires, send, at);
            }
            Action::Send(ref send) => return self.send_burst(wires, self.route(send.client), at),
            _ => self.invoke(wires, at),
        }
        match op.action {
            Action::Crash(client) => {
                self.hang_up(client);
                self.complete(wires, at, Happening::Drop);
            }
            Action::Advance { ms, .. }
                if !(wires.server.capabilities.virtual_clock && self.plan.setting.has_records) =>
            {
                wires.server.set_clock(at.clock.low + ms);
                self.complete(wires, wires.server.now(), Happening::Control);
            }
            _ => {
                if let Action::Recover(_) = op.action {
                    (0..self.own.len()).for_each(|client| self.hang_up(ClientId(client)));
                }
                self.state = State::AtBarrier;
                return Ok(());
            }
        }
        self.start_settling(wires, false);
        if had_readers {
            let route = self.route(OBSERVER);
            wires.connection(&mut self.own, route)?.out.extend(PING);
            self.state = State::Sent(route);
        }
        Ok(())
    }

    fn send_burst(&mut self, wires: &mut Wires, route: Route, at: Moment) -> Progress {
        let (first, plan, pace) = (self.done, self.plan, wires.pace);
        let (mut has_unknown_names, in_order) = (false, wires.server.capabilities.in_order);
        let mut out = std::mem::take(&mut wires.connection(&mut self.own, route)?.out);
        let length_before = out.len();
        while let Some((op, send)) =
            plan.ops.get(self.invoked).and_then(|op| Some((op, op.send()?)))
        {
            let must_wait = || {
                pace.stepwise
                    || (pace.watch.is_some() && op.is_step && !self.blocked.is_empty())
                    || (send.may_block && !in_order)
                    || send.run.unread
                    || send.subject.is_some()
                    || self.route(send.client) != route
                    || (has_unknown_names
                        && send.run.words.iter().any(|word| word.text().is_none()))
            };
            if self.invoked > first && must_wait() {
                break;
            }
            if send.may_block && in_order {
                // Sent with the read, its PONG shows that the server has the read too.
                out.extend(PING);
            }
            encode(&self.numbered(send), &self.prefix, &self.bindings, &mut out);
            self.invoke(wires, at);
            has_unknown_names |= send.run.bind.is_some();
            // A reader is given time to show a stray reply before the state is read.
            let is_watched = pace.watch.is_some() && op.is_step && !self.blocked.is_empty();
            if send.may_block
                || send.run.unread
                || op.wakes
                || send.subject.is_some()
                || send.run.command == Command::Reset
                || is_watched
                || self.invoked - first == LONGEST_BURST
            {
                break;
            }
        }
        if plan.ops[self.invoked - 1].send().is_some_and(has_sentinel) {
            out.extend(PING);
        }
        self.bytes_sent += out.len() - length_before;
        let connection = wires.connection(&mut self.own, route)?;
        connection.out = out;
        if let Route::Own(_) = route {
            connection.flush();
        }
        self.state = State::Sent(route);
        Ok(())
    }

    /// Reads the replies to what was sent.
    pub fn receive(&mut self, wires: &mut Wires) -> Progress {
        let State::Sent(route) = self.state else { return Ok(()) };
        let (is_only_ping, first_event) = (self.done == self.invoked, self.history.events.len());
        let had_readers = !self.blocked.is_empty();
        let received = match self.plan.ops.get(self.done).map(|op| &op.action) {
            _ if is_only_ping => wires.receive_pong(&mut self.own, route),
            Some(Action::Listen) => self.receive_events(wires),
            Some(Action::Send(Send { passage: Passage::Scripted { .. }, .. })) => {
                self.receive_script(wires, route)
            }
            _ => self.receive_burst(wires, route),
        };
        // The clocks are read once, and bound every reply of the burst.
        let now = wires.server.now();
        self.history.events[first_event..].iter_mut().for_each(|event| event.at = now);
        self.start_settling(wires, is_only_ping || had_readers);
        received
    }

    fn receive_burst(&mut self, wires: &mut Wires, route: Route) -> Progress {
        let mut expects_pong = true;
        for send in self.plan.ops[self.done..self.invoked].iter().filter_map(|op| op.send()) {
            let what = if send.run.unread {
                let patience = wires.pace.patience;
                wires.connection(&mut self.own, route)?.await_unread(patience)?;
                self.hang_up(send.client);
                Happening::Drop
            } else if send.may_block {
                if wires.server.capabilities.in_order {
                    wires.receive_pong(&mut self.own, route)?;
                }
                self.blocked.push((send.client, self.done));
                Happening::Await
            } else {
                let limit = self.reply_limit();
                let reply = wires.receive(&mut self.own, route, limit)?;
                Happening::Return(accept(send, &self.prefix, &mut self.bindings, reply)?)
            };
            if let Some(victim) = send.victim() {
                self.killed.extend(self.own[victim.0].take());
                self.hang_up(victim);
            } else if send.run.command == Command::Reset {
                // It has left its protocol, its user and its database.
                self.hang_up(send.client);
            }
            expects_pong = has_sentinel(send);
            self.complete(wires, Moment::at(0), what);
        }
        // Each burst ends with a PING, so that a missing or surplus reply shows at once.
        if expects_pong { wires.receive_pong(&mut self.own, route) } else { Ok(()) }
    }

    fn reply_limit(&self) -> usize {
        REPLY_BYTES + REPLY_BYTES_PER_BYTE_SENT * self.bytes_sent
    }

    pub fn pass_barrier(&mut self, wires: &Wires) {
        self.complete(wires, wires.server.now(), Happening::Control);
        self.state = State::Settling { since: Instant::now(), pause: None, has_asked: false };
    }

    /// Hands back the connections that are as they were found, and closes the others.
    fn finish(&mut self, wires: &mut Wires) -> Progress {
        let sends = self.plan.ops[..self.done].iter().filter_map(|op| op.send());
        let mut is_clean = vec![true; self.own.len()];
        sends.for_each(|send| is_clean[send.client.0] = !(send.in_transaction || send.is_watching));
        is_clean[OBSERVER.0] = false;
        self.blocked.iter().for_each(|reader| is_clean[reader.0.0] = false);
        for ((slot, is_clean), backlog) in self.own.iter_mut().zip(is_clean).zip(&self.backlogs) {
            if let (Some(mut connection), true, 0) = (slot.take(), is_clean, backlog) {
                if let Some(surplus) = connection.poll(REPLY_BYTES)? {
                    return Err(unsolicited(surplus));
                }
                wires.server.release(wires.protocol, connection);
            }
        }
        self.state = State::Done;
        Ok(())
    }

    fn is_blocked(&self, client: ClientId) -> bool {
        self.blocked.iter().any(|reader| reader.0 == client)
    }

    fn route(&self, client: ClientId) -> Route {
        match client {
            OBSERVER => Route::Shared(MAIN_CLIENT.0),
            _ if self.plan.private[client.0] => Route::Own(client.0),
            _ => Route::Shared(client.0),
        }
    }
}

/// Whether a burst that ends with this command can be followed by a PING.
fn has_sentinel(send: &Send) -> bool {
    !(send.may_block
        || send.run.unread
        || send.in_transaction
        || send.run.command == Command::Reset)
}
