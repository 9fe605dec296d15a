//! The expiry of keys and of idempotency records, which a server sees to on a timer of its own.

use super::Model;
use crate::commands::{Call, MAY_HAVE_EXPIRED, remove_expired};
use crate::state::Age;
use crate::{Bug, Bytes, Situation, Span};

impl Model {
    /// Removes the keys whose time has surely passed. In its very last millisecond, a key may or may
    /// not be there.
    pub(super) fn expire_keys(&mut self, now: Span) {
        if Some(now.high) <= self.trace.last_expiry_ms {
            self.trace.undecidable = Some("a key that has expired may be back with the clock");
        }
        let due = self.keys.deadlines.iter().filter(|(_, deadline)| now.low > deadline.high);
        for (key, deadline) in Vec::from_iter(due.map(|(key, deadline)| (key.clone(), *deadline))) {
            let mut call = Call::new(&self.setup, &mut self.trace, &[], now);
            remove_expired(&mut self.keys, &mut call, &key);
            self.trace.expired.insert(key);
            self.trace.last_expiry_ms = self.trace.last_expiry_ms.max(Some(deadline.high));
        }
    }

    /// A key that may have expired matters as soon as some client watches it or waits for it.
    pub(super) fn check_doubtful_keys(&mut self, now: Span) {
        let is_minded = |key: &Bytes| {
            self.awaited_keys().any(|own| own == key)
                || self.trace.watches.values().any(|watch| watch.keys.contains(key))
        };
        if self.keys.deadlines.iter().any(|(key, end)| now.high >= end.low && is_minded(key)) {
            self.trace.undecidable = Some(MAY_HAVE_EXPIRED);
        }
    }

    pub(super) fn expire_records(&mut self, now: Span) {
        if !self.trace.has_records {
            return;
        }
        let all = self.keys.streams_mut().map(|stream| &mut stream.idempotency);
        for records in all.filter(|records| records.may_expire(Age::SinceMade, now)) {
            let mut call = Call::new(&self.setup, &mut self.trace, &[], now);
            call.note(Situation::Expired);
            if !(records.renamed && call.imitates(Bug::IdmpNeverExpiresAfterRename)) {
                let by_id =
                    records.has_expired_ahead_of_id(now) && call.imitates(Bug::IdmpFutureId);
                records.sweep(if by_id { Age::SinceId } else { Age::SinceMade }, now);
            }
        }
        if self.setup.keeps_log && self.trace.situations.contains(Situation::Expired) {
            self.trace.undecidable =
                Some("a log or replica lets idempotency records expire by itself");
        }
        self.check_unswept_records(now);
    }

    /// A record that is old enough may go at any moment until the timer is known to have run.
    pub(super) fn check_unswept_records(&mut self, now: Span) {
        let spares_renamed = self.setup.bugs.contains(Bug::IdmpNeverExpiresAfterRename);
        let by_id = self.setup.bugs.contains(Bug::IdmpFutureId);
        let age = if by_id { Age::SinceId } else { Age::SinceMade };
        if self.trace.has_records
            && self
                .keys
                .streams()
                .map(|stream| &stream.idempotency)
                .any(|records| records.may_expire(age, now) && !(records.renamed && spares_renamed))
        {
            self.trace.undecidable = Some("an idempotency record may expire at any moment");
        }
    }
}
