//! The parts of a server's state, each of which shows in several replies.

use streamcheck_model::Command;

use super::{Kind, Symptom};
use crate::plan::Actor;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Aspect {
    Entries,
    LastId,
    Groups,
    Cursor,
    PendingRows,
    Owner,
    DeliveryTime,
    // From here on it is bookkeeping.
    DeliveryCount,
    PendingCount,
    Consumers,
    ConsumerTimes,
    EntriesRead,
    Lag,
    MaxDeletedId,
    EntriesAdded,
    FirstId,
    Idempotency,
}

impl Aspect {
    /// Whether it can be wrong without changing who gets which entry, so that judging can go on.
    pub fn is_bookkeeping(self) -> bool {
        self as u8 >= Aspect::DeliveryCount as u8
    }
}

impl Symptom {
    /// The part of the state that the wrong value belongs to.
    pub fn aspect(&self) -> Option<Aspect> {
        use Aspect::*;
        use Command::*;
        let Actor::Command(command) = self.actor else { return None };
        let is_value = self.kind == Kind::Wrong;
        if !matches!(self.kind, Kind::Wrong | Kind::TooFew | Kind::TooMany) {
            return None;
        }
        Some(match (self.field.rsplit('.').next()?, command) {
            ("delivery-count", _) => DeliveryCount,
            (_, XgroupDelconsumer) => PendingCount,
            (_, XgroupCreateconsumer) => Consumers,
            ("inactive" | "seen-time" | "active-time", _) | ("idle", XinfoConsumers) => {
                ConsumerTimes
            }
            ("idle" | "delivery-time", _) => DeliveryTime,
            ("entries-read", _) => EntriesRead,
            ("lag", _) => Lag,
            ("max-deleted-entry-id", _) => MaxDeletedId,
            ("entries-added", _) => EntriesAdded,
            ("recorded-first-entry-id", _) => FirstId,
            ("last-generated-id", _) => LastId,
            ("last-delivered-id", _) => Cursor,
            ("owner", _) => Owner,
            ("pending" | "pel-count" | "nacked-count" | "total", _) if is_value => PendingCount,
            (field, _)
                if ["idmp-", "pids-", "iids-"].iter().any(|start| field.starts_with(start)) =>
            {
                Idempotency
            }
            (_, Xpending) => PendingRows,
            _ if self.field.contains("pending") => PendingRows,
            (_, XinfoConsumers) => Consumers,
            _ if self.field.contains("consumers") => Consumers,
            (_, XinfoGroups) => Groups,
            _ if self.field.starts_with("groups") => Groups,
            (_, Xrange | Xrevrange | Xlen | XinfoStream | Type) => Entries,
            _ => return None,
        })
    }
}
