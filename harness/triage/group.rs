//! Grouping witnesses by their likely cause. The result does not depend on their order.

use itertools::Itertools;

use super::class::Class;
use super::signature::{Kinship, Signature};
use crate::judge::{Aspect, Mismatch, Place};
use crate::scenario::Scenario;

/// A scenario whose last step goes wrong.
#[derive(Clone, Debug)]
pub struct Witness {
    pub signature: Signature,
    pub class: Class,
    /// The worst of the state that the step leaves wrong.
    pub harm: Option<Aspect>,
    pub scenario: Scenario,
    /// It happened, and did not happen again.
    pub is_intermittent: bool,
    /// Nothing after the step can be judged.
    pub ends_case: bool,
    /// Some steps that the trigger takes in were seen to pass, so the fault needs more than it says.
    pub is_partial: bool,
}

/// The witnesses of one cause, by index. The first stands for them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub name: String,
    pub members: Vec<usize>,
}

/// Each witness joins the group of the most general one that explains it. That never ties two
/// groups together, so a witness that has two causes does not make them one.
pub fn group(witnesses: &[&Witness]) -> Vec<Group> {
    let generality = |&index: &usize| {
        let Witness { signature, is_intermittent, .. } = witnesses[index];
        (
            *is_intermittent,
            signature.cause().breadth(),
            signature.cause(),
            signature,
            plainness(witnesses[index]),
        )
    };
    let mut groups = Vec::<Group>::new();
    for index in (0..witnesses.len()).sorted_by_cached_key(generality) {
        let name = witnesses[index].signature.cause().name();
        let explains = |&member: &usize| explains(witnesses[member], witnesses[index]);
        match groups
            .iter_mut()
            .find(|group| group.name == name || group.members.iter().any(explains))
        {
            Some(group) => group.members.push(index),
            None => groups.push(Group { name, members: vec![index] }),
        }
    }
    for group in &mut groups {
        group.members.sort_by_cached_key(|&index| plainness(witnesses[index]));
    }
    groups
}

fn explains(one: &Witness, other: &Witness) -> bool {
    // Where a connection closes now and then, the command that it happened at says little.
    let is_sporadic = |witness: &Witness| {
        witness.is_intermittent && witness.signature.mismatch == Mismatch::Closed
    };
    one.signature.compare(&other.signature, Kinship::Explains)
        || (is_sporadic(one) && is_sporadic(other))
}

/// Less for the witness that makes the better bug report. A wrong reply is plainer than wrong state.
fn plainness(witness: &Witness) -> impl Ord + use<> {
    let (is_of_state, yaml) =
        (matches!(witness.signature.place, Place::State(_)), witness.scenario.to_yaml());
    let harm = witness.harm.filter(|aspect| !aspect.is_bookkeeping());
    let is_grave = witness.class < Class::State || harm.is_some();
    (
        witness.is_intermittent,
        !is_grave,
        witness.scenario.steps.len(),
        is_of_state,
        yaml.len(),
        yaml,
        witness.signature.clone(),
    )
}
