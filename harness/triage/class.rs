//! How bad a divergence is.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::judge::{Divergence, Mismatch, Place};
use crate::plan::{Actor, Plan};

/// How bad a finding is, worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Class {
    /// The server ends, hangs, or sends something that is no reply.
    Crash,
    /// Something is lost or changed by a restart, a failover or DUMP and RESTORE.
    Durability,
    /// A step leaves wrong entries, cursors, consumers, pending rows or counters.
    State,
    /// A blocked reader is woken wrongly, or not at all.
    Blocking,
    /// A reply is wrong, but the state is right.
    #[default]
    Reply,
    /// A command or an option is missing.
    Unsupported,
    /// An error has the right code and other words. It fails only a strict run.
    Wording,
}

impl Class {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Divergence {
    pub fn class(&self, plan: &Plan) -> Class {
        // Some servers say "unknown subcommand" of a known one with the wrong arguments.
        let phrases = &["unknown command", "unknown subcommand"]
            [..if self.mismatch.is_of_outcome() { 2 } else { 1 }];
        let is_unknown = |text: &str| {
            text.starts_with('-')
                && phrases.iter().any(|phrase| text.to_lowercase().contains(phrase))
        };
        let was_awaited = plan.ops[self.answered].may_block() && self.answered != self.seen_at;
        match (&self.mismatch, &self.place) {
            (Mismatch::NotRecovered, _) => Class::Durability,
            (_, Place::Connection) => Class::Crash,
            _ if is_unknown(&self.actual) && !self.expected.to_lowercase().contains("unknown") => {
                Class::Unsupported
            }
            (Mismatch::Wording, _) => Class::Wording,
            _ if self.act.actor == Actor::Recover => Class::Durability,
            (_, Place::Reader) => Class::Blocking,
            _ if was_awaited && !self.mismatch.is_of_form() => Class::Blocking,
            (Mismatch::Wrong, Place::Reply(field)) if field.ends_with("lag") => Class::State,
            _ if self.harm.is_some() => Class::State,
            _ => Class::Reply,
        }
    }
}
