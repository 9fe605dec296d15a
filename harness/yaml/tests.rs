use proptest::prelude::*;

use super::restyle::{inline, restyled};
use super::*;

fn meaning(text: &str) -> String {
    inline(Document::parse(text).unwrap().root(), scalar)
}

fn refusal(text: &str) -> String {
    let read = Document::parse(text).and_then(|document| document.root().map("a map").map(drop));
    read.unwrap_err().to_string()
}

#[test]
fn a_node_knows_its_line_and_its_text() {
    let text = "\u{feff}é: 'it''s' # no\r\nb:\r\n- [ü, \"\\\"\"]  # no\r\n- |\r\n  x\r\n\r\nc:\r\n# no\r\nd: 1";
    let document = Document::parse(text).unwrap();
    let values = document.root().map("").unwrap().entries().map(|(.., value)| value);
    let leaves = values.flat_map(|value| value.items().map_or(vec![value], Iterator::collect));
    assert_eq!(
        Vec::from_iter(leaves.map(|node| (node.line(), &text[node.span()]))),
        [(1, "'it''s'"), (3, "[ü, \"\\\"\"]"), (4, "|\r\n  x"), (7, ""), (9, "1")]
    );
    assert_eq!(size_of::<document::Slot>(), 20);
}

#[test]
fn what_could_be_misread_is_refused() {
    assert_eq!(refusal("a: 1\nb: 2\na: 3\n"), "line 3: `a` is given twice");
    assert!(refusal("a: 1\n---\nb: 2\n").starts_with("line 2: a file holds one"));
    assert!(refusal("a: 1\n\0b: 2\n").starts_with("line 2: this is not valid YAML"));
    assert!(refusal("a: !x y\n").contains("`!x` as a tag"));
    assert!(refusal("a: &a [*a]\n").contains("inside itself"));
    let tower = String::from_iter((1..40).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)));
    assert!(refusal(&format!("a0: &a0 x\n{tower}")).contains("nest more than 32 deep"));
}

#[test]
fn plain_scalars_have_their_types() {
    let cases = [
        ("-9223372036854775808", Scalar::Int(i64::MIN)),
        ("9223372036854775808", Scalar::OtherNumber),
        ("0x1f", Scalar::Int(31)),
        ("1e3", Scalar::OtherNumber),
        ("010", Scalar::Text("010")),
        ("1-0", Scalar::Text("1-0")),
        ("inf", Scalar::Text("inf")),
        ("~", Scalar::Null),
    ];
    for (text, expected) in cases {
        assert_eq!(Scalar::of_plain(text), expected);
    }
}

#[test]
fn restyling_keeps_comments_and_writes_aliases_out() {
    let text = "# one\n{list: [&x {a: '#no', b: [1, '2']}, # two\n *x]} # three";
    let item = "  - a: '#no'\n    b: [1, '2']\n";
    let expected = format!("# one\nlist:\n{item}{item}# two\n# three\n");
    assert_eq!(restyled(&Document::parse(text).unwrap()), expected);
}

proptest! {
    #![proptest_config(crate::laws(5000))]

    #[test]
    fn a_string_survives_being_written(text in "([-?:, #'\"\\[{&*!|>%@`.~\\\\\n\t01xe]|null|\\PC|\u{85}|\u{feff}){0,5}") {
        let written = format!("- {}\n- {}\n", scalar(&text), double_quoted(&text));
        let document = Document::parse(&written).unwrap();
        let read = Vec::from_iter(document.root().items().unwrap().map(Node::scalar));
        prop_assert_eq!(read, [Some(Scalar::Text(&text)); 2]);
    }

    #[test]
    fn restyling_keeps_the_meaning(text in "(a: |b:|- |é|1|, |[\\[\\]{}'\"|>]| #c|&x |\\*x|\n|\n  |\r\n){0,12}") {
        if let Ok(document) = Document::parse(&text) {
            prop_assert_eq!(meaning(&restyled(&document)), meaning(&text));
        }
    }
}
