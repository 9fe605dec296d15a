//! Driving the lanes of one stage: in rounds between meetings, and through the meetings.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use streamcheck_model::{Protocol, Reply};

use super::lane::{Lane, Snag};
use super::{End, Halt, History, Pace};
use crate::net::{Break, Connection, wait_for_any};
use crate::plan::{EPOCH_MS, Meeting, Plan};
use crate::server::Server;

const MOST_RESERVED: usize = 128;
/// Past this, plans are run again singly, each with a limit that fits it.
const MOST_REPLY_BYTES_TOGETHER: usize = 64 << 20;

/// What the lanes of a stage share.
pub struct Floor<'a> {
    pub server: &'a mut Server,
    pub pace: Pace,
    pub protocol: Protocol,
    /// By client, for clients that neither block nor crash.
    shared: Vec<Option<Connection>>,
    /// How much more memory the replies may take.
    pub allowance: usize,
}

impl Floor<'_> {
    pub fn shared(&mut self, client: usize) -> Result<&mut Connection, Break> {
        self.shared.resize_with(self.shared.len().max(client + 1), || None);
        connected(&mut self.shared[client], self.server, self.protocol)
    }

    /// A round trip that makes the server look at its timers.
    fn nudge(&mut self) {
        // If the server is gone, the lanes' own connections show that.
        let _ = self.server.connection(self.protocol).map(|mut connection| {
            connection.queue(&["PING"]);
            if connection.receive(1024, self.pace.patience) == Ok(Reply::status("PONG")) {
                self.server.release(self.protocol, connection);
            }
        });
    }
}

pub fn connected<'c>(
    slot: &'c mut Option<Connection>,
    server: &mut Server,
    protocol: Protocol,
) -> Result<&'c mut Connection, Break> {
    match slot {
        Some(connection) => Ok(connection),
        None => Ok(slot.insert(server.connection(protocol).map_err(|_| Break::Closed)?)),
    }
}

pub fn set_up(server: &mut Server, plans: &[&Plan]) -> Result<(), String> {
    let stage = &plans[0].stage;
    server.set_clock(EPOCH_MS);
    server.set_node_limits(stage.node_limits)?;
    prepare_next_recovery(server, &stage.meetings)?;
    server.synchronize().map_err(|error| error.to_string())?;
    // Over a network, connections are opened together. Locally one is soon opened when needed.
    let private: usize = plans.iter().map(|plan| plan.connections()).sum();
    let wanted = if server.capabilities.is_borrowed { private.min(MOST_RESERVED) } else { 0 };
    server.reserve(stage.protocol, wanted + 1).map_err(|error| error.to_string())
}

fn prepare_next_recovery(server: &mut Server, meetings: &[Meeting]) -> Result<(), String> {
    let next = meetings.iter().find_map(|meeting| match *meeting {
        Meeting::Recover(kind, ms) => Some((kind, ms)),
        Meeting::Advance(..) => None,
    });
    next.map_or(Ok(()), |(kind, ms)| server.prepare(kind, ms))
}

pub fn perform(
    server: &mut Server,
    plans: &[&Plan],
    pace: Pace,
    stop: &AtomicBool,
) -> Result<Vec<History>, Halt> {
    let stage = &plans[0].stage;
    let mut lanes =
        Vec::from_iter(plans.iter().map(|plan| Lane::new(plan, server.fresh_prefix(&plan.keys))));
    let allowance = if plans.len() > 1 { MOST_REPLY_BYTES_TOGETHER } else { usize::MAX };
    let mut floor = Floor { server, pace, protocol: stage.protocol, shared: Vec::new(), allowance };
    match perform_legs(&mut floor, &mut lanes, &stage.meetings, stop) {
        Ok(()) => floor
            .shared
            .into_iter()
            .flatten()
            .for_each(|idle| floor.server.release(stage.protocol, idle)),
        Err(Snag::Broken) => {}
        Err(Snag::Halt(halt)) => return Err(halt),
    }
    Ok(lanes.into_iter().map(|lane| lane.history).collect())
}

fn perform_legs(
    floor: &mut Floor,
    lanes: &mut [Lane],
    mut meetings: &[Meeting],
    stop: &AtomicBool,
) -> Result<(), Snag> {
    let mut clock_ms = EPOCH_MS;
    loop {
        // There is one clock, so a lane that moves it has the server to itself.
        let has_clock = floor.server.capabilities.virtual_clock;
        let (movers, mut others): (Vec<_>, Vec<_>) =
            lanes.iter_mut().partition(|lane| has_clock && lane.moves_clock());
        floor.server.set_clock(clock_ms);
        drive(floor, &mut others, stop)?;
        for mover in movers {
            floor.server.set_clock(clock_ms);
            drive(floor, &mut [mover], stop)?;
        }

        let Some(&meeting) = meetings.split_off_first() else { return Ok(()) };
        let (Meeting::Recover(_, ms) | Meeting::Advance(ms, _)) = meeting;
        clock_ms = ms;
        floor.server.set_clock(ms);
        let started = floor.server.now();
        match meeting {
            Meeting::Advance(_, sleep) => std::thread::sleep(sleep),
            Meeting::Recover(kind, _) => {
                floor.shared.clear();
                let recovered = floor
                    .server
                    .recover(kind)
                    .and_then(|()| prepare_next_recovery(floor.server, meetings));
                if let Err(cause) = recovered {
                    lanes.iter_mut().for_each(|lane| {
                        lane.end_at_meeting(|op| End::NotRecovered(op, cause.clone()))
                    });
                    return Err(Snag::Broken);
                }
            }
        }
        lanes.iter_mut().for_each(|lane| lane.leave_meeting(floor, started));
    }
}

/// Runs rounds until every lane is at a meeting or done.
fn drive(floor: &mut Floor, lanes: &mut [&mut Lane], stop: &AtomicBool) -> Result<(), Snag> {
    const NUDGE_INTERVAL: Duration = Duration::from_millis(1);
    let mut stalled_since = None;
    while lanes.iter().any(|lane| lane.is_active()) {
        if stop.load(Ordering::Relaxed) {
            return Err(Snag::Halt(Halt::Interrupted));
        }
        lanes.iter_mut().try_for_each(|lane| lane.attempt(floor, Lane::send))?;
        floor.shared.iter_mut().flatten().for_each(Connection::flush);
        lanes.iter_mut().try_for_each(|lane| lane.attempt(floor, Lane::receive))?;
        lanes.iter_mut().try_for_each(|lane| lane.attempt(floor, Lane::settle))?;

        if lanes.iter().any(|lane| lane.is_ready()) || !lanes.iter().any(|lane| lane.is_active()) {
            stalled_since = None;
            continue;
        }
        let stalled_for = stalled_since.get_or_insert_with(Instant::now).elapsed();
        let blocked = lanes
            .iter()
            .filter(|lane| lane.is_active())
            .flat_map(|lane| lane.blocked_connections());
        if !wait_for_any(blocked, NUDGE_INTERVAL + stalled_for.min(Duration::from_millis(200)) / 20)
        {
            floor.nudge();
        }
    }
    Ok(())
}
