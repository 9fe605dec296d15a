//! A server that the harness starts, restarts and fails over.

use std::fs;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use streamcheck_model::{NodeLimits, Recovery, Reply};
use tempfile::TempDir;

use super::clock::{self, VirtualClock};
use super::host::{Host, Outcome, Ownership};
use super::identity::Info;
use super::process::{Port, Process};
use crate::net::{Connection, Wire};
use crate::plan::EPOCH_MS;
use crate::text::{printable, show};
use crate::{Error, Result};

const BACKGROUND_TIMEOUT: Duration = Duration::from_secs(120);

/// Settings that make recoveries quick, and keep a replica attached while the clock jumps.
const FOR_RECOVERY: [(&str, &str); 4] = [
    ("hz", "500"),
    ("repl-diskless-sync", "no"),
    ("repl-timeout", "2147483647"),
    ("crash-memcheck-enabled", "no"),
];

pub struct Spawned {
    launcher: Launcher,
    primary: Instance,
    replica: Option<Instance>,
    node_limits: Option<NodeLimits>,
}

struct Launcher {
    words: Vec<String>,
    has_placeholders: bool,
    virtual_clock: bool,
}

/// A home for a server, and the process that lives there.
struct Instance {
    running: Option<(Process, Connection)>,
    clock: Option<VirtualClock>,
    folder: TempDir,
}

impl Spawned {
    pub fn start(command: &str, virtual_clock: bool) -> Result<Spawned> {
        let words = if Path::new(command).is_file() {
            Some(vec![command.to_owned()])
        } else {
            shlex::split(command)
        };
        let words = words.filter(|words| !words.is_empty());
        let words = words.ok_or_else(|| {
            Error::Input("the command to spawn is empty or has an unclosed quote".into())
        })?;
        let has_placeholders = command.contains("{port}");
        let launcher = Launcher {
            words,
            has_placeholders,
            virtual_clock: virtual_clock && clock::IS_AVAILABLE,
        };
        let primary = launcher.launch(EPOCH_MS).map_err(|cause| {
            Error::Inconclusive(format!("cannot start {}: {cause}", printable(&launcher.words[0])))
        })?;
        Ok(Spawned { launcher, primary, replica: None, node_limits: None })
    }

    fn restart(&mut self, from_log: bool) -> Outcome {
        self.launcher.start(&mut self.primary, from_log, self.node_limits)?;
        if from_log { self.primary.set(&[("appendonly", "no")]) } else { Ok(()) }
    }
}

impl Launcher {
    fn launch(&self, now_ms: i64) -> std::result::Result<Instance, String> {
        let prepare = || -> io::Result<Instance> {
            let folder = tempfile::Builder::new().prefix("streamcheck-").tempdir()?;
            fs::create_dir(folder.path().join("data"))?;
            let clock = self
                .virtual_clock
                .then(|| VirtualClock::create(folder.path(), now_ms))
                .transpose()?;
            Ok(Instance { running: None, clock, folder })
        };
        let mut instance =
            prepare().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        self.start(&mut instance, false, None)?;
        Ok(instance)
    }

    /// Kills what runs in `instance`, and starts a new process on its files.
    fn start(
        &self,
        instance: &mut Instance,
        from_log: bool,
        node_limits: Option<NodeLimits>,
    ) -> Outcome {
        instance.running = None;
        let attempt = || {
            let mut process =
                self.spawn(instance, from_log, node_limits).map_err(|error| error.to_string())?;
            process.await_ready().map(|admin| (process, admin))
        };
        // Another program can take the port before the server does.
        instance.running = Some(attempt().or_else(|_| attempt())?);
        Ok(())
    }

    fn spawn(
        &self,
        instance: &Instance,
        from_log: bool,
        node_limits: Option<NodeLimits>,
    ) -> io::Result<Process> {
        let port = Port::reserve()?;
        let (number, data) =
            (port.0.to_string(), instance.folder.path().join("data").display().to_string());
        let mut command = Command::new(&self.words[0]);
        command.args(
            self.words[1..]
                .iter()
                .map(|word| word.replace("{port}", &number).replace("{dir}", &data)),
        );
        if !self.has_placeholders {
            command.args(["--port", &number, "--bind", "127.0.0.1", "--dir", &data, "--save", ""]);
            command.args([
                "--daemonize",
                "no",
                "--appendonly",
                if from_log { "yes" } else { "no" },
            ]);
            for (name, value) in node_limits.into_iter().flat_map(node_settings) {
                command.args([format!("--{name}"), value]);
            }
        }
        instance.clock.iter().for_each(|clock| clock.attach(&mut command));
        Process::spawn(command, port, instance.folder.path())
    }
}

fn node_settings(limits: NodeLimits) -> [(&'static str, String); 2] {
    limits.settings().map(|(name, value)| (name, value.to_string()))
}

impl Instance {
    fn ask(&mut self, words: &[&str]) -> std::result::Result<Reply, String> {
        let (process, admin) = self.running.as_mut().ok_or("it is not running")?;
        match admin.ask(words) {
            Ok(reply @ Reply::Error(_)) => Err(format!("{} gave {}", words[0], show(&reply))),
            Ok(reply) => Ok(reply),
            Err(broken) => Err(process.obituary().unwrap_or(format!("{}: {broken}", words[0]))),
        }
    }

    fn set(&mut self, settings: &[(&str, impl AsRef<str>)]) -> Outcome {
        settings.iter().try_for_each(|(name, value)| {
            self.ask(&["CONFIG", "SET", name, value.as_ref()]).map(drop)
        })
    }

    fn info(&mut self, section: &str) -> std::result::Result<Info, String> {
        Ok(Info::of(&self.ask(&["INFO", section])?))
    }

    /// Waits until a section of INFO shows that some background work is done.
    fn await_info(
        &mut self,
        section: &str,
        is_done: impl Fn(&Info) -> bool,
    ) -> std::result::Result<Info, String> {
        let started = Instant::now();
        loop {
            let info = self.info(section)?;
            if is_done(&info) {
                return Ok(info);
            } else if started.elapsed() > BACKGROUND_TIMEOUT {
                return Err(format!("its {section} did not settle in {BACKGROUND_TIMEOUT:?}"));
            }
            std::thread::sleep(Duration::from_micros(300) + started.elapsed() / 20);
        }
    }

    fn await_rewrite(&mut self) -> Outcome {
        let is_done = |info: &Info| {
            ["aof_rewrite_in_progress", "aof_rewrite_scheduled"]
                .iter()
                .all(|key| info.get(key) == Some("0"))
        };
        match self.await_info("persistence", is_done)?.get("aof_last_bgrewrite_status") {
            Some("ok") => Ok(()),
            _ => Err("rewriting the log failed".into()),
        }
    }
}

impl Host for Spawned {
    fn ownership(&self) -> Ownership {
        if self.launcher.has_placeholders { Ownership::Started } else { Ownership::Managed }
    }

    fn place(&self) -> String {
        printable(&self.launcher.words[0])
    }

    fn dial(&mut self) -> io::Result<Box<dyn Wire>> {
        self.primary.running.as_ref().ok_or(io::ErrorKind::NotConnected)?.0.dial()
    }

    fn revive(&mut self) -> Outcome {
        (self.replica, self.primary.running) = (None, None);
        self.primary = self.launcher.launch(EPOCH_MS)?;
        self.node_limits.map_or(Ok(()), |limits| self.set_node_limits(limits))
    }

    fn obituary(&mut self) -> Option<String> {
        // A dying process closes its sockets just before it can be waited for.
        std::thread::sleep(Duration::from_millis(5));
        self.primary.running.as_mut()?.0.obituary()
    }

    fn set_clock(&mut self, ms: i64) -> bool {
        self.primary.clock.as_ref().is_some_and(|clock| clock.set(ms).is_ok())
    }

    fn set_node_limits(&mut self, limits: NodeLimits) -> Outcome {
        self.node_limits = Some(limits);
        self.primary.set(&node_settings(limits))
    }

    fn prepare(&mut self, recovery: Recovery, ms: i64) -> Outcome {
        self.replica = None;
        self.primary.set(&FOR_RECOVERY)?;
        self.primary.set(&[("appendonly", "no")])?;
        match recovery {
            Recovery::Aof => {
                self.primary.set(&[
                    ("aof-use-rdb-preamble", "yes"),
                    ("appendfsync", "always"),
                    ("appendonly", "yes"),
                ])?;
                self.primary.await_rewrite()
            }
            // The replica's clock stands at the time of its promotion, so that what it makes of the
            // primary's commands does not depend on how far behind it is.
            Recovery::Replica => {
                let port =
                    self.primary.running.as_ref().ok_or("it is not running")?.0.port.0.to_string();
                let replica = self.replica.insert(self.launcher.launch(ms)?);
                replica.set(&FOR_RECOVERY)?;
                self.node_limits.map_or(Ok(()), |limits| replica.set(&node_settings(limits)))?;
                replica.ask(&["REPLICAOF", "127.0.0.1", &port])?;
                replica
                    .await_info("replication", |info| info.get("master_link_status") == Some("up"))
                    .map(drop)
            }
            _ => Ok(()),
        }
    }

    fn recover(&mut self, recovery: Recovery) -> Outcome {
        match recovery {
            Recovery::Dump => Ok(()),
            Recovery::Rdb => self.primary.ask(&["SAVE"]).and_then(|_| self.restart(false)),
            Recovery::Aof => self.restart(true),
            Recovery::AofRewrite => {
                self.primary.set(&[("aof-use-rdb-preamble", "no")])?;
                self.primary.ask(&["BGREWRITEAOF"])?;
                self.primary.await_rewrite()?;
                self.restart(true)
            }
            Recovery::Replica => {
                let mut replica = self.replica.take().ok_or("no replica was prepared")?;
                let offset = |info: &Info| {
                    info.get("master_repl_offset").and_then(|text| text.parse::<u64>().ok())
                };
                let sent = offset(&self.primary.info("replication")?);
                replica.await_info("replication", |info| offset(info) >= sent)?;
                replica.ask(&["REPLICAOF", "NO", "ONE"])?;
                self.primary = replica;
                Ok(())
            }
        }
    }
}
