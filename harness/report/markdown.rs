//! The report as Markdown, for a CI summary.

use itertools::Itertools;

use super::sections::{NO_LONGER_SHOWS, Section, Standing};
use super::{Outcome, Report};
use crate::text::printable;

/// A CI summary has a limit on its size, and a reader on their patience.
const MOST_IN_FULL: usize = 20;

impl Report {
    /// The report as Markdown. The section of each of the worst findings is a whole bug report.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![
            format!("# streamcheck: {}", prose(&self.conclusion())),
            format!("{}. {}.", prose(&self.subject()), self.extent()),
        ];
        let sections = self.sections();
        blocks.extend(sections.iter().map(listing));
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
        let facts = self.file_totals().into_iter().chain(self.coverage.sentences());
        blocks
            .push(facts.chain(self.remarks()).map(|line| format!("- {}", prose(&line))).join("\n"));
        blocks.extend(self.failures().take(MOST_IN_FULL).map(|finding| self.issue(finding, 2)));
        if self.failures().count() > MOST_IN_FULL {
            blocks.push("The report's folder has each of the others as `findings/NAME.md`.".into());
        }
        blocks.iter().map(|block| block.trim_end()).filter(|block| !block.is_empty()).join("\n\n")
            + "\n"
    }
}

/// What is old news is folded away.
fn listing(section: &Section) -> String {
    let findings = section.findings.iter();
    let rows =
        findings.map(|finding| [finding.name.clone(), finding.labels(), finding.summary.clone()]);
    let names = section
        .names
        .iter()
        .map(|&name| [name.into(), String::new(), format!("It {NO_LONGER_SHOWS}")]);
    let table = table(["Finding", "Kind", "What is wrong"], rows.chain(names));
    let title = format!("{} ({})", section.title, section.len());
    let is_old =
        matches!(section.standing, Standing::Inherited | Standing::Known | Standing::Minor);
    if is_old && !section.findings.iter().any(|finding| finding.fails) {
        format!("<details><summary>{title}</summary>\n\n{table}\n\n</details>")
    } else {
        format!("## {title}\n\n{table}")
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
pub(super) fn prose(text: &str) -> String {
    let escaped = |c: char| match c {
        '<' => "&lt;".into(),
        '&' => "&amp;".into(),
        _ if "\\`*_[]>|~$#!@".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(text).chars().map(escaped).collect()
}

/// Text as code within a line.
pub(super) fn code(text: &str) -> String {
    let (marks, pad) = (backticks(text, 1), if text.contains('`') { " " } else { "" });
    format!("{marks}{pad}{}{pad}{marks}", printable(text))
}

/// Lines as a block of code.
pub(super) fn fenced(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.lines().map(printable).join("\n"))
}

/// More backticks than the text has in a row.
fn backticks(text: &str, least: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest_run + 1))
}
