//! The threads of a check: how many there are, and what becomes of one that is halted.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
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
    let (finished, is_finished) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut jobs = 1;
            loop {
                while jobs < wanted(campaign).min(most) && !campaign.is_over() {
                    jobs += 1;
                    scope.spawn(move || match Job::new(campaign) {
                        Ok(mut job) => attempt(&mut job, work),
                        Err(error) => drop(campaign.ledger().halt.get_or_insert(error.to_string())),
                    });
                }
                if is_finished.recv_timeout(Duration::from_millis(20))
                    != Err(RecvTimeoutError::Timeout)
                {
                    break;
                }
            }
        });
        attempt(first, own);
        attempt(first, work);
        drop(finished);
    });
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
    let Err(halt) = outcome else { return };
    if let Halt::Down(cause, suspects) = &halt {
        Found::stayed_down(cause, suspects)
            .into_iter()
            .for_each(|found| campaign.record(job.own_purpose(), found));
    }
    campaign.ledger().halt.get_or_insert(halt.to_string());
}
