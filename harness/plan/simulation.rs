//! The one meaning of an operation, for the planner's dry run and for the judge alike.

use std::collections::BTreeMap;

use streamcheck_model::{
    Answer, Bytes, ClientId, Expected, Model, Moment, Observed, Protocol, Situation,
};

use super::act::Act;
use super::op::Action;
use crate::scenario::Bindings;

/// The model, and the replies that steps have remembered.
#[derive(Clone)]
pub struct Simulation {
    pub model: Model,
    pub bindings: Bindings,
    /// The read with which each client last blocked.
    waits: BTreeMap<ClientId, Act>,
}

impl Simulation {
    pub fn new(model: Model) -> Simulation {
        Simulation { model, bindings: Bindings::default(), waits: BTreeMap::new() }
    }

    /// The words of a command as they are sent; none for another action.
    pub fn words(&self, action: &Action) -> Vec<Bytes> {
        if let Action::Send(send) = action {
            self.bindings.resolve(&send.run.words)
        } else {
            Vec::new()
        }
    }

    /// What a client's blocked read comes to when it is woken with this reply.
    pub fn woken_act(&self, client: ClientId, reply: &Expected) -> Option<Act> {
        let read = self.waits.get(&client)?;
        let ending = match reply {
            Expected::Error(_) => Situation::Released.into(),
            Expected::NilArray => Situation::TimedOut.into(),
            _ => Situation::Woken | Situation::Delivered,
        };
        Some(Act::new(read.actor, read.situations | ending, Some(reply)))
    }

    /// What else is done in a step: by the commands that an EXEC runs, and by the readers that wake.
    pub fn acts_within(&self, answer: &Answer) -> Vec<Act> {
        let woken =
            answer.woken.iter().filter_map(|(client, reply)| self.woken_act(*client, reply));
        Act::committed_in(answer).chain(woken).collect()
    }

    /// Carries out an action with its `words`. Where a server has a choice, the `observed` one is
    /// followed if it is legal.
    pub fn step(
        &mut self,
        action: &Action,
        words: &[Bytes],
        at: Moment,
        observed: Option<Observed>,
    ) -> Answer {
        match *action {
            Action::Send(ref send) => {
                let mut answer = self.model.execute(send.client, words, at, observed);
                match (&send.run.bind, observed, &answer.reply) {
                    (Some(name), Some(observed), _) => self.bindings.bind(name, observed.reply),
                    (Some(name), None, Some(own)) => {
                        self.bindings.bind(name, &own.to_reply(Protocol::Resp2))
                    }
                    _ => {}
                }
                if answer.reply.is_none() {
                    self.waits
                        .insert(send.client, Act::new(action.actor(), answer.situations, None));
                }
                if send.run.unread {
                    answer.situations |= self.model.disconnect(send.client).situations;
                }
                answer
            }
            Action::Crash(client) => self.model.disconnect(client),
            Action::Advance { ms, .. } => {
                let mut answer = self.model.pass_time(at);
                answer.situations |=
                    if ms < 0 { Situation::ClockBack } else { Situation::ClockForward };
                answer
            }
            Action::Recover(kind) => self.model.recover(kind, at.clock),
        }
    }
}
