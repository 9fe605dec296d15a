//! Faults around a stream are found by the search, shrunk, and written so that they read back.

use streamcheck::{Backend, Bytes, ClientId, Embedded, Reply, Scenario, ScenarioFile};

use crate::program::Folder;
use crate::{altered, cases, session};

/// The embedded server, which runs another command in place of some.
struct Misdirected(Embedded, fn(&mut Embedded, ClientId, &[Bytes]) -> Option<Reply>);

impl Backend for Misdirected {
    fn execute(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        self.1(&mut self.0, client, command)
    }

    fn poll(&mut self, client: ClientId) -> Option<Reply> {
        self.0.poll(client)
    }

    fn disconnect(&mut self, client: ClientId) {
        self.0.disconnect(client);
    }

    fn set_clock(&mut self, unix_ms: i64) -> bool {
        self.0.set_clock(unix_ms)
    }
}

fn witnesses(fault: fn(&mut Embedded, ClientId, &[Bytes]) -> Option<Reply>) -> Vec<Vec<String>> {
    let report =
        session(move || Misdirected(Embedded::default(), fault)).check(&cases(1, 1500)).unwrap();
    let steps = |yaml: &str| {
        yaml.parse::<Scenario>().unwrap().steps.iter().map(ToString::to_string).collect()
    };
    report.failures().map(|finding| steps(&finding.yaml)).collect()
}

#[test]
fn a_watch_that_watches_nothing_is_found() {
    let found = witnesses(|server, client, command| match &command[0][..] {
        b"WATCH" => Some(Reply::status("OK")),
        _ => server.execute(client, command),
    });
    assert!(
        found.contains(&["WATCH s", "XADD s 1-0 f v", "MULTI", "EXEC"].map(String::from).into()),
        "{found:?}"
    );
}

#[test]
fn a_trim_that_takes_the_time_to_live_away_is_found() {
    let found = witnesses(|server, client, command| {
        if let [name, key, ..] = command
            && name == b"XTRIM"
        {
            server.execute(ClientId(usize::MAX), &[b"PERSIST".into(), key.clone()]);
        }
        server.execute(client, command)
    });
    let is_it = |steps: &Vec<String>| {
        steps.len() == 4 && steps[2].starts_with("XTRIM") && steps[3] == "PTTL s"
    };
    assert!(found.iter().any(is_it), "{found:?}");
}

#[test]
fn a_backend_that_has_only_stream_commands_passes_with_a_note() {
    let session = session(|| {
        altered(|command, reply| match streamcheck::model::Command::identify(command) {
            Some(command) if command.area().is_some() => Reply::error("ERR no idea"),
            _ => reply,
        })
    });
    let report = session.check(&cases(1, 200)).unwrap();
    let notes = report
        .notes
        .iter()
        .filter(|note| note.contains("lacks or has off: WATCH, key expiry, scripts."));
    assert!(report.passed() && notes.count() == 1, "{report}");
}

#[test]
fn a_command_beyond_the_profile_is_tested_too() {
    let newer = || {
        Embedded::new(
            streamcheck::Profile::default().gaining(streamcheck::model::Behaviour::PolicyDeletes),
        )
    };
    let report = session(newer).check(&cases(1, 300)).unwrap();
    let tried = report.coverage.commands.iter().find(|command| command.name == "XACKDEL");
    assert!(report.passed() && tried.is_some_and(|command| command.steps > 50), "{report}");
}

const BUNDLES: &str = "\
events: true
steps:
  - XADD s 1-0 f v
  - client: worker
    pipeline:
      - XREAD BLOCK 0 STREAMS s 1-0
      - run: XLEN s
        split: 7
  - client: worker
    pipeline:
      - XLEN s
  - script:
      - XADD s 2-0 f v
      - XLEN s
  - script:
      - XLEN s
  - CLIENT UNBLOCK worker
";

#[test]
fn pipelines_and_scripts_survive_their_file() {
    assert_eq!(BUNDLES.parse::<Scenario>().unwrap().to_yaml(), BUNDLES);
}

#[test]
fn pasted_text_has_a_step_for_what_bears_on_its_streams() {
    let text = "FLUSHDB\nEXPIRE cache 9\nXADD s 1-0 f v\nEXPIRE s 9\n# in one write: the next 2 commands\n\
        XLEN s\nTTL s\n# the write pauses at byte 3 of that command\nXLEN s";
    let yaml =
        "steps: [XADD s 1-0 f v, EXPIRE s 9, pipeline: [XLEN s, {run: TTL s, split: 3}], XLEN s]";
    let folder = Folder::new();
    folder.write("a.txt", text);
    let pasted = ScenarioFile::open(folder.0.path().join("a.txt")).unwrap();
    assert_eq!(pasted.scenario, yaml.parse().unwrap());
}

#[test]
fn a_bundle_that_makes_no_sense_is_refused_at_its_line() {
    let folder = Folder::new();
    let url = crate::served(Embedded::default());
    for (steps, mistake) in [
        ("- pipeline: []", "2: expected a list"),
        ("- script:\n  - {run: XLEN s, split: 1}", "3: unknown field `split`"),
        ("- CLIENT UNBLOCK nobody", "2: no earlier step has `client: nobody`"),
        (
            "- pipeline:\n  - {run: XADD s * f v, as: id}\n  - XDEL s ${id}",
            "4: `${id}` has no value yet",
        ),
        (
            "- pipeline:\n  - XREAD BLOCK 0 STREAMS s 0\n  - {run: XLEN s, expect: 0}",
            "4: this command is never answered",
        ),
    ] {
        folder.write("bad.yaml", format!("steps:\n{steps}\n"));
        folder
            .run(&format!("replay --target {url} bad.yaml"))
            .expect(2, &format!("bad.yaml:{mistake}"));
    }
}

#[test]
fn record_pins_each_command_of_a_pipeline() {
    let folder = Folder::new();
    let url = crate::served(Embedded::default());
    let steps = "steps:\n  - client: r\n    pipeline:\n      - XREAD BLOCK 0 STREAMS s 0\n      - XLEN s\n  - XADD s 1-0 f v\n";
    folder.write("a.yaml", steps);
    folder.run(&format!("record --target {url} a.yaml")).expect(0, "3 expectations added");
    assert!(folder.read("a.yaml").contains("      - run: XLEN s\n        expect: 1\n"));
}

/// The plan imitates a bug that this server has not, and so expects the read to block.
#[test]
fn a_pipeline_that_goes_on_sooner_than_planned_is_no_fault() {
    let folder = Folder::new();
    let steps = "\
steps:
  - XADD s 1-0 f v
  - XGROUP CREATE s g 0
  - XREADGROUP GROUP g a STREAMS s >
  - client: c1
    pipeline:
      - XREADGROUP GROUP g a BLOCK 5 STREAMS s 18446744073709551615-18446744073709551615
      - XCLAIM s g b 0 1-0
  - advance: 6ms
";
    folder.write("a.yaml", steps);
    let file = ScenarioFile::open(folder.0.path().join("a.yaml"));
    let report = session(Embedded::default).replay([file]).unwrap();
    assert!(report.findings.is_empty(), "{report}");
}
