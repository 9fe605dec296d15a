//! The report as Markdown, for a bug report or a CI summary.

use itertools::Itertools;

use super::{Finding, Outcome, Report};
use crate::text::printable;

impl Report {
    /// The report as Markdown. Each finding's section stands alone as a bug report.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![format!("# streamcheck: {}", prose(&self.conclusion()))];
        let facts = [self.subject(), self.extent()]
            .map(|fact| format!("{fact}."))
            .into_iter()
            .chain(self.file_totals());
        blocks.push(
            facts
                .chain(self.coverage.sentences())
                .chain(self.fixed_lines())
                .chain(self.remarks())
                .map(|line| format!("- {}", prose(&line)))
                .join("\n"),
        );
        let files = self.scenarios.iter().filter(|file| file.outcome != Outcome::Passed);
        blocks.push(table(
            ["Scenario", "Outcome", "Why"],
            files.map(|file| {
                [
                    file.name.clone(),
                    <&str>::from(file.outcome).into(),
                    file.detail.clone() + &file.findings.join(", "),
                ]
            }),
        ));
        blocks.push(table(
            ["Finding", "Kind", "What is wrong"],
            self.findings
                .iter()
                .map(|finding| [finding.name.clone(), finding.labels(), finding.summary.clone()]),
        ));
        blocks.extend(self.failures().map(|finding| self.section(finding)));
        blocks.iter().filter(|block| !block.is_empty()).join("\n\n") + "\n"
    }

    fn section(&self, finding: &Finding) -> String {
        let evidence = finding.evidence().iter().map(printable).join("\n");
        let longest_run = evidence.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(3.max(longest_run + 1));
        let about = format!(
            "{}. Seen on {}, against the profile {}.",
            finding.summary, self.server, self.profile
        );
        let link = finding
            .link
            .as_ref()
            .map(|link| format!(" Upstream: {}", prose(link)))
            .unwrap_or_default();
        format!(
            "## {}\n\n{}{link}\n\n{fence}text\n{evidence}\n{fence}",
            prose(&finding.name),
            prose(&about)
        )
    }
}

fn table<const N: usize>(head: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows = rows
        .map(|cells| format!("| {} |", cells.iter().map(|cell| prose(cell)).join(" | ")))
        .join("\n");
    if rows.is_empty() {
        rows
    } else {
        format!("| {} |\n{}|\n{rows}", head.join(" | "), "|---".repeat(N))
    }
}

/// Text in which nothing is markup.
fn prose(text: &str) -> String {
    let escaped = |c: char| match c {
        '<' => "&lt;".into(),
        '&' => "&amp;".into(),
        _ if "\\`*_[]>|~$#!@".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(text).chars().map(escaped).collect()
}
