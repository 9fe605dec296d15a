//! Passes that make values plainer. Equal values change together, so that an XADD and its XACK
//! keep the same ID.

use itertools::Itertools;
use streamcheck_model::syntax::Role;
use streamcheck_model::{Bytes, Command, Expected, Id, Recovery, digits, integer};

use super::edits::{Candidates, roles};
use super::plain;
use crate::plan::{Capabilities, Planner};
use crate::scenario::{Run, Scenario, Step, Word};

/// Writes out the IDs that `*`, `ms-*` and `${name}` stand for.
pub fn literal_ids<'a>(scenario: &'a Scenario, server: &'a Capabilities) -> Candidates<'a> {
    let literal = || {
        let mut planner = Planner::new(scenario, server, true).ok()?;
        let steps = scenario.steps.iter().map(|step| {
            let reply = planner.push(step).ok()?.reply;
            let Some(run) = step.run() else { return Some(step.clone()) };
            let mut words = planner.bindings().resolve(&run.words);
            let id_at = roles(run).iter().rposition(|role| *role == Role::Id);
            if let (Command::Xadd, Some(Expected::Id(id)), Some(at)) = (run.command, reply, id_at) {
                words[at] = id.to_bytes();
            }
            Some(Step::Run(Run {
                bind: None,
                ..run.reworded(words.into_iter().map(Word::from).collect())?
            }))
        });
        steps.collect::<Option<Vec<Step>>>()
    };
    let Some(steps) = literal() else { return Box::new(std::iter::empty()) };
    let whole = scenario.with_steps(steps.clone());
    let renumbered = renumbered(&whole, false);
    Box::new(
        [renumbered, whole].into_iter().chain(
            steps.into_iter().enumerate().map(|(index, step)| scenario.replacing(index, step)),
        ),
    )
}

/// Upper-case keywords; one name for each role; then names in order of first appearance.
pub fn names<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let upper = scenario.mapping_words(|word, role| {
        (role == Role::Keyword).then_some(word.text()?.to_ascii_uppercase().into())
    });
    let renamed = plain::NAMES.into_iter().flat_map(move |role| {
        let (used, plain) = (scenario.words_playing(role), plain::words(role));
        let with = |name: &dyn Fn(usize) -> Option<&'static str>| {
            scenario.mapping_words(|word, own| {
                name(used.iter().position(|used| (used, role) == (word, own))?).map(Word::from)
            })
        };
        let merged = (1..used.len().min(6))
            .map(|gone| with(&|index| (index == gone).then_some(plain[0])))
            .collect_vec();
        [with(&|_| Some(plain[0])), with(&|index| plain.get(index).copied())]
            .into_iter()
            .chain(merged)
    });
    Box::new([upper].into_iter().chain(renamed))
}

/// The ID in a word such as `(5-1`, with what stands before it.
fn id_in(word: &Word) -> Option<(&[u8], Id)> {
    let text = word.text()?;
    let (mark, id) = text.split_at(usize::from(text.starts_with(b"(")));
    Some((mark, Id::parse(id)?))
}

/// Numbers the IDs from 1 and keeps their order: whole IDs, or each half on its own.
fn renumbered(scenario: &Scenario, by_halves: bool) -> Scenario {
    let ids = scenario
        .words_playing(Role::Id)
        .iter()
        .filter_map(|word| Some(id_in(word)?.1))
        .chain([Id::ZERO])
        .sorted()
        .dedup()
        .collect_vec();
    let rank = |part: fn(&Id) -> u64, id: Id| {
        ids.iter().map(part).filter(|&own| own < part(&id)).unique().count() as u64
    };
    scenario.mapping_words(|word, role| {
        let (Role::Id, (mark, id)) = (role, id_in(word)?) else { return None };
        let new = match by_halves {
            true => Id::new(rank(|id| id.ms, id), rank(|id| id.seq, id)),
            false => Id::new(ids.binary_search(&id).ok()? as u64, 0),
        };
        Some(if new == Id::ZERO && mark.is_empty() {
            "0".into()
        } else {
            Bytes::concat([mark, &new.to_bytes()]).into()
        })
    })
}

pub fn ranked_ids<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    Box::new([false, true].into_iter().map(|by_halves| renumbered(scenario, by_halves)))
}

/// Plainer words for one, from the plainest down to one step plainer.
fn ladder(word: &Word, role: Role) -> Vec<Word> {
    let mut rungs = plain::words(role).iter().map(|&plain| Word::from(plain)).collect_vec();
    let Some(text) = word.text() else { return rungs };
    if plain::NAMES.contains(&role) {
        rungs.truncate(2);
    }
    match (role, integer(text), id_in(word)) {
        (Role::Count | Role::Time, Some(number), _) => {
            rungs.extend(towards_zero(number).map(|lower| digits(lower).into()))
        }
        (Role::Id, _, Some((mark, id))) => {
            let lower = [
                Id::new(1, id.seq),
                Id::new(id.ms, 0),
                Id::new(1, 1),
                Id::new(id.ms, 1),
                Id::new(id.ms / 2, id.seq),
                id,
            ];
            let marked = [Id::ZERO, Id::new(1, 0), Id::new(2, 0)].into_iter().chain(lower);
            rungs.extend(marked.map(|id| Bytes::concat([mark, &id.to_bytes()]).into()));
            rungs.push(id.to_bytes().into());
        }
        (Role::Id | Role::Count | Role::Time, ..) => rungs.push("x".into()),
        _ if text.len() > 8 => rungs.extend(
            towards_zero(text.len() as i64).map(|length| text.slice(..length as usize).into()),
        ),
        _ => {}
    }
    rungs
}

fn towards_zero(number: i64) -> impl Iterator<Item = i64> {
    let round = [1000, 60_000, 3_600_000].into_iter().filter(move |&round| round < number);
    round
        .chain(
            (1..62)
                .step_by(3)
                .map(move |bits| number - number / (1 << bits))
                .filter(move |&lower| lower != number),
        )
        .chain([number - number.signum()])
}

pub fn simpler_words<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let together = [Role::Id, Role::Count, Role::Time].into_iter().flat_map(move |role| {
        let steps = scenario
            .words_playing(role)
            .into_iter()
            .flat_map(move |old| ladder(&old, role).into_iter().map(move |new| (old.clone(), new)));
        steps.map(move |(old, new)| {
            scenario.mapping_words(|word, own| (own == role && *word == old).then(|| new.clone()))
        })
    });
    let singly = scenario.runs().flat_map(move |(index, run)| {
        let places = roles(run).into_iter().enumerate();
        places.flat_map(move |(at, role)| {
            ladder(&run.words[at], role).into_iter().filter_map(move |new| {
                let mut words = run.words.to_vec();
                words[at] = new;
                scenario.rewording(index, words)
            })
        })
    });
    Box::new(together.chain(singly))
}

/// Shorter moves of the clock, alone or with the timeout that they wait out, and cheaper recoveries.
pub fn simpler_moves<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    Box::new(scenario.steps.iter().enumerate().flat_map(move |(index, step)| match *step {
        Step::Advance(ms) => {
            let alone = [1, 2, -1]
                .into_iter()
                .chain(towards_zero(ms).filter(|&ms| ms != 0))
                .map(|ms| scenario.replacing(index, Step::Advance(ms)));
            let numbers = scenario
                .words_playing(Role::Time)
                .into_iter()
                .filter(|number| number.text().and_then(|text| integer(text)) > Some(4));
            let paired = numbers.cartesian_product(1..5).cartesian_product(1..5).map(
                |((old, number), ms)| {
                    let changed = scenario.mapping_words(|word, role| {
                        (role == Role::Time && *word == old).then(|| digits(number).into())
                    });
                    changed.replacing(index, Step::Advance(ms))
                },
            );
            let is_number = |word: &Word, role, old: &Word| role == Role::Time && word == old;
            let timeless = scenario.words_playing(Role::Time).into_iter().map(|old| {
                scenario
                    .mapping_words(|word, role| is_number(word, role, &old).then(|| "0".into()))
                    .keeping(|at, _| at != index)
            });
            timeless.chain(paired).chain(alone).collect_vec()
        }
        Step::Recover(_) => {
            Recovery::all().map(|kind| scenario.replacing(index, Step::Recover(kind))).collect()
        }
        _ => Vec::new(),
    }))
}
