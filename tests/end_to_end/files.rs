//! Scenario files as people write, save and get them wrong, and `record`.

use streamcheck::Embedded;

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
