//! The faults that can be planted, by name.

use enumset::{EnumSet, EnumSetType, enum_set};
use streamcheck_model::ClientId;
use strum::{EnumMessage, EnumString, IntoStaticStr};

/// The connection on which the state is tampered with.
pub(super) const SABOTEUR: ClientId = ClientId(usize::MAX);

/// A fault that can be planted.
#[derive(Debug, EnumSetType, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Plant {
    /// XCLAIM does not raise the delivery count
    ClaimKeepsCount,
    /// XAUTOCLAIM JUSTID raises the delivery count
    JustidRaisesCount,
    /// A history read does not raise the delivery count
    HistoryKeepsCount,
    /// XAUTOCLAIM leaves a row with its old owner
    AutoclaimKeepsOwner,
    /// A read of several entries makes no row for the last
    ReadLosesRow,
    /// XACK acknowledges only its first ID
    AckStopsEarly,
    /// XTRIM MAXLEN keeps one entry too many
    MaxlenOffByOne,
    /// XTRIM MINID removes the entry at the threshold
    MinidOffByOne,
    /// XDEL drops the pending rows of what it deletes
    DeleteDropsRow,
    /// XGROUP SETID clears the pending list
    SetidClearsPending,
    /// XGROUP DELCONSUMER always says that it dropped no rows
    DelconsumerRepliesZero,
    /// XREADGROUP ignores NOACK
    NoackIgnored,
    /// XADD ignores NOMKSTREAM
    NomkstreamIgnored,
    /// XRANGE includes an excluded start
    ExclusiveIgnored,
    /// XCLAIM ignores the least idle time
    MinIdleIgnored,
    /// XCLAIM ignores FORCE
    ForceIgnored,
    /// A restart resets delivery counts to 1
    RestartResetsCounts,
    /// A blocked reader is never given its entries
    MissedWakeUp,
    /// The reader that blocked last is served first
    WrongWaiter,
    /// BLOCK times out in half the time
    EarlyTimeout,
    /// Two consumers that read at once get the same entry
    DoubleDelivery,
    /// Two producers that add at once get the same ID
    DuplicateId,
    /// A reader that blocks while an entry arrives never gets it
    LostWakeUp,
    /// XINFO STREAM reads the length before the rest
    TornRead,
    /// XCLAIM brings back a row that is acknowledged meanwhile
    AckRacesClaim,
}

pub(super) const RACES: EnumSet<Plant> = {
    use Plant::*;
    enum_set!(DoubleDelivery | DuplicateId | LostWakeUp | TornRead | AckRacesClaim)
};

impl Plant {
    /// Every fault that shows while clients take turns.
    pub fn all() -> impl Iterator<Item = Plant> {
        RACES.complement().iter()
    }

    /// Every fault that needs two commands at once.
    pub fn races() -> impl Iterator<Item = Plant> {
        RACES.iter()
    }

    /// The name on the command line.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The fault in a sentence.
    pub fn describe(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }
}
