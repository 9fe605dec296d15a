//! Which recoveries a server allows.

use enumset::EnumSet;
use itertools::Itertools;
use streamcheck_model::{Recovery, Reply};

use super::scratch::add_entry;
use crate::Result;
use crate::plan::EPOCH_MS;
use crate::server::hold::Server;
use crate::server::link::Answer;
use crate::server::replies::{is_ok, says};

/// The commands that restarts and failovers use, each in a form that is too long or too short to run.
const NEEDS: [(&[&str], &[Recovery]); 5] = [
    (&["SAVE", "?"], &[Recovery::Rdb]),
    (&["BGREWRITEAOF", "?"], &[Recovery::AofRewrite]),
    (&["CONFIG", "SET"], &[Recovery::Aof, Recovery::AofRewrite, Recovery::Replica]),
    (&["REPLICAOF"], &[Recovery::Replica]),
    (&["PSYNC"], &[Recovery::Replica]),
];

pub fn of(
    server: &mut Server,
    is_managed: bool,
    notes: &mut Vec<String>,
) -> Result<EnumSet<Recovery>> {
    if server.capabilities.in_process {
        // The cheapest is asked about last, since a backend stays prepared for it.
        let host = &mut server.link.host;
        return Ok(Recovery::all()
            .rev()
            .filter(|&kind| host.prepare(kind, EPOCH_MS).is_ok())
            .collect());
    }
    let mut allowed = if is_managed { EnumSet::all() } else { Recovery::Dump.into() };
    if !can_dump(server)? {
        allowed.remove(Recovery::Dump);
    }
    for &(words, kinds) in if is_managed { &NEEDS[..] } else { &[] } {
        if server
            .probe(words, |reply| says(reply, &["wrong number of arguments"]))?
            .given()
            .is_none()
        {
            allowed.remove_all(kinds.iter().copied().collect());
            let (command, kinds) = (words[0], kinds.iter().map(|kind| kind.name()).join(", "));
            notes.push(format!(
                "The server has no {command}, so these recoveries were not tested: {kinds}."
            ));
        }
    }
    Ok(allowed)
}

fn can_dump(server: &mut Server) -> Result<bool> {
    let key = server.scratch_key();
    if add_entry(server, &key)?.is_none() {
        return Ok(false);
    }
    // WRONGTYPE is how some servers say that they dump no streams.
    let is_right = |reply: &Reply| matches!(reply, Reply::Bulk(_)) || says(reply, &["wrongtype"]);
    let Answer::Given(Reply::Bulk(payload)) = server.probe(&[&b"DUMP"[..], &key], is_right)? else {
        return Ok(false);
    };
    let restore = [&b"RESTORE"[..], &key, b"0", &payload, b"REPLACE"];
    Ok(server.probe(&restore, is_ok)?.given().is_some())
}
