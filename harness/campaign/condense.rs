//! Cutting a long file down before it is shrunk. Finding the very step at fault takes close reads of
//! the state, which cost too much over thousands of steps; that a fault is still there shows cheaply.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use streamcheck_model::Bugs;

use crate::investigate::{Lab, Sighting};
use crate::judge::{Mismatch, Place};
use crate::plan::Reads;
use crate::run::{Halted, Pace};
use crate::scenario::{Scenario, ScenarioFile, Word};
use crate::triage::{Class, Signature};

/// A shorter file is left as it is.
const LONG: usize = 400;
/// The shrinker does the rest.
const SHORT_ENOUGH: usize = 100;
/// Cutting stops at parts of this share of the steps.
const FINEST: usize = 16;

type Symptoms = BTreeSet<(Place, Mismatch)>;

struct Condenser<'a, 'b> {
    lab: &'a mut Lab<'b>,
    known: &'a [Signature],
    scenario: Scenario,
}

/// The file with only the steps that keep its faults showing, or as it is if none shows at a glance.
pub fn condensed(file: ScenarioFile, lab: &mut Lab, known: &[Signature]) -> Halted<ScenarioFile> {
    if file.scenario.steps.len() <= LONG || file.scenario.has_race() {
        return Ok(file);
    }
    let mut condenser = Condenser { lab, known, scenario: file.scenario.without_pins() };
    let Some(kept) = condenser.essentials()? else { return Ok(file) };
    let steps = kept.iter().map(|&step| file.scenario.steps[step].clone()).collect();
    let lines = kept.iter().map(|&step| file.line(step)).collect();
    // What the file expects of a reply no longer holds once steps are gone.
    let scenario = file.scenario.with_steps(steps).without_pins();
    Ok(ScenarioFile { scenario, lines, ..file })
}

impl Condenser<'_, '_> {
    fn essentials(&mut self) -> Halted<Option<Vec<usize>>> {
        let all = Vec::from_iter(0..self.scenario.steps.len());
        let (symptoms, mut kept) = self.glance(all)?;
        if symptoms.is_empty() {
            return Ok(None);
        }
        'cutting: while kept.len() > SHORT_ENOUGH {
            for cut in cuts(kept.len()) {
                let rest = self.without_orphans([&kept[..cut.start], &kept[cut.end..]].concat());
                let (shown, rest) = self.glance(rest)?;
                if shown.is_superset(&symptoms) {
                    kept = rest;
                    continue 'cutting;
                }
            }
            break;
        }
        // A fault that comes and goes has its best chance in the whole file.
        Ok(self.glance(kept.clone())?.0.is_superset(&symptoms).then_some(kept))
    }

    /// The faults that these steps show, and the steps up to where each has shown once.
    fn glance(&mut self, mut steps: Vec<usize>) -> Halted<(Symptoms, Vec<usize>)> {
        let own = steps.iter().map(|&step| self.scenario.steps[step].clone()).collect();
        let (scenario, pace) =
            (self.scenario.with_steps(own), Pace::searching(self.lab.capabilities()));
        let (mut symptoms, mut length) = (Symptoms::new(), 0);
        if let Some(trial) = self.lab.run_one(&scenario, Reads::Sparse, pace)? {
            let verdict = self.lab.judge(&trial, self.known, Bugs::all());
            for sighting in Sighting::news(&trial, &verdict, self.known) {
                let own = &sighting.divergence;
                let symptom = (own.place.clone(), own.mismatch.clone());
                let is_minor = own.bug.is_some()
                    || own.mismatch.is_of_form()
                    || sighting.class() == Class::Wording;
                if !(is_minor || symptoms.contains(&symptom) || sighting.may_be_lateness()) {
                    symptoms.insert(symptom);
                    length = length.max(sighting.step() + 1);
                }
            }
        }
        steps.truncate(length);
        Ok((symptoms, steps))
    }

    /// Leaves out the steps that name the reply to one that is gone.
    fn without_orphans(&self, mut steps: Vec<usize>) -> Vec<usize> {
        let mut names = HashSet::new();
        steps.retain(|&step| {
            let Some(run) = self.scenario.steps[step].run() else { return true };
            let is_whole =
                run.words.iter().flat_map(Word::variables).all(|name| names.contains(name));
            if is_whole {
                names.extend(&run.bind);
            }
            is_whole
        });
        steps
    }
}

/// Most faults need only the set-up at the start and a few steps at the end, so the middle goes first.
fn cuts(length: usize) -> impl Iterator<Item = Range<usize>> {
    let margins = std::iter::successors(Some(SHORT_ENOUGH / 4), |margin| Some(margin * 4));
    let middles = margins
        .take_while(move |margin| 3 * margin < length)
        .map(move |margin| margin..length - margin);
    let parts = [4, FINEST].into_iter().flat_map(move |count| {
        (0..count).map(move |part| part * length / count..(part + 1) * length / count)
    });
    middles.chain(parts)
}
