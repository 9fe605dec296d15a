//! Replaying scenario files: each in every protocol, with the state read after every step.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use enumset::EnumSet;
use itertools::Itertools;
use streamcheck_model::Bugs;

use super::condense::condensed;
use super::entries::derive;
use super::session::Session;
use crate::Result;
use crate::generate::BATCH;
use crate::history::Trial;
use crate::investigate::{Control, Found, Inquiry, Lab, Sighting};
use crate::judge::{Divergence, Mismatch, Place, Verdict, broken_pins};
use crate::plan::{Capabilities, Plan, Reads, Unrunnable};
use crate::race::{Arena, Contest, Program, Pursuit};
use crate::report::{Outcome, Replayed, Report, Tally};
use crate::run::{Case, Halt, Halted, Pace};
use crate::scenario::{Mistake, Scenario, ScenarioFile, Step, built_in};
use crate::text::counted;
use crate::triage::Signature;

/// A scenario is not searched for more faults than this.
const MOST_FINDINGS: usize = 12;

/// For a race whose file does not say, or that nobody has asked for by name.
const USUAL_TRIES: u64 = 1000;

type Planned<T> = std::result::Result<T, Unrunnable>;

struct Replay<'s> {
    session: &'s Session,
    lab: Lab<'s>,
    shrink_time: Option<Duration>,
    /// The faults of the known file.
    accepted: Vec<Signature>,
    report: Report,
    tally: Tally,
    /// How many files that were asked for by name could not be run, or not to their end.
    missed: usize,
    /// The harness's own reads of the state were answered in the wrong form.
    has_odd_reads: bool,
}

impl Session {
    /// Runs scenario files, as [`load`](crate::load) and [`built_in`](crate::built_in) give them.
    /// A file that could not be read is reported with the others.
    pub fn replay(&self, files: impl IntoIterator<Item = Result<ScenarioFile>>) -> Result<Report> {
        self.replay_within(files, None)
    }

    /// Like [`Session::replay`], and each finding's scenario is made minimal. No file is changed.
    pub fn shrink(&self, files: impl IntoIterator<Item = Result<ScenarioFile>>) -> Result<Report> {
        self.replay_within(files, Some(Duration::from_secs(120)))
    }

    fn replay_within(
        &self,
        files: impl IntoIterator<Item = Result<ScenarioFile>>,
        shrink_time: Option<Duration>,
    ) -> Result<Report> {
        let (started, lab, report) = (Instant::now(), Lab::new(&self.build)?, self.blank_report());
        let (accepted, tally, missed, has_odd_reads) = Default::default();
        let mut replay = Replay {
            session: self,
            lab,
            shrink_time,
            accepted,
            report,
            tally,
            missed,
            has_odd_reads,
        };
        let mut found = Vec::new();
        if let Err(halt) = replay.run(files.into_iter()) {
            if let Halt::Down(cause, suspects) = &halt {
                found.extend(Found::stayed_down(cause, suspects));
            }
            replay.report.stopped = Some(halt.to_string());
        }
        found.extend(replay.lab.take_incidents().iter().map(Found::of_incident));
        let Replay { mut report, tally, missed, has_odd_reads, .. } = replay;
        report.add_findings(
            self.findings(
                &found.into_iter().map(|found| self.against_baseline(found)).collect_vec(),
            ),
        );
        report.count(&tally, &self.build.capabilities, EnumSet::all());
        report.unmet.extend((missed > 0).then(|| {
            format!("{} could not be run to the end on this server", counted(missed, "file"))
        }));
        report.notes.extend(has_odd_reads.then(|| {
            "Some reads of the state, which the files do not have as steps, were answered in the wrong form; `check` reports those.".into()
        }));
        Ok(Report { seconds: started.elapsed().as_secs_f64(), ..report })
    }

    /// Why this server cannot run a scenario, if it cannot.
    pub fn skip_reason(&self, scenario: &Scenario) -> Option<String> {
        let server = &self.build.capabilities;
        let planned = if scenario.has_race() {
            let is_open =
                Lab::new(&self.build).is_ok_and(|mut lab| Arena::new(&mut lab, 0).is_open());
            race_program(scenario, server, is_open).map(drop)
        } else {
            Plan::new(scenario, server, Reads::AroundLast(None)).map(drop)
        };
        match planned {
            Err(Unrunnable::NotMeant(why) | Unrunnable::Unavailable(why)) => Some(why),
            _ => None,
        }
    }
}

impl Replay<'_> {
    fn run(&mut self, files: impl Iterator<Item = Result<ScenarioFile>>) -> Halted<()> {
        if let Some(baseline) = &self.session.baseline {
            if crate::investigate::unpoisoned(baseline.derived.lock()).is_none() {
                derive(baseline, &mut self.lab)?;
            }
            self.accepted =
                baseline.faults().into_iter().map(|fault| fault.witness.signature).collect();
        }
        for chunk in &files.chunks(BATCH as usize) {
            let chunk: Vec<_> = chunk.map(|file| self.condensed(file)).try_collect()?;
            let is_repeated = |file: &Result<ScenarioFile>| {
                file.as_ref()
                    .is_ok_and(|file| file.scenario.has_race() || file.scenario.tries.is_some())
            };
            let (repeated, others): (Vec<_>, Vec<_>) = chunk.into_iter().partition(is_repeated);
            let planned =
                others.into_iter().filter_map(|file| self.plan(file, plan_case)).collect_vec();
            let (files, cases): (Vec<_>, Vec<_>) =
                planned.into_iter().map(|(file, cases)| ((file, cases.len()), cases)).unzip();
            let (mut cases, mut trials) =
                (cases.into_iter().flatten().peekable(), Vec::new().into_iter());
            for (file, count) in files {
                let (mut found, mut undecided) = (Vec::new(), None);
                for _ in 0..count {
                    if trials.len() == 0 {
                        trials = self
                            .lab
                            .run_all(
                                next_group(&mut cases),
                                Pace::watching(self.lab.capabilities()),
                            )?
                            .into_iter();
                    }
                    undecided = self
                        .examine(&file, trials.next().expect("each case has a trial"), &mut found)?
                        .or(undecided);
                }
                self.conclude(file, &found, undecided);
            }
            for file in repeated.into_iter().flatten() {
                if file.scenario.has_race() { self.race(file)? } else { self.repeat(file)? }
            }
        }
        Ok(())
    }

    fn condensed(&mut self, file: Result<ScenarioFile>) -> Halted<Result<ScenarioFile>> {
        let (Ok(long), Some(_)) = (&file, self.shrink_time) else { return Ok(file) };
        let short = condensed(long.clone(), &mut self.lab, &self.accepted)?;
        if short.scenario.steps.len() < long.scenario.steps.len() {
            self.report.add_note(format!(
                "{} was first cut to the steps that its plainest faults need; without --shrink, all are judged closely.",
                long.name
            ));
        }
        Ok(Ok(short))
    }

    /// Runs a file with no race until a try goes wrong, or it has had its `tries`.
    fn repeat(&mut self, file: ScenarioFile) -> Halted<()> {
        let Some((file, cases)) = self.plan(Ok(file), plan_case) else { return Ok(()) };
        let tries = file.scenario.tries.map_or(1, |tries| tries as usize).max(cases.len());
        let mut cases = cases.iter().cycle().take(tries).cloned().peekable();
        let (mut found, mut undecided) = (Vec::new(), None);
        while cases.peek().is_some() && !found.iter().any(|found| self.session.fails(found)) {
            let pace = Pace::watching(self.lab.capabilities());
            for trial in self.lab.run_all(next_group(&mut cases), pace)? {
                undecided = self.examine(&file, trial, &mut found)?.or(undecided);
            }
        }
        self.conclude(file, &found, undecided);
        Ok(())
    }

    /// Races until a try goes wrong. The protocols share the file's `tries`.
    fn race(&mut self, file: ScenarioFile) -> Halted<()> {
        let is_open = Arena::new(&mut self.lab, 0).is_open();
        let plan =
            |scenario: Scenario, server: &Capabilities| race_program(&scenario, server, is_open);
        let Some((file, programs)) = self.plan(Ok(file), plan) else { return Ok(()) };
        let tries = if is_built_in(&file) { None } else { file.scenario.tries };
        let tries = tries.unwrap_or(USUAL_TRIES).div_ceil(programs.len() as u64);
        let (mut found, mut undecided) = (Vec::new(), None);
        for program in programs {
            let mut arena = Arena::new(&mut self.lab, rand::random());
            let mut contest = Contest::new(program, &arena);
            let mut pursuit = Pursuit {
                arena: &mut arena,
                time: self.shrink_time.map(|time| time / 4),
                lessons: Vec::new(),
            };
            let own = pursuit.replay(&mut contest, tries)?;
            self.tally.races.add(contest.rate.into());
            self.tally.cases += 1;
            self.tally.steps += file.scenario.steps.len() as u64;
            for (scenario, origins) in &contest.lessons {
                let lines = origins.iter().map(|&step| file.line(step)).collect();
                let in_turns = ScenarioFile { scenario: scenario.clone(), lines, ..file.clone() };
                let pace = Pace::watching(self.lab.capabilities());
                if let Some(trial) =
                    self.lab.run_one(scenario, Reads::thorough(scenario.steps.len()), pace)?
                {
                    self.examine(&in_turns, trial, &mut found)?;
                }
            }
            undecided = contest.why_undecided(!found.is_empty()).or(undecided);
            if let Some(mut own) = own {
                let race =
                    file.scenario.steps.iter().position(|step| matches!(step, Step::Race(_)));
                own.finding.source = Some((file.name.clone(), file.line(race.unwrap_or(0))));
                found.push(self.session.against_baseline(own));
                undecided = None;
                break;
            }
        }
        self.conclude(file, &found, undecided);
        Ok(())
    }

    /// A case for each protocol. A file that has none gets its line in the report.
    fn plan<T>(
        &mut self,
        file: Result<ScenarioFile>,
        plan: impl Fn(Scenario, &Capabilities) -> Planned<T>,
    ) -> Option<(ScenarioFile, Vec<T>)> {
        let invalid = |error: crate::Error| (error.to_string(), Outcome::Invalid, String::new());
        let planned = file.map_err(invalid).and_then(|file| {
            let server = self.lab.capabilities();
            let protocols =
                file.scenario.protocol.map_or(server.protocols.clone(), |only| vec![only]);
            let cases = protocols.into_iter().map(|protocol| {
                plan(Scenario { protocol: Some(protocol), ..file.scenario.clone() }, server)
            });
            match cases.try_collect() {
                Ok(cases) => Ok((file, cases)),
                Err(Unrunnable::Senseless(step, why)) => {
                    Err(invalid(Mistake::at(file.line(step), why).in_file(&file.name)))
                }
                Err(why) => {
                    self.missed += usize::from(
                        matches!(why, Unrunnable::Unavailable(_)) && !is_built_in(&file),
                    );
                    Err((file.name, Outcome::Skipped, why.to_string()))
                }
            }
        });
        let note = |(name, outcome, detail)| {
            self.report.scenarios.push(Replayed { name, outcome, detail, findings: Vec::new() })
        };
        let (file, cases) = planned.map_err(note).ok()?;
        if file.passed_over > 0 {
            self.report.add_note(format!(
                "{}: passed over {} that concern no stream.",
                file.name,
                counted(file.passed_over, "command")
            ));
        }
        Some((file, cases))
    }

    /// Adds each fault that a trial shows, and tells why it could not be judged to its end, if it could not.
    fn examine(
        &mut self,
        file: &ScenarioFile,
        mut trial: Arc<Trial>,
        found: &mut Vec<Found>,
    ) -> Halted<Option<&'static str>> {
        let mut verdict = self.judge(&trial);
        if Sighting::news(&trial, &verdict, &[])
            .iter()
            .take(MOST_FINDINGS)
            .any(Sighting::may_be_lateness)
        {
            // Lateness can spoil any later value, but neither the form of a reply nor a connection.
            let (mut proofs, mut is_in_doubt) = (Sighting::news(&trial, &verdict, &[]), false);
            proofs.retain(|one| {
                let is_late = one.may_be_lateness();
                is_in_doubt |= is_late;
                let Divergence { mismatch, place, .. } = &one.divergence;
                !is_in_doubt || (!is_late && (mismatch.is_of_form() || *place == Place::Connection))
            });
            self.look_into(file, proofs, found)?;
            let pace = Pace::leisurely(self.lab.capabilities());
            trial = self.lab.run_one(&trial.scenario, trial.plan.reads, pace)?.unwrap_or(trial);
            verdict = self.judge(&trial);
        }
        self.tally.add(&trial.plan, &verdict);
        let pins = broken_pins(&trial, &verdict)
            .into_iter()
            .map(|pin| Sighting::new(&trial, &verdict, &pin));
        self.look_into(
            file,
            Sighting::news(&trial, &verdict, &[]).into_iter().chain(pins).collect(),
            found,
        )?;
        if trial.plan.reads != Reads::Dense
            && trial.plan.ops.iter().any(|op| op.is_step && !op.pins_blame)
        {
            self.report.add_note(format!(
                "{} is so long that its state was not read after every step.",
                file.name
            ));
        }
        Ok(verdict.undecided)
    }

    fn judge(&mut self, trial: &Trial) -> Verdict {
        let verdict = self.lab.judge(trial, &self.accepted, Bugs::all());
        self.lab.assumed = verdict.bugs;
        verdict
    }

    fn look_into(
        &mut self,
        file: &ScenarioFile,
        sightings: Vec<Sighting>,
        found: &mut Vec<Found>,
    ) -> Halted<()> {
        for sighting in sightings {
            let seen = found.iter().map(|found| found.witness.signature.clone()).collect_vec();
            // The form of a reply that the scenario did not ask for is none of its business.
            if sighting.view().is_some() && sighting.divergence.mismatch.is_of_form() {
                self.has_odd_reads = true;
                continue;
            }
            if sighting.is_known(&seen)
                || found.iter().filter(|found| self.session.fails(found)).count() == MOST_FINDINGS
            {
                continue;
            }
            let accepted =
                self.accepted.iter().find(|own| sighting.is_known(std::slice::from_ref(own)));
            let shrink_time = if sighting.divergence.mismatch == Mismatch::Unexpected {
                None
            } else {
                self.shrink_time
            };
            let mut inquiry =
                Inquiry { lab: &mut self.lab, known: &seen, control: Control::None, shrink_time };
            let own = match accepted {
                Some(signature) => Some(Found::new(&sighting, signature.clone())),
                None if shrink_time.is_some() => inquiry.pursue(&sighting, &mut None)?,
                None => inquiry.examine(&sighting)?,
            };
            found.extend(own.map(|mut own| {
                own.finding.source = Some((file.name.clone(), file.line(sighting.step())));
                self.session.against_baseline(own)
            }));
        }
        Ok(())
    }

    fn conclude(&mut self, file: ScenarioFile, found: &[Found], undecided: Option<&str>) {
        let findings = self.session.findings(found);
        let (outcome, detail) = match (findings.iter().any(|finding| finding.fails), undecided) {
            (true, _) => (Outcome::Failed, String::new()),
            (false, Some(why)) => {
                (Outcome::Skipped, format!("it could not be judged to the end: {why}"))
            }
            (false, None) if findings.is_empty() => (Outcome::Passed, String::new()),
            (false, None) => (Outcome::Known, String::new()),
        };
        self.missed += usize::from(outcome == Outcome::Skipped && !is_built_in(&file));
        let names = findings.iter().map(|finding| finding.name.clone()).sorted().dedup().collect();
        self.report.scenarios.push(Replayed { name: file.name, outcome, detail, findings: names });
        self.report.add_findings(findings);
    }
}

fn plan_case(scenario: Scenario, server: &Capabilities) -> Planned<Case> {
    Plan::new(&scenario, server, Reads::thorough(scenario.steps.len())).map(|plan| (scenario, plan))
}

fn race_program(scenario: &Scenario, server: &Capabilities, is_open: bool) -> Planned<Program> {
    let program = Program::new(scenario, server)?;
    let lack = || Unrunnable::Unavailable("a race needs a backend with `Backend::share`".into());
    is_open.then_some(program).ok_or_else(lack)
}

/// Nobody has asked for one of these by name, so a server that cannot run it is not at a loss.
fn is_built_in(file: &ScenarioFile) -> bool {
    static ALL: LazyLock<Vec<ScenarioFile>> =
        LazyLock::new(|| built_in().into_iter().flatten().collect());
    ALL.iter().any(|own| own.name == file.name && own.scenario == file.scenario)
}

/// As many cases as can run side by side without their replies taking much memory.
fn next_group(cases: &mut std::iter::Peekable<impl Iterator<Item = Case>>) -> Vec<Case> {
    const MOST_OPS: usize = 20_000;
    let mut ops = 0;
    let group = std::iter::from_fn(|| {
        let case = cases.next_if(|(_, plan)| ops == 0 || ops + plan.ops.len() <= MOST_OPS)?;
        ops += case.1.ops.len();
        Some(case)
    });
    group.take(4 * BATCH as usize).collect()
}
