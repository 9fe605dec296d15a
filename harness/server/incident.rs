//! What a server does wrong outside any scenario. None of it may be forgotten.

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
#[derive(Clone, Debug)]
pub enum Incident {
    /// This command, as it is typed in redis-cli, got no proper reply.
    Broke { command: String, cause: Break },
    /// This command got this reply, which is neither right nor says that the server lacks it.
    Misanswered { command: String, reply: String },
    /// The server ended, perhaps at this command.
    Exited { command: Option<String>, exit: Exit },
}
