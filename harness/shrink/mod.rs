//! Shrinking a scenario to the simplest that shows the same divergence.
//!
//! Each pass proposes candidates. One wins only if it is simpler, by the one order in `order`, and
//! the oracle accepts it. Passes repeat until none helps. The last ones rename, renumber and rebuild
//! the scenario, so that one fault comes out as one scenario whatever the seed.

mod cuts;
mod edits;
mod order;
mod plain;
mod rebuild;
mod values;
mod widen;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use itertools::Itertools;

use crate::plan::Capabilities;
use crate::scenario::Scenario;
use edits::Candidates;
pub use order::complexity;
pub use widen::widened;

type Pass = for<'a> fn(&'a Scenario, &'a Capabilities) -> Candidates<'a>;

const PASSES: [Pass; 15] = [
    cuts::settings,
    cuts::needless_waits,
    cuts::whole_names,
    cuts::chunks,
    cuts::pairs,
    cuts::connections,
    values::literal_ids,
    cuts::words,
    values::names,
    values::ranked_ids,
    rebuild::openings,
    values::simpler_words,
    values::simpler_moves,
    rebuild::plainer_steps,
    rebuild::swaps,
];

/// A pass, and a candidate of it.
type Place = (usize, usize);

/// Shrinking one proposal at a time, for a caller that does the trying itself.
#[derive(Clone, Debug)]
pub struct Shrinker {
    pub best: Scenario,
    /// Where the next proposal starts.
    next: Place,
    has_improved: bool,
    /// The place and the hash of each candidate that awaits its verdict.
    proposed: Vec<(Place, u64)>,
    rejected: HashSet<u64>,
    hasher: RandomState,
}

impl Shrinker {
    pub fn new(best: Scenario) -> Shrinker {
        let (proposed, rejected, hasher) = Default::default();
        Shrinker { best, next: (0, 0), has_improved: false, proposed, rejected, hasher }
    }

    /// Up to `width` simpler scenarios; none once no pass has any left.
    pub fn propose(&mut self, server: &Capabilities, width: usize) -> Vec<Scenario> {
        let limit = complexity(&self.best);
        loop {
            let passes = PASSES.iter().enumerate().skip(self.next.0);
            let all = passes.flat_map(|(number, pass)| {
                (0..).map(move |index| (number, index)).zip(pass(&self.best, server))
            });
            let fresh =
                all.skip_while(|(place, _)| *place < self.next).filter_map(|(place, candidate)| {
                    let own = Some(complexity(&candidate))
                        .filter(|own| !candidate.steps.is_empty() && *own < limit)?;
                    Some(((place, self.hasher.hash_one(own)), candidate))
                        .filter(|((_, hash), _)| !self.rejected.contains(hash))
                });
            let (proposed, candidates): (Vec<_>, Vec<_>) =
                fresh.unique_by(|((_, hash), _)| *hash).take(width).unzip();
            self.proposed = proposed;
            if !candidates.is_empty() || !std::mem::take(&mut self.has_improved) {
                return candidates;
            }
            self.next = (0, 0);
        }
    }

    /// Takes the verdict on the last proposal: the first candidate that fails, if any does.
    pub fn settle(&mut self, winner: Option<(usize, Scenario)>) {
        let losers =
            &self.proposed[..winner.as_ref().map_or(self.proposed.len(), |winner| winner.0)];
        self.rejected.extend(losers.iter().map(|(_, hash)| hash));
        // A pass goes on from where it last succeeded, and the next round looks again at the rest.
        self.next = match winner {
            Some((index, smaller)) => {
                let is_far_shorter = smaller.steps.len() * 4 <= self.best.steps.len() * 3;
                (self.best, self.has_improved) = (smaller, true);
                let (pass, place) = self.proposed[index].0;
                (pass, if is_far_shorter { 0 } else { place })
            }
            None => losers.last().map_or(self.next, |((pass, place), _)| (*pass, place + 1)),
        };
        self.proposed.clear();
    }
}

#[cfg(test)]
mod tests;
