//! A finding's steps as lines that can be pasted into redis-cli, as often as one likes.
//! `scenario::pasted` reads them back.

use std::time::Duration;

use itertools::Itertools;

use super::finding::{Event, Finding};
use crate::scenario::{Bundle, Run, Scenario, Step, parse_duration, script_of, turns};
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
        if scenario.events {
            lines.push("CONFIG SET notify-keyspace-events Kt".into());
            lines.push(note("another connection listens to __keyspace@0__:*"));
        }
        if !self.is_all_shown() {
            let earlier = counted(self.steps - self.timeline.len(), "earlier step");
            lines.push(note(&format!("{earlier}, which are in the scenario file")));
        }
        let commands = self.timeline.iter().filter(|event| event.is_command).count();
        let turns =
            turns(&scenario.steps).map(|turn| turn.iter().flat_map(Step::runs).collect_vec());
        // Each command, with all of its turn if it is the first of those.
        let placed = turns.flat_map(|turn| {
            (0..turn.len()).map(move |at| (turn[at], (at == 0).then(|| turn.clone())))
        });
        let mut placed = placed.skip(runs.len().saturating_sub(commands));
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
            match placed.next() {
                Some((run, turn)) => lines.extend(lines_of(run, turn.as_deref())),
                None => lines.push(event.step.clone()),
            }
            if event.unread {
                lines.push(note("the connection drops before the reply is read"));
            }
        }
        lines
    }
}

/// A command, with what there is to say about it. It opens `turn`, if it is the first of one.
fn lines_of(run: &Run, turn: Option<&[&Run]>) -> Vec<String> {
    let mut lines = match (run.bundle, turn) {
        (Some(Bundle::Script), Some(turn)) => {
            let call =
                |run: &&Run| (run.words.to_vec(), run.command.key_positions(&run.plain_words()));
            vec![script_of(&turn.iter().map(call).collect_vec()).iter().join(" ")]
        }
        (Some(Bundle::Script), None) => Vec::new(),
        (Some(Bundle::Pipeline), Some(turn)) => {
            vec![
                note(&format!("in one write: the next {}", counted(turn.len(), "command"))),
                run.to_string(),
            ]
        }
        _ => vec![run.to_string()],
    };
    let remarks = [
        run.bind.as_ref().map(|name| format!("the reply is called {name} below")),
        run.split.map(|bytes| format!("the write pauses at byte {bytes} of that command")),
        run.subject().map(|(_, name)| format!("for {name}, put the CLIENT ID of that connection")),
    ];
    lines.extend(remarks.into_iter().flatten().map(|remark| note(&remark)));
    lines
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
