//! Planted races are found, shrunk, replayed and gated, and what needs no race is never called one.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::Itertools;
use streamcheck::{
    Backend, Budget, Bytes, Change, Class, ClientId, Disruption, Embedded, Finding, Options,
    Outcome, Plant, Planted, Reply, Report, Scenario, Search, Session, Status, Target,
};

use crate::program::Folder;
use crate::{cases, served, session};

/// Any backend behind one lock, which makes it safe to share and free of races.
struct Locked<B>(Arc<Mutex<B>>);

fn locked<B>(backend: B) -> Locked<B> {
    Locked(Arc::new(Mutex::new(backend)))
}

impl<B: Backend + 'static> Backend for Locked<B> {
    fn execute(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        self.0.lock().unwrap().execute(client, command)
    }

    fn poll(&mut self, client: ClientId) -> Option<Reply> {
        self.0.lock().unwrap().poll(client)
    }

    fn disconnect(&mut self, client: ClientId) {
        self.0.lock().unwrap().disconnect(client);
    }

    fn set_clock(&mut self, unix_ms: i64) -> bool {
        self.0.lock().unwrap().set_clock(unix_ms)
    }

    fn share(&self) -> Option<Box<dyn Backend>> {
        Some(Box::new(Locked(self.0.clone())))
    }
}

fn planted(plant: Plant) -> Target {
    Target::in_process(move || Planted::new(Embedded::default(), plant))
}

fn open(target: Target, options: Options) -> Session {
    Session::open(target, options).unwrap()
}

fn racing(budget: Budget) -> Search {
    Search {
        budget,
        faults: Disruption::Race | Disruption::Block,
        insists_on_faults: true,
        ..cases(1, 0)
    }
}

/// The budget only ends a search that would never find anything.
fn until_failure() -> Search {
    Search { fail_fast: true, ..racing(Budget::Time(Duration::from_secs(120))) }
}

fn replay(session: &Session, yaml: &str) -> Report {
    session.replay([Ok(yaml.parse::<Scenario>().unwrap().into())]).unwrap()
}

fn races(report: &Report) -> Vec<&Finding> {
    report.findings.iter().filter(|finding| finding.race.is_some()).collect()
}

const TWO_ADDS: &str = "steps: [race: {a: [XADD s * f v], b: [XADD s * f v]}]";

#[test]
fn each_planted_race_is_found_and_replays() {
    let sound = session(|| locked(Embedded::default()));
    for (plant, command) in
        Plant::races().zip_eq(["xreadgroup", "xadd", "block", "xinfo-stream", "xclaim"])
    {
        let faulty = open(planted(plant), Options::default());
        let report = faulty.check(&until_failure()).unwrap();
        let [finding] = races(&report)[..] else { panic!("{plant:?}: {report}") };
        let scenario: Scenario = finding.yaml.parse().unwrap();
        assert!(finding.name.contains(command) && scenario.tries.is_some(), "{plant:?}: {report}");
        assert_eq!(finding.class == Class::Blocking, plant == Plant::LostWakeUp, "{report}");
        assert_eq!(races(&replay(&faulty, &finding.yaml))[0].name, finding.name);
        let mut briefly = scenario;
        briefly.tries = Some(200);
        assert!(replay(&sound, &briefly.to_yaml()).passed(), "{briefly:?}");
    }
}

#[test]
fn races_leave_the_digest_and_the_counts_alone() {
    let session = session(|| locked(Embedded::default()));
    let [with, without] = [Disruption::Race | Disruption::Block, Disruption::Block.into()]
        .map(|faults| session.check(&Search { faults, ..racing(Budget::Cases(200)) }).unwrap());
    assert!(with.passed() && with.races.tries > 0 && without.races.tries == 0, "{with}");
    assert_eq!((with.history_digest, with.steps), (without.history_digest, without.steps));
}

#[test]
fn a_fault_that_needs_no_race_is_reported_without_one() {
    let faulty = |plant| session(move || locked(Planted::new(Embedded::default(), plant)));
    let race = "steps: [XADD s 1-0 f v, XGROUP CREATE s g 0, \
        race: {a: [XREADGROUP GROUP g a STREAMS s >], b: [XDEL s 1-0]}]";
    let report = replay(&faulty(Plant::DeleteDropsRow), race);
    assert!(
        report.failures().any(|finding| finding.trigger == "XDEL") && races(&report).is_empty(),
        "{report}"
    );
    let report = faulty(Plant::ReadLosesRow).check(&racing(Budget::Cases(128))).unwrap();
    assert!(!report.passed() && report.races.tries > 0 && races(&report).is_empty(), "{report}");
}

#[test]
fn a_backend_that_is_not_shared_is_not_said_to_pass() {
    let session = session(Embedded::default);
    let report = replay(&session, TWO_ADDS);
    assert_eq!(
        (report.scenarios[0].outcome, report.status()),
        (Outcome::Skipped, Status::Inconclusive)
    );
    assert_eq!(session.check(&racing(Budget::Cases(200))).unwrap().status(), Status::Inconclusive);
}

#[test]
fn a_file_with_no_race_has_its_tries_too() {
    let report = replay(&session(Embedded::default), "{tries: 150, steps: [XLEN s]}");
    assert!(report.passed() && report.cases == 150, "{report}");
}

#[test]
fn a_new_race_is_a_regression() {
    let base = Some(Target::in_process(|| locked(Embedded::default())));
    let report = open(planted(Plant::DuplicateId), Options { base, ..Options::default() })
        .check(&until_failure())
        .unwrap();
    let found = races(&report)[0];
    assert!(found.fails && found.change == Some(Change::Regression), "{report}");
    assert!(
        matches!(found.race.as_ref().unwrap().compared, Some([(10.., _), (0, 1..)])),
        "{report}"
    );
}

/// A check that is stopped as soon as it has a finding.
fn first_finding(target: Target, options: Options) -> Report {
    let stop = options.stop.clone();
    let watcher = |progress: streamcheck::Progress| {
        stop.fetch_or(progress.findings > 0, std::sync::atomic::Ordering::Relaxed);
    };
    open(target, options).check_watching(&until_failure(), watcher).unwrap()
}

#[test]
fn a_race_that_the_old_build_has_too_is_inherited() {
    let options = Options { base: Some(planted(Plant::DuplicateId)), ..Options::default() };
    let report = first_finding(planted(Plant::DuplicateId), options);
    assert!(
        report.failures().count() == 0 && races(&report)[0].change != Some(Change::Regression),
        "{report}"
    );
}

#[test]
fn a_listed_race_is_known_and_in_no_recording() {
    let folder = Folder::new();
    let target = served(Planted::new(Embedded::default(), Plant::DuplicateId));
    let gate = format!("--target {target} --known known.yaml");
    let update = format!("check {gate} --update-known --faults race,block --jobs 1 --cases 64");
    let is_listed = |seed| {
        folder.run(&format!("{update} --seed {seed}")).expect(0, "added");
        folder.read("known.yaml").contains("name: race-xadd-vs-xadd\n")
    };
    assert!((1..40).any(is_listed) && !folder.read("known.recording.yaml").contains("race-"));
    folder.run(&format!("check {gate}")).expect(0, "No regression");

    folder.write("race.yaml", TWO_ADDS);
    folder
        .run(&format!("replay {gate} race.yaml"))
        .expect(0, "known   race.yaml: race-xadd-vs-xadd");
    let text = folder
        .run(&format!("replay --target {target} --out out race.yaml"))
        .expect(1, "It went wrong in ");
    assert!(
        text.contains("✗ ") && folder.read("out/report.html").contains("<table class=\"race\">"),
        "{text}"
    );
}
