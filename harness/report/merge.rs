//! Reading reports back, and making one of many.

use std::path::Path;

use itertools::Itertools;

use super::{FORMAT_VERSION, Finding, Report};
use crate::scenario::read_text;
use crate::text::printable;
use crate::{Error, Result};

impl Report {
    /// Reads the `report.json` in a folder.
    pub fn open(folder: &Path) -> Result<Report> {
        let path = if folder.is_file() { folder.into() } else { folder.join("report.json") };
        let json: serde_json::Value =
            serde_json::from_str(&read_text(&path)?).map_err(|error| Error::file(&path, error))?;
        if json["version"].as_u64() > Some(FORMAT_VERSION.into()) {
            return Err(Error::file(
                &path,
                format!("format version {} needs a newer streamcheck", json["version"]),
            ));
        }
        let mut report: Report = serde_json::from_value(json).map_err(|error| {
            Error::file(&path, format!("this is not a streamcheck report: {error}"))
        })?;
        for finding in &mut report.findings {
            finding.scenario = Finding::path_for(&finding.name);
            let beside = |ending: &str| {
                read_text(&path.with_file_name(&finding.scenario).with_extension(ending)).ok()
            };
            (finding.history_text, finding.log_text) = (
                finding.history.as_ref().and_then(|_| beside("history.json")),
                finding.log.as_ref().and_then(|_| beside("log")),
            );
        }
        Ok(report)
    }

    /// One report of several runs on one profile, with each finding once. If they are shards and some are missing, the report is inconclusive.
    pub fn merge(reports: Vec<Report>) -> Result<Report> {
        let refuse =
            |why: String| Err(Error::Input(printable(format!("cannot merge the reports: {why}"))));
        let runs = reports
            .iter()
            .flat_map(|report| report.shards.iter().map(|shard| (report.seed, *shard)))
            .collect_vec();
        if let Some((_, (index, count))) = runs.iter().duplicates().next() {
            return refuse(format!("shard {index}/{count} of one seed is given twice"));
        }
        let mut reports = reports.into_iter();
        let Some(mut merged) = reports.next() else { return refuse("there are none".into()) };
        for report in reports {
            if report.profile != merged.profile {
                return refuse(format!(
                    "one is for {} and another for {}",
                    merged.profile, report.profile
                ));
            }
            merged.absorb(report);
        }
        // Shards with seeds of their own still stand for shares that somebody has planned.
        let by_count = runs.iter().map(|(_, (index, count))| (*count, *index)).into_group_map();
        let given = by_count.into_iter().map(|(count, indices)| {
            let times = indices.into_iter().counts();
            let most = times.values().max().copied().unwrap_or(0);
            (count, times.values().filter(|&&own| own == most).count() as u64)
        });
        if let Some((count, given)) = given.filter(|(count, given)| given < count).min() {
            merged
                .stopped
                .get_or_insert(format!("{MISSING}{given} of the {count} shards are here"));
        }
        Ok(merged)
    }

    fn absorb(&mut self, other: Report) {
        let digest = |report: &Report| u64::from_str_radix(&report.history_digest, 16).unwrap_or(0);
        self.history_digest = format!("{:016x}", digest(self).wrapping_add(digest(&other)));
        (self.cases, self.steps) =
            (self.cases.saturating_add(other.cases), self.steps.saturating_add(other.steps));
        self.races.add(other.races);
        self.seconds = self.seconds.max(other.seconds);
        self.coverage.merge(&other.coverage);
        let another_seed = other
            .seed
            .filter(|&seed| Some(seed) != self.seed)
            .map(|seed| format!("A run with the seed {seed} is included."));
        let another_server = (other.server != self.server)
            .then(|| format!("A run on {} is included.", other.server));
        self.notes = self
            .notes
            .drain(..)
            .chain(other.notes)
            .chain(another_seed)
            .chain(another_server)
            .unique()
            .collect();
        self.protocols = self.protocols.drain(..).chain(other.protocols).sorted().dedup().collect();
        self.shards.extend(other.shards);
        self.scenarios.extend(other.scenarios);
        // Every shard replays a whole recording, but each meets its own share of an old build's faults.
        self.fixed.retain(|name| other.fixed.contains(name) || other.base.is_some());
        self.add_fixes(other.fixes);
        self.unjudged_steps = self.unjudged_steps.saturating_add(other.unjudged_steps);
        self.unmet = self.unmet.drain(..).chain(other.unmet).unique().collect();
        self.untested = self.untested.drain(..).chain(other.untested).sorted().dedup().collect();
        self.stopped = self
            .stopped
            .take()
            .into_iter()
            .chain(other.stopped)
            .find(|why| !why.starts_with(MISSING));
        self.add_findings(other.findings);
    }
}

/// Starts the reason of a merge that lacks shards, which a later merge may supply.
const MISSING: &str = "only ";
