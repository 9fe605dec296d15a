//! The report files, and hostile text in them.

use pulldown_cmark::{Event, Parser};
use serde_json::{Value, json};
use streamcheck::{Embedded, Plant, Planted, Reply, Report, Scenario};

use crate::program::Folder;
use crate::{altered, served};

const HOSTILE: &str = r#""<script>alert('x')</script>\"\x00\x1b[31m\xff```]]>${x""#;

#[test]
fn names_and_values_stay_text_and_survive_the_saved_scenario() {
    let folder = Folder::new();
    let url = served(altered(|command, reply| {
        if command[0] == b"XPENDING" { Reply::Bulk(command[2].clone()) } else { reply }
    }));
    let lines = format!(
        "XADD {HOSTILE} 1-0 f {HOSTILE}\nXGROUP CREATE {HOSTILE} {HOSTILE} 0\nXREADGROUP GROUP {HOSTILE} {HOSTILE} STREAMS {HOSTILE} >\nXPENDING {HOSTILE} {HOSTILE}\n"
    );
    folder.write("<b>.txt", &lines);
    let terminal = folder
        .run(&format!("replay --target {url} '<b>.txt' --out out"))
        .expect(1, r"\x1b[31m\xff");

    let [json, html, markdown, xml] = ["report.json", "report.html", "report.md", "junit.xml"]
        .map(|name| folder.read(&format!("out/{name}")));
    for text in [&terminal, &json, &html, &markdown, &xml] {
        assert!(
            text.contains("alert(") && !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text}"
        );
    }
    assert!([&html, &xml].iter().all(|text| !text.contains("<script>a") && !text.contains("<b>")));
    let is_html = |event| matches!(event, Event::Html(_) | Event::InlineHtml(_));
    assert!(!Parser::new(&markdown).any(is_html), "{markdown}");

    let saved: Scenario = folder
        .read(&format!("out/{}", folder.report("out")["findings"][0]["scenario"].as_str().unwrap()))
        .parse()
        .unwrap();
    assert_eq!(
        saved.steps,
        streamcheck::ScenarioFile::open(folder.0.path().join("<b>.txt")).unwrap().scenario.steps
    );
}

#[test]
fn a_report_has_the_promised_fields_and_merges_without_repeats() {
    let folder = Folder::new();
    for seed in [1, 2] {
        folder.run(&format!("demo --seed {seed} --out {seed}")).expect(0, "FAIL");
    }
    folder.run("merge 1 2 --out both").expect(1, "Diverges: 1 finding");
    let report = folder.report("both");
    assert!(
        report["profile"] == "redis-7.4"
            && report["seed"] == 1
            && report["seconds"].is_f64()
            && report["history_digest"].is_string()
    );
    let finding = &report["findings"][0];
    assert!(
        finding["class"] == "state"
            && finding["known"] == false
            && finding["steps"] == 5
            && finding["command"] == "XPENDING s g - + 10"
    );
    assert!(
        folder.read(&format!("both/{}", finding["scenario"].as_str().unwrap())).contains("XCLAIM")
    );
    folder.run("merge 1 missing --out both").expect(2, "missing/report.json");
}

#[test]
fn a_report_of_version_1_opens_whole() {
    let path = std::path::Path::new("tests/end_to_end/formats/report-1.json");
    let original: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(serde_json::to_value(Report::open(path).unwrap()).unwrap(), original);
}

/// Saves all forms of a report whose findings are copies of one, with these fields changed.
fn shown(folder: &Folder, findings: &[Value], fixed: &[&str]) -> String {
    let mut report: Value = serde_json::from_str(include_str!("formats/report-1.json")).unwrap();
    let copies = findings.iter().map(|fields| {
        let mut finding = report["findings"][0].clone();
        finding.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        finding
    });
    (report["findings"], report["fixed"]) = (copies.collect(), json!(fixed));
    let report: Report = serde_json::from_value(report).unwrap();
    report.save(&folder.0.path().join("out")).unwrap();
    report.to_string()
}

#[test]
fn every_form_has_regressions_then_fixes_then_changes() {
    let (folder, order) = (Folder::new(), ["a-regression", "a-fix", "one-change"]);
    let findings = [
        json!({"name": "an-heirloom", "change": "inherited", "fails": false, "reason": "\u{1b}[31m"}),
        json!({"name": "one-change", "change": "changed", "fails": true}),
        json!({"name": "a-regression", "change": "regression", "fails": true}),
    ];
    let terminal = shown(&folder, &findings, &["a-fix"]);
    assert!(terminal.contains("Inherited: 1 finding") && !terminal.contains("an-heirloom"));
    let [html, markdown, xml] =
        ["report.html", "report.md", "junit.xml"].map(|name| folder.read(&format!("out/{name}")));
    for text in [&terminal, &html, &markdown, &xml] {
        assert!(order.map(|name| text.find(name).unwrap()).is_sorted(), "{text}");
        assert!(!text.contains('\x1b'), "{text}");
    }
}

#[test]
fn a_long_list_has_the_worst_in_full_and_a_line_for_each_other() {
    let many = |count| Vec::from_iter((0..count).map(|n| json!({"name": format!("fault-{n}")})));
    let [few, all] = [10, 110].map(|count| shown(&Folder::new(), &many(count), &[]));
    assert_eq!(all.lines().count() - few.lines().count(), 100);
    assert_eq!((all.matches("FAIL ").count(), all.matches("expected  ").count()), (110, 5));
}

#[test]
fn no_option_of_the_step_at_fault_is_shown_as_sound() {
    let folder = Folder::new();
    let url = served(altered(
        |command, reply| {
            if command[0] == b"XREAD" { Reply::Int(7) } else { reply }
        },
    ));
    folder.write("read.txt", "XADD s 1-0 f v\nXREAD COUNT 0 BLOCK 0 STREAMS s 0");
    folder.run(&format!("replay --target {url} read.txt --out out")).expect(1, "FAIL");
    let html = folder.read("out/report.html");
    let row = html.split("<tr>").find(|row| row.starts_with("<td><code>XREAD</code>")).unwrap();
    assert!(row.contains(">COUNT</a>") && row.contains(">BLOCK</a>"), "{row}");
}

#[test]
fn a_finding_is_an_issue_that_can_be_replayed() {
    let folder = Folder::new();
    let url =
        served(altered(|command, reply| if command[0] == b"XDEL" { Reply::Int(7) } else { reply }));
    let steps = "[{run: XADD s * f v, as: id}, {advance: 5ms}, {run: 'XDEL s ${id}', client: c}]";
    folder.write("del.yaml", format!("steps: {steps}"));
    folder.run(&format!("replay --target {url} del.yaml --out out")).expect(1, "    DEL s\n");
    let name = folder.report("out")["findings"][0]["name"].as_str().unwrap().to_owned();
    let path = format!("out/findings/{name}.md");
    let issue = folder.read(&path);
    for part in ["**Version:** ", "`XDEL s ${id}`: the integer 1.", "**Actual:** the integer 7."] {
        assert!(issue.contains(part), "{issue}");
    }
    let read = streamcheck::ScenarioFile::open(folder.0.path().join(path)).unwrap().scenario;
    assert_eq!(read.steps[1..], folder.read("del.yaml").parse::<Scenario>().unwrap().steps);
}

#[test]
fn a_long_capture_shrinks_to_its_fault_and_keeps_its_line() {
    let folder = Folder::new();
    let url = served(Planted::new(Embedded::default(), Plant::ClaimKeepsCount));
    let job = |n| {
        let claim = format!("XCLAIM q g rescuer 0 {n}-0\nXPENDING q g - + 1\n");
        let claim = if n == 800 { &claim } else { "" };
        format!("XADD q {n}-0 f v\nXREADGROUP GROUP g w STREAMS q >\n{claim}XACK q g {n}-0\n")
    };
    folder.write(
        "long.txt",
        "XGROUP CREATE q g 0 MKSTREAM\n".to_owned() + &String::from_iter((1..=1000).map(job)),
    );
    folder.run(&format!("replay --target {url} --shrink long.txt")).expect(1, "was first cut");
    let finding = &folder.report("streamcheck-out")["findings"][0];
    assert_eq!((&finding["steps"], &finding["source"][1]), (&json!(5), &json!(2401)));
}
