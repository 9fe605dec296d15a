use itertools::Itertools;
use proptest::prelude::*;

use super::read;
use crate::scenario::{Scenario, Step};

/// The steps on one line, each with its client and name if it has them.
fn steps(text: &str) -> String {
    let scenario = read(text, false).unwrap_or_else(|mistake| panic!("{mistake}\n{text}")).scenario;
    assert_eq!(scenario.to_yaml().parse().as_ref(), Ok(&scenario));
    let show = |step: &Step| match step.run() {
        Some(run) => {
            let client =
                if run.client == "main" { String::new() } else { format!("{}: ", run.client) };
            let bind = run.bind.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
            format!("{client}{run}{bind}{}", if run.unread { " unread" } else { "" })
        }
        None => step.to_string(),
    };
    scenario.steps.iter().map(show).join(" | ")
}

#[track_caller]
fn is_refused(text: &str, line: usize, cause: &str) {
    let mistake = read(text, false).map(|reading| reading.scenario).expect_err(text);
    assert!(mistake.line == line && mistake.cause.contains(cause), "{mistake}\n{text}");
}

fn monitor(lines: &[(&str, u16, &str)]) -> String {
    let line = |&(time, port, command): &(&str, u16, &str)| {
        let words = command.split(' ').map(|word| format!("\"{word}\"")).join(" ");
        format!("170000000{time} [0 127.0.0.1:{port}] {words}\n")
    };
    format!("OK\n{}", lines.iter().map(line).join(""))
}

#[test]
fn a_session_is_read_at_any_prompt() {
    let prompts = [
        "",
        "> ",
        ">>> ",
        "redis> ",
        "127.0.0.1:6379>",
        "redis 127.0.0.1:6379[2](TX)> ",
        "[::1]:6379> ",
        "redis /run/redis.sock> ",
        "> localhost:1> ",
        "$ ",
        "redis-cli ",
        "$ valkey-cli -p 1 -a $PW --raw ",
        "me@host:~/src$ docker exec -it db ./redis-cli ",
        "C:\\>redis-cli.exe ",
    ];
    for prompt in prompts {
        let text = format!(
            "{prompt}XADD s 1-0 f 'a b'\n\"1-0\"\n{prompt}XREAD STREAMS s 0\n1) 1) \"s\"\n   2) (empty array)\n(0.51s)\n"
        );
        assert_eq!(steps(&text), "XADD s 1-0 f \"a b\" | XREAD STREAMS s 0", "{prompt}");
    }
    assert_eq!(
        steps("XLEN a\n(integer) 0\nredis> XLEN b\nOn 7.2 it is:\n0\nredis>"),
        "XLEN a | XLEN b"
    );
    assert_eq!(steps("h:1> XDEL [ ] \"\""), "XDEL [ ] \"\"");
    assert_eq!(steps("one> XLEN s\ntwo> XLEN s\none> XLEN s"), "XLEN s | c2: XLEN s | XLEN s");
}

#[test]
fn a_remark_is_dropped_and_data_is_kept() {
    for remark in
        ["# it's 2", "// wrong", "-> 2", "=> (integer) 2", "(integer) 2", "→ 2", "-- two", "#"]
    {
        assert_eq!(steps(&format!("XACK s g\u{a0}1-0  {remark}")), "XACK s g 1-0");
        assert_eq!(steps(&format!("XADD s * f v {remark}")), "XADD s * f v");
    }
    assert_eq!(steps("XADD s * a #fff b #000 c #"), r##"XADD s * a "#fff" b "#000" c "#""##);
    assert_eq!(
        steps("XADD s * '&gt;' \"# x\" l’été a&b"),
        r##"XADD s * "&gt;" "# x" "l\xe2\x80\x99\xc3\xa9t\xc3\xa9" a&b"##
    );
}

#[test]
fn what_pasting_did_to_a_word_is_named_in_text_and_in_yaml() {
    let cases = [
        ("XREADGROUP GROUP g a STREAMS s &gt;", "HTML escape"),
        ("XADD s &#42; f v", "HTML escape"),
        ("XADD s * f &quot;a b&quot;", "HTML escape"),
        ("XLEN s<br>", "HTML tag"),
        ("XADD s * f “a b”", "typographic quote"),
        ("XADD s * f \"a b”", "never closed"),
        ("XRANGE s – +", "typographic sign"),
        ("XDEL s 1‑0", "typographic sign"),
        ("XLEN s\u{200b}", "invisible"),
        ("XLEN `s`", "backtick"),
        ("XLEN s; XLEN t", "end a command"),
        ("XADD s * f \\", "continue"),
        ("XADD s \\* f v", "backslash"),
        ("XACK s g <entry-id>", "left out"),
        ("XACK s g 1-0 ...", "left out"),
        ("XACK s g 1-0 (returns 2)", "may start a remark"),
        ("XACK s g 1-0 //wrong", "may start a remark"),
        ("XREVRANGE s - -> crash", "may start a remark"),
    ];
    for (command, cause) in cases {
        is_refused(&format!("XLEN s\n{command}"), 2, cause);
        let mistake = format!("steps:\n- {command}").parse::<Scenario>().unwrap_err();
        assert!(mistake.line == 2 && mistake.cause.contains(cause), "{mistake}");
    }
}

#[test]
fn what_is_ambiguous_is_refused() {
    let cases = [
        ("XLEN s\nTOUCH s", 2, "names the stream s"),
        ("WATCH s\nXLEN s", 1, "cannot be a step here"),
        ("> json.set s $ 1\n> XLEN s", 1, "names the stream s"),
        ("> XLEN s\n> XLENN t", 2, "did you mean `XLEN`"),
        ("> XLEN s\n> 3 XADD t * f v", 2, "not a modelled command"),
        ("XLEN s\nand then", 2, "not a modelled command"),
        ("XLEN s\nFLUSHALL", 2, "may change a stream"),
        ("XLEN s\nEVAL x 0", 2, "may change a stream"),
        ("XLEN s\nSELECT 1\nXLEN s", 3, "databases 0 and 1"),
        ("h:6379> XLEN s\nh:6666> XLEN s", 2, "one server"),
        ("> XADD s * a b\nc d\n\"1-0\"", 2, "join the lines"),
        ("> XLEN s\n0\nXDEL s 1-0", 3, "stands apart"),
        ("```\nXLEN s\n```\n2. `XDEL s 1-0`", 4, "stands apart"),
        ("redis-cli -r 3 XADD s '*' f v", 1, "`-r`"),
        ("redis-cli XACK s g \"$id\"", 1, "only the shell knows"),
        ("redis-cli XREADGROUP GROUP g a STREAMS s t > >", 1, "`>`"),
        ("redis-cli XREADGROUP GROUP g a STREAMS s '&gt;'", 1, "HTML escape"),
        ("echo XLEN s | redis-cli", 1, "`|`"),
        ("redis-cli XRANGE s – +", 1, "typographic sign"),
        ("id=$(redis-cli XLEN s)", 1, "not a modelled command"),
        ("```\nXLEN s\n```\n```\nXLENN t\n```", 5, "did you mean"),
        ("redis-cli MULTI", 1, "queues nothing"),
        ("XDEL s ${id}", 1, ".yaml"),
        ("# 3 earlier steps, which are in the scenario file\nXLEN s", 1, "left out"),
        ("XLEN s\n# crash: c1", 2, "no earlier command"),
        ("XLEN s\n# advance: 5", 2, "no unit"),
        ("XADD s * f v\nCONFIG SET stream-node-max-entries 2", 2, "one node size"),
        ("XLEN s\n\nexpected  :0\nactual    :1\nXLEN t", 5, "second finding"),
        ("> XLEN s\n1700000000.000001 [0 h:1] \"XLEN\" \"s\"", 2, "keep one"),
        ("PING", 1, "no modelled commands"),
    ];
    for (text, line, cause) in cases {
        is_refused(text, line, cause);
    }
}

#[test]
fn housekeeping_and_other_keys_are_passed_over_and_counted() {
    let text = "FLUSHALL\nAUTH s #it's;\nHELLO 3\nSELECT 2\nXLEN s\nclient setinfo lib-name s\nSET k v EX 1\nGET k\nPING";
    let reading = read(text, false).unwrap();
    assert_eq!((reading.lines, reading.passed_over), (vec![5], 8));
}

#[test]
fn a_quoted_id_is_followed() {
    let session =
        "> XADD s * f v\n\"1700000000000-0\"\n> XADD s MAXLEN ~ 5 * f v\n1700000000000-1\n";
    assert_eq!(
        steps(&format!("{session}> XRANGE s (1700000000000-0 1700000000000-1")),
        "XADD s * f v as id1 | XADD s MAXLEN ~ 5 * f v as id3 | XRANGE s (${id1} ${id3}"
    );
    assert_eq!(
        steps(&format!("{session}> XTRIM s MINID 1700000000001")),
        "XADD s 1700000000000-0 f v | XADD s MAXLEN ~ 5 1700000000000-1 f v | XTRIM s MINID 1700000000001"
    );
    assert_eq!(
        steps(
            "> MULTI\nOK\n> PING\nQUEUED\n> XADD s * f v\nQUEUED\n> EXEC\n1) PONG\n2) \"7-0\"\n> XDEL s 7-0"
        ),
        "MULTI | XADD s 7-0 f v | EXEC | XDEL s 7-0"
    );
    assert_eq!(steps("XADD s * f v -> \"7-0\"\nXDEL s 7-0"), "XADD s * f v as id1 | XDEL s ${id1}");
    assert_eq!(
        steps("```\nXADD s * f v\n```\ngives\n```\n\"7-0\"\n```\n```\nXDEL s 7-0\n```"),
        "XADD s * f v as id2 | XDEL s ${id2}"
    );
}

#[test]
fn a_shell_line_may_wait_in_the_background() {
    assert_eq!(
        steps(
            "redis-cli XREAD BLOCK 50 STREAMS s $ &\nsleep 0.1\nredis-cli XADD s \\* f v >/dev/null # one"
        ),
        "c1: XREAD BLOCK 50 STREAMS s $ | advance: 100ms | XADD s * f v"
    );
}

#[test]
fn markdown_gives_its_blocks_of_commands() {
    let text = "# XACK is wrong\n`XLEN a` counts two.\n\n```go\ntype T struct{}\n```\n1. Run:\n   ~~~sh\n   XLEN a\n   ~~~\n\n> ```\n> redis> XLEN b\n> ```\n";
    assert_eq!(
        (steps(text), read(text, true).unwrap().lines),
        ("XLEN a | XLEN b".into(), vec![9, 13])
    );
    assert_eq!(read("See:\n```yaml\nsteps:\n  - XLEN s\n```", true).unwrap().lines, [4]);
}

#[test]
fn a_printed_finding_is_read_with_its_comments() {
    let text = "FAIL xlen-reply (reply, 6 steps)
  XLEN: a wrong value.

    CONFIG SET stream-node-max-entries 2
    # on the connection c1
    XLEN s
    # the connection drops before the reply is read
    # crash: c1
    # advance: 5s
    # recover: rdb
    # crash: it is not here
    # on the connection main
    XLEN s

    expected  :0
    actual    :1

  streamcheck replay --spawn redis-server xlen-reply.yaml
";
    assert_eq!(steps(text), "c1: XLEN s unread | crash: c1 | advance: 5s | recover: rdb | XLEN s");
    assert_eq!(
        read(text, false).unwrap().scenario.node_limits.map(|limits| limits.entries),
        Some(2)
    );
}

#[test]
fn an_echo_is_a_comment_for_redis_cli() {
    let text = r##"XADD s * f v
ECHO "# the reply is called id1 below"
ECHO "# advance: 5s"
BLPOP just-waiting 5
ECHO "# on the connection c1"
ECHO "advance: 1s"
XDEL s ${id1}"##;
    assert_eq!(steps(text), "XADD s * f v as id1 | advance: 5s | c1: XDEL s ${id1}");
}

#[test]
fn a_capture_has_its_clients_and_its_ids() {
    // The second ID is from just before the millisecond in which its line was written.
    let text = monitor(&[
        ("0.001900", 1, "XADD s * f v"),
        ("0.002010", 1, "XADD s * f v"),
        ("0.002500", 1, "XADD s * f v"),
        ("0.003000", 2, "XDEL s 1700000000002-0 1700000000001-1"),
    ]);
    assert_eq!(
        steps(&text),
        "XADD s * f v | XADD s * f v as id3 | XADD s * f v as id4 | c2: XDEL s ${id4} ${id3}"
    );
}

#[test]
fn the_waits_of_a_capture_end() {
    let text = monitor(&[
        ("0.000000", 1, "XREAD BLOCK 100 STREAMS s $"),
        ("0.200000", 1, "XREAD BLOCK 0 STREAMS s $"),
        ("0.300000", 1, "XREAD BLOCK 0 STREAMS s $"),
        ("0.400000", 2, "XADD s 1-0 f v"),
        ("0.500000", 1, "XLEN s"),
    ]);
    let read = "XREAD BLOCK 0 STREAMS s $";
    assert_eq!(
        steps(&text),
        format!(
            "XREAD BLOCK 100 STREAMS s $ | advance: 101ms | {read} | crash: main | {read} | c2: XADD s 1-0 f v | XLEN s"
        )
    );
}

#[test]
fn a_capture_keeps_its_pauses_only_if_idle_times_matter() {
    let with = |claim| steps(&monitor(&[("0.000000", 1, "XLEN s"), ("9.000000", 1, claim)]));
    assert_eq!(with("XAUTOCLAIM s g a 0 0"), "XLEN s | XAUTOCLAIM s g a 0 0");
    assert_eq!(with("XAUTOCLAIM s g a 5000 0"), "XLEN s | advance: 9s | XAUTOCLAIM s g a 5000 0");
}

proptest! {
    #![proptest_config(crate::laws(5000))]

    #[test]
    fn any_text_is_a_scenario_or_has_a_mistake_on_one_of_its_lines(
        text in r#"(XADD s \* f v|XDEL s |XREAD BLOCK 1 STREAMS s |MULTI|EXEC|1-0|redis-cli |h:1> |1\.000 \[0 a\] "XLEN" |```|1\) |[>#"'$\\é( ]|\n|\n|\n){0,16}"#
    ) {
        match read(&text, false) {
            Ok(reading) => prop_assert_eq!(reading.scenario.to_yaml().parse(), Ok(reading.scenario)),
            Err(mistake) => prop_assert!((1..=text.split('\n').count()).contains(&mistake.line)),
        }
    }
}
