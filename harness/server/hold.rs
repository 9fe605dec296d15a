//! One job's hold on a server: its connections, its key prefix, its clock and its settings.

use std::time::{Duration, Instant};

use streamcheck_model::{Bytes, Moment, NodeLimits, Protocol, Recovery, Reply, Span};

use super::clock::wall_ms;
use super::host::{Host, Outcome, Ownership};
use super::{Exit, Incident, Survey, Target};
use crate::net::{Break, Connection};
use crate::plan::{Capabilities, EPOCH_MS};
use crate::text::{printable, show};
use crate::{Error, Result};

/// Every key starts with this, a run's own number and a scenario's number.
pub const KEY_PREFIX: &str = "streamcheck:";
/// How long a server that someone else runs has to come back.
const COMEBACK_TIME: Duration = Duration::from_secs(5);
/// Covers rounding to milliseconds, and servers that read the time once for several commands.
const CLOCK_SLACK_MS: i64 = 5;
const SKEW_LIFETIME: Duration = Duration::from_secs(2);

pub struct Server {
    /// Declared before the host, so that connections close before the server ends.
    idle: Vec<(Protocol, Connection)>,
    pub(super) host: Box<dyn Host>,
    pub capabilities: Capabilities,
    run_id: u64,
    prefixes: u64,
    /// Keys that may still exist.
    litter: Vec<Vec<u8>>,
    clock_ms: Option<i64>,
    node_limits: Option<NodeLimits>,
    /// The server's time of day minus ours, and when that was measured.
    skew: Option<(Span, Instant)>,
    started: Instant,
}

impl Server {
    pub(super) fn on(host: Box<dyn Host>, capabilities: Capabilities) -> Server {
        let (idle, litter, clock_ms, node_limits, skew) = Default::default();
        let (run_id, started) = (rand::random::<u64>() >> 16, Instant::now());
        Server {
            idle,
            host,
            capabilities,
            run_id,
            prefixes: 0,
            litter,
            clock_ms,
            node_limits,
            skew,
            started,
        }
    }

    /// Another hold on a server that has been surveyed, or on a new one of its kind.
    pub fn open(target: &Target, survey: &Survey) -> Result<Server> {
        Ok(Server::on(target.host(survey.capabilities.virtual_clock)?, survey.capabilities.clone()))
    }

    /// A prefix that no scenario has used. These keys under it are removed by `clean_up`.
    pub fn fresh_prefix(&mut self, keys: &[Bytes]) -> Vec<u8> {
        self.prefixes += 1;
        let prefix = format!("{KEY_PREFIX}{:012x}:{}:", self.run_id, self.prefixes).into_bytes();
        self.litter.extend(keys.iter().map(|key| [&prefix[..], key].concat()));
        prefix
    }

    /// For a server that has refused to store anything.
    pub(super) fn forget_keys(&mut self) {
        self.litter.clear();
    }

    pub fn clean_up(&mut self) -> Outcome {
        if self.litter.is_empty() {
            return Ok(());
        }
        let mut connection = self.connection(Protocol::Resp2).map_err(|error| error.to_string())?;
        // One key a command: a server may lack the longer form, or keep the keys in different slots.
        let per_command = if self.capabilities.in_order { 1000 } else { 1 };
        for keys in self.litter.chunks(per_command) {
            connection.queue(&Vec::from_iter(
                [&b"DEL"[..]].into_iter().chain(keys.iter().map(Vec::as_slice)),
            ));
        }
        for _ in self.litter.chunks(per_command) {
            let reply = connection.reply().map_err(|broken| broken.to_string())?;
            refusal(&reply).map_or(Ok(()), |refusal| Err(refusal.to_string()))?;
        }
        self.litter.clear();
        self.release(Protocol::Resp2, connection);
        Ok(())
    }

    /// Opens connections until so many are idle. They log in side by side, in one round trip.
    pub fn reserve(&mut self, protocol: Protocol, count: usize) -> Result<()> {
        let missing =
            count.saturating_sub(self.idle.iter().filter(|idle| idle.0 == protocol).count());
        if missing == 0 {
            return Ok(());
        }
        let mut greeting = self.host.login();
        greeting.extend((protocol == Protocol::Resp3).then(|| vec!["HELLO".into(), "3".into()]));
        greeting.push(vec!["PING".into()]);
        let place = self.host.place();
        let unreachable =
            |cause: String| Error::Inconclusive(format!("cannot reach {place}: {cause}"));
        let mut opened = Vec::new();
        for _ in 0..missing {
            let mut connection =
                Connection::new(self.host.dial().map_err(|error| unreachable(error.to_string()))?);
            greeting.iter().for_each(|words| connection.queue(words));
            connection.flush();
            opened.push(connection);
        }
        for mut connection in opened {
            for words in &greeting {
                let reply = connection
                    .receive(1 << 20, COMEBACK_TIME)
                    .map_err(|broken| unreachable(broken.to_string()))?;
                if let Reply::Error(text) = reply {
                    return Err(Error::Inconclusive(format!(
                        "{place} refused {}: {}",
                        words[0],
                        without_secret(&text, words)
                    )));
                }
            }
            self.idle.push((protocol, connection));
        }
        Ok(())
    }

    pub fn connection(&mut self, protocol: Protocol) -> Result<Connection> {
        loop {
            match self.idle.iter().rposition(|idle| idle.0 == protocol) {
                Some(index) => return Ok(self.idle.swap_remove(index).1),
                None => self.reserve(protocol, 1)?,
            }
        }
    }

    /// Keeps a connection that is in the state in which it was handed out.
    pub fn release(&mut self, protocol: Protocol, connection: Connection) {
        // Some servers spend a busy thread on each connection, even an idle one.
        const MOST_IDLE: usize = 3;
        let is_welcome = self.capabilities.in_order
            || self.capabilities.is_borrowed
            || self.idle.len() < MOST_IDLE;
        if connection.is_idle() && is_welcome {
            self.idle.push((protocol, connection));
        }
    }

    /// One housekeeping command.
    pub fn ask(&mut self, words: &[impl AsRef<[u8]>]) -> Result<std::result::Result<Reply, Break>> {
        let mut connection = self.connection(Protocol::Resp2)?;
        let reply = connection.ask(words);
        if reply.is_ok() {
            self.release(Protocol::Resp2, connection);
        }
        Ok(reply)
    }

    /// After a connection broke: how the server ended, if it did. The caller accounts for that exit,
    /// so it is no incident.
    pub fn exit(&mut self) -> Option<Exit> {
        self.host.obituary().map(|headline| Exit { headline, ..Exit::default() })
    }

    /// What has gone wrong outside any scenario since the last call.
    pub fn take_incidents(&mut self) -> Vec<Incident> {
        Vec::new()
    }

    pub fn reconnect(&mut self) -> Outcome {
        self.idle.clear();
        self.reserve(Protocol::Resp2, 1).map_err(|error| error.to_string())?;
        self.clean_up()
    }

    /// Gets a working server again after a connection broke.
    pub fn revive(&mut self) -> Outcome {
        self.idle.clear();
        (self.clock_ms, self.skew) = (None, None);
        self.host.revive()?;
        if self.host.ownership() != Ownership::Borrowed {
            self.litter.clear();
            self.node_limits = None;
        }
        let started = Instant::now();
        while let Err(error) = self.reserve(Protocol::Resp2, 1) {
            if started.elapsed() > COMEBACK_TIME {
                return Err(error.to_string());
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        self.clean_up()
    }

    pub fn set_node_limits(&mut self, limits: Option<NodeLimits>) -> Outcome {
        let wanted =
            limits.or(self.capabilities.node_limits).filter(|_| self.capabilities.sets_node_limits);
        if let Some(limits) = wanted.filter(|_| wanted != self.node_limits) {
            self.host.set_node_limits(limits)?;
            self.node_limits = wanted;
        }
        Ok(())
    }

    pub fn set_clock(&mut self, ms: i64) {
        if self.capabilities.virtual_clock && self.clock_ms.replace(ms) != Some(ms) {
            self.host.set_clock(ms);
        }
    }

    /// Finds out how far the server's time of day is from ours, unless that is known.
    pub fn synchronize(&mut self) -> Result<()> {
        /// A server that cannot tell the time is taken to be about as right as we are.
        const UNKNOWN: Span = Span { low: -2000, high: 2000 };
        if self.capabilities.virtual_clock
            || self.skew.is_some_and(|(_, at)| at.elapsed() < SKEW_LIFETIME)
        {
            return Ok(());
        }
        let (before, reply, after) = (wall_ms(), self.ask(&["TIME"])?, wall_ms());
        let skew = match reply.ok().as_ref().and_then(micros_of) {
            Some(micros) => Span::exact(micros / 1000) - Span { low: before, high: after },
            None if self.capabilities.is_borrowed => UNKNOWN,
            None => Span::exact(0),
        };
        self.skew = Some((skew, Instant::now()));
        Ok(())
    }

    /// The bounds on the server's clocks at this instant.
    pub fn now(&self) -> Moment {
        let slack = Span { low: -CLOCK_SLACK_MS, high: CLOCK_SLACK_MS };
        let virtual_time = Span::exact(self.clock_ms.unwrap_or(EPOCH_MS));
        let skew = self.skew.map_or(Span::exact(0), |(skew, _)| skew);
        let elapsed = || Span::exact(self.started.elapsed().as_millis() as i64) + slack;
        Moment {
            clock: if self.capabilities.virtual_clock {
                virtual_time
            } else {
                Span::exact(wall_ms()) + skew + slack
            },
            timer: if self.capabilities.virtual_timers { virtual_time } else { elapsed() },
        }
    }

    pub fn prepare(&mut self, recovery: Recovery, ms: i64) -> Outcome {
        if self.restores_itself(recovery) { self.host.prepare(recovery, ms) } else { Ok(()) }
    }

    fn restores_itself(&self, recovery: Recovery) -> bool {
        recovery != Recovery::Dump || self.capabilities.in_process
    }

    pub fn recover(&mut self, recovery: Recovery) -> Outcome {
        if !self.restores_itself(recovery) {
            return self.dump_and_restore();
        }
        self.idle.clear();
        self.host.recover(recovery)
    }

    fn dump_and_restore(&mut self) -> Outcome {
        let mut connection = self.connection(Protocol::Resp2).map_err(|error| error.to_string())?;
        let reply = |connection: &mut Connection, command: &str| match connection.reply() {
            Ok(error @ Reply::Error(_)) => Err(format!("{command} gave {}", show(&error))),
            reply => reply.map_err(|broken| format!("{command}: {broken}")),
        };
        self.litter.iter().for_each(|key| connection.queue(&[&b"DUMP"[..], key]));
        let payloads = self
            .litter
            .iter()
            .map(|_| reply(&mut connection, "DUMP"))
            .collect::<std::result::Result<Vec<_>, _>>()?;
        let dumped = Vec::from_iter(
            self.litter
                .iter()
                .zip(&payloads)
                .filter_map(|(key, payload)| Some((key, payload.text()?))),
        );
        dumped.iter().for_each(|(key, payload)| {
            connection.queue(&[&b"RESTORE"[..], key, b"0", payload, b"REPLACE"])
        });
        dumped.iter().try_for_each(|_| reply(&mut connection, "RESTORE").map(drop))?;
        self.release(Protocol::Resp2, connection);
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.capabilities.is_borrowed && self.clean_up().is_err() {
            self.idle.clear();
            self.capabilities.in_order = false;
            if let Err(cause) = self.clean_up() {
                eprintln!(
                    "warning: keys under {KEY_PREFIX}{:012x}: may be left on the server: {cause}",
                    self.run_id
                );
            }
        }
    }
}

/// The reply to TIME, in microseconds.
pub(super) fn micros_of(reply: &Reply) -> Option<i64> {
    let number =
        |reply: &Reply| reply.int().or_else(|| str::from_utf8(reply.text()?).ok()?.parse().ok());
    let [seconds, micros] = reply.items() else { return None };
    number(seconds)?.checked_mul(1_000_000)?.checked_add(number(micros)?)
}

/// A server that does not know AUTH repeats its arguments, perhaps cut short, so such a text is cut.
fn without_secret(text: &[u8], command: &[String]) -> String {
    let text = printable(text);
    match command {
        [name, .., _] if name == "AUTH" => {
            let code =
                text.split(' ').next().filter(|code| ["WRONGPASS", "NOPERM", "ERR"].contains(code));
            format!(
                "the user name or password is wrong, or none is needed ({})",
                code.unwrap_or("error")
            )
        }
        _ if text.starts_with("NOAUTH") => {
            format!("{text} Put the password in the URL: redis://:PASSWORD@host")
        }
        _ => text,
    }
}

/// The reason to stop, if a reply says that the server will not take part. It is no divergence.
pub fn refusal(reply: &Reply) -> Option<Error> {
    let Reply::Error(text) = reply else { return None };
    let cause = match text.split(|&byte| byte == b' ').next()? {
        b"MOVED" | b"ASK" | b"CROSSSLOT" | b"CLUSTERDOWN" => {
            "is part of a cluster, which is not supported"
        }
        b"READONLY" | b"MASTERDOWN" => "is a read-only replica",
        b"NOPERM" | b"NOAUTH" | b"DENIED" => "denies a command or key that the check needs",
        b"OOM" | b"MISCONF" | b"NOREPLICAS" | b"LOADING" | b"BUSY" => "is not accepting commands",
        _ => return None,
    };
    Some(Error::Inconclusive(format!("the server {cause}: {}", show(reply))))
}
