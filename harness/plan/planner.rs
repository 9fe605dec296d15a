//! The dry run that makes a plan, one step at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use itertools::Itertools;
use streamcheck_model::{Answer, Bugs, Bytes, ClientId, Command, Expected, Model, Moment};
use streamcheck_model::{Recovery, Situation, Situations};

use super::act::Act;
use super::capabilities::{Capabilities, EPOCH_MS};
use super::op::{Action, Barrier, MAIN_CLIENT, OBSERVER, Op, Plan, SWEEP_LAG, Send, Setting};
use super::reads::{self, Reads, View};
use super::simulation::Simulation;
use crate::scenario::{Bindings, MAIN, Name, Run, Scenario, Step};

/// The longest that `advance` sleeps where no virtual clock stands in for it.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
const NEVER_ANSWERED: &str = "this read is never answered, so its `expect` could not be checked";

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
        for (done, step) in (1..).zip(&scenario.steps) {
            planner.push(step)?;
            planner.read_state_if_due(Some(scenario.steps.len() - done));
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
        Ok(Planner {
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
        })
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
        let first_op = self.plan.ops.len();
        self.steps += 1;
        let mut forecast = match step {
            Step::Run(run) => self.send(run)?,
            Step::Crash(name) => {
                let client = self.client(name);
                self.plan.private[client.0] = true;
                let action = Action::Crash(client);
                let answer = self.simulate(&action, &[])?;
                self.add(action, true, answer)
            }
            Step::Advance(ms) => self.advance(*ms, true)?,
            Step::Recover(kind) => self.recover(*kind)?,
            Step::Race(_) => {
                return Err(Unrunnable::Unavailable(
                    "a race has no one right order of replies".into(),
                ));
            }
        };
        let sleep = |op: &Op| {
            if let Action::Advance { sleep, .. } = op.action { sleep } else { Duration::ZERO }
        };
        forecast.sleep = self.plan.ops[first_op..].iter().map(sleep).sum();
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

    fn send(&mut self, run: &Run) -> Result<Forecast, Unrunnable> {
        let client = self.client(&run.client);
        self.wait_out(client, self.steps - 1, || {
            format!("the client `{}` is still blocked; give this step another `client`", run.client)
        })?;
        let mut variables = run.words.iter().flat_map(|word| word.variables());
        if let Some(name) = variables.find(|name| !self.bindings().has(name)) {
            return Err(self.senseless(format!("`${{{name}}}` has no value yet")));
        }
        let words = self.bindings().resolve(&run.words);
        let keys = run.command.key_positions(&words);
        let may_block = run.asks_to_block(&words) && !self.model().in_transaction(client);
        if may_block && run.unread {
            return Err(self.senseless("use `crash` to drop a client that may be blocked"));
        }
        self.keys.extend(words[keys.clone()].iter().cloned());
        self.plan.private[client.0] |= may_block || run.unread || run.command == Command::Multi;

        let mut action =
            Action::Send(Send { client, run: run.clone(), keys, may_block, in_transaction: false });
        let answer = self.simulate(&action, &words)?;
        if let Action::Send(send) = &mut action {
            send.in_transaction = self.model().in_transaction(client);
        }
        if answer.reply.is_none() && run.expect.is_some() {
            self.watched.insert(client, self.steps - 1);
        }
        self.plan.setting.has_records |= run.command == Command::Xidmprecord
            || !answer.situations.is_disjoint(Situation::Idmp | Situation::Idmpauto);
        let hides_trim = self.server.hides_trim(run.command, answer.situations);
        let forecast = self.add(action, true, answer);
        if hides_trim {
            self.read_back(View::Length.of(&words[1], None));
        }
        Ok(forecast)
    }

    /// If the client is blocked, lets its timeout pass, as a real client would.
    fn wait_out(
        &mut self,
        client: ClientId,
        step: usize,
        if_endless: impl Fn() -> String,
    ) -> Result<(), Unrunnable> {
        const FOREVER_MS: i64 = 1 << 40;
        if self.model().blocked().contains(&client) {
            let left = self.model().deadline(client).map(|deadline| deadline.high - self.now_ms);
            let left = left
                .filter(|&ms| ms < FOREVER_MS)
                .ok_or_else(|| Unrunnable::Senseless(step, if_endless()))?;
            self.advance(left + 1, false)?;
        }
        Ok(())
    }

    fn advance(&mut self, ms: i64, is_step: bool) -> Result<Forecast, Unrunnable> {
        let server = self.server;
        let has_timeouts =
            self.model().blocked().any(|client| self.model().deadline(client).is_some());
        let is_real = !server.virtual_clock || (has_timeouts && !server.virtual_timers);
        let real_time =
            u64::try_from(ms).ok().map(Duration::from_millis).filter(|&time| time <= LONGEST_SLEEP);
        let mut sleep =
            if is_real { real_time } else { Some(Duration::ZERO) }.ok_or_else(|| {
                let what = if server.virtual_clock { "BLOCK timeouts do" } else { "clock does" };
                let step = Step::Advance(ms);
                Unrunnable::Unavailable(format!(
                    "it needs `{step}`, and this server's {what} not follow a virtual clock"
                ))
            })?;

        self.now_ms += ms;
        if self.now_ms < 0 {
            return Err(self.senseless("the clock would go back past 1970"));
        }
        let answer = self.simulate(&Action::Advance { ms, sleep }, &[])?;
        if answer.situations.contains(Situation::Expired) && !server.in_process {
            sleep += SWEEP_LAG;
        }
        if server.virtual_clock {
            self.timeline.push(Barrier::Advance(self.now_ms, sleep));
        }
        Ok(self.add(Action::Advance { ms, sleep }, is_step, answer))
    }

    fn recover(&mut self, kind: Recovery) -> Result<Forecast, Unrunnable> {
        if !self.server.recoveries.contains(kind) {
            let needs = if kind == Recovery::Dump {
                "DUMP and RESTORE of streams"
            } else {
                "a spawned Redis or Valkey"
            };
            return Err(Unrunnable::Unavailable(format!(
                "`{}` needs {needs}",
                Step::Recover(kind)
            )));
        }
        let answer = self.simulate(&Action::Recover(kind), &[])?;
        self.timeline.push(Barrier::Recover(
            kind,
            if self.server.virtual_clock { self.now_ms } else { EPOCH_MS },
        ));
        Ok(self.add(Action::Recover(kind), true, answer))
    }

    /// An `expect` on a reply that never comes would be a check that cannot fail.
    fn simulate(&mut self, action: &Action, words: &[Bytes]) -> Result<Answer, Unrunnable> {
        let answer = self.simulation.step(action, words, Moment::at(self.now_ms), None);
        self.watched.retain(|client, _| !answer.woken.iter().any(|(woken, _)| woken == client));
        match self.watched.iter().find(|(client, _)| !self.model().blocked().contains(client)) {
            Some((_, &step)) => Err(Unrunnable::Senseless(step, NEVER_ANSWERED.into())),
            None => Ok(answer),
        }
    }

    fn add(&mut self, action: Action, is_step: bool, answer: Answer) -> Forecast {
        let act = Act::new(action.actor(), answer.situations, answer.reply.as_ref());
        let op = Op {
            is_step,
            wakes: !answer.woken.is_empty(),
            pins_blame: self.changed.1 == 0,
            ..self.op(action, act)
        };
        self.note_changes(&op);
        self.plan.ops.push(op);
        let hazards = answer.bugs_met & self.server.hazards;
        self.plan.hazards |= hazards;
        Forecast {
            acts: [act].into_iter().chain(self.simulation.acts_within(&answer)).collect(),
            is_undecidable: answer.undecidable.is_some(),
            reply: answer.reply,
            situations: answer.situations,
            hazards,
            sleep: Duration::ZERO,
        }
    }

    fn op(&self, action: Action, act: Act) -> Op {
        let (step, waiting) = (self.steps.saturating_sub(1), self.model().blocked().count());
        Op {
            action,
            step,
            is_step: false,
            view: None,
            pins_blame: false,
            waiting,
            wakes: false,
            act,
        }
    }

    fn note_changes(&mut self, op: &Op) {
        let (keys, steps) = &mut self.changed;
        match &op.action {
            Action::Crash(_) => return,
            Action::Send(send) if send.in_transaction || !send.run.command.writes() => return,
            Action::Send(send) if send.run.command != Command::Exec && !op.wakes => {
                keys.extend(op.keys().cloned())
            }
            _ => keys.clone_from(&self.keys),
        }
        *steps += usize::from(!keys.is_empty());
    }

    /// Adds the reads that are due after the latest step, of which so many are `left` if that is known.
    pub fn read_state_if_due(&mut self, left: Option<usize>) {
        let is_due = match self.plan.reads {
            Reads::Sparse => {
                // A long case has a large state, which is read less often.
                let every =
                    if self.steps > 129 { (self.steps - 1).next_power_of_two() } else { 16 };
                let has_recovered =
                    self.plan.ops.last().is_some_and(|op| matches!(op.action, Action::Recover(_)));
                has_recovered || self.steps.is_multiple_of(every)
            }
            Reads::AfterWrites(rows) => {
                self.allowance += rows;
                let cost =
                    self.changed.0.iter().map(|key| reads::cost(self.model().keyspace().get(key)));
                self.allowance.checked_sub(cost.sum()).map(|rest| self.allowance = rest).is_some()
            }
            Reads::Dense => left != Some(0),
            Reads::AroundLast(_) => left == Some(1),
        };
        if is_due {
            self.read_state(matches!(self.plan.reads, Reads::Dense | Reads::AroundLast(_)));
        }
    }

    fn read_state(&mut self, of_every_key: bool) {
        let keys = if of_every_key { self.keys.clone() } else { self.changed.0.clone() };
        for key in &keys {
            let reads = self.plan.reads.of_key(key, self.model().keyspace().get(key), self.server);
            reads.into_iter().for_each(|read| self.read_back(read));
        }
        if !matches!(self.plan.reads, Reads::AroundLast(_)) {
            self.changed = Default::default();
        }
    }

    fn read_back(&mut self, (view, words): (View, Vec<Bytes>)) {
        let Some(run) = Run::of(words.iter().cloned()) else { return };
        let keys = run.command.key_positions(&words);
        let pins_blame = match self.plan.reads {
            Reads::Dense => true,
            Reads::AfterWrites(_) => self.changed.1 == 1,
            Reads::Sparse | Reads::AroundLast(_) => false,
        };
        let action = Action::Send(Send {
            client: OBSERVER,
            run,
            keys,
            may_block: false,
            in_transaction: false,
        });
        let act = Act::new(action.actor(), Situations::empty(), None);
        self.plan.ops.push(Op { view: Some(view), pins_blame, ..self.op(action, act) });
    }

    pub fn finish(mut self) -> Result<Plan, Unrunnable> {
        while let Some((&client, &step)) = self.watched.first_key_value() {
            self.wait_out(client, step, || NEVER_ANSWERED.into())?;
        }
        self.read_state(true);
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
