//! The one path from a server to a report, behind the command line and `cargo test` alike.

mod baseline;
mod check;
mod investigate;
mod job;
mod ledger;
mod likeness;
mod probe;
mod record;
mod replay;
mod search;
mod sighting;
mod write_up;

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, RwLock};

use streamcheck_model::{Line, Profile, Protocol};

pub use record::Recorded;
pub use search::{Budget, Progress, Search, Shard};

use crate::Result;
use crate::report::Report;
use crate::server::{Server, Survey, Target, Wishes};
use crate::triage::KnownFile;

/// How a server is judged.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The profile to hold it to. By default that is detected.
    pub profile: Option<Line>,
    /// The one protocol to speak. By default, all that it has.
    pub protocol: Option<Protocol>,
    /// Fail on known upstream bugs and on wording too.
    pub strict: bool,
    /// Test a running server even if it holds other keys, which a crash would put at risk.
    pub allow_shared: bool,
    /// A file of accepted divergences.
    pub known: Option<PathBuf>,
    /// Have [`Session::check`] write what it finds to that file, and take out what has been fixed.
    pub update_known: bool,
    /// Set this from any thread to end a run early, with the report so far.
    pub stop: Arc<AtomicBool>,
}

/// A server that has been reached and surveyed. Several threads may use one session at once.
///
/// ```
/// use streamcheck::{Budget, Embedded, Options, Search, Session, Target};
///
/// let session = Session::open(Target::in_process(Embedded::default), Options::default())?;
/// let report = session.check(&Search { seed: 7, budget: Budget::Cases(100), ..Search::default() })?;
/// assert!(report.passed(), "{report}");
/// # Ok::<(), streamcheck::Error>(())
/// ```
pub struct Session {
    target: Target,
    options: Options,
    survey: Survey,
    known: Option<KnownFile>,
    /// Holds on the server that no job is using.
    spare: Mutex<Vec<Server>>,
    /// Taken alone to study a crash of a server that all jobs share.
    turns: RwLock<()>,
}

impl Session {
    /// Reaches or starts the server, and finds out what it is and what it allows.
    pub fn open(target: Target, options: Options) -> Result<Session> {
        raise_file_limit();
        let known = options
            .known
            .as_ref()
            .map(|path| KnownFile::open(path, options.update_known))
            .transpose()?;
        let wishes = Wishes {
            stop: options.stop.clone(),
            line: options.profile,
            protocol: options.protocol,
            allow_shared: options.allow_shared,
        };
        let (survey, server) = Survey::of(&target, wishes)?;
        Ok(Session {
            target,
            options,
            survey,
            known,
            spare: Mutex::new(vec![server]),
            turns: RwLock::new(()),
        })
    }

    /// The profile that the server is held to.
    pub fn profile(&self) -> Profile {
        self.survey.capabilities.profile
    }

    /// A report of nothing yet.
    fn blank_report(&self) -> Report {
        let (server, options) = (&self.survey.capabilities, &self.options);
        let flags = [
            Some(format!("--profile {}", server.profile.line().name()))
                .filter(|_| options.profile.is_some()),
            options.strict.then(|| "--strict".into()),
            options.allow_shared.then(|| "--allow-shared".into()),
        ];
        let arguments = self
            .target
            .arguments()
            .map(|target| [target].into_iter().chain(flags.into_iter().flatten()));
        let clock = match (server.virtual_clock, server.virtual_timers) {
            (true, true) => None,
            (true, false) => {
                Some("BLOCK timeouts follow the real clock, so they were judged as intervals.")
            }
            (false, _) => {
                Some("The server follows the real clock, so times were judged as intervals.")
            }
        };
        Report {
            server: self.survey.name.clone(),
            profile: server.profile.line().name().into(),
            profile_reason: self.survey.profile_reason.clone(),
            protocols: server.protocols.iter().map(|&protocol| protocol as u8).collect(),
            server_arguments: arguments
                .map(|mut arguments| itertools::Itertools::join(&mut arguments, " ")),
            notes: clock.into_iter().map(String::from).chain(self.survey.notes.clone()).collect(),
            ..Report::default()
        }
    }
}

/// Shows the server, with no password.
impl std::fmt::Display for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.blank_report().subject())
    }
}

/// A lock whose holder has panicked still guards sound data, and the panic is reported by its thread.
fn unpoisoned<T>(locked: std::sync::LockResult<T>) -> T {
    locked.unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// A batch has a connection for each blocked reader, which can be more than the usual soft limit.
fn raise_file_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    const ENOUGH: u64 = 10_240;
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < ENOUGH) {
        // If this is refused, the limit that there is will mostly do.
        let _ = setrlimit(
            Resource::Nofile,
            Rlimit { current: Some(limit.maximum.unwrap_or(ENOUGH).min(ENOUGH)), ..limit },
        );
    }
}
