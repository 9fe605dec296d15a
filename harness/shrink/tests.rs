//! Laws of shrinking, against oracles that ask only the model.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use streamcheck_model::{ClientId, Command, Model, Moment, Profile, Setup, Situation};

use super::edits::step;
use super::{Shrinker, complexity, widened};
use crate::plan::Capabilities;
use crate::scenario::Scenario;

const NOISE: &str = "XADD [qr] [1-9][0-9]-[0-3] (k|name) (7|text)|XDEL [qr] [1-9]-0|XLEN q\
    |XRANGE q - \\+ COUNT [1-5]|XTRIM r MAXLEN [0-3]|XGROUP CREATE r (one|two) \\$ MKSTREAM\
    |XREADGROUP GROUP one (ann|bob) COUNT [12] STREAMS r >|XACK r one [1-9]-0|XPENDING q two";

/// Fails a scenario at the first step of a command that meets a situation.
#[derive(Clone, Copy)]
struct Meets {
    command: Command,
    situation: Situation,
    width: usize,
}

impl Meets {
    fn cut(&self, scenario: &Scenario) -> Option<Scenario> {
        let mut model = Model::new(Setup::new(Profile::default()));
        let last = scenario.runs().find(|(_, run)| {
            let answer = model.execute(ClientId(0), &run.plain_words(), Moment::at(5), None);
            run.command == self.command && answer.situations.contains(self.situation)
        })?;
        Some(scenario.keeping(|index, _| index <= last.0))
    }
}

fn shrink(start: Scenario, server: &Capabilities, oracle: &Meets) -> Scenario {
    let mut shrinker = Shrinker::new(start);
    loop {
        let candidates = shrinker.propose(server, oracle.width);
        if candidates.is_empty() {
            return shrinker.best;
        }
        shrinker.settle(
            candidates.iter().enumerate().find_map(|(index, one)| Some((index, oracle.cut(one)?))),
        );
    }
}

fn scenario_of(lines: &[String]) -> Scenario {
    Scenario::default().with_steps(lines.iter().map(|line| step(line)).collect())
}

fn lines_of(scenario: &Scenario) -> Vec<String> {
    scenario.steps.iter().map(ToString::to_string).collect()
}

fn noise(most: usize) -> impl Strategy<Value = Vec<String>> {
    vec(proptest::string::string_regex(NOISE).unwrap(), 0..most)
}

/// An acknowledgement of a deleted entry, with any names and IDs, and with noise between its steps.
fn start() -> impl Strategy<Value = Scenario> {
    ("[a-p]{1,4}", "[a-z]{1,4}", "[1-9][0-9]{0,5}-[0-9]", vec(noise(6), 5)).prop_map(
        |(key, group, id, noise)| {
            let needed = [
                format!("XADD {key} {id} field value"),
                format!("xgroup create {key} {group} 0 MKSTREAM"),
                format!("XREADGROUP GROUP {group} worker COUNT 9 STREAMS {key} >"),
                format!("XDEL {key} 0-7 {id}"),
                format!("XACK {key} {group} {id} 0-9"),
            ];
            let mixed = noise.into_iter().zip(needed);
            scenario_of(&Vec::from_iter(mixed.flat_map(|(noise, own)| [noise, vec![own]].concat())))
        },
    )
}

fn deleted_ack(width: usize) -> Meets {
    Meets { command: Command::Xack, situation: Situation::DeletedEntry, width }
}

fn server() -> Capabilities {
    Capabilities::plain(Profile::default())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_candidate_is_simpler_and_shrinking_ends_whatever_the_verdicts(start in start(), verdicts in vec(proptest::option::weighted(0.3, 0usize..4), 1..20)) {
        let mut shrinker = Shrinker::new(start);
        let rounds = verdicts.iter().cycle().take(10_000).position(|verdict| {
            let candidates = shrinker.propose(&server(), 4);
            assert!(candidates.iter().all(|one| complexity(one) < complexity(&shrinker.best)));
            shrinker.settle(verdict.and_then(|index| Some((index, candidates.get(index)?.clone()))));
            candidates.is_empty()
        });
        prop_assert!(rounds.is_some());
    }

    #[test]
    fn one_fault_has_one_minimum_from_any_start_and_at_any_width(start in start(), width in 1usize..40) {
        let minimum = shrink(start, &server(), &deleted_ack(width));
        prop_assert_eq!(lines_of(&minimum), [
            "XADD s 1-0 f v",
            "XGROUP CREATE s g 0",
            "XREADGROUP GROUP g a STREAMS s >",
            "XDEL s 1-0",
            "XACK s g 1-0",
        ]);
        prop_assert_eq!(shrink(minimum.clone(), &server(), &deleted_ack(width)), minimum);
    }

    #[test]
    fn a_widened_scenario_ends_with_the_same_command(lines in noise(12).prop_filter("has steps", |lines| !lines.is_empty())) {
        let scenario = scenario_of(&lines);
        let last = |scenario: &Scenario| scenario.runs().last().map(|(_, run)| run.command);
        let wider = widened(&scenario);
        prop_assert!(!wider.is_empty());
        prop_assert!(wider.iter().all(|one| *one != scenario && last(one) == last(&scenario)));
    }
}
