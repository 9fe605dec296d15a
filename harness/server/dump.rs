//! The one recovery that needs nothing but a connection.

use streamcheck_model::{Reply, digits};

use crate::net::Connection;
use crate::text::show;

/// Replaces each key that exists by what DUMP makes of it. That holds no time to live, so on a
/// server that `has_expiry` it is carried over by hand, as MIGRATE does.
pub fn dump_and_restore(
    connection: &mut Connection,
    keys: &[Vec<u8>],
    has_expiry: bool,
) -> Result<(), String> {
    let mut ask_each = |command: &str| {
        keys.iter().for_each(|key| connection.queue(&[command.as_bytes(), key]));
        keys.iter().map(|_| reply(connection, command)).collect::<Result<Vec<_>, _>>()
    };
    let payloads = ask_each("DUMP")?;
    let lifetimes = if has_expiry { ask_each("PTTL")? } else { Vec::new() };
    let mut restored = 0;
    for (index, (key, payload)) in keys.iter().zip(&payloads).enumerate() {
        let Some(payload) = payload.text() else { continue };
        let ms = digits(lifetimes.get(index).and_then(Reply::int).unwrap_or(0).max(0));
        connection.queue(&[&b"RESTORE"[..], key, &ms, payload, b"REPLACE"]);
        restored += 1;
    }
    (0..restored).try_for_each(|_| reply(connection, "RESTORE").map(drop))
}

fn reply(connection: &mut Connection, command: &str) -> Result<Reply, String> {
    match connection.reply() {
        Ok(error @ Reply::Error(_)) => Err(format!("{command} gave {}", show(&error))),
        reply => reply.map_err(|broken| format!("{command}: {broken}")),
    }
}
