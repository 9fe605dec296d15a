//! The step in which several clients act at once.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use streamcheck_model::Command;

use super::{Name, Run, Scenario, Step};

/// Clients that run at the same time, each sending its own commands in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Race {
    /// Those of one client stand together.
    pub(crate) runs: Vec<Run>,
}

impl Race {
    /// The race between the clients of these commands, in the order in which each first appears.
    pub(crate) fn between(mut runs: Vec<Run>) -> Race {
        let clients = Vec::from_iter(runs.iter().map(|run| run.client.clone()));
        runs.sort_by_cached_key(|run| clients.iter().position(|own: &Name| *own == run.client));
        Race { runs }
    }

    /// The name of each client, and its commands.
    pub fn racers(&self) -> impl Iterator<Item = (&str, &[Run])> + Clone {
        let lists = self.runs.chunk_by(|one, next| one.client == next.client);
        lists.map(|runs| (runs[0].client(), runs))
    }
}

/// For each racer, the commands that it uses. Races are told apart by this.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cast(Vec<BTreeSet<String>>);

impl Cast {
    /// Whether each of these racers has its own in `other` that does all that it does.
    pub fn is_within(&self, other: &Cast) -> bool {
        fn pairs_off(own: &[BTreeSet<String>], others: &[&BTreeSet<String>]) -> bool {
            let Some((first, rest)) = own.split_first() else { return true };
            let partners = (0..others.len()).filter(|&at| first.is_subset(others[at]));
            partners
                .unique_by(|&at| others[at])
                .any(|at| pairs_off(rest, &[&others[..at], &others[at + 1..]].concat()))
        }
        pairs_off(&self.0, &other.0.iter().collect_vec())
    }

    /// How many commands there are, over all the racers.
    pub fn size(&self) -> usize {
        self.0.iter().map(BTreeSet::len).sum()
    }

    /// Such as `XACK against XCLAIM and XDEL`, with another word for `against`.
    pub fn describe(&self, against: &str) -> String {
        self.0.iter().map(|commands| commands.iter().join(" and ")).join(&format!(" {against} "))
    }
}

impl Scenario {
    pub(crate) fn cast(&self) -> Cast {
        let races = self
            .steps
            .iter()
            .filter_map(|step| if let Step::Race(race) = step { Some(race) } else { None });
        let name = |run: &Run| match run.command {
            Command::Exec | Command::Discard => Command::Multi.name().into(),
            command if run.asks_to_block(&run.plain_words()) => format!("{} BLOCK", command.name()),
            command => command.name().into(),
        };
        Cast(
            races
                .flat_map(Race::racers)
                .map(|(_, runs)| runs.iter().map(name).collect())
                .sorted()
                .collect(),
        )
    }
}
