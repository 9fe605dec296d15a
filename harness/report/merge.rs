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
        }
        Ok(report)
    }

    /// One report of several runs on one profile, with each finding once. If they are shards of one
    /// seed and some are missing, the report is inconclusive.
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
        let incomplete = runs
            .iter()
            .counts_by(|(seed, (_, count))| (*seed, *count))
            .into_iter()
            .filter(|((_, count), given)| (*given as u64) < *count)
            .min();
        if let Some(((_, count), given)) =
            incomplete.filter(|_| runs.iter().map(|run| run.0).all_equal())
        {
            merged
                .stopped
                .get_or_insert(format!("{}{given} of the {count} shards are here", MISSING));
        }
        Ok(merged)
    }

    fn absorb(&mut self, other: Report) {
        let digest = |report: &Report| u64::from_str_radix(&report.history_digest, 16).unwrap_or(0);
        self.history_digest = format!("{:016x}", digest(self).wrapping_add(digest(&other)));
        (self.cases, self.steps) =
            (self.cases.saturating_add(other.cases), self.steps.saturating_add(other.steps));
        self.seconds = self.seconds.max(other.seconds);
        self.coverage.merge(&other.coverage);
        let another_seed = other
            .seed
            .filter(|_| other.seed != self.seed)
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
        self.fixed.retain(|name| other.fixed.contains(name));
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
