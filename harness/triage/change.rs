//! Comparing what two builds did with one scenario. Where they first differ, the model says which is right.

use std::collections::BTreeSet;

use enumset::EnumSet;
use serde::{Deserialize, Serialize};
use streamcheck_model::Bugs;

use super::mark::Mark;
use crate::history::Trial;
use crate::judge::{Aspect, Verdict, judge};

/// How a finding stands to the build before the change.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Change {
    /// The old build is right there.
    Regression,
    /// The old build is wrong there too, in another way.
    Changed,
    /// Both builds are wrong in the same way.
    Inherited,
}

/// All that a build did wrong in a scenario, by what the model intends. No upstream bug is excused.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub marks: Vec<Mark>,
    /// So many steps were judged.
    pub steps: usize,
}

/// A mark of one build that the other lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    pub index: usize,
    pub change: Change,
    /// It is of a worse class than what the other build did there.
    pub is_worse: bool,
}

impl Marks {
    /// The marks of a trial, with the verdict whose divergences they stand for, in the same order.
    pub fn of(trial: &Trial) -> (Marks, Verdict) {
        let verdict = judge(trial, Bugs::empty());
        let marks =
            verdict.divergences.iter().map(|divergence| Mark::of(divergence, trial)).collect();
        let last = verdict.acts.len().checked_sub(1).map_or(0, |op| trial.plan.ops[op].step);
        (Marks { marks, steps: last + usize::from(verdict.undecided.is_none()) }, verdict)
    }

    /// What this build does wrong that the `other` does not, as far as their states can be taken to
    /// be the same. Past a difference in mere bookkeeping, all but that bookkeeping can.
    pub fn shifts_from(&self, other: &Marks) -> Vec<Shift> {
        let (mut shifts, mut apart) = (Vec::new(), EnumSet::<Aspect>::empty());
        let steps =
            BTreeSet::from_iter(self.marks.iter().chain(&other.marks).map(|mark| mark.step));
        for step in steps.into_iter().take_while(|&step| step < self.steps.min(other.steps)) {
            let (own, theirs) =
                (self.lacking_in(other, step, apart), other.lacking_in(self, step, apart));
            for &(index, mark) in &own {
                let instead = theirs
                    .iter()
                    .filter(|(_, old)| old.overlaps(mark))
                    .map(|(_, old)| old.class)
                    .min();
                let change = if instead.is_some() { Change::Changed } else { Change::Regression };
                shifts.push(Shift {
                    index,
                    change,
                    is_worse: instead.is_none_or(|old| mark.class < old),
                });
            }
            for (_, mark) in own.iter().chain(&theirs).filter(|(_, mark)| mark.leaves_state()) {
                match mark.aspect.filter(|aspect| aspect.steers_nothing() && !mark.hides_rest) {
                    Some(aspect) if aspect.is_counter() => {
                        apart |= EnumSet::all()
                            .iter()
                            .filter(|one: &Aspect| one.is_counter())
                            .collect::<EnumSet<_>>()
                            | Aspect::Lag
                    }
                    Some(aspect) => apart |= aspect,
                    None => return shifts,
                }
            }
        }
        shifts
    }

    /// Whether neither build does wrong anything that the other does not.
    pub fn agrees_with(&self, other: &Marks) -> bool {
        self.shifts_from(other).is_empty() && other.shifts_from(self).is_empty()
    }

    fn lacking_in(
        &self,
        other: &Marks,
        step: usize,
        apart: EnumSet<Aspect>,
    ) -> Vec<(usize, &Mark)> {
        let of_step = self.marks.iter().enumerate().filter(|(_, mark)| {
            mark.step == step && !mark.aspect.is_some_and(|aspect| apart.contains(aspect))
        });
        of_step.filter(|(_, mark)| !other.marks.iter().any(|theirs| theirs.is_same(mark))).collect()
    }

    /// What two runs of one build agree on, if that is everything but some values.
    pub fn common(mut self, other: &Marks) -> Option<Marks> {
        let is_alike = (self.steps, self.marks.len()) == (other.steps, other.marks.len());
        for (own, theirs) in
            self.marks.iter_mut().zip(&other.marks).filter(|(own, theirs)| own != theirs)
        {
            own.forget_value();
            own.is_same(theirs).then_some(())?;
        }
        is_alike.then_some(self)
    }
}
