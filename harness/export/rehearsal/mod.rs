//! Playing a scenario in all worlds at once, and writing down the moves of its test.

mod orders;
mod together;
mod world;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use streamcheck_model::{
    Area, Bugs, Bytes, Command, Expected, NodeLimits, Profile, Protocol, Setup, digits, word,
};

use super::script::{Argument, Client, Move, PAUSE_MS, Part, Script, Source};
use super::shape::{Shape, Shaper, Slot, ids};
use crate::scenario::{Bindings, Bundle, MAIN, Name, Piece, Run, Scenario, Step, Word, turns};
use orders::{DEPENDS, Order, Possibilities};
use world::{Replies, World};

/// A test deletes its keys, which must not be anybody else's.
const KEY_PREFIX: &[u8] = b"streamcheck:";
const LONGEST_SLEEP_MS: i64 = 60_000;
/// The preludes wait twice as long for a reply.
const LONGEST_WAIT_MS: i64 = 5000;
/// A short `advance` is drawn out to this, so that it stands out from the slack.
const TELLING_SLEEP_MS: i64 = 1000;
const SLACK_MS: i64 = 500;
/// Among thousands of tries, one is sure to be held up.
const SLACK_OVER_TRIES_MS: i64 = 10_000;

/// The index of a step, and why it cannot be expressed.
type Refusal = (usize, String);

pub fn script(scenario: &Scenario, profile: Profile) -> Result<Script, Refusal> {
    if !scenario.profiles.is_empty() && !scenario.profiles.contains(&profile.line()) {
        let names = scenario.profiles.iter().map(|line| line.name()).join(", ");
        return Err((0, format!("it holds only for {names}; give one as --profile")));
    } else if scenario.events {
        return Err((0, "it judges keyspace events".into()));
    }
    let rehearse = |bugs| {
        let setup = Setup { bugs, node_limits: scenario.node_limits, ..Setup::new(profile) };
        let with = |least_sleep_ms| Rehearsal::new(scenario, setup, least_sleep_ms).play(scenario);
        if scenario.tries.is_some() { with(0) } else { with(TELLING_SLEEP_MS).or_else(|_| with(0)) }
    };
    let (mut script, _) = rehearse(Bugs::empty())?;
    if let Ok((upstream, met)) = rehearse(profile.bugs()) {
        let shown = met.iter().filter(|bug| bug.is_fatal() || upstream.moves != script.moves);
        let reference = profile.line().reference();
        script.notes.extend(shown.map(|bug| {
            let effect = if bug.is_fatal() { "may crash" } else { "may fail on" };
            format!("This {effect} {reference} itself, which has the bug {}.", bug.name())
        }));
    }
    Ok(script)
}

struct Rehearsal {
    script: Script,
    worlds: [World; 3],
    replies: [Replies; 3],
    /// From the first race on, these take the place of the worlds.
    possibilities: Option<Possibilities>,
    shaper: Shaper,
    least_sleep_ms: i64,
    clients: Vec<Name>,
    commands: usize,
    /// The commands whose replies have not been taken. They come together.
    awaited: BTreeMap<Client, Vec<Slot>>,
    names: BTreeMap<Name, Slot>,
    /// The clients that have waited, or sent a line break. Either can earn them a surplus reply.
    suspects: BTreeSet<Client>,
}

impl Rehearsal {
    fn new(scenario: &Scenario, setup: Setup, least_sleep_ms: i64) -> Rehearsal {
        let (protocol, tries) = (scenario.protocol.unwrap_or_default(), scenario.tries);
        let slack_ms = if tries.is_some() { SLACK_OVER_TRIES_MS } else { SLACK_MS };
        Rehearsal {
            script: Script { protocol, tries, ..Script::default() },
            worlds: World::all(setup),
            replies: Default::default(),
            possibilities: None,
            shaper: Shaper { protocol, slack_ms, ids: BTreeMap::new() },
            least_sleep_ms,
            clients: vec![MAIN],
            commands: 0,
            awaited: BTreeMap::new(),
            names: BTreeMap::new(),
            suspects: BTreeSet::new(),
        }
    }

    /// The script, and the upstream bugs that it comes near.
    fn play(mut self, scenario: &Scenario) -> Result<(Script, Bugs), Refusal> {
        let runs = scenario.steps.iter().flat_map(Step::runs);
        let keys = runs.flat_map(Run::keys).unique().map(prefixed).collect_vec();
        if !keys.is_empty() {
            self.push(Move::Ignore(plain_call(Client(0), [word("DEL")].into_iter().chain(keys))));
        }
        scenario.node_limits.into_iter().for_each(|limits| self.configure(limits));
        let mut index = 0;
        for turn in turns(&scenario.steps) {
            self.turn(turn).and_then(|()| self.receive_due()).map_err(|why| (index, why))?;
            index += turn.len();
        }
        self.finish().map_err(|why| (scenario.steps.len().saturating_sub(1), why))?;
        if scenario.node_limits.is_some() {
            self.configure(NodeLimits::default());
            self.script
                .notes
                .push("It sets the node size, and ends by setting the default.".into());
        }
        let bugs = self.replies[1].bugs_met;
        Ok((Script { clients: self.clients.len(), ..self.script }, bugs))
    }

    fn push(&mut self, step: Move) {
        self.script.moves.push(step);
    }

    fn configure(&mut self, limits: NodeLimits) {
        for (name, value) in limits.settings() {
            let call =
                plain_call(Client(0), [word("CONFIG"), word("SET"), word(name), digits(value)]);
            self.push(Move::Check(call, Shape::Text(word("OK"))));
        }
    }

    fn turn(&mut self, steps: &[Step]) -> Result<(), String> {
        let runs = steps.iter().flat_map(Step::runs).collect_vec();
        let harmless = Area::Watch | Area::Expiry | Area::Pipelines | Area::Scripts;
        if let Some(area) = runs.iter().flat_map(|run| run.areas() - harmless).next() {
            return Err(format!(
                "with {}, it would reach beyond its own keys and connections",
                area.describe()
            ));
        }
        match runs.first().and_then(|run| run.bundle) {
            Some(Bundle::Pipeline) if self.possibilities.is_none() => self.pipeline(&runs),
            Some(Bundle::Script) if self.possibilities.is_none() => self.eval(&runs),
            _ => self.step(&steps[0]),
        }
    }

    fn step(&mut self, step: &Step) -> Result<(), String> {
        match step {
            Step::Run(run) if self.possibilities.is_none() => self.run(run),
            Step::Run(_) | Step::Race(_) => self.race(step.runs()),
            Step::Crash(name) => {
                let client = self.client(name);
                self.check_blocked(client);
                self.disconnect(client);
                Ok(())
            }
            Step::Advance(asked @ 0..=LONGEST_SLEEP_MS) => {
                let slept = self.least_sleep_ms.max(*asked);
                self.in_each_world(|world, replies| world.sleep(*asked, slept, replies));
                self.push(Move::Sleep(slept));
                Ok(())
            }
            Step::Advance(_) => Err(format!(
                "`{step}` needs a virtual clock; a test can only sleep, for up to 60 s"
            )),
            _ => Err(format!("`{step}` takes more than commands from a client")),
        }
    }

    fn in_each_world(&mut self, mut act: impl FnMut(&mut World, &mut Replies)) {
        match &mut self.possibilities {
            // No reader is blocked between races, so no reply can come of it.
            Some(all) => all.worlds_mut().for_each(|world| act(world, &mut self.replies[0])),
            None => self
                .worlds
                .iter_mut()
                .zip(&mut self.replies)
                .for_each(|(world, replies)| act(world, replies)),
        }
    }

    fn run(&mut self, run: &Run) -> Result<(), String> {
        let client = self.client(&run.client);
        self.wait_out(client)?;
        let (Order { slot, words, .. }, arguments) = self.order(run)?;
        if run.asks_to_block(&words[0]) || words[0].iter().any(|word| word.contains(&b'\n')) {
            self.suspects.insert(client);
        }
        self.in_each_world(World::tick);
        for ((world, replies), words) in self.worlds.iter_mut().zip(&mut self.replies).zip(words) {
            world.execute(client, slot, &words, replies);
        }
        if run.unread {
            self.push(Move::Ignore(Source::Call(client, arguments)));
            self.disconnect(client);
        } else if self.worlds.iter().any(|world| world.is_blocked(client)) {
            self.push(Move::Send(client, arguments));
            self.await_replies(client, vec![slot]);
        } else if run.command == Command::Ttl {
            let in_seconds =
                Shaper { slack_ms: self.shaper.slack_ms / 1000 + 1, ..self.shaper.clone() };
            let shape = self.replies_to(slot).and_then(|replies| in_seconds.shape(&replies));
            self.push(Move::Check(Source::Call(client, arguments), shape.ok_or(DEPENDS)?));
        } else {
            self.check(Source::Call(client, arguments), slot)?;
        }
        Ok(())
    }

    /// A server gets time to notice a reader that blocks.
    fn await_replies(&mut self, client: Client, slots: Vec<Slot>) {
        self.awaited.insert(client, slots);
        if self.worlds.iter().any(|world| world.is_blocked(client)) && !self.check_blocked(client) {
            self.pause();
        }
    }

    /// The next command, as each world gets it and as the test sends it.
    fn order(&mut self, run: &Run) -> Result<(Order, Vec<Argument>), String> {
        let mut words = run.words.to_vec();
        for key in &mut words[run.command.key_positions(&run.plain_words())] {
            *key = prefixed(&key.literal_part()).into();
        }
        let mut bindings = <[Bindings; 3]>::default();
        let mut parts = BTreeMap::new();
        for name in run.words.iter().flat_map(Word::variables) {
            let slot = self.names.get(name).copied();
            let (slot, replies) = slot
                .and_then(|slot| Some((slot, self.replies_to(slot)?)))
                .ok_or(format!("`${{{name}}}` has no value yet"))?;
            for (own, reply) in bindings.iter_mut().zip(&replies) {
                own.bind(name, &reply.to_reply(Protocol::Resp2));
            }
            let value = Word::Template([Piece::Variable(name.clone())].into());
            let part = match bindings.iter().map(|own| value.resolve(own)).all_equal_value() {
                Ok(text) => Part::Text(text),
                Err(_) if self.shaper.ids.values().contains(&slot) => Part::Kept(slot),
                Err(_) => {
                    return Err(format!(
                        "`${{{name}}}` comes from the clock, in a script or a reply that is not read"
                    ));
                }
            };
            parts.insert(name, part);
        }
        let part = |piece: &Piece| match piece {
            Piece::Text(text) => Part::Text(text.clone()),
            Piece::Variable(name) => parts[name].clone(),
        };
        let arguments = words.iter().map(|word| match word {
            Word::Text(text) => vec![Part::Text(text.clone())],
            Word::Template(pieces) => pieces.iter().map(part).collect(),
        });
        let (arguments, words) = (arguments.collect(), bindings.map(|own| own.resolve(&words)));
        self.commands += 1;
        self.names.extend(run.bind.clone().map(|name| (name, Slot(self.commands))));
        Ok((
            Order { client: self.client(&run.client), slot: Slot(self.commands), words },
            arguments,
        ))
    }

    fn replies_to(&self, slot: Slot) -> Option<Vec<&Expected>> {
        self.replies.iter().map(|own| own.by_slot.get(&slot)).collect()
    }

    /// An ID from the clock is kept, so that later steps can name it.
    fn check(&mut self, source: Source, slot: Slot) -> Result<(), String> {
        let replies = self.replies_to(slot).ok_or(DEPENDS)?;
        let shape = self.shaper.shape(&replies).ok_or(DEPENDS)?;
        match ids(&replies).filter(|ids| !ids.iter().all_equal()) {
            Some(ids) => {
                self.shaper.ids.insert(ids, slot);
                self.script
                    .moves
                    .extend([Move::Keep(source, slot), Move::Check(Source::Kept(slot), Shape::Id)]);
            }
            None => self.push(Move::Check(source, shape)),
        }
        Ok(())
    }

    /// Takes the replies that have come in every world.
    fn receive_due(&mut self) -> Result<(), String> {
        for (client, slots) in self.awaited.clone() {
            if self.replies_to(slots[0]).is_some()
                && self.replies.iter().all(|own| own.undecidable.is_none())
            {
                self.awaited.remove(&client);
                slots.into_iter().try_for_each(|slot| self.check(Source::Receive(client), slot))?;
            }
        }
        let undecidable = self.replies.iter().find_map(|own| own.undecidable);
        undecidable.map_or(Ok(()), |why| Err(why.into()))
    }

    /// If the client is blocked, lets its timeout pass.
    fn wait_out(&mut self, client: Client) -> Result<(), String> {
        if !self.awaited.contains_key(&client) {
            return Ok(());
        }
        let left =
            self.time_left(client).filter(|&ms| ms <= LONGEST_SLEEP_MS).ok_or_else(|| {
                format!("the client `{}` is still blocked, for over 60 s", self.clients[client.0])
            })?;
        self.script.moves.extend((left > LONGEST_WAIT_MS).then_some(Move::Sleep(left - PAUSE_MS)));
        self.in_each_world(|world, replies| {
            world.time_left(client).into_iter().for_each(|left| world.pass(left + 1, replies))
        });
        self.receive_due()
    }

    /// In the quickest world that a test can have.
    fn time_left(&self, client: Client) -> Option<i64> {
        self.worlds[1].time_left(client).or(self.worlds[0].time_left(client).map(|_| 0))
    }

    /// Asserts that a client is blocked, if it would be so after a pause in every world.
    fn check_blocked(&mut self, client: Client) -> bool {
        if self.script.moves.last() == Some(&Move::CheckBlocked(client)) {
            return true;
        }
        let stays = |world: &World| {
            let mut world = world.clone();
            world.pause(&mut Replies::default());
            world.is_blocked(client)
        };
        let is_sure = self.worlds.iter().all(stays);
        if is_sure {
            self.in_each_world(World::pause);
            self.push(Move::CheckBlocked(client));
        }
        is_sure
    }

    fn pause(&mut self) {
        self.in_each_world(World::pause);
        self.push(Move::Sleep(PAUSE_MS));
    }

    fn disconnect(&mut self, client: Client) {
        self.in_each_world(|world, _| world.disconnect(client));
        self.suspects.remove(&client);
        self.push(Move::Drop(client));
        if self.awaited.remove(&client).is_some() {
            self.pause();
        }
    }

    /// Sees each wait to its end, and leaves the clients ready for another try.
    fn finish(&mut self) -> Result<(), String> {
        for client in (0..self.clients.len()).map(Client) {
            if self.time_left(client).is_some_and(|ms| ms <= LONGEST_WAIT_MS) {
                self.wait_out(client)?;
            }
            self.check_blocked(client);
        }
        for client in (0..self.clients.len()).map(Client) {
            let mut is_busy = false;
            self.in_each_world(|world, _| {
                is_busy |= world.is_blocked(client) || world.in_transaction(client)
            });
            if is_busy {
                self.push(Move::Drop(client));
            } else if self.suspects.contains(&client) {
                self.push(Move::Check(
                    plain_call(client, [word("PING")]),
                    Shape::Text(word("PONG")),
                ));
            }
        }
        if let Some((checks, is_joint)) = self.possibilities.take().map(Possibilities::checks) {
            self.script.moves.extend(checks);
            self.script.notes.push(match is_joint {
                true => "Some order of the racing commands must give all their replies.".into(),
                false => "Some order of the racing commands must give each reply; it need not be one order.".into(),
            });
        }
        Ok(())
    }

    fn client(&mut self, name: &Name) -> Client {
        Client(self.clients.iter().position(|own| own == name).unwrap_or_else(|| {
            self.clients.push(name.clone());
            self.clients.len() - 1
        }))
    }
}

fn prefixed(key: &Bytes) -> Bytes {
    Bytes::concat([KEY_PREFIX, key])
}

fn plain_call(client: Client, words: impl IntoIterator<Item = Bytes>) -> Source {
    Source::Call(client, words.into_iter().map(|word| vec![Part::Text(word)]).collect())
}
