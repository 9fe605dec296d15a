//! A finding's steps as lines that can be pasted into redis-cli, as often as one likes.
//! `scenario::pasted` reads them back.

use std::time::Duration;

use itertools::Itertools;

use super::finding::{Event, Finding};
use crate::scenario::{Scenario, Step, parse_duration};
use crate::text::{counted, quote};

/// A paste sleeps no longer than this for an `advance`.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Some releases round a shorter timeout down to 0, and wait for ever.
const SHORTEST_WAIT: Duration = Duration::from_millis(10);

impl Finding {
    /// Whether the transcript has every step.
    pub(super) fn is_all_shown(&self) -> bool {
        self.timeline.len() >= self.steps
    }

    pub(super) fn transcript(&self) -> Vec<String> {
        let scenario: Scenario = self.yaml.parse().unwrap_or_default();
        let runs = scenario.steps.iter().flat_map(Step::runs).collect_vec();
        let keys = runs.iter().flat_map(|run| run.keys()).unique().map(|key| quote(key)).join(" ");
        let mut lines = Vec::from_iter((!keys.is_empty()).then(|| format!("DEL {keys}")));
        lines.extend(self.setup.iter().cloned());
        if !self.is_all_shown() {
            let earlier = counted(self.steps - self.timeline.len(), "earlier step");
            lines.push(note(&format!("{earlier}, which are in the scenario file")));
        }
        let commands = self.timeline.iter().filter(|event| event.is_command).count();
        let mut names = runs[runs.len().saturating_sub(commands)..].iter().map(|run| &run.bind);
        let mut connection = "main";
        for event in &self.timeline {
            if !event.is_command {
                lines.extend([note(&event.step)].into_iter().chain(wait_for(event)));
                continue;
            }
            if let Some(client) = event.client.as_deref().filter(|client| *client != connection) {
                lines.push(note(&format!("on the connection {client}")));
                connection = client;
            }
            lines.push(event.step.clone());
            if let Some(Some(name)) = names.next() {
                lines.push(note(&format!("the reply is called {name} below")));
            }
            if event.unread {
                lines.push(note("the connection drops before the reply is read"));
            }
        }
        lines
    }
}

/// redis-cli has no comments.
fn note(text: &str) -> String {
    format!("ECHO {}", quote(format!("# {text}").as_bytes()))
}

/// Nor can it sleep, but it can wait for a list that never comes.
fn wait_for(event: &Event) -> Option<String> {
    let time = parse_duration(event.step.strip_prefix("advance: ")?).ok()?;
    let seconds = time.max(SHORTEST_WAIT).as_millis() as f64 / 1000.0;
    (time <= LONGEST_WAIT).then(|| format!("BLPOP just-waiting {seconds}"))
}
