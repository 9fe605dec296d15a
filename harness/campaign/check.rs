//! A check from start to end: the recording, the tour, the search, and the report.

use std::time::Instant;

use itertools::Itertools;

use super::base::{lost_features, way_of};
use super::crew::{attempt, in_parallel, in_parallel_after};
use super::findings::grouped;
use super::job::Job;
use super::known::Corpus;
use super::leads::Purpose;
use super::ledger::Ledger;
use super::review::Review;
use super::search::{Budget, Progress, Search};
use super::session::Session;
use super::shared::Campaign;
use super::steering::detour_around;
use super::update::update;
use crate::Result;
use crate::investigate::Found;
use crate::judge::Mismatch;
use crate::report::Report;
use crate::scenario::Scenario;
use crate::text::{abridge, counted};
use crate::triage::{Change, Class, Signature};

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
        self.check_with(search, &[], &watcher)
    }

    /// A check whose update also tries some scenarios.
    pub(crate) fn check_with(
        &self,
        search: &Search,
        extra: &[Scenario],

        watcher: &(dyn Fn(Progress) + Sync),
    ) -> Result<Report> {
        let (campaign, started) = (Campaign::new(self, search, watcher), Instant::now());
        campaign.ledger().corpus = self.options.update_known.then(Corpus::default);
        for found in self.base.iter().flat_map(|base| lost_features(&self.build, base)) {
            campaign.record(Purpose::Base(Change::Regression), found);
        }
        let mut first = Job::new(&campaign)?;
        let review = self.baseline.as_ref().map(Review::new);
        if let Some(review) = &review {
            attempt(&mut first, |job| review.adopt_entries(job));
            in_parallel(&mut first, review.batches(), |job| review.replay(job));
        }
        campaign.started.get_or_init(Instant::now);
        if search.budget != Budget::Cases(0) {
            attempt(&mut first, Job::tour);
            let batches = (0..).take_while(|&turn| !search.batch(turn).is_empty());
            let most = batches.take(1024).count();
            let own = |job: &mut Job| {
                job.tour_cut_short()?;
                if self.options.update_known { job.try_files(extra) } else { Ok(()) }
            };
            in_parallel_after(&mut first, most, own, Job::search);
        }
        let seconds = started.elapsed().as_secs_f64();
        attempt(&mut first, Job::write_up_postponed);
        let mut report = Report { seconds, ..self.report(&campaign) };
        if let Some(review) = review {
            review.remark(&mut report, self.options.update_known);
            if self.options.update_known {
                update(&review, &mut first, &mut report)?;
            }
        }
        Ok(report)
    }

    fn report(&self, campaign: &Campaign) -> Report {
        let search = campaign.search;
        let seed = (search.budget != Budget::Cases(0)).then_some(search.seed);
        let mut report = Report {
            seed,
            shards: Vec::from_iter(seed.map(|_| search.shard.numbers())),
            ..self.blank_report()
        };
        // A crash is reported as it was seen. Anything else that is left may be a known fault's doing.
        let leftovers = campaign.ledger().leftovers();
        let (crashes, others): (Vec<_>, Vec<_>) =
            leftovers.into_iter().partition(|lead| lead.sighting.class() == Class::Crash);
        crashes
            .iter()
            .for_each(|lead| campaign.record(lead.purpose, Found::as_seen(&lead.sighting)));
        if !others.is_empty() && !search.fail_fast {
            report.notes.push(format!("The run ended before {} could be looked into; a longer one may have more findings.", counted(others.len(), "further divergence")));
        }

        let mut ledger = campaign.ledger();
        self.settle_intermittent(&mut ledger);
        if self.has_narrow_gate() && seed.is_some() {
            report.notes.push("The search kept to stream commands, as the baseline does; --update-known takes in what surrounds them.".into());
        }
        let avoided = ledger.hazards.iter().map(|bug| bug.name()).join(", ");
        if !avoided.is_empty() && seed.is_some() {
            report.notes.push(format!("Sequences that are known to crash a server or spoil its snapshots were left out: {avoided}."));
        }
        let is_barred = |found: &&Found| {
            detour_around(&found.witness).is_some_and(|detour| detour.percent_ahead == 0)
        };
        let barred = ledger.found.iter().filter(is_barred).map(|found| {
            let Signature { error, .. } = &found.witness.signature;
            let due =
                error.iter().map(|error| format!(" (if it is due {})", abridge(error.clone(), 24)));
            found.witness.signature.describe_trigger() + &String::from_iter(due)
        });
        report.untested = barred.sorted().dedup().collect();
        report.count(&ledger.tally, &campaign.capabilities, search.faults);
        if search.insists_on_faults {
            report.unmet.extend(ledger.tally.missing(search.faults));
        }
        report.add_findings(self.findings(&ledger.found));
        let fixes = ledger
            .fixes
            .iter()
            .filter(|fix| !fix.witness.is_intermittent && !fix.is_shared_with_control)
            .collect_vec();
        // A cause that still shows in another way is not fixed.
        let fixes = grouped(&fixes)
            .into_iter()
            .map(|(fix, _)| fix)
            .filter(|fix| !report.has_finding(&fix.name));
        report.add_fixes(fixes.collect_vec());
        Report { stopped: ledger.halt.clone(), ..report }
    }

    /// What happened only once is judged by all that the run has seen.
    fn settle_intermittent(&self, ledger: &mut Ledger) {
        // On a shared server, one job's crash breaks the others' connections too.
        let closes = |found: &Found| found.witness.signature.mismatch == Mismatch::Closed;
        if self.build.target.is_shared()
            && ledger.found.iter().any(|found| closes(found) && !found.witness.is_intermittent)
        {
            ledger.found.retain(|found| !(closes(found) && found.witness.is_intermittent));
        }
        let Ledger { found, fixes, shown_by_base, .. } = ledger;
        // Where the old build crashes or wavers too, one history cannot tell which build is the worse.
        let is_base_unsteady = shown_by_base
            .iter()
            .any(|(_, _, mismatch)| matches!(mismatch, Mismatch::Exit(_)))
            || fixes.iter().any(|fix| fix.witness.is_intermittent || fix.is_shared_with_control);
        for found in found.iter_mut().filter(|found| found.witness.is_intermittent) {
            if shown_by_base.contains(&way_of(&found.witness.signature)) {
                found.finding.change = Some(Change::Inherited);
            } else if is_base_unsteady && found.finding.change != Some(Change::Inherited) {
                (found.finding.change, found.is_worse) = (Some(Change::Changed), false);
            }
        }
    }
}
