//! One spawned server: its folder, its clock, its process, and the connection that controls it.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;
use streamcheck_model::Reply;
use tempfile::TempDir;

use super::family::Member;
use super::process::Process;
use crate::net::{Break, Connection, Stop};
use crate::server::clock::VirtualClock;
use crate::server::host::Setback;
use crate::server::incident::Incident;
use crate::server::keys::{KEY_PREFIX, typed};
use crate::server::replies::{Info, says, says_absent};
use crate::text::{printable, show};

/// Long enough for a command that builds the server first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a server may listen on other ports only. A proxy starts the server behind it first.
const WRONG_PORT_TIME: Duration = Duration::from_secs(3);
const DAEMON_TIME: Duration = Duration::from_secs(1);
const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(60);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Instance {
    /// Declared first, so that the connection closes before the process ends, and the folder goes last.
    admin: Option<Connection>,
    pub process: Option<Process>,
    pub clock: Option<VirtualClock>,
    stop: Stop,
    folder: TempDir,
}

impl Instance {
    pub fn new(clock_ms: Option<i64>, config: &str, stop: &Stop) -> io::Result<Instance> {
        let folder = tempfile::Builder::new()
            .prefix("streamcheck-")
            .tempdir_in(std::env::temp_dir().canonicalize()?)?;
        let clock = clock_ms.map(|ms| VirtualClock::create(folder.path(), ms)).transpose()?;
        let instance = Instance { admin: None, process: None, clock, stop: stop.clone(), folder };
        fs::create_dir(instance.data())?;
        // A module's settings may hold a password.
        fs::File::create(instance.config())?.set_permissions(Permissions::from_mode(0o600))?;
        fs::write(instance.config(), config)?;
        Ok(instance)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn data(&self) -> PathBuf {
        self.folder().join("data")
    }

    pub fn config(&self) -> PathBuf {
        self.folder().join("server.conf")
    }

    /// Ends the process, and keeps its files.
    pub fn kill(&mut self) {
        self.admin = None;
        self.process = None;
    }

    pub fn running(&mut self) -> Result<&mut Process, String> {
        self.process.as_mut().ok_or_else(|| "it is not running".into())
    }

    /// Waits until the server answers. If it ends instead, its exit is left to be claimed.
    pub fn await_ready(&mut self) -> Result<(), String> {
        let (stop, started) = (self.stop.clone(), Instant::now());
        let process = self.running()?;
        let port = process.port.number;
        // A server whose PING is broken has started all the same.
        let mut questions = [&["PING"][..], &["XLEN", KEY_PREFIX]].into_iter().cycle();
        let (mut next_look, mut elsewhere_since) = (Duration::from_millis(500), None);
        let ready = stop.watch(START_TIMEOUT, || {
            if process.is_gone() {
                return Some(Err("it ended as it started".into()));
            } else if let Ok(wire) = process.dial() {
                let mut connection = Connection::new(wire).heeding(&stop);
                return match connection.ask(questions.next()?) {
                    Ok(reply) if says(&reply, &["loading"]) => None,
                    Ok(_) | Err(Break::Malformed(_)) => Some(Ok(())),
                    Err(_) => None,
                };
            } else if started.elapsed() < next_look {
                return None;
            }
            next_look += Duration::from_millis(500);
            let ports = process.family().iter().flat_map(Member::ports).unique().collect_vec();
            elsewhere_since =
                (!ports.is_empty()).then(|| elsewhere_since.unwrap_or_else(Instant::now));
            (elsewhere_since?.elapsed() > WRONG_PORT_TIME).then(|| {
                let ports = ports.iter().join(" and ");
                Err(format!(
                    "it listens on port {ports}, and not on 127.0.0.1:{port} as it was told"
                ))
            })
        });
        ready.unwrap_or_else(|| match stop.is_set() {
            true => Err("interrupted".into()),
            false => Err(format!("it did not answer on port {port} in {START_TIMEOUT:?}")),
        })?;
        // A daemon may answer before the program that started it has left.
        if process.has_strays()
            && stop.watch(DAEMON_TIME, || process.is_gone().then_some(())).is_some()
        {
            return Err("it ended as it started".into());
        }
        process.note_ready();
        Ok(())
    }

    /// The reply to a command, unless the server says that it lacks it.
    pub fn ask_if_known(&mut self, words: &[&str]) -> Result<Option<Reply>, Setback> {
        let command = typed(words);
        let mut admin = match self.admin.take() {
            Some(admin) => admin,
            None => {
                let wire = self.running()?.dial().map_err(|error| format!("{command}: {error}"))?;
                Connection::new(wire).heeding(&self.stop)
            }
        };
        let (cause, incident) = match admin.ask(words) {
            Ok(reply) if says_absent(&reply) => return Ok(None),
            Ok(reply @ Reply::Error(_)) => {
                let reply = show(&reply);
                (
                    format!("{} gave {reply}", words[0]),
                    Some(Incident::Misanswered { command, reply }),
                )
            }
            Ok(reply) => {
                self.admin = Some(admin);
                return Ok(Some(reply));
            }
            Err(cause) => {
                let is_alive = !self.stop.is_set() && !self.running()?.has_ended();
                (
                    format!("{}: {cause}", words[0]),
                    is_alive.then_some(Incident::Broke { command, cause }),
                )
            }
        };
        Err(Setback { cause, incident: incident.map(Box::new) })
    }

    pub fn ask(&mut self, words: &[&str]) -> Result<Reply, Setback> {
        self.ask_if_known(words)?
            .ok_or_else(|| format!("it does not allow {}", typed(words)).into())
    }

    pub fn set(&mut self, settings: &[(&str, impl AsRef<str>)]) -> Result<(), Setback> {
        settings.iter().try_for_each(|(name, value)| {
            self.ask(&["CONFIG", "SET", name, value.as_ref()]).map(drop)
        })
    }

    pub fn info(&mut self, section: &str) -> Result<Info, Setback> {
        Ok(Info::of(&self.ask(&["INFO", section])?))
    }

    /// Waits until a section of INFO shows that some background work is done.
    pub fn await_info(
        &mut self,
        section: &str,
        is_done: impl Fn(&Info) -> bool,
    ) -> Result<Info, Setback> {
        let (stop, started) = (self.stop.clone(), Instant::now());
        let settled = stop.watch(BACKGROUND_TIMEOUT, || match self.info(section) {
            Ok(info) if is_done(&info) => Some(Some(Ok(info))),
            Ok(info) => (started.elapsed() > time_allowed(&info)).then_some(None),
            Err(setback) => Some(Some(Err(setback))),
        });
        let seconds = started.elapsed().as_secs();
        settled
            .flatten()
            .unwrap_or_else(|| Err(format!("its {section} did not settle in {seconds}s").into()))
    }

    /// What of the user's the server writes to, or would if it saved its data in `saves_in`.
    pub fn trespass(&self, saves_in: Option<&Path>) -> Option<String> {
        let born = |path: &Path| fs::metadata(path).and_then(|about| about.created()).ok();
        let is_outside = |path: &Path| !path.starts_with(self.folder());
        let is_older = |file: &Path| born(file).is_none() || born(file) < born(self.folder());
        let family = self.process.as_ref()?.family();
        family.iter().find_map(|member| {
            let held = member.written_files().find(|file| is_outside(file) && is_older(file));
            let trespass = match (held, saves_in) {
                (Some(file), _) => {
                    format!("it writes to {}, which was there before", file.display())
                }
                (_, Some(folder)) if is_outside(folder) && member.works_in(folder) => {
                    format!("it would save its data in {}", folder.display())
                }
                _ => return None,
            };
            // What a wrapper writes, such as a trace, is what the user asked of it.
            (!member.ports().is_empty()).then(|| printable(trespass))
        })
    }
}

/// A replica that has not even begun to sync is being turned away, and waiting will not help.
fn time_allowed(info: &Info) -> Duration {
    let is_unlinked = info.get("master_link_status") == Some("down")
        && info.get("master_sync_in_progress") == Some("0");
    if is_unlinked { HANDSHAKE_TIMEOUT } else { BACKGROUND_TIMEOUT }
}
