//! A try's history as calls: what each client sent, when, and what came of it.

use streamcheck_model::{Bytes, Moment, Reply};

use super::program::{Op, Program};
use crate::history::{Exchange, Happening, History};
use crate::plan::Send;
use crate::scenario::Bindings;

pub struct Call<'t> {
    pub index: usize,
    pub op: &'t Op,
    pub send: &'t Send,
    pub words: Vec<Bytes>,
    /// Where in the history it was sent, and where it was answered.
    pub invoked: usize,
    pub returned: Option<usize>,
    /// Bounds on when the server carried it out.
    pub at: Moment,
    pub reply: Option<&'t Reply>,
    /// Its connection dropped, so it may have happened or not.
    pub is_dropped: bool,
    /// Its reply is not what its `expect` says.
    pub breaks_pin: bool,
}

impl Call<'_> {
    pub fn is_waiting(&self) -> bool {
        self.reply.is_none() && !self.is_dropped
    }

    pub fn has_timed_out(&self) -> bool {
        let may_have_waited = i128::from(self.at.timer.high - self.at.timer.low);
        self.reply.is_some_and(Reply::is_nil)
            && self.op.timeout.is_some_and(|timeout| timeout.as_millis() as i128 <= may_have_waited)
    }
}

/// The calls of each connection, in its order.
pub fn calls<'t>(program: &'t Program, history: &'t History) -> Vec<Vec<Call<'t>>> {
    let mut lanes = Vec::from_iter(program.private.iter().map(|_| Vec::<Call>::new()));
    let (mut bindings, end) = (Bindings::default(), history.events.last().map(|last| last.at));
    for (place, event) in history.events.iter().enumerate() {
        let (index, op) = (event.op as usize, &program.ops[event.op as usize]);
        let (Some(send), lane) = (op.send(), &mut lanes[op.client.0]) else { continue };
        let sent = lane.binary_search_by_key(&index, |call| call.index);
        match (&event.what, sent) {
            (Happening::Invoke, _) => lane.push(Call {
                index,
                op,
                send,
                words: bindings.resolve(&send.run.words),
                invoked: place,
                returned: None,
                at: event.at,
                reply: None,
                is_dropped: false,
                breaks_pin: false,
            }),
            (Happening::Return(reply), Ok(sent)) => {
                send.run.bind.iter().for_each(|name| bindings.bind(name, reply));
                let call = &mut lane[sent];
                (call.reply, call.returned, call.at) =
                    (Some(reply), Some(place), Exchange::between(call.at, event.at));
                call.breaks_pin =
                    send.run.expect.as_ref().is_some_and(|pin| !pin.admits(reply, &bindings));
            }
            (Happening::Drop, Ok(sent)) => lane[sent].is_dropped = true,
            _ => {}
        }
    }
    for call in lanes.iter_mut().flatten().filter(|call| call.reply.is_none()) {
        call.at = Exchange::between(call.at, end.unwrap_or(call.at));
    }
    lanes
}
