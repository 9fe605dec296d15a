//! What a server has to show before it is written to, or put on a false clock.

use std::path::PathBuf;

use itertools::Itertools;

use super::keyspace::Census;
use crate::server::hold::Server;
use crate::server::keys::run_prefix;
use crate::server::replies::Info;
use crate::text::{counted, show_items};
use crate::{Error, Result};

/// Refuses a server on which a check could do harm, or gives what the user should know about it.
pub fn admit(server: &mut Server, info: &Info, allow_shared: bool) -> Result<Vec<String>> {
    if server.link.host.needs_inspection() {
        require_privacy(server, info)?;
    }
    let census = match (server.capabilities.is_borrowed, allow_shared) {
        (false, _) => return Ok(Vec::new()),
        (true, true) => Census::glance(server)?,
        (true, false) => require_vacancy(server, info)?,
    };
    Ok(Vec::from_iter(left_over(&census)))
}

/// A generated sequence may crash a server that someone else runs, or spoil its snapshot.
fn require_vacancy(server: &mut Server, info: &Info) -> Result<Census> {
    let census = Census::whole(server, info)?;
    let reason = match (&census.occupied, &census.doubt) {
        (Some(database), _) => format!("{database} holds keys that are not streamcheck's"),
        (None, Some(doubt)) => format!("it cannot be shown to hold no keys ({doubt})"),
        (None, None) => return Ok(census),
    };
    Err(Error::Inconclusive(format!(
        "refusing to test {}: {reason}. Generated commands can crash a server or spoil its \
         snapshot. Use an empty server or --spawn, or accept the risk with --allow-shared",
        server.link.host.place()
    )))
}

/// A spawned server whose settings are hidden must not have come up on anything of the user's.
fn require_privacy(server: &mut Server, info: &Info) -> Result<()> {
    let saves = server.setting("save")?.is_some_and(|points| !points.is_empty())
        || server.setting("appendonly")?.is_some_and(|is_on| is_on == "yes");
    let saves_in = if saves { server.setting("dir")?.map(PathBuf::from) } else { None };
    let reason = if let Some(trespass) = server.link.host.trespass(saves_in.as_deref()) {
        trespass
    } else if matches!(info.get("role"), Some("slave" | "replica")) {
        "it is a replica of another server".into()
    } else {
        let census = Census::whole(server, info)?;
        let is_counted = census.doubt.is_some() && has_keys(server)?;
        match census.occupied {
            Some(database) => format!("{database} holds keys from the start"),
            None if is_counted => "it holds keys from the start".into(),
            None => return Ok(()),
        }
    };
    Err(Error::Inconclusive(format!(
        "refusing to test {}: {reason}. A spawned server runs on a false clock and is written to, \
         so it has to start empty and keep its files in {{dir}}",
        server.link.host.place()
    )))
}

/// For a server that has no SCAN.
fn has_keys(server: &mut Server) -> Result<bool> {
    let size = server.probe(&["DBSIZE"], |reply| reply.int().is_some())?;
    Ok(size.given().and_then(|size| size.int()) > Some(0))
}

/// They are not removed, since nothing shows that their run is over.
fn left_over(census: &Census) -> Option<String> {
    let runs =
        census.left_over.iter().map(|key| format!("{}*", run_prefix(key))).dedup().collect_vec();
    (!runs.is_empty()).then(|| {
        format!(
            "The server holds {} of another run of streamcheck ({}). If that run was killed, they are \
             left over, and can be deleted.",
            counted(census.left_over.len(), "key"),
            show_items(runs.into_iter())
        )
    })
}
