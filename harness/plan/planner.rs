//! The dry run that makes a plan, one step at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use itertools::Itertools;
use streamcheck_model::{Answer, Bugs, Bytes, ClientId, Command, Expected, Model, Moment};
use streamcheck_model::{Protocol, Recovery, Situation, Situations};

use super::{Action, Capabilities, EPOCH_MS, MAIN_CLIENT, Meeting, OBSERVER, Obstacle, Op, Plan};
use super::{Reads, Send, Stage, reads};
use crate::scenario::{Bindings, MAIN, Name, Run, Scenario, Step};

/// The longest that `advance` sleeps where no virtual clock stands in for it.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
/// Servers sweep idempotency records once a second by a timer that no virtual clock moves.
pub const SWEEP_LAG: Duration = Duration::from_millis(2200);

pub struct Planner<'a> {
    server: &'a Capabilities,
    model: Model,
    plan: Plan,
    now_ms: i64,
    steps: usize,
    clients: BTreeMap<Name, ClientId>,
    bindings: Bindings,
    keys: BTreeSet<Bytes>,
    /// The keys that writing steps have named since the state was last read.
    changed_keys: BTreeSet<Bytes>,
    /// The blocked clients whose reply the scenario looks at, with the step that blocked.
    watched: BTreeMap<ClientId, usize>,
    /// Every move of the virtual clock and every recovery.
    timeline: Vec<Meeting>,
}

/// What the model makes of a step.
#[derive(Debug, Default)]
pub struct Forecast {
    pub reply: Option<Expected>,
    pub situations: Situations,
    pub committed: Vec<(Command, Situations)>,
    pub hazards: Bugs,
    pub is_undecidable: bool,
    /// How long the runner will sleep for it.
    pub sleep: Duration,
}

impl<'a> Planner<'a> {
    /// Starts a plan with the settings of `scenario`. A recovery from the log needs `keeps_log`.
    pub fn new(
        scenario: &Scenario,
        server: &'a Capabilities,
        keeps_log: bool,
    ) -> Result<Planner<'a>, Obstacle> {
        let protocol = scenario.protocol.unwrap_or(server.protocols[0]);
        let node_limits = scenario.node_limits.filter(|&limits| Some(limits) != server.node_limits);
        if !scenario.profiles.is_empty() && !scenario.profiles.contains(&server.profile.line()) {
            let names = scenario.profiles.iter().map(|line| line.name());
            return Err(Obstacle::Unavailable(format!("it holds only for {}", names.format(", "))));
        } else if !server.protocols.contains(&protocol) {
            return Err(Obstacle::Unavailable(format!("it needs RESP{}", protocol as u8)));
        } else if node_limits.is_some() && !server.sets_node_limits {
            return Err(Obstacle::Unavailable(
                "its `config` needs a spawned Redis or Valkey".into(),
            ));
        }
        let stage = Stage { protocol, node_limits, ..Stage::default() };
        Ok(Planner {
            server,
            model: Model::new(server.setup(node_limits, server.profile.bugs(), keeps_log)),
            plan: Plan {
                ops: Vec::new(),
                stage,
                keys: Vec::new(),
                private: vec![false; 2],
                hazards: Bugs::empty(),
                keeps_expected: false,
            },
            now_ms: EPOCH_MS,
            steps: 0,
            clients: BTreeMap::new(),
            bindings: Bindings::default(),
            keys: BTreeSet::new(),
            changed_keys: BTreeSet::new(),
            watched: BTreeMap::new(),
            timeline: Vec::new(),
        })
    }

    /// The model after the steps so far.
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn now_ms(&self) -> i64 {
        self.now_ms
    }

    pub fn bindings(&self) -> &Bindings {
        &self.bindings
    }

    pub fn is_blocked(&self, client: &Name) -> bool {
        self.known_client(client).is_some_and(|client| self.model.blocked().contains(&client))
    }

    pub fn push(&mut self, step: &Step) -> Result<Forecast, Obstacle> {
        let first_op = self.plan.ops.len();
        self.steps += 1;
        let mut forecast = match step {
            Step::Run(run) => self.send(run)?,
            Step::Crash(name) => {
                let client = self.client(name);
                self.plan.private[client.0] = true;
                let answer = self.model.disconnect(client);
                self.check_watched(&answer)?;
                self.add(Action::Crash(client), true, answer)
            }
            Step::Advance(ms) => self.advance(*ms, true)?,
            Step::Recover(kind) => self.recover(*kind)?,
        };
        let sleep = |op: &Op| {
            if let Action::Advance { sleep, .. } = op.action { sleep } else { Duration::ZERO }
        };
        forecast.sleep = self.plan.ops[first_op..].iter().map(sleep).sum();
        match forecast.hazards.iter().next().filter(|_| self.server.is_borrowed) {
            Some(bug) => Err(Obstacle::Unavailable(format!(
                "step {} could crash this server or spoil its snapshots ({}); use --spawn",
                self.steps,
                bug.name()
            ))),
            None => Ok(forecast),
        }
    }

    fn send(&mut self, run: &Run) -> Result<Forecast, Obstacle> {
        let client = self.client(&run.client);
        self.wait_out(client, self.steps - 1, || {
            format!("the client `{}` is still blocked; give this step another `client`", run.client)
        })?;
        if let Some(name) =
            run.words.iter().flat_map(|word| word.variables()).find(|name| !self.bindings.has(name))
        {
            return Err(Obstacle::Senseless(
                self.steps - 1,
                format!("`${{{name}}}` has no value yet"),
            ));
        }
        let words = self.bindings.resolve(&run.words);
        let keys = run.command.key_positions(&words);
        let reads = matches!(run.command, Command::Xread | Command::Xreadgroup);
        let may_block = reads
            && !self.model.in_transaction(client)
            && run.words.iter().any(|word| word.is("BLOCK"));
        if may_block && run.unread {
            return Err(Obstacle::Senseless(
                self.steps - 1,
                "use `crash` to drop a client that may be blocked".into(),
            ));
        }
        self.keys.extend(words[keys.clone()].iter().cloned());
        if run.command.writes() {
            self.changed_keys.extend(words[keys.clone()].iter().cloned());
        }

        let mut answer = self.model.execute(client, &words, Moment::at(self.now_ms), None);
        if let (Some(name), Some(reply)) = (&run.bind, &answer.reply) {
            self.bindings.bind(name, &reply.to_reply(Protocol::Resp2));
        }
        if answer.reply.is_none() && run.expect.is_some() {
            self.watched.insert(client, self.steps - 1);
        }
        if run.unread {
            answer.situations |= self.model.disconnect(client).situations;
        }
        self.check_watched(&answer)?;
        let in_transaction = self.model.in_transaction(client);
        self.plan.private[client.0] |= may_block || run.unread || run.command == Command::Multi;
        self.plan.stage.has_records |= run.command == Command::Xidmprecord
            || !answer.situations.is_disjoint(Situation::Idmp | Situation::Idmpauto);
        let hides_trim = run.command == Command::Xadd
            && self.server.node_limits.is_none()
            && !answer.situations.is_disjoint(Situation::Approximate | Situation::Acked);

        let send = Send { client, run: run.clone(), keys, may_block, in_transaction };
        let forecast = self.add(Action::Send(send), true, answer);
        if hides_trim {
            self.read_back(reads::length(&words[1]));
        }
        Ok(forecast)
    }

    /// If the client is blocked, lets its timeout pass, as a real client would.
    fn wait_out(
        &mut self,
        client: ClientId,
        step: usize,
        if_endless: impl Fn() -> String,
    ) -> Result<(), Obstacle> {
        const FOREVER_MS: i64 = 1 << 40;
        if self.model.blocked().contains(&client) {
            let left = self.model.deadline(client).map(|deadline| deadline.high - self.now_ms);
            let left = left
                .filter(|&ms| ms < FOREVER_MS)
                .ok_or_else(|| Obstacle::Senseless(step, if_endless()))?;
            self.advance(left + 1, false)?;
        }
        Ok(())
    }

    fn advance(&mut self, ms: i64, is_step: bool) -> Result<Forecast, Obstacle> {
        let server = self.server;
        let has_timeouts = self.model.blocked().any(|client| self.model.deadline(client).is_some());
        let is_real = !server.virtual_clock || (has_timeouts && !server.virtual_timers);
        let real_time =
            u64::try_from(ms).ok().map(Duration::from_millis).filter(|&time| time <= LONGEST_SLEEP);
        let mut sleep =
            if is_real { real_time } else { Some(Duration::ZERO) }.ok_or_else(|| {
                let what = if server.virtual_clock { "BLOCK timeouts do" } else { "clock does" };
                Obstacle::Unavailable(format!(
                    "it needs `{}`, and this server's {what} not follow a virtual clock",
                    Step::Advance(ms)
                ))
            })?;

        self.now_ms += ms;
        if self.now_ms < 0 {
            return Err(Obstacle::Senseless(
                self.steps - 1,
                "the clock would go back past 1970".into(),
            ));
        }
        let mut answer = self.model.pass_time(Moment::at(self.now_ms));
        answer.situations |= clock_move(ms);
        if answer.situations.contains(Situation::Expired) && !server.in_process {
            sleep += SWEEP_LAG;
        }
        self.check_watched(&answer)?;
        self.changed_keys.clone_from(&self.keys);
        if server.virtual_clock {
            self.timeline.push(Meeting::Advance(self.now_ms, sleep));
        }
        Ok(self.add(Action::Advance { ms, sleep }, is_step, answer))
    }

    fn recover(&mut self, kind: Recovery) -> Result<Forecast, Obstacle> {
        if !self.server.recoveries.contains(kind) {
            let needs = if kind == Recovery::Dump {
                "DUMP and RESTORE of streams"
            } else {
                "a spawned Redis or Valkey"
            };
            return Err(Obstacle::Unavailable(format!("`{}` needs {needs}", Step::Recover(kind))));
        }
        let answer = self.model.recover(kind, Moment::at(self.now_ms).clock);
        self.check_watched(&answer)?;
        self.changed_keys.clone_from(&self.keys);
        self.timeline.push(Meeting::Recover(
            kind,
            if self.server.virtual_clock { self.now_ms } else { EPOCH_MS },
        ));
        Ok(self.add(Action::Recover(kind), true, answer))
    }

    /// An `expect` on a reply that never comes would be a check that cannot fail.
    fn check_watched(&mut self, answer: &Answer) -> Result<(), Obstacle> {
        self.watched.retain(|client, _| !answer.woken.iter().any(|(woken, _)| woken == client));
        match self.watched.iter().find(|(client, _)| !self.model.blocked().contains(client)) {
            Some((_, &step)) => Err(Obstacle::Senseless(step, NEVER_ANSWERED.into())),
            None => Ok(()),
        }
    }

    fn add(&mut self, action: Action, is_step: bool, answer: Answer) -> Forecast {
        let (step, waiting) = (self.steps.saturating_sub(1), self.model.blocked().count());
        let error = if let Some(Expected::Error(error)) = &answer.reply {
            Some(error.template())
        } else {
            None
        };
        self.plan.ops.push(Op {
            action,
            step,
            is_step,
            waiting,
            wakes: !answer.woken.is_empty(),
            situations: answer.situations,
            error,
        });
        let hazards = answer.bugs_met & self.server.hazards;
        self.plan.hazards |= hazards;
        let Answer { reply, situations, committed, undecidable, .. } = answer;
        Forecast {
            reply,
            situations,
            committed,
            hazards,
            is_undecidable: undecidable.is_some(),
            sleep: Duration::ZERO,
        }
    }

    /// Adds the state reads that `reads` asks for after step `index` of `count`.
    pub fn read_state_if_due(&mut self, reads: Reads, index: usize, count: usize) {
        if reads.are_due(index, count) {
            let changed = std::mem::take(&mut self.changed_keys);
            self.read_state(
                reads,
                if matches!(reads, Reads::Sparse(_)) { changed } else { self.keys.clone() },
            );
        }
    }

    fn read_state(&mut self, reads: Reads, keys: BTreeSet<Bytes>) {
        for key in &keys {
            let commands = reads.commands(key, self.model.keyspace().get(key), self.server);
            commands.into_iter().for_each(|words| self.read_back(words));
        }
    }

    fn read_back(&mut self, words: Vec<Bytes>) {
        let Some(run) = Run::of(words.iter().cloned()) else { return };
        let keys = run.command.key_positions(&words);
        let send = Send { client: OBSERVER, run, keys, may_block: false, in_transaction: false };
        self.add(Action::Send(send), false, Answer::default());
    }

    pub fn finish(mut self, reads: Reads) -> Result<Plan, Obstacle> {
        while let Some((&client, &step)) = self.watched.first_key_value() {
            self.wait_out(client, step, || NEVER_ANSWERED.into())?;
        }
        self.read_state(reads, self.keys.clone());
        let is_meeting = |meeting: &Meeting| {
            self.plan.stage.has_records || matches!(meeting, Meeting::Recover(..))
        };
        self.timeline.retain(is_meeting);
        self.plan.stage.meetings = self.timeline;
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

pub fn clock_move(ms: i64) -> Situation {
    if ms < 0 { Situation::ClockBack } else { Situation::ClockForward }
}

const NEVER_ANSWERED: &str = "this read is never answered, so its `expect` could not be checked";
