//! The expiry of idempotency records, which a server does on a timer of its own.

use super::Model;
use crate::commands::Call;
use crate::state::Age;
use crate::{Bug, Situation, Span};

impl Model {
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
