//! Commands that a script calls. The model runs no Lua: it knows a script as a list of commands,
//! whose replies the script hands back as they came to it, in RESP2.

use super::{Answer, Model};
use crate::commands::Call;
use crate::{Bytes, Command, Error, Expected, Moment, Observed, Situation, Span};

/// Lua's numbers hold every integer up to this.
const LARGEST_EXACT: u64 = 1 << 53;

impl Model {
    /// Runs one command of a script. Nothing blocks, and readers are served after the last.
    pub fn call_from_script(
        &mut self,
        words: &[Bytes],
        now: Moment,
        observed: Option<Observed>,
        is_last: bool,
    ) -> Answer {
        self.expire_keys(now.clock);
        let mut reply = match Command::admit(words, &self.setup.profile) {
            Ok(command) => {
                let mut call = Call::new(&self.setup, &mut self.trace, words, now.clock);
                (call.observed, call.scripted) = (observed, true);
                command.run(&mut self.keys, &mut call)
            }
            Err(error) => {
                self.note_refusal(words, &error);
                Expected::Error(Error::any())
            }
        };
        pass_through_lua(&mut reply);
        self.trace.situations |= Situation::InScript;
        if is_last {
            self.conclude(Some(reply), now.clock)
        } else {
            self.answer(Some(reply), Vec::new())
        }
    }
}

fn pass_through_lua(reply: &mut Expected) {
    match reply {
        Expected::NilArray => *reply = Expected::NilBulk,
        Expected::Int(value) if value.unsigned_abs() > LARGEST_EXACT => {
            *reply = Expected::Time(Span { low: i64::MIN, high: i64::MAX })
        }
        Expected::List(items) => items.iter_mut().for_each(pass_through_lua),
        Expected::Row(cells) | Expected::Record(cells) => {
            cells.iter_mut().for_each(|cell| pass_through_lua(&mut cell.1))
        }
        Expected::ByKey(keys) => keys.iter_mut().for_each(|key| pass_through_lua(&mut key.1)),
        _ => {}
    }
}
