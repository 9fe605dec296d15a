//! The delivery guarantee, checked from commands and replies alone, without the model: no entry is
//! lost to a group, and none is handed out as new twice, unless some step explains it.
//!
//! It keeps only what is certain, and forgets whatever a step may have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Bound::{Excluded, Unbounded};

use streamcheck_model::syntax::{Keyword, Request, Role, Scope};
use streamcheck_model::{Area, Bytes, Command, Id, Reply, integer};

use super::mismatch::Mismatch;
use crate::text::quote;

#[derive(Debug, Default)]
pub struct Guarantee {
    streams: BTreeMap<Bytes, Ledger>,
    /// Some key has been given a time to live, so that entries can go with no step at all.
    is_void: bool,
}

#[derive(Debug, Default)]
struct Ledger {
    /// Entries that were added, and that no step can have removed.
    entries: BTreeSet<Id>,
    /// There may be other entries among those, which count towards a MAXLEN.
    has_unlisted: bool,
    /// Entries whose rows a claim may sweep away.
    maybe_deleted: Vec<Id>,
    groups: BTreeMap<Bytes, Account>,
}

#[derive(Debug, Default)]
struct Account {
    /// The last ID that was handed out as new, or the ID that the group was set to.
    position: Option<Id>,
    /// Entries that were handed out and are still owed an acknowledgement, with who has each.
    owed: BTreeMap<Id, Bytes>,
}

#[derive(Debug)]
pub struct Breach {
    pub mismatch: Mismatch,
    pub promise: &'static str,
    id: Id,
    group: Bytes,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what =
            if self.mismatch == Mismatch::Lost { "was lost to" } else { "was handed out again in" };
        write!(f, "{} {what} the group {}", self.id, quote(&self.group))
    }
}

type Kept = Result<(), Breach>;

/// The ID in a reply that is an ID, an entry or a row.
fn id_of(reply: &Reply) -> Option<Id> {
    Id::parse(reply.items().first().unwrap_or(reply).text()?)
}

fn ids_in<'a>(request: &'a Request) -> impl Iterator<Item = Id> + 'a {
    request.all(Role::Id).filter_map(|word| Id::parse(word))
}

impl Guarantee {
    pub fn observe(&mut self, command: Command, words: &[Bytes], reply: &Reply) -> Kept {
        let is_queued = reply.text().is_some_and(|text| text == b"QUEUED");
        let is_listing = matches!(command, Command::XinfoStream | Command::Xpending);
        if command.area() == Some(Area::Expiry) {
            self.lose_sight(&[], command);
        }
        if self.is_void
            || matches!(reply, Reply::Error(_))
            || is_queued
            || !(command.writes() || is_listing)
        {
            return Ok(());
        }
        let (request, keys) = (command.read(words), &words[command.key_positions(words)]);
        // What a server makes of a word that it should have refused is not known.
        let is_clear = request.clauses().all(|clause| clause.keyword.is_some());
        match keys {
            [] if command.scope() == Scope::Nothing => {}
            _ if is_clear && command == Command::Xreadgroup => return self.read(&request, reply),
            [key] if is_clear && command.scope() > Scope::Keys => {
                return self.streams.entry(key.clone()).or_default().observe(&request, reply);
            }
            _ => self.lose_sight(keys, command),
        }
        Ok(())
    }

    /// Forgets keys that a command changed in some way that is not followed here.
    pub fn lose_sight(&mut self, keys: &[Bytes], command: Command) {
        self.is_void |= command.area() == Some(Area::Expiry) && command.writes();
        match command {
            Command::Exec | Command::Flushdb | Command::Swapdb => self.streams.clear(),
            _ => self.streams.retain(|key, _| !keys.contains(key)),
        }
    }

    /// A recovery explains nothing, but the row of a deleted entry has nothing left to deliver.
    pub fn recover(&mut self) {
        self.streams.values_mut().for_each(Ledger::forgive_deleted);
    }

    fn read(&mut self, request: &Request, reply: &Reply) -> Kept {
        let values = |keyword| request.option(keyword).map_or(&[][..], |clause| clause.values);
        let streams = values(Keyword::GroupStreams);
        let (keys, ids) = streams.split_at(streams.len().div_ceil(2));
        let is_plain = keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key))
            && !request.has(Keyword::Claim)
            && !ids.iter().any(|id| Id::parse(id) == Some(Id::MAX));
        let ([group, consumer], true) = (values(Keyword::Group), is_plain) else {
            self.lose_sight(keys, Command::Xreadgroup);
            return Ok(());
        };
        let pairs = match reply {
            Reply::Map(items) => Vec::from_iter(items.chunks(2)),
            _ => reply.items().iter().map(Reply::items).collect(),
        };
        for (key, _) in keys.iter().zip(ids).filter(|(_, id)| *id == b">") {
            let Some(ledger) = self.streams.get_mut(key) else { continue };
            let entries = pairs
                .iter()
                .find(|pair| pair.first().and_then(Reply::text) == Some(key))
                .and_then(|pair| pair.get(1));
            // A reader that waited may be woken for one key alone, or not at all.
            if entries.is_some() || !request.has(Keyword::Block) {
                let owner = (!request.has(Keyword::Noack)).then_some(consumer);
                ledger.deliver(group, owner, entries.map_or(&[], Reply::items))?;
            }
        }
        Ok(())
    }
}

impl Ledger {
    fn observe(&mut self, request: &Request, reply: &Reply) -> Kept {
        use Command::*;
        match request.command() {
            Xadd | Xtrim => {
                // A repeat of an idempotent add names an entry that may be long gone.
                if request.has(Keyword::Idmp) || request.has(Keyword::Idmpauto) {
                    self.has_unlisted = true;
                } else {
                    self.entries.extend(id_of(reply));
                }
                self.trim(request);
            }
            Xdel => self.forget(ids_in(request), false),
            Xdelex | Xackdel => {
                // These may keep an entry that they name.
                self.has_unlisted = true;
                self.forget(ids_in(request), true);
            }
            XinfoStream if request.first(Role::Count).is_some_and(|count| count == b"0") => {
                for group in reply.field("groups").map_or(&[][..], Reply::items) {
                    if let (Some(name), Some(rows)) =
                        (group.field("name").and_then(Reply::text), group.field("pending"))
                    {
                        self.audit(name, rows.items())?;
                    }
                }
            }
            XinfoStream | XgroupCreateconsumer | Xcfgset | Xidmprecord => {}
            _ => match request.first(Role::Group) {
                Some(group) => return self.observe_group(group, request, reply),
                None => *self = Ledger::default(),
            },
        }
        Ok(())
    }

    fn observe_group(&mut self, group: &Bytes, request: &Request, reply: &Reply) -> Kept {
        use Command::*;
        match (request.command(), request.first(Role::Consumer)) {
            (Xack | Xnack, _) => {
                let account = self.account(group);
                ids_in(request).for_each(|id| drop(account.owed.remove(&id)));
            }
            (command @ (Xclaim | Xautoclaim), Some(consumer)) => {
                self.forgive_deleted();
                let account = self.groups.entry(group.clone()).or_default();
                let claimed = if command == Xclaim { Some(reply) } else { reply.items().get(1) };
                for id in claimed.iter().flat_map(|claimed| claimed.items()).filter_map(id_of) {
                    account.owed.extend(self.entries.get(&id).map(|&id| (id, consumer.clone())));
                }
                if request.has(Keyword::Lastid) {
                    account.position = None;
                }
            }
            (XgroupCreate | XgroupSetid, _) => {
                self.account(group).position = ids_in(request).next()
            }
            (XgroupDestroy, _) => drop(self.groups.remove(group)),
            (XgroupDelconsumer, Some(consumer)) => {
                self.account(group).owed.retain(|_, owner| owner != consumer)
            }
            (Xpending, _) => {
                if let ([start, end, count], false) = (request.tail(), request.has(Keyword::Idle))
                    && (&start[..], &end[..]) == (b"-", b"+")
                    && integer(count) > Some(reply.items().len() as i64)
                {
                    self.audit(group, reply.items())?;
                }
            }
            // A write that is not followed here may explain anything.
            _ => *self = Ledger::default(),
        }
        Ok(())
    }

    fn account(&mut self, group: &Bytes) -> &mut Account {
        self.groups.entry(group.clone()).or_default()
    }

    fn trim(&mut self, request: &Request) {
        if let Some(minid) = request.option(Keyword::Minid) {
            let lowest = Id::parse(minid.value()).unwrap_or(Id::MAX);
            self.forget(Vec::from_iter(self.entries.range(..lowest).copied()), false);
        }
        if let Some(maxlen) = request.option(Keyword::Maxlen) {
            let keeps_others = self.has_unlisted || request.has(Keyword::Acked);
            let kept = if keeps_others { 0 } else { integer(maxlen.value()).unwrap_or(0).max(0) };
            let surplus = self.entries.len().saturating_sub(kept as usize);
            self.forget(Vec::from_iter(self.entries.iter().take(surplus).copied()), false);
        }
        if request.has(Keyword::Delref) {
            self.forgive_deleted();
        }
    }

    /// Notes that entries may be gone, and perhaps their rows with them.
    fn forget(&mut self, ids: impl IntoIterator<Item = Id>, with_rows: bool) {
        for id in ids {
            self.entries.remove(&id);
            self.maybe_deleted.push(id);
        }
        if with_rows {
            self.forgive_deleted();
        }
    }

    fn forgive_deleted(&mut self) {
        for id in self.maybe_deleted.drain(..) {
            self.groups.values_mut().for_each(|account| drop(account.owed.remove(&id)));
        }
    }

    fn deliver(&mut self, group: &Bytes, owner: Option<&Bytes>, delivered: &[Reply]) -> Kept {
        let account = self.groups.entry(group.clone()).or_default();
        let breach =
            |mismatch, promise, id| Err(Breach { mismatch, promise, id, group: group.clone() });
        let due = |position: Option<Id>| {
            self.entries.range((Excluded(position?), Unbounded)).next().copied()
        };
        if let ([], Some(id)) = (delivered, due(account.position)) {
            return breach(Mismatch::Lost, "a read of new entries finds those that are there", id);
        }
        for id in delivered.iter().filter_map(id_of) {
            if account.position >= Some(id) {
                return breach(Mismatch::DeliveredTwice, "each entry is new to a group once", id);
            } else if let Some(skipped) = due(account.position).filter(|&due| due < id) {
                return breach(Mismatch::Lost, "new entries are delivered without gaps", skipped);
            }
            account.position = Some(id);
            account.owed.remove(&id);
            account.owed.extend(self.entries.get(&id).copied().zip(owner.cloned()));
        }
        Ok(())
    }

    /// Checks a listing of a group's whole pending list.
    fn audit(&mut self, group: &Bytes, rows: &[Reply]) -> Kept {
        let mut listed = rows.iter().filter_map(id_of);
        match self.account(group).owed.keys().find(|&&id| !listed.any(|row| row == id)) {
            Some(&id) => {
                let promise = "a delivered entry stays pending until it is acknowledged";
                Err(Breach { mismatch: Mismatch::Lost, promise, id, group: group.clone() })
            }
            None => Ok(()),
        }
    }
}
