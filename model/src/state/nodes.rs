//! How entries are packed into nodes, which decides what an approximate trim removes.
//!
//! A node is a listpack: a master entry with the first entry's field names, then each entry as a
//! difference from it. Deleted entries keep their place until the whole node goes. Where the limits
//! are unknown, the stream is taken to be one node that never goes.

use std::collections::BTreeMap;

use super::Fields;
use crate::{Bytes, Id, integer};

/// The settings `stream-node-max-entries` and `stream-node-max-bytes`. Zero means no limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeLimits {
    /// A node takes this many entries, deleted ones included.
    pub entries: usize,
    /// A node takes no entry whose strings would bring it to this size.
    pub bytes: usize,
}

impl NodeLimits {
    /// The names of the two settings, with their values.
    pub fn settings(self) -> [(&'static str, usize); 2] {
        [("stream-node-max-entries", self.entries), ("stream-node-max-bytes", self.bytes)]
    }
}

impl Default for NodeLimits {
    fn default() -> NodeLimits {
        NodeLimits { entries: 100, bytes: 4096 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Nodes {
    by_number: BTreeMap<u64, Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub live: usize,
    /// Every ID that it stores, deleted ones included. There is at least one.
    ids: Vec<Id>,
    /// The highest deleted ID that the node still stores.
    pub top_tombstone: Id,
    deleted: usize,

    master_fields: Fields,
    /// The size of all but the two counts, whose own size changes with their values.
    fixed_bytes: usize,
}

impl Nodes {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (u64, &Node)> + ExactSizeIterator {
        self.by_number.iter().map(|(number, node)| (*number, node))
    }

    /// Whether a new entry with this ID would be stored out of order.
    pub fn would_disorder(&self, id: Id) -> bool {
        let stored = self.by_number.values().rev();
        // A node with a live entry lies below the new ID, so all before it do too.
        let mut reached_live = false;
        let mut tail =
            stored.take_while(|node| !std::mem::replace(&mut reached_live, node.live > 0));
        tail.any(|node| id <= node.top_tombstone)
    }

    pub fn append(&mut self, id: Id, fields: &Fields, limits: Option<NodeLimits>) -> u64 {
        let number = match self.by_number.last_key_value() {
            Some((number, tail)) => {
                number + u64::from(limits.is_some_and(|l| tail.is_full(fields, l)))
            }
            None => 0,
        };
        self.by_number.entry(number).or_insert_with(|| Node::new(fields)).push(id, fields);
        number
    }

    pub fn vacate(&mut self, number: u64) {
        self.by_number.entry(number).and_modify(|node| {
            node.live -= 1;
            node.deleted += 1;
        });
    }

    pub fn leave_tombstone(&mut self, number: u64, id: Id) {
        self.by_number
            .entry(number)
            .and_modify(|node| node.top_tombstone = node.top_tombstone.max(id));
    }

    pub fn drop_if_empty(&mut self, number: u64) {
        if self.by_number.get(&number).is_some_and(|node| node.live == 0) {
            self.by_number.remove(&number);
        }
    }
}

const LISTPACK_FRAME_BYTES: usize = 7;

impl Node {
    fn new(fields: &Fields) -> Node {
        let names: usize = names(fields).map(string_bytes).sum();
        let pairs = (fields.len() / 2) as i64;
        Node {
            live: 0,
            ids: Vec::new(),
            top_tombstone: Id::ZERO,
            deleted: 0,

            master_fields: fields.clone(),
            fixed_bytes: LISTPACK_FRAME_BYTES + int_bytes(pairs) + names + int_bytes(0),
        }
    }

    pub fn first_id(&self) -> Id {
        self.ids[0]
    }

    pub fn last_id(&self) -> Id {
        self.ids[self.ids.len() - 1]
    }

    /// The first stored ID that seems to reach `lowest`, if distances within the node have 32 bits.
    pub fn first_seeming_to_reach(&self, lowest: Id) -> Option<Id> {
        let cut = |part: u64, base: u64| {
            base.wrapping_add_signed((part.wrapping_sub(base) as i32).into())
        };
        let first = self.first_id();
        self.ids
            .iter()
            .copied()
            .find(|id| Id::new(cut(id.ms, first.ms), cut(id.seq, first.seq)) >= lowest)
    }

    pub fn first_reaching(&self, lowest: Id) -> Option<Id> {
        self.ids.iter().copied().find(|&id| id >= lowest)
    }

    fn is_full(&self, fields: &Fields, limits: NodeLimits) -> bool {
        let bytes = self.fixed_bytes + int_bytes(self.live as i64) + int_bytes(self.deleted as i64);
        let incoming: usize = fields.iter().map(|text| text.len()).sum();
        (limits.bytes > 0 && bytes + incoming >= limits.bytes)
            || (limits.entries > 0 && self.live + self.deleted >= limits.entries)
    }

    fn push(&mut self, id: Id, fields: &Fields) {
        let pairs = (fields.len() / 2) as i64;
        self.ids.push(id);
        let flags_and_id = int_bytes(0)
            + int_bytes(id.ms.wrapping_sub(self.first_id().ms) as i64)
            + int_bytes(id.seq.wrapping_sub(self.first_id().seq) as i64);
        // An entry ends with the number of its elements, so that it can be read backwards.
        let rest = if names(fields).eq(names(&self.master_fields)) {
            fields[1..].iter().step_by(2).map(string_bytes).sum::<usize>() + int_bytes(pairs + 3)
        } else {
            fields.iter().map(string_bytes).sum::<usize>()
                + int_bytes(pairs)
                + int_bytes(2 * pairs + 4)
        };
        self.fixed_bytes += flags_and_id + rest;
        self.live += 1;
    }
}

fn names(fields: &Fields) -> impl Iterator<Item = &Bytes> {
    fields.iter().step_by(2)
}

fn int_bytes(value: i64) -> usize {
    let fits = |bits: u32| (-(1 << (bits - 1))..1 << (bits - 1)).contains(&value);
    match value {
        0..128 => 2,
        _ if fits(13) => 3,
        _ if fits(16) => 4,
        _ if fits(24) => 5,
        _ if fits(32) => 6,
        _ => 10,
    }
}

fn string_bytes(text: &Bytes) -> usize {
    if let Some(value) = integer(text) {
        return int_bytes(value);
    }
    let header = match text.len() {
        0..64 => 1,
        64..4096 => 2,
        _ => 5,
    };
    let element = header + text.len();
    let back_length = element.ilog2() as usize / 7 + 1;
    element + back_length
}
