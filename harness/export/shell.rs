//! Scripts as a Bash script that drives redis-cli, and compares the JSON that it prints.

use itertools::Itertools;

use super::script::{Argument, Move, Part, Script, Source, indented};
use super::shape::{Shape, Slot};
use crate::text::{escape, quote};

const INDENT: &str = "  ";

pub fn write(scripts: &[Script]) -> String {
    let tests = scripts.iter().map(test).chain(["exit $((failures > 0))\n".into()]);
    [include_str!("preludes/prelude.sh").into()].into_iter().chain(tests).join("\n")
}

fn test(script: &Script) -> String {
    let head = format!("for ((try = 0; try < TRIES; try++)); do\n{INDENT}renew \"$try\"");
    let body = indented(INDENT, &script.body(INDENT, [&head, "done\n"], line));
    let (name, protocol) = (script.name.replace('-', "_"), script.protocol as u8);
    format!("{}test_{name}() {{\n{body}}}\nrun test_{name} {protocol}\n", script.comment("#"))
}

fn line(step: &Move) -> String {
    match step {
        Move::Send(client, words) => format!("send {client} {}", command(words)),
        Move::Pipeline(..) => unreachable!("a pipeline is refused for redis-cli"),
        Move::Check(from, due) => format!("{}; expect {}", source(from), pattern(due)),
        Move::Keep(from, slot) => format!("{}; {slot}=$reply", source(from)),
        Move::Ignore(from) => source(from),
        Move::CheckAny(slots, rows) => {
            let rows = rows
                .iter()
                .map(|row| format!("matches {} ||\n{INDENT}", pattern(&Shape::List(row.clone()))));
            let replies = slots.iter().map(|slot| format!("${slot}")).join(",");
            format!(
                "reply=\"[{replies}]\"\n{}fail \"no order gives $reply\"",
                String::from_iter(rows)
            )
        }
        Move::CheckBlocked(client) => format!("expect_blocked {client}"),
        Move::Drop(client) => format!("drop {client}"),
        Move::Sleep(ms) => format!("sleep {}", *ms as f64 / 1000.0),
    }
}

fn source(source: &Source) -> String {
    match source {
        Source::Call(client, words) => format!("call {client} {}", command(words)),
        Source::Receive(client) => format!("receive {client}"),
        Source::Kept(slot) => format!("reply=${slot}"),
    }
}

/// Words for the shell, which are built up from text and variables.
struct Words(Vec<String>);

impl Words {
    fn new() -> Words {
        Words(vec![String::new()])
    }

    /// The word so far, which lacks its outer single quotes.
    fn last(&mut self) -> &mut String {
        self.0.last_mut().expect("there is always a word")
    }

    fn text(&mut self, text: &str) {
        self.last().push_str(&text.replace('\'', r"'\''"));
    }

    /// A kept ID, without the quotes that it has in JSON.
    fn id(&mut self, slot: Slot) {
        self.last().push_str(&format!("'\"${{{slot}:1:-1}}\"'"));
    }

    fn hole(&mut self, kind: &str) {
        self.0.extend([kind.into(), String::new()]);
    }

    fn finish(self) -> String {
        self.0.iter().map(|word| format!("'{word}'")).join(" ")
    }
}

/// One line for redis-cli.
fn command(words: &[Argument]) -> String {
    let mut line = Words::new();
    for (index, word) in words.iter().enumerate() {
        line.text(if index == 0 { "" } else { " " });
        if let [Part::Text(text)] = &word[..] {
            line.text(&quote(text));
            continue;
        }
        line.text("\"");
        word.iter().for_each(|part| match part {
            Part::Text(text) => line.text(&escape(text)),
            Part::Kept(slot) => line.id(*slot),
        });
        line.text("\"");
    }
    line.finish()
}

/// Text and holes in turn.
fn pattern(due: &Shape) -> String {
    let mut words = Words::new();
    add(due, &mut words);
    words.finish()
}

fn add(due: &Shape, words: &mut Words) {
    match due {
        Shape::Text(text) => words.text(&json(text)),
        Shape::Int(value) => words.text(&value.to_string()),
        Shape::Nil => words.text("null"),
        Shape::Error(code) => {
            words.text(&format!("error:\"{code}"));
            words.hole("text");
        }
        Shape::List(items) => {
            words.text("[");
            for (index, item) in items.iter().enumerate() {
                words.text(if index == 0 { "" } else { "," });
                add(item, words);
            }
            words.text("]");
        }
        Shape::Map(pairs) => {
            words.text("{");
            for (index, (key, value)) in pairs.iter().enumerate() {
                words.text(&format!("{}{}:", if index == 0 { "" } else { "," }, json(key)));
                add(value, words);
            }
            words.text("}");
        }
        Shape::Between(low, high) => words.hole(&format!("{low}..{high}")),
        Shape::Id => words.hole("id"),
        Shape::Same(slot) => {
            words.text("\"");
            words.id(*slot);
            words.text("\"");
        }
        Shape::Help => words.hole("help"),
    }
}

/// A string as `--quoted-json` prints it: with the escapes of redis-cli, and each backslash doubled.
fn json(text: &[u8]) -> String {
    let one = |&byte: &u8| match byte {
        7 => r"\a".into(),
        8 => r"\b".into(),
        _ => escape(&[byte]),
    };
    format!("\"{}\"", String::from_iter(text.iter().map(one)).replace('\\', r"\\"))
}
