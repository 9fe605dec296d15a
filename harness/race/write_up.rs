//! Making a finding of a try that no order explains.

use itertools::Itertools;
use streamcheck_model::Protocol;

use super::calls::{Call, calls};
use super::contest::Upset;
use super::program::Program;
use super::rates::Rate;
use crate::investigate::Found;
use crate::judge::{Mismatch, show_expected};
use crate::report::{Event, Finding, RaceCall, RaceCounts, RaceEvidence};
use crate::scenario::{Scenario, Step};
use crate::text::{abridge, show};
use crate::triage::{Class, Signature, Witness};

/// A report shows no more of a long scenario's end.
const MOST_EVENTS: usize = 60;
const MOST_COMMANDS_IN_NAME: usize = 3;

/// The ways to go wrong that are told apart while a race is shrunk.
#[derive(PartialEq)]
pub enum Kind {
    Break,
    Silence,
    Reply,
}

impl Upset {
    pub fn kind(&self) -> Kind {
        match self.objection.mismatch() {
            _ if self.history.is_broken() => Kind::Break,
            Mismatch::NoReply => Kind::Silence,
            _ => Kind::Reply,
        }
    }
}

pub fn witness(scenario: Scenario, mismatch: Mismatch) -> Witness {
    let (signature, class) = (Signature::of_race(scenario.cast(), mismatch), Class::default());
    Witness {
        signature,
        class,
        harm: None,
        scenario,
        path: Vec::new(),
        is_intermittent: false,
        ends_case: false,
        is_partial: false,
    }
}

impl From<Rate> for RaceCounts {
    fn from(Rate { tries, undecided, .. }: Rate) -> RaceCounts {
        RaceCounts { tries, undecided }
    }
}

pub fn write_up(program: &Program, upset: &Upset, rate: Rate) -> Found {
    let Upset { history, objection } = upset;
    let (protocol, difference) = (program.protocol(), &objection.differences[0]);
    let calls = calls(program, history)
        .into_iter()
        .flatten()
        .sorted_by_key(|call| call.invoked)
        .collect_vec();
    let culprit = calls.iter().find(|call| call.index == objection.op);
    let start = calls.iter().position(|call| call.op.is_racing).unwrap_or(calls.len());
    let reply = |call: &Call, most| call.reply.map(|reply| abridge(show(reply), most));
    let event = |call: &Call| Event {
        client: Some(call.send.run.client().into()),
        step: call.send.run.to_string(),
        is_command: true,
        unread: call.send.run.unread,
        reply: reply(call, 300),
        diverges: call.index == objection.op,
    };
    let shown = calls[start..]
        .iter()
        .filter(|call| call.op.step.is_some() || call.index == objection.op)
        .collect_vec();
    // Only the order of sends and replies counts, so the places in the history stand for time.
    let places = shown
        .iter()
        .flat_map(|call| [Some(call.invoked), call.returned])
        .flatten()
        .sorted()
        .collect_vec();
    let tick = |place| places.partition_point(|&earlier| earlier < place);
    let order = objection
        .order
        .iter()
        .filter(|&&op| shown.iter().any(|call| call.index == op))
        .collect_vec();
    let race_call = |call: &&Call| RaceCall {
        event: event(call),
        sent: tick(call.invoked),
        answered: call.returned.map(tick),
        place: order.iter().position(|&&op| op == call.index).map(|place| place + 1),
    };
    let race = RaceEvidence {
        wrong: rate.wrong,
        tries: rate.tries,
        compared: None,
        calls: shown.iter().map(race_call).collect(),
    };
    let steps = &program.scenario().steps;
    let step_event = |(index, step): (usize, &Step)| {
        let sent = calls.iter().find(|call| call.op.step == Some(index) && !call.op.is_racing);
        sent.map(event).unwrap_or_else(|| Event {
            client: step.client().map(|client| client.to_string()),
            step: abridge(step.to_string(), 200),
            is_command: step.run().is_some(),
            unread: false,
            reply: None,
            diverges: false,
        })
    };
    let timeline = steps
        .iter()
        .enumerate()
        .skip(steps.len().saturating_sub(MOST_EVENTS))
        .map(step_event)
        .collect();
    let mut finding = Finding {
        command: program.ops[objection.op]
            .send()
            .map(|send| send.run.to_string())
            .unwrap_or_default(),
        field: difference.path.clone(),
        expected: difference.expected.clone(),
        actual: difference.actual.clone(),
        expected_reply: objection
            .expected
            .as_ref()
            .map(|whole| abridge(show_expected(whole, protocol), 2000)),
        actual_reply: culprit.and_then(|call| reply(call, 2000)),
        setup: Found::setup_commands(&program.case.1),
        timeline,
        race: Some(race),
        ..Finding::default()
    };
    let class = match upset.kind() {
        Kind::Break => Class::Crash,
        Kind::Silence => Class::Blocking,
        Kind::Reply if culprit.is_some_and(|call| call.op.step.is_none()) => Class::State,
        Kind::Reply => Class::Reply,
    };
    let scenario = Scenario {
        protocol: (protocol == Protocol::Resp3).then_some(protocol),
        tries: Some(rate.tries_to_show()),
        ..program.scenario().clone()
    };
    // Which further commands are left in a race is mostly chance, and would make a new name each time.
    if scenario.cast().size() > MOST_COMMANDS_IN_NAME {
        finding.name =
            format!("race-of-many-commands{}", if class == Class::Crash { "-crash" } else { "" });
    }
    let witness = Witness { class, ..witness(scenario, difference.mismatch.clone()) };
    Found::of(witness, finding, history.exit())
}
