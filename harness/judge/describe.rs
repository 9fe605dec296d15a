//! Saying how a reply differs from what was expected.

use itertools::Itertools;
use streamcheck_model::{Expected, Protocol, Reply, Span};

use super::mismatch::Mismatch;
use crate::text::{quote, show, show_items};

/// Tells a wrong value from a right one in the wrong type, which is no sign of wrong state.
pub fn mismatch(expected: &Expected, actual: &Reply, protocol: Protocol) -> Mismatch {
    let own_length = match expected {
        Expected::List(items) => Some(items.len()),
        Expected::NilArray => Some(0),
        _ => None,
    };
    let length = matches!(actual, Reply::Array(_) | Reply::Map(_)).then(|| actual.items().len());
    let own = expected.to_reply(Protocol::Resp2);
    match (own_length, length) {
        (Some(own), Some(length)) if own < length => Mismatch::TooMany,
        (Some(own), Some(length)) if own > length => Mismatch::TooFew,
        _ if actual.is_nil() && !own.items().is_empty() => Mismatch::TooFew,
        _ if own.is_nil() || actual.is_nil() => {
            let is_nothing = |reply: &Reply| {
                reply.is_nil()
                    || matches!(reply, Reply::Array(items) | Reply::Map(items) if items.is_empty())
            };
            if is_nothing(&own) && is_nothing(actual) {
                of_type(expected, actual, protocol)
            } else {
                Mismatch::Wrong
            }
        }
        _ if matches!(expected, Expected::Row(_) | Expected::Record(_)) => {
            of_type(expected, actual, protocol)
        }
        _ if matches!(expected, Expected::Fields(_))
            && actual.items().iter().any(|item| shape(item) != "string") =>
        {
            of_type(expected, actual, protocol)
        }
        _ if matches!(actual, Reply::Other(b':', _)) => Mismatch::Wrong,
        _ if std::mem::discriminant(&own) == std::mem::discriminant(actual) => Mismatch::Wrong,
        _ => of_type(expected, actual, protocol),
    }
}

/// Names the two types; for the fields of an entry, those of the first that differs.
pub fn of_type(expected: &Expected, actual: &Reply, protocol: Protocol) -> Mismatch {
    let own = expected.to_reply(protocol);
    let cells = if let Expected::Fields(_) = expected { own.items() } else { &[] };
    let inner = cells.iter().zip(actual.items()).find(|(own, item)| shape(own) != shape(item));
    let (own, actual) = inner.unwrap_or((&own, actual));
    Mismatch::Type { due: shape(own).into(), given: shape(actual).into() }
}

fn shape(reply: &Reply) -> &'static str {
    match reply {
        Reply::Status(_) => "status",
        Reply::Error(_) => "error",
        Reply::Int(_) => "integer",
        Reply::Bulk(_) => "string",
        Reply::NilBulk => "nil string",
        Reply::NilArray => "nil array",
        Reply::Null => "null",
        Reply::Array(_) => "array",
        Reply::Map(_) => "map",
        Reply::Other(..) => "other",
    }
}

/// The start of an error, up to where it begins to quote the command.
pub fn stem(error: &[u8]) -> String {
    let is_prose = |byte: &&u8| byte.is_ascii_alphabetic() || b" ,:-_".contains(byte);
    let prose = Vec::from_iter(error.iter().take_while(is_prose).copied());
    String::from_utf8_lossy(&prose).split_whitespace().take(10).join(" ")
}

/// An expected reply on one line, as `show` writes replies, with its holes marked.
pub fn show_expected(expected: &Expected, protocol: Protocol) -> String {
    let inner = |expected: &Expected| show_expected(expected, protocol);
    let (open, close) = if protocol == Protocol::Resp3 { ("{", "}") } else { ("[", "]") };
    match expected {
        Expected::Time(span) if span.high > Span::ANY.high / 2 => "(any time)".into(),
        Expected::Time(span) if !span.is_exact() => format!("({} to {})", span.low, span.high),
        Expected::AnySize(_) => "(any count)".into(),
        Expected::Help(_) => "[lines of help]".into(),
        Expected::List(items) => format!("[{}]", show_items(items.iter().map(inner))),
        Expected::Row(cells) => {
            format!("[{}]", show_items(cells.iter().map(|cell| inner(&cell.1))))
        }
        Expected::Record(fields) => {
            format!(
                "{open}{}{close}",
                show_items(fields.iter().map(|(name, value)| format!("{name} {}", inner(value))))
            )
        }
        Expected::ByKey(keys) => {
            let pairs =
                keys.iter().map(|(key, entries)| format!("{} {}", quote(key), inner(entries)));
            let pairs = pairs
                .map(|pair| if protocol == Protocol::Resp3 { pair } else { format!("[{pair}]") });
            format!("{open}{}{close}", show_items(pairs))
        }
        _ => show(&expected.to_reply(protocol)),
    }
}
