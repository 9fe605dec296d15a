//! A check from start to end: the baseline, the tour, the jobs, and the report.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use streamcheck_model::Bugs;

use super::job::Job;
use super::ledger::Ledger;
use super::probe::{Halted, Probe};
use super::write_up::last_words;
use super::{Budget, Progress, Search, Session, unpoisoned};
use crate::Result;
use crate::report::Report;
use crate::run::Halt;
use crate::text::counted;
use crate::triage::Class;

/// What the jobs of one check share.
pub struct Check<'a> {
    pub search: &'a Search,
    ledger: Mutex<Ledger>,
    turns: AtomicU64,
    started: Instant,
    watcher: &'a (dyn Fn(Progress) + Sync),
}

impl Session {
    /// Generates cases, runs and judges them, and shrinks each distinct fault that they show.
    pub fn check(&self, search: &Search) -> Result<Report> {
        self.check_watching(search, |_| {})
    }

    /// Like [`Session::check`], calling `watcher` as it goes.
    pub fn check_watching(
        &self,
        search: &Search,
        watcher: impl Fn(Progress) + Sync,
    ) -> Result<Report> {
        let (server, probe) = (&self.survey.capabilities, Probe::new(self)?);
        // A server that is ours is searched for every crash that would fail the run.
        let hazards = match server.is_borrowed {
            true => server.hazards,
            false if server.is_genuine && !self.options.strict => {
                server.hazards & server.profile.bugs()
            }
            false => Bugs::empty(),
        };
        let ledger =
            Mutex::new(Ledger { faults: probe.faults.clone(), hazards, ..Ledger::default() });
        let check = Check {
            search,
            ledger,
            turns: AtomicU64::new(0),
            started: Instant::now(),
            watcher: &watcher,
        };
        let jobs = search.jobs.unwrap_or_else(|| self.default_jobs());

        let mut first = Job::new(&check, probe);

        first.attempt(Job::tour);
        std::thread::scope(|scope| {
            for _ in (1..jobs)
                .take_while(|&job| !check.is_over() && !search.batch(job as u64).is_empty())
            {
                scope.spawn(|| match Probe::new(self) {
                    Ok(probe) => Job::new(&check, probe).attempt(Job::search),
                    Err(error) => drop(check.ledger().halt.get_or_insert(error.to_string())),
                });
            }
            first.attempt(Job::review_baseline);
            first.attempt(Job::search);
        });
        let seconds = check.started.elapsed().as_secs_f64();
        first.attempt(Job::write_up_postponed);
        drop(first);

        let ledger = unpoisoned(check.ledger.into_inner());
        let faults = ledger.faults.clone();
        let mut report = Report { seconds, ..self.report(search, ledger) };
        self.update_baseline(&mut report, &faults)?;
        Ok(report)
    }

    /// One for each core, unless jobs mostly wait: for the network, for one shared server, or in the
    /// pauses that stand in for proof of order.
    fn default_jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let busy = if self.survey.capabilities.in_order { cores } else { cores.max(4) };
        match (self.target.is_shared(), self.survey.is_distant) {
            (true, true) => 12,
            (true, false) => busy.min(4),
            (false, _) => busy,
        }
    }

    fn report(&self, search: &Search, mut ledger: Ledger) -> Report {
        let mut report = Report {
            seed: Some(search.seed),
            shards: vec![search.shard.numbers()],
            ..self.blank_report()
        };
        // On a shared server, one job's crash breaks the others' connections too.
        if self.target.is_shared()
            && ledger.findings.values().any(|finding| finding.class == Class::Crash)
        {
            ledger.intermittent.retain(|_, finding| finding.class != Class::Crash);
        }
        let avoided = ledger.hazards.iter().map(|bug| bug.name()).collect::<Vec<_>>().join(", ");
        if !avoided.is_empty() {
            report.notes.push(format!("Sequences that are known to crash a server or spoil its snapshots were left out: {avoided}."));
        }
        report.notes.extend(ledger.unconfirmed.iter().map(|(name, count)| {
            format!(
                "Seen {} in haste and never at leisure, so put down to timing: {name}.",
                counted(*count, "time")
            )
        }));
        report.count(&ledger.tally, &self.survey.capabilities, search.faults);
        ledger.intermittent.retain(|name, _| !ledger.findings.contains_key(name));
        report.add_findings(ledger.findings.into_values().chain(ledger.intermittent.into_values()));
        Report { fixed: ledger.fixed.into_iter().collect(), stopped: ledger.halt, ..report }
    }
}

impl Check<'_> {
    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        unpoisoned(self.ledger.lock())
    }

    pub fn is_out_of_time(&self) -> bool {
        matches!(self.search.budget, Budget::Time(time) if self.started.elapsed() >= time)
    }

    /// Whether nothing more is to be looked into. A run that would pass looks into all that it saw.
    pub fn is_over(&self) -> bool {
        let ledger = self.ledger();
        ledger.halt.is_some()
            || ((self.search.fail_fast || self.is_out_of_time()) && ledger.has_failure())
    }

    /// How long one finding may be shrunk for. Most need a fraction of a second.
    pub fn shrink_time(&self) -> Option<Duration> {
        let is_first = !self.ledger().has_failure();
        self.search.shrink.then(|| Duration::from_secs(if is_first { 20 } else { 6 }))
    }

    /// The numbers of the next cases to run. However short the time, one batch is.
    pub fn next_batch(&self) -> Option<Vec<u64>> {
        let turn = self.turns.fetch_add(1, Ordering::Relaxed);
        let is_over = self.is_over() || (turn > 0 && self.is_out_of_time());
        Some(self.search.batch(turn)).filter(|batch| !batch.is_empty() && !is_over)
    }

    pub fn announce(&self) {
        let ledger = self.ledger();
        let fraction = match self.search.budget {
            Budget::Time(time) => self.started.elapsed().div_duration_f64(time),
            Budget::Cases(total) => {
                (ledger.tally.cases * self.search.shard.numbers().1) as f64 / total as f64
            }
        };
        let progress = Progress {
            fraction: fraction.min(1.0),
            steps: ledger.tally.steps,
            findings: ledger.findings.len(),
        };
        drop(ledger);
        (self.watcher)(progress);
    }
}

impl<'a> Job<'a> {
    /// Does one part of a job's work. If that is halted, so is the check.
    fn attempt(&mut self, part: fn(&mut Job<'a>) -> Halted<()>) {
        if self.check.ledger().halt.is_some() {
            return;
        }
        let Err(halt) = part(self) else { return };
        let mut ledger = self.check.ledger();
        if let Halt::Down(cause, suspects) = &halt {
            let name = format!(
                "server-stayed-down-{}",
                1 + ledger
                    .findings
                    .keys()
                    .filter(|name| name.starts_with("server-stayed-down"))
                    .count()
            );
            last_words(name, cause, suspects)
                .into_iter()
                .for_each(|finding| ledger.add_finding(finding));
        }
        ledger.halt.get_or_insert(halt.to_string());
    }
}
