use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use proptest::prelude::*;
use streamcheck_model::Bugs;

use super::{Change, Marks, Signature, Witness, group};
use crate::investigate::{Found, Sighting};
use crate::judge::judge;
use crate::judge::tests::story::trial;

const ADD: &str = "XADD s 1-0 f v";
const GROUP: &str = "XGROUP CREATE s g 0";
const READ: &str = "XREADGROUP GROUP g a STREAMS s >";

fn witness(lines: &[&str]) -> Witness {
    let trial = Arc::new(trial(lines));
    let verdict = judge(&trial, Bugs::empty());
    let sighting = Sighting::new(&trial, &verdict, &verdict.divergences[0]);
    Found::new(&sighting, Signature::of(&sighting.divergence)).witness
}

fn partial(lines: &[&str]) -> Witness {
    Witness { is_partial: true, ..witness(lines) }
}

/// Witnesses, each with the name that it is to be listed under.
static CROWD: LazyLock<Vec<(&str, Witness)>> = LazyLock::new(|| {
    let keeps_entry = "XDEL s 1-0 => XLEN s";
    vec![
        ("xdel-emptied", witness(&[ADD, keeps_entry])),
        ("xdel-emptied", partial(&[ADD, GROUP, "XDEL s 1-0", "XINFO GROUPS s -> *0"])),
        ("trim-reply", witness(&[ADD, "XTRIM s MAXLEN 0 -> :0"])),
        ("trim-reply", witness(&[ADD, "XTRIM s MINID 2-0 -> :0"])),
        ("range-too-few", partial(&[ADD, "XRANGE s 1-0 + -> *0"])),
        ("range-too-few", witness(&[ADD, "XREAD STREAMS s 0-0 -> *-1"])),
        ("xack-repeated-id", witness(&[ADD, GROUP, READ, "XACK s g 1-0 1-0 -> :2"])),
        ("xlen-reply", witness(&[ADD, "XLEN s -> :2"])),
        ("xlen-integer-as-string", witness(&[ADD, "XLEN s -> 1"])),
        ("xlen-crash", witness(&[ADD, "XDEL s 1-0", "XLEN s !exits"])),
        ("xpending-hang", witness(&[ADD, GROUP, "XPENDING s g !hangs"])),
    ]
});

/// For each group, its name and the scenarios of its members, the one that stands for it first.
fn listed(witnesses: &[&Witness]) -> Vec<(String, Vec<String>)> {
    let scenarios =
        |members: &[usize]| members.iter().map(|&at| witnesses[at].scenario.to_yaml()).collect();
    group(witnesses).iter().map(|group| (group.name.clone(), scenarios(&group.members))).collect()
}

#[test]
fn one_cause_is_one_group() {
    let groups = group(&CROWD.iter().map(|(_, witness)| witness).collect_vec());
    let name_of = |index| &groups.iter().find(|group| group.members.contains(&index)).unwrap().name;
    let wanted = CROWD.iter().map(|(name, _)| *name).collect_vec();
    assert_eq!((0..CROWD.len()).map(name_of).collect_vec(), wanted);
}

proptest! {
    #![proptest_config(crate::laws(200))]

    #[test]
    fn grouping_gives_the_same_in_any_order(
        order in proptest::sample::subsequence((0..CROWD.len()).collect_vec(), 0..=CROWD.len()).prop_shuffle(),
    ) {
        let in_order = |order: &[usize]| listed(&order.iter().map(|&at| &CROWD[at].1).collect_vec());
        let groups = in_order(&order);
        prop_assert_eq!(&groups, &in_order(&order.iter().copied().sorted().collect_vec()));
        prop_assert!(groups.iter().map(|group| &group.0).all_unique());
    }
}

#[test]
fn a_signature_covers_only_the_steps_that_meet_its_situations() {
    let of = |last| witness(&[ADD, GROUP, READ, last]).signature;
    let (short, whole) = (of("XACK s g 1 -> :0"), of("XACK s g 1-0 -> :0"));
    assert!(whole.covers(&short) && !short.covers(&whole));
    assert!(!whole.covers(&of("XACK s g 1-0 -> 1")) && !whole.covers(&of("XDEL s 1-0 -> :0")));
}

#[test]
fn where_two_builds_first_differ_the_model_decides() {
    let changes = |old: &[&str], new: &[&str]| {
        let [old, new] = [old, new].map(|lines| Marks::of(&trial(lines)).0);
        new.shifts_from(&old).iter().map(|shift| (shift.change, shift.is_worse)).collect_vec()
    };
    let (right, two, three) = ("XLEN s", "XLEN s -> :2", "XLEN s -> :3");
    assert_eq!(changes(&[ADD, right], &[ADD, two]), [(Change::Regression, true)]);
    assert_eq!(changes(&[ADD, two], &[ADD, two]), []);
    assert_eq!(changes(&[ADD, two], &[ADD, right]), []);
    assert_eq!(changes(&[ADD, two], &[ADD, three]), [(Change::Changed, false)]);
    assert_eq!(changes(&[ADD, two], &[ADD, "XLEN s !exits"]), [(Change::Changed, true)]);
    // An inherited fault hides no later one, and a fix that lets a case go on shows none.
    assert_eq!(changes(&[ADD, two, right], &[ADD, two, two]), [(Change::Regression, true)]);
    assert_eq!(changes(&["XADD s 1-0 f v => XLEN s", right], &[ADD, two]), []);
}
