//! The report as JUnit XML: a test for each replayed file, or else for each finding and command.

use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::sections::Standing;
use super::{Finding, Outcome, Report, Status};
use crate::text::printable;

impl Report {
    pub(super) fn to_junit(&self) -> Result<String, quick_junit::SerializeError> {
        let mut suite = TestSuite::new(format!("streamcheck {}", printable(&self.profile)));
        let files = self.scenarios.iter().map(|file| {
            let status = match file.outcome {
                Outcome::Passed => TestCaseStatus::success(),
                Outcome::Skipped => skipped(&file.detail),
                Outcome::Invalid => unsuccessful(NonSuccessKind::Error, &file.name),
                Outcome::Known | Outcome::Failed => status_of(
                    self.findings
                        .iter()
                        .filter(|finding| file.findings.contains(&finding.name))
                        .collect(),
                ),
            };
            ("scenarios", file.name.clone(), status)
        });
        let findings = self.sections().into_iter().flat_map(|section| {
            let is_fix = section.standing == Standing::Fixed;
            let unfiled = section.findings.into_iter().filter(|finding| finding.source.is_none());
            let fix = |name: &str| ("fixed", name.to_owned(), TestCaseStatus::success());
            let findings = unfiled.map(move |finding| match is_fix {
                true => fix(&finding.name),
                false => (finding.class.name(), finding.name.clone(), status_of(vec![finding])),
            });
            findings.chain(section.names.into_iter().map(fix))
        });
        let sound = self.coverage.commands.iter().filter(|command| {
            self.seed.is_some()
                && command.steps > 0
                && !self.findings.iter().flat_map(Finding::commands).contains(&&*command.name)
        });
        let commands =
            sound.map(|command| ("commands", command.name.clone(), TestCaseStatus::success()));
        let run = (self.status() == Status::Inconclusive).then(|| {
            ("run", "conclusive".into(), unsuccessful(NonSuccessKind::Error, &self.conclusion()))
        });
        for (class, name, status) in findings.chain(files).chain(commands).chain(run) {
            let mut case = TestCase::new(printable(name), status);
            case.set_classname(class);
            suite.add_test_case(case);
        }
        suite.time = std::time::Duration::try_from_secs_f64(self.seconds).ok();
        let mut report = quick_junit::Report::new("streamcheck");
        report.add_test_suite(suite);
        report.to_string()
    }
}

/// What fails nothing is skipped, and not passed.
fn status_of(findings: Vec<&Finding>) -> TestCaseStatus {
    let message = findings
        .iter()
        .map(|finding| finding.reason.as_ref().unwrap_or(&finding.summary))
        .join("; ");
    if !findings.iter().any(|finding| finding.fails) {
        return skipped(&message);
    }
    let mut status = unsuccessful(NonSuccessKind::Failure, &message);
    status.set_description(findings.iter().filter(|finding| finding.fails).join("\n\n"));
    status
}

fn skipped(message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(printable(message));
    status
}

fn unsuccessful(kind: NonSuccessKind, message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(printable(message));
    status
}
