//! The report as plain text.

use std::fmt;
use std::path::Path;

use itertools::Itertools;

use super::{Finding, Outcome, Report};
use crate::text::{counted, printable};
use crate::triage::Change;

impl Report {
    /// The terminal summary. With the folder that the report was saved in, each finding has the
    /// command that replays it.
    pub fn to_text(&self, folder: Option<&Path>) -> String {
        let mut lines = Vec::new();
        for finding in self.failures() {
            lines.extend(finding.lines());
            lines.extend(
                self.replay_command(finding, folder)
                    .into_iter()
                    .flat_map(|command| [String::new(), format!("  {command}")]),
            );
            lines.push(String::new());
        }
        let (inherited, others): (Vec<_>, Vec<_>) = self
            .findings
            .iter()
            .filter(|finding| !finding.fails)
            .partition(|finding| finding.change == Some(Change::Inherited));
        let minor = others.into_iter().map(|finding| {
            let label = match finding.change {
                Some(Change::Changed) => "changed",
                _ if finding.known => "known",
                _ => "minor",
            };
            format!("{label:<8}{}: {}", finding.name, finding.summary)
        });
        let inherited = (!inherited.is_empty()).then(|| {
            format!("Inherited: {}, which the report lists.", counted(inherited.len(), "finding"))
        });
        let minor = self.fixed_lines().chain(minor).chain(inherited);
        let files =
            self.scenarios.iter().filter(|file| file.outcome != Outcome::Passed).map(|file| {
                let detail = [file.detail.clone(), file.findings.join(", ")].concat();
                format!(
                    "{:<8}{}{}{detail}",
                    <&str>::from(file.outcome),
                    file.name,
                    if detail.is_empty() { "" } else { ": " }
                )
            });
        let coverage =
            if self.seed.is_some() { self.coverage.sentences() } else { Vec::new() }.into_iter();
        for section in
            [minor.collect_vec(), files.collect(), coverage.chain(self.remarks()).collect()]
        {
            lines.extend(section.iter().cloned().chain(section.first().map(|_| String::new())));
        }
        lines.extend(self.file_totals());
        lines.extend([format!("{}.", self.extent()), format!("{}.", self.conclusion())]);
        // A report that was read from a file may hold anything.
        lines.iter().map(printable).join("\n")
    }

    pub(super) fn file_totals(&self) -> Option<String> {
        let outcomes =
            [Outcome::Passed, Outcome::Known, Outcome::Failed, Outcome::Skipped, Outcome::Invalid];
        let counts = outcomes.map(|outcome| {
            (
                self.scenarios.iter().filter(|file| file.outcome == outcome).count(),
                <&str>::from(outcome),
            )
        });
        let totals = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, name)| format!("{count} {name}"))
            .join(", ");
        (!totals.is_empty()).then(|| format!("Scenarios: {totals}."))
    }
}

impl Finding {
    fn lines(&self) -> Vec<String> {
        let mut lines =
            vec![format!("FAIL {} ({})", self.name, self.labels()), format!("  {}.", self.summary)];
        lines.extend(self.source.iter().map(|(file, line)| format!("  at {file}:{line}")));
        lines.extend(self.log.iter().map(|log| format!("  The server's last output is in {log}.")));
        lines.extend(self.link.iter().map(|link| format!("  {link}")));
        lines.push(String::new());
        lines.extend(self.evidence().iter().map(|line| format!("    {line}").trim_end().into()));
        lines
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text(None))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.lines().iter().map(printable).format("\n"))
    }
}
