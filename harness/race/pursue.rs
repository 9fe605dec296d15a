//! From a try that no order explains to a finding: making sure that it needs a race, shrinking it,
//! and measuring its rate.

use std::time::{Duration, Instant};

use super::arena::{Arena, Patience};
use super::contest::{Contest, Upset};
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
    pub fn pursue(&mut self, contest: &mut Contest, upset: Upset) -> Halted<Option<Found>> {
        // On a shared server, another job's crash breaks these connections too.
        self.arena.lab.is_alone = upset.history.is_broken();
        let found = self.look_into(contest, upset);
        self.arena.lab.is_alone = false;
        found
    }

    fn look_into(&mut self, first: &mut Contest, upset: Upset) -> Halted<Option<Found>> {
        let started = Instant::now();
        let Some(upset) = first.screen(self.arena, upset)? else { return Ok(None) };
        let (smaller, is_minimal) = match self.time {
            Some(time) if *upset.objection.mismatch() != Mismatch::Unexpected => {
                self.shrink(first, &upset, time)?
            }
            _ => (None, true),
        };
        let mut found = match smaller {
            // If this one goes wrong in turns, then so may the first, in an order that was left out.
            Some((mut contest, upset)) => {
                let found = self.conclude(&mut contest, upset)?;
                self.lessons.extend(contest.lessons.into_iter().map(|lesson| lesson.0));
                found
            }
            None => self.conclude(first, upset)?,
        };
        if let Some(Found { finding, .. }) = &mut found {
            (finding.unshrunk, finding.shrink_seconds) =
                (!is_minimal, started.elapsed().as_secs_f64());
        }
        Ok(found)
    }

    /// A smaller race with a try of it that went wrong, and whether none is smaller.
    fn shrink(
        &mut self,
        first: &mut Contest,
        upset: &Upset,
        time: Duration,
    ) -> Halted<(Option<(Contest, Upset)>, bool)> {
        self.measure(first, 3, time / 8)?;
        let until = Instant::now() + time * 2 / 3;
        let mut shrinking =
            Shrinking { arena: self.arena, start: (first, upset), until, best: None };
        let is_minimal = shrinking.run()?;
        Ok(match shrinking.best {
            Some((mut contest, hint)) if hint.objection.is_silence() => {
                let until = Some(Instant::now() + time / 2);
                match contest.hunt(self.arena, u64::MAX, until, Patience::Full)? {
                    Some(proof) => (Some((contest, proof)), is_minimal),
                    None => (None, false),
                }
            }
            best => (best, is_minimal),
        })
    }

    fn conclude(&mut self, contest: &mut Contest, upset: Upset) -> Halted<Option<Found>> {
        const TIME_FOR_TURNS: Duration = Duration::from_secs(2);
        if let Some(time) = self.time {
            self.measure(contest, ENOUGH_HEATS, time / 5)?;
        }
        let time = self.time.map_or(TIME_FOR_TURNS, |time| time / 8);
        let upset = contest.insist(self.arena, upset, time, self.time.is_none())?;
        let Some(upset) = upset else { return Ok(None) };
        let mut found = write_up(&contest.program, &upset, contest.rate);
        let is_shared = self.arena.lab.build.target.is_shared();
        found.witness.is_intermittent =
            is_shared && upset.history.is_broken() && contest.rate.wrong_heats == 1;
        Ok(Some(found))
    }

    fn measure(&mut self, contest: &mut Contest, wrong_heats: u64, time: Duration) -> Halted<()> {
        let until = Instant::now() + time;
        while contest.rate.wrong_heats < wrong_heats
            && Instant::now() < until
            && contest.hunt(self.arena, u64::MAX, Some(until), Patience::Hasty)?.is_some()
        {}
        Ok(())
    }

    /// How a race stands to the old build. The builds run heats in turn, so that both meet the same load.
    pub fn compare(&mut self, old: &mut Arena, mut found: Found) -> Halted<(Change, Found)> {
        const LONGEST: Duration = Duration::from_secs(20);
        let contest = |arena: &Arena| {
            Program::new(&found.witness.scenario, arena.lab.capabilities())
                .map(|own| Contest::new(own, arena))
        };
        let (Ok(mut ours), Ok(mut theirs)) = (contest(self.arena), contest(old)) else {
            return Ok((Change::Changed, found));
        };
        let (until, mut has_shown) = (Instant::now() + LONGEST, false);
        let goes_on = |contest: &Contest| !contest.is_void && Instant::now() < until;
        while ours.rate.wrong_heats < ENOUGH_HEATS + 2
            && theirs.rate.wrong_heats < 2
            && goes_on(&ours)
            && goes_on(&theirs)
        {
            ours.race(self.arena, u64::MAX, Patience::Hasty)?;
            while theirs.rate.tries < ours.rate.tries && goes_on(&theirs) {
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
