//! What `export` asserts, and what it refuses. `.ci/exports` runs its output in each language.

use crate::program::{Folder, Ran};

const DELIVERY: &str = "XADD s 1-0 f v, XGROUP CREATE s g 0, XREADGROUP GROUP g a STREAMS s >";

fn exported(steps: &str) -> Ran {
    let folder = Folder::new();
    folder.write("it.yaml", format!("steps: [{steps}]"));
    folder.run("export --as pytest it.yaml")
}

#[test]
fn what_a_real_clock_leaves_open_is_a_hole() {
    exported(&format!("{DELIVERY}, {{advance: 5s}}, XPENDING s g - + 1"))
        .expect(0, r#"== [[b"1-0", b"a", between(5000, 5530), 1]]"#);
    exported("{run: XADD s * f v, as: id}, 'XRANGE s ${id} +'")
        .expect(0, r#""streamcheck:s", reply1, "+") == [[reply1, [b"f", b"v"]]]"#);
}

#[test]
fn a_time_to_live_may_be_less_but_not_more() {
    let text =
        exported("XADD s 1-0 f v, EXPIRE s 100, PTTL s, TTL s").expect(0, "between(99470, 100000)");
    assert!(text.contains("between(99, 101)"), "{text}");
}

#[test]
fn a_short_advance_is_drawn_out_only_if_that_changes_no_reply() {
    let claim = |min_idle| format!("{DELIVERY}, {{advance: 5ms}}, XCLAIM s g b {min_idle} 1-0");
    exported(&claim(5)).expect(0, "time.sleep(1)\n");
    exported(&claim(900)).expect(0, "time.sleep(0.005)\n");
}

#[test]
fn a_race_allows_the_replies_of_each_order_and_no_others() {
    let text = exported("XADD s 1-0 f v, {race: {a: [XDEL s 1-0], b: [XDEL s 1-0]}}, XLEN s")
        .expect(0, "assert [reply2, reply3] in [\n        [0, 1],\n        [1, 0],\n    ]");
    assert!(text.contains("assert reply4 == 0"), "{text}");
}

#[test]
fn an_upstream_bug_is_pointed_out() {
    let folder = Folder::new();
    folder.write("it.yaml", include_str!("../../scenarios/upstream/delivery-count-overflows.yaml"));
    folder.run("export --as go it.yaml").expect(0, "which has the bug delivery-count-overflows");
}

#[test]
fn what_cannot_be_expressed_is_refused_with_its_cause() {
    let cases = [
        (format!("{DELIVERY}, XCLAIM s g b 1 1-0"), "how fast the steps run"),
        ("XADD s * f v, XTRIM s MINID 2000000000000".into(), "on the date"),
        ("XADD s 1-0 f v, XADD s 2-0 f v, XTRIM s MAXLEN ~ 1".into(), "how much `~` trims"),
        ("{advance: -1ms}".into(), "virtual clock"),
        ("XADD s * f v, FLUSHDB".into(), "beyond its own keys"),
        ("{pipeline: [XLEN s, XREAD BLOCK 0 STREAMS s $]}".into(), "only the first command"),
        ("{recover: aof}".into(), "`recover: aof`"),
        ("XREAD BLOCK 0 STREAMS s $, XLEN s".into(), "still blocked"),
        ("{race: {a: [XREAD BLOCK 0 STREAMS s $], b: [XADD s * f v]}}".into(), "stays blocked"),
    ];
    for (steps, cause) in cases {
        let text = exported(&steps).expect(2, cause);
        assert!(text.starts_with("error: it.yaml:1: a test cannot express this"), "{text}");
    }
}

#[test]
fn a_refused_file_hides_no_other_and_each_test_has_its_own_name() {
    let folder = Folder::new();
    folder.write("all/a/it.txt", "XLEN s");
    folder.write("all/b/it.txt", "XLEN s");
    folder.write("all/bad.yaml", "steps: [{recover: rdb}]");
    let text = folder.run("export --as tcl all").expect(2, "all/bad.yaml:1");
    assert!(text.contains("test {it} {") && text.contains("test {it-2} {"), "{text}");
    folder.run("list all").expect(0, "all/a/it.txt\nall/b/it.txt\nall/bad.yaml\n");
}
