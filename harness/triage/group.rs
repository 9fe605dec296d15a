//! Grouping witnesses by their likely cause. The result does not depend on their order.

use itertools::Itertools;

use super::kinship::{Kinship, Suspect};
use super::witness::Witness;

/// The witnesses of one cause, by index. The first stands for them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub name: String,
    pub members: Vec<usize>,
    /// So many of the first members are the cause itself, and the rest follow from it.
    pub twins: usize,
}

/// Each witness joins the group of the most general one that accounts for it. That never ties two
/// groups together, so a witness that has two causes does not make them one.
pub fn group(witnesses: &[&Witness]) -> Vec<Group> {
    let suspects = witnesses.iter().map(|witness| Suspect::new(witness)).collect_vec();
    let mut groups = Vec::<Vec<(Kinship, usize)>>::new();
    for index in (0..suspects.len()).sorted_by_cached_key(|&index| suspects[index].generality()) {
        // What only follows from a cause accounts for nothing but its own like.
        let through = |&(standing, member): &(Kinship, usize)| {
            let kinship = suspects[member].kinship_of(&suspects[index])?;
            (standing < Kinship::Sequel || kinship == Kinship::Twin)
                .then_some((kinship, kinship.max(standing)))
        };
        let ties = groups.iter().enumerate().filter_map(|(at, group)| {
            let (closeness, standing) = group.iter().filter_map(through).min()?;
            Some((closeness, at, standing))
        });
        match ties.min() {
            Some((_, at, standing)) => groups[at].push((standing, index)),
            None => groups.push(vec![(Kinship::Twin, index)]),
        }
    }
    let groups = groups.into_iter().map(|mut members| {
        let name = suspects[members[0].1].name.clone();
        members.sort_by_cached_key(|&(kinship, index)| (kinship, witnesses[index].plainness()));
        let twins = members.iter().filter(|member| member.0 == Kinship::Twin).count();
        Group { name, members: members.into_iter().map(|member| member.1).collect(), twins }
    });
    groups.collect()
}
