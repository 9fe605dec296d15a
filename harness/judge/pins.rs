//! Checking a scenario's own `expect`s, on the whole history, whatever the model made of it.

use std::collections::BTreeMap;

use streamcheck_model::{Bugs, Observed};

use super::hearing::Hearing;
use super::mismatch::Mismatch;
use super::verdict::{Divergence, Place, Verdict};
use crate::history::Trial;
use crate::text::show;

/// An `expect` that only says what the model intends is left to the divergence that `verdict` has
/// at or before it. Any other that does not hold is a divergence of its own, which nothing excuses.
pub fn broken_pins(trial: &Trial, verdict: &Verdict) -> Vec<Divergence> {
    let ops = &trial.plan.ops;
    if !ops.iter().filter_map(|op| op.send()).any(|send| send.run.expect.is_some()) {
        return Vec::new();
    }
    let mut hearing = Hearing::new(trial, Bugs::empty());
    let (mut waiting, mut intended, mut broken) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for (index, (op, exchange)) in ops
        .iter()
        .zip(&hearing.course.exchanges)
        .enumerate()
        .filter(|(_, (op, _))| !op.is_read_back())
    {
        let (simulation, observed) =
            (&mut hearing.simulation, exchange.reply.map(|reply| Observed { reply, length: None }));
        let at = if op.send().is_some() { exchange.at } else { exchange.done };
        let answer = simulation.step(&op.action, &simulation.words(&op.action), at, observed);
        waiting.extend(op.send().map(|send| (send.client, index)));
        let woken = answer
            .woken
            .into_iter()
            .filter_map(|(client, reply)| Some((*waiting.get(&client)?, reply)));
        if let (Some(pin), Some(reply)) =
            (op.send().and_then(|send| send.run.expect.as_ref()), exchange.reply)
            && !pin.admits(reply, &simulation.bindings)
        {
            broken.push((index, pin, reply, simulation.bindings.clone()));
        }
        let is_pinned = |(index, _): &(usize, _)| broken.iter().rev().any(|one| one.0 == *index);
        intended.extend(woken.chain(answer.reply.map(|reply| (index, reply))).filter(is_pinned));
    }
    broken.retain(|(index, pin, _, bindings)| {
        let is_intended = intended
            .get(index)
            .is_some_and(|own| pin.admits(&own.to_reply(trial.plan.setting.protocol), bindings));
        let replied = hearing.course.exchanges[*index].replied.0;
        !(is_intended
            && verdict.divergences.iter().any(|one| ops[one.seen_at].step <= ops[replied].step))
    });
    let divergences = broken.into_iter().map(|(index, pin, reply, _)| {
        let act = verdict.acts.get(index).copied().unwrap_or(ops[index].act);
        let divergence =
            hearing.divergence(index, act, Place::Reply(String::new()), Mismatch::Unexpected);
        let seen_at = hearing.course.exchanges[index].replied.0;
        Divergence {
            seen_at,
            is_placed: true,
            expected: pin.to_yaml(),
            actual: show(reply),
            ..divergence
        }
    });
    divergences.collect()
}
