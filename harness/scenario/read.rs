//! Reading a scenario from YAML or from plain commands.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use serde_yaml::{Mapping, Value};
use streamcheck_model::{Line, NodeLimits, Protocol, Recovery};

use super::word::is_name_char;
use super::{Name, Outline, Pin, Run, Scenario, Step, split};
use crate::text::{abridge, did_you_mean, printable};

/// The newest scenario format. A file that names none is of version 1.
const FORMAT_VERSION: u64 = 1;
const MAX_ADVANCE_DAYS: u64 = 1000;

/// What is wrong with a file, and on which line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {}", printable(.cause))]
pub struct Mistake {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong, and the likely fix.
    pub cause: String,
}

impl Mistake {
    pub(crate) fn at(line: usize, cause: impl Into<String>) -> Mistake {
        Mistake { line, cause: abridge(cause.into(), 400) }
    }

    pub(crate) fn in_file(&self, name: &str) -> crate::Error {
        crate::Error::Input(printable(format!("{name}:{}: {}", self.line, self.cause)))
    }
}

impl From<serde_yaml::Error> for Mistake {
    fn from(error: serde_yaml::Error) -> Mistake {
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        Mistake::at(error.location().map_or(1, |place| place.line()), cause)
    }
}

/// A scenario as YAML holds it, before its steps are understood.
#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "`steps:` and a list of steps (plain commands go in a .txt file)"
)]
pub struct Raw {
    version: Option<u64>,
    about: Option<String>,
    profiles: Option<Vec<String>>,
    resp: Option<u8>,
    config: Option<Mapping>,
    steps: Vec<Value>,
}

impl FromStr for Scenario {
    type Err = Mistake;

    fn from_str(yaml: &str) -> Result<Scenario, Mistake> {
        Ok(Scenario::from_yaml(yaml)?.0)
    }
}

impl Scenario {
    /// The scenario, and the line of each step.
    pub(super) fn from_yaml(text: &str) -> Result<(Scenario, Vec<usize>), Mistake> {
        let outline = Outline::of(text, "steps")?;
        let lines: Vec<usize> = (0..outline.items.len()).map(|index| outline.line(index)).collect();
        drop(outline);
        let raw: Raw = serde_yaml::from_str(text)?;
        let scenario = raw.understand(|place| match place {
            Place::Step(index) => lines.get(index).copied().unwrap_or(1),
            Place::Key(key) => 1 + text.lines().position(|line| line.starts_with(key)).unwrap_or(0),
        })?;
        Ok((scenario, lines))
    }

    /// Reads one command a line. Blank lines and lines that start with `#` are passed over.
    pub(super) fn from_commands(text: &str) -> Result<(Scenario, Vec<usize>), Mistake> {
        let (mut scenario, mut lines) = (Scenario::default(), Vec::new());
        for (number, line) in
            (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim))
        {
            if ["steps:", "about:"].iter().any(|key| line.starts_with(key)) {
                return Err(Mistake::at(
                    number,
                    "this looks like YAML; give the file the ending .yaml",
                ));
            }
            if !line.is_empty() && !line.starts_with('#') {
                let run = split(line, false).and_then(Run::new);
                scenario.steps.push(Step::Run(run.map_err(|cause| Mistake::at(number, cause))?));
                lines.push(number);
            }
        }
        if lines.is_empty() {
            Err(Mistake::at(1, "there are no commands"))
        } else {
            Ok((scenario, lines))
        }
    }
}

pub enum Place {
    Step(usize),
    Key(&'static str),
}

impl Raw {
    pub fn understand(self, line: impl Fn(Place) -> usize) -> Result<Scenario, Mistake> {
        let at = |key: &'static str| {
            let line = &line;
            move |cause: String| Mistake::at(line(Place::Key(key)), cause)
        };
        if let Some(version) = self.version.filter(|&version| version > FORMAT_VERSION) {
            return Err(at("version")(format!(
                "format version {version} needs a newer streamcheck"
            )));
        }
        if self.steps.is_empty() {
            return Err(at("steps")("there are no steps".into()));
        }
        let protocol = match self.resp {
            None => None,
            Some(2) => Some(Protocol::Resp2),
            Some(3) => Some(Protocol::Resp3),
            Some(_) => return Err(at("resp")("`resp` is 2 or 3".into())),
        };
        let profile = |name: &String| one_of("profile", name, Line::all().map(Line::name));
        let profiles =
            self.profiles.iter().flatten().map(profile).try_collect().map_err(at("profiles"))?;
        let node_limits =
            self.config.as_ref().map(node_limits).transpose().map_err(at("config"))?;
        let mut names = Names::default();
        let steps = self.steps.into_iter().enumerate().map(|(index, value)| {
            step(&value, &mut names).map_err(|cause| Mistake::at(line(Place::Step(index)), cause))
        });
        Ok(Scenario {
            about: self.about,
            profiles,
            protocol,
            node_limits,
            steps: steps.try_collect()?,
        })
    }
}

fn one_of<T: FromStr>(
    what: &str,
    given: &str,
    names: impl Iterator<Item = &'static str>,
) -> Result<T, String> {
    given
        .trim()
        .parse()
        .map_err(|_| format!("unknown {what} `{given}`; use one of {}", names.format(", ")))
}

fn node_limits(config: &Mapping) -> Result<NodeLimits, String> {
    let mut limits = NodeLimits::default();
    for (key, value) in config {
        let key = key.as_str().unwrap_or_default();
        let setting = match key.to_lowercase().as_str() {
            "stream-node-max-entries" => &mut limits.entries,
            "stream-node-max-bytes" => &mut limits.bytes,
            _ => {
                return Err(format!(
                    "`{key}` cannot be set; use stream-node-max-entries or stream-node-max-bytes"
                ));
            }
        };
        let number = scalar(value)
            .and_then(|text| text.parse::<usize>().ok().filter(|&number| number <= usize::MAX / 2));
        *setting = number.ok_or_else(|| format!("`{key}` takes a whole number"))?;
    }
    Ok(limits)
}

/// What earlier steps have named.
#[derive(Default)]
struct Names {
    replies: BTreeSet<Name>,
    clients: BTreeSet<Name>,
}

fn step(value: &Value, names: &mut Names) -> Result<Step, String> {
    const ALONE: [&str; 3] = ["crash", "advance", "recover"];
    const WITH_RUN: [&str; 5] = ["run", "client", "as", "expect", "unread"];
    let map = match value {
        Value::String(line) => return run(line, &Mapping::new(), names),
        Value::Mapping(map) => map,
        _ => return Err("a step is a command on one line, or has one of the keys run, crash, advance and recover".into()),
    };
    for key in map.keys().map(|key| scalar(key).unwrap_or_default()) {
        if key.contains(' ') {
            return Err(
                "YAML reads `: ` as a key and a value; put the whole command in single quotes"
                    .into(),
            );
        } else if ALONE.contains(&&*key) && map.len() > 1 {
            return Err(format!("`{key}` is a step of its own; start the other keys with `- `"));
        } else if !ALONE.contains(&&*key) && !WITH_RUN.contains(&&*key) {
            let keys = WITH_RUN.into_iter().chain(ALONE);
            let hint = did_you_mean(&key, keys.clone());
            return Err(format!("unknown key `{key}` (a step takes {}){hint}", keys.format(", ")));
        }
    }
    if let Some(client) = name(map, "crash")? {
        if !names.clients.contains(&client) {
            let hint = did_you_mean(&client, names.clients.iter().map(Name::as_str));
            return Err(format!("no earlier step has `client: {client}`{hint}"));
        }
        Ok(Step::Crash(client))
    } else if let Some(duration) = text(map, "advance")? {
        let (sign, magnitude) =
            duration.strip_prefix('-').map_or((1, &*duration), |rest| (-1, rest));
        let duration = parse_duration(magnitude)?;
        if duration.as_secs() > MAX_ADVANCE_DAYS * 86_400
            || duration.subsec_nanos() % 1_000_000 != 0
        {
            return Err(format!(
                "the clock moves by whole milliseconds, and by at most {MAX_ADVANCE_DAYS} days"
            ));
        }
        Ok(Step::Advance(sign * duration.as_millis() as i64))
    } else if let Some(kind) = text(map, "recover")? {
        one_of("recovery", &kind, Recovery::all().map(Recovery::name)).map(Step::Recover)
    } else {
        run(
            &text(map, "run")?
                .ok_or("the step has no `run`; was a `- ` put before a key of the step above?")?,
            map,
            names,
        )
    }
}

fn run(line: &str, map: &Mapping, names: &mut Names) -> Result<Step, String> {
    let mut run = Run::new(split(line, true)?)?;
    run.client = name(map, "client")?.unwrap_or(run.client);
    run.bind = name(map, "as")?;
    run.expect = map.get("expect").map(Pin::from_yaml).transpose()?.map(Arc::new);
    run.unread =
        map.get("unread").map_or(Some(false), Value::as_bool).ok_or("`unread` is true or false")?;
    if run.unread && (run.bind.is_some() || run.expect.is_some()) {
        return Err("a reply that is never read can have no `as` or `expect`".into());
    }

    names.check(run.words.iter().flat_map(|word| word.variables()))?;
    names.replies.extend(run.bind.clone());
    names.check(run.expect.iter().flat_map(|pin| pin.variables()))?;
    names.clients.insert(run.client.clone());
    Ok(Step::Run(run))
}

impl Names {
    fn check<'a>(&self, mut used: impl Iterator<Item = &'a Name>) -> Result<(), String> {
        let Some(name) = used.find(|name| !self.replies.contains(*name)) else { return Ok(()) };
        let hint = did_you_mean(name, self.replies.iter().map(Name::as_str));
        Err(format!("`${{{name}}}` is not defined: no earlier step has `as: {name}`{hint}"))
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn text(map: &Mapping, key: &str) -> Result<Option<String>, String> {
    map.get(key)
        .map(|value| scalar(value).ok_or_else(|| format!("`{key}` needs one string")))
        .transpose()
}

fn name(map: &Mapping, key: &str) -> Result<Option<Name>, String> {
    match text(map, key)? {
        Some(name) if name.is_empty() || !name.chars().all(is_name_char) => {
            Err(format!("`{key}` takes a name of letters, digits, `_`, `-` and `.`"))
        }
        name => Ok(name.map(Name::from)),
    }
}

/// Reads a duration such as `10s` or `1h 30m`.
pub fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    let text = text.trim().to_lowercase();
    humantime::parse_duration(&text).map_err(|_| match text.parse::<f64>() {
        Ok(_) => format!("the duration `{text}` has no unit; write {text}ms or {text}s"),
        Err(_) => format!("`{text}` is not a duration; write it like 250ms, 10s or 1h"),
    })
}
