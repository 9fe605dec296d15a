//! What the jobs of a check have found and counted between them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use streamcheck_model::{Bug, Bugs};

use super::sighting::Sighting;
use crate::generate::Obstruction;
use crate::judge::Symptom;
use crate::report::{Finding, Tally};
use crate::triage::{Class, Fault};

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
    pub fn add_fault(&mut self, fault: Fault) {
        self.faults = self.faults.iter().cloned().chain([fault]).collect();
    }

    pub fn add_finding(&mut self, finding: Finding) {
        self.fixed.remove(&finding.name);
        if self.findings.get(&finding.name).is_none_or(|old| finding.steps < old.steps) {
            self.findings.insert(finding.name.clone(), finding);
        }
    }

    pub fn has_failure(&self) -> bool {
        self.findings.values().chain(self.intermittent.values()).any(|finding| finding.fails)
    }

    pub fn obstacles(&self) -> Vec<Obstruction> {
        let present = self
            .faults
            .iter()
            .filter(|fault| fault.is_obstacle() && !self.fixed.contains(&fault.name));
        let is_total = |fault: &Fault| matches!(fault.class, Class::Unsupported | Class::Crash);
        present
            .map(|fault| Obstruction { trigger: fault.trigger, is_total: is_total(fault) })
            .collect()
    }
}
