//! Replaying scenario files: each in every protocol, with the state read after every step.

use std::sync::Arc;
use std::time::Instant;

use enumset::EnumSet;
use itertools::Itertools;
use streamcheck_model::Bugs;

use super::Session;
use super::probe::{Halted, Probe, Trial};
use super::sighting::Sighting;
use super::write_up::last_words;
use crate::Result;
use crate::generate::BATCH;
use crate::plan::{Obstacle, Plan, Reads};
use crate::report::{Finding, Outcome, Replayed, Report, Tally};
use crate::run::{Case, Halt, Pace};
use crate::scenario::{Mistake, Scenario, ScenarioFile};
use crate::triage::Class;

/// A scenario is not searched for more faults than this.
const MOST_FINDINGS: usize = 12;

impl Session {
    /// Runs scenario files, as [`load`](crate::load) and [`built_in`](crate::built_in) give them.
    /// A file that could not be read is reported with the others.
    pub fn replay(&self, files: impl IntoIterator<Item = Result<ScenarioFile>>) -> Result<Report> {
        let (started, mut probe) = (Instant::now(), Probe::new(self)?);
        let (mut report, mut tally) = (self.blank_report(), Tally::default());
        for chunk in &files.into_iter().chunks(BATCH as usize) {
            let (mut files, mut cases) = (Vec::new(), Vec::new());
            for file in chunk {
                match file
                    .map_err(|error| (error.to_string(), Outcome::Invalid, String::new()))
                    .and_then(|file| self.plans(file))
                {
                    Ok((file, own)) => {
                        files.push((file, own.len()));
                        cases.extend(own);
                    }
                    Err((name, outcome, detail)) => report.scenarios.push(Replayed {
                        name,
                        outcome,
                        detail,
                        findings: Vec::new(),
                    }),
                }
            }
            if let Err(halt) = probe.replay(files, cases, &mut report, &mut tally) {
                if let Halt::Down(cause, suspects) = &halt {
                    report.add_findings(last_words("server-stayed-down".into(), cause, suspects));
                }
                report.stopped = Some(halt.to_string());
                break;
            }
        }
        report.count(&tally, &self.survey.capabilities, EnumSet::all());
        Ok(Report { seconds: started.elapsed().as_secs_f64(), ..report })
    }

    /// Why this server cannot run a scenario, if it cannot.
    pub fn skip_reason(&self, scenario: &Scenario) -> Option<String> {
        match Plan::new(scenario, &self.survey.capabilities, Reads::AroundLast(None)) {
            Err(Obstacle::Unavailable(why)) => Some(why),
            _ => None,
        }
    }

    /// A plan for each protocol, or else the file's line in the report.
    fn plans(
        &self,
        file: ScenarioFile,
    ) -> std::result::Result<(ScenarioFile, Vec<Case>), (String, Outcome, String)> {
        let server = &self.survey.capabilities;
        let protocols = file.scenario.protocol.map_or(server.protocols.clone(), |only| vec![only]);
        let cases = protocols.into_iter().map(|protocol| {
            let scenario = Scenario { protocol: Some(protocol), ..file.scenario.clone() };
            Plan::new(&scenario, server, Reads::thorough(scenario.steps.len()))
                .map(|plan| (scenario, plan))
        });
        match cases.try_collect() {
            Ok(cases) => Ok((file, cases)),
            Err(Obstacle::Unavailable(why)) => Err((file.name, Outcome::Skipped, why)),
            Err(Obstacle::Senseless(step, why)) => Err((
                Mistake::at(file.line(step), why).in_file(&file.name).to_string(),
                Outcome::Invalid,
                String::new(),
            )),
        }
    }
}

impl Probe<'_> {
    fn replay(
        &mut self,
        files: Vec<(ScenarioFile, usize)>,
        cases: Vec<Case>,
        report: &mut Report,
        tally: &mut Tally,
    ) -> Halted<()> {
        let (mut cases, mut trials) = (cases.into_iter().peekable(), Vec::new().into_iter());
        for (file, count) in files {
            let (mut findings, mut undecided) = (Vec::new(), None);
            for _ in 0..count {
                if trials.len() == 0 {
                    trials = self
                        .run_all(next_group(&mut cases), Pace::replaying(self.server()))?
                        .into_iter();
                }
                let trial = trials.next().expect("each case has a trial");
                let mut own = Tally::default();
                let mut reading = self.read_through(&trial, &mut own);
                if reading
                    .0
                    .iter()
                    .any(|(sighting, finding)| finding.fails && sighting.depends_on_timing())
                {
                    let again = self.run(
                        vec![(trial.scenario.clone(), trial.plan.clone())],
                        Pace::confirming(self.server()),
                    )?;
                    own = Tally::default();
                    reading = self.read_through(&again[0], &mut own);
                }
                tally.merge(&own);
                undecided = undecided.or(reading.1);
                findings.extend(reading.0.into_iter().map(|(sighting, finding)| Finding {
                    source: Some((file.name.clone(), file.line(sighting.step()))),
                    ..finding
                }));
            }
            let (outcome, detail) = match (findings.iter().any(|finding| finding.fails), undecided)
            {
                (true, _) => (Outcome::Failed, String::new()),
                (false, Some(why)) => {
                    (Outcome::Skipped, format!("it could not be judged to the end: {why}"))
                }
                (false, None) if findings.is_empty() => (Outcome::Passed, String::new()),
                (false, None) => (Outcome::Known, String::new()),
            };
            let names = findings.iter().map(|finding| finding.name.clone()).unique().collect();
            report.scenarios.push(Replayed { name: file.name, outcome, detail, findings: names });
            report.add_findings(findings);
        }
        Ok(())
    }

    /// Every fault in a trial, as far as the first that spoils the state, and why it could not be
    /// judged to its end, if it could not.
    fn read_through(
        &mut self,
        trial: &Arc<Trial>,
        tally: &mut Tally,
    ) -> (Vec<(Sighting, Finding)>, Option<&'static str>) {
        let (known, mut found) = (self.faults.clone(), Vec::new());
        let assessment = loop {
            let mut assessment = self.assess(trial, Bugs::all());
            let sightings = assessment.leads.drain(..).map(|lead| Sighting::new(trial, lead));
            let (bugs, news): (Vec<_>, Vec<_>) =
                sightings.partition(|sighting| sighting.bug.is_some());
            let is_last = news.is_empty()
                || self.faults.len() - known.len() == 4 * MOST_FINDINGS
                || found.len() == MOST_FINDINGS;
            for sighting in news.into_iter().chain(bugs.into_iter().filter(|_| is_last)) {
                let fault = sighting.fault(&self.faults);
                // The shape of a reply that the scenario did not ask for is none of its business.
                if sighting.exposing_read().is_none() || fault.class <= Class::State {
                    found.push((sighting.clone(), self.finding(&sighting, &fault)));
                }
                if !is_last {
                    self.learn(fault);
                }
            }
            if is_last {
                break assessment;
            }
        };
        // A fault that a read of the state was first to show may be in a step's own reply too.
        for fault in &self.faults[known.len()..] {
            let mut in_steps =
                assessment.verdict.divergences.iter().filter(|one| {
                    trial.plan.ops[one.sent].is_step && one.op < assessment.judged_ops
                });
            if found.iter().all(|(_, finding)| finding.name != fault.name)
                && let Some(divergence) =
                    in_steps.find(|one| fault.explains(one, &trial.plan, &assessment.verdict))
            {
                let sighting = Sighting::of(trial, divergence, &assessment.verdict);
                found.push((sighting.clone(), self.finding(&sighting, fault)));
            }
        }
        tally.add(&trial.plan, &assessment);
        let accepted = self.known_findings(trial, &assessment, |name| {
            known.iter().any(|fault| fault.name == name)
        });
        found.extend(accepted.into_iter().filter(|(sighting, finding)| {
            sighting.exposing_read().is_none() || finding.class <= Class::State
        }));
        (self.faults, self.assumed) = (known, assessment.bugs);
        let is_cut_short = found.is_empty() && assessment.judged_ops < trial.plan.ops.len();
        (
            found,
            assessment
                .verdict
                .undecided
                .or(is_cut_short.then_some("the server's state could not be read")),
        )
    }
}

/// As many cases as can run side by side without their replies taking much memory.
fn next_group(cases: &mut std::iter::Peekable<impl Iterator<Item = Case>>) -> Vec<Case> {
    const MOST_OPS: usize = 20_000;
    let mut ops = 0;
    Vec::from_iter(std::iter::from_fn(|| {
        let case = cases.next_if(|(_, plan)| ops == 0 || ops + plan.ops.len() <= MOST_OPS)?;
        ops += case.1.ops.len();
        Some(case)
    }))
}
