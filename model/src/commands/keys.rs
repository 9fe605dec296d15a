//! The general commands that create, move, replace and remove streams.

use std::sync::Arc;

use super::Call;
use crate::error::{NO_SUCH_KEY, Result, SYNTAX, require};
use crate::syntax::{Keyword, Request};
use crate::{Behaviour, Bytes, Expected, Group, Keyspace, Situation, Value};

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
    put(keys, call, key, Value::String);
    Ok(Expected::OK)
}

pub fn rename(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [from, to] = request.head()?;
    let mut value = keys.values.remove(from).ok_or(NO_SUCH_KEY)?;
    if call.note_if(from == to, Situation::RepeatedKey) {
        keys.values.insert(to.clone(), value);
        return Ok(Expected::OK);
    }
    let is_stream = if let Value::Stream(stream) = &mut value {
        Arc::make_mut(stream).idempotency.renamed = true;
        true
    } else {
        false
    };
    put(keys, call, to, value);
    if is_stream {
        call.stir(from);
    }
    Ok(Expected::OK)
}

pub fn copy(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [from, to] = request.head()?;
    for clause in request.clauses() {
        require(call.option(&clause) == Some(Keyword::Replace), SYNTAX)?;
    }
    require(from != to, "ERR source and destination objects are the same")?;
    if keys.values.contains_key(to) && !request.has(Keyword::Replace) {
        return Ok(Expected::Int(0));
    }
    let Some(mut copy) = keys.values.get(from).cloned() else { return Ok(Expected::Int(0)) };
    if let Value::Stream(stream) = &mut copy
        && !call.has(Behaviour::CopyKeepsTies)
    {
        Arc::make_mut(stream).groups.values_mut().for_each(Group::forget_turns);
    }
    put(keys, call, to, copy);
    Ok(Expected::Int(1))
}

fn take(keys: &mut Keyspace, call: &mut Call, key: &Bytes) -> Option<Value> {
    let value = keys.values.remove(key);
    if let Some(Value::Stream(_)) = value {
        call.stir(key);
    }
    value
}

fn put(keys: &mut Keyspace, call: &mut Call, key: &Bytes, value: Value) {
    let old = take(keys, call, key);
    call.note_if(old.is_some(), Situation::Overwritten);
    if let Value::Stream(stream) = &value {
        call.stir(key);
        if stream.idempotency.has_idle_producer() {
            call.trace.undecidable = Some("a producer with no records may be swept at any moment");
        }
    }
    keys.values.insert(key.clone(), value);
    call.log_verbatim(None);
}
