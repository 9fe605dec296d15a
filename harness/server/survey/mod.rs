//! Finding out, once at the start, what a server is and what it allows.

// Each of these uses only those in the groups above it.
mod identity;
mod keyspace;
mod scratch;

mod areas;
mod guard;
mod listing;
mod profile;
mod recoveries;
mod timing;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use streamcheck_model::{Bugs, Line, NodeLimits, Profile, Protocol, Reply, integer};

use super::clock::REAL_TIME;
use super::hold::Server;
use super::host::Ownership;
use super::incident::{Incident, Incidents};
use super::link::{Answer, Link};
use super::replies::Info;
use super::target::{Source, Target};
use crate::net::Stop;
use crate::plan::{Capabilities, EPOCH_MS};
use crate::{Error, Result};
use identity::Identity;

/// What the user has decided about a server, where the harness would otherwise decide.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    /// Once this is set, nothing waits much longer.
    pub stop: Arc<AtomicBool>,
    pub line: Option<Line>,
    pub protocol: Option<Protocol>,
    pub allow_shared: bool,
    /// Modelled commands that the server has beyond its profile are added to that.
    pub takes_newer_commands: bool,
}

#[derive(Clone, Debug)]
pub struct Survey {
    pub capabilities: Capabilities,
    pub name: String,
    pub profile_reason: String,
    /// A round trip takes long enough to outweigh the server's work.
    pub is_distant: bool,
    /// How many jobs the server has connections for.
    pub most_jobs: usize,
    /// What the user should know about the server, each in a sentence.
    pub notes: Vec<String>,
    origin: Origin,
}

/// What all the holds of one run share.
#[derive(Clone, Debug)]
struct Origin {
    source: Source,
    stop: Stop,
    incidents: Incidents,
}

impl Origin {
    fn hold(&self, clock_ms: Option<i64>, mut capabilities: Capabilities) -> Result<Server> {
        let incidents = self.incidents.branch();
        let host = self.source.host(clock_ms, &incidents)?;
        capabilities.is_borrowed = host.ownership() == Ownership::Borrowed;
        capabilities.in_process = host.ownership() == Ownership::InProcess;
        Ok(Server::on(Link::new(host, incidents, self.stop.clone()), capabilities))
    }
}

impl Server {
    /// Another hold on a server that has been surveyed, or on a new one of its kind.
    pub fn open(survey: &Survey) -> Result<Server> {
        let clock_ms = survey.capabilities.virtual_clock.then_some(EPOCH_MS);
        survey.origin.hold(clock_ms, survey.capabilities.clone())
    }
}

impl Survey {
    pub fn of(target: &Target, wishes: Wishes) -> Result<(Survey, Server)> {
        let stop = Stop::on(wishes.stop.clone());
        let origin =
            Origin { source: target.source(&stop)?, stop, incidents: Incidents::default() };
        // The clock shows the real time until it is certain that no one's keys can expire by it.
        let mut server = origin.hold(Some(REAL_TIME), Capabilities::plain(Profile::default()))?;
        server.reserve(Protocol::Resp2, 1)?;
        let info = server
            .probe(&["INFO"], |reply| reply.text().is_some())?
            .given()
            .as_ref()
            .map(Info::of)
            .unwrap_or_default();
        let mut notes = guard::admit(&mut server, &info, wishes.allow_shared)?;

        let has_clock = timing::offer_clock(&mut server, &mut notes)?;
        let virtual_clock = has_clock && timing::follows_clock(&mut server)?;
        if has_clock && !virtual_clock {
            server = origin.hold(None, server.capabilities.clone())?;
        }
        let hello = server.probe(&["HELLO", "3"], |reply| matches!(reply, Reply::Map(_)))?;
        let protocols = protocols(wishes.protocol, &hello, &mut notes)?;
        let identity = Identity::of(&info, &hello.given().unwrap_or(Reply::Null));
        let (mut profile, profile_reason) = match wishes.line {
            Some(line) => (Profile::of(line), "it was asked for".into()),
            None => profile::choose(&mut server, &identity)?,
        };

        let Capabilities { in_process, is_borrowed, .. } = server.capabilities;
        let is_genuine = identity.is_genuine;
        let is_managed = is_genuine && server.link.host.ownership() == Ownership::Managed;
        let packs_as_redis =
            in_process && server.link.host.set_node_limits(NodeLimits::default()).is_ok();
        let node_limits = match is_genuine {
            true => node_limits(&mut server)?,
            false => packs_as_redis.then(NodeLimits::default),
        };
        let recoveries = recoveries::of(&mut server, is_managed, &mut notes)?;
        let is_ours = match server.link.host.ownership() {
            Ownership::Borrowed | Ownership::InProcess => false,
            Ownership::Managed if is_genuine => true,
            Ownership::Managed | Ownership::Started => {
                match origin.hold(Some(REAL_TIME), server.capabilities.clone()) {
                    Ok(mut second) => areas::are_apart(&mut server, &mut second)?,
                    Err(_) => false,
                }
            }
        };
        let areas = areas::of(&mut server, is_ours, &mut profile, &mut notes)?;
        if wishes.takes_newer_commands {
            profile = profile::with_newer_commands(&mut server, profile, &mut notes)?;
        }
        if !in_process {
            notes.extend(listing::unmodelled(&mut server)?);
        }
        let is_distant = is_borrowed && timing::is_distant(&mut server)?;
        let (most_jobs, most_connections) = room(&info, is_borrowed, is_distant);
        let plain = Capabilities::plain(profile);
        let endangering = identity
            .claim
            .into_iter()
            .flat_map(|release| Bugs::all().iter().filter(move |bug| bug.endangers(release)));
        let capabilities = Capabilities {
            protocols,
            node_limits,
            sets_node_limits: node_limits.is_some() && (is_managed || in_process),
            virtual_clock,
            virtual_timers: virtual_clock
                && (in_process || timing::timeouts_follow_clock(&mut server, is_genuine)?),
            in_order: is_genuine || in_process,
            full_info: is_genuine || packs_as_redis,
            recoveries,
            areas,
            is_genuine,
            in_process,
            is_borrowed,
            hazards: plain.hazards | endangering.collect::<Bugs>(),
            most_connections,
            ..plain
        };
        server.capabilities = capabilities.clone();
        server.clean_up().or_else(|_| server.revive()).map_err(Error::Inconclusive)?;
        let name = identity.name;
        let survey =
            Survey { capabilities, name, profile_reason, is_distant, most_jobs, notes, origin };
        Ok((survey, server))
    }

    /// The incidents of the holds that have been dropped, such as an exit just before that.
    pub fn take_incidents(&self) -> Vec<Incident> {
        self.origin.incidents.take()
    }
}

fn protocols(
    wish: Option<Protocol>,
    hello: &Answer,
    notes: &mut Vec<String>,
) -> Result<Vec<Protocol>> {
    match (wish, hello) {
        (Some(Protocol::Resp3), Answer::Absent(_)) => {
            Err(Error::Inconclusive("the server does not speak RESP3".into()))
        }
        (Some(Protocol::Resp2), _) | (None, Answer::Absent(_)) => Ok(vec![Protocol::Resp2]),
        (Some(Protocol::Resp3), Answer::Given(_)) => Ok(vec![Protocol::Resp3]),
        (None, Answer::Given(_)) => Ok(vec![Protocol::Resp2, Protocol::Resp3]),
        (_, Answer::Failed) => {
            notes.push("HELLO 3 fails, so nothing was tested over RESP3.".into());
            Ok(vec![Protocol::Resp2])
        }
    }
}

fn node_limits(server: &mut Server) -> Result<Option<NodeLimits>> {
    let mut limit = |name: &str| -> Result<Option<usize>> {
        let value = server.setting(name)?;
        Ok(value.and_then(|value| usize::try_from(integer(value.as_bytes())?).ok()))
    };
    let limits = limit("stream-node-max-entries")?.zip(limit("stream-node-max-bytes")?);
    Ok(limits.map(|(entries, bytes)| NodeLimits { entries, bytes }))
}

/// How many jobs fit under the server's limit on clients, and how many connections each may hold.
fn room(info: &Info, is_shared: bool, is_distant: bool) -> (usize, usize) {
    /// For housekeeping, and for a replica or a connection that the server has yet to see close.
    const SPARE: usize = 2;
    const FEWEST: usize = 5 + SPARE;
    const PLENTY: usize = 500;
    let Some(limit) = info.number("maxclients") else { return (usize::MAX, usize::MAX) };
    let free =
        limit.saturating_sub(info.number("connected_clients").unwrap_or(1).saturating_sub(1));
    let usual_jobs = match (is_shared, is_distant) {
        (false, _) => return (usize::MAX, free.saturating_sub(2 * SPARE).max(1)),
        (true, false) => 4,
        (true, true) => 12,
    };
    let share = (free / usual_jobs).clamp(FEWEST, PLENTY).min(free).max(1);
    ((free / share).max(1), share.saturating_sub(SPARE).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jobs_of_a_target_fit_under_its_limit_together() {
        let info =
            |limit| Info::of(&Reply::bulk(format!("maxclients:{limit}\nconnected_clients:3")));
        for (limit, is_distant) in itertools::iproduct!([10, 30, 100, 10_000], [false, true]) {
            let (jobs, connections) = room(&info(limit), true, is_distant);
            assert!(connections >= 5 && jobs * (connections + 1) <= limit - 2, "{limit}");
        }
        assert_eq!(room(&info(30), true, false), (4, 5));
        assert_eq!(room(&info(30), false, false), (usize::MAX, 24));
    }
}
