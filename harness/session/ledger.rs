//! What the jobs of a check have found and counted between them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use streamcheck_model::{Bug, Bugs};

use super::sighting::Sighting;
use crate::generate::Obstruction;
use crate::judge::Symptom;
use crate::report::{Finding, Tally};
use crate::triage::Fault;

#[derive(Default)]
pub struct Ledger {
    pub tally: Tally,
    pub findings: BTreeMap<String, Finding>,
    /// The faults that are no news. Several may share a name, if one fault shows in several ways.
    pub faults: Arc<[Fault]>,
    /// The upstream bugs that need no more attention.
    pub bugs_seen: Bugs,
    /// The fatal bugs to keep away from.
    pub hazards: Bugs,
    /// Tolerated upstream bugs, which are written up once the search is over.
    pub postponed: Vec<Sighting>,
    /// What some job is shrinking just now.
    pub claims: BTreeSet<Claim>,
    /// Known divergences whose scenario passes.
    pub fixed: BTreeSet<String>,
    /// Divergences that timing can explain and that did not show again, by name.
    pub unconfirmed: BTreeMap<String, usize>,
    /// Others that did not show again. They did happen, so they are findings.
    pub intermittent: BTreeMap<String, Finding>,
    /// Why the check ended early.
    pub halt: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Bug(Bug),
    Symptom(Symptom),
    /// Only one finding is wanted, so only one is shrunk.
    Everything,
}

impl Ledger {
    /// Adds a fault that has just been found, under the name of one that covers it, if any does. The
    /// findings of this check that it covers itself take its name.
    pub fn add_fault(&mut self, mut fault: Fault) -> Fault {
        fault = self.faults.iter().find_map(|old| fault.generalized_with(old)).unwrap_or(fault);
        if let Some(broader) = self.faults.iter().find(|old| old.covers(&fault)) {
            fault.name.clone_from(&broader.name);
        }
        let mut faults = self.faults.to_vec();
        let is_new =
            |old: &&Fault| self.findings.get(&old.name).is_some_and(|finding| !finding.known);
        let narrower = Vec::from_iter(
            faults
                .iter()
                .filter(|old| old.name != fault.name && fault.covers(old))
                .filter(is_new)
                .map(|old| old.name.clone()),
        );
        for name in narrower {
            faults
                .iter_mut()
                .filter(|old| old.name == name)
                .for_each(|old| old.name.clone_from(&fault.name));
            if let Some(finding) = self.findings.remove(&name) {
                self.add_finding(Finding {
                    name: fault.name.clone(),
                    scenario: Finding::path_for(&fault.name),
                    ..finding
                });
            }
        }
        self.faults = faults.into_iter().chain([fault.clone()]).collect();
        fault
    }

    pub fn add_finding(&mut self, finding: Finding) {
        self.fixed.remove(&finding.name);
        match self.findings.get_mut(&finding.name) {
            Some(old) => old.absorb(finding),
            None => drop(self.findings.insert(finding.name.clone(), finding)),
        }
    }

    pub fn has_failure(&self) -> bool {
        self.findings.values().chain(self.intermittent.values()).any(|finding| finding.fails)
    }

    pub fn obstacles(&self) -> Vec<Obstruction> {
        self.faults
            .iter()
            .filter(|fault| !self.fixed.contains(&fault.name))
            .filter_map(Fault::obstruction)
            .collect()
    }
}
