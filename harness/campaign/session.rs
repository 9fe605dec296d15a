//! A server that has been reached, with what it is to be held to.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use itertools::Itertools;
use streamcheck_model::{Line, Profile, Protocol};

use super::known::Baseline;
use crate::investigate::Build;
use crate::report::Report;
use crate::server::{Target, Wishes};
use crate::{Error, Result};

/// How a server is judged.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The profile to hold it to. By default that is detected.
    pub profile: Option<Line>,
    /// The one protocol to speak. By default, all that it has.
    pub protocol: Option<Protocol>,
    /// Fail on known upstream bugs, on wording and on any change to a known fault too.
    pub strict: bool,
    /// Test a running server even if it holds other keys, which a crash would put at risk.
    pub allow_shared: bool,
    /// The build before the change. A check then fails only where that build does better.
    pub base: Option<Target>,
    /// A file of accepted divergences. Its recording lies beside it.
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
    pub(super) options: Options,
    pub(super) build: Build,
    pub(super) base: Option<Build>,
    pub(super) baseline: Option<Baseline>,
}

impl Session {
    /// Reaches or starts the server, and finds out what it is and what it allows.
    pub fn open(target: Target, options: Options) -> Result<Session> {
        raise_file_limit();
        if options.base.is_some() && options.known.is_some() {
            return Err(Error::Input("a gate has either --base or --known, and not both".into()));
        }
        let baseline = options
            .known
            .as_ref()
            .map(|path| Baseline::open(path, options.update_known))
            .transpose()?;
        // A profile that was asked for, or that a gate compares by, stays as it is.
        let takes_newer_commands =
            options.profile.is_none() && baseline.is_none() && options.base.is_none();
        let open = |target: &Target, line: Option<Line>| {
            let (stop, protocol, allow_shared) =
                (options.stop.clone(), options.protocol, options.allow_shared);
            Build::open(
                target.clone(),
                Wishes { stop, line, protocol, allow_shared, takes_newer_commands },
            )
        };
        let line_of = |build: &Build| build.capabilities.profile.line();
        let mut build = open(&target, options.profile)?;
        let mut base = options
            .base
            .as_ref()
            .map(|base| open(base, options.profile).map_err(of_base))
            .transpose()?;

        // A build that has lost the feature by which its profile is told must not get an easier one.
        let recorded = baseline
            .as_ref()
            .and_then(|baseline| baseline.recording.as_ref())
            .map(|recording| recording.line);
        let (own, earlier) = (line_of(&build), base.as_ref().map(line_of).or(recorded));
        let line = match earlier {
            Some(recorded)
                if options.profile.is_some() && recorded != own && !options.update_known =>
            {
                let (recorded, own) = (recorded.name(), own.name());
                return Err(Error::Input(format!(
                    "the recording is of the profile {recorded}; add --update-known to move it to {own}"
                )));
            }
            Some(_) if options.profile.is_some() => own,
            Some(recorded) if base.is_none() && !options.update_known => recorded,
            Some(earlier) if is_later_of_same_product(earlier, own) => earlier,
            _ => own,
        };
        if line != own {
            build = open(&target, Some(line))?;
            build.survey.profile_reason = "that is the profile of the build before".into();
        }
        if let Some(target) = &options.base
            && earlier != Some(line)
        {
            base = Some(open(target, Some(line)).map_err(of_base)?);
        }
        Ok(Session { options, build, base, baseline })
    }

    /// The profile that the server is held to.
    pub fn profile(&self) -> Profile {
        self.build.capabilities.profile
    }

    /// Whether [`Options::known`] has a recording, which every check replays. With
    /// [`Budget::Cases`](crate::Budget::Cases) of 0 it does nothing else.
    pub fn has_recording(&self) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| baseline.recording.is_some())
    }

    /// Whether the baseline knows nothing of what surrounds streams, so that a search there would
    /// take old faults for new ones.
    pub(super) fn has_narrow_gate(&self) -> bool {
        let is_narrow = |baseline: &Baseline| {
            baseline.recording.as_ref().is_none_or(|own| !own.has_surroundings)
        };
        !self.options.update_known && self.baseline.as_ref().is_some_and(is_narrow)
    }

    /// A report of nothing yet.
    pub(super) fn blank_report(&self) -> Report {
        let (server, survey, options) =
            (&self.build.capabilities, &self.build.survey, &self.options);
        let flags = [
            options.profile.map(|line| format!("--profile {}", line.name())),
            options.strict.then(|| "--strict".into()),
            options.allow_shared.then(|| "--allow-shared".into()),
        ];
        let arguments = self
            .build
            .target
            .arguments()
            .map(|target| [target].into_iter().chain(flags.into_iter().flatten()).join(" "));
        let clock = match (server.virtual_clock, server.virtual_timers) {
            (true, true) => None,
            (true, false) => {
                Some("BLOCK timeouts follow the real clock, so they were judged as intervals.")
            }
            (false, _) => {
                Some("The server follows the real clock, so times were judged as intervals.")
            }
        };
        let never_run = (!server.profile.line().was_run()).then_some(
            "This profile follows the release notes, and has never been run against its release.",
        );
        Report {
            server: survey.name.clone(),
            base: self.base.as_ref().map(|base| base.survey.name.clone()),
            known_file: self.baseline.as_ref().map(|baseline| baseline.list.name()),
            profile: server.profile.line().name().into(),
            profile_reason: survey.profile_reason.clone(),
            protocols: server.protocols.iter().map(|&protocol| protocol as u8).collect(),
            server_arguments: arguments,
            notes: clock
                .into_iter()
                .chain(never_run)
                .map(String::from)
                .chain(survey.notes.clone())
                .collect(),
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

fn is_later_of_same_product(one: Line, other: Line) -> bool {
    let (one, other) = (one.reference(), other.reference());
    std::mem::discriminant(&one) == std::mem::discriminant(&other) && one > other
}

fn of_base(error: Error) -> Error {
    match error {
        Error::Input(cause) => Error::Input(format!("--base: {cause}")),
        Error::Inconclusive(cause) => Error::Inconclusive(format!("--base: {cause}")),
    }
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
