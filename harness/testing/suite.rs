//! Scenarios and batches of seeds as named tests.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};

use crate::campaign::{Budget, Options, Search, Session, Shard};
use crate::scenario::{Scenario, ScenarioFile, built_in, load, parse_duration};
use crate::server::Target;
use crate::{Error, Result};

const BATCHES: u32 = 4;
const DEFAULT_SEED: u64 = 1;
const DEFAULT_CASES: u64 = 2048;

/// The part of a check that one test runs.
enum Part {
    Recording,
    Seeds(Shard),
    Update { searches: bool, scenarios: Vec<Scenario> },
}

/// Conformance tests for a test target with `harness = false`, under `cargo test` or `cargo nextest`.
///
/// | Tests | What they run |
/// |---|---|
/// | `failed::NAME` | What earlier runs found and saved. They come first |
/// | `scenarios::built-in::…` | The scenarios that ship with streamcheck |
/// | `scenarios::PATH` | Your own, from [`Suite::scenarios`] |
/// | `seeds::1` to `seeds::4` | Generated cases, a quarter each |
/// | `known::recording` | The recording of [`Suite::known`] |
///
/// `STREAMCHECK_SEED` sets the seed (1). `STREAMCHECK_CASES` sets the number of cases in all (2,048),
/// or `STREAMCHECK_TIME` the time for each quarter. What the server cannot run is listed as ignored.
///
/// ```
/// use streamcheck::{Embedded, Suite, Target};
///
/// fn main() -> std::process::ExitCode {
///     Suite::new(Target::in_process(Embedded::default)).run()
/// }
/// ```
#[derive(Debug)]
pub struct Suite {
    target: Target,
    options: Options,
    prefix: String,
    folders: Vec<PathBuf>,
    failures: PathBuf,
}

impl Suite {
    /// The built-in scenarios and the seeds, on this server.
    pub fn new(target: Target) -> Suite {
        Suite {
            target,
            options: Options::default(),
            prefix: String::new(),
            folders: Vec::new(),
            failures: "streamcheck-failures".into(),
        }
    }

    /// Adds a test for each scenario file in a folder.
    pub fn scenarios(mut self, folder: impl Into<PathBuf>) -> Suite {
        self.folders.push(folder.into());
        self
    }

    /// Accepts the divergences in this file. Its recording then takes the place of the seeds and the
    /// built-in scenarios, unless the environment sets a seed, cases or a time. With `STREAMCHECK_UPDATE_KNOWN=1`, the one test
    /// `update-known` runs in place of the others, and writes the file.
    pub fn known(mut self, file: impl Into<PathBuf>) -> Suite {
        self.options.known = Some(file.into());
        self
    }

    /// Sets the profile, the protocol or strictness.
    pub fn options(self, options: Options) -> Suite {
        let known = options.known.or(self.options.known);
        Suite { options: Options { known, ..options }, ..self }
    }

    /// Saves failures in this folder, and not in `streamcheck-failures`.
    pub fn failures(self, folder: impl Into<PathBuf>) -> Suite {
        Suite { failures: folder.into(), ..self }
    }

    /// Starts each test's name with `name::`, to tell it from those of another suite.
    pub fn named(self, name: &str) -> Suite {
        Suite { prefix: format!("{name}::"), ..self }
    }

    /// Runs the tests that the command line asks for.
    pub fn run(self) -> ExitCode {
        libtest_mimic::run(&Arguments::from_args(), self.trials()).exit_code()
    }

    /// The tests, to run beside others. The server is reached now, to learn which to ignore.
    pub fn trials(mut self) -> Vec<Trial> {
        self.options.update_known |= self.options.known.is_some()
            && setting("UPDATE_KNOWN").is_some_and(|value| value != "0");
        let session = Arc::new(Session::open(self.target.clone(), self.options.clone()));
        let has_recording = session.as_ref().as_ref().is_ok_and(Session::has_recording);
        let searches = !has_recording
            || ["SEED", "CASES", "TIME"].into_iter().any(|name| setting(name).is_some());
        if self.options.update_known {
            // What the other tests would run is to be known too.
            let files = self.folders.iter().flat_map(load);
            let scenarios = files.flatten().map(|file| file.scenario).collect();
            return vec![self.check("update-known", Part::Update { searches, scenarios }, session)];
        }
        // No failure so far is no mistake, as an empty folder of scenarios is.
        let has_failures = self.failures.read_dir().is_ok_and(|mut files| {
            files.any(|file| file.is_ok_and(|file| ScenarioFile::is_yaml(&file.path())))
        });
        let mut groups = Vec::from_iter(
            has_failures.then(|| ("failed".into(), self.failures.as_path(), load(&self.failures))),
        );
        groups.extend(
            searches.then(|| ("scenarios::built-in".to_owned(), Path::new(""), built_in())),
        );
        groups.extend(self.folders.iter().map(|folder| {
            (
                "scenarios".into(),
                if self.folders.len() == 1 { folder } else { Path::new("") },
                load(folder),
            )
        }));

        let mut trials = Vec::new();
        for (group, folder, files) in groups {
            for (number, file) in (1..).zip(files) {
                let path = file
                    .as_ref()
                    .map_or(format!("invalid-{number}"), |file| test_name(&file.name, folder));
                trials.push(replay(
                    format!("{}{group}::{path}", self.prefix),
                    file,
                    session.clone(),
                ));
            }
        }
        trials.extend(
            has_recording.then(|| self.check("known::recording", Part::Recording, session.clone())),
        );
        for (number, shard) in
            (1..=BATCHES).filter_map(|number| Some((number, Shard::new(number, BATCHES)?)))
        {
            trials.extend(searches.then(|| {
                self.check(&format!("seeds::{number}"), Part::Seeds(shard), session.clone())
            }));
        }
        trials
    }

    fn check(&self, name: &str, part: Part, session: Arc<Result<Session>>) -> Trial {
        let (failures, is_update) = (self.failures.clone(), self.options.update_known);
        Trial::test(format!("{}{name}", self.prefix), move || {
            let (session, search) = (session.as_ref().as_ref()?, search_from_environment()?);
            let report = match part {
                Part::Recording | Part::Update { searches: false, .. } => {
                    session.check(&Search { budget: Budget::Cases(0), ..search })
                }
                Part::Seeds(shard) => session.check(&Search { shard, jobs: Some(1), ..search }),
                Part::Update { scenarios, .. } => session.check_with(&search, &scenarios, &|_| {}),
            }?;
            let mut message = report.to_string();
            for finding in report.failures() {
                message += &format!(
                    "\nSaved {}, which the next run replays first.",
                    finding.save_in(&failures)?.display()
                );
            }
            if !report.fixed.is_empty() || is_update {
                println!("{message}");
            }
            if report.passed() { Ok(()) } else { Err(message.into()) }
        })
    }
}

fn replay(name: String, file: Result<ScenarioFile>, session: Arc<Result<Session>>) -> Trial {
    let is_skipped = matches!((&*session, &file), (Ok(session), Ok(file)) if session.skip_reason(&file.scenario).is_some());
    let test = move || -> std::result::Result<(), Failed> {
        let report = session.as_ref().as_ref()?.replay([file])?;
        if report.passed() { Ok(()) } else { Err(report.into()) }
    };
    Trial::test(name, test).with_ignored_flag(is_skipped)
}

/// A file's path below its folder, as a test's name.
fn test_name(file: &str, folder: &Path) -> String {
    let path = Path::new(file);
    let below =
        path.strip_prefix(folder).ok().filter(|below| below.file_name().is_some()).unwrap_or(path);
    // Two files may differ in their endings alone, so only the usual one is left out.
    below.to_string_lossy().trim_end_matches(".yaml").replace('/', "::")
}

fn setting(name: &str) -> Option<String> {
    std::env::var(format!("STREAMCHECK_{name}"))
        .ok()
        .map(|value| value.trim().to_owned())
        .filter(|value| !value.is_empty())
}

fn search_from_environment() -> Result<Search> {
    let number = |name: &str, default: u64| {
        setting(name).map_or(Ok(default), |text| {
            text.parse()
                .map_err(|_| Error::Input(format!("STREAMCHECK_{name} must be a whole number")))
        })
    };
    let budget = match setting("TIME") {
        Some(time) => Budget::Time(
            parse_duration(&time)
                .map_err(|cause| Error::Input(format!("STREAMCHECK_TIME: {cause}")))?,
        ),
        None => Budget::Cases(number("CASES", DEFAULT_CASES)?.max(BATCHES.into())),
    };
    Ok(Search { seed: number("SEED", DEFAULT_SEED)?, budget, ..Search::default() })
}
