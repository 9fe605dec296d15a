//! Scripts as a test file for Go.

use itertools::Itertools;

use super::script::{Argument, Move, Part, Script, Source, escaped, indented};
use super::shape::Shape;

pub fn write(scripts: &[Script]) -> String {
    [include_str!("preludes/prelude.go").into()]
        .into_iter()
        .chain(scripts.iter().map(test))
        .join("\n")
}

fn test(script: &Script) -> String {
    let protocol = script.protocol as u8;
    let connections =
        script.clients().map(|client| format!("{client} := connect(t, {protocol})\n")).join("");
    let head = format!(
        "for try := 0; try < TRIES; try++ {{\n\trenew(try, {})",
        script.clients().join(", ")
    );
    let body = connections + &script.body("\t", [&head, "}\n"], line);
    // Dropping the dashes could give two tests one name.
    let name = script.name.replace('-', "_");
    format!(
        "{}func Test_{name}(t *testing.T) {{\n{}}}\n",
        script.comment("//"),
        indented("\t", &body)
    )
}

fn line(step: &Move) -> String {
    match step {
        Move::Send(client, words) => format!("{client}.send({})", arguments(words)),
        Move::Pipeline(client, commands) => {
            format!(
                "{client}.pipeline({})",
                commands.iter().map(|words| format!("list{{{}}}", arguments(words))).join(", ")
            )
        }
        Move::Check(from, due) => format!("expect(t, {}, {})", source(from), shape(due)),
        Move::Keep(from, slot) => format!("{slot} := {}", source(from)),
        Move::Ignore(from) => source(from),
        Move::CheckAny(slots, rows) => {
            let rows =
                rows.iter().map(|row| format!("\tlist{{{}}},\n", row.iter().map(shape).join(", ")));
            format!("expect(t, list{{{}}},\n{})", slots.iter().join(", "), String::from_iter(rows))
        }
        Move::CheckBlocked(client) => format!("{client}.expectBlocked()"),
        Move::Drop(client) => format!("{client}.drop()"),
        Move::Sleep(ms) => format!("time.Sleep({ms} * time.Millisecond)"),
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
    let part = |part: &Part| match part {
        Part::Text(text) => string(text),
        Part::Kept(slot) => format!("{slot}.(string)"),
    };
    words.iter().map(|word| word.iter().map(part).join("+")).join(", ")
}

fn string(text: &[u8]) -> String {
    format!("\"{}\"", escaped(text))
}

fn shape(due: &Shape) -> String {
    match due {
        Shape::Text(text) => string(text),
        Shape::Int(value) => value.to_string(),
        Shape::Nil => "nil".into(),
        Shape::Error(code) => format!("errorCode(\"{code}\")"),
        Shape::List(items) => format!("list{{{}}}", items.iter().map(shape).join(", ")),
        Shape::Map(pairs) => {
            // Go refuses a literal that repeats a key, and a read may name a stream twice.
            let pairs = pairs.iter().rev().unique_by(|pair| &pair.0).collect_vec();
            let mut pairs =
                pairs.iter().rev().map(|(key, value)| format!("{}: {}", string(key), shape(value)));
            format!("dict{{{}}}", pairs.join(", "))
        }
        Shape::Between(low, high) => format!("between{{{low}, {high}}}"),
        Shape::Id => "anyID".into(),
        Shape::Same(slot) => slot.to_string(),
        Shape::Help => "anyHelp{}".into(),
    }
}
