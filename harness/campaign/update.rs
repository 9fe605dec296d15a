//! `--update-known`: writing the list and its recording.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use itertools::Itertools;

use super::crew::in_parallel;
use super::job::Job;
use super::known::{KnownEntry, KnownFile, RecordedCase, RecordedFault, Recording};
use super::review::Review;
use super::search::Budget;
use crate::Result;
use crate::investigate::{Found, unpoisoned};
use crate::judge::Place;
use crate::plan::Reads;
use crate::report::Report;
use crate::run::Pace;
use crate::scenario::{Scenario, replace_file};
use crate::text::counted;
use crate::triage::{Change, Marks, Signature, group};

/// A new recording leaves room for later faults, and for what fixes let a search reach.
const FIRST_BYTES: usize = 900_000;
const MOST_BYTES: usize = 990_000;

/// Writes both files, unless the run was cut short. All that the report holds is known from then on.
pub fn update(review: &Review, job: &mut Job, report: &mut Report) -> Result<()> {
    let (campaign, baseline) = (job.campaign, review.baseline);
    campaign.is_recording.store(true, Ordering::Relaxed);
    let (faults, new_entries) = faults(review, job, &report.fixed);
    let recording = recording(review, job, faults);
    report.stopped = report.stopped.take().or(campaign.ledger().halt.clone());
    let list = baseline.list.name();
    if report.stopped.is_some() || report.steps == 0 || !report.unmet.is_empty() {
        report.notes.push(format!("{list} was left as it was, since the run is not whole."));
        return Ok(());
    }

    // An entry of which another witness still fails stays, with that witness as its own.
    let names = BTreeSet::from_iter(recording.faults.iter().map(|fault| &fault.entry));
    report.fixed.retain(|name| !names.contains(name));
    // Reasons may have been typed in while the search ran.
    let path = baseline.list.path();
    KnownFile::open(path, true)?.update(&report.fixed, &new_entries)?;
    replace_file(&Recording::path_beside(path), &recording.to_yaml())?;
    let added = new_entries.iter().filter(|entry| baseline.entry(&entry.name).is_none()).count();
    let (removed, cases) = (report.fixed.len(), counted(recording.cases.len(), "case"));
    report.notes.push(format!(
        "{list}: {added} added, {removed} removed as fixed. Its recording has {cases}."
    ));
    let old = baseline.all_faults();
    let is_new = |fault: &&RecordedFault| {
        baseline.entry(&fault.entry).is_some()
            && old.iter().all(|old| old.witness.signature != fault.witness.signature)
    };
    let widened =
        recording.faults.iter().filter(is_new).map(|fault| &fault.entry).dedup().join(", ");
    if !widened.is_empty() {
        report.notes.push(format!("These entries have taken in new witnesses, so check that their reasons still hold: {widened}."));
    }
    report.fixed.clear();
    for finding in
        report.findings.iter_mut().filter(|finding| finding.change != Some(Change::Inherited))
    {
        let entry = baseline
            .entry(&finding.name)
            .or(new_entries.iter().find(|entry| entry.name == finding.name));
        (finding.known, finding.fails, finding.change, finding.reason) =
            (true, false, Some(Change::Inherited), entry.map(|entry| entry.reason.clone()));
    }
    Ok(())
}

/// The old recording brought up to date, with the best of the search's cases if there is room.
fn recording(review: &Review, job: &mut Job, mut faults: Vec<RecordedFault>) -> Recording {
    let (campaign, old) = (job.campaign, review.baseline.recording.as_ref());
    let has_searched = campaign.search.budget != Budget::Cases(0);
    let had_surroundings = old.is_some_and(|old| old.has_surroundings);
    let has_changed = unpoisoned(review.outcome.lock()).has_changed;
    faults.retain(|fault| !fault.witness.signature.is_race());
    let most = if old.is_some() { MOST_BYTES } else { FIRST_BYTES };
    let used = old.map_or(0, |old| old.to_yaml().len()).max(600 * faults.len());
    // While the build does as it did, its recording stays as it is.
    let room = if has_changed || !had_surroundings { most.saturating_sub(used) } else { 0 };
    let new = campaign.ledger().corpus.take().unwrap_or_default().select(room);
    let kept = old
        .iter()
        .flat_map(|old| &old.cases)
        .map(|case| (case.scenario.clone(), Some(case.marks.clone())));
    let mut cases = kept.chain(new.into_iter().map(|scenario| (scenario, None))).collect_vec();

    let crashes = faults
        .iter()
        .map(|fault| fault.witness.signature.clone())
        .filter(Signature::is_exit)
        .collect_vec();
    let witnesses = faults.iter_mut().filter(|fault| fault.is_runnable()).map(|fault| Take {
        scenario: fault.scenario(),
        reads: fault.reads(),
        breaks: fault.witness.signature.place == Place::Connection,
        is_exit: fault.witness.signature.is_exit(),
        marks: &mut fault.marks,
    });
    let due = cases.iter_mut().filter(|(_, marks)| has_changed || marks.is_none());
    let due = due.map(|(scenario, marks)| Take {
        scenario: scenario.clone(),
        reads: Reads::CLOSE,
        breaks: false,
        is_exit: false,
        marks,
    });
    // A short timeout, or a step that ends the server now and then, would make any verdict one of chance.
    let is_risky = |take: &Take| {
        let plan = job.lab.case(take.scenario.clone(), Reads::AroundLast(None)).map(|case| case.1);
        let mut ops = plan.iter().flat_map(|plan| &plan.ops);
        plan.as_ref().is_some_and(|plan| job.lab.is_up_to_chance(plan))
            || (!take.is_exit
                && ops.any(|op| crashes.iter().any(|crash| crash.is_pulled_by(&op.act))))
    };
    let (risky, safe): (Vec<_>, Vec<_>) = witnesses.chain(due).partition(is_risky);
    risky.into_iter().for_each(|take| *take.marks = None);
    renew(job, safe);
    let cases = cases.into_iter().filter_map(|(scenario, marks)| {
        let marks = marks.filter(|marks| marks.steps >= scenario.steps.len())?;
        Some(RecordedCase { scenario, marks })
    });
    let (line, has_surroundings) =
        (campaign.session.profile().line(), had_surroundings || has_searched);
    let mut recording = Recording { line, has_surroundings, faults, cases: cases.collect() };
    let mut size = recording.to_yaml().len();
    while size > most
        && let Some(last) = recording.cases.pop()
    {
        size -= last.to_yaml().len();
    }
    recording
}

/// The faults to record, each under its entry, and the entries that are new or have a new witness.
fn faults(review: &Review, job: &Job, fixed: &[String]) -> (Vec<RecordedFault>, Vec<KnownEntry>) {
    let (session, baseline, gone) =
        (job.campaign.session, review.baseline, unpoisoned(review.outcome.lock()).gone.clone());
    let mut faults = baseline.all_faults();
    faults.retain(|fault| !gone.contains(&fault.witness.signature));
    // A fault that was seen once has no witness that could conform, so it goes with its entry.
    faults.retain(|fault| !(fault.witness.is_intermittent && fixed.contains(&fault.entry)));
    let found = job.campaign.ledger().found.clone();
    let is_new = |found: &&Found| {
        let is_recorded = faults.iter().any(|fault| fault.witness.covers(&found.witness));
        !is_recorded && !session.is_tolerated(found.witness.signature.bug)
    };
    let new = found.iter().filter(is_new).unique_by(|found| &found.witness.signature).collect_vec();
    let old_count = faults.len();
    let witnesses = faults
        .iter()
        .map(|fault| &fault.witness)
        .chain(new.iter().map(|found| &found.witness))
        .collect_vec();
    let mut added = Vec::new();
    for group in group(&witnesses) {
        let of_old = group
            .members
            .iter()
            .find(|&&index| index < old_count)
            .map(|&index| faults[index].entry.clone());
        for found in group.members.iter().filter_map(|index| new.get(index.checked_sub(old_count)?))
        {
            let own = Some(found.finding.name.clone()).filter(|name| !name.is_empty());
            let entry = own.or(of_old.clone()).unwrap_or(group.name.clone());
            added.push(RecordedFault { entry, witness: found.witness.clone(), marks: None });
        }
    }
    faults.extend(added);
    faults.sort_by(|one, other| one.entry.cmp(&other.entry));

    let was_first = |fault: &RecordedFault| {
        let first = baseline.recorded_faults().find(|old| old.entry == fault.entry);
        baseline.entry(&fault.entry).is_some()
            && first.is_some_and(|first| first.witness.signature == fault.witness.signature)
    };
    let entries = faults
        .iter()
        .unique_by(|fault| &fault.entry)
        .filter(|fault| !was_first(fault))
        .map(|fault| {
            let summary = fault.witness.signature.describe();
            let scenario =
                Scenario { about: Some(format!("{summary}.")), ..fault.witness.scenario.clone() };
            let is_own = baseline.entry(&fault.entry).is_some_and(|entry| entry.scenario.is_some())
                && baseline.recorded_faults().all(|old| old.entry != fault.entry);
            // Shrinking leaves traces that a file does not hold, such as a link to a step that is gone.
            let scenario =
                if fault.is_runnable() && !is_own { scenario.to_yaml().parse().ok() } else { None };
            KnownEntry {
                name: fault.entry.clone(),
                reason: format!("Not reviewed yet. {summary}."),
                scenario,
            }
        });
    let entries = entries.collect();
    (faults, entries)
}

/// A scenario whose marks are to be recorded.
struct Take<'a> {
    scenario: Scenario,
    reads: Reads,
    /// It breaks the connection or the server, and so runs alone.
    breaks: bool,
    is_exit: bool,
    marks: &'a mut Option<Marks>,
}

/// Sets the marks to what the build does wrong, if it does the same twice. Those of a scenario that
/// this run cannot play, such as one in the other protocol, stay as they are.
fn renew(first: &mut Job, takes: Vec<Take>) {
    const BATCH: usize = 48;
    let (mut crashes, mut others): (Vec<_>, Vec<_>) =
        takes.into_iter().partition(|take| take.breaks);
    others.sort_by_key(|take| (take.scenario.protocol, take.scenario.node_limits));
    let batches = others.chunks_mut(BATCH).chain(crashes.chunks_mut(1)).collect_vec();
    let (most, batches) = (batches.len(), Mutex::new(batches));
    in_parallel(first, most, |Job { lab, .. }| {
        while let Some(batch) = { unpoisoned(batches.lock()).pop() } {
            lab.is_alone = batch[0].breaks;
            let pace = Pace { stepwise: lab.is_alone, ..Pace::watching(lab.capabilities()) };
            let mut run = || match &*batch {
                [take] if take.is_exit => {
                    lab.run_crash(&take.scenario, take.reads).map(|trial| vec![trial])
                }
                _ => lab.run_each(batch.iter().map(|take| (&take.scenario, take.reads)), pace),
            };
            let (one, other) = (run()?, run()?);
            for (take, trials) in batch.iter_mut().zip(one.into_iter().zip(other)) {
                let (Some(one), Some(other)) = trials else { continue };
                let new = Marks::of(&one).0.common(&Marks::of(&other).0);
                // A value that has once been seen to vary stays open, so that nothing changes by chance.
                if !new
                    .as_ref()
                    .zip(take.marks.as_ref())
                    .is_some_and(|(new, old)| new.agrees_with(old))
                {
                    *take.marks = new;
                }
            }
        }
        Ok(())
    });
}
