//! What survives when the state moves to a new home.

use enumset::{EnumSet, EnumSetType};
use strum::{EnumString, IntoStaticStr};

use super::{Answer, Model};
use crate::commands::{Call, MAY_HAVE_EXPIRED, Trace, entries_read_given};
use crate::state::Idempotency;
use crate::{Behaviour, Bug, Bytes, Command, Id, Keyspace, Situation, Span, Stream};

/// A way to move a server's state to a new home. Every connection drops on the way.
#[derive(Debug, Hash, PartialOrd, Ord, EnumSetType, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Recovery {
    /// DUMP and RESTORE of each key.
    Dump,
    /// A restart from a snapshot.
    Rdb,
    /// A restart from the append-only file, after `kill -9`.
    Aof,
    /// A restart from an append-only file that was rewritten as commands.
    AofRewrite,
    /// Promotion of a replica that followed from the first step.
    Replica,
}

impl Recovery {
    /// Every kind of recovery.
    pub fn all() -> impl DoubleEndedIterator<Item = Recovery> {
        EnumSet::all().iter()
    }

    /// The name in a scenario file.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the state is rebuilt from the changes that were logged as they happened.
    pub fn replays_log(self) -> bool {
        matches!(self, Recovery::Aof | Recovery::Replica)
    }

    /// The situation that the step notes.
    pub fn situation(self) -> Situation {
        match self {
            Recovery::Dump => Situation::Dump,
            Recovery::Rdb => Situation::Rdb,
            Recovery::Aof => Situation::Aof,
            Recovery::AofRewrite => Situation::AofRewrite,
            Recovery::Replica => Situation::Replica,
        }
    }
}

impl Model {
    /// Moves the state to a new home at the time `now`.
    pub fn recover(&mut self, recovery: Recovery, now: Span) -> Answer {
        self.transactions.clear();
        self.trace.watches.clear();
        self.waiters.clear();
        self.carry_deadlines(recovery, now);
        if self.keys.others.values().any(|other| !other.values.is_empty()) {
            self.trace.undecidable = Some("recoveries are modelled for one database");
        }
        if recovery.replays_log() {
            self.replay_log(recovery, now);
        }
        let mut call = Call::new(&self.setup, &mut self.trace, &[], now);
        call.note(recovery.situation());
        for stream in self.keys.streams_mut() {
            let idempotency = &mut stream.idempotency;
            idempotency.renamed = false;
            let is_snapshot = matches!(recovery, Recovery::Dump | Recovery::Rdb);
            if idempotency.has_idle_producer() || idempotency.has_expired(now) {
                call.trace.undecidable =
                    Some("what is due to be swept may or may not be carried over");
            }
            match recovery {
                Recovery::Dump | Recovery::Rdb => stream.reload(),
                Recovery::AofRewrite => rewrite(stream, &mut call),
                Recovery::Aof | Recovery::Replica => {}
            }
            if !is_snapshot {
                stream.groups.values_mut().for_each(|group| group.forget_consumer_times());
            }
        }
        self.keep_log(self.setup.keeps_log);
        self.answer(None, Vec::new())
    }

    fn carry_deadlines(&mut self, recovery: Recovery, now: Span) {
        self.expire_keys(now);
        self.trace.stirred.clear();
        let has_expiry = !self.keys.deadlines.is_empty() || self.trace.last_expiry_ms.is_some();
        let is_relative = !self.setup.profile.has(Behaviour::AbsoluteExpiry);
        if recovery == Recovery::Replica && is_relative && has_expiry {
            self.trace.undecidable = Some("a replica counts a time to live by its own clock");
        } else if self.keys.deadlines.values().any(|deadline| now.high >= deadline.low) {
            self.trace.undecidable = Some(MAY_HAVE_EXPIRED);
        } else if recovery == Recovery::Dump {
            // What is left of a time to live is read, and given to RESTORE a moment later.
            let delay = Span { low: 0, high: now.high - now.low };
            self.keys.deadlines.values_mut().for_each(|deadline| *deadline = *deadline + delay);
        }
    }

    /// Starts a new log from a snapshot of the present state, or stops keeping one.
    pub fn keep_log(&mut self, keeps: bool) {
        self.setup.keeps_log = keeps;
        self.trace.log = Default::default();
        self.logged_from = if keeps { self.keys.clone() } else { Keyspace::default() };
        self.logged_from.streams_mut().for_each(Stream::reload);
    }

    /// Rewrites the log as commands. What the server holds stays as it is until the log is replayed.
    pub fn rewrite_log(&mut self, now: Span) {
        let mut restarted = self.clone();
        restarted.recover(Recovery::AofRewrite, now);
        self.keep_log(true);
        self.logged_from = restarted.keys;
    }

    fn replay_log(&mut self, recovery: Recovery, now: Span) {
        let (mut keys, mut trace): (Keyspace, _) = (self.logged_from.clone(), Trace::default());
        for logged in self.trace.log.iter() {
            let mut call =
                Call::new(&self.setup, &mut trace, &logged.words, logged.at.earlier_of(now));
            call.replayed = true;
            let omitted_by = match (logged.omitted_by, recovery) {
                (Some(Bug::EntriesReadNotReplicated), Recovery::Aof) => {
                    Some(Bug::EntriesReadLostInAof)
                }
                (bug, _) => bug,
            };
            if let Some(command) = Command::identify(&logged.words)
                && !omitted_by.is_some_and(|bug| call.imitates(bug))
            {
                command.run(&mut keys, &mut call);
            }
        }
        // A log has the very time at which a key expires, which the model may know only within bounds.
        keys.deadlines = std::mem::take(&mut self.keys.deadlines);
        self.keys = keys;
        self.trace.bugs_met |= trace.bugs_met;
    }
}

/// A rewritten log adds the live entries afresh, then claims each consumer's rows.
fn rewrite(stream: &mut Stream, call: &mut Call) {
    let entries = &mut stream.entries;
    entries.repack(call.setup.node_limits);
    if entries.max_deleted_id > entries.last_id
        && call.has(Behaviour::Counters)
        && call.imitates(Bug::AofRewriteDropsCounters)
    {
        // An empty stream is made by adding 0-1 and trimming it away.
        entries.last_id = entries.top_id().max(Id::new(0, 1));
        (entries.max_deleted_id, entries.added) = (Id::ZERO, entries.len().max(1) as i64);
    }
    for group in stream.groups.values_mut() {
        group.entries_read = entries_read_given(&stream.entries, call, group.entries_read);
        let mut rows: Vec<(Id, _)> = group.pending().clone().into_iter().collect();
        rows.sort_by_key(|(id, row)| {
            (row.owner.clone(), row.owner.is_none().then_some(row.turn), *id)
        });
        for (id, row) in rows {
            if stream.entries.get(id).is_none() && call.imitates(Bug::AofRewriteDropsDeletedPending)
            {
                group.remove(id);
                // Only its claims would have brought the consumer back.
                let is_left_empty = |owner: &Bytes| group.consumers()[owner].pending.is_empty();
                if let Some(owner) = row
                    .owner
                    .filter(|owner| is_left_empty(owner) && !call.has(Behaviour::ActiveTime))
                {
                    group.remove_consumer(&owner);
                }
            } else {
                group.assign(
                    id,
                    row.owner.as_ref(),
                    row.delivered.earlier_of(call.now),
                    if row.count < 0 { 1 } else { row.count },
                );
            }
        }
    }
    let idempotency = &mut stream.idempotency;
    idempotency.producers.retain(|_, records| {
        records.retain(|record| {
            stream.entries.get(record.id).is_some()
                || !call.imitates(Bug::AofRewriteDropsDeletedIdmp)
        });
        !records.is_empty()
    });
    // The two totals are statistics, which start again from the records that are written out.
    (idempotency.added, idempotency.duplicates) = (idempotency.tracked() as i64, 0);
    let is_default = |it: &Idempotency| (it.tracked(), it.duration_s, it.max_size) == (0, 100, 100);
    if !is_default(idempotency) && call.imitates(Bug::IdmpLostInAofRewrite) {
        *idempotency = Idempotency::default();
    }
}
