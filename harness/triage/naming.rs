//! Names for faults. A name stands for the likely cause, and leaves out whatever depends on the
//! scenario in which a fault was first seen, so that one cause is one finding under any seed.

use enumset::enum_set;
use itertools::Itertools;
use streamcheck_model::{Command, Situation, Situations};

use super::Class;
use crate::judge::{Aspect, Kind, Symptom};
use crate::plan::{Actor, Trigger};
use crate::text::{fingerprint, slug};

const TRIM_OPTIONS: Situations = {
    use Situation::*;
    enum_set!(Maxlen | Minid | Approximate | Limit | Keepref | Delref | Acked)
};

const WAITING: Situations = {
    use Situation::*;
    enum_set!(Block | Blocked | Dollar | NothingToRead | MissingKey)
};

pub fn name(class: Class, trigger: Trigger, symptom: &Symptom) -> String {
    let (options, cases) = (labels(trigger.situations, true), labels(trigger.situations, false));
    let (doer, kind, field) = (doer(trigger), <&str>::from(symptom.kind), symptom.field.as_str());
    let (path, detail) = field.split_once(':').unwrap_or((field, ""));
    let last = path.rsplit('.').next().unwrap_or_default();
    let aspect = symptom.aspect();
    let part = aspect.map_or(last, |aspect| aspect.into());
    let is_own_reply = symptom.actor == trigger.actor && aspect != Some(Aspect::Lag);
    let has = |situation| trigger.situations.contains(situation);
    slug(&match symptom.kind {
        _ if class == Class::Unsupported => format!("unsupported {doer} {options}"),
        Kind::Wording => format!("wording {} {:03x}", brief(field), fingerprint(field) % 0x1000),
        Kind::ErrorCode => format!("error code {field}"),
        Kind::Accepted if field.starts_with("NOGROUP") => format!("{doer} accepts missing group"),
        Kind::Accepted => format!("accepts {}", brief(field)),
        Kind::Refused if is_own_reply => refusal(trigger, symptom),
        Kind::Type if last == "fields" => "type of field values".into(),
        Kind::Type => of_type(&doer.replace("XREADGROUP", "XREAD"), last, detail.trim()),
        Kind::Order if last == "name" => "order of names".into(),
        Kind::Missing | Kind::Unknown | Kind::Order => format!("{doer} {options} {kind} {path}"),
        Kind::Garbled | Kind::Crash if has(Situation::OddName) => format!("odd name {kind}"),
        Kind::Crash | Kind::Hang | Kind::Garbled | Kind::OutOfStep
            if has(Situation::WrongArity) =>
        {
            format!("wrong arity {kind}")
        }
        _ if trigger.actor == Actor::Any => format!("{kind} on errors"),
        Kind::Crash | Kind::Hang | Kind::Garbled | Kind::OutOfStep => format!("{doer} {kind}"),
        _ if class == Class::Blocking && has(Situation::Released) => {
            format!("{doer} under reader {kind}")
        }
        Kind::EarlyReply if has(Situation::KeptWaiting) => "reader woken for nothing".into(),
        Kind::NoReply if has(Situation::Woken) => "reader not woken".into(),
        Kind::EarlyReply | Kind::NoReply
            if !is_own_reply || labels(trigger.situations - WAITING, false).is_empty() =>
        {
            format!("{} reader {kind}", doer.replace("XREADGROUP", "XREAD"))
        }
        // The read's own arguments go wrong, as they would without BLOCK.
        Kind::EarlyReply | Kind::NoReply => format!(
            "{doer} {} {}",
            labels(trigger.situations - WAITING, true),
            labels(trigger.situations - WAITING, false)
        ),
        _ if class == Class::Blocking => "reader woken with wrong reply".into(),
        _ if class == Class::Durability => {
            format!("{doer} {cases} {}", if part.is_empty() { kind } else { part })
        }
        _ if aspect == Some(Aspect::Lag) => {
            format!("lag {}", if cases.is_empty() { "wrong" } else { &cases })
        }
        _ if has(Situation::Trimmed) && aspect.is_some_and(Aspect::is_bookkeeping) => {
            format!("trim {part}")
        }
        _ if aspect == Some(Aspect::ConsumerTimes) => format!("consumer {last}"),
        _ if has(Situation::Abandoned) => "dropped reader is served".into(),
        _ if has(Situation::Rejected) => format!("{doer} fails halfway"),
        // An unusual case that goes wrong does so for one reason, however that shows.
        _ if cases == "missing" => format!("{doer} missing key"),
        _ if !cases.is_empty() => format!("{doer} {options} {cases}"),
        _ if is_own_reply && matches!(last, "" | "entries" | "id" | "fields") => {
            format!("{doer} {options} reply")
        }
        _ if is_own_reply => {
            format!("{doer} {options} reply {}", path.split('.').next().unwrap_or_default())
        }
        _ if symptom.kind == Kind::Refused => format!("{doer} {options} unreadable state"),
        _ => format!("{doer} {options} {}", if part.is_empty() { kind } else { part }),
    })
}

/// `shapes` is such as `string as integer`. One mistake has one name in both protocols.
fn of_type(doer: &str, field: &str, shapes: &str) -> String {
    let (due, given) = shapes.split_once(" as ").unwrap_or_default();
    let is_nil = |shape: &str| shape.starts_with("nil") || shape == "null";
    match (due, given) {
        ("nil string" | "nil array", "null") | ("array", "map") => "resp3 replies in resp2".into(),
        _ if due == given => format!("{doer} {field} wrong length"),
        ("status", "string") => "status as string".into(),
        _ if is_nil(given) => format!("{doer} {field} wrong nil"),
        _ if is_nil(due) => format!("{doer} {field} empty for nil"),
        _ => format!("{doer} {field} {shapes}"),
    }
}

/// Refusing one kind of argument is one decision, in whichever commands and words.
fn refusal(trigger: Trigger, symptom: &Symptom) -> String {
    use Situation::*;
    let first_of = |kinds: &[Situation]| {
        kinds
            .iter()
            .find(|&&kind| trigger.situations.contains(kind))
            .map(|&kind| labels(kind.into(), false))
    };
    match first_of(&[InTransaction, Negative, LooseId, OddName, LargeNumber, Zero, RepeatedOption])
    {
        Some(kind) => format!("refuses {kind}"),
        // A server's own words name the cause. The stock ones are said of anything.
        None if !symptom.is_stock_error() => format!("refuses {}", brief(&symptom.field)),
        None => match first_of(&[MissingKey, MissingGroup]) {
            Some(kind) => format!("{kind} key refused as {}", brief(&symptom.field)),
            None => format!(
                "{} {} refused as {}",
                doer(trigger),
                labels(trigger.situations, true),
                brief(&symptom.field)
            ),
        },
    }
}

/// Commands that servers build on the same code count as one.
fn doer(trigger: Trigger) -> &'static str {
    use Command::*;
    let Actor::Command(command) = trigger.actor else { return trigger.actor.name() };
    match command {
        Xtrim => "trim",
        Xadd if !trigger.situations.is_disjoint(TRIM_OPTIONS) => "trim",
        Xrange | Xrevrange => "range",
        XgroupCreate | XgroupSetid
            if !trigger.situations.is_disjoint(Situation::Dollar | Situation::Entriesread) =>
        {
            "xgroup"
        }
        _ if command != XgroupDestroy && trigger.situations.contains(Situation::Released) => {
            "key loss"
        }
        _ => command.name(),
    }
}

fn labels(situations: Situations, of_options: bool) -> String {
    let telling = situations
        .iter()
        .filter(|situation| situation.is_option() == of_options && !situation.is_routine());
    let label = |situation: Situation| match situation {
        Situation::MissingKey | Situation::MissingGroup => "missing",
        _ => situation.name(),
    };
    telling.map(label).dedup().join(" ")
}

/// The first words of an error, without those that tell nothing.
fn brief(error: &str) -> String {
    const MOST_WORDS: usize = 6;
    const FILLERS: [&str; 12] = [
        "err",
        "the",
        "a",
        "an",
        "is",
        "as",
        "in",
        "for",
        "or",
        "specified",
        "argument",
        "command",
    ];
    slug(error)
        .split('-')
        .filter(|word| !FILLERS.contains(word))
        .unique()
        .take(MOST_WORDS)
        .join(" ")
}
