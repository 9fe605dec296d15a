//! A seed decides every case, however the work is divided.

use streamcheck::{Embedded, Report, Search, Shard, Status};

use crate::{cases, session};

#[test]
fn jobs_and_shards_run_the_same_cases() {
    let session = session(Embedded::default);
    let run = |search: Search| session.check(&search).unwrap();
    let essence = |report: &Report| (report.cases, report.steps, report.history_digest.clone());
    let whole = run(cases(7, 700));
    assert_eq!(essence(&run(Search { jobs: Some(3), ..cases(7, 700) })), essence(&whole));
    assert_ne!(run(cases(8, 700)).history_digest, whole.history_digest);

    let shards = Vec::from_iter(
        (1..=4).map(|index| run(Search { shard: Shard::new(index, 4).unwrap(), ..cases(7, 700) })),
    );
    let merged = Report::merge(shards.clone()).unwrap();
    assert!(merged.passed());
    assert_eq!(essence(&merged), essence(&whole));
    assert_eq!(Report::merge(shards[..3].to_vec()).unwrap().status(), Status::Inconclusive);
    assert!(Report::merge(vec![shards[0].clone(), shards[0].clone()]).is_err());
}

#[test]
fn a_default_run_reaches_everything() {
    let report = session(Embedded::default).check(&cases(1, 12_000)).unwrap().to_string();
    // A backend runs no scripts, publishes nothing, and may share its databases.
    let off = "Switched off or unavailable: COPY DB, in-script, announced.";
    assert!(!report.contains("Not reached") && report.contains(off), "{report}");
}
