//! Which profile a release gets, and what it may and may not do.

use streamcheck_model::Release::{Redis, Valkey};
use streamcheck_model::{Behaviour, Bug, Line, Profile, Release};

fn nearest(release: Release) -> Profile {
    Profile::nearest(release).unwrap()
}

#[test]
fn a_reference_build_gets_its_own_profile() {
    for line in Line::all() {
        assert_eq!(nearest(line.reference()), Profile::of(line));
        assert!(!Profile::of(line).is_borrowed());
    }
}

#[test]
fn only_a_release_outside_every_line_borrows() {
    let table = [
        (Redis(8, 0, 6), Line::Redis80, false),
        (Redis(8, 2, 0), Line::Redis82, false),
        (Redis(8, 4, 3), Line::Redis84, false),
        (Valkey(8, 0, 9), Line::Valkey80, false),
        (Valkey(9, 0, 3), Line::Valkey9, false),
        (Redis(8, 10, 0), Line::Redis88, true),
        (Valkey(7, 2, 5), Line::Redis72, true),
        (Valkey(9, 2, 0), Line::Valkey9, true),
    ];
    for (release, line, is_borrowed) in table {
        assert_eq!((nearest(release).line(), nearest(release).is_borrowed()), (line, is_borrowed));
    }
    assert_eq!(Profile::nearest(Redis(6, 0, 20)), None);
}

#[test]
fn a_bug_is_tolerated_where_upstream_left_or_put_it_and_not_where_it_was_fixed() {
    let table = [
        (Redis(7, 2, 4), Bug::LagCountsTrimmed, false),
        (Valkey(7, 2, 5), Bug::LagCountsTrimmed, true),
        (Redis(7, 4, 0), Bug::ReadLastAfterDel, false),
        (Redis(8, 6, 0), Bug::IdmpLostInAofRewrite, false),
        (Redis(8, 2, 2), Bug::AckdelManyIdsOverflow, false),
        (Redis(8, 6, 2), Bug::EmptyNodeRdbUnloadable, false),
        (Redis(8, 6, 3), Bug::EmptyNodeRdbUnloadable, true),
        (Redis(7, 4, 9), Bug::EmptyNodeRdbUnloadable, true),
        (Valkey(8, 1, 9), Bug::ReadLastFailsOnNew, true),
        (Valkey(9, 0, 3), Bug::ReadLastFailsOnNew, false),
    ];
    for (release, bug, is_tolerated) in table {
        assert_eq!(nearest(release).bugs().contains(bug), is_tolerated, "{release}: {bug:?}");
    }
}

#[test]
fn a_backported_behaviour_starts_with_its_patch() {
    let has = |release| nearest(release).has(Behaviour::CautiousEntriesRead);
    assert_eq!([2, 3].map(|patch| has(Valkey(8, 0, patch))), [false, true]);
    assert_eq!([0, 1].map(|patch| has(Valkey(8, 1, patch))), [false, true]);
}

#[test]
fn a_negative_lag_endangers_later_releases_and_is_not_fatal() {
    for bug in [Bug::LagNegativeEntriesread, Bug::LagNegativeSetid] {
        assert!(bug.endangers(Redis(8, 10, 0)) && !bug.is_fatal());
        assert!(Line::all().all(|line| !bug.endangers(line.reference())));
    }
    assert!(Bug::AutoclaimCountOverflow.endangers(Redis(7, 0, 4)));
    assert!(!Bug::AutoclaimCountOverflow.endangers(Redis(7, 0, 5)));
}
