//! A report's folder.

use std::path::Path;

use super::Report;
use crate::scenario::replace_file;
use crate::{Error, Result};

impl Report {
    /// Writes `report.json`, `report.html`, `report.md`, `junit.xml` and `findings/NAME.yaml`.
    pub fn save(&self, folder: &Path) -> Result<()> {
        for finding in &self.findings {
            finding.save_in(&folder.join("findings"))?;
        }
        let json =
            serde_json::to_string_pretty(self).map_err(|error| Error::file(folder, error))?;
        let junit = self.to_junit().map_err(|error| Error::file(folder, error))?;
        let files = [
            ("report.json", json + "\n"),
            ("report.html", self.to_html(folder)),
            ("report.md", self.to_markdown()),
            ("junit.xml", junit),
        ];
        files.iter().try_for_each(|(name, text)| replace_file(&folder.join(name), text))
    }
}
