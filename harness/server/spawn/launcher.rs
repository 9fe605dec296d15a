//! Starting servers from the command line that the user gave.

use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;

use super::command::{CONFIG_COPY, CommandLine};
use super::instance::Instance;
use super::port::Port;
use super::process::{Context, Process, lost_its_port};
use crate::Error;
use crate::net::Stop;
use crate::server::clock;
use crate::server::incident::{Exit, Incidents};
use crate::server::secrets::Secrets;
use crate::text::{abridge, printable};

pub struct Launcher {
    pub(super) line: CommandLine,
    /// The first word, with no password in it.
    pub(super) program: String,
    context: Arc<Context>,
    has_started: AtomicBool,
    /// It has turned down the flags that only Redis and its forks know.
    is_imitation: AtomicBool,
}

impl Launcher {
    pub fn new(command: &str, stop: &Stop) -> Result<Launcher, Error> {
        let is_path = Path::new(command).is_file();
        let words = if is_path { Some(vec![command.to_owned()]) } else { shlex::split(command) };
        let words = words.filter(|words| !words.is_empty()).ok_or_else(|| {
            Error::Input("the command to spawn is empty or has an unclosed quote".into())
        })?;
        let mut secrets = Secrets::default();
        let program = printable(&secrets.hide(&words)[0]);
        let line = CommandLine::new(&words, &mut secrets).map_err(|cause| {
            Error::Inconclusive(format!("cannot start {program}: {}", secrets.remove_from(&cause)))
        })?;
        let (has_awaited_trace, has_slow_traces, has_started, is_imitation) = Default::default();
        let (stop, is_transparent) = (stop.clone(), line.is_transparent);
        let context = Context { secrets, stop, is_transparent, has_awaited_trace, has_slow_traces };
        Ok(Launcher { line, program, context: Arc::new(context), has_started, is_imitation })
    }

    /// A new and empty server, which is still starting.
    pub(super) fn begin(
        &self,
        clock_ms: Option<i64>,
        incidents: &Incidents,
    ) -> Result<Instance, String> {
        let clock_ms = if clock::IS_AVAILABLE { clock_ms } else { None };
        let mut instance = Instance::new(clock_ms, &self.line.config, &self.context.stop)
            .map_err(|error| format!("cannot make a temporary folder: {error}"))?;
        self.spawn(&mut instance, &[], incidents).map_err(|error| error.to_string())?;
        Ok(instance)
    }

    /// Kills what runs in `instance`, and starts a new process on its files, with these further flags.
    pub(super) fn restart(
        &self,
        instance: &mut Instance,
        flags: &[String],
        incidents: &Incidents,
    ) -> Result<(), String> {
        instance.kill();
        self.spawn(instance, flags, incidents).map_err(|error| error.to_string())?;
        self.finish(instance, flags, incidents)
    }

    /// Waits for a server that is starting. If it ends instead, its exit is left to be claimed.
    pub(super) fn finish(
        &self,
        instance: &mut Instance,
        flags: &[String],
        incidents: &Incidents,
    ) -> Result<(), String> {
        const MOST_STARTS: usize = 4;
        let mut starts = 1;
        while let Err(cause) = instance.await_ready() {
            let Some(exit) = instance.running()?.peek_exit().cloned() else { return Err(cause) };
            if starts == MOST_STARTS || !(lost_its_port(&exit) || self.turns_to_imitation(&exit)) {
                return Err(last_words(&exit));
            }
            starts += 1;
            instance.running()?.claim_exit();
            instance.kill();
            self.spawn(instance, flags, incidents).map_err(|error| error.to_string())?;
        }
        self.has_started.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Whether to try again with only the flags that the documentation asks a program to take.
    fn turns_to_imitation(&self, exit: &Exit) -> bool {
        let is_redis =
            ["CONFIG FILE ERROR", "oO0OoO0Oo"].iter().any(|mark| exit.log.contains(mark));
        !is_redis
            && !self.line.undo.is_empty()
            && self.line.danger.is_none()
            && !self.has_started.load(Ordering::Relaxed)
            && !self.is_imitation.swap(true, Ordering::Relaxed)
    }

    fn spawn(
        &self,
        instance: &mut Instance,
        flags: &[String],
        incidents: &Incidents,
    ) -> io::Result<()> {
        let port = Port::reserve(self.line.is_transparent)?;
        let undo =
            if self.is_imitation.load(Ordering::Relaxed) { &[][..] } else { &self.line.undo };
        let filled = |word: &String| {
            word.replace("{port}", &port.number.to_string())
                .replace("{dir}", &instance.data().to_string_lossy())
                .replace(CONFIG_COPY, &instance.config().to_string_lossy())
        };
        let mut command = Command::new(&self.line.words[0]);
        command.args(self.line.words[1..].iter().chain(undo).chain(flags).map(filled));
        command.env("TMPDIR", instance.folder());
        if std::env::var_os("RUST_BACKTRACE").is_none() {
            command.env("RUST_BACKTRACE", "1");
        }
        instance.clock.iter().for_each(|clock| clock.attach(&mut command));
        let process = Process::spawn(command, port, instance.folder(), &self.context, incidents)?;
        instance.process = Some(process);
        Ok(())
    }
}

/// Why a server did not start, in its own words.
fn last_words(exit: &Exit) -> String {
    // Redis starts each line with its process number and the time.
    let lines = exit.log.lines().map(|line| line.split_once(" # ").map_or(line, |(_, text)| text));
    let said = lines.map(str::trim).filter(|line| !line.is_empty()).tail(2).join("; ");
    match (&exit.headline[..], &said[..]) {
        ("Exited with status 0", _) => "it ended at once. It has to stay in the foreground".into(),
        (headline, "") => format!("it ended ({headline})"),
        (headline, _) => abridge(format!("it ended ({headline}), saying: {said}"), 500),
    }
}
