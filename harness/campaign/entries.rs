//! Telling from its own scenario what fault an entry of the list stands for, and whether that is fixed.

use std::sync::Arc;

use itertools::Itertools;
use streamcheck_model::{Bugs, Protocol};

use super::known::{Baseline, RecordedFault};
use crate::history::Trial;
use crate::investigate::{Control, Found, Inquiry, Lab, Sighting, unpoisoned};
use crate::judge::{Divergence, Verdict};
use crate::plan::Reads;
use crate::run::{Halted, Pace};
use crate::scenario::Scenario;
use crate::triage::{Change, Signature};

/// Runs the scenarios of the entries that the recording lacks, once for a session. Gives what they
/// show, and the entries that are fixed.
pub fn derive(baseline: &Baseline, lab: &mut Lab) -> Halted<(Vec<Found>, Vec<String>)> {
    let is_recorded = |name: &str| baseline.recorded_faults().any(|fault| fault.entry == name);
    let entries = baseline.list.entries.iter().filter(|entry| !is_recorded(&entry.name));
    let entries = entries
        .filter_map(|entry| Some((&entry.name, entry.scenario.as_ref()?.without_pins())))
        .collect_vec();
    let scenarios =
        entries.iter().map(|(_, scenario)| (scenario, Reads::thorough(scenario.steps.len())));
    let trials = lab.run_each(scenarios, Pace::watching(lab.capabilities()))?;
    let mut others =
        baseline.recorded_faults().map(|fault| fault.witness.signature.clone()).collect_vec();
    let judged = entries.iter().zip(trials).filter_map(|((name, _), trial)| {
        trial.map(|trial| (name.as_str(), lab.judge(&trial, &others, Bugs::all()), trial))
    });

    // A scenario is mostly written to end in its fault, and its earlier steps may have other entries'.
    let (mut shown, mut fixed, mut unclear) = (Vec::new(), Vec::new(), Vec::new());
    for (name, verdict, trial) in judged.collect_vec() {
        let is_own = |one: &Divergence| {
            is_at_end(&trial, one) || one.bug.is_some_and(|bug| bug.name() == name)
        };
        match verdict.divergences.iter().any(is_own) {
            true => shown.extend(witnesses(lab, name, &trial, &verdict, is_own)?),
            false => unclear.push((name, verdict, trial)),
        }
    }
    others.extend(shown.iter().map(|found| found.witness.signature.clone()));
    for (name, verdict, trial) in unclear {
        shown.extend(witnesses(lab, name, &trial, &verdict, |one| is_unlisted(one, &others))?);
        // Unless it says otherwise, a witness was found over RESP2.
        let is_as_found =
            trial.plan.setting.protocol == trial.scenario.protocol.unwrap_or(Protocol::Resp2);
        if is_as_found
            && conforms(&verdict, &others)
            && conforms_at_leisure(lab, &trial.scenario, &others)?
        {
            fixed.push(name.to_owned());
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

fn witnesses(
    lab: &mut Lab,
    entry: &str,
    trial: &Arc<Trial>,
    verdict: &Verdict,
    is_own: impl Fn(&Divergence) -> bool,
) -> Halted<Vec<Found>> {
    let (mut inquiry, mut all) =
        (Inquiry { lab, known: &[], control: Control::None, shrink_time: None }, Vec::new());
    for divergence in verdict.divergences.iter().filter(|one| is_own(one)) {
        all.extend(inquiry.examine(&Sighting::new(trial, verdict, divergence))?);
    }
    all.iter_mut().for_each(|found| found.finding.name = entry.into());
    Ok(all.into_iter().map(|found| found.standing(Change::Inherited)).collect())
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

fn is_unlisted(divergence: &Divergence, listed: &[Signature]) -> bool {
    divergence.bug.is_none() && !Signature::any_covers(listed, divergence)
}

/// Whether a witness was judged to its end, with nothing wrong but what other entries account for.
pub fn conforms(verdict: &Verdict, others: &[Signature]) -> bool {
    !verdict.has_ended_early() && !verdict.divergences.iter().any(|one| is_unlisted(one, others))
}

/// The verdicts on a few more runs of a witness, with no hurry.
pub fn verdicts_at_leisure(
    lab: &mut Lab,
    witness: &Scenario,
    others: &[Signature],
) -> Halted<Vec<Verdict>> {
    let runs = [(witness, Reads::thorough(witness.steps.len())); 3];
    let trials = lab.run_each(runs, Pace::leisurely(lab.capabilities()))?;
    Ok(trials.iter().flatten().map(|trial| lab.judge(trial, others, Bugs::all())).collect())
}

/// A fault that shows most of the time is not fixed.
fn conforms_at_leisure(lab: &mut Lab, witness: &Scenario, others: &[Signature]) -> Halted<bool> {
    Ok(verdicts_at_leisure(lab, witness, others)?.iter().all(|verdict| conforms(verdict, others)))
}
