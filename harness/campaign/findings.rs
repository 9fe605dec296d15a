//! From witnesses to the findings of a report: their names, and whether they fail the run.

use itertools::Itertools;
use streamcheck_model::{Bug, Profile};

use super::session::Session;
use crate::investigate::Found;
use crate::report::{Finding, Report};
use crate::triage::{Change, Class, Witness, group};

impl Session {
    /// Under `--known`, a fault is inherited if an entry's signature covers it, and new otherwise.
    pub(super) fn against_baseline(&self, mut found: Found) -> Found {
        let Some(baseline) = &self.baseline else { return found };
        match baseline.entry_for(&found.witness) {
            Some(entry) => {
                found.finding.name.clone_from(&entry.name);
                found.standing(Change::Inherited)
            }
            None if !self.fails(&found) => found.standing(Change::Inherited),
            None => found.standing(Change::Regression),
        }
    }

    pub(super) fn is_tolerated(&self, bug: Option<Bug>) -> bool {
        is_upstream(self.profile(), bug) && !self.options.strict
    }

    pub(super) fn fails(&self, found: &Found) -> bool {
        match found.finding.change {
            Some(Change::Inherited) => false,
            // The old build has been seen to be right there, so it is no matter how slight it is.
            Some(Change::Regression) if found.is_worse => true,
            Some(Change::Changed) if !found.is_worse => self.options.strict,
            _ => self.options.strict || !is_minor(self.profile(), &found.witness),
        }
    }

    /// One finding for each cause. What belongs to an entry of the known file has its name already.
    pub(super) fn findings(&self, found: &[Found]) -> Vec<Finding> {
        let by_standing = found.iter().into_group_map_by(|found| {
            (found.finding.change, found.finding.name.clone(), self.fails(found))
        });
        let findings = by_standing.into_iter().flat_map(|((change, entry, fails), found)| {
            let reason = self
                .baseline
                .iter()
                .flat_map(|baseline| &baseline.list.entries)
                .find(|own| own.name == entry)
                .map(|own| own.reason.clone());
            grouped(&found).into_iter().map(move |(finding, first)| Finding {
                known: change == Some(Change::Inherited)
                    || is_upstream(self.profile(), first.witness.signature.bug),
                reason: reason.clone(),
                fails,
                ..if entry.is_empty() { finding } else { finding.named(&entry) }
            })
        });
        findings.collect()
    }
}

/// Whether the profile's own reference build has this bug.
pub fn is_upstream(profile: Profile, bug: Option<Bug>) -> bool {
    bug.is_some_and(|bug| profile.bugs().contains(bug))
}

/// Whether it fails only a strict run.
pub fn is_minor(profile: Profile, witness: &Witness) -> bool {
    is_upstream(profile, witness.signature.bug) || witness.class == Class::Wording
}

/// The finding for each group of witnesses, with the witness that stands for it.
pub fn grouped<'f>(found: &[&'f Found]) -> Vec<(Finding, &'f Found)> {
    let groups = group(&found.iter().map(|found| &found.witness).collect_vec());
    let findings = groups.into_iter().map(|group| {
        let members = group.members.iter().map(|&index| found[index]).collect_vec();
        let mut finding = members[0].finding.clone().named(&group.name);
        members[1..].iter().for_each(|other| finding.add_variant(other.finding.clone()));
        let worst = members[..group.twins]
            .iter()
            .map(|found| &found.witness)
            .min_by_key(|witness| (witness.class, witness.harm.is_none(), witness.harm));
        if let Some(worst) = worst {
            (finding.class, finding.harm) =
                (worst.class, worst.harm.map(|aspect| aspect.name().into()));
        }
        (finding, members[0])
    });
    findings.collect()
}

impl Report {
    pub(super) fn has_finding(&self, name: &str) -> bool {
        self.findings.iter().any(|finding| finding.name == name)
    }
}
