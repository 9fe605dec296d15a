//! A server process that cannot outlive the harness, and cannot end unnoticed.

use std::io::{self, ErrorKind, Write};
use std::net::Ipv4Addr;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid,
};

use super::crash::Ending;
use super::family::{self, Member};
use super::output::Output;
use super::port::Port;
use crate::net::{Break, Connection, Stop, Tcp, Tethers, Wire};
use crate::server::incident::{Exit, Incident, Incidents};
use crate::server::secrets::Secrets;

/// It is told the process groups to end. Its input closes when the harness ends, however that happens.
const WATCHDOG: &str =
    r#"while read -r group; do all="$all -$group"; done; kill -9 $all; rm -rf -- "$1""#;
/// How long after its server a wrapper or a proxy may end.
const WRAPPER_LAG: Duration = Duration::from_secs(2);
/// A server that takes longer to answer is busy or hangs, and so has not ended.
const KNOCK_TIME: Duration = Duration::from_millis(500);
const QUICK_TRACE: Duration = Duration::from_millis(500);
const SLOW_TRACE: Duration = Duration::from_secs(15);

/// What the processes of one run have in common.
pub struct Context {
    pub secrets: Secrets,
    pub stop: Stop,
    /// The program is the server itself, and starts no other.
    pub is_transparent: bool,
    /// Kvrocks works for seconds on a stack trace, which is worth waiting for only once.
    pub has_awaited_trace: AtomicBool,
    pub has_slow_traces: AtomicBool,
}

enum Fate {
    Starting,
    Serving,
    /// With its exit, until that is claimed.
    Ended(Option<Exit>),
}

pub struct Process {
    child: Child,
    watchdog: Child,
    pub port: Port,
    pub insists_on_trace: bool,
    folder: PathBuf,
    output: Output,
    tethers: Tethers,
    fate: Fate,
    context: Arc<Context>,
    incidents: Incidents,
}

impl Process {
    /// Starts a server in a process group of its own, so that wrapper scripts end with it.
    pub fn spawn(
        mut command: Command,
        port: Port,
        folder: &Path,
        context: &Arc<Context>,
        incidents: &Incidents,
    ) -> io::Result<Process> {
        let (pipe, output) = io::pipe()?;
        command.env(family::MARK, folder).stdin(Stdio::null());
        command.stdout(output.try_clone()?).stderr(output).process_group(0);
        let child = command.spawn()?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "streamcheck-watchdog"])
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .inspect_err(|_| _ = kill_process_group(Pid::from_child(&child), Signal::KILL))?;
        let tethers = Tethers::default();
        let to_cut = tethers.clone();
        let mut process = Process {
            output: Output::follow(pipe, context.secrets.clone(), move || to_cut.cut()),
            child,
            watchdog,
            port,
            insists_on_trace: false,
            folder: folder.into(),
            tethers,
            fate: Fate::Starting,
            context: context.clone(),
            incidents: incidents.clone(),
        };
        process.entrust(process.pid());
        Ok(process)
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    fn entrust(&mut self, group: Pid) {
        // Without a watchdog the server is still ended, unless the harness is killed.
        let _ = self.watchdog.stdin.as_mut().map(|to| writeln!(to, "{}", group.as_raw_nonzero()));
    }

    pub fn family(&self) -> Vec<Member> {
        family::of(self.pid(), &self.folder)
    }

    /// The process groups that the server has made beside the one that it was started in.
    fn strays(&self) -> Vec<Pid> {
        let family = if self.context.is_transparent { Vec::new() } else { self.family() };
        let groups = family.into_iter().map(|member| member.group);
        groups.filter(|&group| group != self.pid()).unique().collect()
    }

    pub fn has_strays(&self) -> bool {
        !self.strays().is_empty()
    }

    pub fn note_ready(&mut self) {
        self.fate = Fate::Serving;
        self.strays().into_iter().for_each(|group| self.entrust(group));
    }

    pub fn dial(&self) -> io::Result<Box<dyn Wire>> {
        if matches!(self.fate, Fate::Ended(_)) {
            return Err(ErrorKind::NotConnected.into());
        }
        let wire = self.tethers.tie(Tcp::connect((Ipv4Addr::LOCALHOST, self.port.number))?)?;
        if self.output.says_dying() { Err(ErrorKind::NotConnected.into()) } else { Ok(wire) }
    }

    /// The process stays unreaped, so that no other can be given its number.
    fn ending(&self) -> Option<Ending> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = waitid(WaitId::Pid(self.pid()), options).ok()??;
        status.terminating_signal().map(Ending::Signal).or(status.exit_status().map(Ending::Status))
    }

    /// Whether it is plain, with no waiting, that the server has ended or is about to.
    pub fn is_gone(&self) -> bool {
        matches!(self.fate, Fate::Ended(_)) || self.output.says_dying() || self.ending().is_some()
    }

    fn is_deaf(&self) -> bool {
        self.dial().is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
    }

    /// After a connection broke: whether the server has ended, or has only hung up.
    pub fn has_ended(&mut self) -> bool {
        let (mut answers, mut failure) = (0, None);
        let verdict = self.context.stop.watch(WRAPPER_LAG, || {
            if self.is_gone() {
                return Some(true);
            }
            let mut connection = Connection::new(self.dial().ok()?).heeding(&self.context.stop);
            connection.queue(&["PING"]);
            match connection.receive(1 << 20, KNOCK_TIME) {
                Ok(_) => answers += 1,
                Err(Break::Silent(_)) => return Some(self.is_gone()),
                Err(cause) => (answers, failure) = (0, Some(cause)),
            }
            // A server that unwinds from a panic can close one connection and still answer on another.
            (answers == 3).then_some(false)
        });
        match (verdict, failure) {
            (Some(false), Some(cause)) if answers > 0 => {
                self.incidents.add(Incident::Broke { command: "PING".into(), cause });
            }
            (None, _) if self.is_deaf() => self.examine(),
            _ => {}
        }
        self.is_gone()
    }

    /// How the server ended, the first time that this is asked after it did.
    pub fn claim_exit(&mut self) -> Option<Exit> {
        self.unclaimed_exit()?.take()
    }

    pub fn peek_exit(&mut self) -> Option<&Exit> {
        self.unclaimed_exit()?.as_ref()
    }

    fn unclaimed_exit(&mut self) -> Option<&mut Option<Exit>> {
        if self.is_gone() {
            self.examine();
        }
        if let Fate::Ended(exit) = &mut self.fate { Some(exit) } else { None }
    }

    /// Records the end of a server that the harness did not end.
    fn examine(&mut self) {
        if !matches!(self.fate, Fate::Ended(_)) {
            if self.output.says_dying() {
                self.await_trace();
            }
            let ending = self.ending().unwrap_or(Ending::Deaf);
            self.kill();
            self.fate = Fate::Ended(Some(self.output.exit(ending)));
        }
    }

    fn await_trace(&self) {
        let Context { stop, has_awaited_trace, has_slow_traces, .. } = &*self.context;
        let is_first = !has_awaited_trace.swap(true, Ordering::Relaxed);
        let patience = match has_slow_traces.load(Ordering::Relaxed) {
            _ if is_first || self.insists_on_trace => SLOW_TRACE,
            true => return,
            false => QUICK_TRACE,
        };
        let started = Instant::now();
        let is_over = || self.output.has_trace() || self.ending().is_some() || stop.is_set();
        stop.watch(patience, || is_over().then_some(()));
        has_slow_traces.store(started.elapsed() >= QUICK_TRACE, Ordering::Relaxed);
    }

    /// Ends all that is left of the server, and tells if something else ended it first.
    fn kill(&mut self) -> Option<Ending> {
        let strays = self.strays();
        // A wrapper goes first, or it would report the end of its server. Each of these calls fails
        // only if its work is already done.
        let _ = kill_process(self.pid(), Signal::KILL);
        for group in [self.pid()].into_iter().chain(strays) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        let _ = (self.watchdog.kill(), self.watchdog.wait());
        let status = self.child.wait().ok()?;
        self.output.drain();
        match status.signal() {
            Some(signal) if signal == Signal::KILL.as_raw() && !self.output.says_dying() => None,
            signal => signal.map(Ending::Signal).or(status.code().map(Ending::Status)),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let is_wrapped = matches!(self.fate, Fate::Serving) && !self.context.is_transparent;
        if is_wrapped && self.is_deaf() {
            self.has_ended();
        }
        let mut exit = self.claim_exit();
        if !matches!(self.fate, Fate::Ended(_)) {
            exit = self.kill().map(|ending| self.output.exit(ending));
        }
        if let Some(exit) = exit.filter(|exit| !lost_its_port(exit)) {
            self.incidents.add(Incident::Exited { command: None, exit });
        }
    }
}

/// Another program can take a port before the server does, which is no fault of the server's.
pub fn lost_its_port(exit: &Exit) -> bool {
    let is_in_use = |line: &str| line.to_lowercase().contains("already in use");
    exit.log.lines().rev().take(10).any(is_in_use)
}
