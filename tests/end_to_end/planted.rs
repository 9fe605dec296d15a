//! Planted faults are found, and shrink to one scenario whatever the seed.

use itertools::Itertools;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use streamcheck::{Class, Embedded, Plant, Planted, Reply, Scenario, Search, Session};

use crate::program::Folder;
use crate::{altered, cases, session};

fn planted(plant: Plant) -> Session {
    session(move || Planted::new(Embedded::default(), plant))
}

#[test]
fn each_shrinks_to_the_same_scenario_from_18_of_20_seeds() {
    let unsteady = Plant::all().filter_map(|plant| {
        let session = planted(plant);
        let found = (1..=20).map(|seed| {
            let report = session.check(&Search { fail_fast: true, ..cases(seed, 20_000) }).unwrap();
            report
                .failures()
                .next()
                .unwrap_or_else(|| panic!("{plant:?} is not found with the seed {seed}"))
                .yaml
                .clone()
        });
        let counts = found.counts();
        assert!(counts.keys().all(|yaml| yaml.matches("\n  - ").count() <= 7), "{counts:#?}");
        // These show in XREAD and XREADGROUP alike, or after any of several commands.
        let has_one_form = ![Plant::MissedWakeUp, Plant::EarlyTimeout, Plant::RestartResetsCounts]
            .contains(&plant);
        (has_one_form && *counts.values().max().unwrap() < 18).then(|| {
            format!(
                "{plant:?}:\n{}",
                counts.iter().map(|(yaml, count)| format!("{count} of\n{yaml}")).join("")
            )
        })
    });
    let unsteady = unsteady.collect_vec();
    assert!(unsteady.is_empty(), "{}", unsteady.join("\n"));
}

#[test]
fn a_finding_replays_and_has_no_step_to_spare() {
    let sound = session(Embedded::default);
    for plant in Plant::all() {
        let faulty = planted(plant);
        let report = faulty.check(&Search { fail_fast: true, ..cases(99, 20_000) }).unwrap();
        let scenario: Scenario = report.findings[0].yaml.parse().unwrap();
        let failures = |session: &Session, scenario: &Scenario| {
            let replayed = session.replay([Ok(scenario.clone().into())]).unwrap();
            replayed.failures().map(|finding| finding.name.clone()).collect_vec()
        };
        let shown = failures(&faulty, &scenario);
        assert!(!shown.is_empty() && failures(&sound, &scenario).is_empty(), "{scenario:?}");
        for index in 0..scenario.steps.len() - 1 {
            let mut shorter = scenario.clone();
            shorter.steps.remove(index);
            // The same plant may show in another way there, which is another finding.
            assert!(
                !failures(&faulty, &shorter).contains(&shown[0]),
                "step {index} is not needed: {scenario:?}"
            );
        }
    }
}

#[test]
fn classes_follow_the_harm() {
    use {Class::*, Plant::*};
    for (plant, class) in [
        (RestartResetsCounts, Durability),
        (ReadLosesRow, State),
        (MissedWakeUp, Blocking),
        (WrongWaiter, Blocking),
        (EarlyTimeout, Blocking),
        (DelconsumerRepliesZero, Reply),
    ] {
        assert_eq!(
            planted(plant).check(&Search { fail_fast: true, ..cases(1, 20_000) }).unwrap().findings
                [0]
            .class,
            class,
            "{plant:?}"
        );
    }
}

#[test]
fn shallow_faults_hide_no_deep_one_and_each_is_named_once() {
    let faulty = || {
        altered(|command, reply| match (&command[0].to_ascii_uppercase()[..], reply) {
            (b"XSETID", _) => Reply::error("ERR unknown command 'XSETID'"),
            (_, Reply::Error(text)) if text.starts_with(b"BUSYGROUP") => {
                Reply::error("BUSYGROUP taken")
            }
            (b"XACK", Reply::Int(2)) => Reply::Int(1),
            (b"XACK", Reply::Error(text)) if text.starts_with(b"WRONGTYPE") => Reply::Int(0),
            (_, reply) => reply,
        })
    };
    for seed in 1..=3 {
        let report = session(faulty).check(&cases(seed, 6000)).unwrap();
        let found = report
            .findings
            .iter()
            .map(|finding| (finding.class, finding.trigger.as_str(), finding.fails))
            .collect_vec();
        let wanted = [
            (Class::Reply, "XACK", true),
            (Class::Reply, "XACK", true),
            (Class::Unsupported, "XSETID", true),
            (Class::Wording, "XGROUP CREATE", false),
        ];
        assert_eq!(found, wanted, "{report}");
    }
}

#[test]
fn the_proptest_strategy_finds_and_shrinks_too() {
    let session = planted(Plant::DelconsumerRepliesZero);
    let config = Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 5000,
        ..Config::with_cases(500)
    };
    let outcome =
        TestRunner::new(config).run(&streamcheck::scenarios(session.profile()), |scenario| {
            proptest::prop_assert_eq!(session.replay([Ok(scenario.into())])?.failures().count(), 0);
            Ok(())
        });
    assert!(
        matches!(&outcome, Err(TestError::Fail(_, scenario)) if scenario.steps.len() == 4),
        "{outcome:?}"
    );
}

#[test]
fn the_demo_finds_its_fault() {
    Folder::new().run("demo").expect(0, "delivery-count is :1, and should be :2");
}
