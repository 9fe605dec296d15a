//! One wrong answer, in a form that another run, of this build or of another, gives too.

use serde::{Deserialize, Serialize};

use super::class::Class;
use crate::history::Trial;
use crate::judge::{Aspect, Divergence, Mismatch, Place};
use crate::plan::{Actor, TIME_OF_DAY_MS};
use crate::text::{abridge, fingerprint};

const LONGEST_VALUE: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Row", into = "Row")]
pub struct Mark {
    pub step: usize,
    pub class: Class,
    site: Site,
    /// The state that it concerns.
    pub aspect: Option<Aspect>,
    /// The step's other answers say nothing beside this one.
    pub hides_rest: bool,
    /// The name of the mismatch.
    kind: String,
    /// What was answered; empty if that differs from run to run.
    value: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Site {
    /// Whose reply, and the path to a field of it, so that a field's starts with its list's.
    Reply(String),
    State,
    Events,
    Reader,
    Connection,
}

const OWN_REPLY: &str = "reply";
const NAMED_SITES: [(&str, Site); 4] = [
    ("state", Site::State),
    ("events", Site::Events),
    ("reader", Site::Reader),
    ("connection", Site::Connection),
];

impl Mark {
    pub fn of(divergence: &Divergence, trial: &Trial) -> Mark {
        let (ops, mismatch) = (&trial.plan.ops, &divergence.mismatch);
        let (step, answered) = (ops[divergence.seen_at].step, &ops[divergence.answered]);
        let (site, aspect) = match (&divergence.place, answered.act.actor) {
            (Place::Reply(field), Actor::Command(command)) => {
                let earlier = if answered.step == step {
                    String::new()
                } else {
                    format!("step {} ", answered.step)
                };
                let whose = if answered.is_read_back() { command.name() } else { OWN_REPLY };
                let path = format!("{earlier}{whose} {field}").trim_end().into();
                (Site::Reply(path), Aspect::shown_by(command, field, mismatch))
            }
            (Place::State(aspect), _) => (Site::State, Some(*aspect)),
            (Place::Events, _) => (Site::Events, None),
            (Place::Reader, _) => (Site::Reader, None),
            _ => (Site::Connection, None),
        };
        // A write that is refused leaves the state as wrong as one that is botched.
        let is_undone = matches!(mismatch, Mismatch::Refused(_)) && divergence.act.actor.writes();
        let class = divergence.class(&trial.plan);
        Mark {
            step,
            class: if is_undone { class.min(Class::State) } else { class },
            site,
            aspect,
            hides_rest: divergence.ends_case || mismatch.is_of_outcome(),
            kind: mismatch.name().into(),
            value: steady_value(divergence, aspect, trial),
        }
    }

    /// A mark with no value stands for any.
    pub fn is_same(&self, other: &Mark) -> bool {
        let is_open = self.value.is_empty() || other.value.is_empty();
        self.is_at(other) && self.kind == other.kind && (is_open || self.value == other.value)
    }

    pub fn forget_value(&mut self) {
        self.value.clear();
    }

    pub fn is_at(&self, other: &Mark) -> bool {
        (self.step, &self.site) == (other.step, &other.site)
            && (self.site != Site::State || self.aspect == other.aspect)
    }

    /// Whether the build that made this mark cannot be said to be right where the other is.
    pub fn overlaps(&self, other: &Mark) -> bool {
        let is_of_type = [self, other].iter().any(|mark| mark.kind == "type");
        let is_within = match (&self.site, &other.site) {
            (Site::Reply(outer), Site::Reply(inner)) => inner.starts_with(outer) && !is_of_type,
            // A consumer that is missing has no times and no count.
            (Site::State, Site::State) => {
                self.aspect == Some(Aspect::Consumers)
                    && matches!(other.aspect, Some(Aspect::ConsumerTimes | Aspect::ConsumerPending))
            }
            (Site::Reply(own), Site::Connection) => own.starts_with(OWN_REPLY),
            _ => false,
        };
        self.step == other.step && (self.hides_rest || is_within || self.is_at(other))
    }

    pub fn leaves_state(&self) -> bool {
        self.site == Site::State || self.hides_rest
    }
}

/// What was answered, as far as another run would answer the same.
fn steady_value(divergence: &Divergence, aspect: Option<Aspect>, trial: &Trial) -> String {
    let is_time =
        matches!(aspect, Some(Aspect::DeliveryTime | Aspect::ConsumerTimes | Aspect::TimeToLive));
    let actual = match &divergence.mismatch {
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

    let hash = if actual.len() > LONGEST_VALUE {
        format!("{:08x}", fingerprint(&actual))
    } else {
        String::new()
    };
    (abridge(actual, LONGEST_VALUE) + &hash).trim_end().into()
}

fn without_times(text: &str) -> String {
    let ms = text.split('-').next().and_then(|ms| ms.parse().ok());
    if ms.is_some_and(|ms| TIME_OF_DAY_MS.contains(&ms)) { String::new() } else { text.into() }
}

/// A mark as it stands in a recording, where there are thousands.
#[derive(Serialize, Deserialize)]
struct Row(usize, Class, String, Option<Aspect>, bool, String);

impl From<Mark> for Row {
    fn from(Mark { step, class, site, aspect, hides_rest, kind, value }: Mark) -> Row {
        let name = NAMED_SITES.iter().find(|named| named.1 == site).map(|named| named.0);
        let site =
            if let Site::Reply(path) = site { path } else { name.unwrap_or_default().into() };
        Row(step, class, site, aspect, hides_rest, format!("{kind} {value}").trim_end().into())
    }
}

impl From<Row> for Mark {
    fn from(Row(step, class, site, aspect, hides_rest, what): Row) -> Mark {
        let named = NAMED_SITES.into_iter().find(|named| named.0 == site);
        let (kind, value) = what.split_once(' ').unwrap_or((&what, ""));
        let site = named.map_or(Site::Reply(site), |named| named.1);
        Mark { step, class, site, aspect, hides_rest, kind: kind.into(), value: value.into() }
    }
}
