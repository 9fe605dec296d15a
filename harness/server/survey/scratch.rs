//! The streams on which a survey tries things.

use streamcheck_model::{Id, Reply};

use crate::Result;
use crate::server::hold::Server;
use crate::server::link::Answer;
use crate::server::replies::refusal;

/// Such a write is where a replica, a cluster or a denied key shows.
pub fn add_entry(server: &mut Server, key: &[u8]) -> Result<Option<Id>> {
    let id_of = |reply: &Reply| Id::parse(reply.text()?);
    let words = [&b"XADD"[..], key, b"*", b"f", b"v"];
    let added = match server.probe(&words, |reply| id_of(reply).is_some()) {
        Ok(Answer::Absent(reply)) => refusal(&reply).map_or(Ok(None), Err),
        answer => answer.map(|answer| answer.given().as_ref().and_then(id_of)),
    };
    added.inspect_err(|_| server.keys.litter.retain(|litter| litter != key))
}
