//! The connections to one server, and the housekeeping on them, of which no failure is forgotten.

use std::time::{Duration, Instant};

use streamcheck_model::{Protocol, Reply};

use super::host::{Host, Ownership};
use super::incident::{Exit, Incident, Incidents};
use super::keys::{KEY_PREFIX, typed, without_prefixes};
use super::replies::{is_ok, is_pong, refusal, says, says_absent, says_full};
use crate::net::{Break, Connection, Stop};
use crate::text::{printable, show};
use crate::{Error, Result};

/// A command that fails now and then is tried again, so that the run goes on with all its features.
pub const TRIES: usize = 3;
/// A server may hang up on a connection that has been idle for a second.
const FRESHNESS: Duration = Duration::from_millis(500);
/// How long a full server has to notice the connections that have closed.
const ROOM_TIME: Duration = Duration::from_secs(2);

/// What came of a housekeeping command.
pub enum Answer {
    Given(Reply),
    /// The server says, in this reply, that it does not know or allow the command.
    Absent(Reply),
    /// It failed in some other way, which is on record.
    Failed,
}

impl Answer {
    pub fn given(self) -> Option<Reply> {
        if let Answer::Given(reply) = self { Some(reply) } else { None }
    }
}

struct Idle {
    protocol: Protocol,
    connection: Connection,
    since: Instant,
}

pub struct Link {
    /// Declared before the host, so that connections close before the server ends.
    idle: Vec<Idle>,
    pub host: Box<dyn Host>,
    pub incidents: Incidents,
    pub stop: Stop,
    /// The housekeeping command at which the server ended.
    fatal_command: Option<String>,
    /// PING never works, so another command has to show that a connection does.
    avoids_ping: bool,
}

/// Why a new connection is of no use.
enum Rebuff {
    Full(Error),
    Refused(Error),
    Failed { command: String, cause: String, incident: Incident },
}

impl Link {
    pub fn new(host: Box<dyn Host>, incidents: Incidents, stop: Stop) -> Link {
        Link { idle: Vec::new(), host, incidents, stop, fatal_command: None, avoids_ping: false }
    }

    pub fn idle_count(&self) -> usize {
        self.idle.len()
    }

    pub fn drop_idle(&mut self) {
        self.idle.clear();
    }

    /// Opens connections until so many are idle, and keeps no more than `most` in all.
    pub fn reserve(&mut self, protocol: Protocol, count: usize, most: usize) -> Result<()> {
        self.idle.retain_mut(Idle::is_usable);
        let (started, mut failures) = (Instant::now(), Vec::new());
        loop {
            let ready = self.idle.iter().filter(|idle| idle.protocol == protocol).count();
            if ready >= count {
                // Only now is it clear that the server was up, and speaks this protocol at all.
                failures.into_iter().for_each(|incident| self.incidents.add(incident));
                return Ok(());
            } else if self.idle.len() - ready + count > most {
                self.idle.retain(|idle| idle.protocol == protocol);
            }
            let before = self.idle.len();
            match self.open(protocol, count - ready)? {
                None => {}
                Some(Rebuff::Full(_)) if started.elapsed() < ROOM_TIME && !self.stop.is_set() => {
                    self.idle.retain(|idle| idle.protocol == protocol);
                    std::thread::sleep(Duration::from_millis(10));
                }
                Some(Rebuff::Full(error) | Rebuff::Refused(error)) => return Err(error),
                Some(Rebuff::Failed { command, cause, incident }) => {
                    if self.stop.is_set() || self.has_ended_at(&command) {
                        return Err(self.unreachable(cause));
                    }
                    if self.idle.len() > before {
                        self.incidents.add(incident);
                        continue;
                    }
                    failures.push(incident.clone());
                    match (failures.len().cmp(&TRIES), &command[..]) {
                        (std::cmp::Ordering::Less, _) if started.elapsed() < ROOM_TIME => {}
                        (_, "PING") => self.avoids_ping = true,
                        (_, "HELLO 3") => {
                            self.incidents.add(incident);
                            if failures.len() >= TRIES {
                                return Err(self.unreachable(format!("{command}: {cause}")));
                            }
                        }
                        _ => {
                            self.avoids_ping = false;
                            return Err(self.unreachable(cause));
                        }
                    }
                }
            }
        }
    }

    /// New connections log in side by side, in one round trip. Those that succeed become idle.
    fn open(&mut self, protocol: Protocol, count: usize) -> Result<Option<Rebuff>> {
        let mut greeting = self.host.login();
        greeting.extend((protocol == Protocol::Resp3).then(|| vec!["HELLO".into(), "3".into()]));
        greeting.push(match self.avoids_ping {
            false => vec!["PING".into()],
            true => vec!["XLEN".into(), KEY_PREFIX.into()],
        });
        let mut opened = Vec::new();
        for _ in 0..count {
            let wire = self.host.dial().map_err(|error| self.unreachable(error.to_string()))?;
            let mut connection = Connection::new(wire).heeding(&self.stop);
            greeting.iter().for_each(|words| connection.queue(words));
            connection.flush();
            opened.push(connection);
        }
        for mut connection in opened {
            let rebuff = greeting.iter().find_map(|words| self.rebuff(words, connection.reply()));
            if rebuff.is_some() {
                return Ok(rebuff);
            }
            self.release(protocol, connection);
        }
        Ok(None)
    }

    fn rebuff(&self, words: &[String], reply: std::result::Result<Reply, Break>) -> Option<Rebuff> {
        let (name, command) = (&words[0][..], typed(words));
        let reply = match reply {
            Ok(reply) => reply,
            Err(cause) => {
                let incident = Incident::Broke { command: command.clone(), cause: cause.clone() };
                return Some(Rebuff::Failed { command, cause: cause.to_string(), incident });
            }
        };
        let is_right = match name {
            "PING" => is_pong(&reply),
            "HELLO" => matches!(reply, Reply::Map(_)),
            "XLEN" => refusal(&reply).is_none(),
            _ => is_ok(&reply),
        };
        let is_login = ["AUTH", "SELECT"].contains(&name);
        if is_right {
            None
        } else if says_full(&reply) {
            refusal(&reply).map(Rebuff::Full)
        } else if is_login || says_absent(&reply) || refusal(&reply).is_some() {
            let (place, reason) =
                (self.host.place(), reason_for_refusing(name, &reply, self.host.ownership()));
            Some(Rebuff::Refused(Error::Inconclusive(format!("{place} refused {name}: {reason}"))))
        } else {
            let incident = misanswered(&command, &reply);
            Some(Rebuff::Failed { command, cause: show(&reply), incident })
        }
    }

    fn unreachable(&self, cause: String) -> Error {
        let cause = if self.stop.is_set() { "interrupted".into() } else { cause };
        Error::Inconclusive(format!("cannot reach {}: {cause}", self.host.place()))
    }

    pub fn connection(&mut self, protocol: Protocol, most: usize) -> Result<Connection> {
        loop {
            match self.idle.iter().rposition(|idle| idle.protocol == protocol) {
                Some(index) => {
                    let mut idle = self.idle.swap_remove(index);
                    if idle.is_usable() {
                        return Ok(idle.connection);
                    }
                }
                None => self.reserve(protocol, 1, most)?,
            }
        }
    }

    /// A connection that was open just now, so that its next command is to blame if it breaks.
    pub fn housekeeper(&mut self) -> Result<Connection> {
        let mut connection = self.connection(Protocol::Resp2, usize::MAX)?;
        if connection.has_closed() {
            self.idle.retain_mut(|idle| !idle.connection.has_closed());
            return self.connection(Protocol::Resp2, usize::MAX);
        }
        Ok(connection)
    }

    pub fn release(&mut self, protocol: Protocol, connection: Connection) {
        if connection.is_idle() {
            self.idle.push(Idle { protocol, connection, since: Instant::now() });
        }
    }

    /// Waits for the reply to a command that has been queued, and records it if it is a fault.
    /// An error means that the server refuses to take part.
    pub fn hear(
        &mut self,
        connection: &mut Connection,
        words: &[impl AsRef<[u8]>],
        is_right: impl Fn(&Reply) -> bool,
    ) -> Result<Answer> {
        match connection.reply() {
            Ok(reply) if is_right(&reply) => return Ok(Answer::Given(reply)),
            Ok(reply) if says_absent(&reply) => return Ok(Answer::Absent(reply)),
            Ok(reply) => match refusal(&reply) {
                Some(refusal) => return Err(refusal),
                None => self.incidents.add(misanswered(&typed(words), &reply)),
            },
            Err(Break::Silent(_)) if self.stop.is_set() => {
                return Err(Error::Inconclusive("interrupted".into()));
            }
            Err(cause) => {
                let command = typed(words);
                if !self.has_ended_at(&command) {
                    self.incidents.add(Incident::Broke { command, cause });
                }
            }
        }
        Ok(Answer::Failed)
    }

    fn has_ended_at(&mut self, command: &str) -> bool {
        let has_ended = self.host.has_ended();
        if has_ended {
            self.fatal_command.get_or_insert_with(|| command.into());
        }
        has_ended
    }

    /// Whether the server has ended at a housekeeping command.
    pub fn is_down(&self) -> bool {
        self.fatal_command.is_some()
    }

    pub fn exit(&mut self) -> Option<Exit> {
        self.host.has_ended();
        self.fatal_command = None;
        self.host.claim_exit()
    }

    /// The same as `record_exits`, for a server that has broken a connection and may be on its way out.
    pub fn settle_exits(&mut self) {
        self.host.has_ended();
        self.record_exits();
    }

    /// Makes an incident of each exit that no one has asked about.
    pub fn record_exits(&mut self) {
        while let Some(exit) = self.host.claim_exit() {
            self.incidents.add(Incident::Exited { command: self.fatal_command.take(), exit });
        }
        self.fatal_command = None;
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.idle.clear();
        self.settle_exits();
    }
}

impl Idle {
    fn is_usable(&mut self) -> bool {
        self.since.elapsed() < FRESHNESS || !self.connection.has_closed()
    }
}

fn misanswered(command: &str, reply: &Reply) -> Incident {
    Incident::Misanswered { command: command.into(), reply: without_prefixes(&show(reply)) }
}

/// A server that does not know AUTH repeats its arguments, perhaps cut short, so such a text is cut.
fn reason_for_refusing(command: &str, reply: &Reply, ownership: Ownership) -> String {
    let text = if let Reply::Error(text) = reply { printable(text) } else { show(reply) };
    if command == "AUTH" {
        let code = ["WRONGPASS", "NOPERM", "ERR"].into_iter().find(|code| text.starts_with(code));
        format!(
            "the user name or password is wrong, or none is needed ({})",
            code.unwrap_or("error")
        )
    } else if says(reply, &["noauth"]) && ownership == Ownership::Borrowed {
        format!("{text} Put the password in the URL: redis://:PASSWORD@host")
    } else {
        text
    }
}
