//! Trying each command and option once, so that what the server lacks is one finding each.

use std::sync::Arc;

use itertools::{Itertools, iproduct};
use streamcheck_model::Bugs;

use super::job::Job;
use super::leads::Purpose;
use crate::generate::{cut_short, tour};
use crate::history::Trial;
use crate::investigate::{Found, Sighting};
use crate::judge::{Mismatch, Place, judge};
use crate::plan::{Reads, Trigger};
use crate::run::{Halted, Pace};
use crate::scenario::{Scenario, built_in};
use crate::triage::{Class, Signature};

impl Job<'_> {
    pub fn tour(&mut self) -> Halted<()> {
        let (server, pace) = (self.lab.capabilities(), Pace::searching(self.lab.capabilities()));
        let (stops, reads) =
            (tour(&server.profile), if server.full_info { Reads::Sparse } else { Reads::CLOSE });
        let trials = self.lab.run_each(stops.iter().map(|stop| (&stop.scenario, reads)), pace)?;
        for (stop, trial) in stops.iter().zip(&trials) {
            let known = self.campaign.ledger().known(Purpose::Fault);
            if trial.as_ref().and_then(refusal_in).is_some_and(|refusal| !refusal.is_known(&known))
            {
                self.note_if_missing(stop.feature, trial.as_deref())?;
            }
        }
        self.examine(trials.into_iter().flatten().collect(), false)
    }

    /// A feature is missing if it is refused each time. Under a gate, the comparison says whether that is new.
    fn note_if_missing(&mut self, feature: Trigger, first: Option<&Trial>) -> Halted<()> {
        let Some(Trial { scenario, plan, .. }) = first else { return Ok(()) };
        let pace = Pace::searching(self.lab.capabilities());
        if let Some(base) = &mut self.base
            && base.lab.run_one(scenario, plan.reads, pace)?.as_ref().and_then(refusal_in).is_none()
        {
            return Ok(());
        }
        if let Some(refusal) =
            self.lab.run_one(scenario, plan.reads, pace)?.as_ref().and_then(refusal_in)
        {
            let signature = Signature {
                bug: None,
                trigger: feature,
                error: None,
                place: Place::Reply(String::new()),
                mismatch: Mismatch::Unsupported,
            };
            self.campaign.record(Purpose::Fault, Found::new(&refusal, signature));
        }
        Ok(())
    }

    /// What a replay of the built-in scenarios and of these would show is to be known too.
    pub fn try_files(&mut self, own: &[Scenario]) -> Halted<()> {
        let scenarios =
            built_in().into_iter().flatten().map(|file| file.scenario).chain(own.iter().cloned());
        let scenarios = scenarios.filter(|scenario| !scenario.has_race()).collect_vec();
        let cases = iproduct!(&self.lab.capabilities().protocols, &scenarios).filter_map(
            |(&protocol, own)| {
                let scenario = Scenario {
                    protocol: Some(protocol),
                    profiles: own.profiles.clone(),
                    ..own.without_pins()
                };
                let is_meant = own.protocol.is_none_or(|only| only == protocol);
                is_meant.then(|| self.lab.case(scenario, Reads::thorough(own.steps.len())))?
            },
        );
        self.try_out(cases.collect())
    }

    /// A command that ends too soon is where a server reads past its arguments.
    pub fn tour_cut_short(&mut self) -> Halted<()> {
        let detours = self.campaign.ledger().detours.clone();
        let cases = cut_short(&self.lab.capabilities().profile)
            .into_iter()
            .filter_map(|scenario| self.lab.case(scenario, Reads::AroundLast(None)));
        let is_barred =
            |act| detours.iter().any(|detour| detour.percent_ahead == 0 && detour.avoids(&act));
        let cases =
            cases.filter(|(_, plan)| !plan.ops.iter().any(|op| is_barred(op.act))).collect_vec();
        self.try_out(cases)
    }
}

/// Where the last step of a stop is refused, and no earlier one is.
fn refusal_in(trial: &Arc<Trial>) -> Option<Sighting> {
    let (plan, verdict) = (&trial.plan, judge(trial, Bugs::empty()));
    let mut of_steps = verdict.divergences.iter().filter(|one| plan.ops[one.answered].is_step);
    let refusal = of_steps.find(|one| {
        matches!(one.mismatch, Mismatch::Refused(_)) || one.class(plan) == Class::Unsupported
    })?;
    (plan.ops.iter().rposition(|op| op.is_step) == Some(refusal.answered))
        .then(|| Sighting::new(trial, &verdict, refusal))
}
