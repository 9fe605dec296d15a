//! A stream: its entries, its counters and its groups.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::sync::Arc;

use super::nodes::Nodes;
use super::{Group, Idempotency, NodeLimits};
use crate::{Bytes, Id};

/// The fields and values of an entry, in turn.
pub type Fields = Arc<[Bytes]>;

/// A stream.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stream {
    pub(crate) entries: Entries,
    pub(crate) groups: BTreeMap<Bytes, Group>,
    pub(crate) idempotency: Idempotency,
}

/// All of a stream but its groups, so that a group can change while the entries are read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Entries {
    live: BTreeMap<Id, Entry>,
    pub nodes: Nodes,
    pub last_id: Id,
    pub max_deleted_id: Id,
    pub added: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Entry {
    fields: Fields,
    node: u64,
}

impl Stream {
    /// The number of entries.
    pub fn length(&self) -> usize {
        self.entries.len()
    }

    /// The entries, in ID order.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (Id, &Fields)> {
        self.entries.between(Id::ZERO, Id::MAX)
    }

    /// The ID that the next entry must exceed.
    pub fn last_id(&self) -> Id {
        self.entries.last_id
    }

    /// The highest ID that was deleted. Trimming does not count.
    pub fn max_deleted_id(&self) -> Id {
        self.entries.max_deleted_id
    }

    /// How many entries were ever added.
    pub fn entries_added(&self) -> i64 {
        self.entries.added
    }

    /// The groups, by name.
    pub fn groups(&self) -> &BTreeMap<Bytes, Group> {
        &self.groups
    }

    /// A snapshot keeps everything but producers with no records, and the order of ties.
    pub(crate) fn reload(&mut self) {
        self.idempotency.producers.retain(|_, records| !records.is_empty());
        self.groups.values_mut().for_each(Group::forget_turns);
    }

    pub(crate) fn is_pending(&self, id: Id) -> bool {
        self.groups.values().any(|group| group.pending().contains_key(&id))
    }

    /// Whether some group has the ID pending or has yet to read it.
    pub(crate) fn is_referenced(&self, id: Id) -> bool {
        self.is_pending(id) || self.groups.values().any(|group| group.cursor < id)
    }

    /// Drops the ID from every pending list, and tells whether it was in any.
    pub(crate) fn drop_references(&mut self, id: Id) -> bool {
        self.groups.values_mut().map(|group| group.remove(id)).filter(|&was| was).count() > 0
    }
}

impl Entries {
    pub fn len(&self) -> usize {
        self.live.len()
    }

    pub fn is_empty(&self) -> bool {
        self.live.is_empty()
    }

    pub fn get(&self, id: Id) -> Option<&Fields> {
        self.live.get(&id).map(|entry| &entry.fields)
    }

    /// The first entry's ID, or `0-0` if there is none.
    pub fn first_id(&self) -> Id {
        self.live.keys().next().copied().unwrap_or_default()
    }

    /// The newest entry's ID, or `0-0` if there is none.
    pub fn top_id(&self) -> Id {
        self.live.keys().next_back().copied().unwrap_or_default()
    }

    pub fn between(&self, start: Id, end: Id) -> impl DoubleEndedIterator<Item = (Id, &Fields)> {
        let range = (start <= end).then(|| self.live.range(start..=end));
        range.into_iter().flatten().map(|(id, entry)| (*id, &entry.fields))
    }

    pub fn after(&self, id: Id) -> impl Iterator<Item = (Id, &Fields)> {
        self.live.range((Excluded(id), Unbounded)).map(|(id, entry)| (*id, &entry.fields))
    }

    /// The ID of each entry with the number of the node that holds it.
    pub fn placed(&self) -> impl Iterator<Item = (Id, u64)> {
        self.live.iter().map(|(id, entry)| (*id, entry.node))
    }

    pub fn append(&mut self, id: Id, fields: Fields, limits: Option<NodeLimits>) {
        let node = self.nodes.append(id, &fields, limits);
        self.live.insert(id, Entry { fields, node });
        self.last_id = id;
        self.added = self.added.wrapping_add(1);
    }

    /// Deletes an entry as XDEL does, and tells whether there was one.
    pub fn delete(&mut self, id: Id, limits: Option<NodeLimits>) -> bool {
        let Some(node) = self.remove(id) else { return false };
        self.max_deleted_id = self.max_deleted_id.max(id);
        self.nodes.leave_tombstone(node, id);
        if limits.is_some() {
            self.nodes.drop_if_empty(node);
        }
        true
    }

    /// Removes an entry as a trim does, and gives the number of its node.
    pub fn remove(&mut self, id: Id) -> Option<u64> {
        let node = self.live.remove(&id)?.node;
        self.nodes.vacate(node);
        Some(node)
    }

    /// Stores the live entries afresh, as adding them to a new stream would.
    pub fn repack(&mut self, limits: Option<NodeLimits>) {
        self.nodes = Nodes::default();
        for (id, entry) in &mut self.live {
            entry.node = self.nodes.append(*id, &entry.fields, limits);
        }
    }
}
