//! The part of the HTML report that shows each command, option and situation, and how it fared.

use itertools::Itertools;
use maud::{Markup, html};
use streamcheck_model::{Command, Situation};

use super::{Finding, Reached, Report};
use crate::scenario::{Word, split};
use crate::triage::Class;

/// One way in which a finding shows.
struct Showing<'r> {
    finding: &'r Finding,
    command: &'r str,
    /// What is known to bring it out, and the options that its step has. Shrinking left those in,
    /// so none of them can be shown as sound.
    situations: Vec<&'r str>,
}

impl Finding {
    pub(super) fn colour(&self) -> &'static str {
        if self.fails { "fail" } else { "known" }
    }

    /// The commands, or other kinds of step, with which it shows.
    pub(super) fn commands(&self) -> impl Iterator<Item = &str> {
        let others = self.variants.iter().map(|variant| &*variant.trigger);
        [&*self.trigger].into_iter().chain(others).unique()
    }

    fn showings(&self) -> impl Iterator<Item = Showing<'_>> {
        let own = self.timeline.iter().map(|event| &*event.step).collect_vec();
        let others = self.variants.iter().map(|variant| {
            (&variant.trigger, &variant.situations, variant.steps.split("; ").collect())
        });
        [(&self.trigger, &self.situations, own)].into_iter().chain(others).map(
            |(command, situations, steps)| {
                let options = steps.iter().rev().find_map(|step| options_in(step, command));
                let situations =
                    situations.iter().map(String::as_str).chain(options.into_iter().flatten());
                Showing { finding: self, command, situations: situations.collect() }
            },
        )
    }
}

/// The options that a step uses, if it is of this command.
fn options_in(step: &str, name: &str) -> Option<Vec<&'static str>> {
    let words = split(step, true).ok()?.iter().map(Word::literal_part).collect_vec();
    let command = Command::identify(&words).filter(|command| command.name() == name)?;
    Some(command.read(&words).options_used().iter().map(Situation::name).collect())
}

impl Report {
    /// A cell links to the worst finding that has its command or option at fault.
    pub(super) fn conformance(&self) -> Markup {
        let serious = self.findings.iter().filter(|finding| finding.class != Class::Wording);
        let showings = serious.flat_map(Finding::showings).collect_vec();
        let worst = |command: &str, suit: &dyn Fn(&[&str]) -> bool| {
            let found = showings.iter().find(|it| it.command == command && suit(&it.situations));
            found.map(|showing| showing.finding)
        };
        html! {
            h2 #Conformance { "Conformance" }
            p { span.chip.pass { "no finding of its own" } span.chip.fail { "diverges" } span.chip.known { "known divergence" } span.chip.unreached { "not reached" } }
            div.columns { @for half in self.coverage.commands.chunks(self.coverage.commands.len().div_ceil(2).max(1)) { table {
                tr { th { "Command" } th.number { "Steps" } th { "Features" } }
                @for command in half { tr {
                    td { code { (command.name) } }
                    td.number { (command.steps) }
                    td {
                        @let plain = worst(&command.name, &|met| !command.options.iter().any(|option| met.contains(&&*option.name)));
                        (chip("plain", if command.steps > 0 { Reached::Yes } else { Reached::No }, plain))
                        @for option in &command.options {
                            (chip(&option.description, option.reached, worst(&command.name, &|met| met.contains(&&*option.name))))
                        }
                    }
                } }
            } } }
            h2 #Situations { "Situations" }
            p { @for situation in &self.coverage.situations { (chip(&situation.description, situation.reached, None)) } }
        }
    }
}

fn chip(label: &str, reached: Reached, finding: Option<&Finding>) -> Markup {
    html! { @match (finding, reached) {
        (Some(finding), _) => a.chip.(finding.colour()) href={ "#" (finding.name) } title=(finding.summary) { (label) },
        (None, Reached::Yes) => span.chip.pass { (label) },
        (None, Reached::No) => span.chip.unreached title="not reached" { (label) },
        (None, Reached::Off) => span.chip.unreached.off title="switched off or unavailable" { (label) },
    } }
}
