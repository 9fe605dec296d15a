//! What the judge makes of a trial.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use streamcheck_model::{Bug, Bugs, Expected};

use super::aspect::Aspect;
use super::mismatch::Mismatch;
use crate::plan::Act;
use crate::scenario::Cast;

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// In the order in which they showed. Only the last can have ended the case.
    pub divergences: Vec<Divergence>,
    /// What the model made of each op that was judged.
    pub acts: Vec<Act>,
    /// The upstream bugs that the model imitated.
    pub bugs: Bugs,
    /// The bugs that could have changed something, each with the first op where it could.
    pub bugs_met: Vec<(usize, Bugs)>,
    /// Why the rest could not be judged, though no divergence ended the case.
    pub undecided: Option<&'static str>,
    pub digest: u64,
}

/// One way in which one step went wrong.
#[derive(Clone, Debug)]
pub struct Divergence {
    /// The op at which it showed.
    pub seen_at: usize,
    /// The op whose reply differs: a read of the state, or an earlier op that blocked or was queued.
    pub answered: usize,
    /// The op that is to blame.
    pub culprit: usize,
    /// What that op did.
    pub act: Act,
    /// What else was done within it, which may be to blame instead.
    pub accomplices: Vec<Act>,
    /// The state was read closely enough for no earlier step to be to blame.
    pub is_placed: bool,
    pub place: Place,
    pub mismatch: Mismatch,
    /// The worst of the state that the step leaves wrong.
    pub harm: Option<Aspect>,
    /// The server's state is no longer the model's, so nothing later was judged.
    pub ends_case: bool,
    /// The upstream bug that predicts it exactly, or whose precondition was met.
    pub bug: Option<Bug>,
    /// The path to the field that differs, with its indices.
    pub path: String,
    pub expected: String,
    pub actual: String,
    pub whole_expected: Option<Arc<Expected>>,
}

/// Where a step's mistake shows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    /// In its reply, at this field. That is empty for the whole reply.
    Reply(String),
    /// In the state that it leaves.
    State(Aspect),
    /// In whether a blocked reader is answered.
    Reader,
    /// In the keyspace events that it brings about.
    Events,
    /// In the connection, or the server's life.
    Connection,
    /// Among the commands of these racers.
    Race(Cast),
}

impl Verdict {
    pub fn bugs_met_by(&self, op: usize) -> Bugs {
        self.bugs_met.iter().filter(|met| met.0 <= op).map(|met| met.1).sum()
    }

    pub fn has_ended_early(&self) -> bool {
        self.undecided.is_some() || self.divergences.iter().any(|divergence| divergence.ends_case)
    }
}
