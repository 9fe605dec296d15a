//! Sending a pipeline or a script, and taking its replies apart.

use streamcheck_model::{Bytes, Moment, Reply};

use super::{Lane, Progress, State};
use crate::history::Happening;
use crate::plan::Send;
use crate::resp::encode_command;
use crate::run::exchange::{accept, encode};
use crate::run::wires::{PING, Route, Wires};
use crate::scenario::script_of;

impl Lane<'_> {
    /// Nothing follows the commands, since more bytes can hide that a server has stopped reading.
    pub(super) fn write_pipeline(
        &mut self,
        wires: &mut Wires,
        sends: &[Send],
        at: Moment,
    ) -> Progress {
        let (client, mut bytes, mut cuts) = (sends[0].client, Vec::new(), Vec::new());
        for send in sends {
            let start = bytes.len();
            encode(send, &self.prefix, &self.bindings, &mut bytes);
            cuts.extend(send.run.split.map(|offset| start + offset % (bytes.len() - start)));
        }
        self.bytes_sent += bytes.len();
        self.backlogs[client.0] += sends.len();
        self.invoke(wires, at);
        let mut start = 0;
        for end in cuts.into_iter().chain([bytes.len()]) {
            let connection = wires.connection(&mut self.own, Route::Own(client.0))?;
            connection.out.extend(&bytes[start..end]);
            connection.flush();
            if end < bytes.len() {
                // In the time of a round trip, the server reads the first piece by itself.
                wires.nudge()?;
            }
            start = end;
        }
        self.complete(wires, wires.server.now(), Happening::Await);
        self.state = State::Ready;
        Ok(())
    }

    /// A command that has been sent already is waited for as a blocked read is.
    pub(super) fn await_written(&mut self, wires: &mut Wires, send: &Send, at: Moment) -> Progress {
        self.backlogs[send.client.0] -= 1;
        self.invoke(wires, at);
        if send.may_block && wires.server.capabilities.in_order {
            wires.nudge()?;
        }
        self.blocked.push((send.client, self.done));
        self.complete(wires, wires.server.now(), Happening::Await);
        self.start_settling(wires, false);
        Ok(())
    }

    pub(super) fn send_script(
        &mut self,
        wires: &mut Wires,
        sends: &[Send],
        at: Moment,
    ) -> Progress {
        let call = |send: &Send| {
            let mut words = self.bindings.resolve(&send.run.words);
            for key in &mut words[send.keys.clone()] {
                *key = Bytes::concat([&self.prefix[..], key]);
            }
            (words, send.keys.clone())
        };
        let (script, route) =
            (script_of(&Vec::from_iter(sends.iter().map(call))), self.route(sends[0].client));
        self.bytes_sent += script.iter().map(|word| word.len()).sum::<usize>();
        self.invoke(wires, at);
        self.complete(wires, at, Happening::Await);
        sends.iter().for_each(|_| self.invoke(wires, at));
        let connection = wires.connection(&mut self.own, route)?;
        encode_command(&mut connection.out, &script);
        connection.out.extend(PING);
        self.state = State::Sent(route);
        Ok(())
    }

    /// If the script fails as a whole, that is the reply to each of its commands.
    pub(super) fn receive_script(&mut self, wires: &mut Wires, route: Route) -> Progress {
        let (ops, limit) = (&self.plan.ops[self.done..self.invoked], self.reply_limit());
        let replies = match wires.receive(&mut self.own, route, limit)? {
            Reply::Array(replies) if replies.len() == ops.len() => replies,
            whole => vec![whole; ops.len()],
        };
        for (send, reply) in ops.iter().filter_map(|op| op.send()).zip(replies) {
            let reply = accept(send, &self.prefix, &mut self.bindings, reply)?;
            self.complete(wires, Moment::at(0), Happening::Return(reply));
        }
        wires.receive_pong(&mut self.own, route)
    }
}
