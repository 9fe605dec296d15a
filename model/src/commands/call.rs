//! What a command is given besides the keyspace, and what it leaves behind besides its reply.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Read;
use crate::error::Result;
use crate::state::Watch;
use crate::{
    Behaviour, Bug, Bugs, Bytes, ClientId, Command, Event, Id, Keyspace, Reply, Setup, Situation,
    Situations, Span, Stream,
};

/// What a real server did, from which the model learns the choices that it was free to make.
#[derive(Clone, Copy, Debug)]
pub struct Observed<'a> {
    /// Its reply to the command.
    pub reply: &'a Reply,
    /// The stream's length just afterwards. XADD does not say how much it trimmed.
    pub length: Option<i64>,
}

/// A change as it reaches the append-only file and the replicas.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Logged {
    pub words: Vec<Bytes>,
    /// The time to replay it at, which is how a row keeps its delivery time.
    pub at: Span,
    pub omitted_by: Option<Bug>,
}

/// What commands leave behind besides their replies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Trace {
    pub situations: Situations,
    pub committed: Vec<(Command, Situations)>,
    pub bugs_met: Bugs,
    pub undecidable: Option<&'static str>,
    /// The keys whose blocked readers must look again.
    pub stirred: Vec<Bytes>,
    /// The keys on which a reader dropped while it was blocked, until they are next stirred.
    pub abandoned: BTreeSet<Bytes>,
    pub log: Arc<Vec<Logged>>,
    /// Some stream has had an idempotency record, so expiry is worth looking for.
    pub has_records: bool,
    /// Some reader has waited with CLAIM. The server may look at its key again at any time.
    pub has_claim_watch: bool,
    pub watches: BTreeMap<ClientId, Watch>,
    /// The keys that have expired, and that a server may still hold.
    pub expired: BTreeSet<Bytes>,
    /// The latest time at which one of those was still alive.
    pub last_expiry_ms: Option<i64>,
    /// The keyspace events that have yet to be collected, if anyone listens.
    pub events: Option<Vec<Event>>,
}

pub(crate) struct Call<'a> {
    pub setup: &'a Setup,
    pub trace: &'a mut Trace,
    pub words: &'a [Bytes],
    pub now: Span,
    pub observed: Option<Observed<'a>>,
    /// The command comes from the log, not from a client.
    pub replayed: bool,
    /// The command comes from a script.
    pub scripted: bool,
    /// Set by a read that found nothing and may wait.
    pub wait: Option<Read>,
    /// How many more times the observed reply names each ID.
    mentions: Option<BTreeMap<Id, usize>>,
}

impl<'a> Call<'a> {
    pub fn new(setup: &'a Setup, trace: &'a mut Trace, words: &'a [Bytes], now: Span) -> Call<'a> {
        Call {
            setup,
            trace,
            words,
            now,
            observed: None,
            replayed: false,
            scripted: false,
            wait: None,
            mentions: None,
        }
    }

    pub fn has(&self, behaviour: Behaviour) -> bool {
        self.setup.profile.has(behaviour)
    }

    /// Whether to imitate a bug. Ask only where the answer can make a difference.
    pub fn imitates(&mut self, bug: Bug) -> bool {
        self.trace.bugs_met |= bug;
        self.setup.bugs.contains(bug)
    }

    /// Notes the precondition of a fatal bug, if `condition` holds.
    pub fn risks(&mut self, condition: bool, bug: Bug) {
        if condition {
            self.trace.bugs_met |= bug;
        }
    }

    pub fn note(&mut self, situation: Situation) {
        self.trace.situations |= situation;
    }

    /// Notes a situation if `condition` holds, and passes the condition on.
    pub fn note_if(&mut self, condition: bool, situation: Situation) -> bool {
        if condition {
            self.note(situation);
        }
        condition
    }

    /// Notes how many entries or rows the command returned or affected.
    pub fn note_size(&mut self, size: usize) {
        self.note_if(size > 1, Situation::SeveralEntries);
    }

    /// The first `count` of the entries or rows that a command could return.
    pub fn first<T>(&mut self, count: usize, mut all: impl Iterator<Item = T>) -> Vec<T> {
        let first = Vec::from_iter(all.by_ref().take(count));
        self.note_size(first.len());
        self.note_if(first.len() == count && all.next().is_some(), Situation::CutShort);
        first
    }

    pub fn met(&self, situation: Situation) -> bool {
        self.trace.situations.contains(situation)
    }

    pub fn stir(&mut self, key: &Bytes) {
        let was_abandoned = self.trace.abandoned.remove(key);
        self.note_if(was_abandoned, Situation::Abandoned);
        if !self.trace.stirred.contains(key) {
            self.trace.stirred.push(key.clone());
        }
    }

    /// Tells the clients that watch a key what has happened to it.
    pub fn touch(&mut self, key: &Bytes, how: Situation) {
        let watches = self.trace.watches.values_mut();
        watches.filter(|watch| watch.keys.contains(key)).for_each(|watch| watch.met |= how);
    }

    pub fn announce(&mut self, key: &Bytes, name: &'static str) {
        if let Some(events) = &mut self.trace.events {
            events.push(Event { key: key.clone(), name });
        }
    }

    /// Entries have been deleted or trimmed, which is announced by this name.
    pub fn signal_removal(&mut self, key: &Bytes, name: &'static str) {
        self.touch(key, Situation::WatchedRemoval);
        self.announce(key, name);
    }

    /// Logs the command as it was given.
    pub fn log_verbatim(&mut self, omitted_by: Option<Bug>) {
        let words = self.words;
        self.log(self.now, omitted_by, || words.to_vec());
    }

    pub fn log(&mut self, at: Span, omitted_by: Option<Bug>, words: impl FnOnce() -> Vec<Bytes>) {
        if self.setup.keeps_log {
            Arc::make_mut(&mut self.trace.log).push(Logged { words: words(), at, omitted_by });
        }
    }

    pub fn view<'k>(&mut self, keys: &'k Keyspace, key: &[u8]) -> Result<Option<&'k Stream>> {
        let stream = keys.view(self.name(key))?;
        self.note_stream(stream);
        Ok(stream)
    }

    pub fn stream<'k>(
        &mut self,
        keys: &'k mut Keyspace,
        key: &[u8],
    ) -> Result<Option<&'k mut Stream>> {
        let stream = keys.stream(self.name(key))?;
        self.note_stream(stream.as_deref());
        Ok(stream)
    }

    pub fn stream_or_new<'k>(
        &mut self,
        keys: &'k mut Keyspace,
        key: &Bytes,
    ) -> Result<&'k mut Stream> {
        self.note_if(keys.view(key)?.is_none(), Situation::NewStream);
        let stream = keys.stream_or_new(key)?;
        self.note_stream(Some(stream));
        Ok(stream)
    }

    fn note_stream(&mut self, stream: Option<&Stream>) {
        self.note_if(stream.is_none(), Situation::MissingKey);
        self.note_if(stream.is_some_and(|it| it.groups.len() > 1), Situation::SeveralGroups);
    }

    /// Whether a row delivered at `delivered` has been idle for `min_idle` ms. Where the bounds on
    /// the times allow both answers, the server's reply decides.
    pub fn is_idle(&mut self, id: Id, delivered: Span, min_idle: i64) -> bool {
        if min_idle == 0 {
            return true;
        }
        let idle = self.now - delivered;
        self.note_if(idle == Span::exact(min_idle), Situation::AtThreshold);
        let settled = idle.reaches(min_idle);
        let mentioned = !idle.is_exact() && settled != Some(false) && self.take_mention(id);
        let is_idle = settled.unwrap_or(mentioned);
        !self.note_if(!is_idle, Situation::TooYoung)
    }

    fn take_mention(&mut self, id: Id) -> bool {
        let Some(observed) = self.observed else { return false };
        let mentions = self.mentions.get_or_insert_with(|| {
            let mut mentions = BTreeMap::new();
            // XAUTOCLAIM starts with its cursor, which is an entry that it did not take.
            let is_scan = Command::identify(self.words) == Some(Command::Xautoclaim);
            count_ids(
                observed.reply.items().get(usize::from(is_scan)..).unwrap_or(&[]),
                &mut mentions,
            );
            mentions
        });
        mentions.get_mut(&id).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }
}

/// Counts the IDs in a list of IDs, entries or rows, however deep that list lies.
fn count_ids(items: &[Reply], mentions: &mut BTreeMap<Id, usize>) {
    let id_of = |reply: &Reply| Id::parse(reply.text().filter(|text| text.contains(&b'-'))?);
    for item in items {
        let row = item.items();
        let is_row = row.len() > 1 && row[1..].iter().all(|cell| id_of(cell).is_none());
        match id_of(if is_row { &row[0] } else { item }) {
            Some(id) => *mentions.entry(id).or_default() += 1,
            None => count_ids(row, mentions),
        }
    }
}
