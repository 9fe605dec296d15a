//! XINFO.

use super::member::existing_group;
use super::{Call, progress, subcommand};
use crate::error::{NO_SUCH_KEY, Result};
use crate::syntax::{Keyword, Request};
use crate::{Behaviour, Bytes, Consumer, Expected, Group, Keyspace, Situation, Span, Stream};

type Record = Vec<(&'static str, Expected)>;

const DEFAULT_FULL_COUNT: usize = 10;

pub fn stream(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let stream = call.view(keys, key)?.ok_or(NO_SUCH_KEY)?;
    call.note_if(stream.entries.is_empty(), Situation::EmptyStream);
    let mut record = header(stream, call);
    if request.after_head().is_empty() {
        let entry = |entry: Option<_>| entry.map_or(Expected::NilBulk, Expected::entry);
        record.extend([
            ("groups", Expected::count(stream.groups.len())),
            ("first-entry", entry(stream.entries().next())),
            ("last-entry", entry(stream.entries().next_back())),
        ]);
        return Ok(Expected::Record(record));
    }

    if !request.has(Keyword::Full) || !request.tail().is_empty() {
        return Err(subcommand::malformed(call));
    }
    let mut count = DEFAULT_FULL_COUNT;
    for clause in request.clauses() {
        if call.option(&clause) == Some(Keyword::Count) {
            count = match call.integer(clause.value())? {
                ..0 => DEFAULT_FULL_COUNT,
                0 => usize::MAX,
                count => count as usize,
            };
        }
    }
    let entries = call.first(count, stream.entries().map(Expected::entry));
    let groups =
        stream.groups.iter().map(|(name, group)| full_group(stream, name, group, call, count));
    record.extend([("entries", Expected::List(entries)), ("groups", Expected::list(groups))]);
    Ok(Expected::Record(record))
}

pub fn groups(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let stream = call.view(keys, key)?.ok_or(NO_SUCH_KEY)?;
    Ok(Expected::list(stream.groups.iter().map(|(name, group)| {
        let mut record = Record::with_capacity(6);
        record.extend([
            ("name", Expected::Bulk(name.clone())),
            ("consumers", Expected::count(group.consumers().len())),
            ("pending", Expected::count(group.pending().len())),
        ]);
        add_progress(&mut record, stream, group, call);
        Expected::Record(record)
    })))
}

pub fn consumers(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name] = request.head()?;
    let stream = call.stream(keys, key)?.ok_or(NO_SUCH_KEY)?;
    let (_, group) = existing_group(stream, call, key, name)?;
    Ok(Expected::list(group.consumers().iter().map(|(name, consumer)| {
        let mut record = vec![
            ("name", Expected::Bulk(name.clone())),
            ("pending", Expected::count(consumer.pending.len())),
            ("idle", Expected::Time((call.now - consumer.seen).not_negative())),
        ];
        if call.has(Behaviour::ActiveTime) {
            record
                .push(("inactive", time_or_never(consumer.active.map(|active| call.now - active))));
        }
        Expected::Record(record)
    })))
}

pub fn help(_: &mut Keyspace, _: &mut Call, _: &Request) -> Result<Expected> {
    Ok(Expected::Help(&[
        "XINFO STREAM key [FULL [COUNT n]]",
        "XINFO GROUPS key",
        "XINFO CONSUMERS key group",
    ]))
}

fn header(stream: &Stream, call: &Call) -> Record {
    let (entries, idempotency) = (&stream.entries, &stream.idempotency);
    let nodes = entries.nodes.iter().len() as i64;
    let mut record = Record::with_capacity(16);
    record.extend([
        ("length", Expected::count(entries.len())),
        ("radix-tree-keys", Expected::AnySize(nodes)),
        ("radix-tree-nodes", Expected::AnySize(nodes + 1)),
        ("last-generated-id", Expected::Id(entries.last_id)),
    ]);
    if call.has(Behaviour::Counters) {
        record.extend([
            ("max-deleted-entry-id", Expected::Id(entries.max_deleted_id)),
            ("entries-added", Expected::Int(entries.added)),
            ("recorded-first-entry-id", Expected::Id(entries.first_id())),
        ]);
    }
    if call.has(Behaviour::Idempotency) {
        record.extend([
            ("idmp-duration", Expected::Int(idempotency.duration_s)),
            ("idmp-maxsize", Expected::Int(idempotency.max_size)),
            ("pids-tracked", Expected::count(idempotency.producers.len())),
            ("iids-tracked", Expected::count(idempotency.tracked())),
            ("iids-added", Expected::Int(idempotency.added)),
            ("iids-duplicates", Expected::Int(idempotency.duplicates)),
        ]);
    }
    record
}

fn add_progress(record: &mut Record, stream: &Stream, group: &Group, call: &mut Call) {
    record.push(("last-delivered-id", Expected::Id(group.cursor)));
    if call.has(Behaviour::Counters) {
        let known = |value: Option<i64>| value.map_or(Expected::NilBulk, Expected::Int);
        record.push(("entries-read", known(group.entries_read)));
        record.push(("lag", known(progress::lag(&stream.entries, group, call))));
    }
}

fn full_group(
    stream: &Stream,
    name: &Bytes,
    group: &Group,
    call: &mut Call,
    count: usize,
) -> Expected {
    let mut record = Record::with_capacity(8);
    record.push(("name", Expected::Bulk(name.clone())));
    add_progress(&mut record, stream, group, call);
    record.push(("pel-count", Expected::count(group.pending().len())));
    if call.has(Behaviour::Nack) {
        let unowned = group.pending().values().filter(|row| row.owner.is_none());
        record.push(("nacked-count", Expected::count(unowned.count())));
    }
    let rows = call.first(count, group.pending().iter()).into_iter().map(|(id, row)| {
        Expected::Row(vec![
            ("id", Expected::Id(*id)),
            ("owner", Expected::Bulk(row.owner.clone().unwrap_or_default())),
            ("delivery-time", Expected::Time(row.delivered)),
            ("delivery-count", Expected::Int(row.count)),
        ])
    });
    let consumers =
        group.consumers().iter().map(|(name, own)| full_consumer(group, name, own, call, count));
    record.extend([("pending", Expected::list(rows)), ("consumers", Expected::list(consumers))]);
    Expected::Record(record)
}

fn full_consumer(
    group: &Group,
    name: &Bytes,
    consumer: &Consumer,
    call: &Call,
    count: usize,
) -> Expected {
    let mut record = Record::with_capacity(5);
    record.extend([
        ("name", Expected::Bulk(name.clone())),
        ("seen-time", Expected::Time(consumer.seen)),
    ]);
    if call.has(Behaviour::ActiveTime) {
        record.push(("active-time", time_or_never(consumer.active)));
    }
    let rows = consumer.pending.iter().take(count).map(|id| {
        let row = &group.pending()[id];
        Expected::Row(vec![
            ("id", Expected::Id(*id)),
            ("delivery-time", Expected::Time(row.delivered)),
            ("delivery-count", Expected::Int(row.count)),
        ])
    });
    record.extend([
        ("pel-count", Expected::count(consumer.pending.len())),
        ("pending", Expected::list(rows)),
    ]);
    Expected::Record(record)
}

fn time_or_never(time: Option<Span>) -> Expected {
    Expected::Time(time.unwrap_or(Span::exact(-1)))
}
