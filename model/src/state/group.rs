//! A consumer group: its cursor, its consumers and its pending entries list.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Bytes, Id, Span};

/// A consumer group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Group {
    /// The last-delivered-id. A read of new entries starts above it.
    pub cursor: Id,
    /// How many entries the cursor has passed, if that is known.
    pub entries_read: Option<i64>,
    pending: BTreeMap<Id, Pending>,
    consumers: BTreeMap<Bytes, Consumer>,
    turns: u64,
    /// The latest time at which a consumer was seen, and whether one was seen after that at an earlier.
    latest_ms: i64,
    pub(crate) has_seen_clock_go_back: bool,
}

/// A row of the pending entries list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pending {
    /// The consumer that holds the entry; none once XNACK has released it.
    pub owner: Option<Bytes>,
    /// When it was last delivered.
    pub delivered: Span,
    /// How often it was delivered.
    pub count: i64,
    /// Orders the rows that were delivered in the same millisecond.
    pub(crate) turn: u64,
}

/// A member of a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Consumer {
    /// When it last tried to read or claim.
    pub seen: Span,
    /// When it last got something.
    pub active: Option<Span>,
    /// The IDs that it holds.
    pub pending: BTreeSet<Id>,
}

impl Group {
    pub(crate) fn new(cursor: Id, entries_read: Option<i64>) -> Group {
        Group { cursor, entries_read, ..Group::default() }
    }

    /// The pending entries list.
    pub fn pending(&self) -> &BTreeMap<Id, Pending> {
        &self.pending
    }

    /// The consumers, by name.
    pub fn consumers(&self) -> &BTreeMap<Bytes, Consumer> {
        &self.consumers
    }

    pub(crate) fn consumer_mut(&mut self, name: &[u8]) -> Option<&mut Consumer> {
        self.consumers.get_mut(name)
    }

    pub(crate) fn see(&mut self, name: &[u8], now: Span) {
        self.has_seen_clock_go_back |= now.high < self.latest_ms;
        self.latest_ms = self.latest_ms.max(now.low);
        self.consumers.get_mut(name).into_iter().for_each(|consumer| consumer.seen = now);
    }

    /// Adds a consumer, and tells whether it is new.
    pub(crate) fn add_consumer(&mut self, name: &Bytes, now: Span) -> bool {
        let is_new = !self.consumers.contains_key(name);
        if is_new {
            let consumer = Consumer { seen: now, active: None, pending: BTreeSet::new() };
            self.consumers.insert(name.clone(), consumer);
        }
        is_new
    }

    /// Removes a consumer with its rows, and tells how many it had.
    pub(crate) fn remove_consumer(&mut self, name: &[u8]) -> Option<usize> {
        let consumer = self.consumers.remove(name)?;
        for id in &consumer.pending {
            self.pending.remove(id);
        }
        Some(consumer.pending.len())
    }

    /// Makes or replaces a row. Its owner must be a consumer already.
    pub(crate) fn assign(&mut self, id: Id, owner: Option<&Bytes>, delivered: Span, count: i64) {
        self.turns += 1;
        let row = Pending { owner: owner.cloned(), delivered, count, turn: self.turns };
        let old = self.pending.insert(id, row);
        self.disown(id, old);
        if let Some(consumer) = owner.and_then(|name| self.consumers.get_mut(name)) {
            consumer.pending.insert(id);
        }
    }

    /// Removes a row, and tells whether there was one.
    pub(crate) fn remove(&mut self, id: Id) -> bool {
        let old = self.pending.remove(&id);
        let existed = old.is_some();
        self.disown(id, old);
        existed
    }

    fn disown(&mut self, id: Id, row: Option<Pending>) {
        if let Some(consumer) = row.and_then(|row| self.consumers.get_mut(&row.owner?)) {
            consumer.pending.remove(&id);
        }
    }

    /// Puts the rows that were delivered in the same millisecond in the order of their IDs.
    pub(crate) fn forget_turns(&mut self) {
        for row in self.pending.values_mut().filter(|row| row.owner.is_some()) {
            self.turns += 1;
            row.turn = self.turns;
        }
    }

    /// A log holds no consumer times, so after a replay they can be anything.
    pub(crate) fn forget_consumer_times(&mut self) {
        for consumer in self.consumers.values_mut() {
            (consumer.seen, consumer.active) = (Span::ANY, Some(Span::ANY));
        }
    }
}
