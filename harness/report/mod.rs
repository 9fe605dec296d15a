//! What a run found, as data, and the forms in which it is shown.

#[cfg(feature = "cli")]
mod conformance;
mod coverage;
mod evidence;
#[cfg(feature = "cli")]
mod files;
mod finding;
#[cfg(feature = "cli")]
mod html;
mod issue;
#[cfg(feature = "cli")]
mod junit;
mod markdown;
mod merge;
mod race;
mod sections;
mod terminal;
mod transcript;

use std::path::Path;

use enumset::EnumSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use coverage::{CommandCoverage, Coverage, Feature, Reached, Tally};
pub use finding::{Event, Finding, PendingLists, PendingRow, RaceCall, RaceEvidence, Variant};
pub use race::RaceCounts;

use crate::Result;
use crate::generate::Disruption;
use crate::plan::Capabilities;
use crate::scenario::replace_file;
use crate::text::counted;

const FORMAT_VERSION: u32 = 1;

/// The result of a check or a replay. It is `report.json`, and it prints as the terminal summary.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// What the server says it is.
    pub server: String,
    /// The profile that it was held to.
    pub profile: String,
    /// Why that one.
    pub profile_reason: String,
    /// The versions of RESP that were spoken.
    pub protocols: Vec<u8>,
    /// The arguments that name the server to the `streamcheck` program, with no password.
    pub server_arguments: Option<String>,
    /// The seed of a check.
    pub seed: Option<u64>,
    /// The shards that were run, each as its index from 0 and the number of shards.
    pub shards: Vec<(u64, u64)>,
    /// How many scenarios were run, not counting shrinking.
    pub cases: u64,
    /// How many of their steps were judged, not counting reads of the state.
    pub steps: u64,
    /// The tries of races, which count as no cases and are no part of the digest.
    #[serde(default, skip_serializing_if = "RaceCounts::is_empty")]
    pub races: RaceCounts,
    /// How long that took, with the shrinking.
    pub seconds: f64,
    /// A hash of the scenarios and their replies, without what is free to vary.
    pub history_digest: String,
    /// One for each fault, worst first.
    pub findings: Vec<Finding>,
    /// For a replay, what became of each file.
    pub scenarios: Vec<Replayed>,
    /// The faults of the build before that no longer show.
    pub fixed: Vec<String>,
    /// What was reached, and what was not.
    pub coverage: Coverage,
    /// What limits the result.
    pub notes: Vec<String>,
    /// Why the run ended early, if it did.
    pub stopped: Option<String>,
    /// What was asked for and could not be done. It makes the run inconclusive.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unmet: Vec<String>,
    /// The kinds of step that the search left out, because a fault makes them useless or slow.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untested: Vec<String>,
    /// How many steps came after a fault or a choice that ended the judging of their case.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unjudged_steps: u64,
    /// How many scenarios of a recording are for a protocol that was not asked for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unrun_cases: u64,
    /// Under `--base`, what the old build says it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Under `--known`, the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_file: Option<String>,
    /// Under `--base`, each of the `fixed` as the old build shows it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixes: Vec<Finding>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// What became of one file in a replay.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The file; for an invalid one, with the place and the mistake.
    pub name: String,
    /// How it went.
    pub outcome: Outcome,
    /// Why it was skipped.
    pub detail: String,
    /// The names of its findings.
    pub findings: Vec<String>,
}

/// How a replayed file went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// Every step was as the model says.
    Passed,
    /// It shows only divergences that fail nothing.
    Known,
    /// It shows a divergence that fails the run.
    Failed,
    /// This server cannot run it, or it could not be judged to its end.
    Skipped,
    /// It could not be read, or makes no sense.
    Invalid,
}

/// What a report comes to. The number is the program's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Nothing fails the run.
    Conforms = 0,
    /// There is a divergence that is not known.
    Diverges = 1,
    /// A file is wrong.
    BadInput = 2,
    /// The run was cut short, or judged nothing.
    Inconclusive = 3,
}

impl Report {
    /// What the report comes to.
    pub fn status(&self) -> Status {
        let all_skipped = !self.scenarios.is_empty()
            && self.scenarios.iter().all(|file| file.outcome == Outcome::Skipped);
        if self.scenarios.iter().any(|file| file.outcome == Outcome::Invalid) {
            Status::BadInput
        } else if self.failures().next().is_some() {
            Status::Diverges
        } else if self.stopped.is_some() || !self.unmet.is_empty() || self.steps == 0 || all_skipped
        {
            Status::Inconclusive
        } else {
            Status::Conforms
        }
    }

    /// Whether something was judged, and nothing fails the run.
    pub fn passed(&self) -> bool {
        self.status() == Status::Conforms
    }

    /// The findings that fail the run.
    pub fn failures(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.fails)
    }

    /// The server and its profile, on one line.
    pub(crate) fn subject(&self) -> String {
        let base = self.base.as_ref().map(|base| format!(" against {base}")).unwrap_or_default();
        format!(
            "{}{base}, held to the profile {}: {}",
            self.server, self.profile, self.profile_reason
        )
    }

    /// What was run, on one line.
    fn extent(&self) -> String {
        let seed = self.seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
        let races = match self.races.tries - self.races.undecided.min(self.races.tries) {
            0 => String::new(),
            count => format!(" and {}", counted(count, "race")),
        };
        let protocols = self.protocols.iter().map(|version| format!("RESP{version}")).join(" and ");
        format!(
            "{} of {}{races} judged in {:.1} s, in {protocols}{seed}",
            counted(self.steps, "step"),
            counted(self.cases, "case"),
            self.seconds
        )
    }

    /// The result, on one line, with how much was skipped.
    fn conclusion(&self) -> String {
        let by_class = self.failures().map(|finding| finding.class).sorted().dedup_with_count();
        let classes = by_class.map(|(count, class)| format!("{count} {}", class.name())).join(", ");
        let verdict = match (self.status(), self.stopped.as_ref().or(self.unmet.first())) {
            (Status::Conforms, _) if self.is_gated() => "No regression".into(),
            (Status::Conforms, _) => "Conforms".into(),
            (Status::Diverges, _) => {
                format!("Diverges: {} ({classes})", counted(self.failures().count(), "finding"))
            }
            (Status::BadInput, _) => "Some files are invalid".into(),
            (Status::Inconclusive, Some(why)) => format!("Inconclusive: {why}"),
            (Status::Inconclusive, None) => "Inconclusive: nothing could be judged".into(),
        };
        let others = match self.findings.len() - self.failures().count() {
            0 => String::new(),
            count => format!("; {count} known or minor"),
        };
        format!("{verdict}{others}; skipped {}", self.skipped())
    }

    fn is_gated(&self) -> bool {
        self.base.is_some() || self.known_file.is_some()
    }

    fn skipped(&self) -> String {
        let files = self.scenarios.iter().filter(|file| file.outcome == Outcome::Skipped).count()
            as u64
            + self.unrun_cases;
        let (unreached, features) = self.coverage.unreached();
        let parts = [
            (files > 0).then(|| counted(files, "scenario")),
            (self.unjudged_steps > 0).then(|| {
                format!("{} in cases that ended early", counted(self.unjudged_steps, "step"))
            }),
            (self.races.undecided > 0).then(|| counted(self.races.undecided, "undecided race")),
            (unreached > 0 && self.scenarios.is_empty())
                .then(|| format!("{unreached} of {features} commands, options and situations")),
            (!self.untested.is_empty()).then(|| {
                format!("{} of step that a fault bars", counted(self.untested.len(), "kind"))
            }),
        ];
        Some(parts.into_iter().flatten().join(", "))
            .filter(|all| !all.is_empty())
            .unwrap_or("nothing".into())
    }

    /// All that qualifies the result.
    fn remarks(&self) -> impl Iterator<Item = String> {
        let is_said = self.status() == Status::Inconclusive;
        let stopped = self.stopped.iter().map(|why| format!("The run ended early: {why}."));
        let unmet = self.unmet.iter().map(|why| format!("Not done: {why}."));
        let untested = (!self.untested.is_empty())
            .then(|| format!("Faults kept the search from testing: {}.", self.untested.join("; ")));
        stopped.chain(unmet).skip(is_said.into()).chain(untested).chain(self.notes.iter().cloned())
    }

    pub(crate) fn add_note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(crate) fn add_fixes(&mut self, fixes: impl IntoIterator<Item = Finding>) {
        for fix in fixes {
            let scenario = fix.scenario.replacen("findings/", "fixed/", 1);
            self.fixed.push(fix.name.clone());
            self.fixes.push(Finding {
                scenario,
                history: None,
                log: None,
                history_text: None,
                log_text: None,
                ..fix
            });
        }
        self.fixed = self.fixed.drain(..).sorted().dedup().collect();
        self.fixes = self
            .fixes
            .drain(..)
            .sorted_by_key(Finding::rank)
            .unique_by(|fix| fix.name.clone())
            .collect();
    }

    pub(crate) fn count(
        &mut self,
        tally: &Tally,
        server: &Capabilities,
        faults: EnumSet<Disruption>,
    ) {
        (self.version, self.cases, self.steps) = (FORMAT_VERSION, tally.cases, tally.steps);
        (self.unjudged_steps, self.unrun_cases) = (tally.unjudged, tally.unrun);
        self.races = tally.races;
        self.history_digest = format!("{:016x}", tally.digest);
        self.coverage = Coverage::of(tally, server, faults);
    }

    /// Keeps one finding for each name, the shortest, and all in order of rank.
    pub(crate) fn add_findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            match self.findings.iter_mut().find(|old| old.name == finding.name) {
                Some(old) => old.absorb(finding),
                None => self.findings.push(finding),
            }
        }
        self.findings.sort_by_cached_key(|finding| (finding.rank(), finding.name.clone()));
    }

    /// The command that replays a finding, if the findings were saved in `folder`.
    fn replay_command(&self, finding: &Finding, folder: Option<&Path>) -> Option<String> {
        let path = folder?.join(&finding.scenario);
        let path = crate::text::shell_word(&path.to_string_lossy());
        Some(format!("streamcheck replay {} {path}", self.server_arguments.as_ref()?))
    }
}

impl Finding {
    /// Writes the scenario into a folder, with the history and the log beside it, and gives its path.
    pub fn save_in(&self, folder: &Path) -> Result<std::path::PathBuf> {
        let path =
            |ending: &str| folder.join(format!("{}.{ending}", crate::text::slug(&self.name)));
        for (ending, text) in [("history.json", &self.history_text), ("log", &self.log_text)] {
            text.iter().try_for_each(|text| replace_file(&path(ending), text))?;
        }
        replace_file(&path("yaml"), &self.yaml).map(|()| path("yaml"))
    }
}
