//! Upstream bugs. The model states what is intended; each of these switches makes it predict one
//! bug exactly. A fatal bug cannot be predicted, so the model only notes its precondition.

use std::ops::RangeInclusive;

use enumset::{EnumSet, EnumSetType};
use strum::{EnumMessage, EnumString, IntoStaticStr};

use super::{Line, Release};

/// A set of upstream bugs.
pub type Bugs = EnumSet<Bug>;

/// A bug in some release of Redis or Valkey. Its scenario is `scenarios/upstream/NAME.yaml`.
#[derive(Debug, Hash, PartialOrd, Ord, EnumSetType, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Bug {
    /// Lag counts unread entries that were trimmed away
    LagCountsTrimmed,
    /// Lag counts unread entries that were deleted from the head of the stream
    LagCountsDeletedHead,
    /// An emptied stream still reports lag
    LagNonzeroOnEmptied,
    /// A read that passes over removed entries leaves them out of entries-read
    EntriesReadSkipsRemoved,
    /// ENTRIESREAD above entries-added is stored, and makes lag negative
    LagNegativeEntriesread,
    /// XSETID lowers entries-added below entries-read, and makes lag negative
    LagNegativeSetid,
    /// `XREAD +` finds nothing once the newest entry has been deleted
    ReadLastAfterDel,
    /// A delivery count of 2^63-1 turns negative at the next delivery
    DeliveryCountOverflows,
    /// MINID misjudges entries whose IDs lie 2^31 or more from the first of their node
    MinidTruncatesIds,
    /// XREADGROUP ignores CLAIM for the keys that follow a history read
    ClaimIgnoredAfterHistory,
    /// After the clock steps back, XREADGROUP CLAIM takes rows that are not idle, and reports a negative time
    ClaimTakesFutureRows,
    /// An idempotent add that fails leaves its producer in pids-tracked
    FailedAddTracksProducer,
    /// A DELREF trim keeps the pending rows of entries that were deleted earlier
    TrimDelrefSkipsDeleted,
    /// A replica does not learn entries-read from an ordinary group read
    EntriesReadNotReplicated,
    /// A group's entries-read is lost when the log is replayed
    EntriesReadLostInAof,
    /// A consumer that a claim creates reaches the log and replicas only if it takes something
    EmptyClaimConsumerNotReplicated,
    /// A consumer that a read creates reaches the log and replicas only if it gets something
    EmptyReadConsumerNotReplicated,
    /// XDELEX DELREF of a deleted entry clears its pending rows on the primary only
    DelrefNotReplicated,
    /// What `MINID ~` with DELREF or ACKED trims inside a node comes back in the log and on replicas
    ApproximateMinidNotReplicated,
    /// A log rewritten as commands loses the pending rows of deleted entries
    AofRewriteDropsDeletedPending,
    /// A log rewritten as commands loses the idempotency records of deleted entries
    AofRewriteDropsDeletedIdmp,
    /// A log rewritten as commands loses the counters of a stream whose last ID is below a deleted one
    AofRewriteDropsCounters,
    /// A log rewritten as commands loses idempotency records and settings
    IdmpLostInAofRewrite,
    /// A suppressed duplicate is counted on the primary only
    IdmpDuplicateNotRecorded,
    /// Idempotency records never expire once the stream is renamed
    IdmpNeverExpiresAfterRename,
    /// Adding an ID below a deleted one that is still stored corrupts the stream
    IdBelowTombstone,
    /// A trim that empties a node which ends in a deleted entry makes snapshots unloadable
    EmptyNodeRdbUnloadable,
    /// XAUTOCLAIM overflows a heap buffer if COUNT is huge, or is less than the deleted entries
    AutoclaimCountOverflow,
    /// XACKDEL with more than eight IDs overflows a stack buffer
    AckdelManyIdsOverflow,
}

/// What is known about an upstream bug.
#[derive(Clone, Debug)]
pub struct BugReport {
    /// The lines whose reference build has it.
    pub lines: EnumSet<Line>,
    /// The public report, if there is one.
    pub link: Option<&'static str>,
    /// The releases that it can crash, or whose snapshots it can spoil.
    pub fatal_to: Option<RangeInclusive<Release>>,
}

impl Bug {
    /// The name of the finding and of the scenario.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The bug in a sentence.
    pub fn describe(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    /// Whether the bug can crash some release or spoil its snapshots.
    pub fn is_fatal(self) -> bool {
        self.report().fatal_to.is_some()
    }

    /// Whether the steps that bring the bug out can crash a release or spoil its snapshots. That
    /// goes beyond the fatal bugs: Redis after 8.8 refuses to load a group whose lag is negative.
    pub fn endangers(self, release: Release) -> bool {
        match (self, release) {
            (
                Bug::LagNegativeEntriesread | Bug::LagNegativeSetid,
                Release::Redis(major, minor, _),
            ) => (major, minor) > (8, 8),
            _ => self.report().fatal_to.is_some_and(|releases| releases.contains(&release)),
        }
    }

    /// Where the bug is, and where it was reported.
    pub fn report(self) -> BugReport {
        use Bug::*;
        use Line::*;
        use Release::{Redis, Valkey};
        macro_rules! redis {
            ($path:literal) => {
                Some(concat!("https://github.com/redis/redis/", $path))
            };
        }
        let (all, fixed) = (EnumSet::all(), EnumSet::empty());
        let (lines, link) = match self {
            LagCountsTrimmed | LagNonzeroOnEmptied => (Redis70 | Valkey9, redis!("pull/13473")),
            LagCountsDeletedHead => (Redis70.into(), redis!("issues/13337")),
            EntriesReadSkipsRemoved => (Redis70.into(), None),
            LagNegativeEntriesread => (Redis70 | Redis72 | Redis74 | Valkey9, None),
            LagNegativeSetid => (all - Redis62, redis!("issues/15488")),
            ReadLastAfterDel => (Valkey9.into(), redis!("issues/13628")),
            DeliveryCountOverflows => (all - Redis88, None),
            MinidTruncatesIds => (Redis62.into(), redis!("issues/9410")),
            AofRewriteDropsCounters => (Redis70.into(), None),
            ClaimIgnoredAfterHistory
            | ClaimTakesFutureRows
            | FailedAddTracksProducer
            | AofRewriteDropsDeletedIdmp
            | ApproximateMinidNotReplicated => (Redis86 | Redis88, None),
            TrimDelrefSkipsDeleted => (Redis86 | Redis88, redis!("pull/15581")),
            EntriesReadNotReplicated | EntriesReadLostInAof => {
                (Redis70 | Redis72, redis!("pull/12898"))
            }
            EmptyClaimConsumerNotReplicated => (all - Redis62 - Redis70, redis!("issues/6744")),
            EmptyReadConsumerNotReplicated => (all - Redis88, None),
            DelrefNotReplicated => (Redis86 | Redis88, redis!("pull/15569")),
            AofRewriteDropsDeletedPending => (all, redis!("issues/15729")),
            IdmpLostInAofRewrite => (fixed, redis!("pull/14794")),
            IdmpDuplicateNotRecorded => (fixed, redis!("pull/14858")),
            IdmpNeverExpiresAfterRename => (fixed, redis!("pull/14897")),
            IdBelowTombstone => (all, None),
            EmptyNodeRdbUnloadable => (Redis88.into(), redis!("issues/15808")),
            AutoclaimCountOverflow => (fixed, redis!("pull/11003")),
            AckdelManyIdsOverflow => (fixed, redis!("pull/14513")),
        };
        let fatal_to = match self {
            IdBelowTombstone => Some(Redis(0, 0, 0)..=Valkey(u32::MAX, 0, 0)),
            EmptyNodeRdbUnloadable => Some(Redis(8, 6, 3)..=Redis(u32::MAX, 0, 0)),
            AutoclaimCountOverflow => Some(Redis(7, 0, 0)..=Redis(7, 0, 4)),
            AckdelManyIdsOverflow => Some(Redis(8, 2, 0)..=Redis(8, 2, 2)),
            _ => None,
        };
        BugReport { lines, link, fatal_to }
    }
}
