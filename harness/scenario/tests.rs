use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use streamcheck_model::{Bytes, word};

use super::*;

/// Bytes that mean something to YAML, to a shell or to the splitter, among others.
fn bytes() -> impl Strategy<Value = Bytes> {
    let special = prop::sample::select(&b" \"'\\${}#:-[]*&!|>\n\r\t\0\x1b\x85\xa0\xc2\xffa0"[..]);
    let lookalike = prop::sample::select(
        &["null", "~", "true", "1", "1e3", "0x1", "1-0", "${a}", "é", "\u{2028}"][..],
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

proptest! {
    #![proptest_config(crate::laws(2000))]

    #[test]
    fn a_scenario_survives_its_file(words in vec(bytes(), 0..5), pin in prop::option::of(pin()), about in any::<String>(), ms in -99_999_999i64..99_999_999) {
        let run = Run { expect: pin.map(Arc::new), ..Run::of([word("XADD")].into_iter().chain(words)).unwrap() };
        let scenario = Scenario { about: Some(about), steps: vec![Step::Run(run), Step::Advance(ms)], ..Scenario::default() };
        prop_assert_eq!(scenario.to_yaml().parse(), Ok(scenario));
    }

    #[test]
    fn any_text_is_a_scenario_or_has_a_mistake_on_one_of_its_lines(text in "(steps:|run: |expect: |XLEN s|- |[\\[\\]{}&*a:'\"|>#$ ]|\n|\n  ){0,24}") {
        if let Err(mistake) = text.parse::<Scenario>() {
            prop_assert!((1..=text.split('\n').count() + 1).contains(&mistake.line));
        }
    }
}
