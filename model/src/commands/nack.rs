//! XNACK: giving entries back to the group.

use super::Call;
use super::member::needed_group;
use crate::error::{Result, require};
use crate::syntax::{Keyword, Request};
use crate::{Error, Expected, Keyspace, Situation, Span};

pub fn xnack(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    const BAD_COUNT: &str = "ERR numids must be a positive integer";
    let [key, name, mode] = request.head()?;
    let (entries, group) = needed_group(keys, call, key, name)?;
    call.note_case(mode);
    let new_count: fn(i64) -> i64 = match () {
        () if Keyword::Silent.is(mode) => |count| (count - 1).max(0),
        () if Keyword::Fail.is(mode) => |count| count,
        () if Keyword::Fatal.is(mode) => |_| i64::MAX,
        () => return Err("ERR mode must be SILENT, FAIL, or FATAL".into()),
    };
    let (mut ids, mut retry_count, mut force) = (None, None, false);
    for clause in request.clauses() {
        match (call.option(&clause), clause.values) {
            (Some(Keyword::Ids), [count, listed @ ..]) => {
                let count = call.integer_or(count, BAD_COUNT)?;
                require((1..=i32::MAX.into()).contains(&count), BAD_COUNT)?;
                require(count == listed.len() as i64, "ERR number of IDs doesn't match numids")?;
                ids = Some(listed);
            }
            (Some(Keyword::Retrycount), [count]) => {
                retry_count = Some(call.integer(count)?);
                require(retry_count >= Some(0), "ERR Invalid RETRYCOUNT value, must be >= 0")?;
            }
            (Some(Keyword::Force), _) => force = true,
            _ => return Err(Error::with("ERR Unrecognized XNACK option '{}'", &[clause.word])),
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
