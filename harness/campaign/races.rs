//! The share of a check that goes to racing clients.
//!
//! It is a share of time, so it leaves the seed's cases and their digest as they are.

use std::time::{Duration, Instant};

use super::job::Job;
use super::leads::Purpose;
use super::search::Budget;
use super::shared::Campaign;
use crate::generate::{Disruption, Generator};
use crate::investigate::Found;
use crate::judge::Place;
use crate::plan::{Capabilities, Reads};
use crate::race::{Arena, Contest, Patience, Pursuit, generate};
use crate::report::RaceCounts;
use crate::run::Halted;
use crate::scenario::Scenario;

/// Each job hands no more of these to the sequential search, which mostly has their faults already.
const MOST_LESSONS: usize = 40;
const LONGEST_HUNT: Duration = Duration::from_millis(500);

impl Campaign<'_> {
    /// The part of each job's time that goes to races, with their shrinking.
    fn share_of_races(&self) -> f64 {
        match self.search.faults {
            faults if !faults.contains(Disruption::Race) => 0.0,
            faults if self.search.insists_on_faults => (1.5 / faults.len() as f64).min(0.9),
            // Such a backend has asked for races.
            _ if self.capabilities.in_process => 0.3,
            _ => 0.1,
        }
    }

    fn time_for_one_race(&self) -> Option<Duration> {
        let budget = if let Budget::Time(time) = self.search.budget { time } else { Duration::MAX };
        let own = budget.min(Duration::from_secs(1000)).mul_f64(self.share_of_races() / 4.0);
        Some(own.clamp(Duration::from_secs(2), Duration::from_secs(8)).min(self.shrink_time()?))
    }

    /// A race with fewer commands takes the place of those that have them all, and more.
    fn record_race(&self, purpose: Purpose, found: Found) {
        let own = found.witness.signature.clone();
        self.record(purpose, found);
        let found = &mut self.ledger().found;
        let standing =
            found.iter().rfind(|old| old.witness.signature == own).map(|old| old.finding.change);
        found.retain(|old| {
            let theirs = &old.witness.signature;
            theirs.place == own.place || !own.covers(theirs) || Some(old.finding.change) != standing
        });
    }

    /// Whether a race has all the racers of one that has been found, and so would show that again.
    fn has_found(&self, scenario: &Scenario) -> bool {
        let cast = scenario.cast();
        let ledger = self.ledger();
        let mut places = ledger.found.iter().map(|found| &found.witness.signature.place);
        places.any(|place| matches!(place, Place::Race(known) if known.is_within(&cast)))
    }
}

impl Job<'_> {
    /// Races until that has had its share of the time. The batch before it gives the races their numbers.
    pub fn race(&mut self, batch: u64) -> Halted<()> {
        let (campaign, started, races) = (self.campaign, Instant::now(), &mut self.races);
        let (search, share, before) = (campaign.search, campaign.share_of_races(), races.spent);
        let is_due = |is_first: bool| {
            before + started.elapsed() < campaign.elapsed().mul_f64(share)
                && !campaign.is_over()
                && !campaign.is_out_of_time()
                || is_first && search.insists_on_faults && share > 0.0
        };
        let mut arena = Arena::new(&mut self.lab, search.seed ^ batch);
        if !is_due(races.generated == 0) || !arena.is_open() {
            return Ok(());
        }
        let (detours, hazards) = {
            let ledger = campaign.ledger();
            (ledger.detours.clone(), ledger.hazards)
        };
        let server = Capabilities { areas: Default::default(), ..campaign.capabilities.clone() };
        let generator = Generator {
            seed: !search.seed,
            server: &server,
            disruptions: search.faults,
            reads: Reads::AroundLast(None),
            detours: &detours,
            hazards,
        };
        for number in batch << 24.. {
            if !is_due(races.generated == 0 && number % (1 << 24) < 100) {
                break;
            }
            let Some(program) =
                generate(&generator, number).filter(|own| !campaign.has_found(own.scenario()))
            else {
                continue;
            };
            let tries = races.tries_for(&program, &arena);
            let mut contest = Contest::new(program, &arena);
            let upset = contest.hunt(
                &mut arena,
                tries,
                Some(Instant::now() + LONGEST_HUNT),
                Patience::Full,
            )?;
            races.generated += 1;
            campaign.ledger().tally.races.add(RaceCounts::from(contest.rate));
            let mut pursuit = Pursuit {
                arena: &mut arena,
                time: campaign.time_for_one_race(),
                lessons: Vec::new(),
            };
            if let Some(found) =
                upset.map(|upset| pursuit.pursue(&mut contest, upset)).transpose()?.flatten()
            {
                match &mut self.base {
                    Some(base) => {
                        let (change, found) =
                            pursuit.compare(&mut Arena::new(&mut base.lab, number), found)?;
                        campaign.record_race(Purpose::Base(change), found);
                    }
                    None => campaign.record_race(Purpose::Fault, found),
                }
            }
            // What only a shrunk race showed in turns is the likeliest to be news.
            races.lessons.splice(..0, pursuit.lessons);
            races.lessons.extend(contest.lessons.into_iter().map(|lesson| lesson.0));
            races.lessons.truncate(MOST_LESSONS);
        }
        races.spent += started.elapsed();
        Ok(())
    }

    /// Reports without a race what needs none. That waits for the seed's last case, since a finding steers those after it.
    pub fn try_lessons(&mut self) -> Halted<()> {
        let lessons = std::mem::take(&mut self.races.lessons);
        if lessons.is_empty() || self.campaign.is_over() {
            return Ok(());
        }
        let cases = lessons
            .into_iter()
            .filter_map(|scenario| self.lab.case(scenario, Reads::Dense))
            .collect();
        self.try_out(cases)
    }
}
