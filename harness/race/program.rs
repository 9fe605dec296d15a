//! A scenario with a race, as the operations that one try carries out.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::time::Duration;

use itertools::Itertools;
use streamcheck_model::syntax::Keyword;
use streamcheck_model::{Bugs, Bytes, ClientId, Command, Model, Moment, Protocol, Setup, integer};

use super::rehearsal::{Lanes, Rehearsal};
use crate::plan::{Action, Capabilities, EPOCH_MS, OBSERVER, Planner, Reads, Send, Unrunnable};
use crate::run::Case;
use crate::scenario::{Name, Run, Scenario, Step};

/// The ops that may run at once. Those of one client stand together, in its order.
pub type Stage = Range<usize>;

pub struct Program {
    /// The scenario, and a plan with no more than its settings.
    pub case: Case,
    pub setup: Setup,
    pub ops: Vec<Op>,
    /// Each starts when the one before is over. The last reads the state back.
    pub stages: Vec<Stage>,
    pub keys: Vec<Bytes>,
    /// For each connection, whether tries cannot share it.
    pub private: Vec<bool>,
    pub rehearsal: Rehearsal,
}

pub struct Op {
    /// A command, or a crash.
    pub action: Action,
    /// Its connection. A client has another after each crash.
    pub client: ClientId,
    /// The scenario step that it belongs to; none for a read of the state.
    pub step: Option<usize>,
    pub is_racing: bool,
    /// How long it blocks for at most.
    pub timeout: Option<Duration>,
    pub hides_trim: bool,
}

impl Op {
    pub fn send(&self) -> Option<&Send> {
        if let Action::Send(send) = &self.action { Some(send) } else { None }
    }

    /// Whether it may be left without a reply, so that nothing shows when the server has dealt with it.
    pub fn is_open_ended(&self) -> bool {
        self.send().is_none_or(|send| send.may_block || send.run.unread)
    }

    pub fn is_in_transaction(&self) -> bool {
        self.send().is_some_and(|send| send.in_transaction)
    }
}

impl Program {
    pub fn new(scenario: &Scenario, server: &Capabilities) -> Result<Program, Unrunnable> {
        if let Some(area) = scenario.areas().iter().next() {
            let why = format!("a scenario with a race cannot use {}", area.describe());
            return Err(Unrunnable::Senseless(0, why));
        }
        let plan = Planner::new(scenario, server, false)?.finish()?;
        let setup = server.setup(plan.setting.node_limits, server.profile.bugs(), false);
        let mut writer = Writer {
            server,
            setup,
            ops: Vec::new(),
            clients: BTreeMap::new(),
            private: vec![false],
            transactions: BTreeSet::new(),
        };
        let mut stages = Vec::<Stage>::new();
        for (index, step) in scenario.steps.iter().enumerate() {
            let start = writer.ops.len();
            writer.add(index, step)?;
            let (ops, end) = (&writer.ops, writer.ops.len());
            let follows = |last: &Op| {
                !last.is_racing
                    && !last.is_open_ended()
                    && !ops[start].is_racing
                    && last.client == ops[start].client
            };
            match stages.last_mut() {
                Some(stage) if follows(&ops[start - 1]) => stage.end = end,
                _ => stages.push(start..end),
            }
        }
        let Writer { mut ops, mut private, .. } = writer;
        for lane in stages.iter().flat_map(|stage| lanes(&ops[stage.clone()])) {
            private[lane[0].client.0] |=
                lane.iter().any(Op::is_open_ended) || lane[lane.len() - 1].is_in_transaction();
        }

        let actions = |stage: &Stage| -> Lanes {
            lanes(&ops[stage.clone()])
                .map(|lane| lane.iter().map(|op| &op.action).collect())
                .collect()
        };
        let mut rehearsal =
            Rehearsal::of(&stages.iter().map(actions).collect_vec(), Model::new(setup));
        rehearsal.forecast.hazards &= server.hazards;
        refuse_risk(
            server,
            if rehearsal.is_whole { rehearsal.forecast.hazards } else { server.hazards },
        )?;

        let sends = ops.iter().filter_map(Op::send);
        let keys = sends
            .flat_map(|send| send.run.plain_words()[send.keys.clone()].to_vec())
            .sorted()
            .dedup()
            .collect_vec();
        let reads = keys.iter().flat_map(|key| {
            Reads::Sparse.of_key(key, rehearsal.richest.keyspace().get(key), server)
        });
        let start = ops.len();
        ops.extend(reads.filter_map(|(_, words)| read_back(words)));
        stages.push(start..ops.len());
        Ok(Program { case: (scenario.clone(), plan), setup, ops, stages, keys, private, rehearsal })
    }

    /// The same ops, with `BLOCK 0` in place of each timeout that can run out, if there is any.
    pub fn without_timeouts(&self, server: &Capabilities) -> Option<Program> {
        if server.virtual_timers || self.ops.iter().all(|op| op.timeout.is_none()) {
            return None;
        }
        let untimed = |run: &Run| {
            let (plain, mut words) = (run.plain_words(), run.words.to_vec());
            if run.asks_to_block(&plain)
                && let Some(block) = run.command.read(&plain).option(Keyword::Block)
            {
                words[block.at + 1..block.end()].fill("0".into());
            }
            Run { words: words.into(), ..run.clone() }
        };
        let steps = self.scenario().steps.iter().map(|step| step.mapping_runs(untimed)).collect();
        Program::new(&self.scenario().with_steps(steps), server)
            .ok()
            .filter(|other| other.ops.len() == self.ops.len())
    }

    pub fn scenario(&self) -> &Scenario {
        &self.case.0
    }

    pub fn protocol(&self) -> Protocol {
        self.case.1.setting.protocol
    }

    pub fn may_block(&self) -> bool {
        self.ops.iter().filter_map(Op::send).any(|send| send.may_block)
    }

    /// How many connections one try may hold on to.
    pub fn private_connections(&self) -> usize {
        self.private.iter().filter(|&&is_private| is_private).count()
    }
}

/// The ops of each client in a stage.
pub fn lanes(stage: &[Op]) -> impl Iterator<Item = &[Op]> {
    stage.chunk_by(|one, next| one.client == next.client)
}

fn refuse_risk(server: &Capabilities, hazards: Bugs) -> Result<(), Unrunnable> {
    match hazards.iter().next() {
        Some(bug) if server.is_borrowed => Err(Unrunnable::Unavailable(format!(
            "some order of the race might crash this server or spoil its snapshots ({}); use --spawn",
            bug.name()
        ))),
        _ => Ok(()),
    }
}

fn read_back(words: Vec<Bytes>) -> Option<Op> {
    let run = Run::of(words.iter().cloned())?;
    let action = Action::Send(Send::new(OBSERVER, run, &words));
    Some(Op {
        action,
        client: OBSERVER,
        step: None,
        is_racing: false,
        timeout: None,
        hides_trim: false,
    })
}

struct Writer<'a> {
    server: &'a Capabilities,
    setup: Setup,
    ops: Vec<Op>,
    /// The connection that each client has at present.
    clients: BTreeMap<Name, ClientId>,
    private: Vec<bool>,
    transactions: BTreeSet<ClientId>,
}

impl Writer<'_> {
    fn add(&mut self, index: usize, step: &Step) -> Result<(), Unrunnable> {
        match step {
            Step::Run(run) => self.send(run, index, false),
            Step::Race(race) => race.runs.iter().for_each(|run| self.send(run, index, true)),
            Step::Crash(name) => {
                let (client, step) = (self.client(name), Some(index));
                self.clients.remove(name);
                self.ops.push(Op {
                    action: Action::Crash(client),
                    client,
                    step,
                    is_racing: false,
                    timeout: None,
                    hides_trim: false,
                });
            }
            _ => {
                return Err(Unrunnable::Senseless(
                    index,
                    "a scenario with a race has only commands, crashes and races".into(),
                ));
            }
        }
        Ok(())
    }

    fn send(&mut self, run: &Run, step: usize, is_racing: bool) {
        let (client, words) = (self.client(&run.client), run.plain_words());
        let may_block = run.asks_to_block(&words) && !self.transactions.contains(&client);
        match run.command {
            Command::Multi => self.transactions.insert(client),
            Command::Exec | Command::Discard => self.transactions.remove(&client),
            _ => false,
        };
        if run.unread {
            self.clients.remove(&run.client);
        }
        let block = may_block
            .then(|| integer(run.command.read(&words).option(Keyword::Block)?.value()))
            .flatten();
        let timeout = block.filter(|&ms| ms > 0).map(|ms| Duration::from_millis(ms as u64));
        let met = || {
            Model::new(self.setup).execute(client, &words, Moment::at(EPOCH_MS), None).situations
        };
        let hides_trim = run.command == Command::Xadd && self.server.hides_trim(run.command, met());
        let in_transaction = self.transactions.contains(&client);
        let action = Action::Send(Send {
            may_block,
            in_transaction,
            ..Send::new(client, run.clone(), &words)
        });
        self.ops.push(Op { action, client, step: Some(step), is_racing, timeout, hides_trim });
    }

    fn client(&mut self, name: &Name) -> ClientId {
        *self.clients.entry(name.clone()).or_insert_with(|| {
            self.private.push(false);
            ClientId(self.private.len() - 1)
        })
    }
}
