//! The `streamcheck` program: arguments in, a report and an exit status out.

mod arguments;

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use clap::{CommandFactory, Parser};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use itertools::Itertools;
use streamcheck::model::Bugs;
use streamcheck::{
    Budget, Language, ScenarioFile, Session, Status, Target, built_in, judge_history, load,
};
use streamcheck::{
    Embedded, Error, Line, Options, Plant, Planted, Profile, Report, Result, Search,
};

use arguments::{Action, Arguments};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = Arguments::try_parse().unwrap_or_else(|error| without_urls(error).exit());
    ExitCode::from(act(arguments.action).unwrap_or_else(|error| complain(&error)) as u8)
}

/// A misplaced argument is repeated in the error, and a URL may hold a password.
fn without_urls(mut error: clap::Error) -> clap::Error {
    use clap::error::ContextValue;
    let is_secret = |value: &ContextValue| value.to_string().contains(['@', '?']);
    for kind in
        Vec::from_iter(error.context().filter(|(_, value)| is_secret(value)).map(|(kind, _)| kind))
    {
        error.insert(kind, ContextValue::String("(not shown: it may hold a password)".into()));
    }
    error
}

fn act(action: Action) -> Result<Status> {
    match action {
        Action::Check { server, search, base, known, update_known, out } => {
            Report::withdraw(&out)?;
            make_folder(&out)?;
            let (asks_for_search, mut search) = (search.asks_for_search(), Search::from(search));
            let options = Options {
                base: base.map(|base| server.base(base)),
                known,
                update_known,
                ..server.options()
            };
            let session = open(server.target()?, options)?;
            match session.has_recording() && !asks_for_search {
                true => search.budget = Budget::Cases(0),
                false => say(format!("Seed {}\n", search.seed)),
            }
            finish(&check(&session, &search)?, Some(&out))
        }
        Action::Replay { server, paths, known, shrink, out } => {
            out.as_deref().map_or(Ok(()), Report::withdraw)?;
            let files = scenarios(&paths);
            // Mistakes in files are worth knowing of even if no server can be reached.
            let bad = Vec::from_iter(files.iter().filter_map(|file| file.as_ref().err().cloned()));
            let (target, options) = (server.target()?, Options { known, ..server.options() });
            match (bad.len() < files.len() || out.is_some()).then(|| open(target, options)) {
                Some(Ok(session)) => {
                    let report = if shrink { session.shrink(files) } else { session.replay(files) };
                    finish(&report?, out.as_deref())
                }
                failed => Ok(worst(bad.iter().chain(&failed.and_then(Result::err)).map(complain))),
            }
        }
        Action::List { paths } => {
            let (files, unread): (Vec<_>, Vec<_>) =
                scenarios(&paths).into_iter().partition_result();
            files.iter().for_each(|file| say(&file.name));
            Ok(worst(unread.iter().map(complain)))
        }
        Action::Judge { history, strict } => finish(&judge_history(history, strict)?, None),
        Action::Record { server, files } => {
            record(&open(server.target()?, server.options())?, &files)
        }
        Action::Export { language, profile, paths } => Ok(export(&paths, language, profile)),
        Action::Merge { folders, out } => {
            let merged = folders
                .iter()
                .map(|folder| Report::open(folder))
                .collect::<Result<_>>()
                .and_then(Report::merge);
            // The folder may be one of those that are merged.
            if merged.is_err()
                && !folders
                    .iter()
                    .any(|folder| folder.canonicalize().ok() == out.canonicalize().ok())
            {
                Report::withdraw(&out)?;
            }
            finish(&merged?, Some(&out))
        }
        Action::Demo { plant, seed, out } => demo(plant, seed, out.as_deref()),
        Action::Serve { port, profile, upstream_bugs, plant } => {
            serve(port, profile, upstream_bugs, plant)
        }
        Action::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "streamcheck", &mut script);
            say(String::from_utf8_lossy(&script));
            Ok(Status::Conforms)
        }
    }
}

fn scenarios(paths: &[PathBuf]) -> Vec<Result<ScenarioFile>> {
    if paths.is_empty() { built_in() } else { paths.iter().flat_map(load).collect() }
}

/// The first Ctrl-C ends the run with the report so far. A second ends it at once.
fn open(target: Target, options: Options) -> Result<Session> {
    let stop = options.stop.clone();
    let on_signal = move || {
        if stop.swap(true, Ordering::Relaxed) {
            std::process::exit(Status::Inconclusive as i32);
        }
    };
    ctrlc::set_handler(on_signal).map_err(|error| Error::Inconclusive(error.to_string()))?;
    let session = Session::open(target, options)?;
    say(format!("Testing {session}.\n"));
    Ok(session)
}

fn check(session: &Session, search: &Search) -> Result<Report> {
    const TICKS: u64 = 1000;
    let style =
        ProgressStyle::with_template("{bar:30} {elapsed} {msg}").expect("the template is valid");
    let bar = ProgressBar::new(TICKS).with_style(style);
    let report = session.check_watching(search, |progress| {
        bar.set_position((progress.fraction * TICKS as f64) as u64);
        bar.set_message(format!(
            "{} steps, {} found",
            HumanCount(progress.steps),
            progress.findings
        ));
    });
    bar.finish_and_clear();
    report
}

fn record(session: &Session, files: &[PathBuf]) -> Result<Status> {
    let (mut statuses, mut recorded) = (Vec::new(), Vec::new());
    for file in files {
        match session.record(file) {
            Ok(changes) => {
                say(changes);
                recorded.extend(load(file));
            }
            Err(error) => statuses.push(complain(&error)),
        }
    }
    // What a faulty server says must not pass unnoticed into a test.
    if !recorded.is_empty() {
        say("");
        statuses.push(finish(&session.replay(recorded)?, None)?);
    }
    Ok(worst(statuses))
}

/// What can be expressed is printed, whatever becomes of the other files.
fn export(paths: &[PathBuf], language: Language, line: Line) -> Status {
    let (files, unread): (Vec<_>, Vec<_>) = scenarios(paths).into_iter().partition_result();
    let export = streamcheck::export(&files, language, Profile::of(line));
    export.text.lines().for_each(say);
    worst(unread.iter().chain(&export.refused).map(complain))
}

fn demo(plant: Plant, seed: Option<u64>, out: Option<&Path>) -> Result<Status> {
    let default = Search::default();
    let search = Search { seed: seed.unwrap_or(default.seed), fail_fast: true, ..default };
    say(format!(
        "Seed {}\nThe embedded server has a planted fault: {}.",
        search.seed,
        plant.describe()
    ));
    let session = open(
        Target::in_process(move || Planted::new(Embedded::default(), plant)),
        Options::default(),
    )?;
    let report = check(&session, &search)?;
    out.map_or(Ok(()), |folder| report.save(folder))?;
    let finding = report
        .failures()
        .next()
        .ok_or_else(|| Error::Inconclusive("the planted fault was not found".into()))?;
    say(format!(
        "{finding}\n\nFound and shrunk in {:.2} s. For a real server: streamcheck check --spawn redis-server",
        report.seconds
    ));
    Ok(Status::Conforms)
}

fn serve(port: u16, line: Line, has_bugs: bool, plant: Option<Plant>) -> Result<Status> {
    let cannot = |error| Error::Inconclusive(format!("cannot serve on 127.0.0.1:{port}: {error}"));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot)?;
    say(format!("Serving {} at redis://{}", line.name(), listener.local_addr().map_err(cannot)?));
    let profile = Profile::of(line);
    let server =
        Embedded::imitating(profile, if has_bugs { profile.bugs() } else { Bugs::empty() });
    let Err(error) = match plant {
        Some(plant) => streamcheck::serve(Planted::new(server, plant), &listener),
        None => streamcheck::serve(server, &listener),
    };
    Err(cannot(error))
}

/// A folder that cannot be written should show before the search, and not after.
fn make_folder(folder: &Path) -> Result<()> {
    let made = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    made.map(drop)
        .map_err(|error| Error::Input(format!("{folder:?}: cannot write reports there: {error}")))
}

fn finish(report: &Report, folder: Option<&Path>) -> Result<Status> {
    let saved = folder.map_or(Ok(()), |folder| report.save(folder));
    say(report.to_text(if saved.is_ok() { folder } else { None }));
    saved.map(|()| report.status())
}

fn worst(statuses: impl IntoIterator<Item = Status>) -> Status {
    let rank = |status: &Status| {
        [Status::BadInput, Status::Diverges, Status::Inconclusive]
            .iter()
            .position(|own| own == status)
            .unwrap_or(3)
    };
    statuses.into_iter().min_by_key(rank).unwrap_or(Status::Conforms)
}

fn complain(error: &Error) -> Status {
    eprintln!("error: {error}");
    match error {
        Error::Input(_) => Status::BadInput,
        Error::Inconclusive(_) => Status::Inconclusive,
    }
}

/// A reader that has gone away, as `head` does, is no reason to leave keys behind.
fn say(text: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}
