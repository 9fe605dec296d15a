//! A finding in words: its steps as they are typed, and what differs.

use itertools::Itertools;

use super::finding::Finding;
use crate::text::counted;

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

    /// The steps as lines for redis-cli. What cannot be typed there is a comment.
    pub(super) fn transcript(&self) -> Vec<String> {
        let mut lines = self.setup.clone();
        if self.timeline.len() < self.steps {
            lines.push(format!(
                "# {}, which are in the scenario file",
                counted(self.steps - self.timeline.len(), "earlier step")
            ));
        }
        let mut connection = "main";
        for event in &self.timeline {
            if let Some(client) =
                event.client.as_deref().filter(|client| event.is_command && *client != connection)
            {
                lines.push(format!("# on the connection {client}"));
                connection = client;
            }
            lines.push(if event.is_command {
                event.step.clone()
            } else {
                format!("# {}", event.step)
            });
            lines.extend(
                event.unread.then(|| "# the connection drops before the reply is read".into()),
            );
        }
        lines
    }

    /// The difference as labelled lines: the whole replies, then the field in which they differ.
    pub(super) fn difference(&self) -> Vec<(&'static str, String)> {
        let is_last = self.timeline.last().is_none_or(|event| event.diverges);
        let mut lines = Vec::from_iter((!is_last).then(|| ("reply to", self.command.clone())));
        match self
            .expected_reply
            .clone()
            .zip(self.actual_reply.clone())
            .filter(|_| !self.field.is_empty())
        {
            Some((expected, actual)) => {
                let field =
                    format!("{} is {}, and should be {}", self.field, self.actual, self.expected);
                let field = if self.field.ends_with("fields") && !self.actual.starts_with('[') {
                    format!("{}: {}", self.field, self.expected)
                } else {
                    field
                };
                lines.extend([("expected", expected), ("actual", actual), ("field", field)]);
            }
            None => {
                lines.extend([("expected", self.expected.clone()), ("actual", self.actual.clone())])
            }
        }
        lines.extend(self.frames.iter().map(|frame| ("at", frame.clone())));
        lines
    }

    /// The transcript and the difference, as they stand in a terminal or a code block.
    pub(super) fn evidence(&self) -> Vec<String> {
        let difference =
            self.difference().into_iter().map(|(label, text)| format!("{label:<9} {text}"));
        let variants =
            self.variants.iter().map(|variant| format!("{:<9} {}", "also", variant.steps));
        self.transcript()
            .into_iter()
            .chain([String::new()])
            .chain(self.race_lines())
            .chain(difference)
            .chain(variants)
            .collect()
    }
}
