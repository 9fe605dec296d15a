//! What a step does, as far as that tells one fault from another.

use streamcheck_model::{Answer, Command, Expected, Situations};

/// The kind of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Actor {
    Command(Command),
    Crash,
    Advance,
    Recover,
    /// Several commands at once.
    Race,
    /// The sending of a pipeline or a script, whose commands then act one by one.
    Write,
    /// The collecting of keyspace events.
    Listen,
    /// What the harness sends outside any scenario.
    Housekeeping,
}

/// What the model makes of one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Act {
    pub actor: Actor,
    /// The options that it used and the cases that it met.
    pub situations: Situations,
    /// The kind of error that it is due, if any.
    pub error: Option<&'static str>,
}

/// The steps of one kind that meet at least these situations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Trigger {
    pub actor: Actor,
    pub situations: Situations,
}

impl Actor {
    pub fn name(self) -> &'static str {
        match self {
            Actor::Command(command) => command.name(),
            Actor::Crash => "crash",
            Actor::Advance => "advance",
            Actor::Recover => "recover",
            Actor::Race => "race",
            Actor::Write => "write",
            Actor::Listen => "listen",
            Actor::Housekeeping => "housekeeping",
        }
    }

    pub fn named(name: &str) -> Option<Actor> {
        use Actor::{Advance, Crash, Housekeeping, Listen, Race, Recover, Write};
        let others = [Crash, Advance, Recover, Race, Write, Listen, Housekeeping];
        let mut all = Command::all().map(Actor::Command).chain(others);
        all.find(|actor| actor.name().eq_ignore_ascii_case(name))
    }

    pub fn writes(self) -> bool {
        !matches!(self, Actor::Command(command) if !command.writes())
    }
}

impl Act {
    pub fn new(actor: Actor, situations: Situations, reply: Option<&Expected>) -> Act {
        let error =
            if let Some(Expected::Error(error)) = reply { Some(error.template()) } else { None };
        Act { actor, situations, error }
    }

    /// The commands that an EXEC ran.
    pub fn committed_in(answer: &Answer) -> impl Iterator<Item = Act> {
        let replies =
            if let Some(Expected::List(replies)) = &answer.reply { &replies[..] } else { &[] };
        let committed = answer.committed.iter().zip(replies);
        committed
            .map(|((command, met), reply)| Act::new(Actor::Command(*command), *met, Some(reply)))
    }

    pub fn trigger(&self) -> Trigger {
        Trigger { actor: self.actor, situations: self.situations }
    }
}

impl Trigger {
    /// Whether each step of `other` is one of these.
    pub fn includes(&self, other: Trigger) -> bool {
        self.actor == other.actor && other.situations.is_superset(self.situations)
    }
}
