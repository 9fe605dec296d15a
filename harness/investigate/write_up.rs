//! Making findings of what was seen.

use std::collections::BTreeMap;
use std::time::Duration;

use streamcheck_model::{Command, Model, Protocol, Reply};

use super::sighting::Sighting;
use crate::history::Trial;
use crate::judge::{Mismatch, Place, model_before, show_expected};
use crate::plan::{Actor, Trigger};
use crate::report::{Event, Finding, PendingLists, PendingRow};
use crate::scenario::{Scenario, Step};
use crate::server::{Exit, Incident};
use crate::text::{abridge, counted, quote, show};
use crate::triage::{Change, Class, Signature, Witness};

/// A report shows no more of a long scenario's end, or of a long pending list.
const MOST_EVENTS: usize = 60;
const MOST_ROWS: usize = 20;
/// A longer history is not saved.
const MOST_SAVED_EVENTS: usize = 200_000;

/// A witness, and all that a report shows of it but its name and its standing.
#[derive(Clone)]
pub struct Found {
    pub witness: Witness,
    pub finding: Finding,
    /// In a comparison of builds, it is of a worse class than what the other build does.
    pub is_worse: bool,
    /// The other build turned out to do the same now and then.
    pub is_shared_with_control: bool,
}

impl Found {
    pub fn new(sighting: &Sighting, signature: Signature) -> Found {
        let Sighting { trial, divergence, .. } = sighting;
        let (setting, course) = (&trial.plan.setting, trial.history.course());
        let resp = Some(setting.protocol).filter(|&protocol| protocol == Protocol::Resp3);
        let mut scenario = sighting.written_out();
        scenario.protocol = resp;
        let class = if signature.mismatch == Mismatch::Unsupported {
            Class::Unsupported
        } else {
            sighting.class()
        };
        let finding = Finding {
            command: trial.plan.ops[divergence.answered].send().map_or_else(
                || scenario.steps[sighting.step()].to_string(),
                |send| send.run.to_string(),
            ),
            field: divergence.path.clone(),
            expected: divergence.expected.clone(),
            actual: divergence.actual.clone(),
            expected_reply: divergence
                .whole_expected
                .as_ref()
                .map(|whole| abridge(show_expected(whole, setting.protocol), 2000)),
            actual_reply: course.reply(divergence.answered).map(|reply| abridge(show(reply), 2000)),
            setup: Found::setup_commands(&trial.plan),
            timeline: timeline(sighting, &scenario),
            pending: pending_lists(sighting),
            history_text: (trial.history.events.len() <= MOST_SAVED_EVENTS)
                .then(|| trial.to_json()),
            ..Finding::default()
        };
        let (harm, ends_case) = (divergence.harm, divergence.ends_case);
        let witness = Witness {
            signature,
            class,
            harm,
            scenario,
            path: sighting.path(),
            is_intermittent: false,
            ends_case,
            is_partial: false,
        };
        let exit = if divergence.place == Place::Connection { trial.history.exit() } else { None };
        Found { is_worse: sighting.is_worse, ..Found::of(witness, finding, exit) }
    }

    /// What puts a server and a connection into the state that a plan starts from.
    pub fn setup_commands(plan: &crate::plan::Plan) -> Vec<String> {
        let limits = plan.setting.node_limits.into_iter().flat_map(|limits| limits.settings());
        let hello = (plan.setting.protocol == Protocol::Resp3).then(|| "HELLO 3".into());
        limits.map(|(name, value)| format!("CONFIG SET {name} {value}")).chain(hello).collect()
    }

    pub fn of(mut witness: Witness, finding: Finding, exit: Option<&Exit>) -> Found {
        let (signature, summary) = (&witness.signature, witness.signature.describe());
        witness.scenario.about = Some(format!("{summary}."));
        let finding = Finding {
            class: witness.class,
            harm: witness.harm.map(|aspect| aspect.name().into()),
            steps: witness.scenario.steps.len(),
            link: signature.bug.and_then(|bug| bug.report().link).map(String::from),
            trigger: signature.trigger.actor.name().into(),
            situations: signature
                .trigger
                .situations
                .iter()
                .map(|situation| situation.name().into())
                .collect(),
            yaml: witness.scenario.to_yaml(),
            frames: exit.map(|exit| exit.frames.clone()).unwrap_or_default(),
            log_text: exit.map(|exit| exit.log.clone()).filter(|log| !log.is_empty()),
            summary,
            ..finding
        };
        Found { witness, finding, is_worse: false, is_shared_with_control: false }
    }

    /// Of a sighting that there was no time to look into.
    pub fn as_seen(sighting: &Sighting) -> Found {
        let mut found = Found::new(sighting, Signature::of(&sighting.divergence));
        found.finding.unshrunk = true;
        found
    }

    /// Any scenario shows what goes wrong while a server is surveyed, so the shortest stands in.
    pub fn of_incident(incident: &Incident) -> Found {
        let (command, mismatch, actual, exit) = match incident {
            Incident::Broke { command, cause } => {
                (command.clone(), cause.into(), cause.to_string(), None)
            }
            Incident::Misanswered { command, reply } => {
                (command.clone(), Mismatch::Wrong, reply.clone(), None)
            }
            Incident::Exited { command, exit } => (
                command.clone().unwrap_or_default(),
                Mismatch::Exit(exit.headline.clone()),
                exit.headline.clone(),
                Some(exit),
            ),
        };
        let (class, expected) = if mismatch == Mismatch::Wrong {
            (Class::Reply, "the usual reply, or that it is not known or allowed")
        } else {
            (Class::Crash, "a reply")
        };
        let place = if exit.is_some() {
            Place::Connection
        } else {
            Place::Reply(command.split(' ').next().unwrap_or_default().into())
        };
        let event = Event {
            client: Some("main".into()),
            step: command.clone(),
            is_command: true,
            unread: false,
            reply: None,
            diverges: true,
        };
        let timeline = if command.is_empty() { Vec::new() } else { vec![event] };
        let finding =
            Finding { command, expected: expected.into(), actual, timeline, ..Finding::default() };
        Found::outside_scenarios(
            place,
            mismatch,
            class,
            "steps: [TYPE s]".parse().unwrap_or_default(),
            finding,
            exit,
        )
    }

    /// For a server that broke and stayed down: all that was running, as one scenario.
    pub fn stayed_down(cause: &str, suspects: &[Scenario]) -> Option<Found> {
        let scenario = Scenario::joined(suspects)?;
        let finding = Finding {
            command: scenario.steps.last()?.to_string(),
            expected: "a reply".into(),
            actual: cause.into(),
            unshrunk: true,
            ..Finding::default()
        };
        let mut found = Found::outside_scenarios(
            Place::Reply("server".into()),
            Mismatch::NotRecovered,
            Class::Crash,
            scenario,
            finding,
            None,
        );
        found.finding.summary = format!(
            "The server went down during {} and did not come back. With --spawn it is restarted, and the cause is shrunk",
            counted(suspects.len(), "case")
        );
        Some(found)
    }

    /// For something that the old build has and the new one says that it lacks.
    pub fn lost_feature(feature: &str, scenario: Scenario) -> Found {
        let finding = Finding {
            command: feature.into(),
            expected: "as in the old build".into(),
            actual: "not known or not allowed".into(),
            ..Finding::default()
        };
        let mut found = Found::outside_scenarios(
            Place::Reply(feature.into()),
            Mismatch::Unsupported,
            Class::Unsupported,
            scenario,
            finding,
            None,
        );
        found.finding.summary = format!("{feature} is no longer supported");
        found.standing(Change::Regression)
    }

    fn outside_scenarios(
        place: Place,
        mismatch: Mismatch,
        class: Class,
        scenario: Scenario,
        finding: Finding,
        exit: Option<&Exit>,
    ) -> Found {
        let trigger = Trigger { actor: Actor::Housekeeping, situations: Default::default() };
        let signature = Signature { bug: None, trigger, error: None, place, mismatch };
        let witness = Witness {
            signature,
            class,
            harm: None,
            scenario,
            path: Vec::new(),
            is_intermittent: true,
            ends_case: false,
            is_partial: false,
        };
        Found::of(witness, finding, exit)
    }

    pub(super) fn seen_once(mut self) -> Found {
        (self.witness.is_intermittent, self.finding.intermittent, self.finding.unshrunk) =
            (true, true, true);
        self.finding.summary += ". It did not show again when the case ran alone";
        self
    }

    pub(super) fn after(mut self, effort: Duration) -> Found {
        self.finding.shrink_seconds = effort.as_secs_f64();
        self
    }

    pub fn standing(mut self, change: impl Into<Option<Change>>) -> Found {
        self.finding.change = change.into();
        self
    }
}

/// The pending lists around the step at fault.
fn pending_lists(sighting: &Sighting) -> PendingLists {
    let Trial { plan, history, .. } = &*sighting.trial;
    let in_model = |op: usize| rows_of(&model_before(&sighting.trial, sighting.bugs, op));
    let last_step = plan.ops[..=sighting.divergence.seen_at].iter().rposition(|op| op.is_step);
    let (culprit, course) = (last_step.unwrap_or(0), history.course());
    let read_backs = (culprit + 1..plan.ops.len()).take_while(|&op| plan.ops[op].is_read_back());
    let listings = Vec::from_iter(read_backs.filter_map(|op| {
        let run = plan.ops[op]
            .send()
            .map(|send| &send.run)
            .filter(|run| run.command == Command::Xpending && run.words.len() > 3)?;
        Some((run, course.reply(op)?))
    }));
    let text = |reply: &Reply| reply.int().map_or_else(|| show(reply), |number| number.to_string());
    let rows = listings.iter().flat_map(|(run, reply)| {
        reply.items().iter().filter_map(move |row| {
            let [id, owner, _, count] = row.items() else { return None };
            let [key, group] = [1, 2].map(|at| run.words[at].to_string());
            Some(PendingRow {
                key,
                group,
                id: text(id),
                owner: text(owner),
                deliveries: text(count),
            })
        })
    });
    let actual = (!listings.is_empty()).then(|| rows.take(MOST_ROWS).collect());
    PendingLists { before: in_model(culprit), expected: in_model(culprit + 1), actual }
}

fn timeline(sighting: &Sighting, scenario: &Scenario) -> Vec<Event> {
    let (Trial { plan, history, .. }, answered, last) =
        (&*sighting.trial, sighting.divergence.answered, sighting.step());
    // A command of a pipeline may be carried out after later steps, or never.
    let steps = plan.ops.iter().enumerate().filter(|(_, op)| op.is_step && op.origin <= last);
    let mut ops: BTreeMap<usize, usize> = steps.map(|(index, op)| (op.origin, index)).collect();
    ops.extend(plan.ops[answered].is_read_back().then_some((last + 1, answered)));
    let (course, skipped) = (history.course(), scenario.steps.len().saturating_sub(MOST_EVENTS));
    let event = |(index, step): (usize, &Step)| Event {
        client: step.client().map(|client| client.to_string()),
        step: step.to_string(),
        is_command: step.run().is_some(),
        unread: step.run().is_some_and(|run| run.unread),
        reply: ops
            .get(&index)
            .and_then(|&op| course.reply(op))
            .map(|reply| abridge(show(reply), 300)),
        diverges: ops.get(&index) == Some(&answered),
    };
    scenario.steps.iter().enumerate().skip(skipped).map(event).collect()
}

fn rows_of(model: &Model) -> Vec<PendingRow> {
    let streams =
        model.keyspace().iter().filter_map(|(key, _)| Some((key, model.keyspace().get(key)?)));
    let groups =
        streams.flat_map(|(key, stream)| stream.groups().iter().map(move |group| (key, group)));
    let rows = groups.flat_map(|(key, (name, group))| {
        group.pending().iter().map(|(id, row)| PendingRow {
            key: quote(key),
            group: quote(name),
            id: id.to_string(),
            owner: quote(row.owner.as_deref().unwrap_or_default()),
            deliveries: row.count.to_string(),
        })
    });
    rows.take(MOST_ROWS).collect()
}
