//! Shrinking a scenario to the simplest that shows the same divergence.
//!
//! Each pass proposes candidates. One wins only if it is simpler, by the one order in `order`, and
//! the oracle accepts it. Passes repeat until none helps. The last ones rename, renumber and rebuild
//! the scenario, so that one fault comes out as one scenario whatever the seed.

mod cuts;
mod order;
mod rebuild;
mod roles;
mod values;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use crate::plan::Capabilities;
use crate::scenario::{Run, Scenario, Step, Word};
use order::complexity;

/// Decides which candidates still show the divergence.
pub trait Oracle {
    /// How many candidates are worth trying at once.
    fn width(&self) -> usize;

    /// The first candidate that does, by index, cut off after the step where it shows.
    fn first_failing(&mut self, candidates: &[Scenario]) -> Option<(usize, Scenario)>;

    /// Whether to settle for what has been reached.
    fn is_spent(&self) -> bool;
}

type Candidates<'a> = Box<dyn Iterator<Item = Scenario> + 'a>;
type Pass = for<'a> fn(&'a Scenario, &'a Capabilities) -> Candidates<'a>;

const PASSES: [Pass; 14] = [
    cuts::settings,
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

pub fn shrink(mut best: Scenario, server: &Capabilities, oracle: &mut impl Oracle) -> Scenario {
    let (mut rejected, hasher) = (HashSet::new(), RandomState::new());
    loop {
        let mut has_improved = false;
        for pass in PASSES {
            // A pass goes on from where it last succeeded, and the next round looks again at the rest.
            let mut done = 0;
            while !oracle.is_spent() {
                let limit = complexity(&best);
                let is_new = |candidate: &Scenario| {
                    let own = complexity(candidate);
                    !candidate.steps.is_empty() && own < limit && !rejected.contains(&hasher.hash_one(own))
                };
                let fresh = pass(&best, server).enumerate().skip(done).filter(|(_, candidate)| is_new(candidate));
                let (places, candidates): (Vec<usize>, Vec<Scenario>) = fresh.take(oracle.width()).unzip();
                let Some(&last) = places.last() else { break };
                let winner = oracle.first_failing(&candidates);
                let losers = &candidates[..winner.as_ref().map_or(candidates.len(), |winner| winner.0)];
                rejected.extend(losers.iter().map(|loser| hasher.hash_one(complexity(loser))));
                done = last + 1;
                if let Some((index, smaller)) = winner {
                    let has_halved = smaller.steps.len() * 4 <= best.steps.len() * 3;
                    (best, has_improved, done) = (smaller, true, if has_halved { 0 } else { places[index] });
                }
            }
        }
        if !has_improved {
            return best;
        }
    }
}

/// Edits that passes share.
impl Scenario {
    fn runs(&self) -> impl Iterator<Item = (usize, &Run)> + Clone {
        self.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.run()?)))
    }

    fn keeping(&self, keep: impl Fn(usize, &Step) -> bool) -> Scenario {
        let kept = self.steps.iter().enumerate().filter(|(index, step)| keep(*index, step));
        self.with_steps(kept.map(|(_, step)| step.clone()).collect())
    }

    fn replacing(&self, index: usize, step: Step) -> Scenario {
        let mut scenario = self.with_steps(self.steps.clone());
        scenario.steps[index] = step;
        scenario
    }

    fn rewording(&self, index: usize, words: Vec<Word>) -> Option<Scenario> {
        Some(self.replacing(index, Step::Run(self.steps[index].run()?.reworded(words)?)))
    }

    /// With every word replaced by what `change` makes of it and its role.
    fn mapping_words(&self, mut change: impl FnMut(&Word, roles::Role) -> Option<Word>) -> Scenario {
        let steps = self.steps.iter().map(|step| {
            let changed = step.run().and_then(|run| {
                let words = run.words.iter().zip(roles::of(run));
                run.reworded(words.map(|(word, role)| change(word, role).unwrap_or_else(|| word.clone())).collect())
            });
            changed.map_or_else(|| step.clone(), Step::Run)
        });
        self.with_steps(steps.collect())
    }

    /// The distinct words that play `role`, in the order in which they first appear.
    fn words_playing(&self, role: roles::Role) -> Vec<Word> {
        use itertools::Itertools;
        let all = self.runs().flat_map(|(_, run)| run.words.iter().zip(roles::of(run)));
        all.filter(|(_, own)| *own == role).map(|(word, _)| word.clone()).unique().collect()
    }
}
