//! Events, in the order in which the runner saw them.

use std::time::Duration;

use streamcheck_model::{Moment, Reply};

use crate::net::Break;
use crate::server::Exit;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub events: Vec<Event>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The op of the plan that it belongs to, which also tells its client.
    pub op: u32,
    /// The server that it concerns. The first is 0, and a promoted replica has the next number.
    pub node: u8,
    /// Bounds on that server's clocks.
    pub at: Moment,
    pub what: Happening,
}

/// Commands overlap if one is invoked before another has returned.
#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    /// The op is started.
    Invoke,
    /// Its reply arrives.
    Return(Reply),
    /// It may block, or it is part of a pipeline, so the runner goes on without its reply.
    Await,
    /// A message that answers no command arrives.
    Push(Reply),
    /// The runner drops the client's connection.
    Drop,
    /// The clock has moved, or the recovery is done.
    Control,
    /// The runner has paused. After a full pause, a server must have taken in all that was sent.
    Pause { is_full: bool },
    /// A blocked reader's reply was waited for in vain.
    Silence(Duration),
    /// A connection is of no more use.
    Break(Break),
    /// The recovery failed, for this reason.
    Failure(String),
    /// The server ended.
    Exit(Box<Exit>),
}

impl History {
    /// Whether it ends with a connection or a server that no longer works.
    pub fn is_broken(&self) -> bool {
        let last = self.events.last().map(|event| &event.what);
        matches!(
            last,
            Some(
                Happening::Break(_)
                    | Happening::Failure(_)
                    | Happening::Exit(_)
                    | Happening::Push(_)
            )
        )
    }

    pub fn exit(&self) -> Option<&Exit> {
        if let Happening::Exit(exit) = &self.events.last()?.what { Some(exit) } else { None }
    }

    /// Notes that the server ended, at the op of the latest event.
    pub fn add_exit(&mut self, exit: Exit) {
        let last =
            self.events.last().map(|last| Event { what: Happening::Exit(Box::new(exit)), ..*last });
        self.events.extend(last);
    }
}
