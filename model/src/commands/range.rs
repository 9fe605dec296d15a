//! XLEN, XRANGE and XREVRANGE.

use super::Call;
use super::args::Args;
use crate::error::{Result, SYNTAX, require};
use crate::{Expected, Keyspace, Situation};

pub fn xlen(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    Ok(Expected::count(call.stream(keys, args.next()?)?.map_or(0, |stream| stream.length())))
}

pub fn xrange(keys: &mut Keyspace, call: &mut Call, args: Args) -> Result<Expected> {
    range(keys, call, args, false)
}

pub fn xrevrange(keys: &mut Keyspace, call: &mut Call, args: Args) -> Result<Expected> {
    range(keys, call, args, true)
}

fn range(keys: &mut Keyspace, call: &mut Call, mut args: Args, reverse: bool) -> Result<Expected> {
    let (key, from, to) = (args.next()?, args.next()?, args.next()?);
    let (start, end) = if reverse { (to, from) } else { (from, to) };
    let (start, end) = (call.start(start)?, call.end(end)?);
    let mut count = usize::MAX;
    while !args.is_empty() {
        require(args.option(call, Situation::Count, 1), SYNTAX)?;
        count = call.count(args.next()?)?;
    }

    let Some(stream) = call.stream(keys, key)? else { return Ok(Expected::list([])) };
    call.note_if(start > end, Situation::ReversedRange);
    let entries = stream.entries.between(start, end).map(Expected::entry);
    Ok(match (count, reverse) {
        (0, _) => Expected::NilArray,
        (_, false) => Expected::List(call.first(count, entries)),
        (_, true) => Expected::List(call.first(count, entries.rev())),
    })
}
