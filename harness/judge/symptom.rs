//! The ways in which a server can differ from the model.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use streamcheck_model::{Command, Expected};
use strum::IntoStaticStr;

use crate::plan::Actor;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    /// A number, string or ID is another, or is nil where it should be known.
    Wrong,
    TooFew,
    TooMany,
    /// The value is of another type, or is another kind of nothing.
    Type,
    Missing,
    Unknown,
    Order,
    /// The error has the right code and other words.
    Wording,
    ErrorCode,
    /// The command should have failed.
    Accepted,
    /// The command should have worked.
    Refused,
    NoReply,
    EarlyReply,
    Crash,
    Hang,
    Garbled,
    OutOfStep,
    NotRecovered,
    /// The reply is not what the scenario's `expect` says.
    Unexpected,
    Lost,
    DeliveredTwice,
}

/// What is wrong with a reply, without the values: the same wherever one fault shows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symptom {
    /// Whose reply it is.
    pub actor: Actor,
    /// The path to the field, or for errors the error in question.
    pub field: String,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub struct Divergence {
    /// The op at which it was seen.
    pub op: usize,
    /// The op whose reply differs: an earlier one for a blocked read or a queued command.
    pub sent: usize,
    pub symptom: Symptom,
    /// The path to the field, with its indices.
    pub place: String,
    pub expected: String,
    pub actual: String,
    pub whole_expected: Option<Arc<Expected>>,
}

impl Kind {
    pub fn describe(self) -> &'static str {
        match self {
            Kind::Wrong => "a wrong value",
            Kind::TooFew => "too few items",
            Kind::TooMany => "too many items",
            Kind::Type => "the wrong type of reply",
            Kind::Missing => "something is missing",
            Kind::Unknown => "something is surplus",
            Kind::Order => "the wrong order",
            Kind::Wording => "an error in other words",
            Kind::ErrorCode => "the wrong error code",
            Kind::Accepted => "no error where one is due",
            Kind::Refused => "an error where none is due",
            Kind::NoReply => "a blocked reader gets no reply",
            Kind::EarlyReply => "a reader that should wait gets a reply",
            Kind::Crash => "the connection closes",
            Kind::Hang => "no reply comes",
            Kind::Garbled => "a malformed reply",
            Kind::OutOfStep => "replies get out of step",
            Kind::NotRecovered => "the server does not come back",
            Kind::Unexpected => "the reply is not what `expect` says",
            Kind::Lost => "an entry is lost",
            Kind::DeliveredTwice => "an entry is delivered twice",
        }
    }

    pub fn breaks_server(self) -> bool {
        matches!(
            self,
            Kind::Crash | Kind::Hang | Kind::Garbled | Kind::OutOfStep | Kind::NotRecovered
        )
    }
}

impl Symptom {
    /// Lag is worked out when it is read, by one rule for every command that shows it.
    pub fn new(actor: Actor, field: String, kind: Kind) -> Symptom {
        match field.strip_suffix("lag") {
            Some(_) if kind == Kind::Wrong => {
                Symptom { actor: Actor::Command(Command::XinfoGroups), field: "lag".into(), kind }
            }
            _ => Symptom { actor, field, kind },
        }
    }

    /// Whether, seen while reading the state back, it is the state that is wrong and not the read.
    pub fn shows_state(&self) -> bool {
        match self.kind {
            // The summary's totals are in XINFO CONSUMERS too, which is read first.
            _ if self.actor == Actor::Command(Command::Xpending)
                && self.field.starts_with("consumers") =>
            {
                false
            }
            Kind::Wrong => self.field != "lag",
            Kind::Refused => ["NOGROUP", "WRONGTYPE", "ERR no such key"]
                .iter()
                .any(|start| self.field.starts_with(start)),
            kind => matches!(kind, Kind::TooFew | Kind::TooMany | Kind::Lost),
        }
    }

    /// Whether it is the form of the reply that is wrong, which it is whatever led to that reply.
    pub fn is_of_form(&self) -> bool {
        matches!(
            self.kind,
            Kind::Type
                | Kind::Missing
                | Kind::Unknown
                | Kind::Order
                | Kind::Wording
                | Kind::ErrorCode
        )
    }

    /// Whether the error is one that servers give for all kinds of reasons.
    pub fn is_stock_error(&self) -> bool {
        const STOCK: [&str; 7] = [
            "ERR syntax error",
            "ERR value is not",
            "ERR Invalid stream ID",
            "ERR wrong number",
            "ERR no such key",
            "NOGROUP",
            "WRONGTYPE",
        ];
        STOCK.iter().any(|start| self.field.starts_with(start))
    }

    /// Whether it concerns a time, which a slow machine or a stepped clock can upset.
    pub fn is_about_time(&self) -> bool {
        ["idle", "inactive", "-time"].iter().any(|ending| self.field.ends_with(ending))
    }
}
