//! The delivery guarantee, checked from commands and replies alone, without the model: no entry is
//! lost to a group, and none is handed out as new twice, unless some step explains it.
//!
//! It keeps only what is certain, and forgets whatever a step may have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Bound::{Excluded, Unbounded};

use streamcheck_model::{Bytes, Command, Id, Reply, integer};

use super::Kind;
use crate::text::quote;

#[derive(Debug, Default)]
pub struct Guarantee {
    streams: BTreeMap<Bytes, Ledger>,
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
    pub kind: Kind,
    pub promise: &'static str,
    id: Id,
    group: Bytes,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.kind == Kind::Lost { "was lost to" } else { "was handed out again in" };
        write!(f, "{} {what} the group {}", self.id, quote(&self.group))
    }
}

type Kept = Result<(), Breach>;

fn has(words: &[Bytes], keyword: &str) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(keyword.as_bytes()))
}

/// The ID in a reply that is an ID, an entry or a row.
fn id_of(reply: &Reply) -> Option<Id> {
    Id::parse(reply.items().first().unwrap_or(reply).text()?)
}

fn ids_in(words: &[Bytes]) -> impl Iterator<Item = Id> {
    words.iter().filter_map(|word| Id::parse(word))
}

impl Guarantee {
    pub fn observe(&mut self, command: Command, words: &[Bytes], reply: &Reply) -> Kept {
        use Command::*;
        if matches!(reply, Reply::Error(_)) || reply.text().is_some_and(|text| text == b"QUEUED") {
            return Ok(());
        }
        let keys = command.key_positions(words);
        match command {
            Xreadgroup => return self.read(words, keys, reply),
            Del | Set | Rename | Copy | Xsetid => self.lose_sight(&words[keys], command),
            Xadd | Xtrim | Xdel | Xdelex | Xack | Xackdel | Xnack | Xclaim | Xautoclaim
            | XgroupCreate | XgroupSetid | XgroupDestroy | XgroupDelconsumer | XinfoStream
            | Xpending
                if !keys.is_empty() =>
            {
                let ledger = self.streams.entry(words[keys.start].clone()).or_default();
                return ledger.observe(command, &words[keys.end..], reply);
            }
            _ => {}
        }
        Ok(())
    }

    /// Forgets keys that a command changed in some way that is not followed here.
    pub fn lose_sight(&mut self, keys: &[Bytes], command: Command) {
        match command {
            Command::Exec => self.streams.clear(),
            _ => self.streams.retain(|key, _| !keys.contains(key)),
        }
    }

    /// A recovery explains nothing, but the row of a deleted entry has nothing left to deliver.
    pub fn recover(&mut self) {
        self.streams.values_mut().for_each(Ledger::forgive_deleted);
    }

    fn read(&mut self, words: &[Bytes], keys: std::ops::Range<usize>, reply: &Reply) -> Kept {
        let options = &words[..keys.start];
        let named = options.iter().filter(|word| word.eq_ignore_ascii_case(b"GROUP")).count();
        let (read, ids) = (&words[keys.clone()], &words[keys.end..]);
        let is_plain =
            named == 1 && options[1].eq_ignore_ascii_case(b"GROUP") && !has(&options[4..], "CLAIM");
        let is_distinct = read.iter().enumerate().all(|(index, key)| !read[..index].contains(key));
        if !is_plain || !is_distinct || ids.iter().any(|id| Id::parse(id) == Some(Id::MAX)) {
            self.lose_sight(read, Command::Xreadgroup);
            return Ok(());
        }
        let pairs = match reply {
            Reply::Map(items) => Vec::from_iter(items.chunks(2)),
            _ => reply.items().iter().map(Reply::items).collect(),
        };
        for (key, _) in read.iter().zip(ids).filter(|(_, id)| *id == b">") {
            let Some(ledger) = self.streams.get_mut(key) else { continue };
            let entries = pairs
                .iter()
                .find(|pair| pair.first().and_then(Reply::text) == Some(key))
                .and_then(|pair| pair.get(1));
            // A reader that waited may be woken for one key alone, or not at all.
            if entries.is_some() || !has(&options[4..], "BLOCK") {
                let owner = Some(&options[3]).filter(|_| !has(&options[4..], "NOACK"));
                ledger.deliver(&options[2], owner, entries.map_or(&[], Reply::items))?;
            }
        }
        Ok(())
    }
}

impl Ledger {
    fn observe(&mut self, command: Command, args: &[Bytes], reply: &Reply) -> Kept {
        use Command::*;
        match (command, args) {
            (Xadd | Xtrim, _) => {
                // A repeat of an idempotent add names an entry that may be long gone.
                let may_repeat = has(args, "IDMP") || has(args, "IDMPAUTO");
                self.has_unlisted |= may_repeat;
                self.entries.extend(id_of(reply).filter(|_| !may_repeat));
                self.trim(args);
            }
            (Xdel | Xdelex | Xackdel, _) => {
                // ACKED may keep the entry, and the number of IDs reads as an ID too.
                self.has_unlisted |= command != Xdel;
                self.forget(ids_in(args), command != Xdel);
            }
            (Xack | Xnack, [group, ids @ ..]) => {
                let account = self.account(group);
                ids_in(ids).for_each(|id| drop(account.owed.remove(&id)));
            }
            (Xclaim | Xautoclaim, [group, consumer, rest @ ..]) => {
                self.forgive_deleted();
                let account = self.groups.entry(group.clone()).or_default();
                let claimed = if command == Xclaim { Some(reply) } else { reply.items().get(1) };
                for id in claimed.iter().flat_map(|claimed| claimed.items()).filter_map(id_of) {
                    account.owed.extend(self.entries.get(&id).map(|&id| (id, consumer.clone())));
                }
                account.position.take_if(|_| has(rest, "LASTID"));
            }
            (XgroupCreate | XgroupSetid, [group, id, ..]) => {
                self.account(group).position = Id::parse(id)
            }
            (XgroupDestroy, [group]) => drop(self.groups.remove(group)),
            (XgroupDelconsumer, [group, consumer]) => {
                self.account(group).owed.retain(|_, owner| owner != consumer)
            }
            (XinfoStream, [_, _, count]) if count == b"0" => {
                for group in reply.field("groups").map_or(&[][..], Reply::items) {
                    if let (Some(name), Some(rows)) =
                        (group.field("name").and_then(Reply::text), group.field("pending"))
                    {
                        self.audit(name, rows.items())?;
                    }
                }
            }
            (Xpending, [group, start, end, count])
                if (&start[..], &end[..]) == (b"-", b"+")
                    && integer(count) > Some(reply.items().len() as i64) =>
            {
                self.audit(group, reply.items())?;
            }
            _ => {}
        }
        Ok(())
    }

    fn account(&mut self, group: &Bytes) -> &mut Account {
        self.groups.entry(group.clone()).or_default()
    }

    /// Takes every word that could be a trim's threshold for one.
    fn trim(&mut self, args: &[Bytes]) {
        for (index, word) in args.iter().enumerate() {
            let threshold =
                || args[index + 1..].iter().find(|word| !matches!(&word[..], b"~" | b"="));
            if word.eq_ignore_ascii_case(b"MINID") {
                let lowest = threshold().and_then(|id| Id::parse(id)).unwrap_or(Id::MAX);
                self.forget(Vec::from_iter(self.entries.range(..lowest).copied()), false);
            } else if word.eq_ignore_ascii_case(b"MAXLEN") {
                let kept = threshold()
                    .and_then(|length| integer(length))
                    .filter(|_| !self.has_unlisted && !has(args, "ACKED"));
                let surplus = self.entries.len().saturating_sub(kept.unwrap_or(0).max(0) as usize);
                self.forget(Vec::from_iter(self.entries.iter().take(surplus).copied()), false);
            }
        }
        if has(args, "DELREF") {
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
        let breach = |kind, promise, id| Err(Breach { kind, promise, id, group: group.clone() });
        let due = |position: Option<Id>| {
            self.entries.range((Excluded(position?), Unbounded)).next().copied()
        };
        if let Some(id) = due(account.position).filter(|_| delivered.is_empty()) {
            return breach(Kind::Lost, "a read of new entries finds those that are there", id);
        }
        for id in delivered.iter().filter_map(id_of) {
            if account.position >= Some(id) {
                return breach(Kind::DeliveredTwice, "each entry is new to a group once", id);
            } else if let Some(skipped) = due(account.position).filter(|&due| due < id) {
                return breach(Kind::Lost, "new entries are delivered without gaps", skipped);
            }
            account.position = Some(id);
            account.owed.remove(&id);
            account.owed.extend(
                owner.filter(|_| self.entries.contains(&id)).map(|owner| (id, owner.clone())),
            );
        }
        Ok(())
    }

    /// Checks a listing of a group's whole pending list.
    fn audit(&mut self, group: &Bytes, rows: &[Reply]) -> Kept {
        let mut listed = rows.iter().filter_map(id_of);
        match self.account(group).owed.keys().find(|&&id| !listed.any(|row| row == id)) {
            Some(&id) => {
                let promise = "a delivered entry stays pending until it is acknowledged";
                Err(Breach { kind: Kind::Lost, promise, id, group: group.clone() })
            }
            None => Ok(()),
        }
    }
}
