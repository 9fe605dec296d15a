//! XNACK: giving entries back to the group.

use super::Call;
use super::args::{Args, is};
use super::member::needed_group;
use crate::error::{Result, require};
use crate::{Error, Expected, Keyspace, Situation, Span};

pub fn xnack(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    const BAD_COUNT: &str = "ERR numids must be a positive integer";
    let key = args.next()?;
    let (entries, group) = needed_group(keys, call, key, args.next()?)?;
    let new_count: fn(i64) -> i64 = match args.next()? {
        mode if is(mode, "SILENT") => |count| (count - 1).max(0),
        mode if is(mode, "FAIL") => |count| count,
        mode if is(mode, "FATAL") => |_| i64::MAX,
        _ => return Err("ERR mode must be SILENT, FAIL, or FATAL".into()),
    };
    let (mut ids, mut retry_count, mut force) = (None, None, false);
    while !args.is_empty() {
        if args.keyword("IDS", 1) {
            let count = call.integer_or(args.next()?, BAD_COUNT)?;
            require((1..=i32::MAX.into()).contains(&count), BAD_COUNT)?;
            ids = Some(args.take(count as usize).ok_or("ERR number of IDs doesn't match numids")?);
        } else if args.option(call, Situation::Retrycount, 1) {
            retry_count = Some(call.integer(args.next()?)?);
            require(retry_count >= Some(0), "ERR Invalid RETRYCOUNT value, must be >= 0")?;
        } else if args.option(call, Situation::Force, 0) {
            force = true;
        } else {
            return Err(Error::with("ERR Unrecognized XNACK option '{}'", &[args.next()?]));
        }
    }

    let mut released = 0;
    for id in call.ids(ids.ok_or("ERR syntax error, expected IDS keyword")?)? {
        let row = group.pending().get(&id);
        call.note_if(row.is_none(), Situation::NotPending);
        call.note_if(row.is_some_and(|row| row.owner.is_none()), Situation::Unowned);
        let forced = (force && entries.get(id).is_some()).then_some(0);
        if let Some(count) = row.map(|row| row.count).or(forced) {
            group.assign(id, None, Span::exact(0), retry_count.unwrap_or(new_count(count)));
            released += 1;
        }
    }
    call.note_size(released);
    if released > 0 {
        call.stir(key);
        call.log_verbatim(None);
    }
    Ok(Expected::count(released))
}
