//! What a server does wrong outside any scenario. None of it may be forgotten.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::net::Break;

/// The end of a server process that the harness did not order. Every text in it is printable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// The panic or signal, without addresses, times or other things that differ from run to run.
    pub headline: String,
    /// The first frames of the stack, if the server printed any.
    pub frames: Vec<String>,
    /// The end of what the server printed.
    pub log: String,
}

/// Something that went wrong while the harness probed a server or kept house on it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Incident {
    /// This command, as it is typed in redis-cli, got no proper reply.
    Broke { command: String, cause: Break },
    /// This command got this reply, which is neither right nor says that the server lacks it.
    Misanswered { command: String, reply: String },
    /// The server ended, perhaps at this command.
    Exited { command: Option<String>, exit: Exit },
}

/// The incidents that have yet to be reported. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Incidents(Arc<Queue>);

#[derive(Debug, Default)]
struct Queue {
    waiting: Mutex<Vec<Incident>>,
    heir: Option<Incidents>,
}

impl Incidents {
    /// A queue that leaves to this one whatever it still holds when it is dropped.
    pub fn branch(&self) -> Incidents {
        Incidents(Arc::new(Queue { waiting: Mutex::default(), heir: Some(self.clone()) }))
    }

    /// Each exit counts. A command that fails again in the same way is no news.
    pub fn add(&self, incident: Incident) {
        let mut waiting = self.0.waiting();
        // How much of a garbled reply is quoted depends on how much of it had arrived.
        let garbled = |one: &Incident| match one {
            Incident::Broke { command, cause: Break::Malformed(_) } => Some(command.clone()),
            _ => None,
        };
        let is_same = |old: &Incident| {
            *old == incident || garbled(old).is_some_and(|own| Some(own) == garbled(&incident))
        };
        if matches!(incident, Incident::Exited { .. }) || !waiting.iter().any(is_same) {
            waiting.push(incident);
        }
    }

    /// Its own incidents, and those that other branches have left.
    pub fn take(&self) -> Vec<Incident> {
        let mut taken = std::mem::take(&mut *self.0.waiting());
        taken.extend(self.0.heir.iter().flat_map(Incidents::take));
        taken
    }
}

impl Queue {
    fn waiting(&self) -> MutexGuard<'_, Vec<Incident>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some(heir) = &self.heir {
            self.waiting().drain(..).for_each(|incident| heir.add(incident));
        }
    }
}
