//! `expect`: a reply that a scenario pins, on top of what the model says.

use itertools::Itertools;
use streamcheck_model::{Bytes, Reply};

use super::word::{Bindings, Name, Piece, Word, split};
use crate::text::{has_placeholder, printable, quote};
use crate::yaml::{Mistake, Node, Scalar, double_quoted};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pin {
    Int(i64),
    Text(Word),
    List(Vec<Pin>),
    Nil,
    /// An error that starts with these words.
    Error(String),
    Any,
}

impl Pin {
    /// One pin serves both protocols: a map matches a flat list, and a list of pairs.
    pub fn admits(&self, reply: &Reply, bindings: &Bindings) -> bool {
        let all = |pins: &[Pin], items: &[Reply]| {
            pins.len() == items.len()
                && pins.iter().zip(items).all(|(pin, item)| pin.admits(item, bindings))
        };
        match (self, reply) {
            (Pin::Any, _) => true,
            (Pin::Nil, _) => reply.is_nil(),
            (Pin::Int(value), _) => reply.int() == Some(*value),
            (Pin::Text(word), _) => reply.text() == Some(&word.resolve(bindings)),
            (Pin::Error(start), Reply::Error(text)) => {
                let without_code = text.splitn(2, |&byte| byte == b' ').nth(1).unwrap_or_default();
                [text, without_code]
                    .iter()
                    .filter_map(|text| text.strip_prefix(start.as_bytes()))
                    .any(|rest| !rest.first().is_some_and(u8::is_ascii_alphanumeric))
            }
            (Pin::List(pins), Reply::Array(items)) => all(pins, items),
            (Pin::List(pins), Reply::Map(items)) if pins.len() * 2 == items.len() => {
                let mut pairs = pins.iter().zip(items.chunks(2));
                pairs.all(|(pin, pair)| matches!(pin, Pin::List(pins) if all(pins, pair)))
            }
            (Pin::List(pins), Reply::Map(items)) => all(pins, items),
            _ => false,
        }
    }

    pub fn variables(&self) -> Vec<&Name> {
        match self {
            Pin::Text(word) => word.variables().collect(),
            Pin::List(pins) => pins.iter().flat_map(Pin::variables).collect(),
            _ => Vec::new(),
        }
    }

    pub fn from_node(node: Node) -> Result<Pin, Mistake> {
        const FORMS: &str = "an integer, a string, a list, null, {error: CODE}, {quoted: WORD} or \
            {any: true} for `expect`; put quotes around a value that is meant as a string";
        let refusal = || node.mistake(format!("expected {FORMS}"));
        let here = |cause: String| node.mistake(cause);
        if let Some(items) = node.items() {
            return items.map(Pin::from_node).try_collect().map(Pin::List);
        }
        match node.scalar() {
            Some(Scalar::Null) => return Ok(Pin::Nil),
            Some(Scalar::Int(number)) => return Ok(Pin::Int(number)),
            Some(Scalar::Text(text)) => return Word::unquoted(text).map(Pin::Text).map_err(here),
            _ => {}
        }
        let (form, _, value) = node.map(FORMS)?.entries().exactly_one().map_err(|_| refusal())?;
        match (form, value.scalar()) {
            ("any", Some(Scalar::Bool(true))) => Ok(Pin::Any),
            ("error", Some(Scalar::Text(start))) if !start.is_empty() => {
                Ok(Pin::Error(start.into()))
            }
            ("quoted", Some(Scalar::Text(word))) => {
                let words = split(word, true).map_err(here)?;
                words.into_iter().exactly_one().map(Pin::Text).map_err(|_| refusal())
            }
            _ => Err(refusal()),
        }
    }

    /// The pin on one line of YAML.
    pub fn to_yaml(&self) -> String {
        let is_prose = |text: &Bytes| {
            !has_placeholder(text) && str::from_utf8(text).is_ok_and(|text| printable(text) == text)
        };
        match self {
            Pin::Int(value) => value.to_string(),
            Pin::Nil => "null".into(),
            Pin::Any => "{any: true}".into(),
            Pin::Error(start) => {
                format!(
                    "{{error: {}}}",
                    if is_bare(start) { start.clone() } else { double_quoted(start) }
                )
            }
            Pin::List(pins) => format!("[{}]", pins.iter().map(Pin::to_yaml).format(", ")),
            Pin::Text(Word::Text(text)) if is_bare(&quote(text)) => quote(text),
            Pin::Text(Word::Text(text)) if is_prose(text) => {
                double_quoted(&String::from_utf8_lossy(text))
            }
            Pin::Text(word @ Word::Template(pieces))
                if matches!(pieces[..], [Piece::Variable(_)]) =>
            {
                double_quoted(&word.to_string())
            }
            Pin::Text(word) => format!("{{quoted: {}}}", double_quoted(&word.to_string())),
        }
    }
}

/// Whether YAML reads the text as a string without quotes, even inside a list.
fn is_bare(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && Scalar::of_plain(text) == Scalar::Text(text)
}
