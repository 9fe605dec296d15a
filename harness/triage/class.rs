//! How bad a divergence is, and which step is to blame.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::judge::{Divergence, Kind, Symptom};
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
    /// The op that is to blame: for wrong state, the step before the read that shows it.
    pub fn culprit(&self, plan: &Plan) -> usize {
        let is_queued = self.sent != self.op && !self.concerns_waiter(plan);
        if is_queued || (self.sent == self.op && !self.shows_state(plan)) {
            return self.sent;
        }
        plan.ops[..=self.op].iter().rposition(|op| !op.is_read_back()).unwrap_or(self.op)
    }

    pub fn shows_state(&self, plan: &Plan) -> bool {
        plan.ops[self.sent].is_read_back() && self.symptom.shows_state()
    }

    pub fn is_an_error(&self) -> bool {
        matches!(self.symptom.kind, Kind::Refused | Kind::Wording | Kind::ErrorCode)
    }

    fn concerns_waiter(&self, plan: &Plan) -> bool {
        plan.ops[self.sent].send().is_some_and(|send| send.may_block)
    }

    pub fn class(&self, plan: &Plan) -> Class {
        let Symptom { kind, field, .. } = &self.symptom;
        let culprit = self.culprit(plan);
        // Some servers say "unknown subcommand" of a known one with the wrong arguments.
        let phrases = &["unknown command", "unknown subcommand"]
            [..if *kind == Kind::Refused { 2 } else { 1 }];
        let is_unknown =
            |text: &str| phrases.iter().any(|phrase| text.to_lowercase().contains(phrase));
        match kind {
            Kind::NotRecovered => Class::Durability,
            _ if kind.breaks_server() => Class::Crash,
            _ if self.is_an_error()
                && is_unknown(&self.actual)
                && !self.expected.to_lowercase().contains("unknown") =>
            {
                Class::Unsupported
            }
            Kind::Wording => Class::Wording,
            _ if plan.ops[culprit].actor() == Actor::Recover => Class::Durability,
            Kind::NoReply | Kind::EarlyReply => Class::Blocking,
            _ if self.concerns_waiter(plan)
                && self.sent != self.op
                && !self.symptom.is_of_form() =>
            {
                Class::Blocking
            }
            Kind::Lost | Kind::DeliveredTwice => Class::State,
            _ if self.shows_state(plan) || field == "lag" => Class::State,
            _ => Class::Reply,
        }
    }
}
