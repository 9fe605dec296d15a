//! The one recovery that needs nothing but a connection.

use streamcheck_model::Reply;

use crate::net::Connection;
use crate::text::show;

/// Replaces each key that exists by what DUMP makes of it.
pub fn dump_and_restore(connection: &mut Connection, keys: &[Vec<u8>]) -> Result<(), String> {
    keys.iter().for_each(|key| connection.queue(&[&b"DUMP"[..], key]));
    let payloads = keys.iter().map(|_| reply(connection, "DUMP")).collect::<Result<Vec<_>, _>>()?;
    let dumped = Vec::from_iter(
        keys.iter().zip(&payloads).filter_map(|(key, payload)| Some((key, payload.text()?))),
    );
    for (key, payload) in &dumped {
        connection.queue(&[&b"RESTORE"[..], key, b"0", payload, b"REPLACE"]);
    }
    dumped.iter().try_for_each(|_| reply(connection, "RESTORE").map(drop))
}

fn reply(connection: &mut Connection, command: &str) -> Result<Reply, String> {
    match connection.reply() {
        Ok(error @ Reply::Error(_)) => Err(format!("{command} gave {}", show(&error))),
        reply => reply.map_err(|broken| format!("{command}: {broken}")),
    }
}
