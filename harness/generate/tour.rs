//! The tour: each command and option once, in its plainest use, to learn which the server lacks.
//! The uses come from the commands' declarations, and the model picks those that make sense.

use std::cmp::Reverse;

use itertools::Itertools;
use streamcheck_model::syntax::Scope;
use streamcheck_model::{Answer, Bytes, ClientId, Command, Model, Moment, Profile, Setup};
use streamcheck_model::{Situation, Situations, word};

use crate::plan::{Actor, EPOCH_MS, Trigger};
use crate::scenario::{Run, Scenario, Step};

type Line = Vec<Bytes>;

/// The steps that give a command something to act on, each with the scope that needs it.
const SETUP: [(Scope, &str); 3] = [
    (Scope::Keys, "XADD s 1-0 f v"),
    (Scope::Groups, "XGROUP CREATE s g 0"),
    (Scope::Rows, "XREADGROUP GROUP g a STREAMS s >"),
];

/// A scenario whose last step tries one command or option.
pub struct Stop {
    pub feature: Trigger,
    pub scenario: Scenario,
}

pub fn tour(profile: &Profile) -> Vec<Stop> {
    let mut stops = Vec::new();
    for command in on_streams() {
        let uses = uses_of(command);
        let stop = |situations: Situations| {
            let mut having = uses.iter().filter(|(options, _)| options.is_superset(situations));
            let lines = having.find_map(|(_, line)| staged(command, line, profile))?;
            let feature = Trigger { actor: Actor::Command(command), situations };
            Some(Stop { feature, scenario: scenario_of(lines) })
        };
        let Some(plain) = stop(Situations::empty()) else { continue };
        let options = command.options().iter().filter(|option| option.area().is_none());
        let others = options.filter_map(|option| stop(option.into()));
        let others = others.filter(|other| other.scenario != plain.scenario).collect_vec();
        stops.extend([plain].into_iter().chain(others));
    }
    stops
}

/// Each command's plainest use, cut short at every length. Each is a scenario of one step.
pub fn cut_short(profile: &Profile) -> Vec<Scenario> {
    let plain = on_streams().filter_map(|command| {
        uses_of(command).iter().find_map(|(_, line)| staged(command, line, profile))?.pop()
    });
    let cut = plain.flat_map(|line| (1..line.len()).map(move |length| line[..length].to_vec()));
    cut.unique().map(|line| scenario_of(vec![line])).collect()
}

/// What surrounds streams is looked for by the survey, since a server need not have it.
fn on_streams() -> impl Iterator<Item = Command> {
    Command::all().filter(|command| command.area().is_none())
}

/// The uses of a command with the options of each, plainest first.
fn uses_of(command: Command) -> Vec<(Situations, Line)> {
    let uses = command.uses().into_iter().map(|line| (command.read(&line).options_used(), line));
    uses.sorted_by_key(|(options, line)| (options.len(), line.len())).collect()
}

/// The line after as much of the setup as suits it; none if no setup makes it valid.
fn staged(command: Command, line: &Line, profile: &Profile) -> Option<Vec<Line>> {
    let needed = SETUP.iter().filter(|(scope, _)| *scope <= command.scope());
    let setup = needed.map(|(_, step)| step.split(' ').map(word).collect_vec()).collect_vec();
    let stagings = (0..=setup.len()).map(|length| {
        let lines = setup[..length].iter().chain([line]).cloned().collect_vec();
        (last_answer(&lines, profile), lines)
    });
    let stagings = stagings.collect_vec();
    if stagings.iter().all(|(answer, _)| answer.situations.contains(Situation::Rejected)) {
        return None;
    }
    let best = stagings.into_iter().min_by_key(|(answer, lines)| {
        let flaws = [Situation::Rejected, Situation::NothingToRead];
        let flaws = flaws.map(|flaw| answer.situations.contains(flaw));
        (answer.undecidable.is_some(), flaws, Reverse(lines.len()))
    });
    best.map(|(_, lines)| lines)
}

fn last_answer(lines: &[Line], profile: &Profile) -> Answer {
    let mut model = Model::new(Setup::new(*profile));
    let run = |_, line: &Line| model.execute(ClientId(0), line, Moment::at(EPOCH_MS), None);
    lines.iter().fold(Answer::default(), run)
}

fn scenario_of(lines: Vec<Line>) -> Scenario {
    let runs = lines.into_iter().map(|line| Run::of(line).expect("the command is declared"));
    Scenario { steps: runs.map(Step::Run).collect(), ..Scenario::default() }
}
