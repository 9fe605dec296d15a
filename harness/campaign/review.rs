//! The gate against a recording: replaying it, and seeing which known faults are still there.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use streamcheck_model::Bugs;

use super::job::Job;
use super::known::{Baseline, Corpus, RecordedFault};
use super::leads::Purpose;
use super::steering::detour_around;
use crate::history::Trial;
use crate::investigate::{Control, Found, Inquiry, Lab, Sighting, unpoisoned};
use crate::judge::{Divergence, Place, Verdict};
use crate::plan::{Plan, Reads};
use crate::report::{Report, Tally};
use crate::run::{Halted, Pace};
use crate::scenario::Scenario;
use crate::text::counted;
use crate::triage::{Change, Marks, Shift, Signature};

/// A scenario of the recording, with what the old build did wrong in it.
struct Item<'a> {
    scenario: &'a Scenario,
    reads: Reads,
    marks: &'a Marks,
    fault: Option<&'a RecordedFault>,
}

pub struct Review<'a> {
    pub baseline: &'a Baseline,
    batches: Vec<Vec<Item<'a>>>,
    next: AtomicUsize,
    pub outcome: Mutex<Reviewed>,
}

#[derive(Default)]
pub struct Reviewed {
    /// The entries whose own witness conforms.
    pub fixed: BTreeSet<String>,
    /// The recorded faults that their witnesses no longer show as they did.
    pub gone: BTreeSet<Signature>,
    /// Some recorded answer is given no longer.
    pub has_changed: bool,
    /// Why recorded scenarios could not be run, for each.
    unrunnable: Vec<String>,
}

impl<'a> Review<'a> {
    pub fn new(baseline: &'a Baseline) -> Review<'a> {
        const BATCH: usize = 48;
        let recording = &baseline.recording;
        let faults = recording.iter().flat_map(|recording| &recording.faults).filter_map(|fault| {
            Some(Item {
                scenario: &fault.witness.scenario,
                reads: fault.reads(),
                marks: fault.marks.as_ref()?,
                fault: Some(fault),
            })
        });
        let cases = recording.iter().flat_map(|recording| &recording.cases);
        let cases = cases.map(|case| Item {
            scenario: &case.scenario,
            reads: Reads::CLOSE,
            marks: &case.marks,
            fault: None,
        });
        // A crash would cut the others short, and silences are best waited out together and first.
        let kind = |item: &Item| {
            item.fault
                .map(|fault| &fault.witness.signature)
                .map(|own| (own.place == Place::Connection, own.mismatch.is_silence()))
        };
        let (crashes, others): (Vec<_>, Vec<_>) =
            faults.chain(cases).partition(|item| kind(item).is_some_and(|kind| kind.0));
        let recoveries = |item: &Item| {
            item.scenario.steps.iter().filter(|step| step.client().is_none()).count().min(1)
        };
        let others = others.into_iter().sorted_by_key(|item| {
            (
                !kind(item).is_some_and(|kind| kind.1),
                item.scenario.protocol,
                item.scenario.node_limits,
                recoveries(item),
            )
        });
        let mut batches = others.chunks(BATCH).into_iter().map(Vec::from_iter).collect_vec();
        batches.splice(
            1.min(batches.len())..1.min(batches.len()),
            crashes.into_iter().map(|item| vec![item]),
        );
        Review { baseline, batches, next: AtomicUsize::new(0), outcome: Mutex::default() }
    }

    pub fn batches(&self) -> usize {
        self.batches.len()
    }

    /// Makes the listed faults known. An entry that the recording lacks is told by its own scenario.
    pub fn adopt_entries(&self, job: &mut Job) -> Halted<()> {
        let campaign = job.campaign;
        let (shown, fixed) = derive(self.baseline, &mut job.lab)?;
        unpoisoned(self.outcome.lock()).fixed.extend(fixed);
        let faults = self.baseline.faults();
        let mut ledger = campaign.ledger();
        ledger.learn(Purpose::Fault, faults.iter().map(|fault| fault.witness.signature.clone()));
        ledger.found.extend(shown);
        if self.batches.is_empty() {
            ledger.detours =
                faults.iter().filter_map(|fault| detour_around(&fault.witness)).collect();
        }
        Ok(())
    }

    pub fn replay(&self, job: &mut Job) -> Halted<()> {
        let campaign = job.campaign;
        while let Some(batch) = self
            .batches
            .get(self.next.fetch_add(1, Ordering::Relaxed))
            .filter(|_| !campaign.is_over())
        {
            let breaks = batch[0]
                .fault
                .is_some_and(|fault| fault.witness.signature.place == Place::Connection);
            let pace = Pace { stepwise: breaks, ..Pace::watching(job.lab.capabilities()) };
            job.lab.is_alone = breaks;
            let trials =
                job.lab.run_each(batch.iter().map(|item| (item.scenario, item.reads)), pace)?;
            job.lab.is_alone = false;
            let mut tally = Tally::default();
            for (item, trial) in batch.iter().zip(trials) {
                match trial {
                    Some(trial) => self.compare(job, item, &trial, &mut tally)?,
                    None if campaign
                        .session
                        .options
                        .protocol
                        .is_some_and(|only| item.scenario.protocol.unwrap_or_default() != only) =>
                    {
                        tally.unrun += 1
                    }
                    None => unpoisoned(self.outcome.lock()).unrunnable.extend(
                        Plan::new(item.scenario, job.lab.capabilities(), item.reads)
                            .err()
                            .map(|why| why.to_string()),
                    ),
                }
            }
            campaign.ledger().tally.merge(&tally);
            job.follow_leads(false)?;
        }
        job.finish_leads()
    }

    fn compare(
        &self,
        job: &mut Job,
        item: &Item,
        trial: &Arc<Trial>,
        tally: &mut Tally,
    ) -> Halted<()> {
        let (campaign, (marks, verdict)) = (job.campaign, Marks::of(trial));
        tally.add(&trial.plan, &verdict);
        let is_listed = item.fault.is_none_or(|fault| self.baseline.entry(&fault.entry).is_some());
        let mut shifts = marks.shifts_from(item.marks);
        if self.is_by_chance(job, item, &shifts, &verdict)? {
            shifts.clear();
        }
        for shift in &shifts {
            let sighting = Sighting::new(trial, &verdict, &verdict.divergences[shift.index]);
            campaign.add_lead(
                Purpose::Recording(shift.change),
                Sighting { is_worse: shift.is_worse, ..sighting },
            );
        }
        let is_as_recorded = shifts.is_empty()
            && (item.marks.shifts_from(&marks).is_empty()
                || (item.fault.is_some() && is_again_as_recorded(job, item)?));
        unpoisoned(self.outcome.lock()).has_changed |= !is_as_recorded;
        let is_recorded = |index: &usize| shifts.iter().all(|shift| shift.index != *index);
        let recorded = (0..verdict.divergences.len())
            .filter(is_recorded)
            .map(|index| &verdict.divergences[index]);
        let Some(fault) = item.fault else {
            campaign
                .ledger()
                .recorded
                .extend(recorded.filter(|one| one.is_placed).map(Signature::of));
            if campaign.session.options.update_known {
                let features = Corpus::features(trial, &verdict);
                campaign.ledger().corpus.iter_mut().for_each(|corpus| corpus.cover(&features));
            }
            return Ok(());
        };

        let signature = &fault.witness.signature;
        let others = self
            .baseline
            .faults()
            .into_iter()
            .filter(|other| other.entry != fault.entry)
            .map(|other| other.witness.signature)
            .collect_vec();
        // What a build still does as it did is not gone, whatever it would be called today.
        let as_before = verdict.divergences.last().map(|last| Sighting::new(trial, &verdict, last));
        let verdict = job.lab.judge(trial, &others, Bugs::all());
        let covered =
            verdict.divergences.iter().rfind(|one| Signature::any_covers([signature], one));
        let shown = covered.map(|one| Sighting::new(trial, &verdict, one));
        if let Some(shown) = if is_as_recorded { shown.or(as_before) } else { shown } {
            let mut found = Found::new(&shown, signature.clone());
            found.witness = fault.witness.clone();
            found.finding.name = if is_listed { fault.entry.clone() } else { String::new() };
            let mut ledger = campaign.ledger();
            ledger.detours =
                ledger.detours.iter().cloned().chain(detour_around(&found.witness)).collect();
            ledger.bugs_seen.extend(signature.bug);
            ledger.hazards |= trial.plan.hazards;
            drop(ledger);
            match is_listed {
                true => campaign.ledger().found.push(found.standing(Change::Inherited)),
                false => campaign.record(Purpose::Fault, found),
            }
        } else if is_listed
            && !is_as_recorded
            && !self.shows_at_leisure(job, item, signature, &others)?
        {
            let mut outcome = unpoisoned(self.outcome.lock());
            outcome.gone.insert(signature.clone());
            let is_entrys_own = self
                .baseline
                .recorded_faults()
                .find(|other| other.entry == fault.entry)
                .is_some_and(|first| std::ptr::eq(first, fault));
            if is_entrys_own && conforms(trial, &verdict, &others) {
                outcome.fixed.insert(fault.entry.clone());
            }
        }
        Ok(())
    }

    /// Whether all that is new in a trial is listed faults, which this build does not show there each time.
    fn is_by_chance(
        &self,
        job: &mut Job,
        item: &Item,
        shifts: &[Shift],
        verdict: &Verdict,
    ) -> Halted<bool> {
        if shifts.is_empty() {
            return Ok(false);
        }
        let faults = self.baseline.faults();
        let listed = || faults.iter().map(|fault| &fault.witness.signature);
        let is_listed =
            |shift: &Shift| Signature::any_covers(listed(), &verdict.divergences[shift.index]);
        Ok(shifts.iter().all(is_listed) && is_again_as_recorded(job, item)?)
    }

    /// A fault that shows most of the time is not gone.
    fn shows_at_leisure(
        &self,
        job: &mut Job,
        item: &Item,
        signature: &Signature,
        others: &[Signature],
    ) -> Halted<bool> {
        let trials = job
            .lab
            .run_each([(item.scenario, item.reads); 3], Pace::leisurely(job.lab.capabilities()))?;
        let mut verdicts =
            trials.iter().flatten().map(|trial| job.lab.judge(trial, others, Bugs::all()));
        Ok(verdicts.any(|verdict| {
            verdict.divergences.iter().any(|one| Signature::any_covers([signature], one))
        }))
    }

    /// Adds what the review has to say of the list.
    pub fn remark(&self, report: &mut Report) {
        let (outcome, list) = (unpoisoned(self.outcome.lock()), &self.baseline.list);
        let is_whole =
            self.next.load(Ordering::Relaxed) >= self.batches.len() && report.stopped.is_none();
        report.fixed = outcome.fixed.iter().filter(|_| is_whole).cloned().collect();
        if let Some(why) = outcome.unrunnable.first() {
            report.unmet.push(format!(
                "{} of the recording could not be run, since {why}",
                counted(outcome.unrunnable.len(), "scenario")
            ));
        }
        if self.baseline.recording.is_none() {
            report.notes.push(format!("{} has no recording, so only what this search met was compared; --update-known makes one.", list.name()));
        }
        let faults = self.baseline.faults();
        let is_idle = |name: &String| {
            faults.iter().all(|fault| fault.entry != *name)
                && !outcome.fixed.contains(name)
                && report.findings.iter().all(|finding| finding.name != *name)
        };
        let idle =
            list.entries.iter().map(|entry| &entry.name).filter(|name| is_idle(name)).join(", ");
        if !idle.is_empty() {
            report.notes.push(format!("These entries of {} have no scenario that this server can run, and no finding has their name: {idle}.", list.name()));
        }
    }
}

/// Whether the build does just as was recorded in one of a few more runs.
fn is_again_as_recorded(job: &mut Job, item: &Item) -> Halted<bool> {
    const RUNS: usize = 3;
    let trials = job
        .lab
        .run_each([(item.scenario, item.reads); RUNS], Pace::watching(job.lab.capabilities()))?;
    let mut marks = trials.iter().flatten().map(|trial| Marks::of(trial).0);
    Ok(marks.any(|marks| {
        marks.shifts_from(item.marks).is_empty() && item.marks.shifts_from(&marks).is_empty()
    }))
}

/// Runs the scenarios of the entries that the recording lacks, once for a session. Gives what they
/// show, and the entries that are fixed.
pub fn derive(baseline: &Baseline, lab: &mut Lab) -> Halted<(Vec<Found>, Vec<String>)> {
    let unrecorded = baseline
        .list
        .entries
        .iter()
        .filter(|entry| baseline.recorded_faults().all(|fault| fault.entry != entry.name));
    let entries = unrecorded
        .filter_map(|entry| Some((&entry.name, entry.scenario.as_ref()?.without_pins())))
        .collect_vec();
    let scenarios =
        entries.iter().map(|(_, scenario)| (scenario, Reads::thorough(scenario.steps.len())));
    let trials = lab.run_each(scenarios, Pace::watching(lab.capabilities()))?;
    let recorded =
        baseline.recorded_faults().map(|fault| fault.witness.signature.clone()).collect_vec();
    let (mut shown, mut fixed) = (Vec::new(), Vec::new());
    for ((name, _), trial) in
        entries.iter().zip(trials).filter_map(|(entry, trial)| Some((entry, trial?)))
    {
        let verdict = lab.judge(&trial, &recorded, Bugs::all());
        let is_own = |one: &&Divergence| {
            is_at_end(&trial, one) || one.bug.is_some_and(|bug| bug.name() == *name)
        };
        for divergence in verdict.divergences.iter().filter(is_own) {
            let mut inquiry =
                Inquiry { lab, known: &[], control: Control::None, shrink_time: None };
            shown.extend(inquiry.examine(&Sighting::new(&trial, &verdict, divergence))?.map(
                |mut found| {
                    found.finding.name.clone_from(name);
                    found.standing(Change::Inherited)
                },
            ));
        }
        if conforms(&trial, &verdict, &[]) && !verdict.divergences.iter().any(|one| is_own(&one)) {
            fixed.push((*name).clone());
        }
    }
    let faults = shown.iter().map(|found| RecordedFault {
        entry: found.finding.name.clone(),
        witness: found.witness.clone(),
        marks: None,
    });
    *unpoisoned(baseline.derived.lock()) = Some(faults.collect());
    Ok((shown, fixed))
}

/// Whether a divergence is the one that a witness was written to show: in its last step, or in the
/// same read of the state just before.
fn is_at_end(trial: &Trial, divergence: &Divergence) -> bool {
    let (ops, last) = (&trial.plan.ops, trial.scenario.steps.len() - 1);
    let (answered, step) = (&ops[divergence.answered], ops[divergence.seen_at].step);
    let is_last_read = answered
        .send()
        .zip(trial.scenario.steps[last].run())
        .is_some_and(|(read, last)| read.run.words == last.words);
    match answered.is_read_back() {
        true => {
            (is_last_read && step + 1 >= last)
                || (step == last && divergence.harm.is_some())
                || divergence.ends_case && step + 1 >= last
        }
        false => step == last,
    }
}

/// Whether a witness was judged to its end, and ends in nothing but what other entries account for.
fn conforms(trial: &Trial, verdict: &Verdict, others: &[Signature]) -> bool {
    !verdict.has_ended_early()
        && verdict
            .divergences
            .iter()
            .all(|one| !is_at_end(trial, one) || Signature::any_covers(others, one))
}
