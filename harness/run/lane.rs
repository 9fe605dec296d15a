//! One plan on its way through the server.

use std::time::{Duration, Instant};

use streamcheck_model::{Bytes, ClientId, Command, Moment, Reply, Span};

use super::stage::{Floor, connected};
use super::{End, Halt, History, Late, Outcome, Record};
use crate::net::{Break, Connection};
use crate::plan::{Action, MAIN_CLIENT, OBSERVER, Plan, Send};
use crate::resp::{begin_command, encode_bulk};
use crate::scenario::{Bindings, Word};
use crate::server::refusal;

const LONGEST_BURST: usize = 2048;
/// A reply may take this much memory, and so much more for each byte that the plan has sent.
const REPLY_BYTES: usize = 1 << 20;
const REPLY_BYTES_PER_BYTE_SENT: usize = 64;

/// Why a stage cannot go on.
pub enum Snag {
    /// A lane's history says how.
    Broken,
    Halt(Halt),
}

pub enum Trouble {
    Break(Break),
    Refusal(crate::Error),
}

impl From<Break> for Trouble {
    fn from(broken: Break) -> Trouble {
        Trouble::Break(broken)
    }
}

type Step = Result<(), Trouble>;

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Shared(usize),
    Own(usize),
}

enum State {
    Ready,
    /// The ops up to `end` are on their way. With none, only a PING is.
    Sent {
        end: usize,
        route: Route,
        at: Moment,
    },
    /// Waiting for a pause to pass, and for the readers that are due.
    Settling {
        since: Instant,
        pause: Duration,
    },
    AtMeeting,
    Done,
}

pub struct Lane<'p> {
    plan: &'p Plan,
    prefix: Vec<u8>,
    pub history: History,
    state: State,
    bindings: Bindings,
    own: Vec<Option<Connection>>,
    /// The clients whose reply is outstanding, each with the op that it sent.
    blocked: Vec<(ClientId, usize)>,
    bytes_sent: usize,
}

impl<'p> Lane<'p> {
    pub fn new(plan: &'p Plan, prefix: Vec<u8>) -> Lane<'p> {
        let history = History { records: Vec::with_capacity(plan.ops.len()), end: End::Abandoned };
        let own = plan.private.iter().map(|_| None).collect();
        let (bindings, blocked) = Default::default();
        Lane { plan, prefix, history, state: State::Ready, bindings, own, blocked, bytes_sent: 0 }
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, State::Ready)
    }

    pub fn is_active(&self) -> bool {
        !matches!(self.state, State::AtMeeting | State::Done)
    }

    /// Whether the lane moves the clock by itself before the next meeting.
    pub fn moves_clock(&self) -> bool {
        let actions = self.plan.ops[self.next()..].iter().map(|op| &op.action);
        let mut leg = actions.take_while(|action| !matches!(action, Action::Recover(_)));
        !self.plan.stage.has_records && leg.any(|action| matches!(action, Action::Advance { .. }))
    }

    pub fn blocked_connections(&self) -> impl Iterator<Item = &Connection> {
        self.blocked.iter().filter_map(|(client, _)| self.own[client.0].as_ref())
    }

    fn next(&self) -> usize {
        self.history.records.len()
    }

    pub fn attempt(
        &mut self,
        floor: &mut Floor,
        phase: fn(&mut Self, &mut Floor) -> Step,
    ) -> Result<(), Snag> {
        match phase(self, floor) {
            Ok(()) => Ok(()),
            Err(Trouble::Refusal(error)) => Err(Snag::Halt(Halt::Refused(error))),
            Err(Trouble::Break(broken)) => {
                let last = match self.state {
                    State::Sent { end, .. } => end.saturating_sub(1),
                    State::Settling { .. } => self.next() - 1,
                    _ => self.plan.ops.len() - 1,
                };
                self.history.end = End::Broken(self.next().min(last), broken, None);
                Err(Snag::Broken)
            }
        }
    }

    /// Starts the next op, and with it all that can follow without waiting.
    pub fn send(&mut self, floor: &mut Floor) -> Step {
        if !self.is_ready() {
            return Ok(());
        }
        let Some(op) = self.plan.ops.get(self.next()) else {
            return self.finish(floor, End::Complete);
        };
        let (at, has_clock) = (floor.server.now(), floor.server.capabilities.virtual_clock);
        let had_readers = !self.blocked.is_empty();
        match op.action {
            // The server's choices have left a client blocked that the plan took to be free.
            Action::Send(ref send) if self.is_blocked(send.client) => {
                return self.finish(floor, End::Complete);
            }
            Action::Send(ref send) => return self.send_burst(floor, self.route(send.client), at),
            Action::Crash(client) => {
                self.own[client.0] = None;
                self.blocked.retain(|reader| reader.0 != client);
            }
            Action::Advance { .. } if has_clock && self.plan.stage.has_records => {
                self.state = State::AtMeeting
            }
            Action::Advance { ms, .. } => floor.server.set_clock(at.clock.low + ms),
            Action::Recover(_) => {
                self.blocked.clear();
                self.own.fill_with(|| None);
                self.state = State::AtMeeting;
            }
        }
        if self.is_ready() {
            self.history.records.push(Record { at: floor.server.now(), outcome: Outcome::Done });
            self.state = State::Settling { since: Instant::now(), pause: self.pause(floor, false) };
            if had_readers {
                let route = self.route(OBSERVER);
                self.connection(floor, route)?.queue(&["PING"]);
                self.state = State::Sent { end: self.next(), route, at };
            }
        }
        Ok(())
    }

    fn send_burst(&mut self, floor: &mut Floor, route: Route, at: Moment) -> Step {
        let (first, plan) = (self.next(), self.plan);
        let one_by_one = floor.pace.stepwise || (floor.pace.watchful && !self.blocked.is_empty());
        let (mut end, mut has_unknown_names, in_order) =
            (first, false, floor.server.capabilities.in_order);
        let mut out = std::mem::take(&mut self.connection(floor, route)?.out);
        let length_before = out.len();
        while let Some(send) = plan.ops.get(end).and_then(|op| op.send()) {
            let stands_alone = send.may_block || send.run.unread;
            let uses_names = || send.run.words.iter().any(|word| word.text().is_none());
            let is_another_step = one_by_one && (floor.pace.stepwise || plan.ops[end].is_step);
            let is_isolated = send.may_block && !in_order;
            if end > first
                && (is_isolated
                    || self.route(send.client) != route
                    || is_another_step
                    || send.run.unread
                    || (has_unknown_names && uses_names()))
            {
                break;
            }
            if send.may_block && in_order {
                // Sent with the read, its PONG shows that the server has the read too.
                out.extend(PING);
            }
            self.encode(send, &mut out);
            has_unknown_names |= send.run.bind.is_some();
            end += 1;
            if stands_alone || plan.ops[end - 1].wakes || end - first == LONGEST_BURST {
                break;
            }
        }
        if plan.ops[end - 1].send().is_some_and(has_sentinel) {
            out.extend(PING);
        }
        self.bytes_sent += out.len() - length_before;
        let connection = self.connection(floor, route)?;
        connection.out = out;
        if let Route::Own(_) = route {
            connection.flush();
        }
        self.state = State::Sent { end, route, at };
        Ok(())
    }

    fn encode(&self, send: &Send, out: &mut Vec<u8>) {
        begin_command(out, send.run.words.len());
        for (index, word) in send.run.words.iter().enumerate() {
            let prefix = if send.keys.contains(&index) { &self.prefix[..] } else { b"" };
            match word {
                Word::Text(text) => encode_bulk(out, prefix, text),
                Word::Template(_) => encode_bulk(out, prefix, &word.resolve(&self.bindings)),
            }
        }
    }

    /// Reads the replies to what was sent.
    pub fn receive(&mut self, floor: &mut Floor) -> Step {
        let State::Sent { end, route, at: sent_at } = self.state else { return Ok(()) };
        let (first, patience) = (self.next(), floor.pace.patience);
        let mut expects_pong = true;
        for (index, send) in
            (first..).zip(self.plan.ops[first..end].iter().filter_map(|op| op.send()))
        {
            let outcome = if send.run.unread {
                self.connection(floor, route)?.await_unread(patience)?;
                self.own[send.client.0] = None;
                Outcome::Done
            } else if send.may_block {
                if floor.server.capabilities.in_order {
                    self.receive_pong(floor, route)?;
                }
                self.blocked.push((send.client, index));
                Outcome::Awaited(None)
            } else {
                let limit = self.reply_limit(floor);
                let connection = self.connection(floor, route)?;
                let (reply, weight) =
                    (connection.receive(limit, patience)?, connection.last_weight());
                floor.allowance -= weight;
                Outcome::Reply(self.accept(send, reply)?)
            };
            expects_pong = has_sentinel(send);
            self.history.records.push(Record { at: sent_at, outcome });
        }
        if expects_pong {
            self.receive_pong(floor, route)?;
        }
        let now = floor.server.now();
        self.history.records[first..]
            .iter_mut()
            .for_each(|record| record.at = between(record.at, now));
        self.state =
            State::Settling { since: Instant::now(), pause: self.pause(floor, first == end) };
        Ok(())
    }

    /// Each burst ends with a PING, so that a missing or surplus reply shows at once.
    fn receive_pong(&mut self, floor: &mut Floor, route: Route) -> Result<(), Break> {
        let (limit, patience) = (self.reply_limit(floor), floor.pace.patience);
        if is_pong(&self.connection(floor, route)?.receive(limit, patience)?) {
            Ok(())
        } else {
            Err(Break::OutOfStep)
        }
    }

    fn reply_limit(&self, floor: &Floor) -> usize {
        floor.allowance.min(REPLY_BYTES + REPLY_BYTES_PER_BYTE_SENT * self.bytes_sent)
    }

    fn accept(&mut self, send: &Send, mut reply: Reply) -> Result<Reply, Trouble> {
        if is_pong(&reply) {
            return Err(Break::OutOfStep.into());
        }
        refusal(&reply).map_or(Ok(()), |error| Err(Trouble::Refusal(error)))?;
        let depth_of_keys = match send.run.command {
            Command::Xread | Command::Xreadgroup => 2,
            Command::Exec => 3,
            _ => 0,
        };
        remove_prefix(&mut reply, &self.prefix, depth_of_keys);
        send.run.bind.iter().for_each(|name| self.bindings.bind(name, &reply));
        Ok(reply)
    }

    /// How long to wait after the last op, whatever else happens.
    fn pause(&self, floor: &Floor, had_readers: bool) -> Duration {
        let op = &self.plan.ops[self.next() - 1];
        let needs_grace = had_readers
            || op.send().is_some_and(|send| send.may_block)
            || (floor.pace.watchful && !self.blocked.is_empty());
        let sleep =
            if let Action::Advance { sleep, .. } = op.action { sleep } else { Duration::ZERO };
        sleep.max(if needs_grace { floor.pace.grace } else { Duration::ZERO })
    }

    /// Collects the replies of blocked readers, and goes on once those that are due have come.
    pub fn settle(&mut self, floor: &mut Floor) -> Step {
        let State::Settling { since, pause } = self.state else { return Ok(()) };
        let last = self.next() - 1;
        for (client, sent) in self.blocked.clone() {
            let limit = self.reply_limit(floor);
            if let Some(reply) = self.connection(floor, Route::Own(client.0))?.poll(limit)?
                && let Some(send) = self.plan.ops[sent].send()
            {
                let late = Late {
                    reply: self.accept(send, reply)?,
                    after_op: last,
                    at: floor.server.now(),
                };
                self.history.records[sent].outcome = Outcome::Awaited(Some(Box::new(late)));
                self.blocked.retain(|reader| reader.0 != client);
                if !floor.server.capabilities.in_order {
                    // A second reply to the read would otherwise be taken for the next command's.
                    self.connection(floor, Route::Own(client.0))?.out.extend(PING);
                    self.receive_pong(floor, Route::Own(client.0))?;
                }
            }
        }
        let op = &self.plan.ops[last];
        if let Action::Advance { .. } = op.action {
            self.history.records[last].at = floor.server.now();
        }
        if self.blocked.len() <= op.waiting {
            if pause.is_zero() || since.elapsed() >= pause {
                self.state = State::Ready;
            }
        } else if since.elapsed() >= pause + floor.pace.wake_patience {
            return self.finish(floor, End::Overdue);
        }
        Ok(())
    }

    pub fn leave_meeting(&mut self, floor: &Floor, started: Moment) {
        if let State::AtMeeting = self.state {
            self.history
                .records
                .push(Record { at: between(started, floor.server.now()), outcome: Outcome::Done });
            self.state = State::Settling { since: Instant::now(), pause: Duration::ZERO };
        }
    }

    pub fn end_at_meeting(&mut self, end: impl FnOnce(usize) -> End) {
        if let State::AtMeeting = self.state {
            self.history.end = end(self.next());
        }
    }

    /// Hands back the connections that are as they were found, and closes the others.
    fn finish(&mut self, floor: &mut Floor, end: End) -> Step {
        let sends = self.plan.ops[..self.next()].iter().filter_map(|op| op.send());
        let mut is_clean = vec![true; self.own.len()];
        sends.for_each(|send| is_clean[send.client.0] = !send.in_transaction);
        self.blocked.iter().for_each(|reader| is_clean[reader.0.0] = false);
        for (slot, is_clean) in self.own.iter_mut().zip(is_clean) {
            if let Some(mut connection) = slot.take().filter(|_| is_clean) {
                if connection.poll(REPLY_BYTES)?.is_some() {
                    return Err(Break::OutOfStep.into());
                }
                floor.server.release(floor.protocol, connection);
            }
        }
        (self.history.end, self.state) = (end, State::Done);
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

    fn connection<'c>(
        &'c mut self,
        floor: &'c mut Floor,
        route: Route,
    ) -> Result<&'c mut Connection, Break> {
        match route {
            Route::Shared(client) => floor.shared(client),
            Route::Own(client) => connected(&mut self.own[client], floor.server, floor.protocol),
        }
    }
}

const PING: &[u8] = b"*1\r\n$4\r\nPING\r\n";

fn is_pong(reply: &Reply) -> bool {
    reply.text().is_some_and(|text| text == b"PONG") && matches!(reply, Reply::Status(_))
}

/// Whether a burst that ends with this command can be followed by a PING.
fn has_sentinel(send: &Send) -> bool {
    !(send.may_block || send.run.unread || send.in_transaction)
}

fn between(start: Moment, end: Moment) -> Moment {
    let span = |start: Span, end: Span| Span {
        low: start.low.min(end.low),
        high: start.high.max(end.high),
    };
    Moment { clock: span(start.clock, end.clock), timer: span(start.timer, end.timer) }
}

/// Makes keys read as the scenario wrote them: in errors, and in strings down to `depth`.
fn remove_prefix(reply: &mut Reply, prefix: &[u8], depth: usize) {
    match reply {
        Reply::Bulk(text) if text.starts_with(prefix) => *text = text[prefix.len()..].into(),
        Reply::Error(text) => {
            while let Some(start) = memchr::memmem::find(text, prefix) {
                *text = Bytes::concat([&text[..start], &text[start + prefix.len()..]]);
            }
        }
        Reply::Array(items) | Reply::Map(items) if depth > 0 => {
            items.iter_mut().for_each(|item| remove_prefix(item, prefix, depth - 1));
        }
        _ => {}
    }
}
