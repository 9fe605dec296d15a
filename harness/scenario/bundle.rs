//! Commands that travel together: in one write, or in one script.
//!
//! Each stays a step of its own, so that it is judged, shrunk and shown like any other.

use std::iter::once;
use std::ops::Range;

use streamcheck_model::{Area, Areas, Bytes, Command, digits, integer, word};

use super::{Run, Scenario, Step, Word};

/// Calls the commands in ARGV, each of which follows its number of words, and returns their
/// replies. It is the same for every scenario, so a server's cache of scripts does not grow.
const SCRIPT: &str = "local r,i={},1 while i<=#ARGV do local n=tonumber(ARGV[i]) \
    r[#r+1]=redis.pcall(unpack(ARGV,i+1,i+n)) i=i+n+1 end return r";

/// How several commands of one client are sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Bundle {
    /// In one write, even if the client is blocked.
    Pipeline,
    /// As the calls of one Lua script.
    Script,
}

impl Bundle {
    pub(crate) const ALL: [Bundle; 2] = [Bundle::Pipeline, Bundle::Script];

    /// The key of such a step in a file.
    pub fn name(self) -> &'static str {
        match self {
            Bundle::Pipeline => "pipeline",
            Bundle::Script => "script",
        }
    }

    pub(crate) fn area(self) -> Area {
        match self {
            Bundle::Pipeline => Area::Pipelines,
            Bundle::Script => Area::Scripts,
        }
    }

    /// The steps that send these commands together.
    pub(crate) fn of(self, runs: Vec<Run>) -> Vec<Step> {
        let member = |(index, run)| Step::Run(Run { bundle: Some(self), joins: index > 0, ..run });
        runs.into_iter().enumerate().map(member).collect()
    }
}

/// The EVAL that calls these commands, each given with the positions of its keys.
pub fn script_of<W: Clone + From<Bytes>>(commands: &[(Vec<W>, Range<usize>)]) -> Vec<W> {
    let keys = Vec::from_iter(commands.iter().flat_map(|(words, keys)| &words[keys.clone()]));
    let calls = commands
        .iter()
        .flat_map(|(words, _)| once(digits(words.len()).into()).chain(words.clone()));
    let start = [word("EVAL"), word(SCRIPT), digits(keys.len())].map(W::from);
    start.into_iter().chain(keys.into_iter().cloned()).chain(calls).collect()
}

/// The commands that an EVAL calls, if it is one that [`script_of`] wrote.
pub fn calls_in(eval: &[Word]) -> Option<Vec<Run>> {
    let number = |word: &Word| usize::try_from(integer(word.text()?)?).ok();
    let [name, script, keys, rest @ ..] = eval else { return None };
    let (mut rest, mut runs) = (rest.get(number(keys)?..)?, Vec::new());
    while let [length, after @ ..] = rest {
        let (words, later) = after.split_at_checked(number(length)?)?;
        runs.push(Run::new(words).ok()?);
        rest = later;
    }
    (name.is("EVAL") && *script == Word::from(SCRIPT) && !runs.is_empty()).then_some(runs)
}

impl Run {
    /// How it is sent, unless that is by itself.
    pub fn bundle(&self) -> Option<Bundle> {
        self.bundle
    }

    /// The same command, sent by itself.
    pub(crate) fn unbundled(&self) -> Run {
        Run { bundle: None, joins: false, split: None, ..self.clone() }
    }

    /// What a server must have besides streams to run it.
    pub(crate) fn areas(&self) -> Areas {
        let own = match self.command {
            Command::Copy => self.command.area_of(&self.plain_words()),
            command => command.area(),
        };
        own.into_iter().chain(self.bundle.map(Bundle::area)).collect()
    }
}

/// The steps one by one, but those of a pipeline or a script together.
pub fn turns(steps: &[Step]) -> impl Iterator<Item = &[Step]> {
    steps.chunk_by(|step, next| {
        step.run().zip(next.run()).is_some_and(|(run, next)| {
            next.joins && (next.bundle, &next.client) == (run.bundle, &run.client)
        })
    })
}

impl Scenario {
    /// What a server must have besides streams to run it.
    pub fn areas(&self) -> Areas {
        let of_steps = self.steps.iter().flat_map(Step::runs).flat_map(Run::areas);
        of_steps.chain(self.events.then_some(Area::Events)).collect()
    }
}
