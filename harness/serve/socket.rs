//! A backend behind a socket. One thread serves every client, so commands run one at a time,
//! unless the backend can be shared between threads.

use std::io::{self, ErrorKind};
use std::net::TcpListener;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use streamcheck_model::{ClientId, Reply};

use crate::net::{Break, Connection, Tcp, wait_for_any};
use crate::resp::encode_reply;
use crate::server::Backend;

const MAX_COMMAND_BYTES: usize = 512 << 20;
/// How often blocked clients are looked at while nothing else happens.
const TICK: Duration = Duration::from_millis(1);

struct Client {
    id: ClientId,
    connection: Connection,
    /// Commands that have arrived. Those of a blocked client wait their turn.
    queue: std::collections::VecDeque<Reply>,
    is_blocked: bool,
}

/// Answers clients on `listener` for as long as it works. If the backend has [`Backend::share`],
/// each client gets a thread.
pub fn serve(
    mut backend: impl Backend,
    listener: &TcpListener,
) -> io::Result<std::convert::Infallible> {
    listener.set_nonblocking(true)?;
    let (mut clients, mut next_id) = (Vec::<Client>::new(), 1);
    loop {
        let has_waiters = clients.iter().any(|client| client.is_blocked);
        let tick = if has_waiters { Timespec::try_from(TICK).ok() } else { None };
        let mut sockets =
            Vec::from_iter(clients.iter().filter_map(|client| client.connection.interest()));
        sockets.push(PollFd::new(listener, PollFlags::IN));
        rustix::io::retry_on_intr(|| poll(&mut sockets, tick.as_ref()))?;
        let stirred = Vec::from_iter(sockets.iter().map(|socket| !socket.revents().is_empty()));

        // Dropped connections are noticed before any command runs, so that they get nothing more.
        let mut is_stirred = stirred.into_iter();
        clients.retain_mut(|client| {
            let is_open = is_stirred.next() == Some(false) || client.receive().is_ok();
            if !is_open {
                client.work(&mut backend);
                backend.disconnect(client.id);
            }
            is_open
        });
        while clients
            .iter_mut()
            .map(|client| client.work(&mut backend))
            .filter(|&worked| worked)
            .count()
            > 0
        {}
        clients.iter_mut().for_each(|client| client.connection.flush());

        loop {
            match listener.accept() {
                Ok((stream, _)) => {
                    stream.set_nodelay(true)?;
                    let (id, connection) =
                        (ClientId(next_id), Connection::new(Tcp { stream }.into_wire()?));
                    let client =
                        Client { id, connection, queue: Default::default(), is_blocked: false };
                    match backend.share() {
                        Some(handle) => {
                            drop(std::thread::Builder::new().spawn(|| client.attend(handle))?)
                        }
                        // Of commands that arrive together, the newer client's is likely to be a read that is to block.
                        None => clients.insert(0, client),
                    }
                    next_id += 1;
                }
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::WouldBlock | ErrorKind::ConnectionAborted
                    ) =>
                {
                    break;
                }
                Err(error) => return Err(error),
            }
        }
    }
}

impl Client {
    /// Serves this client alone, until it hangs up.
    fn attend(mut self, mut backend: Box<dyn Backend>) {
        loop {
            let is_open = self.receive().is_ok();
            self.work(&mut *backend);
            if !is_open {
                return backend.disconnect(self.id);
            }
            self.connection.flush();
            wait_for_any([&self.connection], if self.is_blocked { TICK } else { Duration::MAX });
        }
    }

    fn receive(&mut self) -> Result<(), Break> {
        while let Some(command) = self.connection.poll(MAX_COMMAND_BYTES)? {
            self.queue.push_back(command);
        }
        Ok(())
    }

    /// Runs commands as far as the first that blocks, and tells whether there was any reply.
    fn work(&mut self, backend: &mut (impl Backend + ?Sized)) -> bool {
        let before = self.connection.out.len();
        while let Some(reply) =
            crate::server::next_reply(backend, self.id, &mut self.queue, &mut self.is_blocked)
        {
            encode_reply(&mut self.connection.out, &reply);
        }
        self.connection.out.len() > before
    }
}
