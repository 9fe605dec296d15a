//! Faults planted around the embedded server, to show and to test that the harness finds them.
//! Each changes a command on its way in, a reply on its way out, or the state just afterwards.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use streamcheck_model::syntax::{Keyword, Role};
use streamcheck_model::{Bytes, ClientId, Command, Id, NodeLimits, Pending, Recovery, Reply};
use streamcheck_model::{Situation, digits, integer, word};

use super::Embedded;
use super::plant::{Plant, RACES, SABOTEUR};
use super::planted_races::Careless;
use crate::server::Backend;

/// The embedded server with one fault.
#[derive(Debug)]
pub struct Planted {
    server: Arc<Mutex<Embedded>>,
    plant: Plant,
    /// It came from [`Backend::share`], so other threads may be at work.
    is_shared: bool,
}

/// The same, while its lock is held.
struct Sabotage<'a> {
    server: MutexGuard<'a, Embedded>,
    plant: Plant,
}

/// Pending rows by key, group and ID.
type Rows = BTreeMap<(Bytes, Bytes, Id), Pending>;

impl Planted {
    /// Plants a fault in a server.
    pub fn new(server: Embedded, plant: Plant) -> Planted {
        Planted { server: Arc::new(Mutex::new(server)), plant, is_shared: false }
    }

    fn server(&self) -> MutexGuard<'_, Embedded> {
        self.server.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn sabotage(&self) -> Sabotage<'_> {
        Sabotage { server: self.server(), plant: self.plant }
    }
}

impl Sabotage<'_> {
    /// The command line that the server is given in place of a well-formed one.
    fn rewritten(&self, command: Command, words: &[Bytes]) -> Option<Vec<Bytes>> {
        use {Command::*, Plant::*};
        let request = command.read(words);
        if !command.fits(words) || request.roles().any(|role| role == Role::Stray) {
            return None;
        }
        let splice = |range: Range<usize>, new: &[Bytes]| {
            [&words[..range.start], new, &words[range.end..]].concat()
        };
        let changed = |role, change: fn(&Bytes) -> Option<Bytes>| {
            let at = request.roles().position(|own| own == role)?;
            Some(splice(at..at + 1, &[change(&words[at])?]))
        };
        let without = |keyword| {
            let shorter = request.option(keyword).map(|own| splice(own.at..own.end(), &[]));
            shorter.filter(|shorter| command.fits(shorter))
        };
        let has_only = |option: Situation| request.options_used() == option;
        match (self.plant, command) {
            (AckStopsEarly, Xack) if request.list().iter().all(|id| Id::parse(id).is_some()) => {
                Some(splice(words.len() + 1 - request.list().len()..words.len(), &[]))
            }
            (MaxlenOffByOne, Xtrim) if has_only(Situation::Maxlen) => {
                changed(Role::Count, |length| {
                    integer(length).filter(|&length| length >= 0)?.checked_add(1).map(digits)
                })
            }
            (MinidOffByOne, Xtrim) if has_only(Situation::Minid) => {
                changed(Role::Id, |id| Id::parse(id)?.next().map(Id::to_bytes))
            }
            (NoackIgnored, Xreadgroup) => without(Keyword::Noack),
            (NomkstreamIgnored, Xadd) => without(Keyword::Nomkstream),
            (ExclusiveIgnored, Xrange) => changed(Role::Id, |start| {
                Id::parse(start.strip_prefix(b"(")?).filter(|&id| id < Id::MAX).map(Id::to_bytes)
            }),
            (MinIdleIgnored, Xclaim) => changed(Role::Time, |ms| integer(ms).map(|_| word("0"))),
            (ForceIgnored, Xclaim) => without(Keyword::Force),
            (EarlyTimeout, Xread | Xreadgroup) => {
                let block = request.option(Keyword::Block)?;
                let ms = integer(block.value()).filter(|ms| (2..1 << 40).contains(ms))?;
                Some(splice(block.at + 1..block.end(), &[digits(ms / 2)]))
            }
            _ => None,
        }
    }

    fn rows(&self, keys: &[Bytes]) -> Rows {
        let streams =
            keys.iter().filter_map(|key| Some((key, self.server.model.keyspace().get(key)?)));
        let groups =
            streams.flat_map(|(key, stream)| stream.groups().iter().map(move |group| (key, group)));
        let rows = groups.flat_map(|(key, (name, group))| {
            group.pending().iter().map(|(id, row)| ((key.clone(), name.clone(), *id), row.clone()))
        });
        rows.collect()
    }

    /// Changes or drops the rows that a command has just dealt with.
    fn tamper(&mut self, command: Command, words: &[Bytes], before: &Rows) {
        use {Command::*, Plant::*};
        let after = self.rows(&words[command.key_positions(words)]);
        let is_new = |place: &(Bytes, Bytes, Id)| !before.contains_key(place);
        let request = command.read(words);
        let last_of_several = after.keys().filter(|place| is_new(place)).skip(1).last();
        for (place, row) in &after {
            let changed_from = before.get(place).filter(|old| *old != row);
            let raised_from =
                changed_from.filter(|old| old.count.checked_add(1) == Some(row.count));
            match (self.plant, command, changed_from, raised_from) {
                (ClaimKeepsCount, Xclaim, _, Some(old))
                | (HistoryKeepsCount, Xreadgroup, _, Some(old))
                    if !request.has(Keyword::Retrycount) =>
                {
                    self.set_row(place, row, &row.owner, old.count);
                }
                (JustidRaisesCount, Xautoclaim, Some(_), _) if request.has(Keyword::Justid) => {
                    self.set_row(place, row, &row.owner, row.count.saturating_add(1))
                }
                (AutoclaimKeepsOwner, Xautoclaim, Some(old), _) => {
                    self.set_row(place, row, &old.owner, row.count)
                }
                (ReadLosesRow, Xreadgroup, ..) if last_of_several == Some(place) => {
                    self.drop_row(place)
                }
                (DeleteDropsRow, Xdel, ..)
                    if request.list().iter().any(|id| Id::parse(id) == Some(place.2)) =>
                {
                    self.drop_row(place)
                }
                (SetidClearsPending, XgroupSetid, ..)
                    if request.first(Role::Group) == Some(&place.1) =>
                {
                    self.drop_row(place)
                }
                _ => {}
            }
        }
    }

    fn set_row(
        &mut self,
        (key, group, id): &(Bytes, Bytes, Id),
        row: &Pending,
        owner: &Option<Bytes>,
        count: i64,
    ) {
        let is_live = self
            .server
            .model
            .keyspace()
            .get(key)
            .is_some_and(|stream| stream.entries().any(|entry| entry.0 == *id));
        if let (Some(owner), true) = (owner.clone(), is_live) {
            let claim =
                [word("XCLAIM"), key.clone(), group.clone(), owner, word("0"), id.to_bytes()];
            let options =
                [word("TIME"), digits(row.delivered.low), word("RETRYCOUNT"), digits(count)];
            self.server.execute(SABOTEUR, &[&claim[..], &options].concat());
        }
    }

    fn drop_row(&mut self, (key, group, id): &(Bytes, Bytes, Id)) {
        self.server.execute(SABOTEUR, &[word("XACK"), key.clone(), group.clone(), id.to_bytes()]);
    }

    fn execute(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        let (Some(kind), false) =
            (Command::identify(command), self.server.model.in_transaction(client))
        else {
            return self.server.execute(client, command);
        };
        let words = self.rewritten(kind, command).unwrap_or_else(|| command.to_vec());
        let before = if kind.writes() && kind != Command::Xadd {
            self.rows(&words[kind.key_positions(&words)])
        } else {
            Rows::new()
        };
        match (self.server.execute(client, &words), self.plant) {
            (None, Plant::WrongWaiter) => {
                let model = &mut self.server.model;
                let others = model.blocked().filter(|&other| other != client);
                model.reorder_blocked(&Vec::from_iter([client].into_iter().chain(others)));
                None
            }
            (Some(Reply::Int(_)), Plant::DelconsumerRepliesZero)
                if kind == Command::XgroupDelconsumer =>
            {
                Some(Reply::Int(0))
            }
            (reply @ (None | Some(Reply::Error(_))), _) => reply,
            (reply, _) => {
                if kind.writes() && kind != Command::Xadd {
                    self.tamper(kind, &words, &before);
                }
                reply
            }
        }
    }

    fn recover(&mut self, recovery: Recovery) {
        self.server.recover(recovery);
        if self.plant == Plant::RestartResetsCounts && recovery == Recovery::Rdb {
            let keys =
                Vec::from_iter(self.server.model.keyspace().iter().map(|(key, _)| key.clone()));
            for (place, row) in self.rows(&keys).iter().filter(|(_, row)| row.count != 1) {
                self.set_row(place, row, &row.owner, 1);
            }
        }
    }
}

impl Backend for Planted {
    fn execute(&mut self, client: ClientId, words: &[Bytes]) -> Option<Reply> {
        if self.is_shared
            && let Some(command) = Command::identify(words)
            && let careless = (Careless { client, command, words })
            && careless.concerns(self.plant)
            && !self.server().model.in_transaction(client)
        {
            return careless.execute(self.plant, || self.server());
        }
        self.sabotage().execute(client, words)
    }

    fn poll(&mut self, client: ClientId) -> Option<Reply> {
        self.server()
            .poll(client)
            .filter(|reply| self.plant != Plant::MissedWakeUp || reply.items().is_empty())
    }

    fn disconnect(&mut self, client: ClientId) {
        self.server().disconnect(client);
    }

    fn set_clock(&mut self, unix_ms: i64) -> bool {
        self.server().set_clock(unix_ms)
    }

    fn set_node_limits(&mut self, limits: NodeLimits) -> bool {
        self.server().set_node_limits(limits)
    }

    fn prepare(&mut self, recovery: Recovery) -> bool {
        self.server().prepare(recovery)
    }

    fn recover(&mut self, recovery: Recovery) {
        self.sabotage().recover(recovery);
    }

    fn share(&self) -> Option<Box<dyn Backend>> {
        let (server, plant) = (self.server.clone(), self.plant);
        RACES.contains(plant).then(|| Box::new(Planted { server, plant, is_shared: true }) as _)
    }
}
