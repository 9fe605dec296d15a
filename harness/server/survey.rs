//! Finding out, once at the start, what a server is and what it allows.

use std::time::{Duration, Instant};

use streamcheck_model::{
    Bugs, Id, Line, NodeLimits, Profile, Protocol, Recovery, Reply, integer, word,
};

use super::hold::{micros_of, refusal};
use super::host::Ownership;
use super::identity::{Identity, Info};
use super::{Server, Target, vacancy};
use crate::net::wait_for_any;
use crate::plan::{Capabilities, EPOCH_MS};
use crate::{Error, Result};

/// What the user has decided about a server, where the harness would otherwise decide.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    /// Once this is set, nothing waits any longer.
    pub stop: std::sync::Arc<std::sync::atomic::AtomicBool>,
    pub line: Option<Line>,
    pub protocol: Option<Protocol>,
    pub allow_shared: bool,
}

#[derive(Clone, Debug)]
pub struct Survey {
    pub capabilities: Capabilities,
    pub name: String,
    pub profile_reason: String,
    /// A round trip takes long enough to outweigh the server's work.
    pub is_distant: bool,
    /// What the user should know about the server, each in a sentence.
    pub notes: Vec<String>,
}

impl Survey {
    pub fn of(target: &Target, wishes: Wishes) -> Result<(Survey, Server)> {
        let mut server = Server::on(target.host(true)?, Capabilities::plain(Profile::default()));
        let ownership = server.host.ownership();
        server.capabilities.is_borrowed = ownership == Ownership::Borrowed;
        server.reserve(Protocol::Resp2, 1)?;
        if server.capabilities.is_borrowed && !wishes.allow_shared {
            vacancy::require(&mut server)?;
        }

        let has_clock = server.host.set_clock(EPOCH_MS);
        let virtual_clock =
            has_clock && (ownership == Ownership::InProcess || follows_clock(&mut server)?);
        if has_clock && !virtual_clock {
            server = Server::on(target.host(false)?, server.capabilities.clone());
        }
        let hello = hello(&mut server)?;
        let identity = Identity::of(&Info::of(&server.ask_gently(&["INFO", "server"])?), &hello);
        let (profile, profile_reason) = match wishes.line {
            Some(line) => (Profile::of(line), "it was asked for".into()),
            None => identity.choose_profile(&mut server)?,
        };

        let in_process = ownership == Ownership::InProcess;
        let packs_as_redis =
            in_process && server.host.set_node_limits(NodeLimits::default()).is_ok();
        let node_limits = match identity.is_genuine {
            true => node_limits(&mut server)?,
            false => packs_as_redis.then(NodeLimits::default),
        };
        let is_managed = identity.is_genuine && ownership == Ownership::Managed;
        let can_dump = !in_process && can_dump(&mut server)?;
        // The cheapest is asked about last, since a backend stays prepared for it.
        let recoveries = Recovery::all().rev().filter(|&kind| match kind {
            _ if in_process => server.host.prepare(kind, EPOCH_MS).is_ok(),
            Recovery::Dump => can_dump,
            _ => is_managed,
        });
        let recoveries = recoveries.collect();
        let fatal_to_release = Bugs::all().iter().filter(|bug| {
            bug.report()
                .fatal_to
                .zip(identity.claim)
                .is_some_and(|(releases, own)| releases.contains(&own))
        });
        let plain = Capabilities::plain(profile);
        let capabilities = Capabilities {
            protocols: protocols(wishes.protocol, &hello)?,
            node_limits,
            sets_node_limits: node_limits.is_some() && (is_managed || in_process),
            virtual_clock,
            virtual_timers: virtual_clock
                && (in_process || timeouts_follow_clock(&mut server, identity.is_genuine)?),
            in_order: identity.is_genuine || in_process,
            full_info: identity.is_genuine || packs_as_redis,
            recoveries,
            is_genuine: identity.is_genuine,
            in_process,
            is_borrowed: ownership == Ownership::Borrowed,
            hazards: plain.hazards | fatal_to_release.collect::<Bugs>(),
            ..plain
        };
        server.capabilities = capabilities.clone();
        server.clean_up().or_else(|_| server.revive()).map_err(Error::Inconclusive)?;
        let is_distant = capabilities.is_borrowed && is_distant(&mut server)?;
        Ok((
            Survey {
                capabilities,
                name: identity.name,
                profile_reason,
                is_distant,
                notes: Vec::new(),
            },
            server,
        ))
    }
}

impl Server {
    pub(super) fn scratch_key(&mut self) -> Vec<u8> {
        [self.fresh_prefix(&[word("s")]), b"s".to_vec()].concat()
    }

    /// Asks what a server may not know. If it breaks, that is for the search to find and report.
    pub(super) fn ask_gently(&mut self, words: &[impl AsRef<[u8]>]) -> Result<Reply> {
        let answer = match self.ask(words) {
            Err(_) if !self.capabilities.is_borrowed => Err(crate::net::Break::Closed),
            answer => answer?,
        };
        answer.or_else(|broken| {
            self.revive().map_err(Error::Inconclusive)?;
            Ok(Reply::error(format!("ERR {broken}")))
        })
    }
}

/// The reply to `HELLO 3`, on a connection that is not used again.
fn hello(server: &mut Server) -> Result<Reply> {
    Ok(server.connection(Protocol::Resp2)?.ask(&["HELLO", "3"]).unwrap_or(Reply::Null))
}

fn protocols(wish: Option<Protocol>, hello: &Reply) -> Result<Vec<Protocol>> {
    match (wish, matches!(hello, Reply::Map(_))) {
        (Some(Protocol::Resp3), false) => {
            Err(Error::Inconclusive("the server does not speak RESP3".into()))
        }
        (Some(protocol), _) => Ok(vec![protocol]),
        (None, true) => Ok(vec![Protocol::Resp2, Protocol::Resp3]),
        (None, false) => Ok(vec![Protocol::Resp2]),
    }
}

fn is_distant(server: &mut Server) -> Result<bool> {
    for _ in 0..3 {
        let started = Instant::now();
        server.ask_gently(&["PING"])?;
        if started.elapsed() < Duration::from_millis(1) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn node_limits(server: &mut Server) -> Result<Option<NodeLimits>> {
    let reply = server.ask_gently(&["CONFIG", "GET", "stream-node-max-*"])?;
    let setting = |name: &str| usize::try_from(integer(reply.field(name)?.text()?)?).ok();
    let limits = setting("stream-node-max-entries").zip(setting("stream-node-max-bytes"));
    Ok(limits.map(|(entries, bytes)| NodeLimits { entries, bytes }))
}

/// Also the first write, so it is where a replica, a cluster or a denied key shows.
fn can_dump(server: &mut Server) -> Result<bool> {
    let key = server.scratch_key();
    if let Some(refusal) = refusal(&server.ask_gently(&[&b"XADD"[..], &key, b"1-0", b"f", b"v"])?) {
        server.forget_keys();
        return Err(refusal);
    }
    let Reply::Bulk(payload) = server.ask_gently(&[&b"DUMP"[..], &key])? else { return Ok(false) };
    Ok(server.ask_gently(&[&b"RESTORE"[..], &key, b"0", &payload, b"REPLACE"])?
        == Reply::status("OK"))
}

/// Whether the server's time is exactly the clock's, at once after each move in either direction.
fn follows_clock(server: &mut Server) -> Result<bool> {
    for offset in [3_600_007, -61_003, 1, 2, 3, 4, 0] {
        let ms = EPOCH_MS + offset;
        server.host.set_clock(ms);
        let micros = match micros_of(&server.ask_gently(&["TIME"])?) {
            Some(micros) => Some(micros),
            None => {
                let key = server.scratch_key();
                let added = server.ask_gently(&[&b"XADD"[..], &key, b"*", b"f", b"v"])?;
                added.text().and_then(|id| i64::try_from(Id::parse(id)?.ms).ok()?.checked_mul(1000))
            }
        };
        if micros.map(|micros| micros / 1000) != Some(ms) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a long BLOCK ends when the clock jumps past it.
fn timeouts_follow_clock(server: &mut Server, is_likely: bool) -> Result<bool> {
    let (key, mut reader) = (server.scratch_key(), server.connection(Protocol::Resp2)?);
    reader.queue(&["PING"]);
    reader.queue(&[&b"XREAD"[..], b"BLOCK", b"60000", b"STREAMS", &key, b"0-0"]);
    let (started, patience) =
        (Instant::now(), Duration::from_millis(if is_likely { 2000 } else { 50 }));
    let mut is_waiting = reader.reply().is_ok()
        && server.ask_gently(&["PING"]).is_ok()
        && reader.poll(1024) == Ok(None);
    let mut timed_out = false;
    server.host.set_clock(EPOCH_MS + 120_000);
    while is_waiting && started.elapsed() < patience {
        server.ask_gently(&["PING"])?;
        wait_for_any([&reader], Duration::from_millis(1));
        let reply = reader.poll(1024);
        (is_waiting, timed_out) =
            (reply == Ok(None), reply.is_ok_and(|reply| reply.is_some_and(|r| r.is_nil())));
    }
    server.host.set_clock(EPOCH_MS);
    Ok(timed_out)
}
