//! What `--known` names: a readable list of accepted faults, and beside it a recording of the build
//! that had them.

mod corpus;
mod list;
mod recording;

use std::path::Path;
use std::sync::Mutex;

pub use corpus::Corpus;
pub use list::{KnownEntry, KnownFile};
pub use recording::{RecordedCase, RecordedFault, Recording};

use crate::Result;
use crate::investigate::unpoisoned;
use crate::judge::Mismatch;
use crate::race::witness;
use crate::triage::Witness;

pub struct Baseline {
    pub list: KnownFile,
    pub recording: Option<Recording>,
    /// The faults of the entries that the recording lacks, as their own scenarios have shown them.
    pub derived: Mutex<Option<Vec<RecordedFault>>>,
}

impl Baseline {
    /// Only an update may start from a list that does not exist, and it must be able to write both files.
    pub fn open(path: &Path, updates: bool) -> Result<Baseline> {
        let (list, recording) = (KnownFile::open(path, updates)?, Recording::open(path)?);
        if updates {
            list.check_writable()?;
            crate::scenario::check_replaceable(&Recording::path_beside(path))?;
        }
        Ok(Baseline { list, recording, derived: Mutex::new(None) })
    }

    pub fn entry(&self, name: &str) -> Option<&KnownEntry> {
        self.list.entries.iter().find(|entry| entry.name == name)
    }

    pub fn recorded_faults(&self) -> impl Iterator<Item = &RecordedFault> {
        self.recording.iter().flat_map(|recording| &recording.faults)
    }

    /// The listed faults that repeat. The signature of any other is too wide to tell a step by.
    pub fn faults(&self) -> Vec<RecordedFault> {
        self.all_faults().into_iter().filter(|fault| !fault.witness.is_intermittent).collect()
    }

    /// The faults of the listed entries. One that has been taken off the list is known no longer.
    pub fn all_faults(&self) -> Vec<RecordedFault> {
        let derived = unpoisoned(self.derived.lock()).clone().unwrap_or_default();
        self.recorded_faults()
            .filter(|fault| self.entry(&fault.entry).is_some())
            .cloned()
            .chain(derived)
            .chain(self.list.entries.iter().filter_map(listed_race))
            .collect()
    }

    /// The entry that has a witness's signature. One that is only a name goes by that name.
    pub fn entry_for(&self, witness: &Witness) -> Option<&KnownEntry> {
        let faults = self.all_faults();
        let covering = faults.iter().find(|fault| fault.witness.covers(witness));
        let by_name = self.entry(&witness.name()).filter(|entry| {
            entry.scenario.is_none() && faults.iter().all(|fault| fault.entry != entry.name)
        });
        covering.and_then(|fault| self.entry(&fault.entry)).or(by_name)
    }
}

/// A race may pass any number of times, so it is in no recording, and is told by its entry alone.
fn listed_race(entry: &KnownEntry) -> Option<RecordedFault> {
    let scenario = entry.scenario.clone().filter(|scenario| scenario.has_race())?;
    let mismatch = if entry.name.ends_with("-crash") { Mismatch::Closed } else { Mismatch::Wrong };
    Some(RecordedFault {
        entry: entry.name.clone(),
        witness: witness(scenario, mismatch),
        marks: None,
    })
}
