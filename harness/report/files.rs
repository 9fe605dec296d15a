//! A report's folder.

use std::path::Path;

use super::Report;
use crate::scenario::replace_file;
use crate::{Error, Result};

const FILES: [&str; 4] = ["report.json", "report.html", "report.md", "junit.xml"];

impl Report {
    /// Takes an earlier run's verdict out of a folder, so that a run which fails to start does not
    /// seem to have passed. Its findings stay.
    pub fn withdraw(folder: &Path) -> Result<()> {
        let stale = FILES.iter().map(|name| folder.join(name)).filter(|path| path.is_file());
        stale.into_iter().try_for_each(|path| {
            std::fs::remove_file(&path).map_err(|error| Error::file(&path, error))
        })
    }

    /// Writes `report.json`, `report.html`, `report.md`, `junit.xml`, and for each finding
    /// `findings/NAME.yaml` and `findings/NAME.md`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        for finding in &self.findings {
            let scenario = finding.save_in(&folder.join("findings"))?;
            replace_file(&scenario.with_extension("md"), &self.issue(finding, 1))?;
        }
        self.fixes.iter().try_for_each(|fix| fix.save_in(&folder.join("fixed")).map(drop))?;
        let json =
            serde_json::to_string_pretty(self).map_err(|error| Error::file(folder, error))?;
        let junit = self.to_junit().map_err(|error| Error::file(folder, error))?;
        let texts = [json + "\n", self.to_html(folder), self.to_markdown(), junit];
        FILES.iter().zip(texts).try_for_each(|(name, text)| replace_file(&folder.join(name), &text))
    }
}
