//! One thread of a check: it runs batches of cases, and follows up what they show.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use streamcheck_model::{Bugs, Situation};

use super::check::Check;
use super::investigate::Conclusion;
use super::ledger::Claim;
use super::probe::{Halted, Probe, Trial};
use super::sighting::Sighting;
use crate::generate::{Generator, tour};
use crate::judge::{Divergence, Kind};
use crate::plan::{Plan, Reads, Trigger};
use crate::report::{Finding, Tally};
use crate::run::{Case, End, Pace};
use crate::scenario::upstream;
use crate::triage::{Class, Fault};

pub struct Job<'a> {
    pub check: &'a Check<'a>,
    pub probe: Probe<'a>,
}

impl<'a> Job<'a> {
    pub fn new(check: &'a Check<'a>, probe: Probe<'a>) -> Job<'a> {
        Job { check, probe }
    }

    /// Tries each command and option once, so that what the server lacks is one finding each.
    pub fn tour(&mut self) -> Halted<()> {
        let server = self.probe.server();
        let stops = tour(&server.profile);
        let planned = stops.iter().filter_map(|stop| {
            Some((
                stop.scenario.clone(),
                Plan::new(&stop.scenario, server, Reads::Sparse(usize::MAX)).ok()?,
            ))
        });
        self.work_through(planned.collect(), |job, trials| {
            for trial in &trials {
                stops
                    .iter()
                    .filter(|stop| stop.scenario == trial.scenario)
                    .for_each(|stop| job.note_if_missing(stop.feature, trial));
            }
            trials
        })
    }

    fn note_if_missing(&mut self, feature: Trigger, trial: &Arc<Trial>) {
        let (plan, verdict) = (&trial.plan, self.probe.assess(trial, Bugs::empty()).verdict);
        let is_refusal = |one: &&Divergence| {
            one.symptom.kind == Kind::Refused || one.class(plan) == Class::Unsupported
        };
        let is_of_last_step =
            |one: &&Divergence| plan.ops.iter().rposition(|op| op.is_step) == Some(one.sent);
        let is_new = |one: &&Divergence| {
            !self.probe.faults.iter().any(|fault| fault.explains(one, plan, &verdict))
        };
        if let Some(refusal) =
            verdict.divergences.iter().find(is_refusal).filter(is_of_last_step).filter(is_new)
        {
            self.record(
                &Sighting::of(trial, refusal, &verdict),
                Fault::unsupported(feature, &refusal.symptom),
            );
        }
    }

    pub fn search(&mut self) -> Halted<()> {
        let (search, server) = (self.check.search, self.probe.server());
        while let Some(numbers) = self.check.next_batch() {
            let (obstacles, hazards) = {
                let ledger = self.check.ledger();
                (ledger.obstacles(), ledger.hazards)
            };
            let generator = Generator {
                seed: search.seed,
                server,
                disruptions: search.faults,
                obstacles: &obstacles,
                hazards,
            };
            self.work_through(
                numbers.into_iter().map(|number| generator.case(number)).collect(),
                Job::count,
            )?;
        }
        Ok(())
    }

    /// Runs cases, and follows up those that `sift` keeps. Those that a crash cut short run again.
    fn work_through(
        &mut self,
        mut cases: Vec<Case>,
        sift: impl Fn(&mut Self, Vec<Arc<Trial>>) -> Vec<Arc<Trial>>,
    ) -> Halted<()> {
        while !cases.is_empty() && !self.check.is_over() {
            self.probe.is_alone = false;
            let trials = self.probe.run(cases, Pace::searching(self.probe.server()))?;
            let has_breaker = trials.iter().any(|trial| trial.history.is_broken());
            let (abandoned, run): (Vec<_>, Vec<_>) = trials
                .into_iter()
                .partition(|trial| has_breaker && matches!(trial.history.end, End::Abandoned));
            let suspicious = sift(self, run);
            self.follow_up(suspicious)?;
            cases = self.worth_another_run(&abandoned);
        }
        Ok(())
    }

    /// The cases that would not merely run into a crash that is known by now.
    fn worth_another_run(&self, abandoned: &[Arc<Trial>]) -> Vec<Case> {
        let ledger = self.check.ledger();
        let barred = Vec::from_iter(
            ledger.obstacles().into_iter().filter(|obstacle| obstacle.percent_ahead == 0),
        );
        let is_clear = |plan: &Plan| {
            plan.hazards.is_disjoint(ledger.hazards)
                && !barred.iter().any(|obstacle| obstacle.trigger.fires_in(plan))
        };
        let clear =
            abandoned.iter().filter(|trial| !self.check.is_out_of_time() && is_clear(&trial.plan));
        clear.map(|trial| (trial.scenario.clone(), trial.plan.clone())).collect()
    }

    /// Takes over what other jobs have learnt, and tells which upstream bugs are still wanted.
    fn catch_up(&mut self) -> Bugs {
        let ledger = self.check.ledger();
        self.probe.faults = ledger.faults.clone();
        !ledger.bugs_seen
    }

    /// Judges and counts the trials, and gives those that show something new.
    fn count(&mut self, mut trials: Vec<Arc<Trial>>) -> Vec<Arc<Trial>> {
        let (wanted, mut tally) = (self.catch_up(), Tally::default());
        trials.retain(|trial| {
            let assessment = self.probe.assess(trial, wanted);
            self.probe.assumed = assessment.bugs;
            tally.add(&trial.plan, &assessment);
            self.note_known(trial, &assessment);
            !assessment.leads.is_empty()
        });
        self.check.ledger().tally.merge(&tally);
        self.check.announce();
        trials
    }

    /// Investigates until the trials show nothing new, or the check is over.
    pub fn follow_up(&mut self, trials: Vec<Arc<Trial>>) -> Halted<()> {
        /// One trial can show several faults, but must not hold up the search.
        const MOST_VISITS: usize = 4;
        let mut queue = VecDeque::from_iter(trials.into_iter().map(|trial| (trial, 0)));
        while let Some((trial, visits)) = queue.pop_front().filter(|_| !self.check.is_over()) {
            let wanted = self.catch_up();
            let leads = self
                .probe
                .assess(&trial, wanted)
                .leads
                .into_iter()
                .map(|lead| Sighting::new(&trial, lead));
            let Some(sighting) =
                leads.filter_map(|sighting| self.unless_postponed(sighting)).last()
            else {
                continue;
            };
            let claim = match sighting.bug {
                _ if self.check.search.fail_fast => Claim::Everything,
                Some(bug) => Claim::Bug(bug),
                None => Claim::Symptom(sighting.divergence.symptom.clone()),
            };
            if !self.check.ledger().claims.insert(claim.clone()) {
                // Another job is on to what may be the same fault.
                std::thread::sleep(Duration::from_millis(2));
                queue.push_back((trial, visits));
                continue;
            }
            let outcome = self.pursue(&sighting);
            self.check.ledger().claims.remove(&claim);
            if outcome? && visits + 1 < MOST_VISITS {
                queue.push_back((trial, visits + 1));
            }
        }
        Ok(())
    }

    /// A bug that fails nothing should not hold up the search for those that do.
    fn unless_postponed(&self, sighting: Sighting) -> Option<Sighting> {
        let session = self.probe.session;
        let Some(bug) = sighting
            .bug
            .filter(|&bug| !session.options.strict && session.profile().bugs().contains(bug))
        else {
            return Some(sighting);
        };
        let mut ledger = self.check.ledger();
        if ledger.bugs_seen.insert(bug) {
            ledger.postponed.push(sighting);
        }
        None
    }

    /// A tolerated bug's own scenario is minimal already, so it is tried before the case is shrunk.
    pub fn write_up_postponed(&mut self) -> Halted<()> {
        let postponed = std::mem::take(&mut self.check.ledger().postponed);
        if self.check.search.fail_fast && self.check.ledger().has_failure() {
            return Ok(());
        }
        for sighting in postponed {
            let pace = Pace::confirming(self.probe.server());
            let stock = match sighting.bug.and_then(upstream) {
                Some(scenario) => {
                    self.probe.look(&scenario.without_pins(), Reads::Dense, pace, sighting.bug)?
                }
                None => None,
            };
            match stock {
                Some(stock) => self.record(&stock, stock.fault(&[])),
                None => drop(self.pursue(&sighting)?),
            }
        }
        Ok(())
    }

    /// Tells whether the sighting was confirmed.
    fn pursue(&mut self, first: &Sighting) -> Halted<bool> {
        let mut so_far = None;
        let outcome = self.probe.investigate(first, self.check.shrink_time(), &mut so_far);
        let confirmed = match &outcome {
            Ok(Conclusion::Confirmed(sighting)) => Some(sighting),
            Ok(Conclusion::Explained) => None,
            Ok(Conclusion::Vanished) => {
                self.record_unconfirmed(first);
                None
            }
            Err(_) => so_far.as_ref(),
        };
        // Another job may have explained it meanwhile.
        self.catch_up();
        if let Some(sighting) = confirmed
            .filter(|sighting| self.probe.sighting(&sighting.trial, sighting.bug).is_some())
        {
            self.record(sighting, sighting.fault(&self.probe.faults));
        }
        outcome.map(|conclusion| matches!(conclusion, Conclusion::Confirmed(_)))
    }

    fn record(&mut self, sighting: &Sighting, fault: Fault) {
        let mut ledger = self.check.ledger();
        let fault = if sighting.bug.is_some() { fault } else { ledger.add_fault(fault) };
        ledger.add_finding(self.probe.finding(sighting, &fault));
        ledger.hazards |= sighting.trial.plan.hazards;
        ledger.bugs_seen.extend(sighting.bug);
        drop(ledger);
        self.catch_up();
        self.check.announce();
    }

    fn record_unconfirmed(&mut self, sighting: &Sighting) {
        // What the last step of an unshrunk case met is mostly chance.
        let fault = Sighting {
            incidental: !(Situation::Rejected | Situation::WrongArity),
            ..sighting.clone()
        }
        .fault(&[]);
        if sighting.depends_on_timing() {
            *self.check.ledger().unconfirmed.entry(fault.name).or_default() += 1;
            return;
        }

        let finding = self.probe.finding(sighting, &fault);
        let summary = format!("{}. It did not show again when the case ran alone", finding.summary);
        let mut ledger = self.check.ledger();
        ledger.intermittent.entry(fault.name.clone()).or_insert(Finding {
            summary,
            intermittent: true,
            ..finding
        });
        // Crashes are too slow to keep running into.
        if sighting.divergence.symptom.kind == Kind::Crash && !self.probe.session.target.is_shared()
        {
            ledger.add_fault(fault);
        }
    }
}
