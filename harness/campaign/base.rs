//! The gate against a running old build: each case is put to it too, and the two are compared.

use std::sync::Arc;
use std::time::Duration;

use streamcheck_model::{Bugs, Protocol};

use super::leads::Purpose;
use super::ledger::Way;
use super::shared::Campaign;
use crate::Result;
use crate::history::Trial;
use crate::investigate::{Build, Found, Lab, Sighting};
use crate::judge::{Verdict, judge};
use crate::run::{Halt, Halted, Pace};
use crate::scenario::{Scenario, Step};
use crate::triage::{Change, Marks, Signature};

pub struct Comparison<'a> {
    pub lab: Lab<'a>,
    pub spent_on_inherited: Duration,
}

impl<'a> Comparison<'a> {
    pub fn new(base: &'a Build) -> Result<Comparison<'a>> {
        Ok(Comparison { lab: Lab::new(base)?, spent_on_inherited: Duration::ZERO })
    }

    /// Leaves a lead for each way in which the builds differ, and tells for each trial whether all
    /// that it does wrong is inherited.
    pub fn compare(
        &mut self,
        campaign: &Campaign,
        trials: &[Arc<Trial>],
        verdicts: &[Verdict],
    ) -> Halted<Vec<bool>> {
        let scenarios = trials.iter().map(|trial| (&trial.scenario, trial.plan.reads));
        let olds = self.lab.run_each(scenarios, Pace::searching(self.lab.capabilities())).map_err(
            |halt| match halt {
                Halt::Down(cause, _) => Halt::Refused(crate::Error::Inconclusive(format!(
                    "--base went down and stayed down: {cause}"
                ))),
                halt => halt,
            },
        )?;
        let compared = trials.iter().zip(verdicts).zip(olds).map(|((new, verdict), old)| {
            let Some(old) = old else { return false };
            let (old_marks, old_verdict) = Marks::of(&old);
            if old_marks.marks.is_empty()
                && verdict.divergences.is_empty()
                && (verdict.bugs & verdict.bugs_met_by(usize::MAX)) == Bugs::empty()
            {
                return true;
            }
            let (new_marks, new_verdict) = Marks::of(new);
            // The upstream bugs are in both builds, and excuse nothing else.
            let own_faults = judge(&old, verdict.bugs).divergences;
            let shown = own_faults.iter().map(|one| way_of(&Signature::of_one_off(one, &old.plan)));
            campaign.ledger().shown_by_base.extend(shown);
            let shifts = new_marks.shifts_from(&old_marks);
            for shift in &shifts {
                let sighting =
                    Sighting::new(new, &new_verdict, &new_verdict.divergences[shift.index]);
                campaign.add_lead(
                    Purpose::Base(shift.change),
                    Sighting { is_worse: shift.is_worse, ..sighting },
                );
            }
            for fix in old_marks
                .shifts_from(&new_marks)
                .iter()
                .filter(|shift| shift.change == Change::Regression)
            {
                campaign.add_lead(
                    Purpose::Fix,
                    Sighting::new(&old, &old_verdict, &old_verdict.divergences[fix.index]),
                );
            }
            shifts.is_empty()
        });
        Ok(compared.collect())
    }

    pub fn note_incidents(&mut self, campaign: &Campaign) {
        let signatures = self
            .lab
            .take_incidents()
            .into_iter()
            .map(|incident| Found::of_incident(&incident).witness.signature);
        campaign.ledger().shown_by_base.extend(signatures.map(|signature| way_of(&signature)));
    }
}

/// What there is to go by for a fault that does not repeat.
pub fn way_of(signature: &Signature) -> Way {
    (signature.trigger.actor, signature.place.clone(), signature.mismatch.clone())
}

/// Cases ask only for what both builds have, so what the new one has lost would go unseen.
pub fn lost_features(new: &Build, old: &Build) -> Vec<Found> {
    let (new, old) = (&new.capabilities, &old.capabilities);
    let plain: Scenario = "steps: [XADD s 1-0 f v]".parse().unwrap_or_default();
    let protocols = old.protocols.iter().filter(|protocol| !new.protocols.contains(protocol));
    let protocols = protocols.map(|&protocol: &Protocol| {
        Found::lost_feature(
            &format!("RESP{}", protocol as u8),
            Scenario { protocol: Some(protocol), ..plain.clone() },
        )
    });
    // How a server is reached decides what can be done to it.
    let is_reached_alike = (new.is_borrowed, new.in_process, new.is_genuine)
        == (old.is_borrowed, old.in_process, old.is_genuine);
    let lost = if is_reached_alike { old.recoveries - new.recoveries } else { Default::default() };
    let recoveries = lost.iter().map(|kind| {
        let steps = [plain.steps.clone(), vec![Step::Recover(kind)]].concat();
        Found::lost_feature(&Step::Recover(kind).to_string(), plain.with_steps(steps))
    });
    let lost = if is_reached_alike { old.areas - new.areas } else { Default::default() };
    let areas = lost.iter().map(|area| Found::lost_feature(area.describe(), plain.clone()));
    protocols.chain(recoveries).chain(areas).collect()
}
