//! Writing a scenario as YAML.

use itertools::Itertools;
use streamcheck_model::NodeLimits;

use super::{MAIN, Run, Scenario, Step, scalar, turns};

impl Scenario {
    /// The scenario as a file, which reads back as the same scenario.
    pub fn to_yaml(&self) -> String {
        let mut lines =
            Vec::from_iter(self.about.iter().map(|about| format!("about: {}", scalar(about))));
        if !self.profiles.is_empty() {
            lines.push(format!(
                "profiles: [{}]",
                self.profiles.iter().map(|line| line.name()).format(", ")
            ));
        }
        lines.extend(self.protocol.map(|protocol| format!("resp: {}", protocol as u8)));
        lines.extend(self.node_limits.map(|NodeLimits { entries, bytes }| {
            format!(
                "config: {{stream-node-max-entries: {entries}, stream-node-max-bytes: {bytes}}}"
            )
        }));
        lines.extend(self.events.then(|| "events: true".into()));
        lines.extend(self.tries.map(|tries| format!("tries: {tries}")));
        lines.push("steps:".into());
        lines.extend(turns(&self.steps).map(|turn| match &turn[0] {
            Step::Run(Run { bundle: Some(bundle), client, .. }) => {
                let client = if *client == MAIN {
                    String::new()
                } else {
                    format!("client: {}\n    ", scalar(client))
                };
                let items = turn.iter().map(|step| yaml_list(step.runs(), 6));
                format!("  - {client}{}:\n{}", bundle.name(), items.format("\n"))
            }
            Step::Run(run) => run.yaml_item(2, run.client != MAIN),
            Step::Race(race) => {
                let racers = race.racers().map(|(client, runs)| {
                    format!("      {}:\n{}", scalar(client), yaml_list(runs, 8))
                });
                format!("  - race:\n{}", racers.format("\n"))
            }
            Step::Crash(client) => format!("  - crash: {}", scalar(client)),
            step => format!("  - {step}"),
        }));
        lines.join("\n") + "\n"
    }
}

/// The commands that a step holds, whose client the step names.
fn yaml_list(runs: &[Run], indent: usize) -> String {
    runs.iter().map(|run| run.yaml_item(indent, false)).join("\n")
}

impl Run {
    fn yaml_item(&self, indent: usize, names_client: bool) -> String {
        let keys = [
            names_client.then(|| format!("client: {}", scalar(&self.client))),
            self.bind.as_ref().map(|name| format!("as: {}", scalar(name))),
            self.expect.as_ref().map(|pin| format!("expect: {}", pin.to_yaml())),
            self.unread.then(|| "unread: true".into()),
            self.split.map(|bytes| format!("split: {bytes}")),
        ];
        let command = scalar(&self.to_string());
        let first =
            if keys.iter().all(Option::is_none) { command } else { format!("run: {command}") };
        let (margin, mut lines) =
            (" ".repeat(indent), [first].into_iter().chain(keys.into_iter().flatten()));
        format!("{margin}- {}", lines.join(&format!("\n{margin}  ")))
    }
}

pub fn duration(ms: i64) -> String {
    let units = [(3_600_000, "h"), (60_000, "m"), (1000, "s")];
    let (size, unit) = units.into_iter().find(|(size, _)| ms % size == 0).unwrap_or((1, "ms"));
    format!("{}{unit}", ms / size)
}
