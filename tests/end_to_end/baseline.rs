//! The two gates, on a server that has faults already.

use streamcheck::model::Bug;
use streamcheck::{Embedded, Line, Plant, Planted, Profile, Reply};

use crate::program::Folder;
use crate::proxy::Spoil::Replace;
use crate::proxy::{Rule, always, proxy};
use crate::{Altered, served};

const SEARCH: &str = "--cases 400 --faults none";

/// A build whose XDEL drops pending rows, and one whose XACK miscounts too.
enum Build {
    Right,
    Old,
    Worse,
}
use Build::*;

fn url(build: Build) -> String {
    let old = Planted::new(Embedded::default(), Plant::DeleteDropsRow);
    match build {
        Right => served(Embedded::default()),
        Old => served(old),
        Worse => served(Altered(old, |command, reply| match reply {
            Reply::Int(2) if command[0].eq_ignore_ascii_case(b"XACK") => Reply::Int(1),
            reply => reply,
        })),
    }
}

fn gate(build: Build) -> String {
    format!("check --target {} --known known.yaml", url(build))
}

/// The `change` and `trigger` of each finding.
fn changes(folder: &Folder) -> Vec<String> {
    let report = folder.report("streamcheck-out");
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|one| format!("{} {}", one["change"], one["trigger"]).replace('"', "")).collect()
}

#[test]
fn against_the_old_build_only_a_regression_fails() {
    let folder = Folder::new();
    let against = |new, old| {
        folder.run(&format!("check --target {} --base {} --seed 3 {SEARCH}", url(new), url(old)))
    };
    against(Old, Old).expect(0, "No regression");
    against(Worse, Old).expect(1, "XACK");
    assert_eq!(changes(&folder)[0], "regression XACK");
    against(Old, Worse).expect(0, "Fixed: xack-");
}

#[test]
fn against_a_recording_known_faults_pass_new_ones_fail_and_fixed_ones_are_pointed_out() {
    let (folder, faulty) = (Folder::new(), gate(Old));
    let files = || ["known.yaml", "known.recording.yaml"].map(|name| folder.read(name));
    folder.run(&faulty).expect(2, "known.yaml");
    folder.run(&format!("{faulty} --seed 1 {SEARCH} --update-known")).expect(0, "1 added");
    let reviewed = folder.read("known.yaml").replace("Not reviewed yet", "By design");
    folder.write("known.yaml", reviewed + "# Ask before adding more.\n");
    let written = files();
    folder.run(&format!("{faulty} --seed 1 {SEARCH} --update-known")).expect(0, "0 added");
    assert!(files() == written, "a second update has changed something");

    folder.run(&faulty).expect(0, "No regression");
    assert!(folder.read("streamcheck-out/report.json").contains("By design"));
    folder.run(&format!("{faulty} --seed 2 {SEARCH}")).expect(0, "No regression");
    folder.run(&gate(Worse)).expect(1, "XACK");
    assert_eq!(changes(&folder), ["regression XACK", "inherited XDEL"]);

    folder.run(&gate(Right)).expect(0, "no longer shows");
    folder.run(&format!("{} --update-known", gate(Right))).expect(0, "1 removed");
    assert!(folder.read("known.yaml").ends_with("divergences:\n# Ask before adding more.\n"));
}

#[test]
fn a_recording_of_version_1_still_gates() {
    let folder = Folder::new();
    folder.write("known.yaml", include_str!("formats/known-1.yaml"));
    folder.write("known.recording.yaml", include_str!("formats/known-1.recording.yaml"));
    folder.run(&gate(Old)).expect(0, "No regression");
    let other = served(Planted::new(Embedded::default(), Plant::NoackIgnored));
    folder.run(&format!("check --target {other} --known known.yaml")).expect(1, "NOACK");
}

#[test]
fn a_tolerated_bug_that_the_old_build_lacks_is_a_regression() {
    let profile = Profile::of(Line::Redis74);
    let new = served(Embedded::imitating(profile, Bug::LagNegativeEntriesread.into()));
    let arguments = format!("check --target {new} --base {} --seed 1 {SEARCH}", url(Right));
    Folder::new().run(&arguments).expect(1, "lag-negative-entriesread");
}

#[test]
fn an_entry_whose_scenario_goes_on_past_its_fault_is_not_fixed() {
    let folder = Folder::new();
    let steps = "[XADD s 1-0 f v, XDEL s 1-0, XLEN s]";
    folder.write(
        "known.yaml",
        format!(
            "version: 1\ndivergences: [{{name: mine, reason: Mine., scenario: {{steps: {steps}}}}}]"
        ),
    );
    let url = proxy(&[always("XDEL 1-0", Replace(":9\r\n"))], 1 << 16);
    let update =
        format!("check --target {url} --known known.yaml --update-known --cases 8 --faults none");
    folder.run(&update).expect(0, " 0 removed");
    assert!(folder.read("known.yaml").contains("Mine."));
}

#[test]
fn a_fault_that_was_seen_once_excuses_none_that_repeats() {
    let folder = Folder::new();
    let once = Rule { words: "XLEN", spoil: Replace(":99\r\n"), nth: Some(1) };
    let [now_and_then, each_time] =
        [once, Rule { nth: None, ..once }].map(|rule| proxy(&[rule], 1 << 16));
    let update = format!(
        "check --target {now_and_then} --known known.yaml --update-known --cases 8 --faults none"
    );
    folder.run(&update).expect(0, "1 added");
    folder.write("s.txt", "XLEN s");
    folder.run(&format!("replay --target {each_time} --known known.yaml s.txt")).expect(1, "XLEN");
}

#[test]
fn an_update_in_one_protocol_keeps_the_other_and_each_list_has_its_own_recording() {
    let folder = Folder::new();
    let update = |list: &str, build, more: &str| {
        let known = format!("--known {list} --update-known {more}");
        folder.run(&format!("check --target {} {known}", url(build))).expect(0, "added");
        folder.read(&format!("{list}.recording.yaml"))
    };
    let first = update("known.one", Old, "--seed 1 --cases 384 --faults none");
    update("known.two", Right, "--cases 8 --faults none");
    assert!(["--resp 2", "--resp 3"].iter().all(|only| update("known.one", Old, only) == first));
}

#[test]
fn a_list_that_cannot_be_written_is_refused_before_the_search() {
    let folder = Folder::new();
    folder.write("known.recording.yaml/occupied", "");
    folder.run(&format!("{} --update-known", gate(Old))).expect(2, "known.recording.yaml");
}

#[test]
fn a_file_of_version_1_is_read_however_it_was_saved() {
    let (folder, clean) = (Folder::new(), include_str!("formats/known-1.yaml"));
    let faulty = format!("{} --seed 1 {SEARCH}", gate(Old));
    for text in [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n")),
        clean.replace("XDEL", "xdel"),
    ] {
        folder.write("known.yaml", text);
        folder.run(&faulty).expect(0, "No regression");
        assert!(folder.read("streamcheck-out/report.json").contains("Löschen"));
    }
    folder.write("known.yaml", clean.replace("reason:", "reasn:"));
    folder.run(&faulty).expect(2, "known.yaml:5: divergences[0]: unknown field `reasn`");
}

#[test]
fn the_patterns_of_a_version_1_file_hide_nothing() {
    let folder = Folder::new();
    let wide = include_str!("formats/known-1.yaml").replace("step: XDEL", "step: any command");
    folder.write("known.yaml", wide.replace("[removed-pending]", "[]"));
    folder.run(&format!("{} --seed 1 {SEARCH}", gate(Worse))).expect(1, "XACK");
}
