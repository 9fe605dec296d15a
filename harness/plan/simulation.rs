//! The one meaning of an operation, for the planner's dry run and for the judge alike.

use std::collections::BTreeMap;

use streamcheck_model::{
    Answer, Bytes, ClientId, Expected, Model, Moment, Observed, Protocol, Situation, Situations,
    digits, word,
};

use super::act::Act;
use super::op::{Action, Passage, Send};
use crate::scenario::{Bindings, Bundle};

/// The model, and the replies that steps have remembered.
#[derive(Clone)]
pub struct Simulation {
    pub model: Model,
    pub bindings: Bindings,
    /// The read with which each client last blocked.
    waits: BTreeMap<ClientId, Act>,
    /// How many commands each client has sent in pipelines that the server has not got to.
    backlogs: BTreeMap<ClientId, usize>,
}

impl Simulation {
    pub fn new(model: Model) -> Simulation {
        let (bindings, waits, backlogs) = Default::default();
        Simulation { model, bindings, waits, backlogs }
    }

    /// The words of a command as they are sent; none for another action.
    pub fn words(&self, action: &Action) -> Vec<Bytes> {
        if let Action::Send(send) = action { self.words_of(send) } else { Vec::new() }
    }

    pub fn words_of(&self, send: &Send) -> Vec<Bytes> {
        let mut words = self.bindings.resolve(&send.run.words);
        if let Some((at, subject)) = send.subject {
            words[at] = digits(subject.0);
        }
        words
    }

    /// The clients that have sent commands which the server has not got to.
    pub fn backlogged(&self) -> impl Iterator<Item = ClientId> {
        self.backlogs.iter().filter(|(_, count)| **count > 0).map(|(client, _)| *client)
    }

    /// What a client's blocked read comes to when it is woken with this reply.
    pub fn woken_act(&self, client: ClientId, reply: &Expected) -> Option<Act> {
        let read = self.waits.get(&client)?;
        let mut ending: Situations = match reply {
            Expected::Error(_) => Situation::Released.into(),
            Expected::NilArray => Situation::TimedOut.into(),
            _ => Situation::Woken | Situation::Delivered,
        };
        if self.backlogged().any(|own| own == client) {
            ending |= Situation::Behind;
        }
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
                let mut answer = self.carry_out(send, words, at, observed);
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
            Action::Write(bundle, ref sends) => {
                if bundle == Bundle::Pipeline {
                    *self.backlogs.entry(sends[0].client).or_default() += sends.len();
                }
                Answer::default()
            }
            Action::Listen => {
                let events = self.model.take_events().into_iter().map(|event| {
                    Expected::List([event.key, word(event.name)].map(Expected::Bulk).into())
                });
                Answer { reply: Some(Expected::List(events.collect())), ..Answer::default() }
            }
            Action::Crash(client) => {
                self.backlogs.remove(&client);
                self.model.disconnect(client)
            }
            Action::Advance { ms, .. } => {
                let mut answer = self.model.pass_time(at);
                answer.situations |=
                    if ms < 0 { Situation::ClockBack } else { Situation::ClockForward };
                answer
            }
            Action::Recover(kind) => {
                self.backlogs.clear();
                self.model.recover(kind, at.clock)
            }
        }
    }

    fn carry_out(
        &mut self,
        send: &Send,
        words: &[Bytes],
        at: Moment,
        observed: Option<Observed>,
    ) -> Answer {
        if let Passage::Scripted { is_last } = send.passage {
            return self.model.call_from_script(words, at, observed, is_last);
        } else if let Some(victim) = send.victim() {
            self.backlogs.remove(&victim);
        }
        let mut answer = self.model.execute(send.client, words, at, observed);
        if let Passage::Pipelined { is_behind, .. } = send.passage {
            self.backlogs.entry(send.client).and_modify(|count| *count -= 1);
            answer.situations |= Situation::Pipelined;
            answer.situations.extend(is_behind.then_some(Situation::Behind));
            answer.situations.extend(send.run.split.and(Some(Situation::Split)));
        }
        answer
    }
}
