//! The report as one page that needs no other file. Its script only filters and copies.

use std::path::Path;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::sections::{NO_LONGER_SHOWS, Section, Standing};
use super::{Finding, Outcome, PendingRow, Report};
use crate::text::printable;

/// With more failures than this, all start folded.
const MOST_OPEN: usize = 5;

impl Report {
    pub(super) fn to_html(&self, folder: &Path) -> String {
        let (sections, conclusion) = (self.sections(), self.conclusion());
        let (verdict, caveats) = conclusion.split_once("; ").unwrap_or((&conclusion, ""));
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "streamcheck: " (self.server) }
                    style { (PreEscaped(include_str!("report.css"))) }
                    script type="module" { (PreEscaped(include_str!("report.js"))) }
                }
                body {
                    h1.(if self.passed() { "pass" } else { "fail" }) { (verdict) small { (caveats) } }
                    p { (self.subject()) "." br; (self.extent()) "." }
                    ul.remarks { @for remark in self.remarks() { li { (remark) } } }
                    nav {
                        @for section in &sections { a href={ "#" (section.title) } { (section.title) " (" (section.len()) ")" } }
                        a href="#Conformance" { "Conformance" }
                        a href="#Situations" { "Situations" }
                    }
                    @if !sections.is_empty() { (filters(&sections)) }
                    @for section in &sections { (self.section(section, folder)) }
                    (self.files())
                    (self.conformance())
                }
            }
        };
        // A reason from a known file, or a report that was read from one, may hold anything.
        page.into_string().split('\n').map(printable).join("\n")
    }

    /// Each finding is one line of the index until it is unfolded.
    fn section(&self, section: &Section, folder: &Path) -> Markup {
        let standing = section.standing.name();
        let has_few = self.failures().count() <= MOST_OPEN;
        html! { section id=(section.title) {
            h2 { (section.title) }
            @for finding in &section.findings {
                @let (id, colour) = match section.standing {
                    Standing::Fixed => (format!("fixed-{}", finding.name), "pass"),
                    _ => (finding.name.clone(), finding.colour()),
                };
                details.finding id=(id) open[has_few && section.fails(finding)]
                    data-class=(finding.class.name()) data-command=(finding.commands().join(",")) data-change=(standing) {
                    summary { span.chip.(colour) { (finding.labels()) } strong { (finding.name) } span.about { (finding.summary) } }
                    (self.finding(finding, section.standing, folder))
                }
            }
            @for name in &section.names { p.finding data-change=(standing) { strong { (name) } " " (NO_LONGER_SHOWS) "." } }
        } }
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

    fn finding(&self, finding: &Finding, standing: Standing, folder: &Path) -> Markup {
        let clients = finding
            .timeline
            .iter()
            .filter_map(|event| event.client.as_ref())
            .unique()
            .collect_vec();
        let pending = &finding.pending;
        html! {
            p.actions {
                (copy_button("Copy commands", &finding.transcript().join("\n")))
                @if standing != Standing::Fixed { (copy_button("Copy as an issue", &self.issue(finding, 2))) }
            }
            p { @if standing == Standing::Fixed { "This is what the old build does. " } (finding.reason.as_deref().unwrap_or_default()) " "
                @if let Some(link) = finding.link.as_ref().filter(|link| link.starts_with("https://")) { a href=(link) { "Upstream report" } } }
            @for line in &finding.setup { p { code { (line) } } }
            (finding.race_timeline())
            table.timeline {
                tr { @for client in &clients { th { (client) } } }
                @for event in &finding.timeline { tr.diverges[event.diverges] {
                    @if event.client.is_none() { td.whole colspan=(clients.len().max(1)) { code { (event.step) } } }
                    @else { @for client in &clients { td {
                        @if event.client.as_ref() == Some(*client) {
                            code { (event.step) }
                            @if event.is_command { samp { (event.reply.as_deref().unwrap_or(if event.unread { "left unread" } else { "no reply" })) } }
                        }
                    } } }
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
        }
    }
}

/// They stay hidden where no script runs.
fn filters(sections: &[Section]) -> Markup {
    let findings = || sections.iter().flat_map(|section| &section.findings);
    let classes =
        findings().map(|finding| finding.class).sorted().dedup().map(|class| class.name());
    let commands = findings().flat_map(|finding| finding.commands()).sorted().dedup();
    let changes = sections.iter().map(|section| section.standing.name());
    let lists = [
        ("Class", classes.collect_vec()),
        ("Command", commands.collect()),
        ("Change", changes.collect()),
    ];
    html! { form #filters hidden {
        @for (label, values) in lists { label { (label) select name=(label.to_lowercase()) {
            option value="" { "all" }
            @for value in values { option { (value) } }
        } } }
        label { "Text" input name="text" type="search"; }
        output name="count" {}
    } }
}

fn copy_button(label: &str, text: &str) -> Markup {
    html! { button type="button" data-copy={ (text.trim_end()) "\n" } hidden { (label) } }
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
