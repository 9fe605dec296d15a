//! A key's time to live: EXPIRE and its three sisters, PERSIST, TTL and PTTL.

use super::Call;
use crate::error::Result;
use crate::syntax::Request;
use crate::{Bytes, Command, Expected, Keyspace, Situation, Span, Value, word};

pub(crate) const MAY_HAVE_EXPIRED: &str = "the clock does not show whether a key has expired";

/// Some 9,000 years. Past that, servers differ in where their arithmetic ends.
const FURTHEST_MS: u64 = 1 << 48;

pub fn expire(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    use Command::*;
    let ([key, time], command) = (request.head()?, request.command());
    let unit_ms = if matches!(command, Expire | Expireat) { 1000 } else { 1 };
    // A time of day is a large number by nature, which is not worth noting.
    let before = call.trace.situations;
    let ms = call.integer(time)?.saturating_mul(unit_ms);
    call.trace.situations = before;
    if ms.unsigned_abs() > FURTHEST_MS {
        call.trace.undecidable = Some("servers differ in how far ahead a key can expire");
    }
    if call.note_if(!keys.values.contains_key(key), Situation::MissingKey) {
        return Ok(Expected::Int(0));
    }
    let (deadline, is_past) = match command {
        Expire | Pexpire => (call.now + Span::exact(ms), ms <= 0),
        _ => (Span::exact(ms), ms <= call.now.low),
    };
    if is_past {
        remove_expired(keys, call, key);
    } else {
        keys.deadlines.insert(key.clone(), deadline);
        call.touch(key, Situation::WatchedKey);
    }
    Ok(Expected::Int(1))
}

pub fn persist(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let was_volatile = keys.deadlines.remove(key).is_some();
    if was_volatile {
        call.touch(key, Situation::WatchedKey);
    }
    Ok(Expected::flag(was_volatile))
}

pub fn ttl(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let Some(&deadline) = keys.deadlines.get(key) else {
        return Ok(Expected::Int(if keys.values.contains_key(key) { -1 } else { -2 }));
    };
    let left = (deadline - call.now).not_negative();
    let nearest_second = |ms: i64| ms.saturating_add(500) / 1000;
    Ok(Expected::Time(match request.command() {
        Command::Pttl => left,
        _ => Span { low: nearest_second(left.low), high: nearest_second(left.high) },
    }))
}

/// The key goes with all that it holds, and reaches the log as a DEL.
pub(crate) fn remove_expired(keys: &mut Keyspace, call: &mut Call, key: &Bytes) {
    if let Some((Value::Stream(_), _)) = keys.remove(key) {
        call.stir(key);
    }
    call.note(Situation::KeyExpired);
    call.touch(key, Situation::KeyExpired);
    call.log(call.now, None, || vec![word("DEL"), key.clone()]);
}
