//! The report files, and hostile text in them.

use streamcheck::{Reply, Report, Scenario};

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
    assert!([&html, &xml].iter().all(|text| !text.contains("<script>") && !text.contains("<b>")));
    assert!(markdown.split("````").step_by(2).all(|prose| !prose.contains('<')), "{markdown}");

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
    let original: serde_json::Value =
        serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    assert_eq!(serde_json::to_value(Report::open(path).unwrap()).unwrap(), original);
}
