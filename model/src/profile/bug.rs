//! Upstream bugs. The model states what is intended; each of these switches makes it predict one
//! bug exactly. One that cannot be predicted, such as a crash, is told by its precondition.

use std::ops::RangeInclusive;

use enumset::{EnumSet, EnumSetType};
use strum::{EnumMessage, EnumString, IntoStaticStr};

use super::{Behaviour, Line, Release};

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
    /// `XREAD +` fails on a stream that never had an entry
    ReadLastFailsOnNew,
    /// XREADGROUP takes the largest ID for `>`, and delivers new entries in place of history
    LargestIdReadsNew,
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
    /// A `~` trim with DELREF or ACKED removes nothing
    ApproximatePolicyTrimsNothing,
    /// XDELEX ACKED says that an ID is still referenced when no entry or pending row has it
    AckedDeleteFindsAbsent,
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
    /// An idempotency record outlives its duration if its entry's ID is ahead of the clock
    IdmpFutureId,
    /// A command that arrives in two pieces behind a blocked read does not run until more bytes come
    SplitCommandStalls,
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
    /// The lines whose reference build has it, or is presumed to if it was never run.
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

    /// Whether the model can predict the bug. It cannot crash, and it sees commands and not bytes.
    pub fn is_imitable(self) -> bool {
        !self.is_fatal() && self != Bug::SplitCommandStalls
    }

    /// Whether the steps that bring the bug out can crash a release or spoil its snapshots. That
    /// goes beyond the fatal bugs: Redis after 8.8 refuses to load a group whose lag is negative.
    pub fn endangers(self, release: Release) -> bool {
        use Bug::*;
        let fails_a_load_check =
            matches!(self, LagNegativeEntriesread | LagNegativeSetid | EmptyNodeRdbUnloadable);
        let has_counters = self == EmptyNodeRdbUnloadable || Behaviour::Counters.is_in(release);
        (fails_a_load_check && has_counters && release.may_have_stricter_loader())
            || self.report().fatal_to.is_some_and(|releases| releases.contains(&release))
    }

    /// Whether a release that is held to `line` may have the bug. One that was fixed by the
    /// line's reference build is not tolerated in earlier patches.
    pub(super) fn is_tolerated(self, line: Line, release: Release) -> bool {
        let lines = self.report().lines;
        // Valkey 7 left Redis 7.2 before that line's later fixes.
        let is_left_in = matches!(release, Release::Valkey(..8, ..))
            && lines.is_superset(Line::Redis70 | Line::Valkey80);
        let is_backported =
            self == Bug::EmptyNodeRdbUnloadable && release.may_have_stricter_loader();
        lines.contains(line) || is_left_in || is_backported
    }

    /// The commands that came with the bug, if it is confined to some.
    pub(super) fn came_with(self) -> Option<Behaviour> {
        use Bug::*;
        match self {
            AckedDeleteFindsAbsent | DelrefNotReplicated => Some(Behaviour::PolicyDeletes),
            FailedAddTracksProducer | AofRewriteDropsDeletedIdmp | IdmpFutureId => {
                Some(Behaviour::Idempotency)
            }
            _ => None,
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
        let valkey = Valkey80 | Valkey81 | Valkey9;
        let (with_claim, with_idempotency) = (Redis84 | Redis86 | Redis88, Redis86 | Redis88);
        let with_policies = with_claim | Redis82;
        let (lines, link) = match self {
            LagCountsTrimmed | LagNonzeroOnEmptied => (Redis70 | valkey, redis!("pull/13473")),
            LagCountsDeletedHead => (Redis70 | Valkey80, redis!("issues/13337")),
            EntriesReadSkipsRemoved => (Redis70 | Valkey80, redis!("issues/13957")),
            LagNegativeEntriesread => (all - Redis62 - with_idempotency, None),
            LagNegativeSetid => (all - Redis62, redis!("issues/15488")),
            ReadLastAfterDel => (valkey, redis!("issues/13628")),
            ReadLastFailsOnNew => {
                (Valkey80 | Valkey81, Some("https://github.com/valkey-io/valkey/issues/2728"))
            }
            LargestIdReadsNew => (all, None),
            AckedDeleteFindsAbsent => (with_policies, None),
            ApproximatePolicyTrimsNothing => (Redis82 | Redis84, redis!("issues/14656")),
            IdmpFutureId => (with_idempotency, redis!("issues/15836")),
            DeliveryCountOverflows => (all - Redis88, None),
            MinidTruncatesIds => (Redis62.into(), redis!("issues/9410")),
            AofRewriteDropsCounters => (Redis70.into(), None),
            ClaimIgnoredAfterHistory | ClaimTakesFutureRows => (with_claim, None),
            FailedAddTracksProducer | AofRewriteDropsDeletedIdmp => (with_idempotency, None),
            ApproximateMinidNotReplicated => (with_policies, None),
            TrimDelrefSkipsDeleted => (with_policies, redis!("pull/15581")),
            EntriesReadNotReplicated | EntriesReadLostInAof => {
                (Redis70 | Redis72, redis!("pull/12898"))
            }
            EmptyClaimConsumerNotReplicated => (all - Redis62 - Redis70, redis!("issues/6744")),
            EmptyReadConsumerNotReplicated => (all - Redis88, None),
            DelrefNotReplicated => (with_policies, redis!("pull/15569")),
            AofRewriteDropsDeletedPending => (all, redis!("issues/15729")),
            IdmpLostInAofRewrite => (fixed, redis!("pull/14794")),
            IdmpDuplicateNotRecorded => (fixed, redis!("pull/14858")),
            IdmpNeverExpiresAfterRename => (fixed, redis!("pull/14897")),
            SplitCommandStalls => {
                (Valkey9.into(), Some("https://github.com/valkey-io/valkey/pull/4531"))
            }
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
