//! A server that is a value in this process, reached through the same bytes as any other.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use streamcheck_model::{Bytes, ClientId, NodeLimits, Recovery, Reply};

use super::host::{Host, Ownership, Setback};
use super::incident::Exit;
use super::keys::without_prefixes;
use crate::net::Wire;
use crate::resp::{Decoder, encode_reply};
use crate::text::printable;

/// A stream implementation that is tested with no socket. Only [`Backend::execute`] is required.
///
/// A panic in any method counts as a crash: it becomes a finding, and testing goes on with a new
/// backend.
pub trait Backend: Send {
    /// Runs a command, and gives its reply, or `None` if the client is now blocked.
    ///
    /// Answer a command that you lack with an error such as `ERR unknown command`. That includes
    /// `HELLO`, `INFO` and `TIME`, which are asked once; the harness answers `PING` itself.
    fn execute(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply>;

    /// The reply for a blocked client, once there is one.
    fn poll(&mut self, _client: ClientId) -> Option<Reply> {
        None
    }

    /// The client's connection has dropped.
    fn disconnect(&mut self, _client: ClientId) {}

    /// Makes `unix_ms` the present time, for timestamps and timeouts, until the next call.
    /// Returns whether the backend follows this clock; if it does not, times are judged as intervals.
    fn set_clock(&mut self, _unix_ms: i64) -> bool {
        false
    }

    /// Packs entries from now on exactly as Redis does with these settings, and returns whether it
    /// can. If it cannot, any legal approximate trim is accepted.
    fn set_node_limits(&mut self, _limits: NodeLimits) -> bool {
        false
    }

    /// Gets ready for a later [`Backend::recover`], and returns whether that kind is supported.
    fn prepare(&mut self, _recovery: Recovery) -> bool {
        false
    }

    /// Moves the state to a new home. Every client has disconnected.
    fn recover(&mut self, _recovery: Recovery) {}

    /// Another handle on the same server, which may be used from another thread at the same time.
    /// A backend that gives one is tested with racing clients, each on a thread and a handle of its own.
    fn share(&self) -> Option<Box<dyn Backend>> {
        None
    }
}

pub type Factory = Arc<dyn Fn() -> Box<dyn Backend> + Send + Sync>;

/// The backend, or what it said when it panicked.
#[derive(Clone)]
struct Life(Arc<Mutex<Result<Box<dyn Backend>, String>>>);

impl Life {
    fn of(backend: Box<dyn Backend>) -> Life {
        Life(Arc::new(Mutex::new(Ok(backend))))
    }

    fn with<T>(&self, work: impl FnOnce(&mut dyn Backend) -> T) -> Result<T, String> {
        let mut life = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let backend = life.as_mut().map_err(|last_words| last_words.clone())?;
        catch_unwind(AssertUnwindSafe(|| work(&mut **backend))).map_err(|panic| {
            let said = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref().copied());
            let last_words = printable(format!(
                "it panicked: {}",
                without_prefixes(said.unwrap_or("(no message)"))
            ));
            *life = Err(last_words.clone());
            last_words
        })
    }

    fn agrees(&self, work: impl FnOnce(&mut dyn Backend) -> bool) -> Result<(), Setback> {
        if self.with(work)? { Ok(()) } else { Err("the backend does not support that".into()) }
    }
}

pub struct InProcess {
    factory: Factory,
    life: Life,
    clients: usize,
    is_exit_claimed: bool,
}

impl InProcess {
    pub fn new(factory: Factory) -> InProcess {
        let life = Life::of(factory());
        InProcess { life, factory, clients: 0, is_exit_claimed: false }
    }
}

impl Host for InProcess {
    fn ownership(&self) -> Ownership {
        Ownership::InProcess
    }

    fn place(&self) -> String {
        "this process".into()
    }

    fn dial(&mut self) -> io::Result<Box<dyn Wire>> {
        self.clients += 1;
        Ok(Box::new(Pipe::new(self.life.clone(), ClientId(self.clients))))
    }

    fn revive(&mut self) -> Result<(), Setback> {
        *self = InProcess::new(self.factory.clone());
        Ok(())
    }

    fn has_ended(&mut self) -> bool {
        self.life.with(|_| ()).is_err()
    }

    fn claim_exit(&mut self) -> Option<Exit> {
        let headline = self.life.with(|_| ()).err()?;
        let is_news = !std::mem::replace(&mut self.is_exit_claimed, true);
        is_news.then(|| Exit { headline, ..Exit::default() })
    }

    fn set_clock(&mut self, ms: i64) -> bool {
        self.life.agrees(|backend| backend.set_clock(ms)).is_ok()
    }

    fn set_node_limits(&mut self, limits: NodeLimits) -> Result<(), Setback> {
        self.life.agrees(|backend| backend.set_node_limits(limits))
    }

    fn prepare(&mut self, recovery: Recovery, _: i64) -> Result<(), Setback> {
        self.life.agrees(|backend| backend.prepare(recovery))
    }

    fn recover(&mut self, recovery: Recovery) -> Result<(), Setback> {
        Ok(self.life.with(|backend| backend.recover(recovery))?)
    }
}

struct Pipe {
    life: Life,
    client: ClientId,
    input: Vec<u8>,
    decoder: Decoder,
    commands: VecDeque<Reply>,
    output: Vec<u8>,
    handed_over: usize,
    is_blocked: bool,
    /// Its client has gone on through another handle.
    has_moved: bool,
}

/// A client's next reply: the one that it is blocked for, or else that to its next command.
pub fn next_reply(
    backend: &mut (impl Backend + ?Sized),
    client: ClientId,
    commands: &mut VecDeque<Reply>,
    is_blocked: &mut bool,
) -> Option<Reply> {
    let reply = if *is_blocked {
        backend.poll(client)
    } else {
        match &Vec::from_iter(commands.pop_front()?.items().iter().filter_map(Reply::text).cloned())
            [..]
        {
            [] => Some(Reply::error("ERR a command is an array of strings")),
            [name] if name == b"PING" => Some(Reply::status("PONG")),
            command => backend.execute(client, command),
        }
    };
    *is_blocked = reply.is_none();
    reply
}

impl Pipe {
    fn new(life: Life, client: ClientId) -> Pipe {
        let (input, decoder, commands, output) = Default::default();
        Pipe {
            life,
            client,
            input,
            decoder,
            commands,
            output,
            handed_over: 0,
            is_blocked: false,
            has_moved: false,
        }
    }

    /// Passes commands in from a socket and replies out to it, until either side ends.
    fn relay(&mut self, mut socket: &UnixStream) -> io::Result<()> {
        const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000 };
        let mut buffer = [0; 8 << 10];
        loop {
            let (mut sockets, tick) =
                ([PollFd::new(socket, PollFlags::IN)], self.is_blocked.then_some(&TICK));
            match rustix::io::retry_on_intr(|| poll(&mut sockets, tick))? {
                0 => self.work()?,
                _ => match socket.read(&mut buffer)? {
                    0 => return Ok(()),
                    count => self.write_all(&buffer[..count])?,
                },
            }
            socket.write_all(&std::mem::take(&mut self.output))?;
        }
    }

    /// Runs the commands that have arrived, as far as the first that blocks.
    fn work(&mut self) -> io::Result<()> {
        let worked = self.life.with(|backend| {
            while let Some(reply) =
                next_reply(backend, self.client, &mut self.commands, &mut self.is_blocked)
            {
                encode_reply(&mut self.output, &reply);
            }
        });
        worked.map_err(io::Error::other)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.extend(bytes);
        let mut unread = &self.input[..];
        while let Some(command) =
            self.decoder.decode(&mut unread, usize::MAX).map_err(io::Error::other)?
        {
            self.commands.push_back(command);
        }
        self.input.drain(..self.input.len() - unread.len());
        self.work().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.output.len() == self.handed_over {
            self.output.clear();
            self.handed_over = 0;
            self.work()?;
        }
        let count = (&self.output[self.handed_over..]).read(buffer)?;
        self.handed_over += count;
        if count == 0 { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(count) }
    }
}

impl Wire for Pipe {
    fn socket(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    fn apart(&mut self) -> Option<Box<dyn Wire>> {
        let handle = self.life.with(|backend| backend.share()).ok()??;
        let (ours, theirs) = UnixStream::pair().ok()?;
        ours.set_nonblocking(true).ok()?;
        let (mut pipe, whole) = (Pipe::new(Life::of(handle), self.client), self.life.clone());
        let attend = move || {
            let _ = pipe.relay(&theirs);
            // A panic on one thread is the end of the whole server.
            if let Err(last_words) = pipe.life.with(|_| ()) {
                *whole.0.lock().unwrap_or_else(PoisonError::into_inner) = Err(last_words);
            }
        };
        std::thread::Builder::new().spawn(attend).ok()?;
        self.has_moved = true;
        Some(Box::new(ours))
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        if !self.has_moved {
            // A backend that has panicked has no clients left to drop.
            let _ = self.life.with(|backend| backend.disconnect(self.client));
        }
    }
}
