//! What a step did that is worth telling apart: the options that it used and the cases that it met.
//!
//! A run reports which situations it reached, and a fault is described by those that bring it out.

use enumset::{EnumSet, EnumSetType};
use strum::{EnumMessage, EnumString, IntoStaticStr};

use crate::Behaviour;

/// A set of situations.
pub type Situations = EnumSet<Situation>;

/// An option that a step used, or a case that it met.
#[derive(Debug, Hash, PartialOrd, Ord, EnumSetType, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Situation {
    /// NOMKSTREAM
    Nomkstream,
    /// MAXLEN
    Maxlen,
    /// MINID
    Minid,
    /// ~
    Approximate,
    /// LIMIT
    Limit,
    /// \*
    AutoId,
    /// ms-*
    AutoSequence,
    /// COUNT
    Count,
    /// BLOCK
    Block,
    /// NOACK
    Noack,
    /// $
    Dollar,
    /// \+
    Plus,
    /// history
    History,
    /// several keys
    SeveralKeys,
    /// (id
    Exclusive,
    /// MKSTREAM
    Mkstream,
    /// ENTRIESREAD
    Entriesread,
    /// ENTRIESADDED
    Entriesadded,
    /// MAXDELETEDID
    Maxdeletedid,
    /// range
    Range,
    /// consumer
    OneConsumer,
    /// IDLE
    Idle,
    /// TIME
    Time,
    /// RETRYCOUNT
    Retrycount,
    /// FORCE
    Force,
    /// JUSTID
    Justid,
    /// LASTID
    Lastid,
    /// FULL
    Full,
    /// REPLACE
    Replace,
    /// DB
    Db,
    /// KEEPREF
    Keepref,
    /// DELREF
    Delref,
    /// ACKED
    Acked,
    /// CLAIM
    Claim,
    /// IDMP
    Idmp,
    /// IDMPAUTO
    Idmpauto,

    /// an entry was delivered to a group
    Delivered,
    /// a claim took an entry
    Claimed,
    /// a pending entry was acknowledged
    Acknowledged,
    /// a trim removed entries
    Trimmed,
    /// a consumer was created
    NewConsumer,
    /// a command was answered with an error
    Rejected,

    /// a command had too few or too many arguments
    WrongArity,
    /// a command, option or ID form was one that only a later profile has
    BeyondProfile,
    /// the key did not exist
    MissingKey,
    /// a key held something other than a stream
    WrongType,
    /// the group did not exist
    MissingGroup,
    /// the consumer did not exist
    MissingConsumer,
    /// an ID to delete named no entry
    MissingEntry,
    /// a stream was created
    NewStream,
    /// the stream had no entries
    EmptyStream,
    /// the stream had several groups
    SeveralGroups,
    /// the group had several consumers
    SeveralConsumers,
    /// several entries or rows were returned or affected
    SeveralEntries,
    /// several IDs were given
    SeveralIds,
    /// an entry was given several fields
    SeveralFields,
    /// a COUNT or LIMIT cut the result short
    CutShort,
    /// an ID was given twice
    RepeatedId,
    /// a key was given twice
    RepeatedKey,
    /// an option was given twice
    RepeatedOption,
    /// a count or time was zero
    Zero,
    /// a count or time was negative
    Negative,
    /// a number did not fit 31 bits
    LargeNumber,
    /// an ID had a part that was as large as it can be
    LargestId,
    /// an ID was given without its sequence number
    ShortId,
    /// an ID was given with a sequence number above zero
    NonzeroSequence,
    /// an ID could not be read
    InvalidId,
    /// a number could not be read
    InvalidNumber,
    /// a command name or keyword was not in upper case
    LowerCase,
    /// a field or value was empty, or was not plain text
    OddValue,
    /// an ID had a sign or leading zeros
    LooseId,
    /// a name was not plain text that starts with a letter
    OddName,
    /// a range had its ends swapped
    ReversedRange,
    /// a read found nothing
    NothingToRead,
    /// a pending entry had been deleted from the stream
    DeletedEntry,
    /// a consumer claimed its own entry
    OwnEntry,
    /// an ID was not pending
    NotPending,
    /// a pending entry was delivered as new
    Redelivered,
    /// an entry was not idle for long enough
    TooYoung,
    /// an entry was idle for exactly as long as asked
    AtThreshold,
    /// a delivery time lay in the future
    FutureTime,
    /// XAUTOCLAIM stopped before the end of the pending list
    ScanStopped,
    /// a cursor moved back
    CursorBack,
    /// a stream's last ID moved back
    LastIdBack,
    /// a cursor lay past the stream's last ID
    CursorPastEnd,
    /// a cursor lay before the stream's first entry
    CursorBeforeHead,
    /// entries had been deleted ahead of a cursor
    GapAhead,
    /// a deleted consumer or group had pending entries
    DroppedPending,
    /// a trim or delete concerned a pending entry
    RemovedPending,
    /// a trim or delete left the stream empty
    Emptied,
    /// a trim removed a whole node, and kept others
    NodeTrimmed,
    /// a key was overwritten
    Overwritten,
    /// a command ran inside MULTI
    InTransaction,
    /// an entry was kept because a group refers to it
    Referenced,
    /// a released entry, which has no owner, was met
    Unowned,
    /// an idempotent add was a repeat
    Duplicate,
    /// an idempotency record made way for a newer one
    Evicted,
    /// an idempotency record expired
    Expired,

    /// a transaction had watched keys
    Watched,
    /// an entry had been added to a watched stream
    WatchedAdd,
    /// entries had been removed from a watched stream
    WatchedRemoval,
    /// a watched key had been made, moved, removed or given another lifetime
    WatchedKey,
    /// a write to a watched stream had left its entries as they were
    WatchedAside,
    /// the key had a time to live
    Volatile,
    /// a key had expired
    KeyExpired,
    /// a command was part of a pipeline
    Pipelined,
    /// a command waited behind a blocked read
    Behind,
    /// a command arrived in two pieces
    Split,
    /// a script called the command
    InScript,
    /// keyspace events were on
    Announced,

    /// a reader blocked
    Blocked,
    /// a blocked reader was woken with entries
    Woken,
    /// a blocked reader was woken with an error
    Released,
    /// a reader stayed blocked although its key changed
    KeptWaiting,
    /// a blocked reader timed out
    TimedOut,
    /// a connection dropped
    Crashed,
    /// a connection dropped while it was blocked
    CrashedBlocked,
    /// a key changed after its blocked reader had dropped
    Abandoned,
    /// the clock moved forward
    ClockForward,
    /// the clock moved back
    ClockBack,
    /// the server restarted from a snapshot
    Rdb,
    /// the server restarted from its log
    Aof,
    /// the server restarted from a rewritten log
    AofRewrite,
    /// a replica was promoted
    Replica,
    /// keys went through DUMP and RESTORE
    Dump,
}

impl Situation {
    /// The name in reports and known-divergence files.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// An option as it is typed, or a case in words.
    pub fn describe(self) -> &'static str {
        self.get_documentation().unwrap_or_default().trim_start_matches('\\')
    }

    /// Whether this is an option of a command, and not a case that it met.
    pub fn is_option(self) -> bool {
        self < Situation::Delivered
    }

    /// Whether this is just a command doing its job, which says nothing about a fault.
    pub fn is_routine(self) -> bool {
        (Situation::Delivered..=Situation::Rejected).contains(&self)
    }

    /// What a profile must have for a case to arise. An option's declaration says that for it.
    pub(crate) fn case_needs(self) -> Option<Behaviour> {
        use Situation::*;
        Some(match self {
            CursorBeforeHead | GapAhead => Behaviour::Counters,
            Referenced => Behaviour::Policies,
            Duplicate | Evicted | Expired => Behaviour::Idempotency,
            Unowned => Behaviour::Nack,
            _ => return None,
        })
    }
}
