//! Comparing what two builds did with one scenario. Where they first differ, the model says which is right.

use std::collections::BTreeSet;

use enumset::EnumSet;
use serde::{Deserialize, Serialize};
use streamcheck_model::Bugs;

use super::class::Class;
use crate::history::Trial;
use crate::judge::{Aspect, Divergence, Mismatch, Place, Verdict, judge};
use crate::plan::{Actor, TIME_OF_DAY_MS};
use crate::text::{abridge, fingerprint};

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

/// One wrong answer, in a form that another run gives too: the step, how bad it is, where it is, the
/// state that it concerns, whether it hides the step's other answers, and what was answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark(pub usize, pub Class, pub String, pub Option<Aspect>, pub bool, pub String);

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

impl Mark {
    fn of(divergence: &Divergence, trial: &Trial) -> Mark {
        const LONGEST: usize = 48;
        let (ops, mismatch) = (&trial.plan.ops, &divergence.mismatch);
        let (step, answered) = (ops[divergence.seen_at].step, &ops[divergence.answered]);
        let (place, aspect) = match (&divergence.place, answered.act.actor) {
            (Place::Reply(field), Actor::Command(command)) => {
                let earlier = if answered.step == step {
                    String::new()
                } else {
                    format!("step {} ", answered.step)
                };
                let whose = if answered.is_read_back() { command.name() } else { "reply" };
                (
                    format!("{earlier}{whose} {field}").trim_end().into(),
                    Aspect::shown_by(command, field, mismatch),
                )
            }
            (Place::State(aspect), _) => ("state".into(), Some(*aspect)),
            (Place::Events, _) => ("events".into(), None),
            (Place::Reader, _) => ("reader".into(), None),
            _ => ("connection".into(), None),
        };
        let is_time = matches!(
            aspect,
            Some(Aspect::DeliveryTime | Aspect::ConsumerTimes | Aspect::TimeToLive)
        );
        let actual = match mismatch {
            Mismatch::Type { given, .. } => given.clone(),
            Mismatch::Missing(names) => names.clone(),
            Mismatch::Unknown | Mismatch::Order | Mismatch::NoReply | Mismatch::Accepted => {
                String::new()
            }
            // Which signal ends a server, and which stray bytes come first, is chance.
            _ if divergence.place == Place::Connection => String::new(),
            _ if trial.server.virtual_clock => divergence.actual.clone(),
            _ if is_time || divergence.actual.starts_with(['[', '{']) => String::new(),
            _ => without_times(&divergence.actual),
        };
        let hash = if actual.len() > LONGEST {
            format!("{:08x}", fingerprint(&actual))
        } else {
            String::new()
        };
        let what =
            format!("{} {}{hash}", mismatch.name(), abridge(actual, LONGEST)).trim_end().into();
        let hides = divergence.ends_case || mismatch.is_of_outcome();
        // A write that is refused leaves the state as wrong as one that is botched.
        let is_undone = matches!(mismatch, Mismatch::Refused(_)) && divergence.act.actor.writes();
        let class = divergence.class(&trial.plan);
        Mark(
            step,
            if is_undone { class.min(Class::State) } else { class },
            place,
            aspect,
            hides,
            what,
        )
    }

    /// A mark with no value stands for any, since its value differs from run to run.
    fn is_same(&self, other: &Mark) -> bool {
        let is_open = |one: &str, other: &str| other.split(' ').next() == Some(one);
        self.is_at(other)
            && (self.5 == other.5 || is_open(&self.5, &other.5) || is_open(&other.5, &self.5))
    }

    fn is_at(&self, other: &Mark) -> bool {
        (self.0, &self.2) == (other.0, &other.2) && (self.2 != "state" || self.3 == other.3)
    }

    /// Whether the build that made this mark cannot be said to be right where the other is.
    fn overlaps(&self, other: &Mark) -> bool {
        let is_within = |inner: &str, outer: &str| outer != "state" && inner.starts_with(outer);
        let hides_contents = !self.5.starts_with("type") && !other.5.starts_with("type");
        let breaks_instead = other.2 == "connection" && self.2.starts_with("reply");
        self.0 == other.0
            && (self.4
                || breaks_instead
                || self.is_at(other)
                || (hides_contents && is_within(&other.2, &self.2)))
    }

    fn leaves_state(&self) -> bool {
        self.2 == "state" || self.4
    }
}

fn without_times(text: &str) -> String {
    let is_time = |word: &str| {
        word.split('-')
            .next()
            .and_then(|ms| ms.parse().ok())
            .is_some_and(|ms| TIME_OF_DAY_MS.contains(&ms))
    };
    if is_time(text) { String::new() } else { text.into() }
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
        let steps = BTreeSet::from_iter(self.marks.iter().chain(&other.marks).map(|mark| mark.0));
        for step in steps.into_iter().take_while(|&step| step < self.steps.min(other.steps)) {
            let (own, theirs) =
                (self.lacking_in(other, step, apart), other.lacking_in(self, step, apart));
            for &(index, mark) in &own {
                let instead =
                    theirs.iter().filter(|(_, old)| old.overlaps(mark)).map(|(_, old)| old.1).min();
                let change = if instead.is_some() { Change::Changed } else { Change::Regression };
                shifts.push(Shift {
                    index,
                    change,
                    is_worse: instead.is_none_or(|old| mark.1 < old),
                });
            }
            for (_, mark) in own.iter().chain(&theirs).filter(|(_, mark)| mark.leaves_state()) {
                match mark.3.filter(|aspect| aspect.steers_nothing() && !mark.4) {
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

    fn lacking_in(
        &self,
        other: &Marks,
        step: usize,
        apart: EnumSet<Aspect>,
    ) -> Vec<(usize, &Mark)> {
        let of_step = self.marks.iter().enumerate().filter(|(_, mark)| {
            mark.0 == step && !mark.3.is_some_and(|aspect| apart.contains(aspect))
        });
        of_step.filter(|(_, mark)| !other.marks.iter().any(|theirs| theirs.is_same(mark))).collect()
    }

    /// What two runs of one build agree on, if that is everything but some values.
    pub fn common(mut self, other: &Marks) -> Option<Marks> {
        let is_alike = (self.steps, self.marks.len()) == (other.steps, other.marks.len());
        for (own, theirs) in
            self.marks.iter_mut().zip(&other.marks).filter(|(own, theirs)| own != theirs)
        {
            own.5.truncate(own.5.find(' ').unwrap_or(own.5.len()));
            own.is_same(theirs).then_some(())?;
        }
        is_alike.then_some(self)
    }
}
