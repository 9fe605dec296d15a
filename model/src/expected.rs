//! What a server must reply: exact values, with holes where servers have latitude.

use crate::{Bytes, Error, Fields, Id, Protocol, Reply, Span, word};

/// The model's reply, in a form that is the same for both protocols.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expected {
    /// A status line.
    Status(&'static str),
    /// An error.
    Error(Error),
    /// An integer.
    Int(i64),
    /// A time: any integer within the bounds.
    Time(Span),
    /// Any integer that is not negative. The value is what the model would answer itself.
    AnySize(i64),
    /// Lines of help, in any words.
    Help(&'static [&'static str]),
    /// A string.
    Bulk(Bytes),
    /// An entry ID.
    Id(Id),
    /// A nil that RESP2 writes as a string.
    NilBulk,
    /// A nil that RESP2 writes as an array.
    NilArray,
    /// The fields and values of an entry, in turn.
    Fields(Fields),
    /// An array of like things.
    List(Vec<Expected>),
    /// An array whose positions have meanings. The names are not sent.
    Row(Vec<(&'static str, Expected)>),
    /// Names and values: a flat array in RESP2, a map in RESP3.
    Record(Vec<(&'static str, Expected)>),
    /// Entries by key: an array of pairs in RESP2, a map in RESP3.
    ByKey(Vec<(Bytes, Expected)>),
}

impl Expected {
    pub(crate) const OK: Expected = Expected::Status("OK");

    pub(crate) fn count(count: usize) -> Expected {
        Expected::Int(count as i64)
    }

    pub(crate) fn flag(flag: bool) -> Expected {
        Expected::Int(flag.into())
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Expected>) -> Expected {
        Expected::List(items.into_iter().collect())
    }

    pub(crate) fn entry((id, fields): (Id, &Fields)) -> Expected {
        Expected::Row(vec![("id", Expected::Id(id)), ("fields", Expected::Fields(fields.clone()))])
    }

    /// One reply that meets this expectation.
    pub fn to_reply(&self, protocol: Protocol) -> Reply {
        let resp3 = protocol == Protocol::Resp3;
        let inner = |expected: &Expected| expected.to_reply(protocol);
        match self {
            Expected::Status(text) => Reply::Status(word(text)),
            Expected::Error(error) => Reply::Error(error.text().into()),
            Expected::Int(value) | Expected::AnySize(value) => Reply::Int(*value),
            Expected::Time(span) => Reply::Int(0.clamp(span.low, span.high)),
            Expected::Help(lines) => Reply::Array(lines.iter().map(Reply::status).collect()),
            Expected::Bulk(text) => Reply::Bulk(text.clone()),
            Expected::Id(id) => Reply::Bulk(id.to_bytes()),
            Expected::NilBulk | Expected::NilArray if resp3 => Reply::Null,
            Expected::NilBulk => Reply::NilBulk,
            Expected::NilArray => Reply::NilArray,
            Expected::Fields(fields) => {
                Reply::Array(fields.iter().cloned().map(Reply::Bulk).collect())
            }
            Expected::List(items) => Reply::Array(items.iter().map(inner).collect()),
            Expected::Row(cells) => Reply::Array(cells.iter().map(|cell| inner(&cell.1)).collect()),
            Expected::Record(fields) => {
                let pairs = fields.iter().map(|(name, value)| [Reply::bulk(name), inner(value)]);
                let flat = pairs.flatten().collect();
                if resp3 { Reply::Map(flat) } else { Reply::Array(flat) }
            }
            Expected::ByKey(keys) => {
                let pairs = keys.iter().map(|(key, value)| [Reply::bulk(key), inner(value)]);
                match protocol {
                    Protocol::Resp2 => {
                        Reply::Array(pairs.map(|p| Reply::Array(p.into())).collect())
                    }
                    Protocol::Resp3 => Reply::Map(pairs.flatten().collect()),
                }
            }
        }
    }
}
