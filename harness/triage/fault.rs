//! A fault: the kind of step that brings it out, and how it shows.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use streamcheck_model::{Command, Situation, Situations};
use strum::IntoStaticStr;

use crate::judge::{Divergence, Kind, Symptom, Verdict};
use crate::plan::{Actor, Plan, Trigger};
use crate::text::slug;

/// How bad a finding is, worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    /// The server ends, hangs, or sends something that is no reply.
    Crash,
    /// Something is lost or changed by a restart, a failover or DUMP and RESTORE.
    Durability,
    /// A step leaves wrong entries, cursors, consumers, pending rows or counters.
    State,
    /// A blocked reader is woken wrongly, or not at all.
    Blocking,
    /// A reply is wrong, but the state is right.
    #[default]
    Reply,
    /// A command or an option is missing.
    Unsupported,
    /// An error has the right code and other words. It fails only a strict run.
    Wording,
}

impl Class {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// How much of a history a fault accounts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Reach {
    /// Its symptoms, at the triggering step.
    Step,
    /// Its symptoms, from the triggering step on.
    Fields,
    /// Everything from where it shows: the server's state is no longer the model's.
    Everything,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub name: String,
    pub class: Class,
    pub trigger: Trigger,
    pub symptoms: Vec<Symptom>,
    pub reach: Reach,
}

/// Nothing can be tested without these, so their faults are looked past and not avoided.
const ESSENTIAL: [Command; 3] = [Command::Xadd, Command::XgroupCreate, Command::Xreadgroup];

impl Divergence {
    /// The op that is to blame: for wrong state, the step before the read that shows it.
    pub fn culprit(&self, plan: &Plan) -> usize {
        let is_queued = self.sent != self.op && !self.concerns_waiter(plan);
        if is_queued || (self.sent == self.op && !self.shows_state(plan)) {
            return self.sent;
        }
        plan.ops[..=self.op].iter().rposition(|op| !op.is_read_back()).unwrap_or(self.op)
    }

    pub fn shows_state(&self, plan: &Plan) -> bool {
        plan.ops[self.sent].is_read_back() && self.symptom.shows_state()
    }

    fn concerns_waiter(&self, plan: &Plan) -> bool {
        plan.ops[self.sent].send().is_some_and(|send| send.may_block)
    }

    pub fn class(&self, plan: &Plan) -> Class {
        let Symptom { kind, field, .. } = &self.symptom;
        let culprit = self.culprit(plan);
        let is_unknown = |text: &str| {
            ["unknown command", "unknown subcommand"]
                .iter()
                .any(|phrase| text.to_lowercase().contains(phrase))
        };
        match kind {
            Kind::NotRecovered => Class::Durability,
            _ if kind.breaks_server() => Class::Crash,
            Kind::Refused | Kind::Wording | Kind::ErrorCode
                if is_unknown(&self.actual) && !is_unknown(&self.expected) =>
            {
                Class::Unsupported
            }
            Kind::Wording => Class::Wording,
            _ if plan.ops[culprit].actor() == Actor::Recover => Class::Durability,
            Kind::NoReply | Kind::EarlyReply => Class::Blocking,
            _ if self.concerns_waiter(plan) && self.sent != self.op && *kind != Kind::Type => {
                Class::Blocking
            }
            Kind::Lost | Kind::DeliveredTwice => Class::State,
            _ if self.shows_state(plan) || field == "lag" => Class::State,
            _ => Class::Reply,
        }
    }
}

impl Fault {
    /// The fault behind a divergence in a minimal scenario. `aftermath` is what else is wrong with
    /// the state after the same step.
    pub fn behind(
        divergence: &Divergence,
        plan: &Plan,
        verdict: &Verdict,
        aftermath: Vec<Symptom>,
    ) -> Fault {
        let (mut class, symptom) = (divergence.class(plan), &divergence.symptom);
        // The wrong type is wrong whatever led to the reply.
        let culprit =
            if symptom.kind == Kind::Type { divergence.sent } else { divergence.culprit(plan) };
        let met = verdict.situations.get(culprit).copied().unwrap_or_default();
        let actor = if symptom.field == "lag" { symptom.actor } else { plan.ops[culprit].actor() };
        let mut trigger = Trigger {
            actor,
            situations: met.iter().filter(|situation| !situation.is_routine()).collect(),
        };
        let is_bare = trigger.situations.is_empty();
        if class == Class::Wording
            || class == Class::Unsupported
            || (symptom.kind == Kind::Type && !symptom.field.is_empty())
        {
            trigger.situations &= Situation::Full | Situation::Range;
        }

        let mut symptoms = Vec::from_iter([symptom.clone()].into_iter().chain(aftermath).unique());
        let is_shallow = matches!(class, Class::Wording) || symptom.kind == Kind::Type;
        if is_shallow {
            symptoms.truncate(1);
        }
        let changes_state = divergence.shows_state(plan) || symptoms.len() > 1;
        let is_essential =
            is_bare && ESSENTIAL.iter().any(|&command| actor == Actor::Command(command));
        let concerns_consumer_times = |symptom: &Symptom| {
            symptom.is_about_time()
                && !symptom.field.ends_with("delivery-time")
                && symptom.actor != Actor::Command(Command::Xpending)
        };
        let reach = match class {
            Class::Crash | Class::Blocking => Reach::Everything,
            Class::Unsupported if actor.writes() => Reach::Everything,
            _ if symptom.kind == Kind::NotRecovered => Reach::Everything,
            _ if !changes_state => Reach::Step,
            _ if is_essential || symptoms.iter().all(concerns_consumer_times) => Reach::Fields,
            _ => Reach::Everything,
        };
        if class == Class::Reply && changes_state {
            class = Class::State;
        }
        Fault { name: name(class, trigger, symptom, reach), class, trigger, symptoms, reach }
    }

    /// A command, or one option of it, that the server does not have.
    pub fn unsupported(trigger: Trigger, symptom: &Symptom) -> Fault {
        let reach = if trigger.actor.writes() { Reach::Everything } else { Reach::Step };
        let class = Class::Unsupported;
        Fault {
            name: name(class, trigger, symptom, reach),
            class,
            trigger,
            symptoms: vec![symptom.clone()],
            reach,
        }
    }

    pub fn explains(&self, divergence: &Divergence, plan: &Plan, verdict: &Verdict) -> bool {
        let symptom = &divergence.symptom;
        let met = |op: usize| verdict.situations.get(op).copied().unwrap_or(Situations::empty());
        let fires = |op: usize| self.trigger.fires(plan.ops[op].actor(), met(op));
        match self.class {
            Class::Wording => {
                symptom.kind == Kind::Wording
                    && self.symptoms.iter().any(|own| own.field == symptom.field)
            }
            Class::Unsupported => fires(divergence.sent),
            _ if !self.symptoms.contains(symptom) => false,
            _ if symptom.field == "lag" && self.reach == Reach::Step => {
                self.trigger.fires(symptom.actor, met(divergence.sent))
            }
            _ if self.reach == Reach::Step || symptom.actor.writes() => {
                fires(divergence.sent) || fires(divergence.culprit(plan))
            }
            _ => (0..=divergence.op).rev().any(fires),
        }
    }

    /// For a fault that was never shrunk, whose trigger is mostly chance.
    pub fn named_by_symptom(self) -> Fault {
        let trigger = Trigger { actor: self.symptoms[0].actor, situations: Situations::empty() };
        Fault { name: name(self.class, trigger, &self.symptoms[0], self.reach), trigger, ..self }
    }

    /// The fault in a sentence.
    pub fn describe(&self) -> String {
        let (options, cases): (Vec<_>, Vec<_>) =
            self.trigger.situations.iter().partition(|situation| situation.is_option());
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
        let in_field = if field.is_empty() { String::new() } else { format!(" ({field})") };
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

    /// Whether the search does better to keep away from the trigger.
    pub fn is_obstacle(&self) -> bool {
        self.reach == Reach::Everything || self.class == Class::Unsupported
    }
}

/// A name that depends on the fault, and not on the scenario that it was first seen in.
fn name(class: Class, trigger: Trigger, symptom: &Symptom, reach: Reach) -> String {
    const MOST_WORDS: usize = 8;
    let brief =
        |text: &str| slug(text.trim_start_matches("ERR ")).split('-').take(MOST_WORDS).join("-");
    let step = format!(
        "{} {}",
        trigger.actor.name(),
        trigger.situations.iter().map(Situation::name).join(" ")
    );
    let (kind, field): (&str, _) = (symptom.kind.into(), brief(&symptom.field));
    let is_elsewhere = symptom.actor != trigger.actor && !symptom.actor.writes();
    slug(&match class {
        Class::Wording => {
            format!("wording {field} {:03x}", crate::text::fingerprint(&symptom.field) % 0x1000)
        }
        Class::Unsupported => format!("unsupported {step}"),
        // Wrong state shows in several reads, and which comes first depends on the scenario.
        _ if is_elsewhere
            && reach == Reach::Everything
            && !trigger.situations.is_empty()
            && class != Class::Blocking =>
        {
            format!("{step} state")
        }
        _ if field.is_empty() && is_elsewhere => {
            format!("{step} {kind} in {}", symptom.actor.name())
        }
        _ if field.is_empty() && matches!(symptom.kind, Kind::Wrong | Kind::Type) => {
            format!("{step} {kind} reply")
        }
        _ => format!("{step} {kind} {field}"),
    })
}
