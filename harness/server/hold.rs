//! One job's hold on a server: its connections, its key prefix, its clock and its settings.

use std::time::{Duration, Instant};

use streamcheck_model::{Area, Bytes, Moment, NodeLimits, Protocol, Recovery, Reply, Span, word};

use super::clock::wall_ms;
use super::dump::dump_and_restore;
use super::host::Setback;
use super::incident::{Exit, Incident};
use super::keys::Keys;
use super::link::{Answer, Link, TRIES};
use super::replies::{is_ok, micros_of, refusal};
use crate::Error;
use crate::net::{Connection, PATIENCE};
use crate::plan::{Capabilities, EPOCH_MS};

/// How long a server that someone else runs has to come back.
const COMEBACK_TIME: Duration = Duration::from_secs(5);
/// Covers rounding to milliseconds, and servers that read the time once for several commands.
const CLOCK_SLACK_MS: i64 = 5;
const SKEW_LIFETIME: Duration = Duration::from_secs(2);

pub(super) const EVENTS_SETTING: &str = "notify-keyspace-events";

pub struct Server {
    pub(super) link: Link,
    pub capabilities: Capabilities,
    pub(super) keys: Keys,
    /// Why some keys could not be removed.
    abandoned_keys: Option<String>,
    /// DEL has been seen to work since the server started.
    has_deleted: bool,
    clock_ms: Option<i64>,
    node_limits: Option<NodeLimits>,
    /// Keyspace events have been turned on.
    announces: bool,
    /// The server's time of day minus ours, and when that was measured.
    skew: Option<(Span, Instant)>,
    tells_time: bool,
    started: Instant,
}

impl Server {
    pub(super) fn on(link: Link, capabilities: Capabilities) -> Server {
        Server {
            link,
            capabilities,
            keys: Keys::of_new_run(),
            abandoned_keys: None,
            has_deleted: false,
            clock_ms: None,
            node_limits: None,
            announces: false,
            skew: None,
            tells_time: true,
            started: Instant::now(),
        }
    }

    /// A prefix that no scenario has used. These keys under it are removed by `clean_up`.
    pub fn fresh_prefix(&mut self, keys: &[Bytes]) -> Vec<u8> {
        self.keys.fresh_prefix(keys)
    }

    pub(super) fn scratch_key(&mut self) -> Vec<u8> {
        [self.fresh_prefix(&[word("s")]), b"s".to_vec()].concat()
    }

    /// Removes the keys. It fails if the server is down, hangs or refuses; a DEL that fails in any
    /// other way is an incident, and no reason to end the run.
    pub fn clean_up(&mut self) -> Result<(), String> {
        let mut failures = 0;
        while let before @ 1.. = self.keys.litter.len() {
            let started = Instant::now();
            self.delete_litter().map_err(|error| error.to_string())?;
            if self.keys.litter.is_empty() {
                self.has_deleted = true;
                break;
            } else if self.link.is_down() || started.elapsed() >= PATIENCE {
                return Err("DEL got no reply".into());
            }
            failures = if self.keys.litter.len() < before { 0 } else { failures + 1 };
            // One bad write can leave a store refusing all later ones, which are not to blame.
            if failures == TRIES && !self.capabilities.is_borrowed && self.has_deleted {
                self.has_deleted = false;
                return Err("DEL keeps failing".into());
            }

            if failures == TRIES {
                self.keys.litter.clear();
                self.abandoned_keys = Some("DEL keeps failing".into());
            }
        }
        Ok(())
    }

    /// Deletes keys, as far as the first command that fails.
    fn delete_litter(&mut self) -> Result<(), Error> {
        let mut connection = self.link.housekeeper()?;
        // One key a command: a server may lack the longer form, or keep the keys in different slots.
        let per_command = if self.capabilities.in_order { 1000 } else { 1 };
        let commands = Vec::from_iter(self.keys.litter.chunks(per_command).map(|keys| {
            Vec::from_iter([&b"DEL"[..]].into_iter().chain(keys.iter().map(Vec::as_slice)))
        }));
        commands.iter().for_each(|words| connection.queue(words));
        let mut deleted = 0;
        for words in &commands {
            match self.link.hear(&mut connection, words, |reply| reply.int().is_some())? {
                Answer::Given(_) => deleted += words.len() - 1,
                Answer::Absent(reply) => return refusal(&reply).map_or(Ok(()), Err),
                Answer::Failed => break,
            }
        }
        self.keys.litter.drain(..deleted);
        if self.keys.litter.is_empty() {
            self.release(Protocol::Resp2, connection);
        }
        Ok(())
    }

    /// Opens connections until so many are idle. They log in side by side, in one round trip.
    pub fn reserve(&mut self, protocol: Protocol, count: usize) -> Result<(), Error> {
        self.link.reserve(protocol, count, self.capabilities.most_connections)
    }

    pub fn connection(&mut self, protocol: Protocol) -> Result<Connection, Error> {
        self.link.connection(protocol, self.capabilities.most_connections)
    }

    /// Keeps a connection that is in the state in which it was handed out.
    pub fn release(&mut self, protocol: Protocol, connection: Connection) {
        // Some servers spend a busy thread on each connection, even an idle one.
        const MOST_IDLE: usize = 3;
        let server = &self.capabilities;
        let most =
            if server.in_order || server.is_borrowed { server.most_connections } else { MOST_IDLE };
        if self.link.idle_count() < most {
            self.link.release(protocol, connection);
        }
    }

    /// Asks what a server may not know. If the server ends at that, a new and empty one takes its place.
    pub(super) fn probe(
        &mut self,
        words: &[impl AsRef<[u8]>],
        is_right: impl Fn(&Reply) -> bool,
    ) -> Result<Answer, Error> {
        let started = Instant::now();
        for _ in 0..TRIES {
            let mut connection = self.housekeeper()?;
            connection.queue(words);
            match self.link.hear(&mut connection, words, &is_right)? {
                Answer::Failed if self.link.is_down() => {
                    return self.revive().map(|()| Answer::Failed).map_err(Error::Inconclusive);
                }
                Answer::Failed if started.elapsed() > 2 * PATIENCE => break,
                Answer::Failed => {}
                answer => {
                    // Some servers hang up after any error, and HELLO changes the protocol.
                    if matches!(&answer, Answer::Given(reply) if !matches!(reply, Reply::Error(_)))
                        && words[0].as_ref() != b"HELLO"
                    {
                        self.release(Protocol::Resp2, connection);
                    }
                    return Ok(answer);
                }
            }
        }
        Ok(Answer::Failed)
    }

    /// What CONFIG GET says of a setting, if it says anything.
    pub(super) fn setting(&mut self, name: &str) -> Result<Option<String>, Error> {
        let is_list = |reply: &Reply| matches!(reply, Reply::Array(_) | Reply::Map(_));
        let answer =
            self.probe(&["CONFIG", "GET", name], |reply| is_list(reply) || reply.is_nil())?;
        let value = answer.given().and_then(|reply| reply.field(name)?.text().cloned());
        Ok(value.map(|value| String::from_utf8_lossy(&value).into_owned()))
    }

    /// A connection for a probe, to a new server if the last one has ended.
    pub(super) fn housekeeper(&mut self) -> Result<Connection, Error> {
        self.link.housekeeper().or_else(|error| {
            if self.link.host.has_ended() || self.capabilities.is_borrowed {
                self.revive().map_err(|_| error)?;
                self.link.housekeeper()
            } else {
                Err(error)
            }
        })
    }

    /// After a connection broke or a recovery failed: how the server or its replica ended, if one did.
    /// The caller accounts for that exit, so it is no incident.
    pub fn exit(&mut self) -> Option<Exit> {
        self.link.exit()
    }

    /// Has the next exit come with its frames. On a server that takes seconds to print them, only the
    /// first exit of a run does otherwise.
    pub fn insist_on_trace(&mut self) {
        self.link.host.insist_on_trace();
    }

    /// What has gone wrong outside any scenario since the last call, here or on a hold that has been dropped.
    pub fn take_incidents(&mut self) -> Vec<Incident> {
        self.link.record_exits();
        self.link.incidents.take()
    }

    pub fn reconnect(&mut self) -> Result<(), String> {
        self.link.drop_idle();
        self.reserve(Protocol::Resp2, 1).map_err(|error| error.to_string())?;
        self.clean_up()
    }

    /// Gets a working server again after a connection broke.
    pub fn revive(&mut self) -> Result<(), String> {
        self.link.drop_idle();
        self.link.settle_exits();
        (self.clock_ms, self.skew) = (None, None);
        if !self.capabilities.is_borrowed {
            self.keys.litter.clear();
            (self.node_limits, self.announces) = (None, false);
        }
        self.link.host.revive().map_err(|setback| self.account_for(setback))?;
        let (stop, mut reached) = (self.link.stop.clone(), Ok(()));
        stop.watch(COMEBACK_TIME, || {
            reached = self.reserve(Protocol::Resp2, 1);
            (reached.is_ok() || self.link.host.has_ended()).then_some(())
        });
        reached.map_err(|error| error.to_string())?;
        self.clean_up()
    }

    /// A failure is an incident unless a scenario has keys on the server, and so may be its cause.
    fn account_for(&mut self, setback: Setback) -> String {
        if let Some(incident) = setback.incident
            && self.keys.litter.is_empty()
        {
            self.link.incidents.add(*incident);
        }
        setback.cause
    }

    pub fn set_node_limits(&mut self, limits: Option<NodeLimits>) -> Result<(), String> {
        if let Some(limits) = limits.or(self.capabilities.node_limits)
            && self.capabilities.sets_node_limits
            && self.node_limits != Some(limits)
        {
            self.link.host.set_node_limits(limits).map_err(|setback| self.account_for(setback))?;
            self.node_limits = Some(limits);
        }
        Ok(())
    }

    /// Turns the keyspace events of streams on or off, on a server that the harness has started.
    pub fn set_events(&mut self, are_on: bool) -> Result<(), String> {
        if !self.capabilities.is_borrowed && self.announces != are_on {
            self.command(&["CONFIG", "SET", EVENTS_SETTING, if are_on { "Kt" } else { "" }])?;
            self.announces = are_on;
        }
        Ok(())
    }

    /// What the channel of each key's events starts with.
    pub fn event_channels(&self) -> String {
        format!("__keyspace@{}__:", self.link.host.database())
    }

    /// Removes the keys that a scenario has moved to another database of a server of our own.
    pub fn empty_databases(&mut self) -> Result<(), String> {
        match self.capabilities.areas.contains(Area::Databases) {
            true => self.command(&["FLUSHALL"]),
            false => Ok(()),
        }
    }

    /// A command that the server has been seen to answer with OK.
    fn command(&mut self, words: &[&str]) -> Result<(), String> {
        let answer = self.probe(words, is_ok).map_err(|error| error.to_string())?;
        answer.given().map(drop).ok_or_else(|| format!("{} failed", words.join(" ")))
    }

    pub fn set_clock(&mut self, ms: i64) {
        if self.capabilities.virtual_clock && self.clock_ms.replace(ms) != Some(ms) {
            self.link.host.set_clock(ms);
        }
    }

    /// Finds out how far the server's time of day is from ours, unless that is known.
    pub fn synchronize(&mut self) -> Result<(), Error> {
        /// A server that cannot tell the time is taken to be about as right as we are.
        const UNKNOWN: Span = Span { low: -2000, high: 2000 };
        if self.capabilities.virtual_clock
            || self.skew.is_some_and(|(_, at)| at.elapsed() < SKEW_LIFETIME)
        {
            return Ok(());
        }
        let before = wall_ms();
        let micros = if self.tells_time { self.time()? } else { None };
        self.tells_time = micros.is_some();
        let skew = match micros {
            Some(micros) => Span::exact(micros / 1000) - Span { low: before, high: wall_ms() },
            None if self.capabilities.is_borrowed => UNKNOWN,
            None => Span::exact(0),
        };
        self.skew = Some((skew, Instant::now()));
        Ok(())
    }

    /// What TIME says, in microseconds.
    pub(super) fn time(&mut self) -> Result<Option<i64>, Error> {
        let answer = self.probe(&["TIME"], |reply| micros_of(reply).is_some())?;
        Ok(answer.given().as_ref().and_then(micros_of))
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

    pub fn prepare(&mut self, recovery: Recovery, ms: i64) -> Result<(), String> {
        if !self.restores_itself(recovery) {
            return Ok(());
        }
        self.link.host.prepare(recovery, ms).map_err(|setback| self.account_for(setback))
    }

    fn restores_itself(&self, recovery: Recovery) -> bool {
        recovery != Recovery::Dump || self.capabilities.in_process
    }

    /// A failure belongs to the scenarios that asked for the recovery, so it is no incident.
    pub fn recover(&mut self, recovery: Recovery) -> Result<(), String> {
        if !self.restores_itself(recovery) {
            let mut connection = self.link.housekeeper().map_err(|error| error.to_string())?;
            let has_expiry = self.capabilities.areas.contains(Area::Expiry);
            dump_and_restore(&mut connection, &self.keys.litter, has_expiry)?;
            self.release(Protocol::Resp2, connection);
            return Ok(());
        }
        self.link.drop_idle();
        self.link.host.recover(recovery).map_err(|setback| setback.cause)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if !self.capabilities.is_borrowed {
            return;
        }
        if self.clean_up().is_err() {
            self.link.drop_idle();
            self.capabilities.in_order = false;
            self.abandoned_keys = self.clean_up().err().or(self.abandoned_keys.take());
        }
        if let Some(cause) = &self.abandoned_keys {
            let prefix = &self.keys.run_prefix;
            eprintln!("warning: keys under {prefix} may be left on the server: {cause}");
        }
    }
}
