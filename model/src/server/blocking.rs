//! Blocked readers: who waits, who is served and in what order, and who times out.

use super::{ClientId, Model};
use crate::commands::{Call, Read, has_claimable, has_unread, serve_woken};
use crate::{Behaviour, Bytes, Expected, Situation, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Waiter {
    client: ClientId,
    read: Read,
    deadline: Option<Span>,
}

impl Waiter {
    fn claims(&self) -> bool {
        self.read.group.as_ref().is_some_and(|group| group.claim_after.is_some())
    }
}

type Woken = Vec<(ClientId, Expected)>;

impl Model {
    /// The blocked clients, in the order in which they will be served.
    pub fn blocked(&self) -> impl Iterator<Item = ClientId> {
        self.waiters.iter().map(|waiter| waiter.client)
    }

    /// The keys that blocked clients wait for.
    pub fn awaited_keys(&self) -> impl Iterator<Item = &Bytes> {
        self.waiters.iter().flat_map(|waiter| waiter.read.keys())
    }

    /// When a blocked client's timeout ends, if it has one. It may time out from then on, and must
    /// once that time has passed.
    pub fn deadline(&self, client: ClientId) -> Option<Span> {
        self.waiters.iter().find(|waiter| waiter.client == client)?.deadline
    }

    /// Ends a client's wait, and tells whether it was blocked.
    pub fn unblock(&mut self, client: ClientId) -> bool {
        self.waiters.extract_if(.., |waiter| waiter.client == client).count() > 0
    }

    /// Serves blocked clients in this order, for when the order in which they blocked is unknown.
    pub fn reorder_blocked(&mut self, order: &[ClientId]) {
        self.waiters.sort_by_key(|waiter| order.iter().position(|&client| client == waiter.client));
    }

    pub(super) fn keys_awaited_by(&self, client: ClientId) -> Vec<Bytes> {
        self.waiters
            .iter()
            .filter(|waiter| waiter.client == client)
            .flat_map(|waiter| waiter.read.keys())
            .cloned()
            .collect()
    }

    pub(super) fn block(&mut self, client: ClientId, read: Read, now: Span) {
        self.trace.situations |= Situation::Blocked;
        let deadline = read.timeout_ms.filter(|&ms| ms > 0).map(|ms| now + Span::exact(ms));
        let waiter = Waiter { client, read, deadline };
        self.trace.has_claim_watch |= waiter.claims();
        self.waiters.push(waiter);
    }

    pub(super) fn wake_stirred(&mut self, now: Span) -> Woken {
        let mut woken = Woken::new();
        if self.waiters.is_empty() {
            self.trace.stirred.clear();
        }
        // What a woken read meets is no part of the step that woke it.
        let mut situations = self.trace.situations;
        for key in std::mem::take(&mut self.trace.stirred) {
            for waiter in self.turn_on(&key) {
                let mut call = Call::new(&self.setup, &mut self.trace, &[], now);
                let served = serve_woken(&waiter.read, &key, &mut self.keys, &mut call);
                let (situation, reply) = match served {
                    Ok(None) => (Situation::KeptWaiting, None),
                    Ok(entries) => (Situation::Woken, entries),
                    Err(error) => (Situation::Released, Some(Expected::Error(error))),
                };
                situations |= situation;
                if let Some(reply) = reply {
                    self.unblock(waiter.client);
                    woken.push((waiter.client, reply));
                } else if self.retries(&waiter, &key) {
                    self.unblock(waiter.client);
                    self.waiters.push(waiter);
                }
            }
        }
        self.trace.situations = situations;
        woken
    }

    fn turn_on(&self, key: &[u8]) -> Vec<Waiter> {
        self.waiters.iter().filter(|waiter| waiter.read.names(key)).cloned().collect()
    }

    /// Whether the waiter ran its command again, and so has gone to the back of every queue.
    fn retries(&self, waiter: &Waiter, key: &[u8]) -> bool {
        self.setup.profile.has(Behaviour::WokenReadersRetry)
            && (waiter.read.group.is_some() || self.keys.get(key).is_some())
    }

    pub(super) fn time_out_overdue(&mut self, now: Span) -> Woken {
        let is_overdue =
            |waiter: &mut Waiter| waiter.deadline.is_some_and(|end| now.low > end.high);
        let is_torn = |waiter: &Waiter| {
            waiter.deadline.is_some_and(|end| now.high >= end.low)
                && self.trace.stirred.iter().any(|key| waiter.read.names(key))
        };
        if self.waiters.iter().any(is_torn) {
            self.trace.undecidable = Some("a reader may time out before its key is seen to expire");
        }
        let overdue = self.waiters.extract_if(.., is_overdue);
        let woken: Woken = overdue.map(|waiter| (waiter.client, Expected::NilArray)).collect();
        if !woken.is_empty() {
            self.trace.situations |= Situation::TimedOut;
        }
        woken
    }

    /// A reader that waits with CLAIM is woken when a row becomes old enough. A server may look at
    /// the key at other times too, which shows once there is a second waiter or nothing to claim.
    pub(super) fn wake_claimers(&mut self, now: Span) -> Woken {
        let (Some(claimer), true) = (self.waiters.first(), self.trace.has_claim_watch) else {
            return Woken::new();
        };
        let surely_due = has_claimable(&claimer.read, &self.keys, Span::exact(now.low - 1));
        if !surely_due || self.waiters.len() > 1 {
            self.trace.undecidable =
                Some("a server may retry a read with CLAIM whenever time passes");
            return Woken::new();
        }
        self.trace.stirred.extend(claimer.read.keys().take(1).cloned());
        self.wake_stirred(now)
    }

    /// A row can also become claimable with no time passing, and nothing says when that is noticed.
    pub(super) fn check_unannounced_claims(&mut self, now: Span) {
        let could_go_on = |waiter: &Waiter| {
            has_claimable(&waiter.read, &self.keys, now) || has_unread(&waiter.read, &self.keys)
        };
        if self.trace.has_claim_watch && self.waiters.iter().any(could_go_on) {
            self.trace.undecidable =
                Some("a server that has a CLAIM to watch may or may not notice this");
        }
    }
}
