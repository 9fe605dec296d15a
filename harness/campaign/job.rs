//! One thread of a check: it follows up the leads that any job has left, and runs cases when there are none.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use itertools::Itertools;
use streamcheck_model::{Bugs, Situations};

use super::base::Comparison;
use super::known::Corpus;
use super::leads::{Lead, Purpose};
use super::racing::Races;
use super::shared::Campaign;
use super::steering::too_costly;
use crate::Result;
use crate::generate::{BATCH, Generator};
use crate::history::Trial;
use crate::investigate::{Control, Found, Inquiry, Lab, Sighting};
use crate::judge::{Place, Verdict};
use crate::plan::Reads;
use crate::report::Tally;
use crate::run::{Case, Halt, Halted, Pace};
use crate::scenario::upstream;
use crate::triage::{Change, Signature};

pub struct Job<'a> {
    pub campaign: &'a Campaign<'a>,
    pub lab: Lab<'a>,
    pub base: Option<Comparison<'a>>,
    pub races: Races,
    /// Sparse reads are the quicker until most cases have to be run again with close ones.
    reads: Reads,
    /// So many cases are run at once, which keeps a slow server from overrunning the budget.
    stride: usize,
}

impl<'a> Job<'a> {
    pub fn new(campaign: &'a Campaign<'a>) -> Result<Job<'a>> {
        let session = campaign.session;
        let (lab, base) =
            (Lab::new(&session.build)?, session.base.as_ref().map(Comparison::new).transpose()?);
        let reads = if session.options.known.is_some() { Reads::CLOSE } else { Reads::Sparse };
        let stride = if lab.capabilities().in_order { BATCH as usize } else { 8 };
        Ok(Job { campaign, lab, base, races: Races::default(), reads, stride })
    }

    pub fn heeding(&mut self, stop: &'a AtomicBool) -> &mut Job<'a> {
        self.lab.stop = stop;
        self.base.iter_mut().for_each(|base| base.lab.stop = stop);
        self
    }

    pub fn search(&mut self) -> Halted<()> {
        let campaign = self.campaign;
        self.follow_leads(false)?;
        while let Some(numbers) = campaign.next_batch() {
            self.run_batch(&numbers)?;
        }
        self.try_lessons()?;
        self.finish_leads()
    }

    fn run_batch(&mut self, mut numbers: &[u64]) -> Halted<()> {
        const QUICK: Duration = Duration::from_millis(150);
        let (campaign, search) = (self.campaign, self.campaign.search);
        while let Some(now) =
            numbers.split_off(..self.stride.min(numbers.len())).filter(|now| !now.is_empty())
        {
            let (detours, hazards, disruptions) = {
                let ledger = campaign.ledger();
                (ledger.detours.clone(), ledger.hazards, search.faults - too_costly(&ledger))
            };
            let server = &campaign.capabilities;
            let generator = Generator {
                seed: search.seed,
                server,
                disruptions,
                reads: self.reads,
                detours: &detours,
                hazards,
            };
            let cases =
                now.iter().filter_map(|&number| match (generator.case(number), &self.base) {
                    // It was planned for what both builds allow.
                    ((scenario, _), Some(_)) => {
                        Some((number, self.lab.case(scenario, self.reads)?))
                    }
                    (case, None) => Some((number, case)),
                });
            let (planned, cases): (Vec<_>, Vec<_>) = cases.unzip();
            let (started, is_plain) =
                (Instant::now(), cases.iter().all(|(_, plan)| plan.setting.barriers.is_empty()));
            self.pass_over_silences(campaign.ledger().known(Purpose::Fault));
            let ran = self.lab.run(cases, Pace::searching(self.lab.capabilities()));
            self.pass_over_silences(Arc::default());
            let ran = ran?;
            self.stride = match started.elapsed() {
                took if took < QUICK => (2 * self.stride).min(BATCH as usize),
                took if took > 4 * QUICK && is_plain => (self.stride / 2).max(2),
                _ => self.stride,
            };
            let cut_short = planned
                .iter()
                .zip(&ran)
                .filter(|(_, ran)| ran.is_err())
                .map(|(number, _)| *number)
                .collect_vec();
            self.examine(ran.into_iter().flatten().collect(), true)?;
            let mut ledger = campaign.ledger();
            ledger.retries.extend(cut_short);
            ledger.effort.searching += started.elapsed();
            ledger.effort.recovering += if is_plain { Duration::ZERO } else { started.elapsed() };
            drop(ledger);
            self.race(now[0])?;
            self.follow_leads(false)?;
            if campaign.is_out_of_time() || campaign.is_over() {
                break;
            }
        }
        Ok(())
    }

    /// Between two builds, a silence must be waited out in both to be compared.
    fn pass_over_silences(&mut self, known: Arc<[Signature]>) {
        if self.base.is_none() {
            self.lab.known = known;
        }
    }

    /// Runs cases that are no part of the seed's, and leaves leads for what they show.
    pub fn try_out(&mut self, cases: Vec<Case>) -> Halted<()> {
        let trials = self.lab.run_all(cases, Pace::searching(self.lab.capabilities()))?;
        self.examine(trials, false)
    }

    /// Judges trials, and leaves a lead for each thing that is news.
    pub fn examine(&mut self, trials: Vec<Arc<Trial>>, counts: bool) -> Halted<()> {
        let campaign = self.campaign;
        let (known, wanted) = {
            let ledger = campaign.ledger();
            (ledger.known(Purpose::Fault), !ledger.bugs_seen)
        };
        let (mut tally, mut unplaced) = (Tally::default(), Vec::new());
        let verdicts = Vec::from_iter(trials.iter().map(|trial| {
            let verdict = self.lab.judge(trial, &known, wanted);
            self.lab.assumed = verdict.bugs;
            verdict
        }));
        let mut is_inherited = vec![true; trials.len()];
        if let Some(base) = &mut self.base {
            is_inherited = base.compare(campaign, &trials, &verdicts)?;
        }
        for ((trial, verdict), is_inherited) in trials.iter().zip(&verdicts).zip(is_inherited) {
            tally.add(&trial.plan, verdict);
            self.offer(trial, verdict);
            if !is_inherited {
                continue;
            }
            let (vague, sure): (Vec<_>, Vec<_>) =
                Sighting::first_news(trial, verdict, &known).into_iter().partition(|news| {
                    trial.plan.reads == Reads::Sparse
                        && !news.divergence.is_placed
                        && news.divergence.bug.is_none()
                });
            sure.into_iter().for_each(|news| self.add_fault(news));
            unplaced.extend(vague.into_iter().next());
        }
        if counts {
            campaign.ledger().tally.merge(&tally);
            campaign.announce();
        }
        if self.base.is_none() && 3 * unplaced.len() > trials.len() && trials.len() >= 8 {
            self.reads = Reads::CLOSE;
        }
        unplaced.retain(|news| self.has_time_for(news));
        self.place(unplaced, &known)
    }

    /// Runs cases again with close reads, which pin what went wrong on one step.
    fn place(&mut self, unplaced: Vec<Sighting>, known: &[Signature]) -> Halted<()> {
        let (prefixes, started) =
            (unplaced.iter().map(Sighting::prefix).collect_vec(), Instant::now());
        let again = self.lab.run_each(
            prefixes.iter().map(|prefix| (prefix, Reads::CLOSE)),
            Pace::searching(self.lab.capabilities()),
        )?;
        for (first, trial) in unplaced.into_iter().zip(again) {
            let judged = trial.map(|trial| (self.lab.judge(&trial, known, Bugs::all()), trial));
            if let Some((verdict, trial)) = &judged {
                Sighting::first_news(trial, verdict, known)
                    .into_iter()
                    .for_each(|news| self.add_fault(news));
            }
            if !judged.is_some_and(|(verdict, trial)| first.is_accounted_for_by(&trial, &verdict)) {
                self.add_fault(first);
            }
        }
        self.base.iter_mut().for_each(|base| base.spent_on_inherited += started.elapsed());
        Ok(())
    }

    fn add_fault(&self, news: Sighting) {
        if self.has_time_for(&news) {
            self.campaign.add_lead(Purpose::Fault, news);
        }
    }

    /// What both builds do wrong fails nothing, so it gets a small share of the time, unless it
    /// costs time each time that it is run into.
    fn has_time_for(&self, news: &Sighting) -> bool {
        let is_slow =
            news.divergence.place == Place::Connection || news.divergence.mismatch.is_silence();
        self.base.as_ref().is_none_or(|base| {
            !self.campaign.is_out_of_time()
                && (is_slow || base.spent_on_inherited <= self.campaign.elapsed() / 5)
        })
    }

    fn offer(&self, trial: &Trial, verdict: &Verdict) {
        let is_recordable =
            trial.plan.reads == Reads::CLOSE && !self.lab.is_up_to_chance(&trial.plan);
        if self.campaign.session.options.update_known && is_recordable {
            let features = Corpus::features(trial, verdict);
            self.campaign
                .ledger()
                .corpus
                .iter_mut()
                .for_each(|corpus| corpus.offer(trial, verdict, &features));
        }
    }

    /// Follows every lead, once there is nothing more to search.
    pub fn finish_leads(&mut self) -> Halted<()> {
        loop {
            self.follow_leads(true)?;
            if self.campaign.is_over() || self.campaign.ledger().leads.is_empty() {
                return Ok(());
            }
            // What is left may be the fault that another job is on to.
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn follow_leads(&mut self, is_search_over: bool) -> Halted<()> {
        let campaign = self.campaign;
        self.note_incidents();
        while let Some(lead) = campaign.next_lead(is_search_over) {
            let is_inherited = lead.purpose == Purpose::Fault && self.base.is_some();
            let (started, is_wanted) = (
                Instant::now(),
                match lead.purpose {
                    // A fix fails nothing, so it does not hold up the end.
                    Purpose::Fix => !campaign.time_left().is_zero(),
                    _ => !is_inherited || self.has_time_for(&lead.sighting),
                },
            );
            let outcome = if is_wanted { self.pursue(&lead) } else { Ok(Situations::all()) };
            let mut ledger = campaign.ledger();
            ledger.leads.give_back(&lead, *outcome.as_ref().unwrap_or(&Situations::all()));
            ledger.effort.investigating += started.elapsed();
            drop(ledger);
            if let (Some(base), true) = (&mut self.base, is_inherited) {
                base.spent_on_inherited += started.elapsed();
            }
            self.note_incidents();
            outcome?;
        }
        Ok(())
    }

    /// Tells which situations the fault turned out to need.
    fn pursue(&mut self, Lead { purpose, sighting }: &Lead) -> Halted<Situations> {
        let (campaign, mut so_far) = (self.campaign, None);
        let mut shrink_time = campaign.shrink_time();
        let known = campaign.ledger().known(*purpose);
        let (lab, control) = match (*purpose, &mut self.base) {
            (Purpose::Base(change), Some(base)) => {
                (&mut self.lab, Control::Build(&mut base.lab, change))
            }
            (Purpose::Fix, Some(base)) => {
                (&mut base.lab, Control::Build(&mut self.lab, Change::Regression))
            }
            (Purpose::Recording(_), _) => (&mut self.lab, Control::Recording),
            (_, base) => {
                shrink_time = shrink_time.map(|time| {
                    if base.is_some() { time.min(Duration::from_secs(2)) } else { time }
                });
                (&mut self.lab, Control::None)
            }
        };
        // A fault is known by the signature of its minimal witness, so under that gate a case is
        // free to shrink to one. Elsewhere it is kept apart, as it may be a second fault.
        let options = &campaign.session.options;
        let is_gated =
            *purpose == Purpose::Fault && options.known.is_some() && !options.update_known;
        let known = if is_gated {
            known.iter().filter(|one| !one.is_like(&sighting.divergence)).cloned().collect()
        } else {
            known
        };
        if let Control::None = control {
            lab.known = known.clone();
        }
        let outcome =
            Inquiry { lab, known: &known, control, shrink_time }.pursue(sighting, &mut so_far);
        self.lab.known = Arc::default();
        let (found, halt) = match outcome {
            Ok(found) => (found, Ok(())),
            // What there was no time for is left as a lead, unless the user wants the report so far.
            Err(Halt::Interrupted) if !campaign.is_interrupted() => {
                campaign
                    .ledger()
                    .leads
                    .add(Lead { purpose: *purpose, sighting: sighting.clone() }, true);
                (None, Err(Halt::Interrupted))
            }
            Err(halt) => (so_far, Err(halt)),
        };
        let needed =
            found.as_ref().map_or(Situations::all(), |found| found.witness.signature.telling());
        if let Some(mut found) = found {
            found.is_worse |= sighting.is_worse;
            campaign.record(*purpose, found);
        }
        halt.map(|()| needed)
    }

    /// The purpose of what the new build does outside any case that the old one runs too.
    pub fn own_purpose(&self) -> Purpose {
        if self.base.is_some() { Purpose::Base(Change::Regression) } else { Purpose::Fault }
    }

    pub fn note_incidents(&mut self) {
        if let Some(base) = &mut self.base {
            base.note_incidents(self.campaign);
        }
        let purpose = self.own_purpose();
        self.lab
            .take_incidents()
            .iter()
            .for_each(|incident| self.campaign.record(purpose, Found::of_incident(incident)));
    }

    /// A tolerated bug's own scenario is minimal already, so it is tried before the case is shrunk.
    pub fn write_up_postponed(&mut self) -> Halted<()> {
        let campaign = self.campaign;
        let postponed = std::mem::take(&mut campaign.ledger().postponed);
        if campaign.search.fail_fast && campaign.ledger().has_failure {
            return Ok(());
        }
        for sighting in postponed {
            let (bug, pace) = (sighting.divergence.bug, Pace::watching(self.lab.capabilities()));
            let stock = bug
                .and_then(upstream)
                .map(|scenario| self.lab.run_one(&scenario.without_pins(), Reads::Dense, pace))
                .transpose()?
                .flatten();
            let known = campaign.ledger().known(Purpose::Fault);
            let shown = stock.and_then(|trial| {
                let verdict = self.lab.judge(&trial, &known, Bugs::from_iter(bug));
                let others = Sighting::first_news(&trial, &verdict, &known).into_iter();
                others
                    .filter(|news| news.divergence.bug.is_none())
                    .for_each(|news| self.add_fault(news));
                verdict
                    .divergences
                    .iter()
                    .find(|one| one.bug == bug)
                    .map(|one| Sighting::new(&trial, &verdict, one))
            });
            match shown {
                Some(shown) => campaign
                    .record(Purpose::Fault, Found::new(&shown, Signature::of(&shown.divergence))),
                None => _ = self.pursue(&Lead { purpose: Purpose::Fault, sighting })?,
            }
        }
        self.finish_leads()
    }
}
