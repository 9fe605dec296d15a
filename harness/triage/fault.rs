//! A fault: the kind of step that brings it out, and how it shows.

use itertools::Itertools;
use serde::Deserialize;
use streamcheck_model::{Command, Situation, Situations};
use strum::IntoStaticStr;

use super::{Class, naming};
use crate::generate::Obstruction;
use crate::judge::{Aspect, Divergence, Kind, Symptom, Verdict};
use crate::plan::{Actor, Plan, Trigger};

/// How much of a history a fault accounts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Reach {
    /// Its symptoms, at the triggering step.
    Step,
    /// The parts of the state that its symptoms concern, from the triggering step on.
    Fields,
    /// Everything from where it shows: the server's state is no longer the model's.
    Everything,
}

/// Several faults share a name if they seem to have one cause.
#[derive(Clone, Debug)]
pub struct Fault {
    pub name: String,
    pub class: Class,
    pub trigger: Trigger,
    /// The one that shows it first, then the others that the same step leaves.
    pub symptoms: Vec<Symptom>,
    pub reach: Reach,
}

impl Fault {
    /// The fault behind a divergence in a minimal scenario. `met` is what the step at fault has to
    /// meet, and `aftermath` is what else is wrong with the state after it.
    pub fn behind(
        divergence: &Divergence,
        plan: &Plan,
        met: Situations,
        aftermath: Vec<Symptom>,
    ) -> Fault {
        let (mut class, symptom) = (divergence.class(plan), &divergence.symptom);
        let is_derived = symptom.aspect() == Some(Aspect::Lag);
        let mut trigger = Trigger {
            actor: if is_derived {
                symptom.actor
            } else {
                plan.ops[divergence.culprit(plan)].actor()
            },
            situations: met,
        };
        let mut symptoms = vec![symptom.clone()];
        if symptom.is_of_form() && class != Class::Unsupported {
            trigger = Trigger {
                actor: symptom.actor,
                situations: met & (Situation::Full | Situation::Range),
            };
        } else if class == Class::Unsupported {
            trigger.situations.clear();
        } else {
            // When a consumer was seen is a matter of its own, whatever else the step gets wrong.
            let is_alike = |other: &Symptom| {
                (other.aspect() == Some(Aspect::ConsumerTimes))
                    == (symptom.aspect() == Some(Aspect::ConsumerTimes))
            };
            symptoms = symptoms
                .into_iter()
                .chain(aftermath.into_iter().filter(is_alike))
                .unique()
                .collect();
        }

        // Servers count the arguments of all commands in one place.
        if class == Class::Crash && met.contains(Situation::WrongArity) {
            trigger.actor = Actor::Any;
        }

        let of_state = &symptoms[usize::from(!divergence.shows_state(plan))..];
        let is_bookkeeping =
            of_state.iter().all(|symptom| symptom.aspect().is_some_and(Aspect::is_bookkeeping));
        let differs_on_error =
            matches!(symptom.kind, Kind::Accepted | Kind::Refused) && !divergence.shows_state(plan);
        let reach = match class {
            Class::Crash | Class::Blocking => Reach::Everything,
            _ if symptom.kind == Kind::NotRecovered
                || (differs_on_error && trigger.actor.writes()) =>
            {
                Reach::Everything
            }
            _ if of_state.is_empty() => Reach::Step,
            _ if is_bookkeeping || is_essential(trigger) => Reach::Fields,
            _ => Reach::Everything,
        };
        if class == Class::Reply && !of_state.is_empty() && !differs_on_error {
            class = Class::State;
        }
        Fault { name: naming::name(class, trigger, symptom), class, trigger, symptoms, reach }
    }

    /// A command, or one option of it, that the server does not have.
    pub fn unsupported(trigger: Trigger, symptom: &Symptom) -> Fault {
        let reach = if trigger.actor.writes() { Reach::Everything } else { Reach::Step };
        let class = Class::Unsupported;
        Fault {
            name: naming::name(class, trigger, symptom),
            class,
            trigger,
            symptoms: vec![symptom.clone()],
            reach,
        }
    }

    pub fn explains(&self, divergence: &Divergence, plan: &Plan, verdict: &Verdict) -> bool {
        let (symptom, own) = (&divergence.symptom, &self.symptoms[0]);
        let met = |op: usize| verdict.situations.get(op).copied().unwrap_or_default();
        let fires = |op: usize| self.trigger.fires(plan.ops[op].actor(), met(op));
        // A reader that is woken does what any read does.
        let wakes = |op: usize| {
            self.trigger.actor == Actor::Command(Command::Xreadgroup)
                && is_essential(self.trigger)
                && met(op).contains(Situation::Woken)
        };
        let has_fired = || (0..=divergence.op).rev().any(|op| fires(op) || wakes(op));
        let is_tainted = || {
            symptom
                .aspect()
                .is_some_and(|aspect| self.symptoms.iter().any(|own| own.aspect() == Some(aspect)))
        };
        match self.reach {
            _ if self.class == Class::Unsupported => {
                fires(divergence.sent) && divergence.is_an_error()
            }
            _ if matches!(own.kind, Kind::Wording | Kind::ErrorCode) => {
                (own.kind, &own.field) == (symptom.kind, &symptom.field)
            }
            _ if own.is_of_form() => own == symptom,
            // Any of the steps before may have led up to it.
            _ if own.kind.breaks_server() => own.kind == symptom.kind && has_fired(),
            Reach::Step if own.aspect() == Some(Aspect::Lag) => {
                own == symptom && self.trigger.fires(own.actor, met(divergence.sent))
            }
            _ if own == symptom && (fires(divergence.sent) || fires(divergence.culprit(plan))) => {
                true
            }
            Reach::Step => false,
            Reach::Fields => is_tainted() && has_fired(),
            Reach::Everything => {
                plan.ops[divergence.sent].is_read_back()
                    && (is_tainted() || self.symptoms.contains(symptom))
                    && has_fired()
            }
        }
    }

    /// The one fault behind two commands that break the connection in the same way when they fail.
    pub fn generalized_with(&self, other: &Fault) -> Option<Fault> {
        let trigger = Trigger { actor: Actor::Any, situations: Situation::Rejected.into() };
        let general = Fault {
            name: naming::name(self.class, trigger, &self.symptoms[0]),
            trigger,
            ..self.clone()
        };
        let is_specific = |fault: &Fault| {
            general.covers(fault)
                && fault.trigger.actor != Actor::Any
                && !fault.trigger.situations.contains(Situation::OddName)
        };
        (is_specific(self) && is_specific(other) && self.trigger.actor != other.trigger.actor)
            .then_some(general)
    }

    /// Whether `other` is this fault's unusual case or option with more besides, and so likely its doing too.
    pub fn covers(&self, other: &Fault) -> bool {
        if self.trigger.actor == Actor::Any {
            let is_alike =
                other.class == Class::Crash && other.symptoms[0].kind == self.symptoms[0].kind;
            return is_alike && self.trigger.fires(other.trigger.actor, other.trigger.situations);
        }
        let is_of_value = |fault: &Fault| {
            matches!(fault.class, Class::State | Class::Reply)
                && matches!(fault.symptoms[0].kind, Kind::Wrong | Kind::TooFew | Kind::TooMany)
        };
        let telling: Situations =
            self.trigger.situations.iter().filter(|situation| !situation.is_routine()).collect();
        let is_unusual = telling
            .iter()
            .any(|situation| !situation.is_option() && situation != Situation::NothingToRead);
        let adds_only_options = (other.trigger.situations - telling).iter().all(|situation| {
            (situation.is_option() && situation != Situation::History) || situation.is_routine()
        });
        let is_same_use = !telling.is_empty()
            && adds_only_options
            && self.symptoms[0].actor == other.symptoms[0].actor
            && self.symptoms[0].aspect() == other.symptoms[0].aspect();
        is_of_value(self)
            && is_of_value(other)
            && (is_unusual || is_same_use)
            && self.trigger.actor == other.trigger.actor
            && other.trigger.situations.is_superset(telling)
    }

    /// How far the search does well to keep away from the trigger.
    pub fn obstruction(&self) -> Option<Obstruction> {
        let percent_ahead = match (self.class, self.reach) {
            (Class::Unsupported, _) => 0,
            _ if is_essential(self.trigger) => return None,
            (Class::Crash, _) => 0,
            (_, Reach::Step) => return None,
            // A case goes on past it, but cannot show another fault in the same fields.
            (_, Reach::Fields) => 60,
            (Class::Blocking, _) => 3,
            (_, Reach::Everything) => 10,
        };
        Some(Obstruction { trigger: self.trigger, percent_ahead })
    }

    /// The fault in a sentence.
    pub fn describe(&self) -> String {
        let telling = self.trigger.situations.iter().filter(|situation| !situation.is_routine());
        let (options, cases): (Vec<_>, Vec<_>) =
            telling.partition(|situation| situation.is_option());
        let listed = |lead: &str, situations: Vec<Situation>| match situations
            .iter()
            .map(|situation| situation.describe())
            .join(" and ")
        {
            list if list.is_empty() => list,
            list => format!("{lead}{list}"),
        };
        let step = format!("{}{}", self.trigger.actor.name(), listed(" with ", options));
        let Symptom { actor, field, kind } = &self.symptoms[0];
        let in_field = if field.is_empty() {
            String::new()
        } else {
            format!(" ({})", field.trim_start_matches([':', ' ']))
        };
        let in_read = if *actor == self.trigger.actor {
            String::new()
        } else {
            format!(" in {}", actor.name())
        };
        match self.class {
            Class::Unsupported => format!("{step} is not supported"),
            _ => format!(
                "{step}{}: {}{in_field}{in_read}",
                listed(", where ", cases),
                kind.describe()
            ),
        }
    }
}

/// Nothing can be tested without these steps, so their faults are looked past and not avoided.
fn is_essential(trigger: Trigger) -> bool {
    let is_ordinary = (Situation::Delivered | Situation::NewConsumer | Situation::NothingToRead)
        .is_superset(trigger.situations);
    is_ordinary
        && [Command::Xadd, Command::XgroupCreate, Command::Xreadgroup]
            .map(Actor::Command)
            .contains(&trigger.actor)
}
