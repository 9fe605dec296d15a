//! The report as one page that needs no other file and runs no script.

use std::path::Path;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Finding, Outcome, PendingRow, Reached, Report};
use crate::triage::Class;

impl Report {
    pub(super) fn to_html(&self, folder: &Path) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "streamcheck: " (self.server) }
                    style { (PreEscaped(include_str!("report.css"))) }
                }
                body {
                    h1.(if self.passed() { "pass" } else { "fail" }) { (self.conclusion()) }
                    p { (self.subject()) "." br; (self.extent()) "." }
                    ul.remarks { @for remark in self.fixed_lines().chain(self.remarks()) { li { (remark) } } }
                    (self.conformance())
                    (self.files())
                    @if !self.findings.is_empty() { h2 { "Findings" } }
                    @for finding in &self.findings { (self.finding(finding, folder)) }
                    h2 { "Situations" }
                    p { @for situation in &self.coverage.situations { (chip(&situation.description, situation.reached, None)) } }
                }
            }
        };
        page.into_string()
    }

    /// A cell links to the worst finding that its command or option brings out.
    fn conformance(&self) -> Markup {
        let worst = |command: &str, suit: &dyn Fn(&[String]) -> bool| {
            self.findings
                .iter()
                .find(|finding| finding.class != Class::Wording && finding.concerns(command, suit))
        };
        html! {
            h2 { "Conformance" }
            p { span.chip.pass { "conforms" } span.chip.fail { "diverges" } span.chip.known { "known divergence" } span.chip.unreached { "not reached" } }
            div.columns { @for half in self.coverage.commands.chunks(self.coverage.commands.len().div_ceil(2).max(1)) { table {
                tr { th { "Command" } th.number { "Steps" } th { "Features" } }
                @for command in half { tr {
                    td { code { (command.name) } }
                    td.number { (command.steps) }
                    td {
                        @let plain = worst(&command.name, &|met| !command.options.iter().any(|option| met.contains(&option.name)));
                        (chip("plain", if command.steps > 0 { Reached::Yes } else { Reached::No }, plain))
                        @for option in &command.options {
                            (chip(&option.description, option.reached, worst(&command.name, &|met| met.contains(&option.name))))
                        }
                    }
                } }
            } } }
        }
    }

    fn files(&self) -> Markup {
        html! { @if let Some(totals) = self.file_totals() {
            h2 { (totals.trim_end_matches('.')) }
            table { @for file in self.scenarios.iter().filter(|file| file.outcome != Outcome::Passed) { tr {
                td { (<&str>::from(file.outcome)) }
                td { code { (file.name) } }
                td { (file.detail) @for name in &file.findings { a href={ "#" (name) } { (name) } " " } }
            } } }
        } }
    }

    fn finding(&self, finding: &Finding, folder: &Path) -> Markup {
        let clients = finding
            .timeline
            .iter()
            .filter_map(|event| event.client.as_ref())
            .unique()
            .collect_vec();
        let pending = &finding.pending;
        html! { details id=(finding.name) open[finding.fails] {
            summary { span.chip.(standing(finding)) { (finding.labels()) } strong { (finding.name) } }
            p { (finding.summary) ". " (finding.reason.as_deref().unwrap_or_default()) " "
                @if let Some(link) = finding.link.as_ref().filter(|link| link.starts_with("https://")) { a href=(link) { "Upstream report" } } }
            @for line in &finding.setup { p { code { (line) } } }
            (finding.race_timeline())
            table.timeline {
                tr { @for client in &clients { th { (client) } } }
                @for event in &finding.timeline { tr.diverges[event.diverges] {
                    @if event.client.is_none() { td.whole colspan=(clients.len().max(1)) { code { (event.step) } } }
                    @for client in clients.iter().filter(|_| event.client.is_some()) { td {
                        @if event.client.as_ref() == Some(client) {
                            code { (event.step) }
                            @if event.is_command { samp { (event.reply.as_deref().unwrap_or(if event.unread { "left unread" } else { "no reply" })) } }
                        }
                    } }
                } }
            }
            table { @for (label, text) in finding.difference() { tr { th { (label) } td { code { (text) } } } }
                @for variant in &finding.variants { tr { th { "also" } td { code { (variant.steps) } } } } }
            @if !(pending.before.is_empty() && pending.expected.is_empty() && pending.actual.iter().all(Vec::is_empty)) { div.columns {
                (rows("PEL before", &pending.before, &pending.before))
                (rows("PEL after, expected", &pending.expected, pending.actual.as_ref().unwrap_or(&pending.expected)))
                @if let Some(actual) = &pending.actual { (rows("PEL after, actual", actual, &pending.expected)) }
            } }
            @if let Some(command) = self.replay_command(finding, Some(folder)) { pre { (command) } }
        } }
    }
}

fn standing(finding: &Finding) -> &'static str {
    if finding.fails { "fail" } else { "known" }
}

fn chip(label: &str, reached: Reached, finding: Option<&Finding>) -> Markup {
    html! { @match (finding, reached) {
        (Some(finding), _) => a.chip.(standing(finding)) href={ "#" (finding.name) } title=(finding.summary) { (label) },
        (None, Reached::Yes) => span.chip.pass { (label) },
        (None, Reached::No) => span.chip.unreached title="not reached" { (label) },
        (None, Reached::Off) => span.chip.unreached.off title="switched off or unavailable" { (label) },
    } }
}

/// The rows that `other` lacks are marked.
fn rows(caption: &str, rows: &[PendingRow], other: &[PendingRow]) -> Markup {
    html! { table {
        caption { (caption) }
        tr { th { "key" } th { "group" } th { "ID" } th { "owner" } th { "deliveries" } }
        @for row in rows { tr.diverges[!other.contains(row)] {
            @for cell in [&row.key, &row.group, &row.id, &row.owner, &row.deliveries] { td { code { (cell) } } }
        } }
        @if rows.is_empty() { tr { td colspan="5" { "empty" } } }
    } }
}
