//! The step in which several clients act at once.

use super::{Name, Run};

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
