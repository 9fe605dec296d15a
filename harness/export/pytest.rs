//! Scripts as a module for pytest.

use itertools::Itertools;

use super::script::{Argument, Move, Part, Script, Source, escaped, indented};
use super::shape::Shape;

const INDENT: &str = "    ";

pub fn write(scripts: &[Script]) -> String {
    [include_str!("preludes/prelude.py").into()]
        .into_iter()
        .chain(scripts.iter().map(test))
        .join("\n\n")
}

fn test(script: &Script) -> String {
    let protocol = script.protocol as u8;
    let connections =
        script.clients().map(|client| format!("{client} = connect({protocol})\n")).join("");
    let head = format!("for _ in tries(TRIES, {}):", script.clients().join(", "));
    let body = script.comment("#") + &connections + &script.body(INDENT, [&head, ""], line);
    let name = script.name.replace('-', "_");
    format!("def test_{name}(connect: Connect) -> None:\n{}", indented(INDENT, &body))
}

fn line(step: &Move) -> String {
    match step {
        Move::Send(client, words) => format!("{client}.send({})", arguments(words)),
        Move::Pipeline(client, commands) => {
            format!(
                "{client}.pipeline({})",
                commands.iter().map(|words| format!("[{}]", arguments(words))).join(", ")
            )
        }
        Move::Check(from, Shape::Nil) => format!("assert {} is None", source(from)),
        Move::Check(from, due) => format!("assert {} == {}", source(from), shape(due)),
        Move::Keep(from, slot) => format!("{slot} = {}", source(from)),
        Move::Ignore(from) => source(from),
        Move::CheckAny(slots, rows) => {
            let rows =
                rows.iter().map(|row| format!("{INDENT}[{}],\n", row.iter().map(shape).join(", ")));
            format!("assert [{}] in [\n{}]", slots.iter().join(", "), String::from_iter(rows))
        }
        Move::CheckBlocked(client) => format!("assert {client}.is_blocked()"),
        Move::Drop(client) => format!("{client}.drop()"),
        Move::Sleep(ms) => format!("time.sleep({})", *ms as f64 / 1000.0),
    }
}

fn source(source: &Source) -> String {
    match source {
        Source::Call(client, words) => format!("{client}.call({})", arguments(words)),
        Source::Receive(client) => format!("{client}.receive()"),
        Source::Kept(slot) => slot.to_string(),
    }
}

fn arguments(words: &[Argument]) -> String {
    let argument = |word: &Argument| match &word[..] {
        [Part::Text(text)] if text.is_ascii() => format!("\"{}\"", escaped(text)),
        parts => parts.iter().map(part).join(" + "),
    };
    words.iter().map(argument).join(", ")
}

fn part(part: &Part) -> String {
    match part {
        Part::Text(text) => bytes(text),
        Part::Kept(slot) => slot.to_string(),
    }
}

fn bytes(text: &[u8]) -> String {
    format!("b\"{}\"", escaped(text))
}

fn shape(due: &Shape) -> String {
    match due {
        Shape::Text(text) => bytes(text),
        Shape::Int(value) => value.to_string(),
        Shape::Nil => "None".into(),
        Shape::Error(code) => format!("Error(\"{code}\")"),
        Shape::List(items) => format!("[{}]", items.iter().map(shape).join(", ")),
        Shape::Map(pairs) => {
            let mut pairs =
                pairs.iter().map(|(key, value)| format!("{}: {}", bytes(key), shape(value)));
            format!("{{{}}}", pairs.join(", "))
        }
        Shape::Between(low, high) => format!("between({low}, {high})"),
        Shape::Id => "ANY_ID".into(),
        Shape::Same(slot) => slot.to_string(),
        Shape::Help => "ANY_HELP".into(),
    }
}
