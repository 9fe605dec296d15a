//! Scenarios. A generated case, a file and a shrunk finding are all a [`Scenario`].

mod bundle;
mod edit;
mod files;
mod pasted;
mod pin;
mod race;
mod read;
mod typed;
mod vocabulary;
mod word;
mod write;

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use streamcheck_model::syntax::Keyword;
use streamcheck_model::syntax::Role;
use streamcheck_model::{Bytes, Command, Line, NodeLimits, Protocol, Recovery};

use crate::text::{did_you_mean, quote};

pub use bundle::{Bundle, script_of, turns};
pub use edit::with_pins;
pub use files::{
    ScenarioFile, built_in, check_replaceable, load, read_text, replace_file, upstream,
};
pub use pin::Pin;
pub use race::{Cast, Race};
use read::Reading;
pub use read::parse_duration;
pub use word::{Bindings, Name, Piece, Word, split};

pub use crate::yaml::{Mistake, scalar};

/// The client of a step that names none.
pub const MAIN: Name = Name::from_static("main");

/// Steps to run against a server, with the settings that they need.
///
/// It is read from YAML with [`str::parse`], and written with [`Scenario::to_yaml`].
#[derive(Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scenario {
    /// What the scenario shows.
    pub about: Option<String>,
    /// The profiles for which it holds; all, if there are none.
    pub profiles: Vec<Line>,
    /// The protocol to speak, if only one will do.
    pub protocol: Option<Protocol>,
    /// The node size to set on the server.
    pub node_limits: Option<NodeLimits>,
    /// Whether the keyspace events of its streams are judged too.
    pub events: bool,
    /// How many times to run it, each time on fresh keys. One wrong try fails.
    pub tries: Option<u64>,
    /// The steps, in order.
    pub steps: Vec<Step>,
}

/// One thing that happens.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// A client sends a command.
    Run(Run),
    /// A client's connection drops.
    Crash(Name),
    /// The clock moves by so many milliseconds, perhaps backwards.
    Advance(i64),
    /// The state moves to a new home.
    Recover(Recovery),
    /// Several clients send commands at the same time.
    Race(Race),
}

/// A command, who sends it, and what becomes of the reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub(crate) command: Command,
    pub(crate) words: Arc<[Word]>,
    pub(crate) client: Name,
    pub(crate) bind: Option<Name>,
    pub(crate) expect: Option<Arc<Pin>>,
    /// The connection drops before the reply is read.
    pub(crate) unread: bool,
    pub(crate) bundle: Option<Bundle>,
    /// It travels with the step before, if that has the same bundle and client.
    pub(crate) joins: bool,
    /// Its pipeline is written in two pieces, of which the first ends so many bytes into it.
    pub(crate) split: Option<usize>,
}

impl Run {
    /// The only way to make a step of words, so that nothing outside the model is ever sent.
    pub(crate) fn new(words: impl Into<Arc<[Word]>>) -> Result<Run, String> {
        let words = words.into();
        let plain: Vec<Bytes> = words.iter().map(Word::literal_part).collect();
        let command = Command::identify(&plain).ok_or_else(|| outside_the_model(&plain))?;
        let fixed = match command {
            Command::Copy | Command::ClientUnblock | Command::ClientKill => words.len(),
            _ => command.key_positions(&plain).end,
        };
        if words[..fixed].iter().enumerate().any(|(index, word)| {
            let is_value = index > 0 && matches!(command, Command::Xread | Command::Xreadgroup);
            word.text().is_none() && (!is_value || command.key_positions(&plain).contains(&index))
        }) {
            return Err("a command name or a key cannot hold a ${name}".into());
        }
        let (bind, expect, unread, bundle, joins, split) = Default::default();
        Ok(Run { command, words, client: MAIN, bind, expect, unread, bundle, joins, split })
    }

    /// A command of plain words.
    pub(crate) fn of(words: impl IntoIterator<Item = Bytes>) -> Option<Run> {
        Run::new(words.into_iter().map(Word::Text).collect::<Arc<_>>()).ok()
    }

    /// The same step with other words, if they are a modelled command.
    pub(crate) fn reworded(&self, words: Vec<Word>) -> Option<Run> {
        let Run { command, words, .. } = Run::new(words).ok()?;
        Some(Run { command, words, ..self.clone() })
    }

    /// The words, with any `${name}` left out.
    pub(crate) fn plain_words(&self) -> Vec<Bytes> {
        self.words.iter().map(Word::literal_part).collect()
    }

    /// Whether, with its `words` resolved, it waits if it finds nothing outside a transaction.
    pub(crate) fn asks_to_block(&self, words: &[Bytes]) -> bool {
        matches!(self.command, Command::Xread | Command::Xreadgroup)
            && self.command.read(words).has(Keyword::Block)
    }

    /// The word that names another client, with its position. The server is sent that client's number.
    pub(crate) fn subject(&self) -> Option<(usize, Name)> {
        if !matches!(self.command, Command::ClientUnblock | Command::ClientKill) {
            return None;
        }
        let words = self.plain_words();
        let at = self.command.read(&words).roles().position(|role| role == Role::Client)?;
        Some((at, String::from_utf8_lossy(&words[at]).into_owned().into()))
    }

    /// The same step with other names for its client, and for the one that it names.
    pub(crate) fn renaming_clients(&self, rename: impl Fn(&Name) -> Name) -> Run {
        let mut words = self.words.to_vec();
        if let Some((at, subject)) = self.subject() {
            words[at] = Bytes::from(rename(&subject).as_bytes()).into();
        }
        Run { words: words.into(), client: rename(&self.client), ..self.clone() }
    }

    /// The command that the step sends.
    pub fn command(&self) -> Command {
        self.command
    }

    /// The client that sends it.
    pub fn client(&self) -> &str {
        &self.client
    }
}

fn outside_the_model(words: &[Bytes]) -> String {
    let name = quote(words.first().map_or(&[], |name| &name[..name.len().min(40)]));
    match name.to_uppercase().as_str() {
        _ if Command::identify(words).is_some() => {
            format!("`{name}` cannot be a step here, as it can in a .yaml file")
        }
        "SET" => "SET is modelled only as `SET key value`; remove its options".into(),
        name @ ("EXPIRE" | "PEXPIRE" | "EXPIREAT" | "PEXPIREAT") if words.len() > 3 => {
            format!("{name} is modelled only with a key and a time; remove its options")
        }
        "CLIENT" => {
            "CLIENT is modelled only as `CLIENT UNBLOCK name` and `CLIENT KILL ID name`".into()
        }
        "EVAL" | "EVALSHA" => {
            format!("{name} is never sent as it is; list its commands under `script:`")
        }
        _ => {
            let hint = did_you_mean(&name, Command::all().map(Command::name));
            format!("`{name}` is not a modelled command, so it is never sent{hint}")
        }
    }
}

impl Step {
    pub(crate) fn run(&self) -> Option<&Run> {
        if let Step::Run(run) = self { Some(run) } else { None }
    }

    /// Every command that it holds.
    pub(crate) fn runs(&self) -> &[Run] {
        match self {
            Step::Run(run) => std::slice::from_ref(run),
            Step::Race(race) => &race.runs,
            Step::Crash(_) | Step::Advance(_) | Step::Recover(_) => &[],
        }
    }

    /// The same step with each of its commands changed.
    pub(crate) fn mapping_runs(&self, mut change: impl FnMut(&Run) -> Run) -> Step {
        match self {
            Step::Run(run) => Step::Run(change(run)),
            Step::Race(race) => Step::Race(Race::between(race.runs.iter().map(change).collect())),
            Step::Crash(_) | Step::Advance(_) | Step::Recover(_) => self.clone(),
        }
    }

    /// The client that acts, if the step has one.
    pub(crate) fn client(&self) -> Option<&Name> {
        match self {
            Step::Run(Run { client, .. }) | Step::Crash(client) => Some(client),
            Step::Advance(_) | Step::Recover(_) | Step::Race(_) => None,
        }
    }
}

impl Scenario {
    /// Whether some of its clients run at the same time, so that two runs of it may differ.
    pub fn has_race(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Race(_)))
    }

    /// The same settings with other steps.
    pub(crate) fn with_steps(&self, steps: Vec<Step>) -> Scenario {
        let Scenario { protocol, node_limits, events, .. } = *self;
        Scenario { protocol, node_limits, events, steps, ..Scenario::default() }
    }

    /// The steps alone, for any profile, to be judged by the model only.
    pub(crate) fn without_pins(&self) -> Scenario {
        let unpinned = |step: &Step| step.mapping_runs(|run| Run { expect: None, ..run.clone() });
        self.with_steps(self.steps.iter().map(unpinned).collect())
    }

    /// Scenarios with the same settings, one after another, each with keys and clients of its own.
    pub(crate) fn joined(parts: &[Scenario]) -> Option<Scenario> {
        let steps = (1..).zip(parts).flat_map(|(number, part)| {
            let own = move |client: &Name| {
                if *client == MAIN { MAIN } else { format!("{client}.{number}").into() }
            };
            part.steps.iter().map(move |step| match step {
                Step::Crash(client) => Step::Crash(own(client)),
                _ => step.mapping_runs(|run| {
                    let mut words = run.words.to_vec();
                    for key in &mut words[run.command.key_positions(&run.plain_words())] {
                        *key =
                            Bytes::concat([format!("{number}:").as_bytes(), &key.literal_part()])
                                .into();
                    }
                    Run { words: words.into(), ..run.clone() }.renaming_clients(own)
                }),
            })
        });
        Some(parts.first()?.with_steps(steps.collect()))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.words.iter().format(" "))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Step::Run(run) => run.fmt(f),
            Step::Crash(client) => write!(f, "crash: {client}"),
            Step::Advance(ms) => write!(f, "advance: {}", write::duration(*ms)),
            Step::Recover(recovery) => write!(f, "recover: {}", recovery.name()),
            Step::Race(race) => {
                let racers = race.racers().map(|(_, runs)| runs.iter().join("; "));
                write!(f, "race: {}", racers.format(" | "))
            }
        }
    }
}

/// As YAML, so that a failed assertion prints a file that can be replayed.
impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", self.to_yaml())
    }
}

#[cfg(test)]
mod tests;
