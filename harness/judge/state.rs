//! Judging a round of reads of the state: whether the step before left it wrong, or a read shows it
//! wrongly, and whether judging can go on.

use std::ops::Range;
use std::sync::Arc;

use enumset::EnumSet;
use itertools::Itertools;
use streamcheck_model::{Command, Expected};

use super::aspect::Aspect;
use super::compare::Difference;
use super::hearing::Hearing;
use super::verdict::{Divergence, Place};
use crate::plan::{Action, Actor, View};

/// One difference in a read of the state.
struct Misread {
    op: usize,
    view: View,
    aspect: Option<Aspect>,
    whole: Arc<Expected>,
    difference: Difference,
}

impl Hearing<'_> {
    /// Called when the latest step and the reads that follow it have been compared.
    pub fn close_round(&mut self) {
        let reads = self.actor.0 + 1..self.op + 1;
        let is_own = |one: &Divergence| {
            one.seen_at == self.actor.0
                && matches!(one.place, Place::Reply(_))
                && !one.mismatch.is_of_form()
        };
        let of_step = self
            .verdict
            .divergences
            .iter()
            .rev()
            .take_while(|one| one.seen_at >= self.actor.0)
            .count();
        let first = self.verdict.divergences.len() - of_step;
        let own = (first..self.verdict.divergences.len())
            .find(|&index| is_own(&self.verdict.divergences[index]));
        if own.is_none() && self.misreads.is_empty() {
            return;
        }

        let misreads = self.take_misreads();
        let is_of_state = misreads
            .iter()
            .map(|misread| self.is_of_state(misread, &misreads, reads.clone()))
            .collect_vec();
        let mut wrong =
            misreads.iter().zip(is_of_state).filter(|one| one.1).map(|one| one.0).collect_vec();
        wrong.sort_by_key(|misread| misread.aspect);
        wrong.dedup_by_key(|misread| misread.aspect);
        let worst = wrong.first().and_then(|misread| misread.aspect);
        let is_fatal = worst.is_some_and(|aspect| !aspect.is_bookkeeping());

        // A step whose reply and state are both wrong has made one mistake.
        let own = own
            .filter(|&index| is_fatal || self.verdict.divergences[index].mismatch.is_of_outcome());
        if let Some(index) = own {
            let ends_case =
                is_fatal || self.leaves_state_unknown(&self.verdict.divergences[index], &reads);
            let divergence = &mut self.verdict.divergences[index];
            // Bookkeeping that some other fault leaves wrong is none of this one's harm.
            let harm = if is_fatal { worst } else { None };
            (divergence.harm, divergence.ends_case) = (harm, ends_case && divergence.bug.is_none());
            if divergence.ends_case {
                self.verdict.divergences.truncate(index + 1);
                self.has_ended = true;
            }
        } else {
            for misread in &wrong {
                let divergence = self.of_state(misread, is_fatal && !self.is_corrupt(misread.op));
                self.add(divergence);
            }
        }
        if !self.has_ended {
            let aspects = wrong.iter().filter_map(|misread| misread.aspect).collect();
            self.go_on_from(aspects, &misreads);
            self.blame_reads(misreads, aspects);
        }
    }

    fn take_misreads(&mut self) -> Vec<Misread> {
        let mut all = Vec::new();
        for (op, whole, differences) in std::mem::take(&mut self.misreads) {
            let Some(view) = self.plan.ops[op].view else { continue };
            all.extend(differences.into_iter().map(|difference| Misread {
                op,
                view,
                aspect: self.aspect_of(op, &difference),
                whole: whole.clone(),
                difference,
            }));
        }
        all
    }

    /// The state is wrong if no view that shows the whole of that aspect is right about it.
    fn is_of_state(&self, misread: &Misread, all: &[Misread], reads: Range<usize>) -> bool {
        let Some(aspect) = misread.aspect.filter(|aspect| aspect.views().contains(&misread.view))
        else {
            return false;
        };
        let is_same_key = |op: usize| self.plan.ops[op].keys().eq(self.plan.ops[misread.op].keys());
        // A list of another length, or an error, hides what lies within.
        let is_against = |other: &Misread| {
            let hides = other.view == View::Full
                && other.aspect != Some(Aspect::Lag)
                && other.difference.hides_contents();
            other.aspect == Some(aspect) || hides || other.difference.mismatch.is_of_outcome()
        };
        let is_right = |view: View| {
            !all.iter()
                .any(|other| other.view == view && is_same_key(other.op) && is_against(other))
        };
        let views = reads.filter(|&op| is_same_key(op)).filter_map(|op| self.plan.ops[op].view);
        !views.filter(|view| aspect.views().contains(view)).any(is_right)
    }

    fn of_state(&self, misread: &Misread, ends_case: bool) -> Divergence {
        let shown = self.in_reply(
            misread.op,
            self.verdict.acts[misread.op],
            &misread.whole,
            misread.difference.clone(),
        );
        let place = misread.aspect.map_or(shown.place.clone(), Place::State);
        self.blamed_on_step(Divergence { place, harm: misread.aspect, ends_case, ..shown })
    }

    /// Whether a command that only one side carried out has done something that no read has shown.
    fn leaves_state_unknown(&self, divergence: &Divergence, reads: &Range<usize>) -> bool {
        let op = &self.plan.ops[self.actor.0];
        let brackets = [Command::Multi, Command::Discard].map(Actor::Command);
        let is_of_transaction =
            brackets.contains(&op.act.actor) || op.send().is_some_and(|send| send.in_transaction);
        is_of_transaction
            || (divergence.act.actor.writes()
                && reads.clone().all(|op| self.plan.ops[op].view == Some(View::Events)))
    }

    /// Takes over the bookkeeping that the server shows. What the model cannot hold is judged no further.
    fn go_on_from(&mut self, aspects: EnumSet<Aspect>, misreads: &[Misread]) {
        let shows_it = |misread: &&Misread| {
            misread.aspect.is_some_and(|aspect| aspects.contains(aspect))
                && !self.is_corrupt(misread.op)
        };
        let reads = misreads
            .iter()
            .filter(shows_it)
            .map(|misread| (misread.op, misread.view))
            .dedup()
            .collect_vec();
        let seen = reads
            .into_iter()
            .filter_map(|(op, view)| {
                Some((op, view, self.course.exchanges[op].at, self.course.reply(op)?))
            })
            .collect_vec();
        for &(op, _, at, reply) in seen.iter().filter(|read| read.1 != View::Full) {
            let words = self.simulation.words(&self.plan.ops[op].action);
            self.simulation.model.adopt(&words, reply, at.clock);
        }
        self.adopted |= aspects;
        for (op, _, at, reply) in seen {
            let action: &Action = &self.plan.ops[op].action;
            let expected =
                self.simulation.step(action, &self.simulation.words(action), at, None).reply;
            let left = expected
                .map(|expected| self.comparer.compare(&expected, reply))
                .unwrap_or_default();
            // What has been taken over may bring more to light, such as a new consumer's count.
            let left = left.iter().filter_map(|difference| self.aspect_of(op, difference));
            self.spoilt |= left
                .filter(|&aspect| {
                    aspects.contains(aspect)
                        || aspect == Aspect::ConsumerPending && aspects.contains(Aspect::Consumers)
                })
                .collect::<EnumSet<_>>();
        }
    }

    /// What is left is wrong with the reads themselves. One that stays wrong is noted once.
    fn blame_reads(&mut self, misreads: Vec<Misread>, mut of_state: EnumSet<Aspect>) {
        if of_state.iter().any(Aspect::is_counter) {
            of_state |= Aspect::Lag;
        }
        for Misread { op, aspect, whole, difference, .. } in misreads {
            let act = self.verdict.acts[op];
            let is_repeat = |old: &Divergence| {
                old.act.actor == act.actor
                    && old.mismatch == difference.mismatch
                    && matches!(&old.place, Place::Reply(field) if *field == difference.field)
                    && (old.mismatch.is_of_form()
                        || (&old.expected, &old.actual)
                            == (&difference.expected, &difference.actual))
            };
            if !aspect.is_some_and(|aspect| of_state.contains(aspect))
                && !self.verdict.divergences.iter().any(is_repeat)
            {
                let divergence = self.in_reply(op, act, &whole, difference);
                self.add(divergence);
            }
        }
    }
}
