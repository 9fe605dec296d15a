//! Making findings of what was seen.

use streamcheck_model::{Command, Model, Protocol, Reply};

use super::probe::{Probe, Trial};
use super::sighting::Sighting;
use crate::judge::{judge, show_expected};
use crate::plan::Action;
use crate::report::{Event, Finding, PendingLists, PendingRow};
use crate::run::History;
use crate::scenario::{Scenario, Step};
use crate::text::{abridge, quote, show};
use crate::triage::{Class, Fault};

/// A report shows no more of a long scenario's end, or of a long pending list.
const MOST_EVENTS: usize = 60;
const MOST_ROWS: usize = 20;

impl Probe<'_> {
    pub fn finding(&self, sighting: &Sighting, fault: &Fault) -> Finding {
        let (session, Sighting { trial, bug, divergence, .. }) = (self.session, sighting);
        let summary = bug.map_or_else(|| fault.describe(), |bug| bug.describe().into());
        let protocol = trial.plan.stage.protocol;
        let resp = Some(protocol).filter(|&protocol| protocol == Protocol::Resp3);
        let scenario = Scenario {
            about: Some(format!("{summary}.")),
            protocol: resp,
            ..sighting.written_out()
        };
        let reason = session
            .known_entries()
            .find(|entry| entry.name == fault.name)
            .map(|entry| entry.reason.clone());
        let is_upstream = bug.is_some_and(|bug| session.profile().bugs().contains(bug));
        let is_minor = is_upstream || fault.class == Class::Wording;
        let limits = trial.plan.stage.node_limits.into_iter().flat_map(|limits| limits.settings());
        Finding {
            name: fault.name.clone(),
            class: fault.class,
            known: is_upstream || reason.is_some(),
            fails: reason.is_none() && (session.options.strict || !is_minor),
            steps: scenario.steps.len(),
            command: trial.plan.ops[divergence.sent].send().map_or_else(
                || scenario.steps[sighting.step()].to_string(),
                |send| send.run.to_string(),
            ),
            scenario: Finding::path_for(&fault.name),
            summary,
            reason,
            link: bug.and_then(|bug| bug.report().link).map(String::from),
            trigger: fault.trigger.actor.name().into(),
            situations: fault
                .trigger
                .situations
                .iter()
                .map(|situation| situation.name().into())
                .collect(),
            field: divergence.place.clone(),
            expected: divergence.expected.clone(),
            actual: divergence.actual.clone(),
            expected_reply: divergence
                .whole_expected
                .as_ref()
                .map(|whole| abridge(show_expected(whole, protocol), 2000)),
            actual_reply: trial
                .history
                .reply(divergence.sent)
                .map(|reply| abridge(show(reply), 2000)),
            setup: limits
                .map(|(name, value)| format!("CONFIG SET {name} {value}"))
                .chain(resp.map(|_| "HELLO 3".into()))
                .collect(),
            timeline: timeline(sighting, &scenario),
            pending: self.pending_lists(sighting),
            yaml: scenario.to_yaml(),
            intermittent: false,
            shrink_seconds: sighting.effort.as_secs_f64(),
            source: None,
            variants: Vec::new(),
        }
    }

    /// The pending lists around the step at fault.
    fn pending_lists(&self, sighting: &Sighting) -> PendingLists {
        let Trial { plan, history, .. } = &*sighting.trial;
        let in_model = |ops: usize| {
            let records = history.records[..ops.min(history.records.len())].to_vec();
            rows_of(
                &judge(
                    self.server(),
                    plan,
                    &History { records, ..History::default() },
                    sighting.verdict.model.setup().bugs,
                )
                .model,
            )
        };
        let culprit = sighting.divergence.culprit(plan).max(
            plan.ops[..=sighting.divergence.op].iter().rposition(|op| op.is_step).unwrap_or(0),
        );
        let read_backs =
            (culprit + 1..plan.ops.len()).take_while(|&op| plan.ops[op].is_read_back());
        let listings = Vec::from_iter(read_backs.filter_map(|op| {
            let run = plan.ops[op]
                .send()
                .map(|send| &send.run)
                .filter(|run| run.command == Command::Xpending && run.words.len() > 3)?;
            Some((run, history.reply(op)?))
        }));
        let text =
            |reply: &Reply| reply.int().map_or_else(|| show(reply), |number| number.to_string());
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

fn timeline(sighting: &Sighting, scenario: &Scenario) -> Vec<Event> {
    let (Trial { plan, history, .. }, sent) = (&*sighting.trial, sighting.divergence.sent);
    let ops = (0..plan.ops.len()).take_while(|&op| plan.ops[op].step <= sighting.step());
    let ops = ops.filter(|&op| plan.ops[op].is_step || (op == sent && plan.ops[op].is_read_back()));
    let events = ops.zip(&scenario.steps).skip(scenario.steps.len().saturating_sub(MOST_EVENTS));
    let event = |(op, step): (usize, &Step)| Event {
        client: step.client().map(|client| client.to_string()),
        step: step.to_string(),
        is_command: matches!(plan.ops[op].action, Action::Send(_)),
        unread: step.run().is_some_and(|run| run.unread),
        reply: history.reply(op).map(|reply| abridge(show(reply), 300)),
        diverges: op == sent,
    };
    events.map(event).collect()
}

/// The finding for a server that broke and stayed down: all that was running, as one scenario.
pub fn last_words(name: String, cause: &str, suspects: &[Scenario]) -> Option<Finding> {
    let summary = format!(
        "The server went down during {} and did not come back",
        crate::text::counted(suspects.len(), "case")
    );
    let scenario = Scenario { about: Some(format!("{summary}.")), ..Scenario::joined(suspects)? };
    Some(Finding {
        scenario: Finding::path_for(&name),
        name,
        class: Class::Crash,
        fails: true,
        steps: scenario.steps.len(),
        command: scenario.steps.last()?.to_string(),
        summary: format!("{summary}. With --spawn it is restarted, and the cause is shrunk"),
        expected: "a reply".into(),
        actual: cause.into(),
        yaml: scenario.to_yaml(),
        ..Finding::default()
    })
}
