//! One divergence in one trial.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use streamcheck_model::Bugs;

use super::lab::is_known;
use crate::history::{Ending, Trial};
use crate::judge::{Divergence, Mismatch, Place, Verdict, is_explained_by_lateness, judge};
use crate::plan::{Act, MAIN_CLIENT, Op, Trigger, View};
use crate::run::Pace;
use crate::scenario::{MAIN, Run, Scenario, Step};
use crate::triage::{Class, Signature};

#[derive(Clone)]
pub struct Sighting {
    pub trial: Arc<Trial>,
    pub divergence: Divergence,
    /// The upstream bugs under which it is a divergence.
    pub bugs: Bugs,
    /// In a comparison of builds, it is of a worse class than what the other build does there.
    pub is_worse: bool,
}

impl Sighting {
    pub fn new(trial: &Arc<Trial>, verdict: &Verdict, divergence: &Divergence) -> Sighting {
        let bugs = verdict.bugs - Bugs::from_iter(divergence.bug);
        Sighting { trial: trial.clone(), divergence: divergence.clone(), bugs, is_worse: false }
    }

    /// The divergences of a verdict that no known signature covers.
    pub fn news(trial: &Arc<Trial>, verdict: &Verdict, known: &[Signature]) -> Vec<Sighting> {
        let news = verdict.divergences.iter().filter(|divergence| !is_known(known, divergence));
        news.map(|divergence| Sighting::new(trial, verdict, divergence)).collect()
    }

    /// Those of the news that are no sequel to a wrong reply in the same step.
    pub fn first_news(trial: &Arc<Trial>, verdict: &Verdict, known: &[Signature]) -> Vec<Sighting> {
        let is_wrong_reply = |one: &&Divergence| {
            let is_own =
                trial.plan.ops[one.answered].is_step && matches!(one.place, Place::Reply(_));
            is_own
                && one.bug.is_none()
                && (one.mismatch.is_of_value() || one.mismatch.is_of_outcome())
        };
        let culprits = BTreeSet::from_iter(
            verdict.divergences.iter().filter(is_wrong_reply).map(|one| one.culprit),
        );
        let mut news = Sighting::news(trial, verdict, known);
        news.retain(|Sighting { divergence: own, .. }| {
            !(matches!(own.place, Place::State(_) | Place::Reader)
                && own.bug.is_none()
                && culprits.contains(&own.culprit))
        });
        news
    }

    pub fn is_known(&self, known: &[Signature]) -> bool {
        is_known(known, &self.divergence)
    }

    fn op(&self, index: usize) -> &Op {
        &self.trial.plan.ops[index]
    }

    /// The index of the step at or after which it shows.
    pub fn step(&self) -> usize {
        let answered = self.op(self.divergence.answered);
        let replied = if answered.may_block() {
            self.trial
                .history
                .course()
                .exchanges
                .get(self.divergence.answered)
                .map(|own| own.replied.0)
        } else {
            None
        };
        self.op(self.divergence.seen_at.max(replied.unwrap_or(0))).step
    }

    pub fn class(&self) -> Class {
        self.divergence.class(&self.trial.plan)
    }

    /// The read of the state in which it shows, if the scenario does not have that as a step.
    pub fn view(&self) -> Option<View> {
        self.op(self.divergence.answered).view
    }

    pub fn shows_state(&self) -> bool {
        matches!(self.divergence.place, Place::State(_))
    }

    /// Whether the other shows the same fault, as far as can be told before either is shrunk.
    pub fn is_like(&self, other: &Divergence) -> bool {
        let own = &self.divergence;
        let is_same_step = |act: &Act| act.actor == other.act.actor && act.error == other.act.error;
        match (own.bug, &own.place) {
            (Some(_), _) => own.bug == other.bug,
            _ if other.bug.is_some()
                || own.place != other.place
                || own.mismatch != other.mismatch =>
            {
                false
            }
            // Several steps may lead up to a crash, and any may be the one that sets it off.
            (_, Place::Connection) => {
                self.trial.history.exit().is_some()
                    || own.act.actor != other.act.actor
                    || is_same_step(&own.act)
            }
            _ => [&own.act].into_iter().chain(&own.accomplices).any(is_same_step),
        }
    }

    /// Whether a second trial has the same reply wrong, or wrong state by then that could explain it.
    pub fn is_accounted_for_by(&self, trial: &Trial, verdict: &Verdict) -> bool {
        let (step, own) = (self.step(), &self.divergence);
        // An upstream bug is a reason only if imitating it does away with the divergence.
        let outlasts_bugs = LazyCell::new(|| {
            judge(&self.trial, verdict.bugs).divergences.iter().any(|one| one.site() == own.site())
        });
        let is_imitated = |other: &&Divergence| {
            other.bug != own.bug && other.bug.is_some_and(|bug| !bug.is_fatal()) && *outlasts_bugs
        };
        verdict.divergences.iter().filter(|other| !is_imitated(other)).any(|other| {
            let at = trial.plan.ops[other.seen_at].step;
            let is_same_read =
                self.view().is_some() && trial.plan.ops[other.answered].view == self.view();
            let is_same = (is_same_read || at == step) && other.mismatch == own.mismatch;
            let leaves_state = other.ends_case
                || (!own.is_placed && (other.harm.is_some() || other.bug.is_some()));
            at <= step
                && (is_same
                    || (leaves_state
                        && (own.place != Place::Connection || other.place == Place::Connection)))
        })
    }

    /// Whether the server may only have been late: in noticing a reader or a dropped connection, or
    /// with a reply that was not waited for in full.
    pub fn may_be_lateness(&self) -> bool {
        if let Some((_, Ending::Silence(waited))) = self.trial.history.course().ending
            && self.divergence.mismatch == Mismatch::NoReply
            && !Pace::is_full_wait(&self.trial.server, waited)
        {
            return true;
        }
        // What one of the profile's own bugs predicts exactly needs no other explanation.
        let is_predicted =
            self.divergence.bug.is_some_and(|bug| self.trial.server.profile.bugs().contains(bug));
        let is_possible = !is_predicted && self.trial.plan.ops.iter().any(Op::may_block);
        is_possible
            && is_explained_by_lateness(
                &self.trial,
                &judge(&self.trial, self.bugs),
                &self.divergence,
            )
    }

    /// Whether a known fault may have left the state wrong since it was last read. On a real clock,
    /// another run need not take the same course, so only this history can tell.
    pub fn may_be_sequel_of(&self, known: &[Signature]) -> bool {
        let own = &self.divergence;
        if own.is_placed
            || !(own.mismatch.is_of_value()
                || own.mismatch.is_of_outcome()
                || own.place == Place::Reader)
        {
            return false;
        }
        let acts = judge(&self.trial, self.bugs).acts;
        let earlier = self.trial.plan.ops.iter().zip(acts).take(own.seen_at);
        earlier.filter(|(op, act)| op.is_step && act.actor.writes()).any(|(_, act)| {
            known.iter().any(|known| known.can_leave_state() && known.is_pulled_by(&act))
        })
    }

    /// What the steps do, up to and with the one at fault.
    pub fn path(&self) -> Vec<Trigger> {
        let before = self.trial.plan.ops[..self.divergence.culprit].iter().filter(|op| op.is_step);
        before.map(|op| &op.act).chain([&self.divergence.act]).map(Act::trigger).collect()
    }

    /// The steps as far as it shows.
    pub fn prefix(&self) -> Scenario {
        self.trial.scenario.with_steps(self.trial.scenario.steps[..=self.step()].to_vec())
    }

    /// The same, ending with the read that exposes it.
    pub fn written_out(&self) -> Scenario {
        let mut scenario = self.prefix();
        let mut sends = self.trial.plan.ops[..=self.divergence.seen_at].iter().filter_map(Op::send);
        let is_main_busy = sends
            .rfind(|send| send.client == MAIN_CLIENT)
            .is_some_and(|send| send.may_block || send.in_transaction);
        let client = if is_main_busy { "observer".into() } else { MAIN };
        let read = self.view().and(self.op(self.divergence.answered).send());
        scenario.steps.extend(read.map(|read| Step::Run(Run { client, ..read.run.clone() })));
        scenario
    }

    /// The same, ending with the step at fault: the one that leaves wrong state, or the faulty read.
    pub fn ending_at_fault(&self) -> Scenario {
        if self.shows_state() { self.prefix() } else { self.written_out() }
    }
}
