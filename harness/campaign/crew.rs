//! The threads of a check: how many there are, and what becomes of one that is halted.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use super::job::Job;
use super::shared::Campaign;
use crate::investigate::Found;
use crate::run::{Halt, Halted};

/// Has the first job do some work, and others beside it as they are wanted, up to `most` in all.
pub fn in_parallel<'a>(
    first: &mut Job<'a>,
    most: usize,
    work: impl Fn(&mut Job<'a>) -> Halted<()> + Sync,
) {
    in_parallel_after(first, most, |_| Ok(()), work);
}

/// The same, where the first job has something of its own to do while the others start.
pub fn in_parallel_after<'a>(
    first: &mut Job<'a>,
    most: usize,
    own: impl FnOnce(&mut Job<'a>) -> Halted<()>,
    work: impl Fn(&mut Job<'a>) -> Halted<()> + Sync,
) {
    let (campaign, work) = (first.campaign, &work);
    let (leaves, has_left) = channel::<bool>();
    std::thread::scope(|scope| {
        let leaving = Leaving(leaves.clone(), true);
        scope.spawn(move || {
            let (mut jobs, mut left, mut is_first_done) = (1, 0, false);
            while left < jobs {
                while !is_first_done && jobs < wanted(campaign).min(most) && !campaign.is_over() {
                    jobs += 1;
                    let leaving = Leaving(leaves.clone(), false);
                    scope.spawn(move || {
                        let _leaving = leaving;
                        match Job::new(campaign) {
                            Ok(mut job) => attempt(job.heeding(&campaign.cut_off), work),
                            Err(error) => {
                                _ = campaign.ledger().halt.get_or_insert(error.to_string());
                            }
                        }
                    });
                }
                // A hang or a slow shrink must not keep a settled check from ending.
                campaign
                    .cut_off
                    .store(campaign.is_interrupted() || campaign.is_over(), Ordering::Relaxed);
                if let Ok(is_first) = has_left.recv_timeout(Duration::from_millis(20)) {
                    (left, is_first_done) = (left + 1, is_first_done || is_first);
                }
            }
        });
        attempt(first.heeding(&campaign.cut_off), own);
        attempt(first, work);
        drop(leaving);
    });
    campaign.cut_off.store(false, Ordering::Relaxed);
    first.heeding(&campaign.session.build.stop);
}

/// Tells when a job has ended, however it ends, and whether that was the first job.
struct Leaving(Sender<bool>, bool);

impl Drop for Leaving {
    fn drop(&mut self) {
        let _ = self.0.send(self.1);
    }
}

/// One job for each core, and more where jobs spend time waiting: for the network, or for a server
/// that has faults, with its restarts, its silences and the many round trips of shrinking.
fn wanted(campaign: &Campaign) -> usize {
    let (session, cores) =
        (campaign.session, std::thread::available_parallelism().map_or(1, usize::from));
    let server = &session.build.capabilities;
    let is_faulty = || {
        let ledger = campaign.ledger();
        !ledger.leads.is_empty() || !ledger.detours.is_empty()
    };
    let never_waits =
        server.in_process || (server.in_order && (campaign.search.fail_fast || !is_faulty()));
    let busy = if never_waits { cores } else { cores + 3 };
    let is_shared =
        session.build.target.is_shared() || session.base.iter().any(|base| base.target.is_shared());
    campaign
        .search
        .jobs
        .unwrap_or(match (is_shared, session.build.survey.is_distant) {
            (true, true) => 12,
            (true, false) => busy.min(4),
            (false, _) => busy,
        })
        .min(
            session
                .base
                .iter()
                .chain([&session.build])
                .map(|build| build.survey.most_jobs)
                .min()
                .unwrap_or(1),
        )
}

/// Does one part of a job's work. If that is halted, so is the check.
pub fn attempt<'a>(job: &mut Job<'a>, part: impl FnOnce(&mut Job<'a>) -> Halted<()>) {
    let campaign = job.campaign;
    if campaign.ledger().halt.is_some() {
        return;
    }
    // The other jobs would wait for ever for what this one has claimed.
    let outcome = catch_unwind(AssertUnwindSafe(|| part(job))).unwrap_or_else(|panic| {
        campaign.ledger().halt = Some("a job panicked".into());
        resume_unwind(panic)
    });
    job.note_incidents();
    let halt = match outcome {
        Err(Halt::Interrupted) if !campaign.is_interrupted() => return,
        Err(halt) => halt,
        Ok(()) => return,
    };
    if let Halt::Down(cause, suspects) = &halt {
        let latest = Vec::from_iter(job.lab.latest.iter().map(|trial| trial.scenario.clone()));
        Found::stayed_down(cause, if suspects.is_empty() { &latest } else { suspects })
            .into_iter()
            .for_each(|found| campaign.record(job.own_purpose(), found));
    }
    campaign.ledger().halt.get_or_insert(halt.to_string());
}
