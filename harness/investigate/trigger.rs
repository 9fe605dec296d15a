//! Learning what a fault takes, by varying its witness and seeing what still fails.

use itertools::Itertools;
use streamcheck_model::{Id, Situation, Situations, integer};

use super::inquiry::Inquiry;
use super::sighting::Sighting;
use crate::judge::{Mismatch, Place};
use crate::plan::Op;
use crate::run::Halted;
use crate::scenario::{Scenario, Step, Word};
use crate::shrink::widened;
use crate::triage::Signature;

const LONGEST_VARIED: usize = 12;

impl Inquiry<'_, '_> {
    /// The signature of a minimal sighting, and whether its trigger takes in a step that passed.
    pub(super) fn signature(&mut self, best: &Sighting) -> Halted<(Signature, bool)> {
        let mut signature = Signature::of(&best.divergence);
        let (own, scenario) = (signature.trigger.situations, best.ending_at_fault());
        if signature.mismatch.is_of_form() || signature.mismatch == Mismatch::Unexpected {
            signature.trigger.situations &= Situation::Full | Situation::Range;
            return Ok((signature, false));
        }
        // That is not worth a restart or a full wait for each variant.
        let is_costly = best.trial.history.exit().is_some()
            || matches!(signature.mismatch, Mismatch::Hang | Mismatch::NotRecovered);
        if signature.bug.is_some() || is_costly || scenario.steps.len() > LONGEST_VARIED {
            return Ok((signature, false));
        }

        let (reads, pace) = self.cheapest_look(best);
        let culprit = if best.view().is_some() && !best.shows_state() {
            scenario.steps.len() - 1
        } else {
            best.trial.plan.ops[best.divergence.culprit].step
        };
        let variants = widened(&scenario).into_iter().chain(other_values(&scenario, culprit));
        let cases = variants.filter_map(|variant| self.lab.case(variant, reads));
        let cases =
            cases.filter(|(_, plan)| self.is_worth_running(plan, best, &best.trial.plan)).collect();
        let (mut needed, mut passed) = (own, Vec::new());
        for trial in self.lab.run_all(cases, pace)? {
            let verdict = self.lab.judge(&trial, self.known, Default::default());
            let is_candidate = |(op, act): &(&Op, &crate::plan::Act)| {
                op.is_step
                    && (act.actor, act.error)
                        == (best.divergence.act.actor, best.divergence.act.error)
            };
            match verdict
                .divergences
                .iter()
                .find(|other| best.is_like(other) && other.act.actor == best.divergence.act.actor)
            {
                Some(other) => needed &= other.act.situations,
                None if verdict.has_ended_early() => {}
                None => passed.extend(
                    trial
                        .plan
                        .ops
                        .iter()
                        .zip(&verdict.acts)
                        .rfind(is_candidate)
                        .map(|(_, act)| act.situations),
                ),
            }
        }
        signature.trigger.situations = narrowed(needed, own, &passed);
        if signature.place != Place::Connection
            && self.is_unknown_option(best, signature.trigger.situations)?
        {
            let options =
                signature.trigger.situations.iter().filter(|situation| situation.is_option());
            signature.trigger.situations = options.collect();
            (signature.error, signature.place, signature.mismatch) =
                (None, Place::Reply(String::new()), Mismatch::Unsupported);
        }
        let is_partial = passed.iter().any(|met| met.is_superset(signature.trigger.situations));
        Ok((signature, is_partial))
    }

    /// Whether the fault takes one option, and the server does with that as it does with nonsense.
    fn is_unknown_option(&mut self, best: &Sighting, needed: Situations) -> Halted<bool> {
        let (op, scenario) = (&best.trial.plan.ops[best.divergence.culprit], best.written_out());
        let option = needed.iter().filter(|situation| situation.is_option()).exactly_one().ok();
        let reply = best.trial.history.course().reply(best.divergence.culprit).cloned();
        let (Some(option), Some(send), Some(reply)) = (option, op.send(), reply) else {
            return Ok(false);
        };
        let words = send.run.words.iter().map(|word| {
            if word.is(option.describe()) { "NOSUCHOPTION".into() } else { word.clone() }
        });
        let Some(nonsense) =
            send.run.reworded(words.collect()).filter(|run| *run != send.run && op.is_step)
        else {
            return Ok(false);
        };
        if best.divergence.mismatch.is_of_outcome() || best.divergence.act.error.is_some() {
            return Ok(false);
        }
        let mut steps = scenario.steps[..=op.step].to_vec();
        steps[op.step] = Step::Run(nonsense);
        let (_, pace) = self.cheapest_look(best);
        let trial = self.lab.run_one(
            &scenario.with_steps(steps),
            crate::plan::Reads::AroundLast(None),
            pace,
        )?;
        Ok(trial.is_some_and(|trial| {
            trial.history.course().reply(trial.plan.ops.len() - 1) == Some(&reply)
        }))
    }
}

/// Adds back those of the witness's `own` situations that keep out the steps that `passed`.
fn narrowed(mut needed: Situations, own: Situations, passed: &[Situations]) -> Situations {
    let taken_in = |trigger: Situations| {
        passed.iter().filter(|met| met.is_superset(trigger) && !met.is_superset(own)).count()
    };
    while taken_in(needed) > 0
        && let Some(best) =
            (own - needed).iter().min_by_key(|&situation| taken_in(needed | situation))
    {
        needed |= best;
    }
    needed
}

/// The scenario with each number or ID of one step changed in turn.
fn other_values(scenario: &Scenario, index: usize) -> Vec<Scenario> {
    let Some(run) = scenario.steps[index].run() else { return Vec::new() };
    let changes = run.words.iter().enumerate().flat_map(|(at, word)| {
        let ids = word
            .text()
            .and_then(|text| Id::parse(text))
            .into_iter()
            .flat_map(|id| [id, Id::new(1, 0), Id::new(2, 0), Id::new(9, 0)]);
        let numbers = word
            .text()
            .and_then(|text| integer(text))
            .into_iter()
            .flat_map(|_| ["0", "1", "2", "10"]);
        let others = ids.map(|id| Word::from(id.to_bytes())).chain(numbers.map(Word::from));
        others.filter(move |other| other != word).unique().map(move |other| (at, other))
    });
    let variants = changes.filter_map(|(at, other)| {
        let (mut words, mut steps) = (run.words.to_vec(), scenario.steps.clone());
        words[at] = other;
        steps[index] = Step::Run(run.reworded(words)?);
        Some(scenario.with_steps(steps))
    });
    variants.collect()
}
