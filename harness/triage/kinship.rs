//! Whether one witness accounts for another. No reply can prove that two faults have one cause, so
//! these are the ways in which one mistake is known to show twice. They decide what is listed under
//! what, and never a verdict. A witness whose own trigger tells the whole story stands by itself.

use streamcheck_model::{Command, Situation, Situations};

use super::cause;
use super::signature::Signature;
use super::witness::Witness;
use crate::judge::{Aspect, Mismatch, Place};
use crate::plan::{Actor, Trigger};

/// How a witness stands to one that accounts for it, closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    /// It has the same likely cause, and may stand for the other in a report.
    Twin,
    /// It is the same mistake of the same code, in a narrower case.
    Instance,
    /// It is what that mistake leads to elsewhere.
    Sequel,
}

/// A witness, as the rules see it.
pub struct Suspect<'w> {
    pub witness: &'w Witness,
    pub name: String,
    code: &'static str,
    /// What sets its trigger apart from the command's plain use.
    needs: Situations,
    /// All that the step at fault met.
    met: Situations,
    /// The bookkeeping that is wrong, if nothing else is.
    bookkeeping: Option<Aspect>,
}

impl<'w> Suspect<'w> {
    pub fn new(witness: &'w Witness) -> Suspect<'w> {
        let own = &witness.signature;
        let last = witness.path.last().map_or(Situations::empty(), |last| last.situations);
        let met = last | own.trigger.situations;
        let aspect = match (&own.place, own.trigger.actor) {
            (Place::State(aspect), _) => Some(*aspect),
            (Place::Reply(field), Actor::Command(command)) if !field.is_empty() => {
                Aspect::shown_by(command, field, &own.mismatch)
            }
            _ => None,
        };
        // In a reply, a consumer's pending rows are a list like any other.
        let is_apart = |aspect: &Aspect| match aspect {
            Aspect::ConsumerPending => matches!(own.place, Place::State(_)),
            other => other.is_bookkeeping(),
        };
        Suspect {
            witness,
            name: witness.name(),
            code: cause::code(Trigger { situations: met, ..own.trigger }),
            needs: cause::needs(own.trigger),
            met,
            bookkeeping: aspect.filter(is_apart),
        }
    }

    /// Less for a witness that can account for more.
    pub fn generality(&self) -> impl Ord + use<> {
        let Witness { signature, scenario, is_intermittent, .. } = self.witness;
        let is_dubious = (*is_intermittent, self.witness.is_long(), self.only_reveals());
        let breadth = (self.code != cause::RANGE, self.bookkeeping.is_some(), self.needs.len());
        let order = (self.name.clone(), scenario.steps.len(), signature.clone());
        (is_dubious, breadth, order, self.witness.plainness())
    }

    pub fn kinship_of(&self, other: &Suspect) -> Option<Kinship> {
        let (own, theirs) = (&self.witness.signature, &other.witness.signature);
        let are_of_values = self.is_of_value() && other.is_of_value();
        if self.name == other.name || own.covers(theirs) {
            Some(Kinship::Twin)
        } else if own.bug.is_some() || theirs.bug.is_some() {
            // Over many steps, another fault may happen to give what an upstream bug would.
            let is_by_chance = own.bug.is_none()
                && other.witness.is_long()
                && self.effect().is_some()
                && self.effect() == other.effect();
            is_by_chance.then_some(Kinship::Sequel)
        } else if are_of_values && self.includes(other) {
            Some(Kinship::Instance)
        } else {
            let is_alike = self.breaks_like(other) || self.checks_like(other);
            let shows_again = are_of_values
                && (self.shares_case_with(other)
                    || self.mixes_groups_like(other)
                    || self.is_revealed_by(other)
                    || self.looks_up_like(other));
            (is_alike || shows_again || self.lies_on_path_of(other)).then_some(Kinship::Sequel)
        }
    }

    fn is_of_value(&self) -> bool {
        let own = &self.witness.signature;
        (own.mismatch.is_of_value() && matches!(own.place, Place::Reply(_) | Place::State(_)))
            || own.mismatch == Mismatch::EarlyReply
    }

    /// Lag is worked out from the count of entries read.
    fn effect(&self) -> Option<Aspect> {
        self.bookkeeping
            .map(|aspect| if aspect == Aspect::Lag { Aspect::EntriesRead } else { aspect })
    }

    /// Whether its step only shows what an earlier one has stored.
    fn only_reveals(&self) -> bool {
        let own = &self.witness.signature;
        matches!(own.trigger.actor, Actor::Advance | Actor::Recover)
            || (self.bookkeeping.is_some() && matches!(own.place, Place::Reply(_)))
    }

    fn is_loose(&self) -> bool {
        self.witness.is_partial || self.witness.is_long()
    }

    fn is_pulled_by(&self, step: Trigger) -> bool {
        let is_rejected = |met: Situations| met.contains(Situation::Rejected);
        cause::code(step) == self.code
            && step.situations.is_superset(self.needs)
            && is_rejected(step.situations) == is_rejected(self.met)
    }

    fn follows_entries(&self) -> bool {
        matches!(self.bookkeeping, Some(Aspect::FirstId | Aspect::MaxDeletedId))
    }

    /// One reply leaves out what the other has too much of.
    fn is_opposite_of(&self, other: &Suspect) -> bool {
        let (own, theirs) = (&self.witness.signature, &other.witness.signature);
        let is_of_count = |one: &Signature| {
            matches!(
                (&one.place, &one.mismatch),
                (Place::Reply(_), Mismatch::TooFew | Mismatch::TooMany)
            )
        };
        is_of_count(own) && is_of_count(theirs) && own.mismatch != theirs.mismatch
    }

    /// The other's step is one of this one's, and goes wrong in the same part of the state.
    fn includes(&self, other: &Suspect) -> bool {
        let ordinary = cause::ORDINARY - Situation::CutShort;
        let is_no_narrower = (self.needs | ordinary).is_superset(other.needs);
        // How many entries a trim says that it removed is counted apart from removing them.
        let harms_alike =
            self.code != cause::TRIM || self.witness.is_harmful() == other.witness.is_harmful();
        self.code == other.code
            && other.met.is_superset(self.needs)
            && (self.effect() == other.effect()
                || other.follows_entries() && self.witness.is_harmful())
            && !self.is_opposite_of(other)
            && harms_alike
            && (is_no_narrower || (other.is_loose() && !other.needs.contains(Situation::LargestId)))
    }

    /// An unusual case that goes wrong does so for one reason, however that shows. All commands
    /// step from one ID to the next with the same code.
    fn shares_case_with(&self, other: &Suspect) -> bool {
        // Servers that keep a consumer's times wrongly do so in every case.
        let has_case = self.needs.iter().any(|situation| !situation.is_option())
            && self.bookkeeping != Some(Aspect::ConsumerTimes);
        let is_of_last_id = (self.needs & other.met).contains(Situation::LargestId)
            && self.effect().or(other.effect()).is_none();
        is_of_last_id || (has_case && self.code == other.code && other.met.is_superset(self.needs))
    }

    /// Where one group's state shows in another, each command that changes it has a witness.
    fn mixes_groups_like(&self, other: &Suspect) -> bool {
        let (own, theirs) = (&self.witness.signature, &other.witness.signature);
        let needs_groups =
            (own.trigger.situations & theirs.trigger.situations).contains(Situation::SeveralGroups);
        needs_groups && matches!(own.place, Place::State(_)) && own.place == theirs.place
    }

    /// The other shows the same wrong bookkeeping, after a step of the same code.
    fn is_revealed_by(&self, other: &Suspect) -> bool {
        let is_same = self.bookkeeping.is_some_and(|own| own != Aspect::Lag)
            && self.bookkeeping == other.bookkeeping;
        let has_no_case = (self.needs | other.needs).iter().all(|one| {
            one.is_option()
                || (cause::ORDINARY | Situation::Negative | Situation::LargeNumber).contains(one)
        });
        let follows = || other.earlier_steps().any(|step| cause::code(step) == self.code);
        is_same && ((self.code == other.code && has_no_case) || (other.only_reveals() && follows()))
    }

    /// A server whose plainest range misses or invents entries, in some states, does so in every
    /// command that looks an entry up.
    fn looks_up_like(&self, other: &Suspect) -> bool {
        use Command::*;
        let own = &other.witness.signature;
        let looks_up = match (own.trigger.actor, &own.place) {
            (Actor::Command(XinfoStream), Place::Reply(field)) => field.contains("entr"),
            (Actor::Command(Xdel), place) => matches!(place, Place::Reply(_)),
            (Actor::Command(command), _) => {
                matches!(command, Xrange | Xrevrange | Xread | Xreadgroup | Xclaim | Xautoclaim)
            }
            _ => false,
        };
        let incidental = cause::ORDINARY | Situation::TooYoung | Situation::DeletedEntry;
        let is_plain = (other.needs - incidental).iter().all(Situation::is_option)
            && (other.is_loose()
                || own.mismatch == Mismatch::Wrong
                || !other.needs.contains(Situation::CutShort));
        let is_broad =
            self.code == cause::RANGE && self.needs.is_empty() && self.witness.is_partial;
        is_broad && looks_up && is_plain && !self.is_opposite_of(other) && other.effect().is_none()
    }

    /// The other is shrunk, and still needs a step that leaves the state wrong. Every scenario
    /// needs a plain XADD, so that tells nothing.
    fn lies_on_path_of(&self, other: &Suspect) -> bool {
        use Command::*;
        let Witness { signature, harm, scenario, is_partial, .. } = self.witness;
        let is_everywhere = self.needs.is_empty()
            && self.code != cause::TRIM
            && matches!(signature.trigger.actor, Actor::Command(Xadd | XgroupCreate | Xreadgroup));
        let can_lead_there = harm.is_some_and(|harm| {
            harm < Aspect::DeliveryCount
                || harm == Aspect::ConsumerPending
                || self.effect() == other.effect()
        });
        let is_roundabout = other.is_loose()
            || other.witness.signature.trigger.actor == Actor::Command(Exec)
            || (*is_partial && other.witness.scenario.steps.len() > scenario.steps.len() + 1);
        let is_akin = other.witness.is_long() && self.is_of_value() && self.code == other.code;
        other.is_of_value()
            && !self.witness.is_intermittent
            && (is_akin
                || (!is_everywhere
                    && can_lead_there
                    && is_roundabout
                    && other.earlier_steps().any(|step| self.is_pulled_by(step))))
    }

    fn earlier_steps(&self) -> impl Iterator<Item = Trigger> {
        self.witness.path.iter().rev().skip(1).copied()
    }

    /// An assertion names its place. A signal or a hang-up does not, so it takes in only a witness
    /// that could not be pinned on a step.
    fn breaks_like(&self, other: &Suspect) -> bool {
        let (own, theirs) = (&self.witness.signature, &other.witness.signature);
        own.mismatch == theirs.mismatch
            && own.place == theirs.place
            && match &own.mismatch {
                Mismatch::Exit(headline) => other.witness.is_long() || !cause::is_signal(headline),
                // Some servers hang up after every error.
                Mismatch::Closed => {
                    self.witness.is_intermittent || (own.error.is_some() && theirs.error.is_some())
                }
                _ => false,
            }
    }

    /// A check that is left out, or made in the wrong place, shows as several wrong outcomes.
    fn checks_like(&self, other: &Suspect) -> bool {
        let (own, theirs) = (&self.witness.signature, &other.witness.signature);
        let skips_check =
            |mismatch: &Mismatch| matches!(mismatch, Mismatch::Accepted | Mismatch::ErrorCode);
        let lacks_same_error = skips_check(&own.mismatch)
            && skips_check(&theirs.mismatch)
            && own.error == theirs.error
            && own.error.as_deref().is_some_and(|error| {
                !cause::is_stock(error)
                    || error.starts_with("ERR value is not")
                    || error.starts_with("ERR Invalid stream ID")
            });
        let refuses_sooner = |one: &Suspect, other: &Suspect| {
            matches!(one.witness.signature.mismatch, Mismatch::Refused(_))
                && other.witness.signature.mismatch == Mismatch::ErrorCode
                && one.code == other.code
                && other.met.is_superset(one.needs)
        };
        lacks_same_error || refuses_sooner(self, other) || refuses_sooner(other, self)
    }
}
