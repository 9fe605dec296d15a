use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use streamcheck_model::{Bytes, word};

use super::*;

/// Bytes that mean something to YAML, to a shell or to the splitter, among others.
fn bytes() -> impl Strategy<Value = Bytes> {
    let special = prop::sample::select(&b" \"'\\${}#:-[]*&!|>\n\r\t\0\x1b\x85\xa0\xc2\xffa0"[..]);
    let lookalike = prop::sample::select(
        &[
            "null", "~", "true", "1", "1e3", "0x1", "1-0", "${a}", "é", "#", "#a", "//", "->",
            "--", "(a", "(nil)", "&gt;", "a;", "`", "...", "<id>", "“a”", "–", "XLEN", "\u{2028}",
        ][..],
    );
    prop_oneof![
        vec(special, 0..6).prop_map(Bytes::from),
        vec(any::<u8>(), 0..6).prop_map(Bytes::from),
        lookalike.prop_map(word)
    ]
}

fn pin() -> impl Strategy<Value = Pin> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(Pin::Int),
        bytes().prop_map(|text| Pin::Text(text.into())),
        Just(Pin::Nil),
        Just(Pin::Any),
        "[ -~]{1,9}".prop_map(Pin::Error)
    ];
    leaf.prop_recursive(3, 12, 4, |inner| vec(inner, 0..4).prop_map(Pin::List))
}

#[test]
fn yaml_neither_joins_commands_nor_cuts_one_short_unnoticed() {
    let cases = [
        ("- XADD s 1-0 f v\n  XLEN s", 3, "joins"),
        ("- XADD s 1-0 f v\n    - xlen s", 3, "joins"),
        ("- xadd s 1-0 f v\n\n  del s", 4, "joins"),
        ("- run: |\n    XADD s 1-0 f v\n    EXPIRE s 1", 4, "joins"),
        ("- >\n  XADD s 1-0 f v\n  MULTI", 4, "joins"),
        ("- \"XADD s 1-0 f v\\nXLEN s\"", 2, "joins"),
        ("- XADD s * colour #fff", 2, "start of a comment"),
        ("- XADD s * f v -> 1-0", 2, "may start a remark"),
        ("\u{a0}\u{a0}- XLEN s", 2, "no-break space"),
    ];
    for (steps, line, cause) in cases {
        let mistake = format!("steps:\n{steps}").parse::<Scenario>().expect_err(steps);
        assert!(mistake.line == line && mistake.cause.contains(cause), "{mistake}");
    }
    let folded = "steps:\n- >\n  XADD s *\n  type order\n- XLEN s #short".parse::<Scenario>();
    assert_eq!(folded.unwrap(), "steps: [XADD s * type order, XLEN s]".parse().unwrap());
}

#[test]
fn a_race_survives_its_file() {
    let text = "tries: 9\nsteps:\n- {run: XADD s * f v, as: x}\n- race:\n    \
        7: [{run: XADD s * f v, as: y, expect: {any: true}}, 'XDEL s ${x} ${y}']\n    \
        main: [XLEN s, {run: XLEN s, unread: true}]\n- XDEL s ${y}";
    let scenario: Scenario = text.parse().unwrap();
    let Step::Race(race) = &scenario.steps[1] else { panic!("{scenario:?}") };
    let racers = Vec::from_iter(race.racers().map(|(client, runs)| (client, runs.len())));
    assert_eq!((racers, scenario.tries), (vec![("7", 2), ("main", 2)], Some(9)));
    assert_eq!(scenario.to_yaml().parse(), Ok(scenario));
}

#[test]
fn a_race_that_makes_no_sense_is_refused() {
    let cases = [
        ("a: [XLEN s]", 3, "two clients"),
        ("a: [XLEN s]\n    b: []", 4, "list of commands"),
        ("a: [XLEN s]\n    b: XLEN s", 4, "list of commands"),
        ("a: [XLEN s]\n    b c: [XLEN s]", 4, "a name of letters"),
        ("a: [XLEN s]\n    b: [{run: XLEN s, client: c}]", 4, "unknown field `client`"),
        ("a: [{run: XLEN s, as: n}]\n    b: ['XDEL s ${n}']", 4, "not defined"),
        ("a: [{run: XLEN s, unread: true}, XLEN s]\n    b: [XLEN s]", 3, "last command"),
    ];
    for (racers, line, cause) in cases {
        let mistake =
            format!("steps:\n- race:\n    {racers}").parse::<Scenario>().expect_err(racers);
        assert!(mistake.line == line && mistake.cause.contains(cause), "{mistake}");
    }
    assert!("tries: 0\nsteps: [XLEN s]".parse::<Scenario>().is_err());
}

proptest! {
    #![proptest_config(crate::laws(2000))]

    #[test]
    fn a_scenario_survives_its_file(words in vec(bytes(), 0..5), pin in prop::option::of(pin()), about in any::<String>(), ms in -99_999_999i64..99_999_999) {
        let run = Run { expect: pin.map(Arc::new), ..Run::of([word("XADD")].into_iter().chain(words)).unwrap() };
        let scenario = Scenario { about: Some(about), steps: vec![Step::Run(run), Step::Advance(ms)], ..Scenario::default() };
        prop_assert_eq!(scenario.to_yaml().parse(), Ok(scenario));
    }

    #[test]
    fn a_printed_command_is_read_as_it_was(command in prop::sample::select(Vec::from_iter(Command::all())), words in vec(bytes(), 0..7), prompt in "(|h:1> )") {
        let name = command.name().split(' ').map(word);
        let Some(run) = Run::of(name.chain(words)) else { return Ok(()) };
        let scenario = Scenario { steps: vec![Step::Run(run.clone())], ..Scenario::default() };
        if run.subject().is_none() {
            prop_assert_eq!(scenario.to_yaml().parse(), Ok(scenario.clone()));
        }
        // In pasted text, what surrounds streams is a step only after one that it bears on.
        if !run.areas().is_empty() {
            return Ok(());
        }
        prop_assert_eq!(pasted::read(&format!("{prompt}{run}"), false).map(|read| read.scenario), Ok(scenario));
    }

    #[test]
    fn any_text_is_a_scenario_or_has_a_mistake_on_one_of_its_lines(text in "(steps:|run: |expect: |XLEN s|- |[\\[\\]{}&*a:'\"|>#$ ]|\n|\n  ){0,24}") {
        if let Err(mistake) = text.parse::<Scenario>() {
            prop_assert!((1..=text.split('\n').count() + 1).contains(&mistake.line));
        }
    }
}
