//! Which profile to hold a server to.

use streamcheck_model::{Behaviour, Line, Profile, Release, Reply};

use super::identity::Identity;
use super::scratch::add_entry;
use crate::server::hold::Server;
use crate::server::replies::{is_ok, says};
use crate::{Error, Result};

/// A feature by which a line is told from the one before, on a stream `s` whose group `g` has read it.
struct Telltale {
    since: Release,
    feature: &'static str,
    command: &'static str,
    shows: fn(&Reply) -> bool,
}

/// Newest first.
const TELLTALES: [Telltale; 7] = [
    Telltale {
        since: Release::Redis(8, 8, 0),
        feature: "XNACK",
        command: "XNACK s g FAIL IDS 1 1-0",
        shows: |reply| reply.int().is_some(),
    },
    Telltale {
        since: Release::Redis(8, 6, 0),
        feature: "XCFGSET",
        command: "XCFGSET s IDMP-MAXSIZE 100",
        shows: is_ok,
    },
    Telltale {
        since: Release::Redis(8, 4, 0),
        feature: "XREADGROUP with CLAIM",
        command: "XREADGROUP GROUP g b CLAIM 0 STREAMS s >",
        shows: |reply| innermost(reply).len() == 4,
    },
    Telltale {
        since: Release::Redis(8, 2, 0),
        feature: "XDELEX",
        command: "XDELEX s IDS 1 1-0",
        shows: |reply| !reply.items().is_empty(),
    },
    Telltale {
        since: Release::Redis(7, 4, 0),
        feature: "XREAD with the ID +",
        command: "XREAD STREAMS s +",
        shows: |reply| !reply.items().is_empty(),
    },
    Telltale {
        since: Release::Redis(7, 2, 0),
        feature: "inactive in XINFO CONSUMERS",
        command: "XINFO CONSUMERS s g",
        shows: |reply| reply.items().iter().any(|row| row.field("inactive").is_some()),
    },
    Telltale {
        since: Release::Redis(7, 0, 0),
        feature: "entries-added in XINFO STREAM",
        command: "XINFO STREAM s",
        shows: |reply| reply.field("entries-added").is_some(),
    },
];

/// The parts of the first entry in a reply to XREADGROUP.
fn innermost(reply: &Reply) -> &[Reply] {
    let entries = reply.items().first().and_then(|stream| stream.items().last());
    entries.and_then(|entries| entries.items().first()).map_or(&[], Reply::items)
}

/// The profile, and why it was chosen. A server is taken at its word, and only one that names no
/// release with a profile is judged by its features.
pub fn choose(server: &mut Server, identity: &Identity) -> Result<(Profile, String)> {
    let doubt = match identity.claim.map(|release| (release, Profile::nearest(release))) {
        Some((release, Some(profile))) if profile.is_borrowed() => {
            let reason = "this is the nearest, kept to the commands and fields of that release";
            return Ok((profile, format!("{release} has no profile; {reason}")));
        }
        Some((release, Some(profile))) => {
            return Ok((profile, format!("the server reports {release}")));
        }
        Some(_) if identity.is_genuine => {
            let name = &identity.name;
            let cause = format!("{name} is older than any profile; the oldest is redis-6.2");
            return Err(Error::Inconclusive(cause));
        }
        Some((release, None)) => format!("the server reports {release}, which has no profile"),
        None => "the server reports no release of Redis or Valkey".into(),
    };
    for telltale in &TELLTALES {
        if let Some(profile) = Profile::nearest(telltale.since)
            && has(server, telltale)?
        {
            let reason = format!("{doubt}; the newest feature that it has is {}", telltale.feature);
            return Ok((Profile::of(profile.line()), reason));
        }
    }
    Ok((Profile::of(Line::Redis62), format!("{doubt}, and it has no feature of a later line")))
}

/// The profile with the modelled commands that the server has beyond it.
pub fn with_newer_commands(
    server: &mut Server,
    mut profile: Profile,
    notes: &mut Vec<String>,
) -> Result<Profile> {
    let newer = [
        ("XDELEX", Behaviour::PolicyDeletes, "XDELEX and XACKDEL"),
        ("XCFGSET", Behaviour::Idempotency, "XCFGSET and idempotent adds"),
        ("XNACK", Behaviour::Nack, "XNACK"),
    ];
    let mut gained = Vec::new();
    for telltale in TELLTALES.iter().rev() {
        if let Some(&(_, behaviour, names)) = newer.iter().find(|own| own.0 == telltale.feature)
            && !profile.has(behaviour)
            && has(server, telltale)?
        {
            profile = profile.gaining(behaviour);
            gained.push(names);
        }
    }
    if !gained.is_empty() {
        let gained = gained.join("; ");
        notes.push(format!(
            "The server has more than its profile, and that was tested too: {gained}."
        ));
    }
    Ok(profile)
}

/// Each is tried on a stream of its own, since the one before may have ended the server.
fn has(server: &mut Server, telltale: &Telltale) -> Result<bool> {
    let key = server.scratch_key();
    if add_entry(server, &key)?.is_none() {
        return Ok(false);
    }
    // An older line takes `+` for a bad ID. A second try finds the group that the first made, and a
    // server without XGROUP has none.
    let is_backend = server.capabilities.in_process;
    let is_answer = |reply: &Reply| {
        !matches!(reply, Reply::Error(_))
            || is_backend
            || says(reply, &["stream id", "busygroup", "nogroup"])
    };
    let mut reply = Reply::Null;
    for line in ["XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >", telltale.command] {
        let keyed = |word: &'static str| if word == "s" { &key[..] } else { word.as_bytes() };
        let words = Vec::from_iter(line.split(' ').map(keyed));
        reply = server.probe(&words, is_answer)?.given().unwrap_or(Reply::Null);
        if !server.keys.litter.contains(&key) {
            return Ok(false);
        }
    }
    Ok((telltale.shows)(&reply))
}
