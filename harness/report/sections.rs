//! The one order in which every form of the report shows its findings.

use super::{Finding, Report};
use crate::triage::Change;

/// How a finding stands to the build before, or with no gate, to the run.
#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Standing {
    Regression,
    New,
    Fixed,
    Changed,
    Inherited,
    Known,
    Minor,
}

/// The findings of one standing, worst first.
pub(super) struct Section<'r> {
    pub standing: Standing,
    pub title: &'static str,
    /// For fixes, as the old build shows them.
    pub findings: Vec<&'r Finding>,
    /// The fixes of which a recording has only the name.
    pub names: Vec<&'r str>,
}

impl Standing {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Finding {
    pub(super) fn standing(&self) -> Standing {
        match self.change {
            Some(Change::Regression) => Standing::Regression,
            Some(Change::Changed) => Standing::Changed,
            Some(Change::Inherited) => Standing::Inherited,
            None if self.fails => Standing::New,
            None if self.known => Standing::Known,
            None => Standing::Minor,
        }
    }
}

impl Section<'_> {
    pub fn len(&self) -> usize {
        self.findings.len() + self.names.len()
    }

    /// Whether a finding of this section fails the run. A fix failed only the old build.
    pub fn fails(&self, finding: &Finding) -> bool {
        finding.fails && self.standing != Standing::Fixed
    }
}

/// What is said of a fix that has only a name.
pub(super) const NO_LONGER_SHOWS: &str =
    "no longer shows; --update-known takes it out of the known divergences";

impl Report {
    /// The sections that are not empty.
    pub(super) fn sections(&self) -> Vec<Section<'_>> {
        let of = |standing, title| {
            let own = self.findings.iter().filter(|finding| finding.standing() == standing);
            Section { standing, title, findings: own.collect(), names: Vec::new() }
        };
        let is_bare = |name: &&String| self.fixes.iter().all(|fix| fix.name != **name);
        let fixes = Section {
            standing: Standing::Fixed,
            title: "Fixes",
            findings: self.fixes.iter().collect(),
            names: self.fixed.iter().filter(is_bare).map(String::as_str).collect(),
        };
        let all = [
            of(Standing::Regression, "Regressions"),
            of(Standing::New, "Findings"),
            fixes,
            of(Standing::Changed, "Changes"),
            of(Standing::Inherited, "Inherited"),
            of(Standing::Known, "Known"),
            of(Standing::Minor, "Minor"),
        ];
        all.into_iter().filter(|section| section.len() > 0).collect()
    }
}
