//! What the commands that act within a group share: finding it, and a consumer's effects on it.

use super::Call;
use crate::error::Result;
use crate::state::Entries;
use crate::{
    Behaviour, Bug, Bytes, Error, Group, Id, Keyspace, Situation, Span, Stream, digits, word,
};

/// A group, with the entries that it reads.
pub type Reading<'k> = (&'k Entries, &'k mut Group);

pub fn existing_group<'k>(
    stream: &'k mut Stream,
    call: &mut Call,
    key: &[u8],
    name: &Bytes,
) -> Result<Reading<'k>> {
    group_in(stream, call, name).ok_or_else(|| Error::no_group(key, name))
}

pub fn find_group<'k>(
    keys: &'k mut Keyspace,
    call: &mut Call,
    key: &[u8],
    name: &Bytes,
) -> Result<Option<Reading<'k>>> {
    let name = call.name(name);
    Ok(call.stream(keys, key)?.and_then(|stream| group_in(stream, call, name)))
}

pub fn needed_group<'k>(
    keys: &'k mut Keyspace,
    call: &mut Call,
    key: &[u8],
    name: &Bytes,
) -> Result<Reading<'k>> {
    find_group(keys, call, key, name)?.ok_or_else(|| Error::no_key_or_group(key, name))
}

fn group_in<'k>(stream: &'k mut Stream, call: &mut Call, name: &Bytes) -> Option<Reading<'k>> {
    let group = stream.groups.get_mut(call.name(name));
    call.note_if(group.is_none(), Situation::MissingGroup);
    let group = group?;
    call.note_if(group.consumers().len() > 1, Situation::SeveralConsumers);
    Some((&stream.entries, group))
}

/// A consumer that is reading or claiming in its group.
pub struct Member<'a> {
    pub key: &'a Bytes,
    pub group_name: &'a Bytes,
    pub name: &'a Bytes,
    pub entries: &'a Entries,
    pub group: &'a mut Group,
}

impl Member<'_> {
    /// Creates the consumer if need be, and marks it as seen.
    pub fn show_up(&mut self, call: &mut Call, creation_omitted_by: Option<Bug>) {
        if self.group.add_consumer(self.name, call.now) {
            call.note(Situation::NewConsumer);
            if call.has(Behaviour::ConsumerEvents) {
                call.announce(self.key, "xgroup-createconsumer");
            }
            let words = || self.group_command("CREATECONSUMER", [self.name.clone()]);
            call.log(call.now, creation_omitted_by, words);
        }
        self.group.see(self.name, call.now);
    }

    /// Makes the consumer the owner of a row.
    pub fn take(&mut self, call: &mut Call, id: Id, delivered: Span, count: i64) {
        self.group.assign(id, Some(self.name), delivered, count);
        if let Some(consumer) = self.group.consumer_mut(self.name) {
            consumer.active = Some(call.now);
        }
        call.log(delivered, None, || self.claim_command(self.name, id, count));
    }

    /// Drops the row of an entry that is gone. In the log, its owner's claim does the same.
    pub fn sweep(&mut self, call: &mut Call, id: Id) -> bool {
        let Some(row) = self.group.pending().get(&id).cloned() else { return false };
        self.group.remove(id);
        call.note(Situation::DeletedEntry);
        call.log(call.now, None, || match &row.owner {
            Some(owner) => self.claim_command(owner, id, row.count),
            None => vec![word("XACK"), self.key.clone(), self.group_name.clone(), id.to_bytes()],
        });
        true
    }

    fn claim_command(&self, owner: &Bytes, id: Id, count: i64) -> Vec<Bytes> {
        let start = [word("XCLAIM"), self.key.clone(), self.group_name.clone(), owner.clone()];
        let row = [word("0"), id.to_bytes(), word("RETRYCOUNT"), digits(count)];
        let rest = [word("FORCE"), word("JUSTID"), word("LASTID"), self.group.cursor.to_bytes()];
        [start, row, rest].concat()
    }

    pub fn log_cursor(&self, call: &mut Call, omitted_by: Option<Bug>) {
        let counters = call.has(Behaviour::Counters);
        call.log(call.now, omitted_by, || {
            let read = [word("ENTRIESREAD"), digits(self.group.entries_read.unwrap_or(-1))];
            let read = counters.then_some(read).into_iter().flatten();
            self.group_command("SETID", [self.group.cursor.to_bytes()].into_iter().chain(read))
        });
    }

    fn group_command(
        &self,
        subcommand: &'static str,
        rest: impl IntoIterator<Item = Bytes>,
    ) -> Vec<Bytes> {
        let start = [word("XGROUP"), word(subcommand), self.key.clone(), self.group_name.clone()];
        start.into_iter().chain(rest).collect()
    }
}

/// A delivery count after one more delivery.
pub fn one_more(call: &mut Call, count: i64) -> i64 {
    let overflows = count == i64::MAX && call.imitates(Bug::DeliveryCountOverflows);
    if overflows { i64::MIN } else { count.saturating_add(1) }
}
