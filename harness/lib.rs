//! A deterministic simulation and conformance harness for Redis Streams.
//!
//! A pure [`model`] of streams, consumer groups and pending entries drives seeded command sequences
//! against a server. Each way in which the server differs comes out as a minimal [`Scenario`].
//!
//! - [`Suite`] gives named tests under `cargo test` and `cargo nextest`.
//! - [`Session`] runs checks and replays, and gives a [`Report`].
//! - [`Target`] names the server: a URL, a command to spawn, or a [`Backend`] in this process.
//!
//! ```
//! use streamcheck::{Embedded, Options, Plant, Planted, Search, Session, Target};
//!
//! let faulty = || Planted::new(Embedded::default(), Plant::ClaimKeepsCount);
//! let session = Session::open(Target::in_process(faulty), Options::default())?;
//! let report = session.check(&Search { fail_fast: true, ..Search::default() })?;
//! assert_eq!(report.findings[0].steps, 5);
//! println!("{}", report.findings[0].yaml);
//! # Ok::<(), streamcheck::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// The stages, each of which uses only those above it.
mod text;

mod error;

mod resp;
mod yaml;

mod scenario;

mod plan;

mod export;
mod generate;
mod net;
mod server;
mod shrink;

mod history;
mod run;
mod serve;

mod judge;

mod triage;

mod report;

mod investigate;

mod race;

mod campaign;

mod testing;

pub use streamcheck_model as model;
pub use streamcheck_model::{Bytes, ClientId, Line, Profile, Protocol, Reply};

pub use campaign::{Budget, Options, Progress, Recorded, Search, Session, Shard, judge_history};
pub use error::{Error, Result};
pub use export::{Export, Language, export};
pub use generate::{Disruption, Disruptions};
pub use net::TlsFiles;
pub use report::{
    CommandCoverage, Coverage, Event, Feature, Finding, Outcome, PendingLists, PendingRow,
    RaceCall, RaceCounts, RaceEvidence, Reached, Replayed, Report, Status, Variant,
};
pub use scenario::{
    Bundle, Mistake, Race, Run, Scenario, ScenarioFile, Step, built_in, load, parse_duration,
};
pub use serve::{Embedded, Plant, Planted, serve};
pub use server::{Backend, Target};
pub use testing::Suite;
#[cfg(feature = "proptest")]
pub use testing::scenarios;
pub use triage::{Change, Class};

/// Settings for a law that tests so many cases, the same ones in every run.
#[cfg(test)]
fn laws(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
