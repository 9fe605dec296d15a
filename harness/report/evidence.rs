//! A finding in words: its labels, and what differs.

use itertools::Itertools;

use super::finding::Finding;
use crate::text::counted;

/// The HTML report and `report.json` have them all.
const MOST_VARIANTS: usize = 3;

impl Finding {
    /// Its class, length and standing.
    pub(super) fn labels(&self) -> String {
        let standing = match self.change {
            Some(change) => Some(change.into()),
            None => self.known.then_some("known"),
        };
        let caveat = if self.intermittent {
            Some("intermittent")
        } else {
            self.unshrunk.then_some("not fully shrunk")
        };
        [self.class.name(), &counted(self.steps, "step")]
            .into_iter()
            .chain(standing)
            .chain(caveat)
            .join(", ")
    }

    /// The expected and the actual reply, if they differ in one part.
    pub(super) fn whole_replies(&self) -> Option<(&str, &str)> {
        if self.field.is_empty() {
            return None;
        }
        self.expected_reply.as_deref().zip(self.actual_reply.as_deref())
    }

    /// The names that a reply must have, if it is its names that are wrong.
    pub(super) fn fields_due(&self) -> Option<&str> {
        (self.field.ends_with("fields") && !self.actual.starts_with('[')).then_some(&self.expected)
    }

    /// The difference as labelled lines: the whole replies, then the field in which they differ.
    pub(super) fn difference(&self) -> Vec<(&'static str, String)> {
        let is_last = self.timeline.last().is_none_or(|event| event.diverges);
        let mut lines = Vec::from_iter((!is_last).then(|| ("reply to", self.command.clone())));
        match self.whole_replies() {
            Some((expected, actual)) => {
                let Finding { field, expected: due, actual: given, .. } = self;
                let field = match self.fields_due() {
                    Some(names) => format!("{field}: {names}"),
                    None => format!("{field} is {given}, and should be {due}"),
                };
                let (expected, actual) = (expected.into(), actual.into());
                lines.extend([("expected", expected), ("actual", actual), ("field", field)]);
            }
            None => {
                lines.extend([("expected", self.expected.clone()), ("actual", self.actual.clone())])
            }
        }
        lines.extend(self.frames.iter().map(|frame| ("at", frame.clone())));
        lines
    }

    /// The transcript and the difference, as they stand in a terminal.
    pub(super) fn evidence(&self) -> Vec<String> {
        let difference =
            self.difference().into_iter().map(|(label, text)| format!("{label:<9} {text}"));
        let shown = self.variants.iter().take(MOST_VARIANTS).map(|variant| variant.steps.clone());
        let others = self.variants.len().saturating_sub(MOST_VARIANTS);
        let others = (others > 0).then(|| format!("in {}", counted(others, "more way")));
        let variants = shown.chain(others).map(|text| format!("{:<9} {text}", "also"));
        self.transcript()
            .into_iter()
            .chain([String::new()])
            .chain(self.race_lines())
            .chain(difference)
            .chain(variants)
            .collect()
    }
}
