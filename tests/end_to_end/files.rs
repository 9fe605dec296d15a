//! Scenario files as people write, save and get them wrong, and `record`.

use std::fmt::Write;

use streamcheck::{Embedded, Plant, Planted};

use crate::program::Folder;
use crate::served;

fn replay() -> String {
    format!("replay --target {}", served(Embedded::default()))
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let (folder, replay, clean) =
        (Folder::new(), replay(), include_str!("formats/scenario-1.yaml"));
    let utf16 =
        Vec::from_iter(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes));
    let variants = [
        clean.to_owned(),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "  \r\n\r\n"),
        clean.replace("XADD s", "xadd   s"),
        clean.trim_end().into(),
    ];
    for (number, bytes) in variants.map(String::into_bytes).into_iter().chain([utf16]).enumerate() {
        folder.write(&format!("à la carte/{number}.YAML"), bytes);
    }
    folder.write(
        "à la carte/plain.txt",
        "\u{feff}# a comment\r\n\r\n  xadd s 1-0 f \"a b\"\r\nXLEN s",
    );
    folder.run(&format!("{replay} 'à la carte'")).expect(0, "Scenarios: 7 passed.");
}

#[test]
fn each_mistake_has_its_file_line_and_fix_and_hides_no_other_file() {
    let folder = Folder::new();
    let bomb = String::from_iter(
        (1..12).map(|level| format!("  - &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9))),
    );
    let mistakes = [
        ("  - expct: 0\n    run: XLEN s\n", "did you mean `expect`?"),
        ("  - XDEL s ${order}\n", "`${order}` is not defined"),
        ("  - FLUSHALL\n", "`FLUSHALL` is not a modelled command"),
        ("  - advance: 60\n", "write 60ms or 60s"),
        ("  - recover: disk\n", "use one of dump, rdb"),
        ("  - XADD s * f \"v\n", "never closed"),
        ("  - run: XREAD BLOCK 0 STREAMS s $\n    expect: null\n", "never answered"),
        (&format!("  - {}\n", "[".repeat(100)), "nest more than 32 deep"),
    ];
    for (number, (steps, _)) in mistakes.iter().enumerate() {
        folder.write(&format!("all/{number}.yaml"), format!("steps:\n  - XLEN s\n{steps}"));
    }
    folder.write("all/bomb.yaml", format!("steps:\n  - &a0 XLEN s\n{bomb}"));
    folder.write("all/good.yaml", "steps: [XLEN s]");
    let text = folder.run(&format!("{} all", replay())).expect(2, "1 passed, 9 invalid");
    for (number, (_, fix)) in mistakes.iter().enumerate() {
        assert!(
            text.lines()
                .any(|line| line.contains(&format!("all/{number}.yaml:3: ")) && line.contains(fix)),
            "{fix}\n{text}"
        );
    }
    assert!(text.contains("aliases stand for more than 1 MiB"));
}

#[test]
fn what_was_not_run_does_not_pass() {
    let (folder, replay) = (Folder::new(), replay());
    folder.write("empty/notes.md", "");
    folder.run(&format!("{replay} empty")).expect(2, "no scenario files");
    folder.write("hour.yaml", "steps:\n  - XLEN s\n  - advance: 1h\n");
    folder.write("other.yaml", "profiles: [redis-6.2]\nsteps: [XLEN s]\n");
    folder.run(&format!("{replay} hour.yaml other.yaml")).expect(3, "Scenarios: 2 skipped.");
    folder.write("wrong.yaml", "steps:\n  - run: XLEN s\n    expect: 1\n");
    folder.run(&format!("{replay} wrong.yaml")).expect(1, "at wrong.yaml:2");
}

#[test]
fn record_keeps_comments_and_pins_nothing_that_varies() {
    let (folder, record) = (Folder::new(), replay().replace("replay", "record") + " s.yaml");
    let draft = r#"# Kept.
steps:
  - XGROUP CREATE s g 0 MKSTREAM   # so is this
  - run: XADD s * é v
    as: id
  # And this.
  - {run: XREADGROUP GROUP g a STREAMS s >}
  - "XPENDING s g - + 9" # quoted
  - expect:
      - 7 # stale
    run: XLEN s
  - run: XACK s g ${id}
    expect: {any: true}
  - >-
    XGROUP CREATE
    s g 0
"#;
    let recorded = r#"# Kept.
steps:
  - run: XGROUP CREATE s g 0 MKSTREAM   # so is this
    expect: OK
  - run: XADD s * é v
    as: id
    expect: {any: true}
  # And this.
  - {run: XREADGROUP GROUP g a STREAMS s >, expect: [[s, [["${id}", ["é", v]]]]]}
  - run: "XPENDING s g - + 9" # quoted
    expect: [["${id}", a, {any: true}, 1]]
  - expect: 1 # stale
    run: XLEN s
  - run: XACK s g ${id}
    expect: {any: true}
  - run: >-
      XGROUP CREATE
      s g 0
    expect: {error: BUSYGROUP}
"#;
    for newline in ["\n", "\r\n"] {
        folder.write("s.yaml", draft.replace('\n', newline));
        folder.run(&record).expect(0, "5 expectations added; the one for the step on line 9");
        folder.run(&record).expect(0, "0 expectations added");
        assert_eq!(folder.read("s.yaml"), recorded.replace('\n', newline));
    }
    folder.write("s.yaml", "steps: [&twice XLEN s, *twice] # Kept.\n");
    folder.run(&record).expect(0, "2 expectations added");
    let step = "  - run: XLEN s\n    expect: 0\n";
    assert_eq!(folder.read("s.yaml"), format!("steps:\n{step}{step}# Kept.\n"));
}

#[test]
fn a_pasted_report_gives_the_finding_of_the_clean_file_or_its_line_and_cause() {
    let folder = Folder::new();
    let faulty = served(Planted::new(Embedded::default(), Plant::DeleteDropsRow));
    let commands =
        ["XADD s 1-0 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >", "XDEL s 1-0"];
    let each = |line: &dyn Fn(&str) -> String| commands.map(line).join("\n");
    let clean = commands.join("\n");
    let finding = |name: &str, text: &str| {
        folder.write(name, text);
        folder.run(&format!("{} {name}", replay())).expect(0, "1 passed");
        let printed =
            folder.run(&format!("replay --target {faulty} {name} --out out")).expect(1, "XDEL");
        (folder.report("out")["findings"][0]["name"].as_str().unwrap().to_owned(), printed)
    };
    let (expected, printed) = finding("clean.txt", &clean);
    let pasted = [
        ("printed.txt", printed),
        ("printed.md", folder.read("out/report.md")),
        ("fenced.yaml", format!("```yaml\nsteps:\n{}\n```", each(&|line| format!("- {line}")))),
        ("remark.txt", format!("{clean}   # expected 1, got 2")),
        ("session.txt", each(&|line| format!("127.0.0.1:6379> {line}\n(integer) 7"))),
        ("shell.sh", each(&|line| format!("redis-cli -p 6666 {}", line.replace('>', "'>'")))),
        ("issue.md", format!("It goes:\n\n```\n{}\n```\n", each(&|line| format!("> {line}")))),
        ("monitor.log", each(&|line| monitored(0, line.len(), line))),
    ];
    for (name, text) in pasted {
        assert_eq!(finding(name, &text).0, expected, "{name}");
    }
    let refused = [
        ("arrow.txt:3: `&gt;` has an HTML escape", clean.replace('>', "&gt;")),
        (
            "block.yaml:4: YAML joins",
            format!("steps:\n- run: |\n{}", each(&|line| format!("    {line}"))),
        ),
        ("dashes.yaml:3: YAML joins", format!("steps:\n- {}", commands.join("\n  "))),
        ("expire.txt:5: `TOUCH` is not a modelled", format!("{clean}\nTOUCH s")),
    ];
    for (message, text) in refused {
        let name = message.split(':').next().unwrap();
        folder.write(name, text);
        folder.run(&format!("{} {name}", replay())).expect(2, message);
    }
}

fn monitored(ms: usize, connection: usize, command: &str) -> String {
    let (seconds, words) = (1_700_000_000 + ms / 1000, command.replace(' ', "\" \""));
    format!("{seconds}.{:03}500 [0 127.0.0.1:{connection}] \"{words}\"", ms % 1000)
}

#[test]
fn a_long_capture_runs_with_its_blocking_reads_and_chosen_ids() {
    let (folder, mut capture) = (Folder::new(), monitored(0, 1, "XGROUP CREATE s g $ MKSTREAM"));
    for ms in 1..=2500 {
        let id = 1_700_000_000_000 + ms;
        let round = [
            (2 + ms % 2, format!("XREADGROUP GROUP g c{} BLOCK 0 STREAMS s >", ms % 2)),
            (10 + ms, "XADD s MAXLEN 50 * f v".into()),
            (2 + ms % 2, format!("XACK s g {id}-0")),
            (4, "PING".into()),
        ];
        for (connection, command) in round {
            write!(capture, "\n{}", monitored(ms, connection, &command)).unwrap();
        }
    }
    folder.write("capture.txt", capture);
    let file = streamcheck::ScenarioFile::open(folder.0.path().join("capture.txt")).unwrap();
    assert_eq!((file.scenario.steps.len(), file.passed_over), (7501, 2500));
    assert_eq!(file.scenario.to_yaml().matches("XACK s g ${id").count(), 2500);
    folder.run(&format!("{} capture.txt", replay())).expect(0, "1 passed");
}
