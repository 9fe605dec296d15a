//! A server that the harness starts, restarts and fails over.

use std::io;
use std::path::Path;
use std::sync::Arc;

use streamcheck_model::{NodeLimits, Recovery};

use super::dialect::REDIS;
use super::instance::Instance;
use super::launcher::Launcher;
use super::process::Process;
use crate::Error;
use crate::net::Wire;
use crate::plan::EPOCH_MS;
use crate::server::host::{Host, Ownership, Setback};
use crate::server::incident::{Exit, Incidents};
use crate::server::replies::Info;

/// Settings that make recoveries quick, and keep a replica attached while the clock jumps.
const FOR_RECOVERY: [(&str, &str); 5] = [
    ("hz", "500"),
    ("repl-diskless-sync", "no"),
    ("repl-timeout", "2147483647"),
    ("crash-memcheck-enabled", "no"),
    ("appendonly", "no"),
];

pub struct Spawned {
    launcher: Arc<Launcher>,
    primary: Instance,
    replica: Option<Instance>,
    /// Once a server has crashed, the next one is started before it is needed.
    spare: Option<Instance>,
    /// Where the clock of a new server starts.
    start_ms: Option<i64>,
    node_limits: Option<NodeLimits>,
    insists_on_trace: bool,
    incidents: Incidents,
}

impl Spawned {
    pub fn start(
        launcher: &Arc<Launcher>,
        start_ms: Option<i64>,
        incidents: &Incidents,
    ) -> Result<Spawned, Error> {
        let primary = launch(launcher, None, start_ms, incidents).map_err(|cause| {
            Error::Inconclusive(format!("cannot start {}: {cause}", launcher.program))
        })?;
        Ok(Spawned {
            launcher: launcher.clone(),
            primary,
            replica: None,
            spare: None,
            start_ms,
            node_limits: None,
            insists_on_trace: false,
            incidents: incidents.clone(),
        })
    }

    fn processes(&mut self) -> impl Iterator<Item = &mut Process> {
        [&mut self.primary].into_iter().chain(&mut self.replica).flat_map(|it| &mut it.process)
    }

    fn start_spare(&mut self) {
        if self.spare.is_none() {
            // What keeps it from starting will show when it is needed.
            self.spare = self.launcher.begin(self.start_ms, &self.incidents).ok();
        }
    }

    fn restart(&mut self, from_log: bool) -> Result<(), Setback> {
        let limits = self.node_limits.into_iter().flat_map(node_settings);
        let settings = limits.chain(from_log.then(|| ("appendonly", "yes".into())));
        let flags = Vec::from_iter(settings.flat_map(|(name, value)| [format!("--{name}"), value]));
        self.launcher.restart(&mut self.primary, &flags, &self.incidents)?;
        if from_log { self.primary.set(&[("appendonly", "no")]) } else { Ok(()) }
    }

    /// The replica's clock stands at the time of its promotion, so that what it makes of the primary's
    /// commands does not depend on how far behind it is.
    fn attach_replica(&mut self, ms: i64) -> Result<(), Setback> {
        let port = self.primary.running()?.port.number.to_string();
        let clock_ms = self.start_ms.and(Some(ms));
        let replica = self.replica.insert(launch(&self.launcher, None, clock_ms, &self.incidents)?);
        replica.set(&FOR_RECOVERY)?;
        self.node_limits.map_or(Ok(()), |limits| replica.set(&node_settings(limits)))?;
        replica.ask(&["REPLICAOF", "127.0.0.1", &port])?;
        let is_linked = |info: &Info| info.get("master_link_status") == Some("up");
        replica.await_info("replication", is_linked).map(drop)
    }

    fn fail_over(&mut self) -> Result<(), Setback> {
        let replica = self.replica.as_mut().ok_or("no replica was prepared")?;
        let offset = |info: &Info| info.number("master_repl_offset");
        let sent = offset(&self.primary.info("replication")?);
        replica.await_info("replication", |info| offset(info) >= sent)?;
        replica.ask(&["REPLICAOF", "NO", "ONE"])?;
        std::mem::swap(&mut self.primary, replica);
        self.replica = None;
        Ok(())
    }
}

/// An empty server that answers: the spare, or else a new one.
fn launch(
    launcher: &Launcher,
    spare: Option<Instance>,
    clock_ms: Option<i64>,
    incidents: &Incidents,
) -> Result<Instance, String> {
    if let Some(mut spare) = spare
        && launcher.finish(&mut spare, &[], incidents).is_ok()
    {
        return Ok(spare);
    }
    let mut instance = launcher.begin(clock_ms, incidents)?;
    launcher.finish(&mut instance, &[], incidents).map(|()| instance)
}

fn node_settings(limits: NodeLimits) -> [(&'static str, String); 2] {
    limits.settings().map(|(name, value)| (name, value.to_string()))
}

fn await_rewrite(server: &mut Instance) -> Result<(), Setback> {
    let is_done = |info: &Info| {
        ["aof_rewrite_in_progress", "aof_rewrite_scheduled"]
            .iter()
            .all(|key| info.get(key) == Some("0"))
    };
    match server.await_info("persistence", is_done)?.get("aof_last_bgrewrite_status") {
        Some("ok") => Ok(()),
        _ => Err("rewriting the log failed".into()),
    }
}

impl Host for Spawned {
    fn ownership(&self) -> Ownership {
        let takes_redis_flags = self.launcher.line.dialect == Some(&REDIS);
        if takes_redis_flags { Ownership::Managed } else { Ownership::Started }
    }

    fn place(&self) -> String {
        self.launcher.program.clone()
    }

    fn dial(&mut self) -> io::Result<Box<dyn Wire>> {
        self.primary.process.as_ref().ok_or(io::ErrorKind::NotConnected)?.dial()
    }

    fn login(&self) -> Vec<Vec<String>> {
        let password = self.launcher.line.password.iter().filter(|password| !password.is_empty());
        password.map(|password| vec!["AUTH".into(), password.clone()]).collect()
    }

    fn needs_inspection(&self) -> bool {
        !self.launcher.line.is_transparent
    }

    fn trespass(&self, saves_in: Option<&Path>) -> Option<String> {
        self.primary.trespass(saves_in)
    }

    fn revive(&mut self) -> Result<(), Setback> {
        let has_spare = self.spare.is_some();
        self.replica = None;
        self.primary.kill();
        self.primary = launch(&self.launcher, self.spare.take(), self.start_ms, &self.incidents)?;
        if has_spare {
            self.start_spare();
        }
        self.node_limits.map_or(Ok(()), |limits| self.set_node_limits(limits))
    }

    fn has_ended(&mut self) -> bool {
        self.processes().any(|process| process.is_gone())
            || self.processes().any(Process::has_ended)
    }

    fn claim_exit(&mut self) -> Option<Exit> {
        if !self.processes().any(|process| process.is_gone()) {
            return None;
        }
        self.start_spare();
        let insists = self.insists_on_trace;
        self.processes().for_each(|process| process.insists_on_trace = insists);
        let exit = self.processes().find_map(Process::claim_exit)?;
        self.insists_on_trace = false;
        Some(exit)
    }

    fn insist_on_trace(&mut self) {
        self.insists_on_trace = true;
    }

    fn set_clock(&mut self, ms: i64) -> bool {
        if self.start_ms.is_some_and(|start| start != EPOCH_MS) {
            (self.start_ms, self.spare) = (Some(EPOCH_MS), None);
        }
        self.primary.clock.as_ref().is_some_and(|clock| clock.set(ms).is_ok())
    }

    fn set_node_limits(&mut self, limits: NodeLimits) -> Result<(), Setback> {
        self.node_limits = Some(limits);
        self.primary.set(&node_settings(limits))
    }

    fn prepare(&mut self, recovery: Recovery, ms: i64) -> Result<(), Setback> {
        self.replica = None;
        // A snapshot can do without these, on a server that has no CONFIG.
        for (name, value) in FOR_RECOVERY {
            self.primary.ask_if_known(&["CONFIG", "SET", name, value])?;
        }
        match recovery {
            Recovery::Aof => {
                self.primary.set(&[
                    ("aof-use-rdb-preamble", "yes"),
                    ("appendfsync", "always"),
                    ("appendonly", "yes"),
                ])?;
                await_rewrite(&mut self.primary)
            }
            Recovery::Replica => self.attach_replica(ms),
            _ => Ok(()),
        }
    }

    fn recover(&mut self, recovery: Recovery) -> Result<(), Setback> {
        match recovery {
            Recovery::Dump => Ok(()),
            Recovery::Rdb => self.primary.ask(&["SAVE"]).and_then(|_| self.restart(false)),
            Recovery::Aof => self.restart(true),
            Recovery::AofRewrite => {
                self.primary.set(&[("aof-use-rdb-preamble", "no")])?;
                self.primary.ask(&["BGREWRITEAOF"])?;
                await_rewrite(&mut self.primary)?;
                self.restart(true)
            }
            Recovery::Replica => self.fail_over(),
        }
    }
}
