//! Going on from the bookkeeping that a server shows, where that differs from the model's.

use super::Model;
use crate::{Bytes, Command, Group, Id, Reply, Span, Stream};

impl Model {
    /// Takes over the counters, times and consumers that a server gave in its `reply` to a read of
    /// the state: XPENDING with a range, or XINFO. Entries, cursors and who holds what stay as they
    /// are. A fault is then blamed on the step that made it, and not on each that follows.
    pub fn adopt(&mut self, read: &[Bytes], reply: &Reply, now: Span) {
        let Some(command) = Command::identify(read) else { return };
        let [key, rest @ ..] = &read[command.key_positions(read).start..] else { return };
        let Ok(Some(stream)) = self.keys.stream(key) else { return };
        match (command, rest.first().and_then(|name| stream.groups.get_mut(name))) {
            (Command::XinfoStream, _) => adopt_counters(stream, reply),
            (Command::XinfoGroups, _) => adopt_progress(stream, reply.items()),
            (Command::XinfoConsumers, Some(group)) => adopt_consumers(group, reply.items(), now),
            (Command::Xpending, Some(group)) => adopt_rows(group, reply.items(), now),
            _ => {}
        }
    }
}

fn adopt_counters(stream: &mut Stream, info: &Reply) {
    if let Some(added) = info.field("entries-added").and_then(Reply::int) {
        stream.entries.added = added;
    }
    if let Some(id) = info.field("max-deleted-entry-id").and_then(|id| Id::parse(id.text()?)) {
        stream.entries.max_deleted_id = id;
    }
}

fn adopt_progress(stream: &mut Stream, listed: &[Reply]) {
    for info in listed {
        if let Some(group) = name_in(info).and_then(|name| stream.groups.get_mut(name))
            && let Some(read) = info.field("entries-read")
        {
            group.entries_read = read.int();
        }
    }
}

fn adopt_consumers(group: &mut Group, listed: &[Reply], now: Span) {
    let is_listed = |name: &Bytes| listed.iter().any(|info| name_in(info) == Some(name));
    let gone =
        group.consumers().iter().filter(|(name, own)| own.pending.is_empty() && !is_listed(name));
    for name in Vec::from_iter(gone.map(|(name, _)| name.clone())) {
        group.remove_consumer(&name);
    }
    for (info, name) in listed.iter().filter_map(|info| Some((info, name_in(info)?))) {
        group.add_consumer(name, now);
        let Some(consumer) = group.consumer_mut(name) else { continue };
        if let Some(idle) = info.field("idle").and_then(Reply::int) {
            consumer.seen = since(consumer.seen, idle, now);
        }
        match info.field("inactive").and_then(Reply::int) {
            Some(-1) => consumer.active = None,
            Some(ago) => consumer.active = Some(since(consumer.active.unwrap_or(now), ago, now)),
            None => {}
        }
    }
}

fn adopt_rows(group: &mut Group, listed: &[Reply], now: Span) {
    for row in listed {
        if let [Reply::Bulk(id), _, Reply::Int(idle), Reply::Int(count)] = row.items()
            && let Some((id, own)) =
                Id::parse(id).and_then(|id| Some((id, group.pending().get(&id)?.clone())))
        {
            let delivered =
                if own.owner.is_some() { since(own.delivered, *idle, now) } else { own.delivered };
            if (delivered, *count) != (own.delivered, own.count) {
                group.assign(id, own.owner.as_ref(), delivered, *count);
            }
        }
    }
}

fn name_in(info: &Reply) -> Option<&Bytes> {
    info.field("name")?.text()
}

/// The time that lies `ago` before `now`. The model's `own` stays if it fits, since it may be sharper.
fn since(own: Span, ago: i64, now: Span) -> Span {
    let fits = (now - own).contains(ago) || (now - own).not_negative().contains(ago);
    if fits { own } else { now - Span::exact(ago.clamp(Span::ANY.low, Span::ANY.high)) }
}
