//! The expiry of idempotency records, which a server does on a timer of its own.

use super::Model;
use crate::commands::Call;
use crate::{Bug, Situation, Span};

impl Model {
    pub(super) fn expire_records(&mut self, now: Span) {
        if !self.trace.has_records {
            return;
        }
        for stream in self.keys.streams_mut().filter(|stream| stream.idempotency.may_expire(now)) {
            let mut call = Call::new(&self.setup, &mut self.trace, &[], now);
            call.note(Situation::Expired);
            if !(stream.idempotency.renamed && call.imitates(Bug::IdmpNeverExpiresAfterRename)) {
                stream.idempotency.sweep(now);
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
        if self.trace.has_records
            && self
                .keys
                .streams_mut()
                .map(|stream| &stream.idempotency)
                .any(|records| records.may_expire(now) && !(records.renamed && spares_renamed))
        {
            self.trace.undecidable = Some("an idempotency record may expire at any moment");
        }
    }
}
