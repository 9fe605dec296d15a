//! What a check is to search, and how its cases are dealt out.

use std::str::FromStr;
use std::time::Duration;

use enumset::EnumSet;

use crate::generate::{BATCH, Disruption};

/// What a check generates, and for how long.
#[derive(Clone, Debug)]
pub struct Search {
    /// Decides every case. By default it is random.
    pub seed: u64,
    /// When to stop. By default, after 10 s.
    pub budget: Budget,
    /// How many threads search, each with its own server unless the target is a URL. By default,
    /// one for each core.
    pub jobs: Option<usize>,
    /// The share of the cases to run.
    pub shard: Shard,
    /// Stop at the first finding that fails the run.
    pub fail_fast: bool,
    /// Shrink what is found.
    pub shrink: bool,
    /// The kinds of trouble to cause, where the server allows them. By default, all.
    pub faults: EnumSet<Disruption>,
    /// The check is inconclusive unless each of those kinds was caused.
    pub insists_on_faults: bool,
}

impl Default for Search {
    fn default() -> Search {
        Search {
            // Small enough to type, and for any JSON reader to keep exactly.
            seed: rand::random::<u32>().into(),
            budget: Budget::Time(Duration::from_secs(10)),
            jobs: None,
            shard: Shard::WHOLE,
            fail_fast: false,
            shrink: true,
            faults: EnumSet::all(),
            insists_on_faults: false,
        }
    }
}

/// When a check stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Budget {
    /// After this long. A finding in hand is still shrunk.
    Time(Duration),
    /// After so many cases, counted over all shards. With 0, only a recording is replayed.
    Cases(u64),
}

/// One of several shares of a seed's cases. It is written `I/N`, where I counts from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// All the cases.
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };

    /// Share `index` of `count`. `count` and 0 name the same share.
    pub fn new(index: u32, count: u32) -> Option<Shard> {
        (index <= count && count > 0)
            .then(|| Shard { index: (index % count).into(), count: count.into() })
    }

    pub(super) fn numbers(self) -> (u64, u64) {
        (self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let (index, count) = text.split_once('/').unwrap_or_default();
        let numbers = index.trim().parse().ok().zip(count.trim().parse().ok());
        numbers
            .and_then(|(index, count)| Shard::new(index, count))
            .ok_or("write I/N, such as 2/4, with I at most N")
    }
}

impl Search {
    /// The numbers of the cases in this shard's `turn`th batch; none once the budget has no more.
    pub(super) fn batch(&self, turn: u64) -> Vec<u64> {
        let Shard { index, count } = self.shard;
        let total = if let Budget::Cases(total) = self.budget { total } else { u64::MAX };
        // Shards take whole batches, which share recoveries, unless some would then get none.
        let stride = if total < BATCH * count { 1 } else { BATCH };
        let own = (turn * BATCH..(turn + 1) * BATCH)
            .map(|nth| (nth / stride * count + index) * stride + nth % stride);
        own.take_while(|&number| number < total).collect()
    }
}

/// How far a check has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The part of the budget that is spent, from 0 to 1.
    pub fraction: f64,
    /// The steps judged.
    pub steps: u64,
    /// The distinct findings.
    pub findings: usize,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::laws(200))]

        #[test]
        fn shards_divide_the_cases_exactly(total in 0u64..2000, count in 1u32..9, first in 0u32..2) {
            let of_shard = |index| {
                let search = Search { budget: Budget::Cases(total), shard: Shard::new(index, count).unwrap(), ..Search::default() };
                (0..).map(move |turn| search.batch(turn)).take_while(|batch| !batch.is_empty()).flatten()
            };
            let mut all = Vec::from_iter((first..first + count).flat_map(of_shard));
            all.sort_unstable();
            prop_assert_eq!(all, Vec::from_iter(0..total));
        }
    }
}
