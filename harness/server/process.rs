//! A server process that cannot outlive the harness.

use std::collections::BTreeSet;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use streamcheck_model::Reply;

use super::output::Output;
use crate::net::Tcp;
use crate::net::{Connection, Wire};
use crate::text::{abridge, printable};

const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Its input closes when the harness ends, however that happens.
const WATCHDOG: &str = r#"read -r _; kill -9 "-$1"; rm -rf -- "$2""#;

pub struct Process {
    child: Child,
    watchdog: Child,
    pub port: Port,
    output: Output,
}

impl Process {
    /// Starts a server in a process group of its own, so that wrapper scripts end with it.
    pub fn spawn(mut command: Command, port: Port, folder: &Path) -> io::Result<Process> {
        let (pipe, output) = io::pipe()?;
        let child = command
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .process_group(0)
            .spawn()?;
        let group = Pid::from_child(&child);
        let output = Output::follow(pipe, move || {
            let _ = kill_process_group(group, Signal::KILL);
        });
        let mut watchdog = Command::new("/bin/sh");
        watchdog
            .args(["-c", WATCHDOG, "streamcheck-watchdog", &child.id().to_string()])
            .arg(folder);
        match watchdog
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
        {
            Ok(watchdog) => Ok(Process { child, watchdog, port, output }),
            Err(error) => kill_process_group(Pid::from_child(&child), Signal::KILL)
                .map_err(Into::into)
                .and(Err(error)),
        }
    }

    pub fn dial(&self) -> io::Result<Box<dyn Wire>> {
        Tcp::connect((Ipv4Addr::LOCALHOST, self.port.0))?.into_wire()
    }

    /// Waits until the server answers, and gives the connection on which it did.
    pub fn await_ready(&mut self) -> Result<Connection, String> {
        let started = Instant::now();
        loop {
            if let Ok(mut connection) = self.dial().map(Connection::new)
                && let Ok(reply) = connection.ask(&["PING"])
                && !matches!(reply, Reply::Error(text) if text.starts_with(b"LOADING"))
                && self.obituary().is_none()
            {
                return Ok(connection);
            }
            if let Some(obituary) = self.obituary() {
                return Err(obituary);
            } else if started.elapsed() > START_TIMEOUT {
                return Err(format!(
                    "it did not answer on port {} in {START_TIMEOUT:?}",
                    self.port.0
                ));
            }
            std::thread::sleep(Duration::from_micros(300) + started.elapsed() / 20);
        }
    }

    pub fn obituary(&mut self) -> Option<String> {
        let status = self.child.try_wait().ok()??;
        let said = self.output.last_words();
        Some(abridge(
            printable(if said.is_empty() {
                format!("it ended with {status}")
            } else {
                format!("it ended ({status}), saying: {said}")
            }),
            400,
        ))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Each of these fails only if its work is already done.
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = (self.watchdog.kill(), self.watchdog.wait(), self.child.wait());
    }
}

/// A free loopback port that no other job of this harness will be given.
pub struct Port(pub u16);

static PORTS_IN_USE: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

impl Port {
    pub fn reserve() -> io::Result<Port> {
        loop {
            let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
            if PORTS_IN_USE.lock().is_ok_and(|mut ports| ports.insert(port)) {
                return Ok(Port(port));
            }
        }
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        if let Ok(mut ports) = PORTS_IN_USE.lock() {
            ports.remove(&self.0);
        }
    }
}
