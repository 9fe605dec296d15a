//! From a scenario to the operations that run it: its steps, the reads that check the state
//! between them, and what a dry run on the model says that the runner must wait for.

mod capabilities;
mod planner;
mod reads;

use std::fmt;
use std::time::Duration;

use streamcheck_model::{
    Bugs, Bytes, ClientId, Command, NodeLimits, Protocol, Recovery, Situations,
};

use crate::scenario::{Run, Scenario, Step};

pub use capabilities::{Capabilities, EPOCH_MS, TIME_OF_DAY_MS};
pub use planner::{Forecast, Planner, SWEEP_LAG, clock_move};
pub use reads::Reads;

/// The client that reads the state back.
pub const OBSERVER: ClientId = ClientId(0);
/// The client of steps that name none.
pub const MAIN_CLIENT: ClientId = ClientId(1);

#[derive(Clone, Debug)]
pub struct Plan {
    pub ops: Vec<Op>,
    pub stage: Stage,
    pub keys: Vec<Bytes>,
    /// For each client, whether it needs a connection that no other scenario uses.
    pub private: Vec<bool>,
    /// The fatal bugs whose precondition the scenario meets.
    pub hazards: Bugs,
    /// The verdict is to hold the reply that the model expects for each op.
    pub keeps_expected: bool,
}

/// What affects a whole server. Plans with equal stages can run side by side.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stage {
    pub protocol: Protocol,
    pub node_limits: Option<NodeLimits>,
    /// Idempotency records expire by the server's one clock, so all moves of it are meetings.
    pub has_records: bool,
    pub meetings: Vec<Meeting>,
}

/// A point that all plans on a stage reach before any goes on, with the time on the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meeting {
    Recover(Recovery, i64),
    Advance(i64, Duration),
}

/// What a step does, as far as it tells one fault from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Trigger {
    pub actor: Actor,
    pub situations: Situations,
}

impl Trigger {
    /// Whether a step of this kind that met these situations pulls the trigger.
    pub fn fires(&self, actor: Actor, situations: Situations) -> bool {
        (self.actor == actor || self.actor == Actor::Any) && situations.is_superset(self.situations)
    }

    /// Whether the dry run of a plan pulls the trigger.
    pub fn fires_in(&self, plan: &Plan) -> bool {
        plan.ops.iter().any(|op| self.fires(op.actor(), op.situations))
    }
}

#[derive(Clone, Debug)]
pub struct Op {
    pub action: Action,
    /// The scenario step that this is, or else the one that it follows.
    pub step: usize,
    /// The scenario asks for this; the planner did not add it.
    pub is_step: bool,
    /// How many readers should be blocked afterwards.
    pub waiting: usize,
    /// Some blocked reader should get its reply now.
    pub wakes: bool,
    /// What the model meets in it.
    pub situations: Situations,
    /// The kind of error that the model answers with, if it does.
    pub error: Option<&'static str>,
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

/// Why a scenario is not run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// This server cannot run it.
    Unavailable(String),
    /// No server can: the step with this index makes no sense.
    Senseless(usize, String),
}

/// The kind of a step, for naming what it does wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Actor {
    Command(Command),
    Crash,
    Advance,
    Recover,
    /// In a trigger, every kind.
    Any,
}

impl Plan {
    pub fn new(scenario: &Scenario, server: &Capabilities, reads: Reads) -> Result<Plan, Obstacle> {
        let keeps_log = scenario
            .steps
            .iter()
            .any(|step| matches!(step, Step::Recover(kind) if kind.replays_log()));
        let mut planner = Planner::new(scenario, server, keeps_log)?;
        for (index, step) in scenario.steps.iter().enumerate() {
            planner.push(step)?;
            planner.read_state_if_due(reads, index, scenario.steps.len());
        }
        planner.finish(reads)
    }

    /// How many connections it needs for itself.
    pub fn connections(&self) -> usize {
        self.private.iter().filter(|&&private| private).count()
    }

    pub fn replays_log(&self) -> bool {
        self.stage
            .meetings
            .iter()
            .any(|meeting| matches!(meeting, Meeting::Recover(kind, _) if kind.replays_log()))
    }

    /// Whether the outcome can depend on how fast the server is.
    pub fn has_waits(&self) -> bool {
        self.ops.iter().any(|op| op.send().is_some_and(|send| send.may_block))
    }
}

impl Op {
    pub fn send(&self) -> Option<&Send> {
        if let Action::Send(send) = &self.action { Some(send) } else { None }
    }

    pub fn is_read_back(&self) -> bool {
        !self.is_step && self.send().is_some()
    }

    pub fn actor(&self) -> Actor {
        match &self.action {
            Action::Send(send) => Actor::Command(send.run.command),
            Action::Crash(_) => Actor::Crash,
            Action::Advance { .. } => Actor::Advance,
            Action::Recover(_) => Actor::Recover,
        }
    }
}

impl Actor {
    pub fn of(step: &Step) -> Actor {
        match step {
            Step::Run(run) => Actor::Command(run.command),
            Step::Crash(_) => Actor::Crash,
            Step::Advance(_) => Actor::Advance,
            Step::Recover(_) => Actor::Recover,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Actor::Command(command) => command.name(),
            Actor::Crash => "crash",
            Actor::Advance => "advance",
            Actor::Recover => "recover",
            Actor::Any => "any command",
        }
    }

    pub fn named(name: &str) -> Option<Actor> {
        let mut all = Command::all().map(Actor::Command).chain([
            Actor::Crash,
            Actor::Advance,
            Actor::Recover,
            Actor::Any,
        ]);
        all.find(|actor| actor.name().eq_ignore_ascii_case(name))
    }

    pub fn writes(self) -> bool {
        !matches!(self, Actor::Command(command) if !command.writes())
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Obstacle::Unavailable(why) | Obstacle::Senseless(_, why)) = self;
        f.write_str(why)
    }
}
