//! From a try that no order explains to a finding: making sure that it needs a race, shrinking it,
//! and measuring its rate.

use std::time::{Duration, Instant};

use super::contest::{Arena, Contest, Patience, Upset};
use super::program::Program;
use super::rates::Rate;
use super::shrink::Shrinking;
use super::write_up::write_up;
use crate::investigate::Found;
use crate::judge::Mismatch;
use crate::run::Halted;
use crate::scenario::Scenario;
use crate::triage::Change;

/// A rate is measured until so many heats have gone wrong.
const ENOUGH_HEATS: u64 = 12;

pub struct Pursuit<'p, 'l, 'b> {
    pub arena: &'p mut Arena<'l, 'b>,
    /// About how long it may take to shrink and measure. With none, the race stays as it is.
    pub time: Option<Duration>,
    /// Smaller races that turned out to go wrong in turns, as scenarios with no race.
    pub lessons: Vec<Scenario>,
}

impl Pursuit<'_, '_, '_> {
    /// Races until there is a finding, or so many tries have been run.
    pub fn replay(&mut self, contest: &mut Contest, tries: u64) -> Halted<Option<Found>> {
        while let left @ 1.. = tries.saturating_sub(contest.rate.tries)
            && let Some(upset) = contest.hunt(self.arena, left, None, Patience::Full)?
        {
            if let Some(found) = self.pursue(contest, upset)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// A finding, unless the server does the same with no racing.
    pub fn pursue(&mut self, first: &mut Contest, upset: Upset) -> Halted<Option<Found>> {
        let (started, time) = (Instant::now(), self.time.unwrap_or_default());
        let Some(upset) = first.insist(self.arena, upset, time / 20)? else { return Ok(None) };
        let (mut smaller, mut is_minimal) = (None, false);
        if self.time.is_some() && *upset.objection.mismatch() != Mismatch::Unexpected {
            self.measure(first, 3, time / 6)?;
            let until = Instant::now() + time * 2 / 3;
            let mut shrinking =
                Shrinking { arena: self.arena, start: (first, &upset), until, best: None };
            is_minimal = shrinking.run()?;
            if let Some((mut contest, hint)) = shrinking.best {
                let is_only_hint = *hint.objection.mismatch() == Mismatch::NoReply;
                let proof = if is_only_hint {
                    contest.hunt(
                        self.arena,
                        u64::MAX,
                        Some(Instant::now() + time / 4),
                        Patience::Full,
                    )?
                } else {
                    Some(hint)
                };
                let has_proof = proof.is_some();
                let proof = proof
                    .map(|proof| contest.insist(self.arena, proof, time / 20))
                    .transpose()?
                    .flatten();
                self.lessons.extend(contest.lessons.drain(..).map(|lesson| lesson.0));
                // It has a fault in turns, which the orders that were left out of the first may have too.
                if has_proof && proof.is_none() && !first.has_few_orders(self.arena) {
                    return Ok(None);
                }
                is_minimal &= proof.is_some();
                smaller = proof.map(|proof| (contest, proof));
            }
        }
        let (contest, upset) = match &mut smaller {
            Some((contest, proof)) => (contest, &*proof),
            None => (first, &upset),
        };
        if self.time.is_some() {
            self.measure(contest, ENOUGH_HEATS, time / 4)?;
        }
        let mut found = write_up(&contest.program, upset, contest.rate);
        found.finding.unshrunk = self.time.is_some() && !is_minimal;
        found.finding.shrink_seconds = started.elapsed().as_secs_f64();
        Ok(Some(found))
    }

    fn measure(&mut self, contest: &mut Contest, wrong_heats: u64, time: Duration) -> Halted<()> {
        let until = Instant::now() + time;
        while contest.rate.wrong_heats < wrong_heats && Instant::now() < until {
            contest.race(self.arena, u64::MAX, Patience::Hasty)?;
        }
        Ok(())
    }

    /// How a race stands to the old build. The builds run heats in turn, so that both meet the same load.
    pub fn compare(&mut self, old: &mut Arena, mut found: Found) -> Halted<(Change, Found)> {
        const LONGEST: Duration = Duration::from_secs(20);
        let contest = |arena: &Arena| {
            Program::new(&found.witness.scenario, arena.lab.capabilities()).map(Contest::new)
        };
        let (Ok(mut ours), Ok(mut theirs)) = (contest(self.arena), contest(old)) else {
            return Ok((Change::Changed, found));
        };
        let (until, mut has_shown) = (Instant::now() + LONGEST, false);
        while ours.rate.wrong_heats + theirs.rate.wrong_heats < 2 * ENOUGH_HEATS
            && Instant::now() < until
        {
            ours.race(self.arena, u64::MAX, Patience::Hasty)?;
            while theirs.rate.tries < ours.rate.tries && Instant::now() < until {
                // One silence that was only slowness must not pass for the old build's fault.
                let patience = if has_shown { Patience::Hasty } else { Patience::Full };
                let upset = theirs.race(old, ours.rate.tries - theirs.rate.tries, patience)?;
                has_shown |= upset.is_some();
            }
        }
        let (new, old): (Rate, Rate) = (ours.rate, theirs.rate);
        let change = match (new.exceeds(&old), has_shown) {
            (true, false) => Change::Regression,
            (false, true) => Change::Inherited,
            // It has become more frequent, or is too rare to tell.
            _ => Change::Changed,
        };
        found
            .finding
            .race
            .iter_mut()
            .for_each(|race| race.compared = Some([new, old].map(|rate| (rate.wrong, rate.tries))));
        Ok((change, found))
    }
}
