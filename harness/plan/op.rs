//! A plan, and the operations that it is made of.

use std::time::Duration;

use streamcheck_model::{Bugs, Bytes, ClientId, NodeLimits, Protocol, Recovery};

use super::act::{Act, Actor};
use super::reads::{Reads, View};
use crate::scenario::{Run, Word};

/// The client that reads the state back.
pub const OBSERVER: ClientId = ClientId(0);
/// The client of steps that name none.
pub const MAIN_CLIENT: ClientId = ClientId(1);
/// Servers sweep idempotency records once a second by a timer that no virtual clock moves.
pub const SWEEP_LAG: Duration = Duration::from_millis(2200);

#[derive(Clone, Debug)]
pub struct Plan {
    pub ops: Vec<Op>,
    pub reads: Reads,
    pub setting: Setting,
    pub keys: Vec<Bytes>,
    /// For each client, whether it needs a connection that no other scenario uses.
    pub private: Vec<bool>,
    /// The fatal bugs whose precondition the scenario meets.
    pub hazards: Bugs,
}

/// What affects a whole server. Plans with equal settings can run side by side.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    pub protocol: Protocol,
    pub node_limits: Option<NodeLimits>,
    /// Idempotency records expire by the server's one clock, so each move of it is a barrier.
    pub has_records: bool,
    pub barriers: Vec<Barrier>,
}

/// A point that all plans of a setting reach before any goes on, with the time on the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Barrier {
    Recover(Recovery, i64),
    Advance(i64, Duration),
}

#[derive(Clone, Debug)]
pub struct Op {
    pub action: Action,
    /// The scenario step that this is, or else the one that it follows.
    pub step: usize,
    /// The scenario asks for this; the planner did not add it.
    pub is_step: bool,
    /// What it shows, if the planner added it to read the state.
    pub view: Option<View>,
    /// The state is read so closely around it that, if it goes wrong, just one step can be to blame.
    pub pins_blame: bool,
    /// How many readers should be blocked afterwards.
    pub waiting: usize,
    /// Some blocked reader should get its reply now.
    pub wakes: bool,
    /// What the dry run makes of it.
    pub act: Act,
}

#[derive(Clone, Debug)]
pub enum Action {
    Send(Send),
    Crash(ClientId),
    /// Moves the virtual clock, if there is one, and sleeps for what it does not cover.
    Advance {
        ms: i64,
        sleep: Duration,
    },
    Recover(Recovery),
}

#[derive(Clone, Debug)]
pub struct Send {
    pub client: ClientId,
    pub run: Run,
    /// The words that are keys.
    pub keys: std::ops::Range<usize>,
    pub may_block: bool,
    /// The client is inside MULTI afterwards.
    pub in_transaction: bool,
}

impl Plan {
    /// How many connections it needs for itself.
    pub fn connections(&self) -> usize {
        self.private.iter().filter(|&&private| private).count()
    }

    pub fn replays_log(&self) -> bool {
        let mut barriers = self.setting.barriers.iter();
        barriers.any(|barrier| matches!(barrier, Barrier::Recover(kind, _) if kind.replays_log()))
    }
}

impl Op {
    pub fn send(&self) -> Option<&Send> {
        if let Action::Send(send) = &self.action { Some(send) } else { None }
    }

    pub fn is_read_back(&self) -> bool {
        self.view.is_some()
    }

    pub fn may_block(&self) -> bool {
        self.send().is_some_and(|send| send.may_block)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Bytes> {
        self.send()
            .into_iter()
            .flat_map(|send| &send.run.words[send.keys.clone()])
            .filter_map(Word::text)
    }

    pub fn client(&self) -> Option<ClientId> {
        match self.action {
            Action::Send(Send { client, .. }) | Action::Crash(client) => Some(client),
            Action::Advance { .. } | Action::Recover(_) => None,
        }
    }
}

impl Action {
    pub fn actor(&self) -> Actor {
        match self {
            Action::Send(send) => Actor::Command(send.run.command),
            Action::Crash(_) => Actor::Crash,
            Action::Advance { .. } => Actor::Advance,
            Action::Recover(_) => Actor::Recover,
        }
    }
}
