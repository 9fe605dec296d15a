//! What a stream remembers of idempotent adds.

use std::collections::{BTreeMap, VecDeque};

use crate::{Bytes, Id, Span};

/// What tells one message of a producer from another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Token {
    Given(Bytes),
    /// The field and value pairs, sorted.
    Content(Vec<[Bytes; 2]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Idempotency {
    pub duration_s: i64,
    pub max_size: i64,
    pub added: i64,
    pub duplicates: i64,
    /// Each producer's records, oldest first.
    pub producers: BTreeMap<Bytes, VecDeque<(Token, Id)>>,
    /// The stream came to its key by RENAME, and nothing has been recorded since.
    pub renamed: bool,
}

impl Default for Idempotency {
    fn default() -> Idempotency {
        let producers = BTreeMap::new();
        Idempotency {
            duration_s: 100,
            max_size: 100,
            added: 0,
            duplicates: 0,
            producers,
            renamed: false,
        }
    }
}

impl Idempotency {
    pub fn tracked(&self) -> usize {
        self.producers.values().map(VecDeque::len).sum()
    }

    pub fn find(&self, producer: &[u8], token: &Token) -> Option<Id> {
        let records = self.producers.get(producer)?;
        records.iter().find(|record| record.0 == *token).map(|record| record.1)
    }

    /// Remembers an add, and tells whether an older record made way for it.
    pub fn record(&mut self, producer: &Bytes, token: Token, id: Id) -> bool {
        self.added += 1;
        self.renamed = false;
        let records = self.producers.entry(producer.clone()).or_default();
        records.push_back((token, id));
        records.len() as i64 > self.max_size && records.pop_front().is_some()
    }

    /// Whether the record for `id` has outlived the duration, if the time settles that.
    /// Its age is counted from the time in the ID.
    fn is_over(&self, id: Id, now: Span) -> Option<bool> {
        let made = i64::try_from(id.ms).unwrap_or(i64::MAX);
        (now - Span::exact(made)).reaches(self.duration_s * 1000)
    }

    /// Whether a sweep at `now` could remove something.
    pub fn may_expire(&self, now: Span) -> bool {
        let mut oldest = self.producers.values().filter_map(VecDeque::front);
        oldest.any(|record| self.is_over(record.1, now) != Some(false))
            || (self.added > 0 && self.has_idle_producer())
    }

    /// A producer with no records goes at the next sweep, if the stream is swept at all.
    pub fn has_idle_producer(&self) -> bool {
        self.producers.values().any(VecDeque::is_empty)
    }

    /// Whether some record has expired, even behind others where a sweep does not reach it.
    pub fn has_expired(&self, now: Span) -> bool {
        self.producers.values().flatten().any(|record| self.is_over(record.1, now) != Some(false))
    }

    /// Removes the records that have surely expired.
    pub fn sweep(&mut self, now: Span) {
        let mut producers = std::mem::take(&mut self.producers);
        producers.retain(|_, records| {
            let over = records.iter().take_while(|r| self.is_over(r.1, now) == Some(true)).count();
            records.drain(..over);
            !records.is_empty()
        });
        self.producers = producers;
    }
}
