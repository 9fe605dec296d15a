//! Known divergences in a check: which are still there, which are fixed, and writing them down.

use std::sync::Arc;

use itertools::Itertools;
use streamcheck_model::{Bug, Bugs};

use super::Session;
use super::job::Job;
use super::probe::{Halted, Probe, Trial};
use super::sighting::Sighting;
use crate::Result;
use crate::judge::{Divergence, judge};
use crate::plan::{Plan, Reads};
use crate::report::{Finding, Report};
use crate::run::Pace;
use crate::triage::{Assessment, Fault, KnownEntry};

impl Session {
    pub(super) fn known_entries(&self) -> impl Iterator<Item = &KnownEntry> {
        self.known.iter().flat_map(|file| &file.entries)
    }

    pub(super) fn update_baseline(&self, report: &mut Report, faults: &[Fault]) -> Result<()> {
        let Some(file) =
            self.known.as_ref().filter(|_| self.options.update_known && report.steps > 0)
        else {
            return Ok(());
        };
        let mut new = Vec::new();
        for finding in report
            .findings
            .iter_mut()
            .filter(|finding| finding.reason.is_none() && (finding.fails || !finding.known))
        {
            let reason = format!("Not reviewed yet. {}.", finding.summary);
            let faults =
                faults.iter().filter(|fault| fault.name == finding.name).cloned().collect();
            new.push(KnownEntry {
                name: finding.name.clone(),
                reason: reason.clone(),
                faults,
                scenario: finding.yaml.parse().ok().filter(|_| !finding.intermittent),
            });
            (finding.known, finding.fails, finding.reason) = (true, false, Some(reason));
        }
        file.update(&report.fixed, &new)?;
        report.notes.push(format!(
            "{}: {} added, {} removed as fixed.",
            file.name(),
            new.len(),
            report.fixed.len()
        ));
        report.fixed.clear();
        Ok(())
    }
}

impl Probe<'_> {
    /// Where a known divergence shows in its own scenario, even if another would explain it too.
    fn still_showing(
        &self,
        entry: &KnownEntry,
        trial: &Arc<Trial>,
        assessment: &Assessment,
    ) -> Option<(Sighting, Fault)> {
        let Ok(bug) = entry.name.parse::<Bug>() else {
            let mut pairs =
                assessment.verdict.divergences.iter().rev().cartesian_product(&entry.faults);
            let (divergence, fault) = pairs.find(|(divergence, fault)| {
                fault.explains(divergence, &trial.plan, &assessment.verdict)
            })?;
            return Some((Sighting::of(trial, divergence, &assessment.verdict), fault.clone()));
        };
        let [with, without] = [assessment.bugs | bug, assessment.bugs - bug]
            .map(|bugs| Arc::new(judge(self.server(), &trial.plan, &trial.history, bugs)));
        let is_its_doing = |one: &&Divergence| {
            with.divergences
                .iter()
                .all(|other| (other.op, &other.symptom) != (one.op, &one.symptom))
        };
        let predicted = without.divergences.iter().find(is_its_doing).map(|divergence| Sighting {
            bug: Some(bug),
            ..Sighting::of(trial, divergence, &without)
        });
        predicted
            .or_else(|| self.sighting(trial, Some(bug)))
            .map(|sighting| (sighting.clone(), sighting.fault(&[])))
    }

    /// The findings for the faults that a trial shows again, as far as they are `wanted`.
    pub fn known_findings(
        &self,
        trial: &Arc<Trial>,
        assessment: &Assessment,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<(Sighting, Finding)> {
        let seen = assessment.seen.iter().filter(|(fault, _)| wanted(&self.faults[*fault].name));
        let findings = seen.map(|(fault, divergence)| {
            let sighting = Sighting::of(trial, divergence, &assessment.verdict);
            let finding = self.finding(&sighting, &self.faults[*fault]);
            (sighting, finding)
        });
        findings.collect()
    }
}

impl Job<'_> {
    /// Replays each known divergence's scenario, to see whether the fault is still there.
    pub fn review_baseline(&mut self) -> Halted<()> {
        let server = self.probe.server();
        let planned = self.probe.session.known_entries().filter_map(|entry| {
            let scenario = entry.scenario.clone()?;
            let plan = Plan::new(&scenario, server, Reads::thorough(scenario.steps.len())).ok()?;
            Some((entry, (scenario, plan)))
        });
        let (entries, cases): (Vec<&KnownEntry>, Vec<_>) = planned.unzip();
        let trials = self.probe.run_all(cases, Pace::replaying(server))?;
        for (entry, trial) in entries.into_iter().zip(trials) {
            let assessment = self.probe.assess(&trial, Bugs::empty());
            let found = self.probe.still_showing(entry, &trial, &assessment);
            let mut ledger = self.check.ledger();
            match found {
                Some((sighting, fault)) => {
                    ledger.add_finding(self.probe.finding(&sighting, &fault));
                    ledger.bugs_seen.extend(sighting.bug);
                    ledger.hazards |= trial.plan.hazards;
                }
                None if !ledger.findings.contains_key(&entry.name)
                    && assessment.leads.is_empty()
                    && assessment.judged_ops == trial.plan.ops.len() =>
                {
                    ledger.fixed.extend([entry.name.clone()])
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Reports a known divergence that its own scenario did not show, the first time that a case does.
    pub fn note_known(&self, trial: &Arc<Trial>, assessment: &Assessment) {
        let is_unreported = |name: &str| {
            let ledger = self.check.ledger();
            !ledger.findings.contains_key(name) && !ledger.intermittent.contains_key(name)
        };
        for (_, finding) in self.probe.known_findings(trial, assessment, is_unreported) {
            self.check.ledger().add_finding(finding);
        }
    }
}
