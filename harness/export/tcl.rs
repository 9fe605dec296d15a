//! Scripts as a unit of the Tcl suite that Redis and Valkey keep.

use itertools::Itertools;
use streamcheck_model::Protocol;

use super::script::{Argument, Move, Part, Script, Source, indented};
use super::shape::Shape;

const INDENT: &str = "    ";

pub fn write(scripts: &[Script]) -> String {
    let (head, helpers) =
        include_str!("preludes/prelude.tcl").split_once("\n\n").unwrap_or_default();
    let helpers = if scripts.iter().all(is_plain) { String::new() } else { format!("{helpers}\n") };
    let tests = scripts.iter().map(|script| indented(INDENT, &test(script))).join("\n");
    format!("{head}\n\n{helpers}start_server {{tags {{\"stream\"}}}} {{\n{tests}}}\n")
}

/// Whether the suite's own client will do, and be left as it was.
fn is_plain(script: &Script) -> bool {
    let is_simple =
        |step: &Move| !matches!(step, Move::Send(..) | Move::Pipeline(..) | Move::Drop(_));
    let may_block = |step: &Move| {
        let Move::Check(Source::Call(_, words), _) = step else { return false };
        words
            .iter()
            .flatten()
            .any(|part| matches!(part, Part::Text(text) if text.eq_ignore_ascii_case(b"BLOCK")))
    };
    (script.clients, script.protocol, script.tries) == (1, Protocol::Resp2, None)
        && script.moves.iter().all(|step| is_simple(step) && !may_block(step))
}

fn test(script: &Script) -> String {
    let writer = Writer { is_plain: is_plain(script) };
    let head = format!("for {{set try 0}} {{$try < TRIES}} {{incr try}} {{\n{INDENT}sc_renew $try");
    let mut body = script.body(INDENT, [&head, "}\n"], |step| writer.line(step));
    if !writer.is_plain {
        body = format!("sc_start {}\n{body}sc_drop_all\n", script.protocol as u8);
    }
    format!("{}test {{{}}} {{\n{}}}\n", script.comment("#"), script.name, indented(INDENT, &body))
}

struct Writer {
    is_plain: bool,
}

impl Writer {
    fn line(&self, step: &Move) -> String {
        match step {
            Move::Send(client, words) => format!("sc_send {client} {}", arguments(words)),
            Move::Pipeline(client, commands) => {
                format!(
                    "sc_pipeline {client} {}",
                    commands.iter().map(|words| format!("[list {}]", arguments(words))).join(" ")
                )
            }
            Move::Check(Source::Kept(slot), due) => {
                format!("assert {{{}}}", conditions(&slot.to_string(), due).join(" && "))
            }
            Move::Check(from, due) => match first_error(due) {
                Some(code) => format!("assert_error {{{code} *}} {{{}}}", self.source(from)),
                None if !has_holes(due) => {
                    format!("assert_equal [{}] {}", self.source(from), value("", due, &[]))
                }
                None => {
                    let checks =
                        conditions("reply", due).into_iter().map(|it| format!("\nassert {{{it}}}"));
                    format!("set reply [{}]{}", self.source(from), String::from_iter(checks))
                }
            },
            Move::Keep(from, slot) => format!("catch {{{}}} {slot}", self.source(from)),
            Move::Ignore(from) => format!("catch {{{}}}", self.source(from)),
            Move::CheckAny(slots, rows) => {
                let row = |row: &Vec<Shape>| {
                    slots
                        .iter()
                        .zip(row)
                        .flat_map(|(slot, due)| conditions(&slot.to_string(), due))
                        .join(" && ")
                };
                format!(
                    "assert {{\n{INDENT}({})\n}}",
                    rows.iter().map(row).join(&format!(") ||\n{INDENT}("))
                )
            }
            Move::CheckBlocked(client) => format!("sc_assert_blocked {client}"),
            Move::Drop(client) => format!("sc_drop {client}"),
            Move::Sleep(ms) => format!("after {ms}"),
        }
    }

    fn source(&self, source: &Source) -> String {
        match source {
            Source::Call(_, words) if self.is_plain => format!("r {}", arguments(words)),
            Source::Call(client, words) => format!("sc_call {client} {}", arguments(words)),
            Source::Receive(client) => format!("sc_receive {client}"),
            Source::Kept(slot) => format!("set {slot}"),
        }
    }
}

/// The suite's client raises the first error in a reply, and drops the rest.
fn first_error(due: &Shape) -> Option<&str> {
    due.walk()
        .into_iter()
        .find_map(|(_, shape)| if let Shape::Error(code) = shape { Some(&**code) } else { None })
}

fn has_holes(due: &Shape) -> bool {
    due.walk()
        .iter()
        .any(|(_, shape)| matches!(shape, Shape::Between(..) | Shape::Id | Shape::Help))
}

/// What must hold of a variable: first of all but its holes, then of each hole.
fn conditions(variable: &str, due: &Shape) -> Vec<String> {
    if let Some(code) = first_error(due) {
        return vec![format!("[string match {{{code} *}} ${variable}]")];
    }
    let holes = due.walk().into_iter().filter_map(|(path, shape)| {
        let part = part_of(variable, &path);
        match shape {
            Shape::Between(low, high) => Some(format!("{part} >= {low} && {part} <= {high}")),
            Shape::Id => Some(format!("[regexp {{^[0-9]+-[0-9]+$}} {part}]")),
            Shape::Help => Some(format!("[llength {part}] > 0")),
            _ => None,
        }
    });
    let whole = match value(variable, due, &[]) {
        same if same == part_of(variable, &[]) => None,
        // In an expression, a bare word is no string.
        bare if !bare.starts_with(['[', '{', '"', '$']) => {
            Some(format!("${variable} eq {{{bare}}}"))
        }
        other => Some(format!("${variable} eq {other}")),
    };
    whole.into_iter().chain(holes).collect()
}

fn part_of(variable: &str, path: &[usize]) -> String {
    if path.is_empty() {
        format!("${variable}")
    } else {
        format!("[lindex ${variable} {}]", path.iter().join(" "))
    }
}

/// The expected value as one word. Its holes are filled from the variable itself.
fn value(variable: &str, due: &Shape, path: &[usize]) -> String {
    let list = |items: Vec<Shape>| {
        let items = items
            .iter()
            .enumerate()
            .map(|(index, item)| value(variable, item, &[path, &[index]].concat()));
        let items = items.collect_vec();
        // Braces give the same string as `list` only if nothing within needs quoting.
        let is_literal = items.iter().all(|item| !item.contains(['[', '"', '$']));
        let [open, close] = if is_literal { ["{", "}"] } else { ["[list ", "]"] };
        format!("{open}{}{close}", items.join(" "))
    };
    match due {
        Shape::Text(text) => word(&[Part::Text(text.clone())]),
        Shape::Int(number) => number.to_string(),
        Shape::Nil => "{}".into(),
        // The list of one plain word is that word.
        Shape::List(items) if matches!(items[..], [Shape::Text(_) | Shape::Int(_)]) => {
            format!("[list {}]", value(variable, &items[0], path))
        }
        Shape::List(items) => list(items.clone()),
        Shape::Map(pairs) => list(
            pairs.iter().flat_map(|(key, item)| [Shape::Text(key.clone()), item.clone()]).collect(),
        ),
        Shape::Same(slot) => format!("${slot}"),
        Shape::Between(..) | Shape::Id | Shape::Help | Shape::Error(_) => part_of(variable, path),
    }
}

fn arguments(words: &[Argument]) -> String {
    words.iter().map(|argument| word(argument)).join(" ")
}

/// A word in which nothing is substituted but the kept IDs, and no brace is left.
fn word(parts: &[Part]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-+*>~=(:._".contains(byte);
    let escaped = |byte: &u8| {
        if is_plain(byte) || *byte == b' ' {
            char::from(*byte).into()
        } else {
            format!("\\u{byte:04x}")
        }
    };
    let part = |part: &Part| match part {
        Part::Text(text) => text.iter().map(escaped).collect(),
        Part::Kept(slot) => format!("${{{slot}}}"),
    };
    match parts {
        [Part::Text(text)] if *text == b"$" => "\"\\$\"".into(),
        [Part::Text(text)] if !text.is_empty() && text.iter().all(is_plain) => part(&parts[0]),
        _ => format!("\"{}\"", parts.iter().map(part).join("")),
    }
}
