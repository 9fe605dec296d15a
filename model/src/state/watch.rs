//! What a client watches, and what has happened to it since.

use std::collections::BTreeSet;

use enumset::enum_set;

use crate::{Bytes, Situation, Situations};

const SPOILING: Situations = enum_set!(
    Situation::WatchedAdd
        | Situation::WatchedRemoval
        | Situation::WatchedKey
        | Situation::KeyExpired
);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Watch {
    pub keys: BTreeSet<Bytes>,
    pub met: Situations,
}

impl Watch {
    pub fn is_spoilt(&self) -> bool {
        !self.met.is_disjoint(SPOILING)
    }

    /// What decides the fate of the transaction. Once it is spoilt, harmless writes do not.
    pub fn situations(&self) -> Situations {
        Situation::Watched | if self.is_spoilt() { self.met & SPOILING } else { self.met }
    }
}
