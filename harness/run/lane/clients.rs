//! The lane's own connections: ending them, and the numbers by which the server knows them.

use std::borrow::Cow;

use streamcheck_model::{ClientId, Reply, digits};

use super::{Lane, Progress};
use crate::plan::Send;
use crate::run::wires::{Route, Wires, unsolicited};
use crate::scenario::Run;

impl Lane<'_> {
    pub(super) fn hang_up(&mut self, client: ClientId) {
        (self.own[client.0], self.backlogs[client.0]) = (None, 0);
        self.blocked.retain(|reader| reader.0 != client);
        self.numbers.retain(|named| named.0 != client);
    }

    /// It is asked for before the client can block.
    pub(super) fn learn_number(&mut self, wires: &mut Wires, client: ClientId) -> Progress {
        if self.plan.named.contains(&client) && !self.numbers.iter().any(|named| named.0 == client)
        {
            let (route, limit) = (Route::Own(client.0), self.reply_limit());
            wires.connection(&mut self.own, route)?.queue(&["CLIENT", "ID"]);
            match wires.receive(&mut self.own, route, limit)? {
                Reply::Int(number) => self.numbers.push((client, number)),
                other => return Err(unsolicited(other)),
            }
        }
        Ok(())
    }

    /// The command with the server's number in place of the name of a client.
    pub(super) fn numbered<'s>(&self, send: &'s Send) -> Cow<'s, Send> {
        let Some((at, subject)) = send.subject else { return Cow::Borrowed(send) };
        let number = self.numbers.iter().find(|named| named.0 == subject);
        let mut words = send.run.words.to_vec();
        words[at] = digits(number.expect("it is asked for before the command is sent").1).into();
        Cow::Owned(Send { run: Run { words: words.into(), ..send.run.clone() }, ..send.clone() })
    }
}
