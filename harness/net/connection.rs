//! One pipelined connection, which never blocks for longer than it is told to.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};
use streamcheck_model::Reply;

use super::stop::{GLANCE, Stop};
use crate::resp::{Decoder, Malformed, encode_command};

/// How long housekeeping waits for a reply.
pub const PATIENCE: Duration = Duration::from_secs(10);
const HOUSEKEEPING_REPLY_BYTES: usize = 1 << 30;
const READ_BYTES: usize = 16 << 10;

/// A byte stream that does not block.
pub trait Wire: Read + Write + Send {
    /// What to wait on; nothing for a server inside this process.
    fn socket(&self) -> Option<BorrowedFd<'_>>;

    /// For a server inside this process that allows it, the same client on a thread of its own.
    fn apart(&mut self) -> Option<Box<dyn Wire>> {
        None
    }
}

/// Why a connection is of no more use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Break {
    #[error("the connection closed")]
    Closed,
    #[error("no reply in {0:.1?}")]
    Silent(Duration),
    #[error("{0}")]
    Malformed(#[from] Malformed),
    #[error("more or fewer replies than commands")]
    OutOfStep,
}

pub struct Connection {
    wire: Box<dyn Wire>,
    /// Bytes to send. They leave with the next `flush`, `poll` or `receive`.
    pub out: Vec<u8>,
    written: usize,
    input: Vec<u8>,
    /// The part of `input` that has arrived and is not decoded yet.
    unread: std::ops::Range<usize>,
    decoder: Decoder,
    stop: Option<Stop>,
}

impl Connection {
    pub fn new(wire: Box<dyn Wire>) -> Connection {
        Connection {
            wire,
            out: Vec::new(),
            written: 0,
            input: Vec::new(),
            unread: 0..0,
            decoder: Decoder::default(),
            stop: None,
        }
    }

    /// Soon after `stop` is set, waits on this connection end as if their time had run out.
    pub fn heeding(self, stop: &Stop) -> Connection {
        Connection { stop: Some(stop.clone()), ..self }
    }

    /// Lets its commands overlap those of other connections, and tells whether they can.
    pub fn set_apart(&mut self) -> bool {
        if let Some(wire) = self.wire.apart() {
            self.wire = wire;
        }
        self.wire.socket().is_some()
    }

    fn must_stop(&self, started: Instant) -> bool {
        self.stop.as_ref().is_some_and(|stop| stop.ends_wait(started))
    }

    /// What is left of a wait that began at `started`.
    fn time_left(&self, started: Instant, patience: Duration) -> Result<Duration, Break> {
        match patience.checked_sub(started.elapsed()) {
            Some(_) if self.must_stop(started) => Err(Break::Silent(started.elapsed())),
            left => left.map(|left| left.min(GLANCE)).ok_or(Break::Silent(patience)),
        }
    }

    /// Whether anything has arrived, if only a hang-up. It stays unread.
    pub fn has_news(&mut self) -> bool {
        self.has_closed() || !self.unread.is_empty()
    }

    /// Whether the other end has hung up. Anything that it has sent stays unread.
    pub fn has_closed(&mut self) -> bool {
        self.fill().is_err()
    }

    pub fn queue(&mut self, words: &[impl AsRef<[u8]>]) {
        encode_command(&mut self.out, words);
    }

    /// Sends as much as the wire takes. A broken wire shows when its replies run out.
    pub fn flush(&mut self) {
        while self.written < self.out.len() {
            match self.wire.write(&self.out[self.written..]) {
                Ok(count @ 1..) => self.written += count,
                Err(error) if is_transient(&error) => return,
                _ => break,
            }
        }
        if self.written > 0 && !self.wire.flush().is_err_and(|error| is_transient(&error)) {
            self.out.clear();
            self.written = 0;
        }
    }

    /// The next reply, if all of it has arrived. It may take `limit` bytes of memory.
    pub fn poll(&mut self, limit: usize) -> Result<Option<Reply>, Break> {
        loop {
            let mut bytes = &self.input[self.unread.clone()];
            let reply = self.decoder.decode(&mut bytes, limit)?;
            self.unread.start = self.unread.end - bytes.len();
            if reply.is_some() {
                return Ok(reply);
            }
            self.flush();
            if !self.fill()? {
                return Ok(None);
            }
        }
    }

    fn fill(&mut self) -> Result<bool, Break> {
        if self.unread.start > 0 {
            self.input.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
        self.input.resize(self.input.len().max(self.unread.end + READ_BYTES), 0);
        match self.wire.read(&mut self.input[self.unread.end..]) {
            Ok(count @ 1..) => self.unread.end += count,
            Err(error) if is_transient(&error) => return Ok(false),
            _ => return Err(Break::Closed),
        }
        Ok(true)
    }

    /// Waits for the next reply. A reply that trickles in gets no more time than a silent one.
    pub fn receive(&mut self, limit: usize, patience: Duration) -> Result<Reply, Break> {
        let mut started = None;
        loop {
            if let Some(reply) = self.poll(limit)? {
                return Ok(reply);
            }
            let left = self.time_left(*started.get_or_insert_with(Instant::now), patience)?;
            wait_for_any([&*self], left);
        }
    }

    /// What to wait for until the connection can go on.
    pub fn interest(&self) -> Option<PollFd<'_>> {
        let wanted =
            if self.out.is_empty() { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT };
        Some(PollFd::from_borrowed_fd(self.wire.socket()?, wanted))
    }

    /// The memory that the last reply takes.
    pub fn last_weight(&self) -> usize {
        self.decoder.weight()
    }

    /// Whether nothing is on its way in or out, as far as has been read.
    pub fn is_idle(&self) -> bool {
        self.out.is_empty() && self.unread.is_empty() && !self.decoder.is_midway()
    }

    /// Waits until a reply starts to arrive, and leaves it unread.
    pub fn await_unread(&mut self, patience: Duration) -> Result<(), Break> {
        let started = Instant::now();
        loop {
            self.flush();
            if self.wire.socket().is_none()
                || (self.out.is_empty()
                    & wait_for_any([&*self], self.time_left(started, patience)?))
            {
                return Ok(());
            }
        }
    }

    /// The next reply to a housekeeping command.
    pub fn reply(&mut self) -> Result<Reply, Break> {
        self.receive(HOUSEKEEPING_REPLY_BYTES, PATIENCE)
    }

    /// One housekeeping command and its reply.
    pub fn ask(&mut self, words: &[impl AsRef<[u8]>]) -> Result<Reply, Break> {
        self.queue(words);
        self.reply()
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Sleeps until one of the connections can go on, and tells whether that came before the timeout.
pub fn wait_for_any<'a>(
    connections: impl IntoIterator<Item = &'a Connection>,
    timeout: Duration,
) -> bool {
    const IN_PROCESS_NAP: Duration = Duration::from_micros(200);
    let mut connections = connections.into_iter().peekable();
    let first = connections.peek().copied();
    let mut sockets = Vec::from_iter(connections.filter_map(Connection::interest));
    let (Some(first), false) = (first, sockets.is_empty()) else {
        std::thread::sleep(timeout.min(IN_PROCESS_NAP));
        return false;
    };
    let (started, mut slice) = (Instant::now(), timeout.min(GLANCE));
    while !poll(&mut sockets, Timespec::try_from(slice).ok().as_ref()).is_ok_and(|ready| ready > 0)
    {
        let Ok(left) = first.time_left(started, timeout) else { return false };
        slice = left;
    }
    true
}
