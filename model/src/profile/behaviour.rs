//! The deliberate differences between releases, and the release that brought each.

use enumset::{EnumSet, EnumSetType};
use strum::{EnumMessage, EnumString, IntoStaticStr};

use super::Release;

/// A major and a minor version number.
type Minor = (u32, u32);

/// Something that some releases do and others do not.
#[derive(Debug, EnumSetType, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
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
    /// `xgroup-createconsumer` is announced for reads and claims too, and `xgroup-delconsumer` only for a consumer that exists
    ConsumerEvents,
    /// Replicas are told when a key expires, and not in how long
    AbsoluteExpiry,
    /// WATCH takes a key that has expired for missing, even before it is removed
    WatchSkipsExpired,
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
    /// In a script, a read with BLOCK answers at once, and is not refused
    ScriptsTakeBlock,
    /// The error for unbalanced keys mentions `+`
    ErrorsMentionPlus,
    /// XDELEX and XACKDEL exist
    PolicyDeletes,
    /// Trims take KEEPREF, DELREF or ACKED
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
    /// MULTI or WATCH inside MULTI spoils the transaction
    NestedMultiAborts,
    /// The error for MULTI or WATCH inside MULTI names the command
    ErrorsNameMulti,
}

impl Behaviour {
    /// Every behaviour, oldest first.
    pub fn all() -> impl Iterator<Item = Behaviour> {
        EnumSet::all().iter()
    }

    /// The name in files.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The behaviour in a sentence of Markdown.
    pub fn describe(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    /// The first line of Redis and of Valkey to have the behaviour.
    fn since(self) -> (Option<Minor>, Option<Minor>) {
        use Behaviour::*;
        const FORK: Option<Minor> = Some((0, 0));
        match self {
            Counters
            | AutoSequence
            | ClaimSweepsDeleted
            | ArgumentsFirst
            | ModernErrors
            | BoundedAutoclaimCount
            | KeyLossReleasesReaders
            | ConsumerEvents
            | AbsoluteExpiry
            | WatchSkipsExpired => (Some((7, 0)), FORK),
            WokenReadersRetry | ActiveTime | SetidGuardsDeleted | BoundedTimeout
            | PreciseErrors => (Some((7, 2)), FORK),
            ReadLast | ScriptsTakeBlock => (Some((7, 4)), Some((8, 0))),
            ErrorsMentionPlus => (Some((8, 0)), None),
            PolicyDeletes | Policies => (Some((8, 2)), None),
            ReadClaim => (Some((8, 4)), None),
            Idempotency => (Some((8, 6)), None),
            Nack | CopyKeepsTies => (Some((8, 8)), None),
            NestedMultiAborts => (None, Some((8, 0))),
            CautiousEntriesRead | ErrorsNameMulti => (None, Some((9, 0))),
        }
    }

    /// The patches that brought the behaviour to earlier lines.
    fn backports(self) -> &'static [Release] {
        match self {
            Behaviour::CautiousEntriesRead => {
                &[Release::Valkey(7, 2, 9), Release::Valkey(8, 0, 3), Release::Valkey(8, 1, 1)]
            }
            _ => &[],
        }
    }

    pub(super) fn is_in(self, release: Release) -> bool {
        let (first, line) = match release {
            Release::Redis(major, minor, _) => (self.since().0, (major, minor)),
            Release::Valkey(major, minor, _) => (self.since().1, (major, minor)),
        };
        first.is_some_and(|first| line >= first)
            || self.backports().iter().any(|&patch| release.is_patch_from(patch))
    }
}
