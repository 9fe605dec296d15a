//! Planted faults that need two commands at once. Each looks at the state, lets go of its lock for
//! a moment, and then acts on what it saw. While clients take turns, nothing changes in between.

use std::sync::MutexGuard;
use std::time::Duration;

use streamcheck_model::syntax::Role;
use streamcheck_model::{Bytes, ClientId, Command, Group, Id, Model, Moment, Reply, Stream, word};

use super::Embedded;
use super::plant::{Plant, SABOTEUR};
use crate::server::Backend;

/// A command on its way through a server that does not hold its lock for long enough.
pub struct Careless<'a> {
    pub client: ClientId,
    pub command: Command,
    pub words: &'a [Bytes],
}

impl Careless<'_> {
    pub fn concerns(&self, plant: Plant) -> bool {
        use {Command::*, Plant::*};
        match (plant, self.command) {
            (DuplicateId, Xadd) => self.command.read(self.words).all(Role::Id).any(|id| id == b"*"),
            (DoubleDelivery, Xreadgroup)
            | (LostWakeUp, Xread | Xreadgroup)
            | (TornRead, XinfoStream)
            | (AckRacesClaim, Xclaim) => true,
            _ => false,
        }
    }

    pub fn execute<'s>(
        &self,
        plant: Plant,
        lock: impl Fn() -> MutexGuard<'s, Embedded>,
    ) -> Option<Reply> {
        let (seen, stale) = self.look(&lock());
        std::thread::sleep(Duration::from_micros(1));
        let server = &mut *lock();
        match plant {
            Plant::DuplicateId if self.last_id(&seen) < self.last_id(&server.model) => {
                return stale;
            }
            Plant::DoubleDelivery => self.restore_cursor(&seen, server),
            Plant::AckRacesClaim => self.restore_rows(&seen, server),
            _ => {}
        }
        match (plant, stale, server.execute(self.client, self.words)) {
            (Plant::LostWakeUp, None, _) => None,
            (Plant::TornRead, Some(stale), Some(reply)) => Some(torn(&stale, reply)),
            (.., reply) => reply,
        }
    }

    /// The state, and the reply that the command would get in it.
    fn look(&self, server: &Embedded) -> (Model, Option<Reply>) {
        let now = Moment::at(server.now_ms());
        let answer = server.model.clone().execute(self.client, self.words, now, None);
        (
            server.model.clone(),
            answer.reply.map(|reply| reply.to_reply(server.protocol(self.client))),
        )
    }

    fn named(&self, role: Role) -> Option<Bytes> {
        self.command.read(self.words).first(role).cloned()
    }

    fn stream<'m>(&self, model: &'m Model) -> Option<&'m Stream> {
        model.keyspace().get(&self.named(Role::Key)?)
    }

    fn last_id(&self, model: &Model) -> Option<Id> {
        self.stream(model).map(Stream::last_id)
    }

    fn group<'m>(&self, model: &'m Model) -> Option<&'m Group> {
        self.stream(model)?.groups().get(&self.named(Role::Group)?)
    }

    fn in_group(&self, before: &[&'static str], after: &[Bytes]) -> Vec<Bytes> {
        let names = [Role::Key, Role::Group].into_iter().filter_map(|role| self.named(role));
        before.iter().copied().map(word).chain(names).chain(after.iter().cloned()).collect()
    }

    fn restore_cursor(&self, seen: &Model, server: &mut Embedded) {
        if let Some((old, new)) = self.group(seen).zip(self.group(&server.model))
            && old.cursor < new.cursor
        {
            server
                .execute(SABOTEUR, &self.in_group(&["XGROUP", "SETID"], &[old.cursor.to_bytes()]));
        }
    }

    /// Writes back the rows that the claim has read, and that have been acknowledged since.
    fn restore_rows(&self, seen: &Model, server: &mut Embedded) {
        let Some((old, new)) = self.group(seen).zip(self.group(&server.model)) else { return };
        let request = self.command.read(self.words);
        let ids = request.all(Role::Id).filter_map(|id| Id::parse(id));
        let gone = ids.filter(|id| !new.pending().contains_key(id));
        let claims = gone.filter_map(|id| {
            let owner = old.pending().get(&id)?.owner.clone()?;
            Some(self.in_group(&["XCLAIM"], &[owner, word("0"), id.to_bytes(), word("FORCE")]))
        });
        for claim in Vec::from_iter(claims) {
            server.execute(SABOTEUR, &claim);
        }
    }
}

/// The reply, with the value of its first field as it was a moment before.
fn torn(stale: &Reply, mut reply: Reply) -> Reply {
    if let (Reply::Array(items) | Reply::Map(items), [_, value, ..]) = (&mut reply, stale.items()) {
        items[1] = value.clone();
    }
    reply
}
