//! A history by op: what became of each, and how it all ended.

use std::time::Duration;

use streamcheck_model::{Moment, Reply, Span};

use super::event::{Happening, History};
use crate::net::Break;
use crate::server::Exit;

pub struct Course<'h> {
    /// One for each op that was carried out.
    pub exchanges: Vec<Exchange<'h>>,
    /// What went wrong in the end, and at which op.
    pub ending: Option<(usize, Ending<'h>)>,
}

#[derive(Clone, Copy)]
pub struct Exchange<'h> {
    /// Bounds on when the server carried the op out, and on when those that it woke were served.
    pub at: Moment,
    /// The bounds once the runner had done with it.
    pub done: Moment,
    pub reply: Option<&'h Reply>,
    /// The last op that had been carried out when the reply was seen, and the time.
    pub replied: (usize, Moment),
    /// The server has had all the time that it may take to take in this op and those before.
    pub is_settled: bool,
}

#[derive(Clone, Copy)]
pub enum Ending<'h> {
    Silence(Duration),
    Push(&'h Reply),
    Break(&'h Break),
    /// A recovery failed, perhaps with an exit.
    Failure(&'h str),
    Exit(&'h Exit),
}

impl History {
    pub fn course(&self) -> Course<'_> {
        let mut exchanges = Vec::<Exchange>::with_capacity(self.events.len() / 2);
        let (mut done, mut ending) = (0, None);
        for event in &self.events {
            let (op, at) = (event.op as usize, event.at);
            match &event.what {
                Happening::Invoke => {
                    exchanges.push(Exchange {
                        at,
                        done: at,
                        reply: None,
                        replied: (op, at),
                        is_settled: false,
                    });
                    continue;
                }
                Happening::Return(_) | Happening::Await | Happening::Drop | Happening::Control => {
                    done = done.max(op + 1)
                }
                Happening::Pause { .. } => {}
                Happening::Silence(waited) => ending = Some((op, Ending::Silence(*waited))),
                Happening::Push(message) => ending = Some((op, Ending::Push(message))),
                Happening::Break(cause) => ending = Some((op, Ending::Break(cause))),
                Happening::Failure(cause) => ending = Some((op, Ending::Failure(cause))),
                Happening::Exit(_) if matches!(ending, Some((_, Ending::Failure(_)))) => {}
                Happening::Exit(exit) => ending = Some((op, Ending::Exit(exit))),
            }
            if let (Happening::Return(reply), Some(own)) = (&event.what, exchanges.get_mut(op)) {
                (own.reply, own.replied) = (Some(reply), (done - 1, at));
            }
            if let Some(latest) = done.checked_sub(1).and_then(|last| exchanges.get_mut(last)) {
                latest.is_settled |= matches!(
                    event.what,
                    Happening::Pause { is_full: true } | Happening::Silence(_)
                );
                (latest.at, latest.done) = (Exchange::between(latest.at, at), at);
            }
        }
        exchanges.truncate(done);
        Course { exchanges, ending }
    }
}

impl Exchange<'_> {
    /// The bounds that hold both moments.
    pub fn between(start: Moment, end: Moment) -> Moment {
        let span = |start: Span, end: Span| Span {
            low: start.low.min(end.low),
            high: start.high.max(end.high),
        };
        Moment { clock: span(start.clock, end.clock), timer: span(start.timer, end.timer) }
    }
}

impl<'h> Course<'h> {
    pub fn reply(&self, op: usize) -> Option<&'h Reply> {
        self.exchanges.get(op)?.reply
    }
}
