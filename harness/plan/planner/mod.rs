//! The dry run that makes a plan, one step at a time.

mod commands;
mod reading;
mod time;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use itertools::Itertools;
use streamcheck_model::{
    Answer, Area, Areas, Bugs, Bytes, ClientId, Expected, Model, Moment, Situations,
};

use super::act::Act;
use super::capabilities::{Capabilities, EPOCH_MS};
use super::op::{Action, Barrier, MAIN_CLIENT, OBSERVER, Op, Plan, Send, Setting};
use super::reads::Reads;
use super::simulation::Simulation;
use crate::scenario::{Bindings, MAIN, Name, Scenario, Step, turns};

const NEVER_ANSWERED: &str = "this command is never answered, so its `expect` could not be checked";

/// Why a scenario is not run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unrunnable {
    /// It says itself that it is for other profiles or another protocol.
    #[error("{0}")]
    NotMeant(String),
    /// This server cannot run it.
    #[error("{0}")]
    Unavailable(String),
    /// No server can: the step with this index makes no sense.
    #[error("{1}")]
    Senseless(usize, String),
}

pub struct Planner<'a> {
    server: &'a Capabilities,
    simulation: Simulation,
    plan: Plan,
    now_ms: i64,
    steps: usize,
    clients: BTreeMap<Name, ClientId>,
    keys: BTreeSet<Bytes>,
    /// The keys that steps may have changed since the state was last read, and how many such steps there were.
    changed: (BTreeSet<Bytes>, usize),
    /// How many rows may yet be read.
    allowance: usize,
    /// The blocked clients whose reply the scenario looks at, with the step that blocked.
    watched: BTreeMap<ClientId, usize>,
    /// Every move of the virtual clock and every recovery.
    timeline: Vec<Barrier>,
    /// The commands that each client has sent and the server has not got to, each with its step.
    backlogs: BTreeMap<ClientId, VecDeque<(usize, Send)>>,
    /// The readers that the latest op has woken.
    woken: Vec<ClientId>,
    /// Those that the steps so far have used.
    areas: Areas,
    /// Of the step being taken.
    forecast: Forecast,
}

/// What the model makes of a step.
#[derive(Debug, Default)]
pub struct Forecast {
    pub reply: Option<Expected>,
    pub situations: Situations,
    /// The step itself, and what else is done within it.
    pub acts: Vec<Act>,
    pub hazards: Bugs,
    pub is_undecidable: bool,
    /// How long the runner will sleep for it.
    pub sleep: Duration,
}

impl Plan {
    pub fn new(
        scenario: &Scenario,
        server: &Capabilities,
        reads: Reads,
    ) -> Result<Plan, Unrunnable> {
        let keeps_log = scenario
            .steps
            .iter()
            .any(|step| matches!(step, Step::Recover(kind) if kind.replays_log()));
        let mut planner = Planner::new(scenario, server, keeps_log)?.reading(reads);
        let mut left = turns(&scenario.steps).count();
        for turn in turns(&scenario.steps) {
            left -= 1;
            planner.push_turn(turn)?;
            planner.read_state_if_due(Some(left));
        }
        planner.finish()
    }
}

impl<'a> Planner<'a> {
    /// Starts a plan with the settings of `scenario`. A recovery from the log needs `keeps_log`.
    pub fn new(
        scenario: &Scenario,
        server: &'a Capabilities,
        keeps_log: bool,
    ) -> Result<Planner<'a>, Unrunnable> {
        let protocol = scenario.protocol.unwrap_or(server.protocols[0]);
        let node_limits = scenario.node_limits.filter(|&limits| Some(limits) != server.node_limits);
        if !scenario.profiles.is_empty() && !scenario.profiles.contains(&server.profile.line()) {
            let names = scenario.profiles.iter().map(|line| line.name());
            return Err(Unrunnable::NotMeant(format!("it holds only for {}", names.format(", "))));
        } else if !server.protocols.contains(&protocol) {
            return Err(Unrunnable::NotMeant(format!("it needs RESP{}", protocol as u8)));
        } else if node_limits.is_some() && !server.sets_node_limits {
            return Err(Unrunnable::Unavailable(
                "its `config` needs a spawned Redis or Valkey".into(),
            ));
        }
        let mut planner = Planner {
            server,
            simulation: Simulation::new(Model::new(server.setup(
                node_limits,
                server.profile.bugs(),
                keeps_log,
            ))),
            plan: Plan {
                ops: Vec::new(),
                reads: Reads::AroundLast(None),
                setting: Setting { protocol, node_limits, ..Setting::default() },
                keys: Vec::new(),
                private: vec![false; 2],
                named: Vec::new(),
                hazards: Bugs::empty(),
            },
            now_ms: EPOCH_MS,
            steps: 0,
            clients: BTreeMap::new(),
            keys: BTreeSet::new(),
            changed: Default::default(),
            allowance: 0,
            watched: BTreeMap::new(),
            timeline: Vec::new(),
            backlogs: BTreeMap::new(),
            woken: Vec::new(),
            areas: Areas::empty(),
            forecast: Forecast::default(),
        };
        if scenario.events {
            planner.require(Area::Events.into())?;
            (planner.plan.setting.events, planner.plan.private[OBSERVER.0]) = (true, true);
            planner.listen();
        }
        Ok(planner)
    }

    pub fn reading(mut self, reads: Reads) -> Planner<'a> {
        self.plan.reads = reads;
        self
    }

    /// The model after the steps so far.
    pub fn model(&self) -> &Model {
        &self.simulation.model
    }

    pub fn now_ms(&self) -> i64 {
        self.now_ms
    }

    pub fn bindings(&self) -> &Bindings {
        &self.simulation.bindings
    }

    pub fn is_blocked(&self, client: &Name) -> bool {
        self.known_client(client).is_some_and(|client| self.model().blocked().contains(&client))
    }

    pub fn push(&mut self, step: &Step) -> Result<Forecast, Unrunnable> {
        self.push_turn(std::slice::from_ref(step))
    }

    /// Takes one step, or all those of a pipeline or a script.
    pub fn push_turn(&mut self, turn: &[Step]) -> Result<Forecast, Unrunnable> {
        self.steps += turn.len();
        match &turn[0] {
            Step::Run(run) => match run.bundle {
                Some(bundle) => {
                    self.write(bundle, &turn.iter().filter_map(Step::run).collect_vec())?
                }
                None => self.send(run)?,
            },
            Step::Crash(name) => {
                let client = self.client(name);
                self.plan.private[client.0] = true;
                let action = Action::Crash(client);
                let answer = self.simulate(&action, &[])?;
                self.add(action, true, answer);
            }
            Step::Advance(ms) => self.advance(*ms, true)?,
            Step::Recover(kind) => self.recover(*kind)?,
            Step::Race(_) => {
                return Err(Unrunnable::Unavailable(
                    "a race has no one right order of replies".into(),
                ));
            }
        }
        let forecast = std::mem::take(&mut self.forecast);
        match forecast.hazards.iter().next() {
            Some(bug) if self.server.is_borrowed => Err(Unrunnable::Unavailable(format!(
                "step {} could crash this server or spoil its snapshots ({}); use --spawn",
                self.steps,
                bug.name()
            ))),
            _ => Ok(forecast),
        }
    }

    fn senseless(&self, why: impl Into<String>) -> Unrunnable {
        Unrunnable::Senseless(self.steps - 1, why.into())
    }

    /// No step gets past this with an area that the server lacks, or that is not ours to use on it.
    fn require(&mut self, areas: Areas) -> Result<(), Unrunnable> {
        for area in areas - self.areas {
            let what = area.describe();
            if area.reaches_server() && self.server.is_borrowed {
                return Err(Unrunnable::Unavailable(format!(
                    "it needs {what}, which could reach other users of this server; use --spawn"
                )));
            } else if !self.server.areas.contains(area) {
                return Err(Unrunnable::Unavailable(format!(
                    "it needs {what}, which this server lacks"
                )));
            }
            self.areas |= area;
            self.plan.setting.is_alone |= area.reaches_all_keys();
        }
        Ok(())
    }

    /// An `expect` on a reply that never comes would be a check that cannot fail.
    fn simulate(&mut self, action: &Action, words: &[Bytes]) -> Result<Answer, Unrunnable> {
        let answer = self.simulation.step(action, words, Moment::at(self.now_ms), None);
        self.woken = answer.woken.iter().map(|(client, _)| *client).collect();
        self.watched.retain(|client, _| !self.woken.contains(client));
        if let Some((_, &step)) =
            self.watched.iter().find(|(client, _)| !self.model().blocked().contains(client))
        {
            return Err(Unrunnable::Senseless(step, NEVER_ANSWERED.into()));
        }
        match action {
            Action::Crash(client) => self.abandon(*client)?,
            Action::Send(send) => send.victim().map_or(Ok(()), |client| self.abandon(client))?,
            Action::Recover(_) => self.abandon_all()?,
            _ => {}
        }
        Ok(answer)
    }

    /// The commands that wait behind a client's read are never run.
    fn abandon(&mut self, client: ClientId) -> Result<(), Unrunnable> {
        if !self.server.in_order && self.writes_later(client) {
            return Err(Unrunnable::Unavailable(
                "this server may yet run the writes that a dropped client has in a pipeline".into(),
            ));
        }
        let mut backlog = self.backlogs.remove(&client).into_iter().flatten();
        match backlog.find(|(_, send)| send.run.expect.is_some()) {
            Some((step, _)) => Err(Unrunnable::Senseless(step, NEVER_ANSWERED.into())),
            None => Ok(()),
        }
    }

    fn abandon_all(&mut self) -> Result<(), Unrunnable> {
        self.backlogs
            .keys()
            .copied()
            .collect_vec()
            .into_iter()
            .try_for_each(|client| self.abandon(client))
    }

    fn add(&mut self, action: Action, is_step: bool, answer: Answer) -> &mut Op {
        let act = Act::new(action.actor(), answer.situations, answer.reply.as_ref());
        let op = Op {
            is_step,
            wakes: !answer.woken.is_empty(),
            pins_blame: self.changed.1 == 0,
            ..self.op(action, act)
        };
        self.note_changes(&op);
        let (forecast, hazards) = (&mut self.forecast, answer.bugs_met & self.server.hazards);
        self.plan.hazards |= hazards;
        forecast.hazards |= hazards;
        forecast.acts.extend([act].into_iter().chain(self.simulation.acts_within(&answer)));
        forecast.is_undecidable |= answer.undecidable.is_some();
        forecast.situations |= answer.situations;
        forecast.reply = forecast.reply.take().or(answer.reply);
        if let Action::Advance { sleep, .. } = op.action {
            forecast.sleep += sleep;
        }
        let index = self.plan.ops.len();
        self.plan.ops.push(op);
        &mut self.plan.ops[index]
    }

    fn op(&self, action: Action, act: Act) -> Op {
        let (step, waiting) = (self.steps.saturating_sub(1), self.model().blocked().count());
        let (is_step, view, pins_blame, wakes) = Default::default();
        Op { action, step, origin: step, is_step, view, pins_blame, waiting, wakes, act }
    }

    pub fn finish(mut self) -> Result<Plan, Unrunnable> {
        loop {
            if let Some((&client, &step)) = self.watched.first_key_value() {
                self.wait_out(client, step, || NEVER_ANSWERED.into())?;
            } else if let Some(client) = self.about_to_resume() {
                self.time_out(client)?;
            } else {
                break;
            }
        }
        self.read_state(true);
        self.listen();
        self.abandon_all()?;
        // While it waits for a recovery, another plan's move of the clock would age its keys.
        let recovers = self.timeline.iter().any(|barrier| matches!(barrier, Barrier::Recover(..)));
        self.plan.setting.has_records |=
            recovers && self.areas.contains(Area::Expiry) && self.server.virtual_clock;
        let has_records = self.plan.setting.has_records;
        self.timeline.retain(|barrier| has_records || matches!(barrier, Barrier::Recover(..)));
        self.plan.setting.barriers = self.timeline;
        self.plan.keys = self.keys.into_iter().collect();
        Ok(self.plan)
    }

    fn known_client(&self, name: &Name) -> Option<ClientId> {
        if *name == MAIN { Some(MAIN_CLIENT) } else { self.clients.get(name).copied() }
    }

    fn client(&mut self, name: &Name) -> ClientId {
        self.known_client(name).unwrap_or_else(|| {
            let client = ClientId(self.plan.private.len());
            self.plan.private.push(false);
            self.clients.insert(name.clone(), client);
            client
        })
    }
}
