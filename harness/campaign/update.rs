//! `--update-known`: writing the list and its recording.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use itertools::Itertools;

use super::crew::in_parallel;
use super::job::Job;
use super::known::{KnownEntry, RecordedCase, RecordedFault, Recording};
use super::review::Review;
use crate::Result;
use crate::investigate::{Found, Lab, unpoisoned};
use crate::judge::Place;
use crate::plan::Reads;
use crate::report::Report;
use crate::run::{Halted, Pace};
use crate::scenario::{Scenario, replace_file};
use crate::text::counted;
use crate::triage::{Change, Marks, group};

/// A new recording leaves room for later faults, and for what fixes let a search reach.
const FIRST_BYTES: usize = 900_000;
const MOST_BYTES: usize = 990_000;

/// Writes both files, unless the run was cut short. All that the report holds is known from then on.
pub fn update(review: &Review, job: &mut Job, report: &mut Report) -> Result<()> {
    let (campaign, baseline) = (job.campaign, review.baseline);
    campaign.is_recording.store(true, Ordering::Relaxed);
    let (mut faults, new_entries) = faults(review, job, &report.fixed);
    faults.retain(|fault| !fault.witness.signature.is_race());
    let (has_changed, old) =
        (unpoisoned(review.outcome.lock()).has_changed, baseline.recording.as_ref());
    let kept =
        old.iter().flat_map(|old| &old.cases).map(|case| case.scenario.clone()).collect_vec();
    let used = old.map_or(0, |old| old.to_yaml().len()).max(600 * faults.len());
    // While the build does as it did, its recording stays as it is.
    let room = match old {
        Some(_) if has_changed => MOST_BYTES.saturating_sub(used),
        Some(_) => 0,
        None => FIRST_BYTES.saturating_sub(used),
    };
    let corpus = campaign.ledger().corpus.take().unwrap_or_default();
    let scenarios = [kept, corpus.select(room)].concat();

    let is_runnable = |fault: &&RecordedFault| {
        !fault.witness.is_intermittent && !fault.witness.scenario.steps.is_empty()
    };
    let witnesses = faults.iter().filter(is_runnable).map(|fault| {
        (&fault.witness.scenario, fault.reads(), fault.witness.signature.place == Place::Connection)
    });
    let wanted = witnesses
        .chain(scenarios.iter().map(|scenario| (scenario, Reads::CLOSE, false)))
        .collect_vec();
    let mut marks = steady_marks(job, &wanted).into_iter();
    if report.stopped.is_some()
        || report.steps == 0
        || !report.unmet.is_empty()
        || campaign.ledger().halt.is_some()
    {
        report.stopped = report.stopped.take().or(campaign.ledger().halt.clone());
        report.notes.push(format!(
            "{} was left as it was, since the run is not whole.",
            baseline.list.name()
        ));
        return Ok(());
    }
    for fault in faults.iter_mut().filter(|fault| is_runnable(&&**fault)) {
        fault.marks = keeping_open(marks.next().flatten(), fault.marks.take());
    }
    let old_marks = old
        .iter()
        .flat_map(|old| &old.cases)
        .map(|case| Some(case.marks.clone()))
        .chain(std::iter::repeat(None));
    let cases =
        scenarios.into_iter().zip(marks).zip(old_marks).filter_map(|((scenario, marks), old)| {
            let is_whole = |marks: &Marks| marks.steps >= scenario.steps.len();
            let is_unchanged = !has_changed && old.is_some();
            let marks = if is_unchanged { old } else { keeping_open(marks, old).filter(is_whole) }?;
            Some(RecordedCase { scenario, marks })
        });
    let mut recording = Recording {
        line: campaign.session.profile().line(),
        has_surroundings: true,
        faults,
        cases: cases.collect(),
    };
    let mut size = recording.to_yaml().len();
    while size > if old.is_some() { MOST_BYTES } else { FIRST_BYTES }
        && let Some(last) = recording.cases.pop()
    {
        size -= last.to_yaml().len();
    }

    // An entry of which another witness still fails stays, with that witness as its own.
    let names = BTreeSet::from_iter(recording.faults.iter().map(|fault| &fault.entry));
    report.fixed.retain(|name| !names.contains(name));
    let added = new_entries.iter().filter(|entry| baseline.entry(&entry.name).is_none()).count();
    replace_file(&Recording::path_beside(baseline.list.path()), &recording.to_yaml())?;
    baseline.list.update(&report.fixed, &new_entries)?;
    let (list, removed, cases) =
        (baseline.list.name(), report.fixed.len(), counted(recording.cases.len(), "case"));
    report.notes.push(format!(
        "{list}: {added} added, {removed} removed as fixed. Its recording has {cases}."
    ));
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

/// The faults to record, each under its entry, and the entries that are new or have a new witness.
fn faults(review: &Review, job: &Job, fixed: &[String]) -> (Vec<RecordedFault>, Vec<KnownEntry>) {
    let (session, baseline, gone) =
        (job.campaign.session, review.baseline, unpoisoned(review.outcome.lock()).gone.clone());
    let mut faults = baseline.faults();
    faults.retain(|fault| !gone.contains(&fault.witness.signature));
    // A fault that was seen once has no witness that could conform, so it goes with its entry.
    faults.retain(|fault| !(fault.witness.is_intermittent && fixed.contains(&fault.entry)));
    let found = job.campaign.ledger().found.clone();
    let is_new = |found: &&Found| {
        let is_recorded =
            faults.iter().any(|fault| fault.witness.signature.covers(&found.witness.signature));
        !is_recorded && !session.is_tolerated(found)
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
            let scenario =
                (!fault.witness.is_intermittent && !is_own && !scenario.steps.is_empty())
                    .then_some(scenario);
            KnownEntry {
                name: fault.entry.clone(),
                reason: format!("Not reviewed yet. {summary}."),
                scenario,
            }
        });
    let entries = entries.collect();
    (faults, entries)
}

/// What the build does wrong in each scenario, if it does the same twice.
fn steady_marks(first: &mut Job, wanted: &[(&Scenario, Reads, bool)]) -> Vec<Option<Marks>> {
    const BATCH: usize = 48;
    let (crashes, others): (Vec<_>, Vec<_>) = (0..wanted.len()).partition(|&index| wanted[index].2);
    let others = others
        .into_iter()
        .sorted_by_key(|&index| (wanted[index].0.protocol, wanted[index].0.node_limits))
        .collect_vec();
    let batches = Mutex::new(others.chunks(BATCH).chain(crashes.chunks(1)).collect_vec());
    let (all, most) = (Mutex::new(vec![None; wanted.len()]), unpoisoned(batches.lock()).len());
    let once = |lab: &mut Lab, batch: &[usize]| -> Halted<Vec<Option<Marks>>> {
        lab.is_alone = wanted[batch[0]].2;
        let pace = Pace { stepwise: lab.is_alone, ..Pace::watching(lab.capabilities()) };
        let trials =
            lab.run_each(batch.iter().map(|&index| (wanted[index].0, wanted[index].1)), pace)?;
        Ok(trials.into_iter().map(|trial| trial.map(|trial| Marks::of(&trial).0)).collect())
    };
    in_parallel(first, most, |job| {
        while let Some(batch) = { unpoisoned(batches.lock()).pop() } {
            let (one, other) = (once(&mut job.lab, batch)?, once(&mut job.lab, batch)?);
            for ((&index, one), other) in batch.iter().zip(one).zip(other) {
                unpoisoned(all.lock())[index] =
                    one.zip(other).and_then(|(one, other)| one.common(&other));
            }
        }
        Ok(())
    });
    unpoisoned(all.into_inner())
}

/// A value that has once been seen to vary stays open, so that an update changes nothing by chance.
fn keeping_open(new: Option<Marks>, old: Option<Marks>) -> Option<Marks> {
    match (new, old) {
        (Some(new), Some(old))
            if new.shifts_from(&old).is_empty() && old.shifts_from(&new).is_empty() =>
        {
            Some(old)
        }
        (new, _) => new,
    }
}
