//! What an investigation is looking for, and how it looks at a scenario.

use std::sync::Arc;
use std::time::Duration;

use streamcheck_model::Bugs;

use super::lab::Lab;
use super::sighting::Sighting;
use crate::history::Trial;
use crate::plan::Reads;
use crate::run::{Halted, Pace};
use crate::scenario::Scenario;
use crate::triage::{Change, Marks, Signature};

pub struct Inquiry<'a, 'b> {
    pub lab: &'a mut Lab<'b>,
    /// The faults that are no news.
    pub known: &'a [Signature],
    pub control: Control<'a, 'b>,
    /// How long to shrink for, if at all.
    pub shrink_time: Option<Duration>,
}

/// What a divergence is held against, besides the model.
pub enum Control<'a, 'b> {
    None,
    /// It counts only where it differs from this other build, and in this way.
    Build(&'a mut Lab<'b>, Change),
    /// A recording shows that the old build was right in this very case. It cannot say so of any
    /// other, so the wrong step must go on meeting the same situations with the same result.
    Recording,
}

impl Inquiry<'_, '_> {
    /// The sighting in a trial that is like this one. If there is none, any news will do if it `may_differ`.
    pub(super) fn sighting_in(
        &mut self,
        trial: &Arc<Trial>,
        like: &Sighting,
        may_differ: bool,
        pace: Pace,
    ) -> Halted<Option<Sighting>> {
        let mut news = match &self.control {
            Control::None => {
                let verdict =
                    self.lab.judge(trial, self.known, Bugs::from_iter(like.divergence.bug));
                Sighting::first_news(trial, &verdict, self.known)
            }
            _ => Sighting::news(trial, &Marks::of(trial).1, self.known),
        };
        let is_like = |other: &Sighting| match self.control {
            Control::Recording => like.is_like(&other.divergence) && is_same_result(like, other),
            _ => like.is_like(&other.divergence),
        };
        let may_differ = may_differ
            && like.divergence.bug.is_none()
            && !matches!(self.control, Control::Recording);
        news.retain(|other| may_differ || is_like(other));
        news.sort_by_key(|other| !is_like(other));
        let Control::Build(other, change) = &mut self.control else {
            return Ok(news.into_iter().next());
        };
        if news.is_empty() {
            return Ok(None);
        }
        let Some(theirs) = other.run_one(&trial.scenario, trial.plan.reads, pace)? else {
            return Ok(None);
        };
        let (own, verdict) = Marks::of(trial);
        let shifts = own.shifts_from(&Marks::of(&theirs).0);
        Ok(news.into_iter().find_map(|sighting| {
            let is_it =
                |index: usize| verdict.divergences[index].site() == sighting.divergence.site();
            let shift =
                shifts.iter().find(|shift| shift.change == *change && is_it(shift.index))?;
            Some(Sighting { is_worse: shift.is_worse, ..sighting })
        }))
    }

    /// Runs a scenario with the state read as closely as its length allows.
    pub(super) fn look(
        &mut self,
        scenario: &Scenario,
        like: &Sighting,
        pace: Pace,
    ) -> Halted<(Option<Arc<Trial>>, Option<Sighting>)> {
        let pace = Pace { stepwise: like.trial.history.is_broken(), ..pace };
        let Some(trial) =
            self.lab.run_one(scenario, Reads::thorough(scenario.steps.len()), pace)?
        else {
            return Ok((None, None));
        };
        let sighting = self.sighting_in(&trial, like, true, pace)?;
        Ok((Some(trial), sighting))
    }
}

fn is_same_result(one: &Sighting, other: &Sighting) -> bool {
    let is_same_value = !one.trial.server.virtual_clock
        || one.divergence.actual.len() > 20
        || one.divergence.actual == other.divergence.actual;
    one.divergence.act.situations == other.divergence.act.situations && is_same_value
}
