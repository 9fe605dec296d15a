//! Judging a saved history again, with no server.

use std::path::Path;
use std::sync::Arc;

use enumset::EnumSet;
use itertools::Itertools;
use streamcheck_model::Bugs;

use super::findings::{grouped, is_minor, is_upstream};
use crate::history::Trial;
use crate::investigate::{Found, Sighting};
use crate::judge::{broken_pins, judge_with_upstream_bugs};
use crate::report::{Finding, Report, Tally};
use crate::scenario::read_text;
use crate::triage::Signature;
use crate::{Error, Result};

/// Judges a `NAME.history.json` that a check or a replay has saved beside a finding.
pub fn judge_history(path: impl AsRef<Path>, strict: bool) -> Result<Report> {
    let path = path.as_ref();
    let trial =
        Arc::new(Trial::from_json(&read_text(path)?).map_err(|cause| Error::file(path, cause))?);
    let profile = trial.server.profile;
    let verdict = judge_with_upstream_bugs(&trial, profile.bugs(), Bugs::all(), |_| false);
    let (late, proofs): (Vec<_>, Vec<_>) = Sighting::first_news(&trial, &verdict, &[])
        .into_iter()
        .partition(Sighting::may_be_lateness);
    let pins =
        broken_pins(&trial, &verdict).into_iter().map(|pin| Sighting::new(&trial, &verdict, &pin));
    let found = proofs
        .into_iter()
        .chain(pins)
        .map(|proof| Found::new(&proof, Signature::of(&proof.divergence)))
        .collect_vec();
    let lateness = late.first().map(|_| "the server may only have been late");
    let mut report = Report {
        server: "a saved history".into(),
        profile: profile.line().name().into(),
        profile_reason: "it was recorded under that".into(),
        protocols: vec![trial.plan.setting.protocol as u8],
        unmet: Vec::from_iter(
            lateness
                .or(verdict.undecided)
                .map(|why| format!("it could not be judged to the end: {why}")),
        ),
        ..Report::default()
    };
    report.add_findings(grouped(&found.iter().collect_vec()).into_iter().map(
        |(finding, first)| Finding {
            known: is_upstream(profile, first.witness.signature.bug),
            fails: strict || !is_minor(profile, &first.witness),
            ..finding
        },
    ));
    let mut tally = Tally::default();
    tally.add(&trial.plan, &verdict);
    report.count(&tally, &trial.server, EnumSet::all());
    Ok(report)
}
