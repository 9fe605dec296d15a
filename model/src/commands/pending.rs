//! XACK and XPENDING.

use super::Call;
use super::member::{find_group, needed_group};
use crate::error::{Result, SYNTAX, require};
use crate::syntax::{Keyword, Request};
use crate::{Expected, Group, Id, Keyspace, Situation, Span, digits};

pub fn xack(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name] = request.head()?;
    let Some((entries, group)) = find_group(keys, call, key, name)? else {
        return Ok(Expected::Int(0));
    };
    let mut ids = call.ids(request.list())?;
    ids.retain(|&id| group.remove(id));
    call.note_if(ids.iter().any(|&id| entries.get(id).is_none()), Situation::DeletedEntry);
    call.note_size(ids.len());
    if call.note_if(!ids.is_empty(), Situation::Acknowledged) {
        call.log_verbatim(None);
    }
    Ok(Expected::count(ids.len()))
}

pub fn xpending(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name] = request.head()?;
    if request.after_head().is_empty() {
        let (_, group) = needed_group(keys, call, key, name)?;
        call.note_size(group.pending().len());
        return Ok(summary(group));
    }
    call.note(Situation::Range);
    require((3..=6).contains(&request.after_head().len()), SYNTAX)?;
    let min_idle = match request.option(Keyword::Idle) {
        Some(clause) if call.option(&clause).is_some() => call.integer(clause.value())?,
        _ => 0,
    };
    let [start, end, count, rest @ ..] = request.tail() else { return Err(SYNTAX.into()) };
    let (count, start, end) = (call.count(count)?, call.start(start)?, call.end(end)?);
    let consumer = rest.first().map(|name| call.name(name));
    call.note_if(consumer.is_some(), Situation::OneConsumer);

    let (_, group) = needed_group(keys, call, key, name)?;
    let mut ids: Box<dyn Iterator<Item = &Id>> = match consumer
        .map(|name| group.consumers().get(name))
    {
        _ if call.note_if(start > end, Situation::ReversedRange) => Box::new(std::iter::empty()),
        Some(Some(consumer)) => Box::new(consumer.pending.range(start..=end)),
        Some(None) => {
            call.note(Situation::MissingConsumer);
            Box::new(std::iter::empty())
        }
        None => Box::new(group.pending().range(start..=end).map(|(id, _)| id)),
    };
    let rows = ids.by_ref().filter_map(|&id| {
        let row = &group.pending()[&id];
        let idle = match row.owner {
            None => Span::exact(-1),
            Some(_) if call.is_idle(id, row.delivered, min_idle) => {
                (call.now - row.delivered).not_negative()
            }
            Some(_) => return None,
        };
        Some(Expected::Row(vec![
            ("id", Expected::Id(id)),
            ("owner", Expected::Bulk(row.owner.clone().unwrap_or_default())),
            ("idle", Expected::Time(idle)),
            ("delivery-count", Expected::Int(row.count)),
        ]))
    });
    let rows = Vec::from_iter(rows.take(count));
    call.note_size(rows.len());
    let is_due = |id| min_idle <= 0 || (call.now - group.pending()[id].delivered).low >= min_idle;
    call.note_if(ids.any(is_due), Situation::CutShort);
    Ok(Expected::List(rows))
}

fn summary(group: &Group) -> Expected {
    let pending = group.pending();
    let id = |id: Option<&Id>| id.map_or(Expected::NilBulk, |id| Expected::Id(*id));
    let holders = group.consumers().iter().filter(|(_, consumer)| !consumer.pending.is_empty());
    let totals = holders.map(|(name, consumer)| {
        let total = Expected::Bulk(digits(consumer.pending.len()));
        Expected::Row(vec![("name", Expected::Bulk(name.clone())), ("total", total)])
    });
    Expected::Row(vec![
        ("total", Expected::count(pending.len())),
        ("lowest", id(pending.keys().next())),
        ("highest", id(pending.keys().next_back())),
        ("consumers", if pending.is_empty() { Expected::NilArray } else { Expected::list(totals) }),
    ])
}
