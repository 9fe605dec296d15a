//! FLUSHDB, SWAPDB and MOVE.

use std::collections::BTreeSet;

use super::Call;
use super::keys::{SAME_OBJECT, put_elsewhere, take};
use crate::error::{Result, SYNTAX, require};
use crate::syntax::{Request, spells};
use crate::{Bytes, Expected, Keyspace, Situation};

pub fn flushdb(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let is_mode = |word: &Bytes| spells(word, "ASYNC") || spells(word, "SYNC");
    require(request.tail().len() < 2 && request.tail().iter().all(is_mode), SYNTAX)?;
    for key in Vec::from_iter(keys.values.keys().cloned()) {
        take(keys, call, &key);
    }
    call.log_verbatim(None);
    Ok(Expected::OK)
}

pub fn swapdb(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [first, second] = request.head()?;
    let first = call.database(first).map_err(|_| "ERR invalid first DB index")?;
    let second = call.database(second).map_err(|_| "ERR invalid second DB index")?;
    if first == second {
        return Ok(Expected::OK);
    }
    let number = first.max(second);
    let mut other = keys.others.remove(&number).unwrap_or_default();
    for key in BTreeSet::from_iter(keys.values.keys().chain(other.values.keys())) {
        call.touch(key, Situation::WatchedKey);
        if keys.get(key).or(other.get(key)).is_some() {
            call.stir(key);
        }
    }
    std::mem::swap(&mut keys.values, &mut other.values);
    std::mem::swap(&mut keys.deadlines, &mut other.deadlines);
    keys.others.insert(number, other);
    call.log_verbatim(None);
    Ok(Expected::OK)
}

pub fn move_key(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, number] = request.head()?;
    let number = call.database(number)?;
    require(number != 0, SAME_OBJECT)?;
    let is_free = !keys.database(number).values.contains_key(key);
    let Some(held) = is_free.then(|| take(keys, call, key)).flatten() else {
        return Ok(Expected::Int(0));
    };
    put_elsewhere(keys.database(number), call, key, held);
    Ok(Expected::Int(1))
}
