//! Scenarios as tests for other projects' suites, which need no streamcheck to run.
//!
//! Such a test runs on a real clock, at an unknown speed. So `rehearsal` plays the scenario on
//! several worlds that differ in just those things, `shape` keeps of each reply what they agree
//! on, and the result is a `script`. Each language writes scripts out, after a prelude of its own.

mod go;
mod pytest;
mod rehearsal;
mod script;
mod shape;
mod shell;
mod tcl;

use std::path::Path;

use itertools::Itertools;
use streamcheck_model::Profile;

use crate::scenario::{Bundle, Mistake, ScenarioFile, Step};
use crate::text::{printable, slug};
use crate::{Error, Result};
use script::Script;

/// The kinds of test that a scenario can be written as.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Language {
    /// A Bash script that drives redis-cli.
    RedisCli,
    /// A module for pytest, with redis-py.
    Pytest,
    /// A test file for Go, with go-redis.
    Go,
    /// A unit for the Tcl suite of Redis or Valkey.
    Tcl,
}

impl Language {
    /// The names that [`str::parse`] takes.
    pub fn names() -> impl Iterator<Item = &'static str> {
        <Language as strum::VariantArray>::VARIANTS.iter().map(Into::into)
    }
}

/// One source file, and the scenarios that are not in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    /// A test for each scenario that can be expressed; empty if there is none.
    pub text: String,
    /// For each other scenario, its file and line, and why.
    pub refused: Vec<Error>,
}

/// Writes scenarios as tests whose assertions are the replies of the model.
pub fn export(files: &[ScenarioFile], language: Language, profile: Profile) -> Export {
    let mut scripts: Vec<Script> = Vec::new();
    let mut refused = Vec::new();
    for file in files {
        match script_of(file, language, profile) {
            Ok(script) => scripts.push(Script { name: free_name(file, &scripts), ..script }),
            Err(error) => refused.push(error),
        }
    }
    let text = match language {
        _ if scripts.is_empty() => String::new(),
        Language::RedisCli => shell::write(&scripts),
        Language::Pytest => pytest::write(&scripts),
        Language::Go => go::write(&scripts),
        Language::Tcl => tcl::write(&scripts),
    };
    Export { text, refused }
}

fn script_of(file: &ScenarioFile, language: Language, profile: Profile) -> Result<Script> {
    let is_pipelined =
        |step: &Step| step.run().is_some_and(|run| run.bundle() == Some(Bundle::Pipeline));
    let script = match (language, file.scenario.steps.iter().position(is_pipelined)) {
        (Language::RedisCli, Some(step)) => {
            Err((step, "redis-cli sends one command at a time".into()))
        }
        _ => rehearsal::script(&file.scenario, profile),
    };
    let mut script = script.map_err(|(step, why)| {
        Mistake::at(file.line(step), format!("a test cannot express this: {why}"))
            .in_file(&file.name)
    })?;
    let about = file.scenario.about.iter().map(|about| about.split_whitespace().join(" "));
    let source =
        format!("The replies are those of streamcheck's model of {}.", profile.line().name());
    script.notes = about.chain([source]).chain(script.notes).map(printable).collect();
    Ok(script)
}

/// Words and dashes, after the file.
fn free_name(file: &ScenarioFile, taken: &[Script]) -> String {
    let stem = slug(&Path::new(&file.name).file_stem().unwrap_or_default().to_string_lossy());
    let stem = if stem.is_empty() { "scenario".into() } else { stem };
    let mut names =
        [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(|name| taken.iter().all(|script| script.name != *name)).unwrap_or(stem.clone())
}
