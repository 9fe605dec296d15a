//! A plan, and the operations that it is made of.

use std::time::Duration;

use streamcheck_model::{Bugs, Bytes, ClientId, Command, NodeLimits, Protocol, Recovery};

use super::act::{Act, Actor};
use super::reads::{Reads, View};
use crate::scenario::{Bundle, Run, Word};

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
    /// The clients that a CLIENT command names, whose numbers have to be asked for.
    pub named: Vec<ClientId>,
    /// The fatal bugs whose precondition the scenario meets.
    pub hazards: Bugs,
}

/// What affects a whole server. Plans with equal settings can run side by side.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Setting {
    pub protocol: Protocol,
    pub node_limits: Option<NodeLimits>,
    /// Keyspace events are on.
    pub events: bool,
    /// It changes whole databases, so it runs beside no other plan.
    pub is_alone: bool,
    /// Idempotency records, or keys that wait for a recovery, expire by the server's one clock, so
    /// each move of it is a barrier.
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
    /// The latest step of the scenario that has been taken.
    pub step: usize,
    /// The step that this is. It is an earlier one for a command of a pipeline or a script.
    pub origin: usize,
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
    /// Sends commands together. Each is a later op, at the point where the server gets to it.
    Write(Bundle, Vec<Send>),
    /// Collects the keyspace events since the last such op. The first subscribes to them.
    Listen,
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
    /// The client watches some key afterwards.
    pub is_watching: bool,
    /// The word that names another client, and that client.
    pub subject: Option<(usize, ClientId)>,
    pub passage: Passage,
}

/// How a command gets to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passage {
    Alone,
    /// The op `write` has sent it, and it may have waited behind a blocked read since.
    Pipelined {
        write: usize,
        is_behind: bool,
    },
    Scripted {
        is_last: bool,
    },
}

impl Send {
    /// A command by itself, which does not block, and leaves its connection as it was.
    pub fn new(client: ClientId, run: Run, words: &[Bytes]) -> Send {
        let (keys, passage) = (run.command.key_positions(words), Passage::Alone);
        let (may_block, in_transaction, is_watching, subject) = Default::default();
        Send { client, run, keys, may_block, in_transaction, is_watching, subject, passage }
    }

    /// The op that has sent it, if it is part of a pipeline.
    pub fn written_by(&self) -> Option<usize> {
        if let Passage::Pipelined { write, .. } = self.passage { Some(write) } else { None }
    }

    /// The client whose connection it ends.
    pub fn victim(&self) -> Option<ClientId> {
        let (_, subject) = self.subject?;
        (self.run.command == Command::ClientKill && subject != self.client).then_some(subject)
    }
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

    /// The client whose connection it drops or ends.
    pub fn hangs_up(&self) -> Option<ClientId> {
        if let Action::Crash(client) = self.action { Some(client) } else { self.send()?.victim() }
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
            Action::Write(_, ref sends) => Some(sends[0].client),
            Action::Listen | Action::Advance { .. } | Action::Recover(_) => None,
        }
    }
}

impl Action {
    pub fn actor(&self) -> Actor {
        match self {
            Action::Send(send) => Actor::Command(send.run.command),
            Action::Write(..) => Actor::Write,
            Action::Listen => Actor::Listen,
            Action::Crash(_) => Actor::Crash,
            Action::Advance { .. } => Actor::Advance,
            Action::Recover(_) => Actor::Recover,
        }
    }
}
