//! The opposite of shrinking. A minimal scenario has an empty stream, a missing key or a single
//! consumer because that is short, so these variants show which of them a fault really needs.

use itertools::{Itertools, iproduct};
use streamcheck_model::syntax::Role;

use super::edits::{roles, step};
use crate::scenario::{Scenario, Step, Word};

const LONGEST: usize = 12;

const EXTRAS: [&[&str]; 7] = [
    &["XADD s 0-1 f v"],
    &["XADD s 9-0 f v"],
    &["XGROUP CREATE s g 0 MKSTREAM"],
    &["XADD s 0-1 f v", "XGROUP CREATE s g 0"],
    &["XADD s 0-1 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g z STREAMS s >"],
    &["XGROUP CREATECONSUMER s g a"],
    &[
        "XGROUP CREATE s g 0 MKSTREAM",
        "XGROUP CREATECONSUMER s g a",
        "XGROUP CREATECONSUMER s g b",
        "XGROUP CREATECONSUMER s g z",
    ],
];

/// The scenario in fuller surroundings, and with another consumer in its last step.
pub fn widened(scenario: &Scenario) -> Vec<Scenario> {
    let last = scenario.steps.len() - 1;
    if last >= LONGEST {
        return Vec::new();
    }
    let by_another = scenario.steps[last].run().and_then(|run| {
        let words = run.words.iter().zip(roles(run));
        scenario.rewording(
            last,
            words
                .map(
                    |(word, role)| {
                        if role == Role::Consumer { Word::from("z") } else { word.clone() }
                    },
                )
                .collect(),
        )
    });
    let bases = [scenario.clone()].into_iter().chain(by_another).dedup().collect_vec();
    let places = [0, 1.min(last), last].into_iter().dedup();
    let fuller = iproduct!(&bases, places, EXTRAS).map(|(base, place, lines)| {
        let extra: Vec<Step> = lines.iter().map(|line| step(line)).collect();
        base.with_steps([&base.steps[..place], &extra, &base.steps[place..]].concat())
    });
    fuller.chain(bases.iter().skip(1).cloned()).collect()
}
