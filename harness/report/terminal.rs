//! The report as plain text.

use std::fmt;
use std::path::Path;

use itertools::Itertools;

use super::sections::{NO_LONGER_SHOWS, Section, Standing};
use super::{Finding, Outcome, Report};
use crate::text::{counted, printable};

/// The other failures get a line each.
const MOST_IN_FULL: usize = 5;

impl Report {
    /// The terminal summary. With the folder that the report was saved in, each of the worst
    /// findings has the command that replays it.
    pub fn to_text(&self, folder: Option<&Path>) -> String {
        let (mut lines, mut room) = (Vec::new(), MOST_IN_FULL);
        for section in self.sections() {
            lines.extend(self.section_lines(&section, &mut room, folder));
        }
        if self.failures().count() > MOST_IN_FULL {
            let page = folder.map(|folder| folder.join("report.html").display().to_string());
            lines.extend(
                page.map(|page| [format!("Each is in full in {page}."), String::new()])
                    .into_iter()
                    .flatten(),
            );
        }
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
        lines.extend(paragraph(files.collect()));
        lines.extend(paragraph(coverage.chain(self.remarks()).collect()));
        lines.extend(self.file_totals());
        lines.extend([format!("{}.", self.extent()), format!("{}.", self.conclusion())]);
        // A report that was read from a file may hold anything.
        lines.iter().map(printable).join("\n")
    }

    /// Failures are shown in full while there is `room`.
    fn section_lines(
        &self,
        section: &Section,
        room: &mut usize,
        folder: Option<&Path>,
    ) -> Vec<String> {
        let (mut in_full, mut in_brief, mut inherited) = (Vec::new(), Vec::new(), 0);
        for finding in &section.findings {
            let Finding { name, summary, .. } = finding;
            match section.standing {
                _ if section.fails(finding) && *room > 0 => {
                    *room -= 1;
                    let command = self.replay_command(finding, folder);
                    in_full.extend(paragraph(finding.lines()));
                    in_full.extend(paragraph(Vec::from_iter(command.map(|it| format!("  {it}")))));
                }
                _ if section.fails(finding) => {
                    in_brief.push(format!("{}: {summary}", finding.heading()))
                }
                Standing::Fixed => in_brief.push(format!("Fixed: {name}: {summary}.")),
                Standing::Inherited => inherited += 1,
                Standing::Regression => {
                    in_brief.push(format!("minor   {name}: {summary} (regression)"))
                }
                other => in_brief.push(format!("{:<8}{name}: {summary}", other.name())),
            }
        }
        in_brief
            .extend(section.names.iter().map(|name| format!("Fixed: {name} {NO_LONGER_SHOWS}.")));
        if inherited > 0 {
            in_brief.push(format!(
                "Inherited: {}, which the report lists.",
                counted(inherited, "finding")
            ));
        }
        [in_full, paragraph(in_brief)].concat()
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

/// The lines with a blank one after them, if there are any.
fn paragraph(mut lines: Vec<String>) -> Vec<String> {
    lines.extend(lines.first().map(|_| String::new()));
    lines
}

impl Finding {
    fn heading(&self) -> String {
        format!("FAIL {} ({})", self.name, self.labels())
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.heading(), format!("  {}.", self.summary)];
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
