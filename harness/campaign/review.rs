//! The gate against a recording: replaying it, and seeing which known faults are still there.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use streamcheck_model::Bugs;

use super::entries::{conforms, derive, verdicts_at_leisure};
use super::job::Job;
use super::known::{Baseline, Corpus, RecordedFault};
use super::leads::Purpose;
use super::steering::detour_around;
use crate::history::Trial;
use crate::investigate::{Found, Sighting, unpoisoned};
use crate::judge::{Divergence, Place, Verdict};
use crate::plan::{Plan, Reads};
use crate::report::{Report, Tally};
use crate::run::{Halted, Pace};
use crate::scenario::Scenario;
use crate::text::counted;
use crate::triage::{Change, Marks, Shift, Signature};

/// A scenario of the recording, with what the old build did wrong in it.
struct Item<'a> {
    scenario: Scenario,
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
                scenario: fault.scenario(),
                reads: fault.reads(),
                marks: fault.marks.as_ref()?,
                fault: Some(fault),
            })
        });
        let cases = recording.iter().flat_map(|recording| &recording.cases);
        let cases = cases.map(|case| Item {
            scenario: case.scenario.clone(),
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
        while !campaign.is_over()
            && let Some(batch) = self.batches.get(self.next.fetch_add(1, Ordering::Relaxed))
        {
            let breaks = batch[0]
                .fault
                .is_some_and(|fault| fault.witness.signature.place == Place::Connection);
            let pace = Pace { stepwise: breaks, ..Pace::watching(job.lab.capabilities()) };
            job.lab.is_alone = breaks;
            let trials = match &batch[..] {
                [item] if item.fault.is_some_and(|fault| fault.witness.signature.is_exit()) => {
                    vec![job.lab.run_crash(&item.scenario, item.reads)?]
                }
                _ => {
                    job.lab.run_each(batch.iter().map(|item| (&item.scenario, item.reads)), pace)?
                }
            };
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
                        Plan::new(&item.scenario, job.lab.capabilities(), item.reads)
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

    /// Leaves a lead for each way in which a trial is worse than was recorded.
    fn compare(
        &self,
        job: &mut Job,
        item: &Item,
        trial: &Arc<Trial>,
        tally: &mut Tally,
    ) -> Halted<()> {
        let (campaign, (marks, verdict)) = (job.campaign, Marks::of(trial));
        tally.add(&trial.plan, &verdict);
        let mut shifts = marks.shifts_from(item.marks);
        let is_by_chance = self.is_by_chance(job, item, &shifts, &verdict)?;
        let is_as_recorded = is_by_chance
            || marks.agrees_with(item.marks)
            || (shifts.is_empty() && item.fault.is_some() && is_again_as_recorded(job, item)?);
        unpoisoned(self.outcome.lock()).has_changed |= !is_as_recorded;
        if is_by_chance {
            shifts.clear();
        }
        for shift in &shifts {
            let sighting = Sighting::new(trial, &verdict, &verdict.divergences[shift.index]);
            campaign.add_lead(
                Purpose::Recording(shift.change),
                Sighting { is_worse: shift.is_worse, ..sighting },
            );
        }
        if let Some(fault) = item.fault {
            let last = verdict.divergences.last().map(|last| Sighting::new(trial, &verdict, last));
            return self.look_for(fault, job, trial, is_as_recorded.then_some(last));
        }

        let is_recorded = |index: &usize| shifts.iter().all(|shift| shift.index != *index);
        let recorded = (0..verdict.divergences.len())
            .filter(is_recorded)
            .map(|index| &verdict.divergences[index]);
        campaign.ledger().recorded.extend(recorded.filter(|one| one.is_placed).map(Signature::of));
        if campaign.session.options.update_known {
            let features = Corpus::features(trial, &verdict);
            campaign.ledger().corpus.iter_mut().for_each(|corpus| corpus.cover(&features));
        }
        Ok(())
    }

    /// Notes whether its witness still shows a recorded fault. If the build does `as_recorded`, the
    /// fault is not gone, whatever it would be called today.
    fn look_for(
        &self,
        fault: &RecordedFault,
        job: &mut Job,
        trial: &Arc<Trial>,
        as_recorded: Option<Option<Sighting>>,
    ) -> Halted<()> {
        let (signature, faults) = (&fault.witness.signature, self.baseline.faults().into_iter());
        let others = faults
            .filter(|other| other.entry != fault.entry)
            .map(|other| other.witness.signature)
            .collect_vec();
        let is_it = |one: &&Divergence| Signature::any_covers([signature], one);
        let verdict = job.lab.judge(trial, &others, Bugs::all());
        let covered =
            verdict.divergences.iter().rfind(is_it).map(|one| Sighting::new(trial, &verdict, one));
        match (covered, as_recorded) {
            (Some(shown), _) | (None, Some(Some(shown))) => self.note_shown(fault, job, &shown),
            (None, None) if self.baseline.entry(&fault.entry).is_some() => {
                let verdicts = verdicts_at_leisure(&mut job.lab, &trial.scenario, &others)?;
                if verdicts.iter().any(|verdict| verdict.divergences.iter().any(|one| is_it(&one)))
                {
                    return Ok(());
                }
                let mut outcome = unpoisoned(self.outcome.lock());
                outcome.gone.insert(signature.clone());
                let first =
                    self.baseline.recorded_faults().find(|other| other.entry == fault.entry);
                let is_entrys_own = first.is_some_and(|first| std::ptr::eq(first, fault));
                if is_entrys_own
                    && verdicts.iter().chain([&verdict]).all(|verdict| conforms(verdict, &others))
                {
                    outcome.fixed.insert(fault.entry.clone());
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A fault that has been taken off the list is news again.
    fn note_shown(&self, fault: &RecordedFault, job: &Job, shown: &Sighting) {
        let mut found = Found::new(shown, fault.witness.signature.clone());
        found.witness = fault.witness.clone();
        if self.baseline.entry(&fault.entry).is_none() {
            return job.campaign.record(Purpose::Fault, found);
        }
        found.finding.name.clone_from(&fault.entry);
        let mut ledger = job.campaign.ledger();
        ledger.detours =
            ledger.detours.iter().cloned().chain(detour_around(&found.witness)).collect();
        ledger.bugs_seen.extend(found.witness.signature.bug);
        ledger.hazards |= shown.trial.plan.hazards;
        ledger.found.push(found.standing(Change::Inherited));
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

    /// Adds what the review has to say of the list.
    pub fn remark(&self, report: &mut Report, is_update: bool) {
        let (outcome, list) = (unpoisoned(self.outcome.lock()), &self.baseline.list);
        let is_whole =
            self.next.load(Ordering::Relaxed) >= self.batches.len() && report.stopped.is_none();
        // An entry of which another witness still fails is not fixed.
        let fixed = outcome.fixed.iter().filter(|name| is_whole && !report.has_finding(name));
        report.fixed = fixed.cloned().collect();
        if let Some(why) = outcome.unrunnable.first() {
            report.unmet.push(format!(
                "{} of the recording could not be run, since {why}; if that is meant, delete the recording and update",
                counted(outcome.unrunnable.len(), "scenario")
            ));
        }
        if self.baseline.recording.is_none() && !is_update {
            report.notes.push(format!("{} has no recording, so only what this search met was compared; --update-known makes one.", list.name()));
        }
        let faults = self.baseline.all_faults();
        let is_rare = |name: &&String| {
            faults
                .iter()
                .filter(|fault| fault.entry == **name)
                .all(|fault| fault.witness.is_intermittent)
        };
        let rare = faults.iter().map(|fault| &fault.entry).unique().filter(is_rare).join(", ");
        if !rare.is_empty() {
            report.notes.push(format!("These entries of {} were seen only now and then, so nothing can show them to be fixed: {rare}.", list.name()));
        }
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
        .run_each([(&item.scenario, item.reads); RUNS], Pace::watching(job.lab.capabilities()))?;
    let mut marks = trials.iter().flatten().map(|trial| Marks::of(trial).0);
    Ok(marks.any(|marks| marks.agrees_with(item.marks)))
}
