//! One plan on its way through the server.

use std::time::{Duration, Instant};

use streamcheck_model::{ClientId, Moment};

use super::exchange::{accept, encode};
use super::wires::{PING, Route, Stop, Wires, unsolicited};
use crate::history::{Event, Happening, History};
use crate::net::Connection;
use crate::plan::{Action, MAIN_CLIENT, OBSERVER, Plan, Send};
use crate::scenario::Bindings;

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
    bytes_sent: usize,
}

impl<'p> Lane<'p> {
    pub fn new(plan: &'p Plan, prefix: Vec<u8>) -> Lane<'p> {
        let history = History { events: Vec::with_capacity(2 * plan.ops.len() + 8) };
        let own = plan.private.iter().map(|_| None).collect();
        let (bindings, blocked) = Default::default();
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
        match op.action {
            // The server's choices have left a client blocked that the plan took to be free.
            Action::Send(ref send) if self.is_blocked(send.client) => return self.finish(wires),
            Action::Send(ref send) => return self.send_burst(wires, self.route(send.client), at),
            _ => self.invoke(wires, at),
        }
        match op.action {
            Action::Crash(client) => {
                self.own[client.0] = None;
                self.blocked.retain(|reader| reader.0 != client);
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
                    self.blocked.clear();
                    self.own.fill_with(|| None);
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
            encode(send, &self.prefix, &self.bindings, &mut out);
            self.invoke(wires, at);
            has_unknown_names |= send.run.bind.is_some();
            // A reader is given time to show a stray reply before the state is read.
            let is_watched = pace.watch.is_some() && op.is_step && !self.blocked.is_empty();
            if send.may_block
                || send.run.unread
                || op.wakes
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
        let received = self.receive_burst(wires, route);
        // The clocks are read once, and bound every reply of the burst.
        let now = wires.server.now();
        self.history.events[first_event..].iter_mut().for_each(|event| event.at = now);
        self.start_settling(wires, is_only_ping);
        received
    }

    fn receive_burst(&mut self, wires: &mut Wires, route: Route) -> Progress {
        let mut expects_pong = true;
        for send in self.plan.ops[self.done..self.invoked].iter().filter_map(|op| op.send()) {
            let what = if send.run.unread {
                let patience = wires.pace.patience;
                wires.connection(&mut self.own, route)?.await_unread(patience)?;
                self.own[send.client.0] = None;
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
            expects_pong = has_sentinel(send);
            self.complete(wires, Moment::at(0), what);
        }
        // Each burst ends with a PING, so that a missing or surplus reply shows at once.
        if expects_pong { wires.receive_pong(&mut self.own, route) } else { Ok(()) }
    }

    fn reply_limit(&self) -> usize {
        REPLY_BYTES + REPLY_BYTES_PER_BYTE_SENT * self.bytes_sent
    }

    fn start_settling(&mut self, wires: &Wires, had_readers: bool) {
        let pause = self.done.checked_sub(1).map(|last| &self.plan.ops[last]).and_then(|op| {
            let is_unannounced =
                op.may_block() || (had_readers && matches!(op.action, Action::Crash(_)));
            let watch =
                if op.is_step && !self.blocked.is_empty() { wires.pace.watch } else { None };
            let pause = is_unannounced.then_some(wires.pace.pause).max(watch);
            if let Action::Advance { sleep, .. } = op.action {
                pause.max(Some(sleep))
            } else {
                pause
            }
        });
        self.state = State::Settling { since: Instant::now(), pause };
    }

    /// Collects the replies of blocked readers, and goes on once those that are due have come.
    pub fn settle(&mut self, wires: &mut Wires) -> Progress {
        let State::Settling { since, pause } = self.state else { return Ok(()) };
        if self.blocked.is_empty() && pause.is_none() {
            self.state = State::Ready;
            return Ok(());
        }
        // The time is taken first, so that a reply which came within it is not missed.
        let (waited, last) =
            (since.elapsed().checked_sub(pause.unwrap_or_default()), self.done - 1);
        self.collect_replies(wires)?;
        let Some(waited) = waited else { return Ok(()) };
        if self.blocked.len() <= self.plan.ops[last].waiting {
            if let Some(pause) = pause {
                let is_full = wires.pace.is_full_pause && pause >= wires.pace.pause;
                self.note(wires, last, wires.server.now(), Happening::Pause { is_full });
            }
            self.state = State::Ready;
        } else if waited >= wires.pace.wake_patience {
            self.note(
                wires,
                last,
                wires.server.now(),
                Happening::Silence(wires.pace.wake_patience),
            );
            return self.finish(wires);
        }
        Ok(())
    }

    fn collect_replies(&mut self, wires: &mut Wires) -> Progress {
        for (client, sent) in self.blocked.clone() {
            let (route, limit) = (Route::Own(client.0), self.reply_limit());
            if let Some(reply) = wires.connection(&mut self.own, route)?.poll(limit)?
                && let Some(send) = self.plan.ops[sent].send()
            {
                let reply = accept(send, &self.prefix, &mut self.bindings, reply)?;
                self.note(wires, sent, wires.server.now(), Happening::Return(reply));
                self.blocked.retain(|reader| reader.0 != client);
                if !wires.server.capabilities.in_order {
                    // A second reply to the read would otherwise be taken for the next command's.
                    wires.connection(&mut self.own, route)?.out.extend(PING);
                    wires.receive_pong(&mut self.own, route)?;
                }
            }
        }
        Ok(())
    }

    pub fn pass_barrier(&mut self, wires: &Wires) {
        self.complete(wires, wires.server.now(), Happening::Control);
        self.state = State::Settling { since: Instant::now(), pause: None };
    }

    /// Hands back the connections that are as they were found, and closes the others.
    fn finish(&mut self, wires: &mut Wires) -> Progress {
        let sends = self.plan.ops[..self.done].iter().filter_map(|op| op.send());
        let mut is_clean = vec![true; self.own.len()];
        sends.for_each(|send| is_clean[send.client.0] = !send.in_transaction);
        self.blocked.iter().for_each(|reader| is_clean[reader.0.0] = false);
        for (slot, is_clean) in self.own.iter_mut().zip(is_clean) {
            if let (Some(mut connection), true) = (slot.take(), is_clean) {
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
    !(send.may_block || send.run.unread || send.in_transaction)
}
