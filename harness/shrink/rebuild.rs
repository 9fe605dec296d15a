//! Passes that reach the same state by a more ordinary road.

use itertools::{Itertools, iproduct};
use streamcheck_model::Id;
use streamcheck_model::syntax::Role;

use super::edits::{Candidates, step};
use crate::plan::Capabilities;
use crate::scenario::{Run, Scenario, Step, Word};

/// Longer scenarios have too many neighbours to try.
const LONGEST: usize = 12;

const CREATE: &str = "XGROUP CREATE s g 0";
const READ: &str = "XREADGROUP GROUP g a STREAMS s >";

fn add(number: usize) -> String {
    format!("XADD s {number}-0 f v")
}

/// The last steps after a textbook opening: some entries, a group, a read.
pub fn openings<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let count = scenario.steps.len();
    let groups: [&[&str]; 4] = [&[], &[CREATE], &[CREATE, READ], &["XGROUP CREATE s g 0 MKSTREAM"]];
    let shapes = iproduct!(1..count.min(4), 0..4, groups).filter(move |(tail, adds, group)| {
        let is_sensible = group.is_empty() || (*adds == 0) == group[0].ends_with("MKSTREAM");
        is_sensible && tail + adds + group.len() <= count && count <= LONGEST
    });
    Box::new(shapes.sorted_by_key(|(tail, adds, group)| tail + adds + group.len()).flat_map(
        move |(tail, adds, group)| {
            let opening = (1..=adds)
                .map(add)
                .chain(group.iter().map(|&line| line.into()))
                .map(|line| step(&line))
                .collect_vec();
            let tail = scenario.keeping(|index, _| index >= count - tail);
            let ids = tail
                .words_playing(Role::Id)
                .into_iter()
                .filter(|word| {
                    !word.is(">") && word.text().and_then(|id| Id::parse(id)) != Some(Id::ZERO)
                })
                .collect_vec();
            // The tail's IDs stay, or are numbered in order from the first or the second entry.
            iproduct!([None, Some(1), Some(2)], [None, Some("b")]).map(
                move |(first_id, consumer)| {
                    let tail = tail.mapping_words(|word, role| match role {
                        Role::Id => {
                            let rank = ids
                                .iter()
                                .filter(|id| !id.is("-") && !id.is("+"))
                                .position(|id| id == word)?;
                            Some(Id::new((first_id? + rank) as u64, 0).to_bytes().into())
                        }
                        Role::Consumer => consumer.map(Word::from),
                        _ => None,
                    });
                    scenario.with_steps([opening.clone(), tail.steps].concat())
                },
            )
        },
    ))
}

/// One step, or two neighbours, replaced by a common command.
pub fn plainer_steps<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let count = if scenario.steps.len() <= LONGEST { scenario.steps.len() } else { 0 };
    let others = [
        CREATE,
        READ,
        "XREADGROUP GROUP g a COUNT 1 STREAMS s >",
        "XDEL s 1-0",
        "XDEL s 2-0",
        "XTRIM s MAXLEN 0",
        "XTRIM s MAXLEN 1",
        "XTRIM s MINID 1-0",
        "XTRIM s MINID 2-0",
    ];
    let plain =
        (1..4).map(add).chain(others.map(String::from)).map(|line| step(&line)).collect_vec();
    Box::new(
        iproduct!([2, 1], 0..count, plain)
            .filter(move |(width, index, _)| index + width <= count)
            .map(|(width, index, step)| {
                let step = match (scenario.steps[index].run(), step.run()) {
                    (Some(old @ Run { bundle: Some(_), .. }), Some(new)) => {
                        old.reworded(new.words.to_vec()).map_or(step, Step::Run)
                    }
                    _ => step,
                };
                scenario.replacing(index, step).keeping(|at, _| at <= index || at >= index + width)
            }),
    )
}

/// One step moved to another place.
pub fn swaps<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let count = if scenario.steps.len() <= LONGEST { scenario.steps.len() } else { 0 };
    Box::new((0..count).tuple_combinations().flat_map(move |(early, late)| {
        [<[Step]>::rotate_right, <[Step]>::rotate_left].map(|rotate| {
            let mut moved = scenario.with_steps(scenario.steps.clone());
            rotate(&mut moved.steps[early..=late], 1);
            moved
        })
    }))
}
