//! What a server holds: keys, streams, groups and pending rows.

mod group;
mod idempotency;
mod nodes;
mod stream;
mod watch;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Result, WRONG_TYPE};
use crate::{Bytes, Span};

pub use group::{Consumer, Group, Pending};
pub(crate) use idempotency::{Age, Idempotency, Token};
pub(crate) use nodes::Node;
pub use nodes::NodeLimits;
pub(crate) use stream::Entries;
pub use stream::{Fields, Stream};
pub(crate) use watch::Watch;

/// What a key holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A stream. Copies of a keyspace share it until one of them changes it.
    Stream(Arc<Stream>),
    /// A string. The model needs it only as the wrong type, so its contents are not kept.
    String,
}

/// What a key holds, and when it expires.
pub(crate) type Held = (Value, Option<Span>);

/// Every key of the database in use, which is database 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Keyspace {
    pub(crate) values: BTreeMap<Bytes, Value>,
    /// When each key that has a time to live expires.
    pub(crate) deadlines: BTreeMap<Bytes, Span>,
    /// The other databases, which only MOVE, COPY and SWAPDB reach.
    pub(crate) others: BTreeMap<i64, Keyspace>,
}

impl Keyspace {
    /// The keys and their values, in byte order.
    pub fn iter(&self) -> impl Iterator<Item = (&Bytes, &Value)> {
        self.values.iter()
    }

    /// The stream at `key`, if the key holds one.
    pub fn get(&self, key: &[u8]) -> Option<&Stream> {
        match self.values.get(key) {
            Some(Value::Stream(stream)) => Some(stream),
            _ => None,
        }
    }

    /// The keys that have a time to live, each with the time on the clock at which that ends.
    pub fn deadlines(&self) -> &BTreeMap<Bytes, Span> {
        &self.deadlines
    }

    /// The stream that a command names: none if the key is missing, an error if it is no stream.
    pub(crate) fn view(&self, key: &[u8]) -> Result<Option<&Stream>> {
        match self.values.get(key) {
            Some(Value::Stream(stream)) => Ok(Some(stream)),
            Some(Value::String) => Err(WRONG_TYPE.into()),
            None => Ok(None),
        }
    }

    /// The same, to be changed.
    pub(crate) fn stream(&mut self, key: &[u8]) -> Result<Option<&mut Stream>> {
        match self.values.get_mut(key) {
            Some(Value::Stream(stream)) => Ok(Some(Arc::make_mut(stream))),
            Some(Value::String) => Err(WRONG_TYPE.into()),
            None => Ok(None),
        }
    }

    pub(crate) fn stream_or_new(&mut self, key: &Bytes) -> Result<&mut Stream> {
        match self.values.entry(key.clone()).or_insert_with(|| Value::Stream(Arc::default())) {
            Value::Stream(stream) => Ok(Arc::make_mut(stream)),
            Value::String => Err(WRONG_TYPE.into()),
        }
    }

    pub(crate) fn held(&self, key: &[u8]) -> Option<Held> {
        Some((self.values.get(key)?.clone(), self.deadlines.get(key).copied()))
    }

    pub(crate) fn remove(&mut self, key: &[u8]) -> Option<Held> {
        Some((self.values.remove(key)?, self.deadlines.remove(key)))
    }

    /// Gives a value to a key that has none.
    pub(crate) fn insert(&mut self, key: &Bytes, (value, deadline): Held) {
        self.values.insert(key.clone(), value);
        self.deadlines.extend(deadline.map(|deadline| (key.clone(), deadline)));
    }

    pub(crate) fn database(&mut self, number: i64) -> &mut Keyspace {
        if number == 0 { self } else { self.others.entry(number).or_default() }
    }

    pub(crate) fn streams(&self) -> impl Iterator<Item = &Stream> {
        self.values.keys().filter_map(|key| self.get(key))
    }

    pub(crate) fn streams_mut(&mut self) -> impl Iterator<Item = &mut Stream> {
        self.values.values_mut().filter_map(|value| match value {
            Value::Stream(stream) => Some(Arc::make_mut(stream)),
            Value::String => None,
        })
    }
}
