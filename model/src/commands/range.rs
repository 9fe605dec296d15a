//! XLEN, XRANGE and XREVRANGE.

use super::Call;
use crate::error::{Result, SYNTAX, require};
use crate::syntax::{Keyword, Request};
use crate::{Expected, Keyspace, Situation};

pub fn xlen(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    Ok(Expected::count(call.view(keys, key)?.map_or(0, |stream| stream.length())))
}

pub fn xrange(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    range(keys, call, request, false)
}

pub fn xrevrange(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    range(keys, call, request, true)
}

fn range(
    keys: &mut Keyspace,
    call: &mut Call,
    request: &Request,
    reverse: bool,
) -> Result<Expected> {
    let [key, from, to] = request.head()?;
    let (start, end) = if reverse { (to, from) } else { (from, to) };
    let (start, end) = (call.start(start)?, call.end(end)?);
    let mut count = usize::MAX;
    for clause in request.clauses() {
        require(call.option(&clause) == Some(Keyword::Count), SYNTAX)?;
        count = call.count(clause.value())?;
    }

    let Some(stream) = call.view(keys, key)? else { return Ok(Expected::list([])) };
    call.note_if(start > end, Situation::ReversedRange);
    let entries = stream.entries.between(start, end).map(Expected::entry);
    Ok(match (count, reverse) {
        (0, _) => Expected::NilArray,
        (_, false) => Expected::List(call.first(count, entries)),
        (_, true) => Expected::List(call.first(count, entries.rev())),
    })
}
