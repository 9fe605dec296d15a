//! What a fault is: the steps that bring it out, where it shows, and what is wrong there.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use streamcheck_model::{Bug, Situation, Situations};

use super::cause::{is_fatal, is_signal, telling};
use crate::judge::{Divergence, Mismatch, Place};
use crate::plan::{Act, Actor, Plan, Trigger};
use crate::scenario::Cast;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "Saved", try_from = "Saved")]
pub struct Signature {
    /// An upstream bug is told by the model's imitation of it, and the rest says only how it showed.
    pub bug: Option<Bug>,
    pub trigger: Trigger,
    /// The kind of error that the step is due, if any.
    pub error: Option<String>,
    pub place: Place,
    pub mismatch: Mismatch,
}

impl Signature {
    /// Of a divergence as it was seen, with all that its step met in the trigger.
    pub fn of(divergence: &Divergence) -> Signature {
        Signature::of_act(divergence, &divergence.act)
    }

    /// Of a divergence that did not happen again. What its step met is mostly chance, and for an exit, so is the step.
    pub fn of_one_off(divergence: &Divergence, plan: &Plan) -> Signature {
        let Signature { bug, error, place, mismatch, .. } = Signature::of(divergence);
        let actor = match mismatch {
            Mismatch::Exit(_) => Actor::Housekeeping,
            _ => plan.ops[divergence.answered].act.actor,
        };
        let (error, place) = match place {
            Place::Connection => (None, place),
            Place::State(_) => (error, Place::Reply(String::new())),
            _ => (error, place),
        };
        Signature {
            bug,
            trigger: Trigger { actor, situations: Situations::empty() },
            error,
            place,
            mismatch,
        }
    }

    fn of_act(divergence: &Divergence, act: &Act) -> Signature {
        let (place, mismatch) = (divergence.place.clone(), divergence.mismatch.clone());
        Signature {
            bug: divergence.bug,
            trigger: act.trigger(),
            error: act.error.map(String::from),
            place,
            mismatch,
        }
    }

    /// Whether one of these signatures covers a divergence, whoever in its step is to blame.
    pub fn any_covers<'a>(
        known: impl IntoIterator<Item = &'a Signature>,
        divergence: &Divergence,
    ) -> bool {
        let acts = [&divergence.act].into_iter().chain(&divergence.accomplices);
        let seen = acts.map(|act| Signature::of_act(divergence, act)).collect_vec();
        known.into_iter().any(|own| seen.iter().any(|seen| own.covers(seen)))
    }

    /// Whether `other` is an instance of this fault. Nothing else decides that two faults are the same.
    pub fn covers(&self, other: &Signature) -> bool {
        let is_alike = self.mismatch == other.mismatch && self.place == other.place;
        let is_triggered = self.trigger.includes(other.trigger);
        match (&self.mismatch, &self.place) {
            _ if self.bug.is_some() || other.bug.is_some() => self.bug == other.bug,
            // One race goes wrong in many ways, and only bringing the server down sets one apart.
            (_, Place::Race(own)) => {
                self.is_fatal_race() == other.is_fatal_race()
                    && matches!(&other.place, Place::Race(theirs) if own.is_within(theirs))
            }
            (Mismatch::Unsupported, _) => is_triggered && other.place != Place::Connection,
            // An error's words are the same in every command.
            (Mismatch::Wording, _) => is_alike && self.error == other.error,
            // An assertion or a panic names its own place in the code.
            (Mismatch::Exit(headline), _) if !is_signal(headline) => is_alike,
            // Which signal a stray access ends in is chance.
            (Mismatch::Exit(_), _) => {
                matches!(&other.mismatch, Mismatch::Exit(headline) if is_signal(headline))
                    && is_triggered
                    && (self.error.is_none() || self.error == other.error)
            }
            (_, Place::Connection) => {
                is_alike && is_triggered && (self.error.is_none() || self.error == other.error)
            }
            _ => is_alike && is_triggered && self.error == other.error,
        }
    }

    /// Whether it shows in the same way and the same command, under whatever situations.
    pub fn is_like(&self, seen: &Divergence) -> bool {
        (self.trigger.actor, &self.place, &self.mismatch)
            == (seen.act.actor, &seen.place, &seen.mismatch)
    }

    /// Whether a step is one that brings it out.
    pub fn is_pulled_by(&self, act: &Act) -> bool {
        self.trigger.includes(act.trigger())
            && self.error.as_deref().is_none_or(|error| act.error == Some(error))
    }

    pub fn is_exit(&self) -> bool {
        matches!(self.mismatch, Mismatch::Exit(_))
    }

    pub fn can_leave_state(&self) -> bool {
        self.bug.is_none() && !self.mismatch.is_of_form() && self.place != Place::Connection
    }

    /// The situations of its trigger that could be the reason for a mistake.
    pub fn telling(&self) -> Situations {
        telling(self.trigger)
    }

    pub fn of_race(cast: Cast, mismatch: Mismatch) -> Signature {
        let trigger = Trigger { actor: Actor::Race, situations: Situations::empty() };
        Signature { bug: None, trigger, error: None, place: Place::Race(cast), mismatch }
    }

    pub fn is_race(&self) -> bool {
        matches!(self.place, Place::Race(_))
    }

    fn is_fatal_race(&self) -> bool {
        self.is_race() && is_fatal(&self.mismatch)
    }

    /// The steps that bring it out, in words.
    pub fn describe_trigger(&self) -> String {
        let telling = self.trigger.situations.iter().filter(|situation| !situation.is_routine());
        let (options, cases): (Vec<_>, Vec<_>) =
            telling.partition(|situation| situation.is_option());
        let listed = |lead: &str, situations: Vec<Situation>| match situations
            .iter()
            .map(|one| one.describe())
            .join(" and ")
        {
            list if list.is_empty() => list,
            list => format!("{lead}{list}"),
        };
        format!(
            "{}{}{}",
            self.trigger.actor.name(),
            listed(" with ", options),
            listed(", where ", cases)
        )
    }

    /// The fault in a sentence.
    pub fn describe(&self) -> String {
        let (step, what) = (self.describe_trigger(), self.mismatch.describe());
        match (self.bug, &self.place, &self.mismatch) {
            (Some(bug), ..) => bug.describe().into(),
            (_, _, Mismatch::Unsupported) => format!("{step} is not supported"),
            (_, Place::Race(cast), _) => {
                format!("{}, at the same time: {what}", cast.describe("against"))
            }
            (_, Place::State(aspect), _) => {
                format!("{step}: {what} in the state that it leaves ({})", aspect.name())
            }
            (_, Place::Events, _) => format!("{step}: {what} in its keyspace events"),
            (_, Place::Reply(field), _) if !field.is_empty() => format!("{step}: {what} ({field})"),
            _ => format!("{step}: {what}"),
        }
    }
}

/// A signature as it stands in a recording.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    #[serde(skip_serializing_if = "Option::is_none")]
    bug: Option<String>,
    step: String,
    when: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    place: Place,
    mismatch: Mismatch,
}

impl From<Signature> for Saved {
    fn from(Signature { bug, trigger, error, place, mismatch }: Signature) -> Saved {
        let when = trigger.situations.iter().map(|situation| situation.name().into()).collect();
        Saved {
            bug: bug.map(|bug| bug.name().into()),
            step: trigger.actor.name().into(),
            when,
            error,
            place,
            mismatch,
        }
    }
}

impl TryFrom<Saved> for Signature {
    type Error = String;

    fn try_from(
        Saved { bug, step, when, error, place, mismatch }: Saved,
    ) -> Result<Signature, String> {
        let actor =
            Actor::named(&step).ok_or(format!("`{step}` is not a modelled command or step"))?;
        let situation = |name: &String| {
            name.parse::<Situation>().map_err(|_| format!("unknown situation `{name}`"))
        };
        let situations: Situations = when.iter().map(situation).try_collect()?;
        let bug = bug
            .map(|name| name.parse().map_err(|_| format!("unknown upstream bug `{name}`")))
            .transpose()?;
        Ok(Signature { bug, trigger: Trigger { actor, situations }, error, place, mismatch })
    }
}
