//! Judging the keyspace events of one step.

use itertools::Itertools;
use streamcheck_model::{Bytes, Expected, Protocol, Reply};

use super::hearing::Hearing;
use super::mismatch::Mismatch;
use super::verdict::{Divergence, Place};
use crate::text::{quote, show, show_items};

/// A key, and what happened to it.
type Event<'a> = (&'a Bytes, &'a Bytes);

impl Hearing<'_> {
    /// `messages` are all that the subscriber has got since it last listened.
    pub fn judge_events(&mut self, expected: &Expected, messages: &[Reply]) {
        // A step that has gone wrong announces what it did, and not what it should have done.
        let is_of_step =
            |one: &Divergence| one.seen_at >= self.actor.0 && !one.mismatch.is_of_form();
        let mut misreads = self.misreads.iter().flat_map(|misread| &misread.2);
        if self.verdict.divergences.last().is_some_and(is_of_step)
            || misreads.any(|one| !one.mismatch.is_of_form())
        {
            return;
        }
        let due = expected.to_reply(Protocol::Resp2);
        let due = due
            .items()
            .iter()
            .filter_map(|event| event.items().iter().filter_map(Reply::text).collect_tuple())
            .collect_vec();
        let heard = messages
            .iter()
            .map(|message| event_in(message, self.plan.setting.protocol).ok_or(message));
        let (mismatch, actual) = match heard.try_collect::<_, Vec<_>, _>() {
            Ok(mut heard) => {
                // A server may be set to announce more, such as `del`, which is not about streams.
                heard.retain(|(_, name)| name.starts_with(b"x"));
                let mismatch = match heard.len().cmp(&due.len()) {
                    _ if heard == due => return,
                    std::cmp::Ordering::Less => Mismatch::TooFew,
                    std::cmp::Ordering::Equal => Mismatch::Wrong,
                    std::cmp::Ordering::Greater => Mismatch::TooMany,
                };
                (mismatch, listed(&heard))
            }
            Err(message) => (Mismatch::Garbled, show(message)),
        };
        let divergence =
            self.divergence(self.op, self.verdict.acts[self.op], Place::Events, mismatch);
        self.add(self.blamed_on_step(Divergence { expected: listed(&due), actual, ..divergence }));
    }
}

/// A message is an array in RESP2, and a push in RESP3.
fn event_in(message: &Reply, protocol: Protocol) -> Option<Event<'_>> {
    let parts = match (message, protocol) {
        (Reply::Array(parts), Protocol::Resp2) => parts,
        (Reply::Other(b'>', push), Protocol::Resp3) => push.items(),
        _ => return None,
    };
    let (kind, _pattern, key, name) = parts.iter().map(Reply::text).collect_tuple()?;
    (kind? == b"pmessage").then_some((key?, name?))
}

fn listed(events: &[Event]) -> String {
    match events {
        [] => "no event".into(),
        _ => show_items(
            events.iter().map(|(key, name)| format!("({} on {})", quote(name), quote(key))),
        ),
    }
}
