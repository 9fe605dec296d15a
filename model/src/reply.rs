//! Replies as they appear on the wire.

use crate::Bytes;

/// A version of the Redis serialization protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    /// What a connection speaks until it says `HELLO 3`.
    #[default]
    Resp2 = 2,
    /// Adds maps, and has one nil.
    Resp3 = 3,
}

/// One reply. Nothing that a client could tell apart is merged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reply {
    /// `+OK`
    Status(Bytes),
    /// `-CODE text`
    Error(Bytes),
    /// `:1`
    Int(i64),
    /// A binary-safe string.
    Bulk(Bytes),
    /// `$-1`
    NilBulk,
    /// `*-1`
    NilArray,
    /// `_`, the nil of RESP3.
    Null,
    /// A list of replies.
    Array(Vec<Reply>),
    /// A RESP3 map, as keys and values in turn.
    Map(Vec<Reply>),
    /// A RESP3 type that no stream command uses: its marker byte and its contents.
    Other(u8, Box<Reply>),
}

impl Reply {
    /// A bulk string.
    pub fn bulk(text: impl AsRef<[u8]>) -> Reply {
        Reply::Bulk(text.as_ref().into())
    }

    /// A status line.
    pub fn status(text: impl AsRef<[u8]>) -> Reply {
        Reply::Status(text.as_ref().into())
    }

    /// An error, starting with its code.
    pub fn error(text: impl AsRef<[u8]>) -> Reply {
        Reply::Error(text.as_ref().into())
    }

    /// Whether this is any of the three nils.
    pub fn is_nil(&self) -> bool {
        matches!(self, Reply::NilBulk | Reply::NilArray | Reply::Null)
    }

    /// The text of a bulk string or a status line.
    pub fn text(&self) -> Option<&Bytes> {
        match self {
            Reply::Bulk(text) | Reply::Status(text) => Some(text),
            _ => None,
        }
    }

    /// The value of an integer.
    pub fn int(&self) -> Option<i64> {
        if let Reply::Int(value) = self { Some(*value) } else { None }
    }

    /// The elements of an array or map; none for other replies.
    pub fn items(&self) -> &[Reply] {
        match self {
            Reply::Array(items) | Reply::Map(items) => items,
            _ => &[],
        }
    }

    /// The value called `name` in a map, or in an array of names and values.
    pub fn field(&self, name: &str) -> Option<&Reply> {
        let is_named = |pair: &&[Reply]| pair[0].text().is_some_and(|text| text == name.as_bytes());
        self.items().chunks_exact(2).find(is_named).map(|pair| &pair[1])
    }
}
