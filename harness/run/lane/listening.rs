//! The subscriber to the keyspace events of a lane's keys. It has the observer's own connection.

use streamcheck_model::{Moment, Reply};

use super::{Lane, Progress, State};
use crate::history::Happening;
use crate::plan::OBSERVER;
use crate::run::exchange::remove_prefix;
use crate::run::wires::{PING, Route, Wires, is_pong};

const ROUTE: Route = Route::Own(OBSERVER.0);
/// No step brings about nearly so many events.
const MOST_MESSAGES: usize = 100_000;

impl Lane<'_> {
    fn channels(&self, wires: &Wires) -> Vec<u8> {
        [wires.server.event_channels().as_bytes(), &self.prefix].concat()
    }

    /// The PONG comes after all that has been published so far.
    pub(super) fn listen(&mut self, wires: &mut Wires, at: Moment) -> Progress {
        self.invoke(wires, at);
        if self.own[OBSERVER.0].is_none() {
            let pattern = [&self.channels(wires)[..], b"*"].concat();
            wires.connection(&mut self.own, ROUTE)?.queue(&[&b"PSUBSCRIBE"[..], &pattern]);
            let limit = self.reply_limit();
            wires.receive(&mut self.own, ROUTE, limit)?;
        }
        let connection = wires.connection(&mut self.own, ROUTE)?;
        connection.out.extend(PING);
        connection.flush();
        self.state = State::Sent(ROUTE);
        Ok(())
    }

    pub(super) fn receive_events(&mut self, wires: &mut Wires) -> Progress {
        let (mut messages, channels, limit) =
            (Vec::new(), self.channels(wires), self.reply_limit());
        while messages.len() < MOST_MESSAGES {
            let mut message = wires.receive(&mut self.own, ROUTE, limit)?;
            if is_pong(&message) || message.items().first() == Some(&Reply::bulk("pong")) {
                break;
            }
            let parts =
                if let Reply::Other(_, parts) = &mut message { parts } else { &mut message };
            remove_prefix(parts, &channels, 1);
            messages.push(message);
        }
        self.complete(wires, Moment::at(0), Happening::Return(Reply::Array(messages)));
        Ok(())
    }
}
