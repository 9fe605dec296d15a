//! The deliberate differences between releases, and the release that brought each.

use enumset::{EnumSet, EnumSetType};
use strum::EnumMessage;

use super::Release;

/// Something that some releases do and others do not.
#[derive(Debug, EnumSetType, EnumMessage)]
pub enum Behaviour {
    /// Streams and groups keep counters: entries-added, max-deleted-entry-id, entries-read and lag
    Counters,
    /// XADD takes an ID of the form `ms-*`
    AutoSequence,
    /// A claim drops the pending row of a deleted entry, and XAUTOCLAIM lists those IDs
    ClaimSweepsDeleted,
    /// Arguments are checked before the key is looked up, and subcommands have their own arity
    ArgumentsFirst,
    /// Errors start in lower case and quote with `'`
    ModernErrors,
    /// XAUTOCLAIM refuses a COUNT of 2^59 or more
    BoundedAutoclaimCount,
    /// A blocked group reader is released when its key is deleted or changes type
    KeyLossReleasesReaders,
    /// A woken reader runs its command again: all its keys, no cap of 1,000, the ordinary errors
    WokenReadersRetry,
    /// Every read or claim creates its consumer and resets `idle`; `inactive` tracks successes
    ActiveTime,
    /// XSETID refuses an ID below max-deleted-entry-id
    SetidGuardsDeleted,
    /// BLOCK refuses a timeout that would overflow the clock
    BoundedTimeout,
    /// Errors name the command for unbalanced keys, and a full sequence number as too small an ID
    PreciseErrors,
    /// XREAD takes the ID `+`, for the last entry
    ReadLast,
    /// The error for unbalanced keys mentions `+`
    ErrorsMentionPlus,
    /// XDELEX and XACKDEL exist, and trims take KEEPREF, DELREF or ACKED
    Policies,
    /// XREADGROUP takes CLAIM
    ReadClaim,
    /// XADD takes IDMP and IDMPAUTO; XCFGSET and XIDMPRECORD exist
    Idempotency,
    /// XNACK exists
    Nack,
    /// COPY keeps the order, for CLAIM, of rows that were delivered in the same millisecond
    CopyKeepsTies,
    /// entries-read and lag may be unknown for any cursor below max-deleted-entry-id
    CautiousEntriesRead,
    /// MULTI inside MULTI spoils the transaction
    NestedMultiAborts,
}

impl Behaviour {
    /// Every behaviour, oldest first.
    pub fn all() -> impl Iterator<Item = Behaviour> {
        EnumSet::all().iter()
    }

    /// The behaviour in a sentence of Markdown.
    pub fn describe(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    pub(super) fn is_in(self, release: Release) -> bool {
        use Behaviour::*;
        let (first_redis, in_valkey) = match self {
            Counters
            | AutoSequence
            | ClaimSweepsDeleted
            | ArgumentsFirst
            | ModernErrors
            | BoundedAutoclaimCount
            | KeyLossReleasesReaders => (Some((7, 0)), true),
            WokenReadersRetry | ActiveTime | SetidGuardsDeleted | BoundedTimeout
            | PreciseErrors => (Some((7, 2)), true),
            ReadLast => (Some((7, 4)), true),
            ErrorsMentionPlus => (Some((8, 0)), false),
            Policies => (Some((8, 2)), false),
            ReadClaim => (Some((8, 4)), false),
            Idempotency => (Some((8, 6)), false),
            Nack | CopyKeepsTies => (Some((8, 8)), false),
            CautiousEntriesRead | NestedMultiAborts => (None, true),
        };
        match release {
            Release::Redis(major, minor, _) => first_redis.is_some_and(|at| (major, minor) >= at),
            Release::Valkey(..) => in_valkey,
        }
    }
}
