//! What XREADGROUP does with one key: new entries, idle entries with CLAIM, or history.

use std::ops::Bound::{Excluded, Unbounded};

use super::member::{Member, one_more};
use super::{Call, Read, progress};
use crate::{Behaviour, Bug, Bytes, Expected, Fields, Id, Keyspace, Pending, Situation, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GroupOptions {
    pub name: Bytes,
    pub consumer: Bytes,
    pub acks: bool,
    pub claim_after: Option<i64>,
}

impl GroupOptions {
    pub fn show_up(&self, member: &mut Member, call: &mut Call) {
        member.show_up(call, self.acks.then_some(Bug::EmptyReadConsumerNotReplicated));
    }
}

pub fn new_entries(
    member: &mut Member,
    call: &mut Call,
    options: &GroupOptions,
    count: usize,
) -> Vec<Expected> {
    let entries = member.entries;
    if call.has(Behaviour::ActiveTime) || entries.top_id() > member.group.cursor {
        options.show_up(member, call);
    }
    let mut replies = match options.claim_after {
        Some(min_idle) => claim_idle(member, call, min_idle, count),
        None => Vec::new(),
    };
    let cursor = member.group.cursor;
    for entry @ (id, _) in call.first(count - replies.len(), entries.after(cursor)) {
        call.note(Situation::Delivered);
        call.note_if(member.group.pending().contains_key(&id), Situation::Redelivered);
        progress::pass(entries, member.group, call, id);
        if options.acks {
            member.take(call, id, call.now, 1);
        }
        replies.push(match options.claim_after {
            Some(_) => with_history(entry, Span::exact(0), 0),
            None => Expected::entry(entry),
        });
    }
    call.note_size(replies.len());
    if member.group.cursor != cursor {
        member.log_cursor(call, options.acks.then_some(Bug::EntriesReadNotReplicated));
    }
    replies
}

/// Takes over the rows that have been idle for long enough, longest first.
fn claim_idle(member: &mut Member, call: &mut Call, min_idle: i64, count: usize) -> Vec<Expected> {
    let entries = member.entries;
    let mut rows: Vec<(Id, Pending)> =
        member.group.pending().iter().map(|(id, row)| (*id, row.clone())).collect();
    rows.sort_by_key(|(_, row)| (row.owner.is_some(), row.delivered.low, row.turn));
    let in_doubt = |pair: &[(Id, Pending)]| {
        let (first, second) = (&pair[0].1, &pair[1].1);
        first.owner.is_some()
            && first.turn > second.turn
            && first.delivered.high >= second.delivered.low
    };
    if rows.windows(2).any(in_doubt) || (rows.len() > 1 && member.group.has_seen_clock_go_back) {
        call.trace.undecidable = Some("the clock does not show which delivery came first");
    }

    let mut replies = Vec::new();
    for (id, row) in rows {
        if replies.len() == count {
            break;
        }
        let idle = call.now - row.delivered;
        let wraps = idle.high < 0 && call.imitates(Bug::ClaimTakesFutureRows);
        let is_idle = wraps || call.is_idle(id, row.delivered, min_idle);

        call.note_if(row.owner.is_none(), Situation::Unowned);
        match entries.get(id) {
            Some(fields) if is_idle => {
                call.note(Situation::Claimed);
                replies.push(with_history(
                    (id, fields),
                    if wraps { idle } else { idle.not_negative() },
                    row.count,
                ));
                let count = one_more(call, row.count);
                member.take(call, id, call.now, count);
            }
            _ => drop(call.note_if(is_idle, Situation::DeletedEntry)),
        }
    }
    replies
}

/// Whether a waiting read with CLAIM has something to claim, or may have.
pub(crate) fn has_claimable(read: &Read, keys: &Keyspace, now: Span) -> bool {
    let Some(GroupOptions { name, claim_after: Some(min_idle), .. }) = &read.group else {
        return false;
    };
    read.keys().filter_map(|key| keys.get(key)).any(|stream| {
        let mut rows = stream.groups.get(name).into_iter().flat_map(|group| group.pending());
        rows.any(|(id, row)| {
            stream.entries.get(*id).is_some() && (now - row.delivered).high >= *min_idle
        })
    })
}

/// Whether a waiting group read would find new entries, as it does once its cursor is set back.
pub(crate) fn has_unread(read: &Read, keys: &Keyspace) -> bool {
    let mut streams = read.keys().filter_map(|key| keys.get(key));
    streams.any(|stream| {
        read.group
            .iter()
            .filter_map(|group| stream.groups.get(&group.name))
            .any(|group| stream.entries.top_id() > group.cursor)
    })
}

/// An entry with the idle time and delivery count that it had before this delivery.
fn with_history((id, fields): (Id, &Fields), idle: Span, count: i64) -> Expected {
    Expected::Row(vec![
        ("id", Expected::Id(id)),
        ("fields", Expected::Fields(fields.clone())),
        ("idle", Expected::Time(idle)),
        ("delivery-count", Expected::Int(count)),
    ])
}

/// Delivers the consumer's own pending entries again. Servers deliberately do not log this.
pub fn history(
    member: &mut Member,
    call: &mut Call,
    options: &GroupOptions,
    after: Id,
    count: usize,
) -> Vec<Expected> {
    call.note(Situation::History);
    options.show_up(member, call);
    let own = &member.group.consumers()[member.name].pending;
    let ids = call.first(count, own.range((Excluded(after), Unbounded)).copied());
    call.note_if(ids.is_empty(), Situation::NothingToRead);
    let redeliver = |id: Id| {
        let Some(fields) = member.entries.get(id) else {
            call.note(Situation::DeletedEntry);
            return Expected::Row(vec![("id", Expected::Id(id)), ("fields", Expected::NilArray)]);
        };
        let count = one_more(call, member.group.pending()[&id].count);
        member.group.assign(id, Some(member.name), call.now, count);
        Expected::entry((id, fields))
    };
    ids.into_iter().map(redeliver).collect()
}
