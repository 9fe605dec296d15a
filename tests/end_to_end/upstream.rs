//! Each upstream bug's scenario shows that bug, and a profile tolerates only its own.

use streamcheck::model::{Bug, Bugs};
use streamcheck::{
    Embedded, Line, Options, Profile, Report, ScenarioFile, Session, Status, Target,
};

fn replay(bug: Bug, line: Line, strict: bool) -> Report {
    let target = Target::in_process(move || Embedded::imitating(Profile::of(line), bug.into()));
    let file = ScenarioFile::open(format!("scenarios/upstream/{}.yaml", bug.name()));
    Session::open(target, Options { strict, profile: Some(line), ..Options::default() })
        .unwrap()
        .replay([file])
        .unwrap()
}

#[test]
fn every_bug_has_a_scenario_that_shows_it() {
    for bug in Bugs::all() {
        let scenario =
            ScenarioFile::open(format!("scenarios/upstream/{}.yaml", bug.name())).unwrap().scenario;
        let line = scenario.profiles.first().copied().unwrap_or(Line::Redis74);
        let report = replay(bug, line, true);
        let names = Vec::from_iter(report.failures().map(|finding| finding.name.as_str()));
        assert_eq!(names, Vec::from_iter(bug.is_imitable().then_some(bug.name())), "{report}");
    }
}

#[test]
fn a_bug_that_its_line_has_fixed_fails() {
    let tolerated = replay(Bug::LagCountsTrimmed, Line::Redis70, false);
    assert!(tolerated.passed() && tolerated.findings[0].known, "{tolerated}");
    assert_eq!(replay(Bug::LagCountsTrimmed, Line::Redis72, false).status(), Status::Diverges);
}

#[test]
fn a_server_with_all_of_its_lines_bugs_conforms() {
    for profile in Line::all().map(Profile::of) {
        let target = Target::in_process(move || Embedded::imitating(profile, profile.bugs()));
        let options = Options { profile: Some(profile.line()), ..Options::default() };
        let report = Session::open(target, options).unwrap().check(&crate::cases(5, 2000)).unwrap();
        assert!(report.passed() && !report.findings.is_empty(), "{report}");
    }
}
