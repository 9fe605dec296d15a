//! Reading a scenario from YAML or from plain commands.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use streamcheck_model::{Line, NodeLimits, Protocol, Recovery};

use super::typed::words_of_node;
use super::word::is_name;
use super::{Bundle, MAIN, Name, Pin, Race, Run, Scenario, Step};
use crate::text::did_you_mean;
use crate::yaml::{Document, Map, Mistake, Node};

/// The newest scenario format. A file that names none is of version 1.
const FORMAT_VERSION: u64 = 1;
const MAX_ADVANCE_DAYS: u64 = 1000;
const NAME: &str = "a name of letters, digits, `_`, `-` and `.`";

const KEYS: [&str; 8] =
    ["version", "about", "profiles", "resp", "config", "events", "tries", "steps"];
/// The keys of a step that sends a command.
const RUN_KEYS: [&str; 5] = ["run", "client", "as", "expect", "unread"];
/// The keys that are a step by themselves.
const LONE_KEYS: [&str; 4] = ["crash", "advance", "recover", "race"];

impl FromStr for Scenario {
    type Err = Mistake;

    fn from_str(yaml: &str) -> Result<Scenario, Mistake> {
        Ok(Reading::of_yaml(yaml)?.scenario)
    }
}

/// A scenario as it was read from a text.
pub struct Reading {
    pub scenario: Scenario,
    /// The line of each step.
    pub lines: Vec<usize>,
    /// How many commands of the text are no step.
    pub passed_over: usize,
}

impl Reading {
    pub fn of_yaml(text: &str) -> Result<Reading, Mistake> {
        let read = || {
            let document = Document::parse(text)?;
            let file = document
                .root()
                .map("`steps:` and a list of steps (plain commands go in a .txt file)")?;
            let scenario = Scenario::from_map(file, &[])?;
            let lines = nodes_of_steps(file)?.into_iter().map(|(_, step)| step.line()).collect();
            Ok(Reading { scenario, lines, passed_over: 0 })
        };
        read().map_err(|mistake| no_break_space(text).unwrap_or(mistake))
    }
}

/// The node of each step, after the list that it stands in.
pub(super) fn nodes_of_steps(file: Map) -> Result<Vec<(Node, Node)>, Mistake> {
    let (steps, mut nodes) = (file.get("steps").unwrap_or(file.node()), Vec::new());
    for step in file.list("steps")? {
        match step.map("a step").ok().and_then(bundle_in) {
            Some((_, list)) => {
                nodes.extend(list.items().into_iter().flatten().map(|item| (list, item)))
            }
            None => nodes.push((steps, step)),
        }
    }
    Ok(nodes)
}

fn bundle_in(step: Map) -> Option<(Bundle, Node)> {
    Bundle::ALL.into_iter().find_map(|bundle| Some((bundle, step.get(bundle.name())?)))
}

/// Web pages indent with these, and what YAML then says of the file is of no help.
fn no_break_space(text: &str) -> Option<Mistake> {
    let is_misplaced = |line: &str| {
        let rest = line.trim_start_matches([' ', '-']);
        let after_key = rest.trim_start_matches(char::is_alphabetic).strip_prefix(':');
        [Some(rest), after_key].into_iter().flatten().any(|text| text.starts_with('\u{a0}'))
    };
    let cause = "YAML does not take a no-break space for a space; replace each with a plain one";
    text.lines().position(is_misplaced).map(|index| Mistake::at(index + 1, cause))
}

impl Scenario {
    /// Reads a scenario that is part of another document. Its mapping may also have `other_keys`,
    /// which are left to the caller.
    pub(crate) fn from_node(node: Node, other_keys: &[&str]) -> Result<Scenario, Mistake> {
        Scenario::from_map(node.map("`steps:` and a list of steps")?, other_keys)
    }

    fn from_map(map: Map, other_keys: &[&str]) -> Result<Scenario, Mistake> {
        map.up_to_version(FORMAT_VERSION)?.only("a scenario", &[other_keys, &KEYS].concat())?;
        let protocol = map.parsed("resp", |version| match version {
            "2" => Ok(Protocol::Resp2),
            "3" => Ok(Protocol::Resp3),
            _ => Err("`resp` is 2 or 3".into()),
        })?;
        let profiles = map
            .parsed_list("profiles", |name| one_of("profile", name, Line::all().map(Line::name)))?;
        let node_limits = map.get("config").map(node_limits).transpose()?;
        let mut names = Names::default();
        let steps: Vec<Step> =
            map.list("steps")?.map(|node| turn(node, &mut names)).flatten_ok().try_collect()?;
        if steps.is_empty() {
            return Err(map.mistake("steps", "there are no steps; list them under `steps:`"));
        }
        let about = map.text("about")?.map(String::from);
        let tries = map.number("tries")?;
        if tries == Some(0) {
            return Err(map.mistake("tries", "`tries` is at least 1"));
        }
        let events = map.flag("events")?.unwrap_or(false);
        Ok(Scenario { about, profiles, protocol, node_limits, events, tries, steps })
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

fn node_limits(config: Node) -> Result<NodeLimits, Mistake> {
    let config = config.map("settings for `config`, such as {stream-node-max-entries: 4}")?;
    let mut limits = NodeLimits::default();
    for (name, key, _) in config.entries() {
        let setting = node_setting(&mut limits, name).ok_or_else(|| {
            key.mistake(format!(
                "`{name}` cannot be set; use stream-node-max-entries or stream-node-max-bytes"
            ))
        })?;
        *setting =
            config.number(name)?.ok_or_else(|| key.mistake(format!("`{name}` has no value")))?;
    }
    Ok(limits)
}

pub(super) fn node_setting<'a>(limits: &'a mut NodeLimits, name: &str) -> Option<&'a mut usize> {
    match name.to_lowercase().as_str() {
        "stream-node-max-entries" => Some(&mut limits.entries),
        "stream-node-max-bytes" => Some(&mut limits.bytes),
        _ => None,
    }
}

/// What earlier steps have named.
#[derive(Clone, Default)]
struct Names {
    replies: BTreeSet<Name>,
    clients: BTreeSet<Name>,
}

/// One step, or those of a pipeline or a script.
fn turn(node: Node, names: &mut Names) -> Result<Vec<Step>, Mistake> {
    let map = node.is_map().then(|| node.map("a step")).transpose()?;
    let Some((map, (bundle, list))) = map.zip(map.and_then(bundle_in)) else {
        return Ok(vec![step(node, names)?]);
    };
    check_keys(map)?.only(&format!("a {}", bundle.name()), &[bundle.name(), "client"])?;
    let keys: &[&str] = match bundle {
        Bundle::Pipeline => &["run", "as", "expect", "split"],
        Bundle::Script => &["run", "as", "expect"],
    };
    Ok(bundle.of(commands(list, &name(map, "client")?.unwrap_or(MAIN), keys, names)?))
}

fn step(node: Node, names: &mut Names) -> Result<Step, Mistake> {
    if node.text().is_some() {
        return names.admit(command(node)?, node).map(Step::Run);
    }
    let map = node.map(&format!(
        "a command on one line, or one of the keys run, pipeline, script, {}",
        LONE_KEYS.join(", ")
    ))?;
    check_keys(map)?
        .only("a step", &[&RUN_KEYS[..], &LONE_KEYS, &Bundle::ALL.map(Bundle::name)].concat())?;
    if let Some(client) = name(map, "crash")? {
        names.check_client(&client).map_err(|cause| node.mistake(cause))?;
        Ok(Step::Crash(client))
    } else if let Some(step) = map.parsed("advance", advance)? {
        Ok(step)
    } else if let Some(step) = map.parsed("recover", recover)? {
        Ok(step)
    } else if let Some(racers) = map.get("race") {
        race(racers, names).map(Step::Race)
    } else {
        names.admit(run(map)?, node).map(Step::Run)
    }
}

/// The commands that a step holds for one client. An item is a command, or a mapping with `keys`.
fn commands(
    list: Node,
    client: &Name,
    keys: &[&str],
    names: &mut Names,
) -> Result<Vec<Run>, Mistake> {
    let refusal = || list.mistake("expected a list of commands, such as [XADD s * f v, XLEN s]");
    let read = |item: Node| {
        let run = match item.text() {
            Some(_) => command(item)?,
            None => run(check_keys(item.map("a command on one line, or the key run")?)?
                .only("a command in a list", keys)?)?,
        };
        names.admit(Run { client: client.clone(), ..run }, item)
    };
    let runs: Vec<Run> = list.items().ok_or_else(refusal)?.map(read).try_collect()?;
    if runs.is_empty() { Err(refusal()) } else { Ok(runs) }
}

fn race(node: Node, names: &mut Names) -> Result<Race, Mistake> {
    let racers = node.map("a list of commands under the name of each client")?;
    let (before, mut runs) = (names.clone(), Vec::new());
    for (client, key, list) in racers.entries() {
        if !is_name(client) {
            return Err(key.mistake(format!("a client has {NAME}")));
        }
        // A racer cannot count on a reply that another gets.
        let mut known = before.clone();
        let own = commands(list, &client.into(), &["run", "as", "expect", "unread"], &mut known)?;
        if own.iter().rev().skip(1).any(|run| run.unread) {
            return Err(key.mistake("only a racer's last command can be `unread`"));
        }
        names.replies.extend(known.replies);
        names.clients.extend(known.clients);
        runs.extend(own);
    }
    if racers.entries().nth(1).is_none() {
        return Err(node.mistake("a race needs at least two clients"));
    }
    Ok(Race::between(runs))
}

fn check_keys(step: Map) -> Result<Map, Mistake> {
    for (name, key, value) in step.entries() {
        let cause = if name.contains(' ') {
            "YAML reads `: ` as a key and a value; put the whole command in single quotes".into()
        } else if LONE_KEYS.contains(&name) && step.entries().nth(1).is_some() {
            format!("`{name}` is a step of its own; start the other keys with `- `")
        } else if value.is_null() && name != "expect" {
            format!("`{name}` has no value")
        } else {
            continue;
        };
        return Err(key.mistake(cause));
    }
    Ok(step)
}

pub(super) fn advance(duration: &str) -> Result<Step, String> {
    let (sign, magnitude) = duration.strip_prefix('-').map_or((1, duration), |rest| (-1, rest));
    let duration = parse_duration(magnitude)?;
    if duration.as_secs() > MAX_ADVANCE_DAYS * 86_400 || duration.subsec_nanos() % 1_000_000 != 0 {
        return Err(format!(
            "the clock moves by whole milliseconds, and by at most {MAX_ADVANCE_DAYS} days"
        ));
    }
    Ok(Step::Advance(sign * duration.as_millis() as i64))
}

pub(super) fn recover(kind: &str) -> Result<Step, String> {
    one_of("recovery", kind, Recovery::all().map(Recovery::name)).map(Step::Recover)
}

fn command(node: Node) -> Result<Run, Mistake> {
    let text = node.text().ok_or_else(|| node.mistake("`run` takes one command"))?;
    Run::new(words_of_node(node, text)?).map_err(|cause| node.mistake(cause))
}

fn run(step: Map) -> Result<Run, Mistake> {
    let lack = "the step has no `run`; was a `- ` put before a key of the step above?";
    let mut run = command(step.get("run").ok_or_else(|| step.mistake("run", lack))?)?;
    run.client = name(step, "client")?.unwrap_or(run.client);
    run.bind = name(step, "as")?;
    run.expect =
        step.entry("expect").map(|(_, pin)| Pin::from_node(pin)).transpose()?.map(Arc::new);
    run.unread = step.flag("unread")?.unwrap_or(false);
    run.split = step.number("split")?;
    if run.unread && (run.bind.is_some() || run.expect.is_some()) {
        return Err(
            step.mistake("unread", "a reply that is never read can have no `as` or `expect`")
        );
    }
    Ok(run)
}

impl Names {
    /// Checks the names that a step uses, and notes those that it gives.
    fn admit(&mut self, run: Run, node: Node) -> Result<Run, Mistake> {
        let here = |cause| node.mistake(cause);
        self.check(run.words.iter().flat_map(|word| word.variables())).map_err(here)?;
        self.replies.extend(run.bind.clone());
        self.check(run.expect.iter().flat_map(|pin| pin.variables())).map_err(here)?;
        self.clients.insert(run.client.clone());
        run.subject().map_or(Ok(()), |(_, client)| self.check_client(&client)).map_err(here)?;
        Ok(run)
    }

    fn check_client(&self, client: &Name) -> Result<(), String> {
        if self.clients.contains(client) {
            return Ok(());
        }
        let hint = did_you_mean(client, self.clients.iter().map(Name::as_str));
        Err(format!("no earlier step has `client: {client}`{hint}"))
    }

    fn check<'a>(&self, mut used: impl Iterator<Item = &'a Name>) -> Result<(), String> {
        let Some(name) = used.find(|name| !self.replies.contains(*name)) else { return Ok(()) };
        let hint = did_you_mean(name, self.replies.iter().map(Name::as_str));
        Err(format!("`${{{name}}}` is not defined: no earlier step has `as: {name}`{hint}"))
    }
}

fn name(step: Map, key: &str) -> Result<Option<Name>, Mistake> {
    step.parsed(key, |name| {
        if !is_name(name) {
            return Err(format!("`{key}` takes {NAME}"));
        }
        Ok(name.into())
    })
}

/// Reads a duration such as `10s` or `1h 30m`.
pub fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    let text = text.trim().to_lowercase();
    humantime::parse_duration(&text).map_err(|_| match text.parse::<f64>() {
        Ok(_) => format!("the duration `{text}` has no unit; write {text}ms or {text}s"),
        Err(_) => format!("`{text}` is not a duration; write it like 250ms, 10s or 1h"),
    })
}
