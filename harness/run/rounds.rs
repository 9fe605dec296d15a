//! Driving the lanes of one setting: in rounds between barriers, and through the barriers.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use streamcheck_model::Recovery;

use super::halt::{Halt, Halted};
use super::lane::{Lane, Progress};
use super::pace::Pace;
use super::wires::{Foresight, Stop, Wires};
use crate::history::{Happening, History};
use crate::net::{Connection, wait_for_any};
use crate::plan::{Barrier, EPOCH_MS, Plan};
use crate::server::Server;

const MOST_RESERVED: usize = 128;
/// Past this, plans are run again singly, each with a limit that fits it.
const MOST_REPLY_BYTES_TOGETHER: usize = 256 << 20;

/// Whether the lanes can go on. If they cannot, one's history says why.
type GoesOn = Halted<bool>;

pub fn set_up(server: &mut Server, plans: &[&Plan]) -> Result<(), String> {
    let setting = &plans[0].setting;
    server.set_clock(EPOCH_MS);
    server.set_node_limits(setting.node_limits)?;
    server.set_events(setting.events)?;
    prepare_next_recovery(server, &setting.barriers)?;
    server.synchronize().map_err(|error| error.to_string())?;
    // Over a network, connections are opened together. Locally one is soon opened when needed.
    let private: usize = plans.iter().map(|plan| plan.connections()).sum();
    let wanted = if server.capabilities.is_borrowed { private.min(MOST_RESERVED) } else { 0 };
    server.reserve(setting.protocol, wanted + 1).map_err(|error| error.to_string())
}

fn prepare_next_recovery(server: &mut Server, barriers: &[Barrier]) -> Result<(), String> {
    let next = barriers.iter().find_map(|barrier| match *barrier {
        Barrier::Recover(kind, ms) => Some((kind, ms)),
        Barrier::Advance(..) => None,
    });
    next.map_or(Ok(()), |(kind, ms)| server.prepare(kind, ms))
}

/// The history of each plan; none for those that were cut short when another's connection broke.
pub fn perform(
    server: &mut Server,
    plans: &[&Plan],
    pace: Pace,
    stop: &AtomicBool,
    is_foregone: Foresight,
) -> Halted<Vec<Option<History>>> {
    let setting = &plans[0].setting;
    let mut lanes =
        Vec::from_iter(plans.iter().map(|plan| Lane::new(plan, server.fresh_prefix(&plan.keys))));
    let allowance = if plans.len() > 1 { MOST_REPLY_BYTES_TOGETHER } else { usize::MAX };
    let mut wires = Wires {
        server,
        pace,
        protocol: setting.protocol,
        stop,
        is_foregone,
        shared: Vec::new(),
        allowance,
        node: 0,
    };
    if perform_legs(&mut wires, &mut lanes, &setting.barriers)? {
        wires
            .shared
            .into_iter()
            .flatten()
            .for_each(|idle| wires.server.release(setting.protocol, idle));
    }
    Ok(lanes.into_iter().map(|lane| lane.is_done().then_some(lane.history)).collect())
}

fn perform_legs(wires: &mut Wires, lanes: &mut [Lane], mut barriers: &[Barrier]) -> GoesOn {
    let mut clock_ms = EPOCH_MS;
    loop {
        // There is one clock, so a lane that moves it has the server to itself.
        let has_clock = wires.server.capabilities.virtual_clock;
        let (movers, others): (Vec<_>, Vec<_>) =
            lanes.iter_mut().partition(|lane| has_clock && lane.moves_clock());
        for mut together in [others].into_iter().chain(movers.into_iter().map(|mover| vec![mover]))
        {
            wires.server.set_clock(clock_ms);
            if !drive(wires, &mut together)? {
                return Ok(false);
            }
        }

        let Some(&barrier) = barriers.split_off_first() else { return Ok(true) };
        let (Barrier::Recover(_, ms) | Barrier::Advance(ms, _)) = barrier;
        clock_ms = ms;
        wires.server.set_clock(clock_ms);
        let passed = pass(wires, barrier, barriers);
        let mut waiting = lanes.iter_mut().filter(|lane| lane.is_at_barrier());
        match (passed, waiting.next()) {
            _ if wires.is_stopped() => return Err(Halt::Interrupted),
            (Ok(()), first) => {
                first.into_iter().chain(waiting).for_each(|lane| lane.pass_barrier(wires))
            }
            (Err(cause), Some(first)) => {
                first.end_with(wires, Happening::Failure(cause));
                return Ok(false);
            }
            (Err(_), None) => return Ok(false),
        }
    }
}

fn pass(wires: &mut Wires, barrier: Barrier, later: &[Barrier]) -> Result<(), String> {
    match barrier {
        Barrier::Advance(_, sleep) => let_tick(wires, sleep)?,
        Barrier::Recover(kind, _) => {
            wires.shared.clear();
            wires.server.recover(kind)?;
            wires.node = wires.node.saturating_add(u8::from(kind == Recovery::Replica));
            prepare_next_recovery(wires.server, later)?;
        }
    }
    Ok(())
}

/// Lets time pass in which the server runs. Its sweeps count ticks, which a server that is starved of
/// a core misses, so it is made to answer after each tick's worth.
fn let_tick(wires: &mut Wires, mut left: Duration) -> Result<(), String> {
    const TICK: Duration = Duration::from_millis(100);
    while left > TICK && !wires.is_stopped() {
        std::thread::sleep(TICK);
        wires.nudge().map_err(|_| "PING got no proper reply while time passed")?;
        left -= TICK;
    }
    std::thread::sleep(left.min(TICK));
    Ok(())
}

/// Runs rounds until every lane is at a barrier or done.
fn drive(wires: &mut Wires, lanes: &mut [&mut Lane]) -> GoesOn {
    const NUDGE_INTERVAL: Duration = Duration::from_millis(1);
    let mut stalled_since = None;
    while lanes.iter().any(|lane| lane.is_active()) {
        if wires.is_stopped() {
            return Err(Halt::Interrupted);
        }
        let send_all = |wires: &mut Wires, lanes: &mut [&mut Lane]| {
            let goes_on = each(wires, lanes, |lane, wires| lane.send(wires));
            wires.shared.iter_mut().flatten().for_each(Connection::flush);
            goes_on
        };
        if !(send_all(wires, lanes)?
            && each(wires, lanes, |lane, wires| lane.receive(wires))?
            && each(wires, lanes, |lane, wires| lane.settle(wires))?)
        {
            return Ok(false);
        }

        let Some(stalled) = lanes.iter().position(|lane| lane.is_active()) else { break };
        if lanes.iter().any(|lane| lane.is_ready()) {
            stalled_since = None;
            continue;
        }
        let stalled_for = stalled_since.get_or_insert_with(Instant::now).elapsed();
        let blocked = lanes
            .iter()
            .filter(|lane| lane.is_active())
            .flat_map(|lane| lane.blocked_connections());
        if !wait_for_any(blocked, NUDGE_INTERVAL + stalled_for.min(Duration::from_millis(200)) / 20)
            && !each(wires, &mut lanes[stalled..=stalled], |_, wires| wires.nudge())?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn each(
    wires: &mut Wires,
    lanes: &mut [&mut Lane],
    phase: impl Fn(&mut Lane, &mut Wires) -> Progress,
) -> GoesOn {
    for lane in lanes {
        match phase(lane, wires) {
            Ok(()) => {}
            Err(Stop::Halt(halt)) => return Err(halt),
            Err(Stop::Fault(_)) if wires.is_stopped() => return Err(Halt::Interrupted),
            Err(Stop::Fault(fault)) => {
                lane.end_with(wires, fault);
                return Ok(false);
            }
        }
    }
    Ok(true)
}
