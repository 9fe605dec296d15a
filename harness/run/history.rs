//! What a server did with a plan. Nothing here is judged.

use streamcheck_model::{Moment, Reply};

use crate::net::Break;

#[derive(Clone, Debug, Default)]
pub struct History {
    /// One for each op that was carried out.
    pub records: Vec<Record>,
    pub end: End,
}

#[derive(Clone, Debug)]
pub struct Record {
    /// Bounds on when the server carried the op out.
    pub at: Moment,
    pub outcome: Outcome,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Reply(Reply),
    /// The reply to a read that may block, if it ever came.
    Awaited(Option<Box<Late>>),
    /// The op has no reply, or it was left unread.
    Done,
}

#[derive(Clone, Debug)]
pub struct Late {
    pub reply: Reply,
    /// The last op that had been carried out when the reply was seen.
    pub after_op: usize,
    pub at: Moment,
}

#[derive(Clone, Debug, Default)]
pub enum End {
    /// The run stopped for a reason that lies outside this plan.
    #[default]
    Abandoned,
    Complete,
    /// After the last record, a blocked reader's reply was waited for in vain.
    Overdue,
    /// A connection broke at this op. The text says how the server ended, if it did.
    Broken(usize, Break, Option<String>),
    /// The recovery at this op failed.
    NotRecovered(usize, String),
}

impl History {
    pub fn reply(&self, op: usize) -> Option<&Reply> {
        match &self.records.get(op)?.outcome {
            Outcome::Reply(reply) => Some(reply),
            _ => self.late(op).map(|late| &late.reply),
        }
    }

    pub fn late(&self, op: usize) -> Option<&Late> {
        if let Outcome::Awaited(late) = &self.records.get(op)?.outcome {
            late.as_deref()
        } else {
            None
        }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.end, End::Broken(..) | End::NotRecovered(..))
    }
}
