//! How a server keeps time.

use std::time::{Duration, Instant};

use streamcheck_model::Reply;

use super::scratch::add_entry;
use crate::Result;
use crate::net::wait_for_any;
use crate::plan::EPOCH_MS;
use crate::server::hold::Server;
use crate::server::replies::is_pong;

/// Puts the server on the virtual clock, if it has one and can bear its jumps.
pub fn offer_clock(server: &mut Server, notes: &mut Vec<String>) -> Result<bool> {
    if server.link.host.needs_inspection()
        && server.setting("timeout")?.is_some_and(|seconds| seconds != "0")
    {
        notes.push("The server drops idle clients, so it cannot run on the virtual clock. Set its `timeout` to 0.".into());
        return Ok(false);
    }
    Ok(server.link.host.set_clock(EPOCH_MS))
}

/// Whether the server's time is exactly the clock's, at once after each move in either direction.
pub fn follows_clock(server: &mut Server) -> Result<bool> {
    if server.capabilities.in_process {
        return Ok(true);
    }
    let mut tells_time = true;
    for offset in [3_600_007, -61_003, 1, 2, 3, 4, 0] {
        let ms = EPOCH_MS + offset;
        server.link.host.set_clock(ms);
        let told = if tells_time { server.time()? } else { None };
        tells_time = told.is_some();
        let shown = match told {
            Some(micros) => Some(micros / 1000),
            None => {
                // The server may be a new one by now.
                server.link.host.set_clock(ms);
                let key = server.scratch_key();
                add_entry(server, &key)?.and_then(|id| i64::try_from(id.ms).ok())
            }
        };
        if shown != Some(ms) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a long BLOCK ends when the clock jumps past it.
pub fn timeouts_follow_clock(server: &mut Server, is_likely: bool) -> Result<bool> {
    let (key, mut reader) = (server.scratch_key(), server.housekeeper()?);
    let read = [&b"XREAD"[..], b"BLOCK", b"60000", b"STREAMS", &key, b"0-0"];
    // It travels alone: Kvrocks ends a wait when it has written the reply to an earlier command.
    reader.queue(&read);
    reader.flush();
    if server.probe(&["PING"], is_pong)?.given().is_none() {
        return Ok(false);
    }
    // A server that does not wait at all must not seem to have followed the clock.
    let (quiet_ms, patience_ms) = if is_likely { (0, 2000) } else { (20, 50) };
    wait_for_any([&reader], Duration::from_millis(quiet_ms));
    let has_replied_early = reader.has_news();
    let (started, patience, mut ms) =
        (Instant::now(), Duration::from_millis(patience_ms), EPOCH_MS);
    while !reader.has_news() && started.elapsed() < patience && !server.link.stop.is_set() {
        // Each time anew, since the server may only just have got to the command.
        ms += 120_000;
        server.link.host.set_clock(ms);
        server.probe(&["PING"], is_pong)?;
        wait_for_any([&reader], Duration::from_millis(1));
    }
    // Whatever else is wrong with the reply is for the search to find, and to say better.
    let is_no_error = |reply: &Reply| !matches!(reply, Reply::Error(_));
    let reply = match reader.has_news() {
        true => server.link.hear(&mut reader, &read, is_no_error)?.given(),
        false => None,
    };
    server.link.host.set_clock(EPOCH_MS);
    Ok(!has_replied_early && reply.is_some_and(|reply| reply.is_nil()))
}

pub fn is_distant(server: &mut Server) -> Result<bool> {
    for _ in 0..3 {
        let started = Instant::now();
        let is_answered = server.probe(&["PING"], is_pong)?.given().is_some();
        if !is_answered || started.elapsed() < Duration::from_millis(1) {
            return Ok(false);
        }
    }
    Ok(true)
}
