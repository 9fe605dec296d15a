//! The ways in which what a server does can differ from what is due, without the values.

use serde::{Deserialize, Serialize};

#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mismatch {
    /// A number, string or ID is another, or is nil where it should be known.
    Wrong,
    TooFew,
    TooMany,
    /// The value is of another type, or is another kind of nothing.
    Type {
        due: String,
        given: String,
    },
    /// These fields are left out.
    Missing(String),
    Unknown,
    Order,
    /// The error has the right code and other words.
    Wording,
    ErrorCode,
    /// The command should have failed.
    Accepted,
    /// The command should have worked. The error starts with these words.
    Refused(String),
    /// A transaction ran, although a key that it watched had changed.
    Committed,
    /// A transaction did not run, although no key that it watched had changed.
    Aborted,
    /// The server does not have the command or option.
    Unsupported,
    NoReply,
    EarlyReply,
    /// The server ended with this panic or signal.
    Exit(String),
    Closed,
    Hang,
    Garbled,
    OutOfStep,
    NotRecovered,
    /// The reply is not what the scenario's `expect` says.
    Unexpected,
    Lost,
    DeliveredTwice,
}

impl Mismatch {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Mismatch::Wrong => "a wrong value",
            Mismatch::TooFew => "too few items",
            Mismatch::TooMany => "too many items",
            Mismatch::Type { .. } => "the wrong type of reply",
            Mismatch::Missing(_) => "something is missing",
            Mismatch::Unknown => "something is surplus",
            Mismatch::Order => "the wrong order",
            Mismatch::Wording => "an error in other words",
            Mismatch::ErrorCode => "the wrong error code",
            Mismatch::Accepted => "no error where one is due",
            Mismatch::Refused(_) => "an error where none is due",
            Mismatch::Committed => "a spoilt transaction runs",
            Mismatch::Aborted => "a sound transaction is aborted",
            Mismatch::Unsupported => "it is not supported",
            Mismatch::NoReply => "a blocked reader gets no reply",
            Mismatch::EarlyReply => "a reader that should wait gets a reply",
            Mismatch::Exit(_) => "the server ends",
            Mismatch::Closed => "the connection closes",
            Mismatch::Hang => "no reply comes",
            Mismatch::Garbled => "a malformed reply",
            Mismatch::OutOfStep => "a reply is surplus or missing",
            Mismatch::NotRecovered => "the server does not come back",
            Mismatch::Unexpected => "the reply is not what `expect` says",
            Mismatch::Lost => "an entry is lost",
            Mismatch::DeliveredTwice => "an entry is delivered twice",
        }
    }

    /// Whether a value is wrong, which wrong state could be the reason for.
    pub fn is_of_value(&self) -> bool {
        matches!(self, Mismatch::Wrong | Mismatch::TooFew | Mismatch::TooMany)
    }

    /// Whether it is the form of the reply that is wrong, which it is whatever led to that reply.
    pub fn is_of_form(&self) -> bool {
        use Mismatch::*;
        matches!(self, Type { .. } | Missing(_) | Unknown | Order | Wording | ErrorCode)
    }

    /// Whether the server and the model disagree on whether the command was carried out.
    pub fn is_of_outcome(&self) -> bool {
        matches!(self, Mismatch::Accepted | Mismatch::Refused(_))
    }

    pub fn is_silence(&self) -> bool {
        matches!(self, Mismatch::NoReply | Mismatch::Hang)
    }
}
