//! One build of a server, as all the threads of a run share it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LockResult, Mutex, PoisonError, RwLock};

use crate::Result;
use crate::plan::Capabilities;
use crate::server::{Server, Survey, Target, Wishes};

pub struct Build {
    pub target: Target,
    pub survey: Survey,
    pub capabilities: Arc<Capabilities>,
    pub stop: Arc<AtomicBool>,
    /// Holds on the server that no lab is using.
    pub(super) spare: Mutex<Vec<Server>>,
    /// Taken alone to study a crash of a server that all labs share.
    pub(super) turns: RwLock<()>,
}

impl Build {
    /// Reaches or starts the server, and finds out what it is and what it allows.
    pub fn open(target: Target, wishes: Wishes) -> Result<Build> {
        let stop = wishes.stop.clone();
        let (survey, server) = Survey::of(&target, wishes)?;
        let capabilities = Arc::new(survey.capabilities.clone());
        Ok(Build {
            target,
            survey,
            capabilities,
            stop,
            spare: Mutex::new(vec![server]),
            turns: RwLock::new(()),
        })
    }
}

/// A lock whose holder has panicked still guards sound data, and the panic is reported by its thread.
pub fn unpoisoned<T>(locked: LockResult<T>) -> T {
    locked.unwrap_or_else(PoisonError::into_inner)
}
