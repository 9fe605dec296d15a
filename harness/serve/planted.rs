//! Faults planted around the embedded server, to show and to test that the harness finds them.
//! Each changes a command on its way in, a reply on its way out, or the state just afterwards.

use std::collections::BTreeMap;

use enumset::{EnumSet, EnumSetType};
use streamcheck_model::{Bytes, ClientId, Command, Id, NodeLimits, Pending, Recovery, Reply};
use streamcheck_model::{digits, integer, word};
use strum::{EnumMessage, EnumString, IntoStaticStr};

use super::Embedded;
use crate::server::Backend;

/// A fault that can be planted.
#[derive(Debug, EnumSetType, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Plant {
    /// XCLAIM does not raise the delivery count
    ClaimKeepsCount,
    /// XAUTOCLAIM JUSTID raises the delivery count
    JustidRaisesCount,
    /// A history read does not raise the delivery count
    HistoryKeepsCount,
    /// XAUTOCLAIM leaves a row with its old owner
    AutoclaimKeepsOwner,
    /// A read of several entries makes no row for the last
    ReadLosesRow,
    /// XACK acknowledges only its first ID
    AckStopsEarly,
    /// XTRIM MAXLEN keeps one entry too many
    MaxlenOffByOne,
    /// XTRIM MINID removes the entry at the threshold
    MinidOffByOne,
    /// XDEL drops the pending rows of what it deletes
    DeleteDropsRow,
    /// XGROUP SETID clears the pending list
    SetidClearsPending,
    /// XGROUP DELCONSUMER always says that it dropped no rows
    DelconsumerRepliesZero,
    /// XREADGROUP ignores NOACK
    NoackIgnored,
    /// XADD ignores NOMKSTREAM
    NomkstreamIgnored,
    /// XRANGE includes an excluded start
    ExclusiveIgnored,
    /// XCLAIM ignores the least idle time
    MinIdleIgnored,
    /// XCLAIM ignores FORCE
    ForceIgnored,
    /// A restart resets delivery counts to 1
    RestartResetsCounts,
    /// A blocked reader is never given its entries
    MissedWakeUp,
    /// The reader that blocked last is served first
    WrongWaiter,
    /// BLOCK times out in half the time
    EarlyTimeout,
}

impl Plant {
    /// Every fault.
    pub fn all() -> impl Iterator<Item = Plant> {
        EnumSet::all().iter()
    }

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The fault in a sentence.
    pub fn describe(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }
}

/// The embedded server with one fault.
#[derive(Debug)]
pub struct Planted {
    server: Embedded,
    plant: Plant,
}

/// Pending rows by key, group and ID.
type Rows = BTreeMap<(Bytes, Bytes, Id), Pending>;

/// The connection on which the state is tampered with.
const SABOTEUR: ClientId = ClientId(usize::MAX);

impl Planted {
    /// Plants a fault in a server.
    pub fn new(server: Embedded, plant: Plant) -> Planted {
        Planted { server, plant }
    }

    fn rewrite(&self, command: Command, words: &mut Vec<Bytes>) -> Option<()> {
        use {Command::*, Plant::*};
        let find = |keyword: &str| {
            words.iter().position(|word| word.eq_ignore_ascii_case(keyword.as_bytes()))
        };
        let last = words.len() - 1;
        match (self.plant, command) {
            (AckStopsEarly, Xack)
                if words[3.min(last)..].iter().all(|id| Id::parse(id).is_some()) =>
            {
                words.truncate(4)
            }
            (MaxlenOffByOne, Xtrim) if find("MAXLEN") == Some(2) && last == 3 => {
                words[3] =
                    digits(integer(&words[3]).filter(|&length| length >= 0)?.checked_add(1)?);
            }
            (MinidOffByOne, Xtrim) if find("MINID") == Some(2) && last == 3 => {
                words[3] = Id::parse(&words[3])?.next()?.to_bytes()
            }
            (NoackIgnored, Xreadgroup) if find("NOACK") == Some(4) && last >= 7 => {
                drop(words.remove(4))
            }
            (NomkstreamIgnored, Xadd) if find("NOMKSTREAM") == Some(2) && last == 5 => {
                drop(words.remove(2))
            }
            (ExclusiveIgnored, Xrange) => {
                words[2] = Id::parse(words.get(2)?.strip_prefix(b"(")?)
                    .filter(|&id| id < Id::MAX)?
                    .to_bytes()
            }
            (MinIdleIgnored, Xclaim) => words[4] = integer(words.get(4)?).map(|_| word("0"))?,
            (ForceIgnored, Xclaim) if find("FORCE") == Some(last) && last > 5 => {
                words.truncate(last)
            }
            (EarlyTimeout, Xread | Xreadgroup) => {
                let at = find("BLOCK")? + 1;
                words[at] =
                    digits(integer(words.get(at)?).filter(|ms| (2..1 << 40).contains(ms))? / 2);
            }
            _ => {}
        }
        Some(())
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
        let has =
            |keyword: &str| words.iter().any(|word| word.eq_ignore_ascii_case(keyword.as_bytes()));
        let last_of_several = after.keys().filter(|place| is_new(place)).skip(1).last();
        for (place, row) in &after {
            let changed_from = before.get(place).filter(|old| *old != row);
            let raised_from =
                changed_from.filter(|old| old.count.checked_add(1) == Some(row.count));
            match (self.plant, command, changed_from, raised_from) {
                (ClaimKeepsCount, Xclaim, _, Some(old))
                | (HistoryKeepsCount, Xreadgroup, _, Some(old))
                    if !has("RETRYCOUNT") =>
                {
                    self.set_row(place, row, &row.owner, old.count);
                }
                (JustidRaisesCount, Xautoclaim, Some(_), _) if has("JUSTID") => {
                    self.set_row(place, row, &row.owner, row.count.saturating_add(1))
                }
                (AutoclaimKeepsOwner, Xautoclaim, Some(old), _) => {
                    self.set_row(place, row, &old.owner, row.count)
                }
                (ReadLosesRow, Xreadgroup, ..) if last_of_several == Some(place) => {
                    self.drop_row(place)
                }
                (DeleteDropsRow, Xdel, ..)
                    if words[2..].iter().any(|id| Id::parse(id) == Some(place.2)) =>
                {
                    self.drop_row(place)
                }
                (SetidClearsPending, XgroupSetid, ..) if words[3] == place.1 => {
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
        if let Some(owner) = owner.clone().filter(|_| is_live) {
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
}

impl Backend for Planted {
    fn execute(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        let Some(kind) =
            Command::identify(command).filter(|_| !self.server.model.in_transaction(client))
        else {
            return self.server.execute(client, command);
        };
        let mut words = command.to_vec();
        self.rewrite(kind, &mut words);
        let before = if kind.writes() && kind != Command::Xadd {
            self.rows(&words[kind.key_positions(&words)])
        } else {
            Rows::new()
        };
        match (self.server.execute(client, &words), self.plant) {
            (None, Plant::WrongWaiter) => {
                let others = self.server.model.blocked().filter(|&other| other != client);
                self.server
                    .model
                    .reorder_blocked(&Vec::from_iter([client].into_iter().chain(others)));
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

    fn poll(&mut self, client: ClientId) -> Option<Reply> {
        self.server
            .poll(client)
            .filter(|reply| self.plant != Plant::MissedWakeUp || reply.items().is_empty())
    }

    fn disconnect(&mut self, client: ClientId) {
        self.server.disconnect(client);
    }

    fn set_clock(&mut self, unix_ms: i64) -> bool {
        self.server.set_clock(unix_ms)
    }

    fn set_node_limits(&mut self, limits: NodeLimits) -> bool {
        self.server.set_node_limits(limits)
    }

    fn prepare(&mut self, recovery: Recovery) -> bool {
        self.server.prepare(recovery)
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
