//! The general commands that create, move, replace and remove streams.

use std::sync::Arc;

use super::Call;
use crate::error::{NO_SUCH_KEY, Result, SYNTAX, require};
use crate::state::Held;
use crate::syntax::{Keyword, Request};
use crate::{Behaviour, Bytes, Expected, Group, Keyspace, Situation, Value};

pub const SAME_OBJECT: &str = "ERR source and destination objects are the same";

pub fn del(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    call.note_if(request.list().len() > 1, Situation::SeveralKeys);
    let deleted = request.list().iter().filter_map(|key| take(keys, call, key)).count();
    if deleted > 0 {
        call.log_verbatim(None);
    }
    Ok(Expected::count(deleted))
}

pub fn exists(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    call.note_if(request.list().len() > 1, Situation::SeveralKeys);
    Ok(Expected::count(request.list().iter().filter(|key| keys.values.contains_key(*key)).count()))
}

pub fn type_of(keys: &mut Keyspace, _: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    Ok(Expected::Status(match keys.values.get(key) {
        Some(Value::Stream(_)) => "stream",
        Some(Value::String) => "string",
        None => "none",
    }))
}

pub fn set(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, _] = request.head()?;
    put(keys, call, key, (Value::String, None));
    Ok(Expected::OK)
}

pub fn rename(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [from, to] = request.head()?;
    let mut held = keys.held(from).ok_or(NO_SUCH_KEY)?;
    if call.note_if(from == to, Situation::RepeatedKey) {
        return Ok(Expected::OK);
    }
    if let Value::Stream(stream) = &mut held.0 {
        Arc::make_mut(stream).idempotency.renamed = true;
    }
    // The readers of the new key are served first.
    put(keys, call, to, held);
    take(keys, call, from);
    Ok(Expected::OK)
}

pub fn copy(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [from, to] = request.head()?;
    let mut database = 0;
    for clause in request.clauses() {
        match call.option(&clause) {
            Some(Keyword::Db) => database = call.database(clause.value())?,
            keyword => require(keyword == Some(Keyword::Replace), SYNTAX)?,
        }
    }
    require(from != to || database != 0, SAME_OBJECT)?;
    if keys.database(database).values.contains_key(to) && !request.has(Keyword::Replace) {
        return Ok(Expected::Int(0));
    }
    let Some(mut copy) = keys.held(from) else { return Ok(Expected::Int(0)) };
    if let Value::Stream(stream) = &mut copy.0
        && !call.has(Behaviour::CopyKeepsTies)
    {
        Arc::make_mut(stream).groups.values_mut().for_each(Group::forget_turns);
    }
    match database {
        0 => put(keys, call, to, copy),
        _ => put_elsewhere(keys.database(database), call, to, copy),
    }
    Ok(Expected::Int(1))
}

/// Removes a key, and tells those who watch it or wait for it.
pub fn take(keys: &mut Keyspace, call: &mut Call, key: &Bytes) -> Option<Held> {
    call.trace.expired.remove(key);
    let held = keys.remove(key)?;
    if let Value::Stream(_) = held.0 {
        call.stir(key);
    }
    call.touch(key, Situation::WatchedKey);
    Some(held)
}

fn put(keys: &mut Keyspace, call: &mut Call, key: &Bytes, held: Held) {
    let old = take(keys, call, key);
    call.note_if(old.is_some(), Situation::Overwritten);
    if let Value::Stream(stream) = &held.0 {
        call.stir(key);
        if stream.idempotency.has_idle_producer() {
            call.trace.undecidable = Some("a producer with no records may be swept at any moment");
        }
    }
    call.touch(key, Situation::WatchedKey);
    keys.insert(key, held);
    call.log_verbatim(None);
}

/// No client watches a key of another database, or waits for one.
pub fn put_elsewhere(database: &mut Keyspace, call: &mut Call, key: &Bytes, held: Held) {
    call.note_if(database.remove(key).is_some(), Situation::Overwritten);
    database.insert(key, held);
    call.log_verbatim(None);
}
