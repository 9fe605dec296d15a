//! The parts of a server's state, each of which shows in several replies.

use enumset::EnumSetType;
use serde::{Deserialize, Serialize};
use streamcheck_model::Command;

use super::mismatch::Mismatch;
use crate::plan::View;

/// In the order of the harm that it does if it is wrong.
#[derive(
    Debug, Hash, PartialOrd, Ord, EnumSetType, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Aspect {
    Entries,
    Key,
    Groups,
    PendingRows,
    Cursor,
    Owner,
    LastId,
    Length,
    TimeToLive,
    // From here on it is bookkeeping.
    DeliveryCount,
    DeliveryTime,
    Consumers,
    GroupPending,
    ConsumerPending,
    Idempotency,
    EntriesAdded,
    EntriesRead,
    MaxDeletedId,
    FirstId,
    ConsumerTimes,
    Lag,
}

impl Aspect {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it can be wrong without changing who gets which entry, so that judging can go on.
    pub fn is_bookkeeping(self) -> bool {
        self >= Aspect::DeliveryCount
    }

    /// Whether no later command does anything else to the rest of the state if it is wrong.
    pub fn steers_nothing(self) -> bool {
        self.is_bookkeeping()
            && !matches!(self, Aspect::DeliveryTime | Aspect::Consumers | Aspect::Idempotency)
    }

    /// Whether lag is worked out from it.
    pub fn is_counter(self) -> bool {
        (Aspect::EntriesAdded..=Aspect::FirstId).contains(&self)
    }

    /// The views that show all of it. It is the state that is wrong only if none of them is right.
    pub(super) fn views(self) -> &'static [View] {
        use Aspect::*;
        match self {
            Key => &[View::Type, View::Groups, View::Stream, View::Full],
            TimeToLive => &[View::TimeToLive],
            Entries => &[View::Entries, View::EntriesReversed, View::Full],
            Length => &[View::Length, View::Stream, View::Full],
            PendingRows | Owner | DeliveryCount | DeliveryTime => &[View::PendingRows, View::Full],
            Groups | Cursor | EntriesRead | GroupPending => &[View::Groups, View::Full],
            Consumers | ConsumerTimes | ConsumerPending => &[View::Consumers, View::Full],
            LastId | EntriesAdded | MaxDeletedId | FirstId | Idempotency => {
                &[View::Stream, View::Full]
            }
            // It is worked out when it is read.
            Lag => &[],
        }
    }

    /// The part of the state that a wrong field of a command's reply belongs to.
    pub fn shown_by(command: Command, field: &str, mismatch: &Mismatch) -> Option<Aspect> {
        use Aspect::*;
        use Command::*;
        match mismatch {
            Mismatch::Refused(error) if error.starts_with("NOGROUP") => return Some(Groups),
            Mismatch::Refused(error)
                if error.contains("WRONGTYPE") || error.contains("no such key") =>
            {
                return Some(Key);
            }
            _ if !mismatch.is_of_value() => return None,
            _ => {}
        }
        let is_within = |list: &str| field.split('.').any(|part| part == list);
        Some(match (field.rsplit('.').next()?, command) {
            (_, XgroupDelconsumer) => ConsumerPending,
            (_, XgroupCreateconsumer) => Consumers,
            (_, Type) => Key,
            (_, Ttl | Pttl) => TimeToLive,
            (_, Xlen) | ("length", _) => Length,
            (_, Xrange | Xrevrange) => Entries,
            (_, XinfoStream) if is_within("entries") => Entries,
            ("inactive" | "seen-time" | "active-time", _) | ("idle", XinfoConsumers) => {
                ConsumerTimes
            }
            ("delivery-count", _) => DeliveryCount,
            ("idle" | "delivery-time", _) => DeliveryTime,
            ("entries-read", _) => EntriesRead,
            ("lag", _) => Lag,
            ("max-deleted-entry-id", _) => MaxDeletedId,
            ("entries-added", _) => EntriesAdded,
            ("recorded-first-entry-id", _) => FirstId,
            ("last-generated-id", _) => LastId,
            ("last-delivered-id", _) => Cursor,
            ("owner", _) => Owner,
            (last, _)
                if ["idmp-", "pids-", "iids-"].iter().any(|start| last.starts_with(start)) =>
            {
                Idempotency
            }
            ("pending", XinfoConsumers) => ConsumerPending,
            (_, XinfoConsumers) | ("consumers", XinfoGroups) => Consumers,
            ("pending", XinfoGroups) | ("total", Xpending) if !is_within("consumers") => {
                GroupPending
            }
            (_, XinfoGroups) => Groups,
            (_, Xpending) if is_within("consumers") => ConsumerPending,
            (_, Xpending) => PendingRows,
            ("consumers" | "name", XinfoStream) if is_within("consumers") => Consumers,
            (_, XinfoStream) if is_within("consumers") => ConsumerPending,
            ("pel-count" | "nacked-count", _) => GroupPending,
            (_, XinfoStream) if is_within("pending") => PendingRows,
            (_, XinfoStream) if is_within("groups") => Groups,
            _ => return None,
        })
    }
}
