//! What a stream remembers of idempotent adds.

use std::collections::{BTreeMap, VecDeque};

use crate::{Bytes, Id, Span};

/// What tells one message of a producer from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Token {
    Given(Bytes),
    /// The field and value pairs, sorted.
    Content(Vec<[Bytes; 2]>),
}

/// An add that is remembered.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Record {
    token: Token,
    pub id: Id,
    /// When its entry was added: the time in the ID, unless that lay ahead of the clock.
    made: Span,
}

/// What a record's age is counted from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Age {
    SinceMade,
    SinceId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Idempotency {
    pub duration_s: i64,
    pub max_size: i64,
    pub added: i64,
    pub duplicates: i64,
    /// Each producer's records, oldest first.
    pub producers: BTreeMap<Bytes, VecDeque<Record>>,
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
        records.iter().find(|record| record.token == *token).map(|record| record.id)
    }

    /// Remembers an add, and tells whether an older record made way for it.
    pub fn record(&mut self, producer: &Bytes, token: Token, id: Id, now: Span) -> bool {
        self.added += 1;
        self.renamed = false;
        let records = self.producers.entry(producer.clone()).or_default();
        let made = if time_in(id).low > now.high { now } else { time_in(id) };
        records.push_back(Record { token, id, made });
        records.len() as i64 > self.max_size && records.pop_front().is_some()
    }

    /// Whether a record has outlived the duration, if the time settles that.
    fn is_over(&self, record: &Record, age: Age, now: Span) -> Option<bool> {
        let start = if age == Age::SinceId { time_in(record.id) } else { record.made };
        (now - start).reaches(self.duration_s * 1000)
    }

    /// Whether a sweep at `now` could remove something.
    pub fn may_expire(&self, age: Age, now: Span) -> bool {
        let mut oldest = self.producers.values().filter_map(VecDeque::front);
        oldest.any(|record| self.is_over(record, age, now) != Some(false))
            || (self.added > 0 && self.has_idle_producer())
    }

    /// A producer with no records goes at the next sweep, if the stream is swept at all.
    pub fn has_idle_producer(&self) -> bool {
        self.producers.values().any(VecDeque::is_empty)
    }

    /// Whether some record has expired, even behind others where a sweep does not reach it.
    pub fn has_expired(&self, now: Span) -> bool {
        self.producers
            .values()
            .flatten()
            .any(|record| self.is_over(record, Age::SinceMade, now) != Some(false))
    }

    /// Whether some record has expired, although the time in its ID does not say so.
    pub fn has_expired_ahead_of_id(&self, now: Span) -> bool {
        self.producers.values().flatten().any(|record| {
            self.is_over(record, Age::SinceMade, now) != self.is_over(record, Age::SinceId, now)
        })
    }

    /// Removes the records that have surely expired.
    pub fn sweep(&mut self, age: Age, now: Span) {
        let mut producers = std::mem::take(&mut self.producers);
        producers.retain(|_, records| {
            let over =
                records.iter().take_while(|r| self.is_over(r, age, now) == Some(true)).count();
            records.drain(..over);
            !records.is_empty()
        });
        self.producers = producers;
    }
}

fn time_in(id: Id) -> Span {
    Span::exact(id.ms.try_into().unwrap_or(i64::MAX))
}
