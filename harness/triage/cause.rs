//! The likely cause of a fault: its signature, less whatever one mistake in a server would be
//! expected to vary. A finding is named after it, so that the name is the same for every seed.

use enumset::enum_set;
use itertools::Itertools;
use streamcheck_model::{Command, Situation, Situations};

use crate::judge::{Aspect, Mismatch, Place};
use crate::plan::{Actor, Trigger};
use crate::text::{fingerprint, slug};

/// Cases that ordinary use is full of. They narrow a trigger, but are no reason for a mistake.
pub const ORDINARY: Situations = {
    use Situation::*;
    enum_set!(
        SeveralGroups
            | SeveralConsumers
            | SeveralEntries
            | SeveralIds
            | SeveralFields
            | CutShort
            | NewStream
            | NonzeroSequence
            | MissingEntry
            | NotPending
            | NothingToRead
            | Blocked
            | Woken
            | InvalidId
            | InvalidNumber
            | Watched
            | Announced
    )
};

/// What a witness meets because it is short, or because of how it happens to be written.
const INCIDENTAL: Situations = {
    use Situation::*;
    enum_set!(
        Maxlen
            | Minid
            | NodeTrimmed
            | Crashed
            | SeveralGroups
            | SeveralEntries
            | SeveralIds
            | NonzeroSequence
            | NewStream
    )
};

/// These may be the cause of a fault, but a witness often has them by chance.
const DOUBTFUL: Situations = {
    use Situation::*;
    enum_set!(ShortId | LowerCase | Emptied | OwnEntry | InScript | Pipelined)
};

pub const TRIM: &str = "trim";
pub const RANGE: &str = "range";

/// Kinds of argument that all commands read with the same code.
const ARGUMENTS: [Situation; 8] = {
    use Situation::*;
    [LowerCase, Negative, LooseId, OddName, LargeNumber, LargestId, Zero, RepeatedOption]
};

const TRIM_OPTIONS: Situations = {
    use Situation::*;
    enum_set!(
        Maxlen | Minid | Approximate | Limit | Keepref | Delref | Acked | Trimmed | NodeTrimmed
    )
};

/// Errors that servers give for all kinds of reasons: for a command's words, and for what it finds.
const SYNTAX_ERRORS: [&str; 4] =
    ["ERR syntax error", "ERR value is not", "ERR Invalid stream ID", "ERR wrong number"];
const LOOKUP_ERRORS: [&str; 3] = ["ERR no such key", "NOGROUP", "WRONGTYPE"];

#[derive(Default)]
pub struct Cause {
    /// The part of a server that is at fault; empty for code that all commands share.
    code: &'static str,
    /// The options and unusual cases that it takes.
    situations: Situations,
    /// What goes wrong; empty if an unusual case says it all.
    effect: String,
}

impl Cause {
    fn shared(effect: impl Into<String>) -> Cause {
        Cause { effect: effect.into(), ..Cause::default() }
    }

    pub fn of(
        trigger: Trigger,
        error: Option<&str>,
        place: &Place,
        mismatch: &Mismatch,
        is_harmful: bool,
    ) -> Cause {
        let telling = telling(trigger);
        let options: Situations = telling.iter().filter(|one| one.is_option()).collect();
        let own = |situations, effect: String| Cause { code: code(trigger), situations, effect };
        let (error, none, kind) = (error.unwrap_or_default(), Situations::empty(), mismatch.name());
        let argument = ARGUMENTS.into_iter().find(|&one| telling.contains(one));
        let field = last_field(place);
        match (mismatch, place) {
            (_, Place::Race(cast)) => own(
                none,
                format!(
                    "{}{}",
                    cast.describe("vs"),
                    if is_fatal(mismatch) { " crash" } else { "" }
                ),
            ),
            (Mismatch::Exit(headline), _) if trigger.actor == Actor::Housekeeping => {
                Cause::shared(format!("exit {}", brief(headline)))
            }
            _ if trigger.actor == Actor::Housekeeping => {
                Cause::shared(format!("housekeeping {field} {kind}"))
            }
            (Mismatch::Unsupported, _) => {
                Cause::shared(format!("unsupported {} {}", code(trigger), names(options)))
            }
            (Mismatch::Unexpected, _) => own(none, kind.into()),
            (Mismatch::Committed | Mismatch::Aborted, _) => {
                own(telling - Situation::InTransaction, kind.into())
            }
            (Mismatch::Garbled, Place::Events) => Cause::shared("form of events"),
            (Mismatch::TooFew, Place::Events) => own(none, "event missing".into()),
            (Mismatch::TooMany, Place::Events) => own(none, "event surplus".into()),
            (_, Place::Events) => own(none, "event wrong".into()),
            (Mismatch::NoReply, _) if telling.contains(Situation::Behind) => {
                Cause::shared("pipeline stalls behind read")
            }
            (Mismatch::NoReply, _) if trigger.actor == Actor::Advance => {
                Cause::shared("keys do not expire by themselves")
            }
            (Mismatch::NoReply, _) if matches!(trigger.actor, Actor::Command(command) if command.area().is_some()) => {
                own(none, "leaves reader blocked".into())
            }
            (Mismatch::NoReply | Mismatch::Hang | Mismatch::Refused(_), _)
                if telling.is_superset(Situation::InScript | Situation::Block) =>
            {
                Cause::shared("blocking read in script")
            }
            (Mismatch::EarlyReply, _) if telling.contains(Situation::Pipelined) => {
                Cause::shared("pipelined read does not block")
            }
            (Mismatch::Wording, _) => Cause::shared(format!(
                "wording {} {:03x}",
                brief(error),
                fingerprint(error) % 0x1000
            )),
            (Mismatch::ErrorCode, _) => {
                Cause::shared(format!("error code {}", error.split(' ').next().unwrap_or_default()))
            }
            (Mismatch::Exit(_), _) => own(none, "crash".into()),
            (_, Place::Connection) if telling.contains(Situation::OddName) => {
                Cause::shared(format!("odd name {kind}"))
            }

            (_, Place::Connection) => own(none, kind.into()),
            (Mismatch::Accepted, _) if is_of_syntax(error) => {
                own(none, "accepts bad arguments".into())
            }
            (Mismatch::Refused(_), _) if trigger.situations == Situation::InTransaction => {
                Cause::shared("refuses to queue")
            }
            (Mismatch::Accepted, _) if is_stock(error) => {
                own(none, format!("accepts {}", brief(error)))
            }
            (Mismatch::Accepted, _) => Cause::shared(format!("accepts {}", brief(error))),
            (Mismatch::Refused(words), Place::Reply(_)) => match argument {
                Some(argument) => Cause::shared(format!("refuses {}", argument.name())),
                // A server's own words name the cause.
                None if !is_stock(words) => Cause::shared(format!("refuses {}", brief(words))),
                None if is_of_syntax(words) => own(none, "refuses good arguments".into()),
                None => own(none, format!("refused as {}", brief(words))),
            },
            (Mismatch::Type { due, given }, _) => Cause::of_type(code(trigger), field, due, given),
            (Mismatch::Order, _) if field == "name" => Cause::shared("order of names"),
            (Mismatch::Missing(_) | Mismatch::Unknown | Mismatch::Order, _) => {
                own(options & Situation::Full, format!("{kind} {field}"))
            }
            (_, Place::Reader) if trigger.situations.contains(Situation::Released) => {
                Cause::shared("reader not released")
            }
            (Mismatch::EarlyReply, _) if trigger.situations.contains(Situation::KeptWaiting) => {
                Cause::shared("reader woken for nothing")
            }
            (_, Place::Reader) => Cause { code: "read", ..own(telling - options, kind.into()) },
            // A trim's count is wrong whenever it removes the wrong entries.
            _ if is_harmful && code(trigger) == TRIM => {
                Cause::of_value(trigger, &Place::State(Aspect::Entries), mismatch)
            }
            _ => Cause::of_value(trigger, place, mismatch),
        }
    }

    /// One mistake has one name in both protocols.
    fn of_type(code: &'static str, field: &str, due: &str, given: &str) -> Cause {
        let is_nil = |shape: &str| shape.starts_with("nil") || shape == "null";
        let effect = match (due, given) {
            ("nil string" | "nil array", "null") | ("array", "map") => {
                return Cause::shared("resp3 replies in resp2");
            }
            ("status", "string") => return Cause::shared("status as string"),
            _ if field == "fields" => return Cause::shared("type of field values"),
            _ if due == given => "wrong length".into(),
            _ if is_nil(given) => "wrong nil".into(),
            _ if is_nil(due) => "empty for nil".into(),
            _ => format!("{due} as {given}"),
        };
        let code = if code.starts_with("XREAD") { "read" } else { code };
        let field = if is_nil(given) { "" } else { field };
        Cause { code, effect: format!("{field} {effect}"), ..Cause::default() }
    }

    fn of_value(trigger: Trigger, place: &Place, mismatch: &Mismatch) -> Cause {
        let field = last_field(place);
        let mut telling = telling(trigger) - INCIDENTAL;
        if code(trigger) == TRIM {
            telling -= Situation::Emptied;
        }
        let mut cases: Situations = telling.iter().filter(|one| !one.is_option()).collect();
        if !DOUBTFUL.is_superset(cases) {
            cases -= DOUBTFUL;
        }
        let value =
            |code, situations, effect: &str| Cause { code, situations, effect: effect.into() };
        match place {
            _ if field == "lag" => value("lag", cases, ""),
            Place::State(aspect) if trigger.actor == Actor::Recover => {
                value("recover", Situations::empty(), aspect.name())
            }
            Place::State(Aspect::ConsumerTimes) => Cause::shared("consumer times"),
            _ if cases.contains(Situation::Abandoned) => Cause::shared("dropped reader is served"),
            _ if trigger.situations.contains(Situation::Rejected) => {
                value(code(trigger), Situations::empty(), "fails halfway")
            }
            // An unusual case that goes wrong does so for one reason, however that shows.
            _ if !cases.is_empty() => value(code(trigger), cases, ""),
            Place::State(aspect) if aspect.is_bookkeeping() => {
                value(code(trigger), telling, aspect.name())
            }
            Place::State(_) => value(code(trigger), telling, "state"),
            _ if matches!(field, "" | "entries" | "id" | "fields") => {
                let effect = if *mismatch == Mismatch::Wrong { "reply" } else { mismatch.name() };
                value(code(trigger), telling, effect)
            }
            _ => value(code(trigger), telling, field),
        }
    }

    pub fn name(&self) -> String {
        let name = slug(&format!("{} {} {}", self.code, names(self.situations), self.effect));
        if name == "lag" { "lag-wrong".into() } else { name }
    }
}

pub fn telling(trigger: Trigger) -> Situations {
    (trigger.situations - ORDINARY).iter().filter(|one| !one.is_routine()).collect()
}

/// What sets a trigger apart from the plain use of its command.
pub fn needs(trigger: Trigger) -> Situations {
    (trigger.situations - INCIDENTAL - DOUBTFUL).iter().filter(|one| !one.is_routine()).collect()
}

/// Commands that servers build on the same code count as one.
pub fn code(trigger: Trigger) -> &'static str {
    use Command::*;
    match trigger.actor {
        Actor::Command(Xtrim) => TRIM,
        Actor::Command(Xadd) if !trigger.situations.is_disjoint(TRIM_OPTIONS) => TRIM,
        Actor::Command(Xrange | Xrevrange) => RANGE,
        Actor::Command(Unlink) => Del.name(),
        Actor::Command(XgroupCreate | XgroupSetid)
            if !trigger.situations.is_disjoint(Situation::Dollar | Situation::Entriesread) =>
        {
            "xgroup"
        }
        actor => actor.name(),
    }
}

pub fn is_fatal(mismatch: &Mismatch) -> bool {
    matches!(
        mismatch,
        Mismatch::Exit(_)
            | Mismatch::Closed
            | Mismatch::Hang
            | Mismatch::Garbled
            | Mismatch::OutOfStep
    )
}

fn last_field(place: &Place) -> &str {
    if let Place::Reply(field) = place { field.rsplit('.').next().unwrap_or_default() } else { "" }
}

/// Whether an exit says no more than how the process ended.
pub fn is_signal(headline: &str) -> bool {
    headline.contains("signal") || !headline.contains(':')
}

pub fn is_stock(error: &str) -> bool {
    is_of_syntax(error) || LOOKUP_ERRORS.iter().any(|start| error.starts_with(start))
}

fn is_of_syntax(error: &str) -> bool {
    SYNTAX_ERRORS.iter().any(|start| error.starts_with(start))
}

fn names(situations: Situations) -> String {
    situations.iter().map(Situation::name).join(" ")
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
    match error.split(' ').next() {
        Some("NOGROUP") => "missing group".into(),
        Some("WRONGTYPE") => "wrong type".into(),
        _ => slug(error)
            .split('-')
            .filter(|word| !FILLERS.contains(word))
            .unique()
            .take(MOST_WORDS)
            .join(" "),
    }
}
