//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, value_parser};
use enumset::EnumSet;
use streamcheck::{
    Budget, Disruption, Error, Line, Options, Plant, Protocol, Result, Search, Shard,
};
use streamcheck::{Language, Target, TlsFiles, parse_duration};

/// Deterministic simulation and conformance checks for Redis Streams
#[derive(Parser)]
#[command(
    name = "streamcheck",
    version,
    after_help = "\
Exit status: 0 conforms, 1 a divergence that is not known, 2 bad arguments or files, 3 nothing could be concluded."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// Search a server for faults with generated cases, and shrink each one
    Check {
        #[command(flatten)]
        server: ServerArguments,
        #[command(flatten)]
        search: SearchArguments,
        /// Fail only where this build, from before the change, does better: a command line as for --spawn, or a URL
        #[arg(long, value_name = "COMMAND|URL", conflicts_with = "known")]
        base: Option<String>,
        /// Fail only where the recording beside this file does better; search too if --seed, --time or --cases is given
        #[arg(long, value_name = "FILE")]
        known: Option<PathBuf>,
        /// Write what is found to the --known file and its recording, and take out what has been fixed
        #[arg(long, requires = "known")]
        update_known: bool,
        /// Where the reports and the findings' scenarios go
        #[arg(long, value_name = "DIR", default_value = "streamcheck-out")]
        out: PathBuf,
    },
    /// Run scenario files, or with none, the built-in scenarios
    Replay {
        #[command(flatten)]
        server: ServerArguments,
        /// YAML scenarios, text files of commands, or folders of them
        #[arg(value_name = "FILE|DIR")]
        paths: Vec<PathBuf>,
        /// Accept the divergences in this file
        #[arg(long, value_name = "FILE")]
        known: Option<PathBuf>,
        /// Make the scenario of each finding minimal, and save it with the reports
        #[arg(long, requires = "paths")]
        shrink: bool,
        /// Write reports to this folder [default with --shrink: streamcheck-out]
        #[arg(long, value_name = "DIR", default_value_if("shrink", "true", "streamcheck-out"))]
        out: Option<PathBuf>,
    },
    /// Print the name of each scenario that `replay` would run
    List {
        /// YAML scenarios, text files of commands, or folders of them [default: the built-in scenarios]
        #[arg(value_name = "FILE|DIR")]
        paths: Vec<PathBuf>,
    },
    /// Judge a saved history again, with no server
    Judge {
        /// A NAME.history.json from a report's findings
        #[arg(value_name = "FILE")]
        history: PathBuf,
        /// Fail on known upstream bugs and on wording too
        #[arg(long)]
        strict: bool,
    },
    /// Fill in `expect` from a server's replies
    Record {
        #[command(flatten)]
        server: ServerArguments,
        /// YAML scenarios
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
    },
    /// Print scenarios as tests for another suite, with the model's replies as assertions
    Export {
        /// The kind of test
        #[arg(long = "as", value_name = "KIND", value_parser = language(), ignore_case = true)]
        language: Language,
        /// The behaviour to assert
        #[arg(long, value_parser = profile(), ignore_case = true, default_value = "redis-7.4")]
        profile: Line,
        /// YAML scenarios, text files of commands, or folders of them
        #[arg(value_name = "FILE|DIR", required = true)]
        paths: Vec<PathBuf>,
    },
    /// Make one report from those of many shards
    Merge {
        /// The --out folders of the shards
        #[arg(value_name = "DIR", required = true)]
        folders: Vec<PathBuf>,
        /// Where the merged report goes
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Find and shrink a fault that is planted in the embedded server
    Demo {
        /// The fault
        #[arg(long, value_name = "FAULT", value_parser = plant(), default_value = "claim-keeps-count")]
        plant: Plant,
        /// Decides every case [default: random]
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        /// Write reports to this folder
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Serve the model on 127.0.0.1
    Serve {
        /// 0 picks a free port
        #[arg(long, value_name = "N", default_value = "6379")]
        port: u16,
        /// The behaviour to have
        #[arg(long, value_parser = profile(), ignore_case = true, default_value = "redis-7.4")]
        profile: Line,
        /// Have the upstream bugs of the profile's reference build too
        #[arg(long)]
        upstream_bugs: bool,
        /// Have this fault
        #[arg(long, value_name = "FAULT", value_parser = plant())]
        plant: Option<Plant>,
    },
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct ServerArguments {
    #[arg(
        long,
        value_name = "URL",
        conflicts_with = "spawn",
        help = "\
A running server: redis://[[user]:password@]host[:port][/db], rediss://… or unix:///path [env: STREAMCHECK_TARGET]"
    )]
    target: Option<String>,
    /// A server to start: a program that takes redis-server's flags, or a command line with {port} and {dir}
    #[arg(long, value_name = "COMMAND")]
    spawn: Option<String>,
    /// The behaviour to hold it to [default: detected]
    #[arg(long, value_parser = profile(), ignore_case = true)]
    profile: Option<Line>,
    /// Speak only this protocol [default: both, if the server has both]
    #[arg(long, value_name = "2|3", value_parser = value_parser!(u8).range(2..=3))]
    resp: Option<u8>,
    /// Fail on known upstream bugs and on wording too
    #[arg(long)]
    strict: bool,
    /// Test a --target that holds other keys, although a crash could lose them
    #[arg(long)]
    allow_shared: bool,
    /// Trust these PEM certificates for rediss://, in place of the system's
    #[arg(long, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// A PEM client certificate for rediss://
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArguments {
    /// Decides every case [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long to search [default: 10s]
    #[arg(long, value_parser = parse_duration, conflicts_with = "cases")]
    time: Option<Duration>,
    /// How many cases to run, over all shards
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    cases: Option<u64>,
    /// How many threads search [default: suited to the cores and the server]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Run only this share of the seed's cases; I counts from 0 or from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Stop at the first finding that fails the run
    #[arg(long)]
    fail_fast: bool,
    /// Report cases as they were generated
    #[arg(long)]
    no_shrink: bool,
    /// The trouble to cause: none, or some of crash,block,clock,recover,race [default: all that the server allows]
    #[arg(long, value_name = "LIST", value_parser = faults)]
    faults: Option<Faults>,
}

fn profile() -> impl TypedValueParser<Value = Line> {
    PossibleValuesParser::new(Line::all().map(Line::name)).try_map(|name| name.parse())
}

fn language() -> impl TypedValueParser<Value = Language> {
    PossibleValuesParser::new(Language::names()).try_map(|name| name.to_lowercase().parse())
}

fn plant() -> impl TypedValueParser<Value = Plant> {
    PossibleValuesParser::new(Plant::all().chain(Plant::races()).map(Plant::name))
        .try_map(|name| name.parse())
}

/// The kinds that are asked for by name; none for `all`, which means all that the server allows.
type Faults = Option<EnumSet<Disruption>>;

fn faults(list: &str) -> std::result::Result<Faults, &'static str> {
    match list.trim().to_lowercase().as_str() {
        "none" => Ok(Some(EnumSet::empty())),
        "all" => Ok(None),
        list => list
            .split(',')
            .map(|name| {
                name.trim()
                    .parse::<Disruption>()
                    .map_err(|_| "use none, or some of crash,block,clock,recover,race")
            })
            .collect::<std::result::Result<_, _>>()
            .map(Some),
    }
}

impl ServerArguments {
    pub fn target(&self) -> Result<Target> {
        let url = self
            .target
            .clone()
            .or_else(|| std::env::var("STREAMCHECK_TARGET").ok().filter(|url| !url.is_empty()));
        match (&self.spawn, url) {
            (Some(command), _) => Ok(Target::spawn(command)),
            (None, Some(url)) => Ok(Target::url_with_tls(url, self.tls_files())),
            (None, None) => Err(Error::Input(
                "name a server with --spawn COMMAND, --target URL or STREAMCHECK_TARGET".into(),
            )),
        }
    }

    /// A URL is reached as the target is. Anything else is started.
    pub fn base(&self, text: String) -> Target {
        let is_url = text
            .trim()
            .split_once("://")
            .is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic() || c == '+'));
        if is_url { Target::url_with_tls(text, self.tls_files()) } else { Target::spawn(text) }
    }

    fn tls_files(&self) -> TlsFiles {
        TlsFiles {
            ca: self.tls_ca.clone(),
            identity: self.tls_cert.clone().zip(self.tls_key.clone()),
        }
    }

    pub fn options(&self) -> Options {
        let protocol =
            self.resp.map(|version| if version == 3 { Protocol::Resp3 } else { Protocol::Resp2 });
        Options {
            profile: self.profile,
            protocol,
            strict: self.strict,
            allow_shared: self.allow_shared,
            ..Options::default()
        }
    }
}

impl SearchArguments {
    pub fn asks_for_search(&self) -> bool {
        self.seed.is_some() || self.time.is_some() || self.cases.is_some()
    }
}

impl From<SearchArguments> for Search {
    fn from(given: SearchArguments) -> Search {
        let default = Search::default();
        Search {
            seed: given.seed.unwrap_or(default.seed),
            budget: given
                .cases
                .map(Budget::Cases)
                .or(given.time.map(Budget::Time))
                .unwrap_or(default.budget),
            jobs: given.jobs.map(usize::from),
            shard: given.shard.unwrap_or(default.shard),
            fail_fast: given.fail_fast,
            shrink: !given.no_shrink,
            faults: given.faults.flatten().unwrap_or(default.faults),
            insists_on_faults: given.faults.flatten().is_some(),
        }
    }
}
