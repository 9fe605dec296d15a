//! What the lanes of one run share: the server, the connections that need not be private, and the limits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use streamcheck_model::{Protocol, Reply};

use super::halt::Halt;
use super::pace::Pace;
use crate::history::{Happening, History};
use crate::net::{Break, Connection};
use crate::plan::Plan;
use crate::server::Server;

/// Why a lane cannot go on.
pub enum Stop {
    /// The server did this.
    Fault(Happening),
    Halt(Halt),
}

impl From<Break> for Stop {
    fn from(cause: Break) -> Stop {
        Stop::Fault(Happening::Break(cause))
    }
}

/// Whether the silence with which a history ends would tell nothing, however long it lasted.
pub type Foresight<'a> = &'a dyn Fn(&Plan, History) -> bool;

pub struct Wires<'a> {
    pub server: &'a mut Server,
    pub pace: Pace,
    pub protocol: Protocol,
    pub stop: &'a AtomicBool,
    pub is_foregone: Foresight<'a>,
    /// By client, for clients that neither block nor crash.
    pub shared: Vec<Option<Connection>>,
    /// How much more memory the replies may take.
    pub allowance: usize,
    /// How many replicas have been promoted.
    pub node: u8,
}

/// Which connection a client uses.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Shared(usize),
    Own(usize),
}

impl Wires<'_> {
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The connection of a route, given the lane's `own`. It is opened when it is first needed.
    pub fn connection<'c>(
        &'c mut self,
        own: &'c mut [Option<Connection>],
        route: Route,
    ) -> Result<&'c mut Connection, Stop> {
        let slot = match route {
            Route::Shared(client) => {
                self.shared.resize_with(self.shared.len().max(client + 1), || None);
                &mut self.shared[client]
            }
            Route::Own(client) => &mut own[client],
        };
        match slot {
            Some(connection) => Ok(connection),
            None => {
                Ok(slot.insert(self.server.connection(self.protocol).map_err(|_| Break::Closed)?))
            }
        }
    }

    /// Waits for the next reply on a route, for the whole of the patience unless the run is stopped.
    pub fn receive(
        &mut self,
        own: &mut [Option<Connection>],
        route: Route,
        limit: usize,
    ) -> Result<Reply, Stop> {
        const SLICE: Duration = Duration::from_millis(100);
        let (patience, limit, mut waiting_since) =
            (self.pace.patience, limit.min(self.allowance), None);
        loop {
            let connection = self.connection(own, route)?;
            match connection.receive(limit, patience.min(SLICE)) {
                Ok(reply) => {
                    let weight = connection.last_weight();
                    self.allowance = self.allowance.saturating_sub(weight);
                    return Ok(reply);
                }
                Err(Break::Silent(_)) if self.is_stopped() => {
                    return Err(Stop::Halt(Halt::Interrupted));
                }
                Err(Break::Silent(_))
                    if waiting_since.get_or_insert_with(Instant::now).elapsed() + SLICE
                        < patience => {}
                Err(Break::Silent(_)) => return Err(Break::Silent(patience).into()),
                Err(cause) => return Err(cause.into()),
            }
        }
    }

    /// A round trip that makes the server look at its timers.
    pub fn nudge(&mut self) -> Result<(), Stop> {
        let route = Route::Shared(0);
        self.connection(&mut [], route)?.out.extend(PING);
        self.receive_pong(&mut [], route)
    }

    pub fn receive_pong(
        &mut self,
        own: &mut [Option<Connection>],
        route: Route,
    ) -> Result<(), Stop> {
        const MOST_BYTES: usize = 1 << 20;
        match self.receive(own, route, MOST_BYTES)? {
            reply if is_pong(&reply) => Ok(()),
            reply => Err(unsolicited(reply)),
        }
    }
}

pub const PING: &[u8] = b"*1\r\n$4\r\nPING\r\n";

pub fn is_pong(reply: &Reply) -> bool {
    matches!(reply, Reply::Status(text) if text == b"PONG")
}

/// What a reply that answers no command comes to.
pub fn unsolicited(reply: Reply) -> Stop {
    match crate::server::refusal(&reply) {
        Some(error) => Stop::Halt(Halt::Refused(error)),
        None if is_pong(&reply) => Break::OutOfStep.into(),
        None => Stop::Fault(Happening::Push(reply)),
    }
}
