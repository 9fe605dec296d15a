//! Learning what a fault takes, by varying its witness and seeing what still fails.

use itertools::Itertools;
use streamcheck_model::syntax::Role;
use streamcheck_model::{Bytes, Id, Reply, Situation, Situations, integer};

use super::inquiry::Inquiry;
use super::sighting::Sighting;
use crate::history::Trial;
use crate::judge::{Mismatch, Place};
use crate::plan::{Act, Op, Reads, View};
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
            signature.trigger.situations &=
                Situation::Full | Situation::Range | Situation::InScript;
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
            best.trial.plan.ops[best.divergence.culprit].origin
        };
        // What a step does to a blocked reader may be the reader's doing.
        let readers = best
            .trial
            .plan
            .ops
            .iter()
            .filter(|op| op.is_step && op.may_block() && op.step < culprit);
        let varied = readers
            .map(|op| op.step)
            .chain([culprit])
            .flat_map(|step| other_values(&scenario, step));
        let variants =
            widened(&scenario).into_iter().chain(varied).chain(upper_case(&scenario, culprit));
        let cases = variants.filter_map(|variant| self.lab.case(variant, reads));
        let cases =
            cases.filter(|(_, plan)| self.is_worth_running(plan, best, &best.trial.plan)).collect();
        let (mut needed, mut passed) = (own, Vec::new());
        for trial in self.lab.run_all(cases, pace)? {
            let verdict = self.lab.judge(&trial, self.known, Default::default());
            let is_candidate = |(op, act): &(&Op, &Act)| {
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
        let is_partial = passed.iter().any(|met| met.is_superset(signature.trigger.situations));
        if let Ok(option) = signature.telling().iter().exactly_one()
            && option.is_option()
            && !is_partial
            && self.is_ignored(option, best)?
        {
            signature.trigger.situations = option.into();
            (signature.error, signature.place, signature.mismatch) =
                (None, Place::Reply(String::new()), Mismatch::Unsupported);
        }
        Ok((signature, is_partial))
    }

    /// Whether the server does with an option of the step at fault just what it does with nonsense.
    fn is_ignored(&mut self, option: Situation, best: &Sighting) -> Halted<bool> {
        let (own, scenario) = (&best.divergence, best.prefix());
        let op = &best.trial.plan.ops[own.culprit];
        let is_carried_out =
            op.is_step && !op.may_block() && own.mismatch.is_of_value() && own.act.error.is_none();
        let nonsense = op.send().and_then(|send| {
            let words = send.run.words.iter().map(|word| {
                if word.is(option.describe()) { "NOSUCHOPTION".into() } else { word.clone() }
            });
            send.run.reworded(words.collect()).filter(|run| *run != send.run)
        });
        let (Some(nonsense), true) = (nonsense, is_carried_out) else { return Ok(false) };
        let mut steps = scenario.steps.clone();
        steps[op.origin] = Step::Run(nonsense);
        let trial = self.lab.run_one(
            &scenario.with_steps(steps),
            Reads::Dense,
            self.cheapest_look(best).1,
        )?;
        Ok(trial.is_some_and(|trial| {
            timeless_replies(&trial, op.step) == timeless_replies(&best.trial, op.step)
        }))
    }
}

/// The reply to a step, and those reads of the state after it that hold no times.
fn timeless_replies(trial: &Trial, step: usize) -> Vec<Option<&Reply>> {
    let course = trial.history.course();
    let has_times =
        |op: &Op| matches!(op.view, Some(View::PendingRows | View::Consumers | View::Full));
    let ops = trial.plan.ops.iter().enumerate().filter(|(_, op)| op.step == step && !has_times(op));
    ops.map(|(index, _)| course.reply(index)).collect()
}

/// The step in upper case, so that its case counts only where it matters.
fn upper_case(scenario: &Scenario, index: usize) -> Option<Scenario> {
    let run = scenario.steps[index].run()?;
    let plain = run.plain_words();
    let request = run.command.read(&plain);
    let words = run.words.iter().zip(request.roles()).map(|(word, role)| match word.text() {
        Some(text) if role == Role::Keyword => Word::from(Bytes::from(text.to_ascii_uppercase())),
        _ => word.clone(),
    });
    let mut steps = scenario.steps.clone();
    steps[index] = Step::Run(run.reworded(words.collect()).filter(|other| other != run)?);
    Some(scenario.with_steps(steps))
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
