//! Commands that do not wait for each other's replies: pipelines, scripts and races.

use itertools::Itertools;
use streamcheck_model::{Bytes, Expected, Protocol};

use super::Rehearsal;
use super::orders::{DEPENDS, Order, Possibilities};
use super::world::World;
use crate::export::script::{Argument, Move, Part, Source};
use crate::export::shape::{Shape, Shaper};
use crate::scenario::{Run, script_of};

/// A word of a test, in the form that `script_of` takes.
#[derive(Clone)]
struct ScriptWord(Argument);

impl From<Bytes> for ScriptWord {
    fn from(text: Bytes) -> ScriptWord {
        ScriptWord(vec![Part::Text(text)])
    }
}

impl Rehearsal {
    fn orders<'r>(
        &mut self,
        runs: impl IntoIterator<Item = &'r Run>,
    ) -> Result<(Vec<Order>, Vec<Vec<Argument>>), String> {
        runs.into_iter().map(|run| self.order(run)).collect()
    }

    /// go-redis hands over no reply of a pipeline before the last, so all must come at once.
    pub(super) fn pipeline(&mut self, runs: &[&Run]) -> Result<(), String> {
        let client = self.client(&runs[0].client);
        if runs.iter().any(|run| run.split.is_some()) {
            return Err("a client library does not pause within a command".into());
        } else if self.awaited.contains_key(&client) {
            return Err("a client library sends no pipeline while it is blocked".into());
        }
        let (orders, commands) = self.orders(runs.iter().copied())?;
        self.in_each_world(World::tick);
        for (at, (world, replies)) in self.worlds.iter_mut().zip(&mut self.replies).enumerate() {
            world.pipeline(
                client,
                orders.iter().map(|order| (order.slot, order.words[at].clone())),
                replies,
            );
        }
        self.push(Move::Pipeline(client, commands));
        self.suspects.insert(client);
        self.await_replies(client, orders.iter().map(|order| order.slot).collect());
        Ok(())
    }

    pub(super) fn eval(&mut self, runs: &[&Run]) -> Result<(), String> {
        let client = self.client(&runs[0].client);
        self.wait_out(client)?;
        if self.worlds[0].in_transaction(client) {
            return Err("a script cannot stand inside MULTI".into());
        }
        let (orders, commands) = self.orders(runs.iter().copied())?;
        self.in_each_world(World::tick);
        for (at, (world, replies)) in self.worlds.iter_mut().zip(&mut self.replies).enumerate() {
            for (done, order) in (1..).zip(&orders) {
                world.call_from_script(order.slot, &order.words[at], done == orders.len(), replies);
            }
        }
        // A script speaks RESP2, whatever its caller does.
        let shaper = Shaper { protocol: Protocol::Resp2, ..self.shaper.clone() };
        let shapes = orders.iter().map(|order| {
            let replies = self.replies_to(order.slot).ok_or(DEPENDS)?;
            if matches!(replies[0], Expected::Error(error) if error.is_any()) {
                return Err("a malformed command in a script gets an error with any code");
            }
            shaper.shape(&replies).ok_or(DEPENDS)
        });
        let shape = Shape::List(shapes.try_collect()?);
        let calls = runs.iter().zip(commands).map(|(run, words)| {
            (
                words.into_iter().map(ScriptWord).collect(),
                run.command.key_positions(&run.plain_words()),
            )
        });
        let eval = script_of(&calls.collect_vec()).into_iter().map(|word| word.0);
        self.push(Move::Check(Source::Call(client, eval.collect()), shape));
        Ok(())
    }

    /// All commands are sent before any reply is taken, and all replies are checked at the end.
    pub(super) fn race(&mut self, runs: &[Run]) -> Result<(), String> {
        if !self.awaited.is_empty() {
            return Err(
                "a reader is blocked when the race starts; put its read into the race".into()
            );
        } else if runs.iter().any(|run| run.unread || run.bind.is_some() || run.bundle.is_some()) {
            return Err("`as`, `unread`, a pipeline or a script in or after a race".into());
        }
        let (mut lists, mut sends) = (Vec::new(), Vec::new());
        for own in runs.chunk_by(|one, next| one.client == next.client) {
            let (orders, arguments) = self.orders(own)?;
            sends.extend(
                orders
                    .iter()
                    .zip(arguments)
                    .enumerate()
                    .map(|(turn, (order, arguments))| (turn, order.client, order.slot, arguments)),
            );
            lists.push(orders);
        }
        sends.sort_by_key(|send| send.0);
        let keeps = sends
            .iter()
            .map(|&(_, client, slot, _)| Move::Keep(Source::Receive(client), slot))
            .collect_vec();
        match sends.into_iter().exactly_one() {
            Ok((_, client, slot, arguments)) => {
                self.push(Move::Keep(Source::Call(client, arguments), slot))
            }
            Err(sends) => self.script.moves.extend(
                sends.map(|(_, client, _, arguments)| Move::Send(client, arguments)).chain(keeps),
            ),
        }
        let all = self.possibilities.get_or_insert_with(|| Possibilities::new(self.worlds.clone()));
        all.race(&lists, &self.shaper)
    }
}
