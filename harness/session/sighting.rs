//! One divergence in one trial.

use std::sync::Arc;

use streamcheck_model::{Bug, Situations};

use super::probe::Trial;
use crate::judge::{Divergence, Kind, Verdict};
use crate::plan::{MAIN_CLIENT, Op, Plan};
use crate::scenario::{MAIN, Run, Scenario, Step};
use crate::triage::{Class, Fault, Lead};

#[derive(Clone)]
pub struct Sighting {
    pub trial: Arc<Trial>,
    pub bug: Option<Bug>,
    pub divergence: Divergence,
    pub verdict: Arc<Verdict>,
    /// What the step at fault met that the fault turns out not to need.
    pub incidental: Situations,
    /// How long it took to get here from the first sighting.
    pub effort: std::time::Duration,
}

impl Sighting {
    pub fn new(trial: &Arc<Trial>, lead: Lead) -> Sighting {
        Sighting {
            trial: trial.clone(),
            bug: lead.bug,
            divergence: lead.divergence,
            verdict: lead.verdict,
            incidental: Situations::empty(),
            effort: Default::default(),
        }
    }

    /// Of a divergence that is not an upstream bug.
    pub fn of(trial: &Arc<Trial>, divergence: &Divergence, verdict: &Arc<Verdict>) -> Sighting {
        Sighting::new(
            trial,
            Lead { bug: None, divergence: divergence.clone(), verdict: verdict.clone() },
        )
    }

    fn plan(&self) -> &Plan {
        &self.trial.plan
    }

    /// The index of the step at or after which it shows.
    pub fn step(&self) -> usize {
        let late = self.trial.history.late(self.divergence.sent).map_or(0, |late| late.after_op);
        self.plan().ops[self.divergence.op.max(late)].step
    }

    pub fn culprit(&self) -> &Op {
        &self.plan().ops[self.divergence.culprit(self.plan())]
    }

    /// What the step at fault met.
    pub fn met(&self) -> Situations {
        self.verdict
            .situations
            .get(self.divergence.culprit(self.plan()))
            .copied()
            .unwrap_or_default()
            - self.incidental
    }

    pub fn class(&self) -> Class {
        self.divergence.class(self.plan())
    }

    /// The read that shows it, if the scenario does not have that as a step.
    pub fn exposing_read(&self) -> Option<&Run> {
        let op = &self.plan().ops[self.divergence.sent];
        op.send().filter(|_| op.is_read_back()).map(|send| &send.run)
    }

    pub fn shows_state(&self) -> bool {
        self.divergence.shows_state(self.plan())
    }

    /// Whether both show the same bug, or go wrong at a step of the same kind.
    pub fn is_akin_to(&self, other: &Sighting) -> bool {
        self.bug.is_some()
            || self.divergence.symptom == other.divergence.symptom
            || (self.culprit().actor() == other.culprit().actor() && self.step() == other.step())
            || (other.shows_state() && self.shows_state())
    }

    /// Whether a slow machine could have caused it.
    pub fn depends_on_timing(&self) -> bool {
        let symptom = &self.divergence.symptom;
        self.plan().has_waits() || symptom.is_about_time() || symptom.kind == Kind::Hang
    }

    /// The steps as far as it shows.
    pub fn prefix(&self) -> Scenario {
        self.trial.scenario.with_steps(self.trial.scenario.steps[..=self.step()].to_vec())
    }

    /// The same, ending with the read that exposes it.
    pub fn written_out(&self) -> Scenario {
        let mut scenario = self.prefix();
        let mut sends = self.plan().ops[..=self.divergence.op].iter().filter_map(Op::send);
        let is_main_busy = sends
            .rfind(|send| send.client == MAIN_CLIENT)
            .is_some_and(|send| send.may_block || send.in_transaction);
        let client = if is_main_busy { "observer".into() } else { MAIN };
        scenario
            .steps
            .extend(self.exposing_read().map(|read| Step::Run(Run { client, ..read.clone() })));
        scenario
    }

    /// The same, ending with the step at fault: the one that leaves wrong state, or the faulty read.
    pub fn ending_at_fault(&self) -> Scenario {
        if self.shows_state() { self.prefix() } else { self.written_out() }
    }

    /// The fault behind it, with whatever else the same step does to the state and no other explains.
    pub fn fault(&self, others: &[Fault]) -> Fault {
        let (plan, verdict) = (self.plan(), &*self.verdict);
        let of_step = verdict
            .divergences
            .iter()
            .filter(|other| plan.ops[other.op].step == self.step() && other.shows_state(plan));
        let aftermath = of_step
            .filter(|other| !others.iter().any(|fault| fault.explains(other, plan, verdict)));
        let fault = Fault::behind(
            &self.divergence,
            plan,
            self.met(),
            aftermath.map(|other| other.symptom.clone()).collect(),
        );
        Fault { name: self.bug.map_or(fault.name, |bug| bug.name().into()), ..fault }
    }
}
