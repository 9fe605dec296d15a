//! Writing one case: choosing moves, and taking back those that the case cannot use.

use std::time::Duration;

use streamcheck_model::{Area, Bytes, Command, Expected, Group, Id, Situation, Stream};

use super::dice::Dice;
use super::mix::{BATCH, Mix, Move, Theme, draw_area};
use super::{Detour, Generator, garble};
use crate::plan::{Act, Actor, Forecast, Plan, Planner, TIME_OF_DAY_MS};
use crate::scenario::{MAIN, Name, Run, Scenario, Step, Word, turns};

const LONGEST_SLEEP: Duration = Duration::from_millis(30);

pub type Words = Vec<Word>;

/// Makes `Words` of anything that can be a word.
macro_rules! words {
    ($($word:expr),* $(,)?) => { vec![$($crate::scenario::Word::from($word)),*] };
}
pub(super) use words;

pub struct Case<'a> {
    pub generator: &'a Generator<'a>,
    pub dice: Dice,
    pub mix: Mix,
    pub planner: Planner<'a>,
    pub(super) theme: Theme,
    pub scenario: Scenario,
    /// The detours that this case takes.
    detours: Vec<&'a Detour>,
    /// Every ID that was added, even if it is gone.
    pub added: Vec<Id>,
    /// On a real clock, the names under which IDs from `*` are remembered.
    pub named: Vec<(Id, Name)>,
    /// The key and group that the next command is about.
    pub key: Bytes,
    pub group: Bytes,
    /// Commands are being queued, so the state in view is not the one that they will meet.
    pub in_transaction: bool,
}

impl<'a> Case<'a> {
    pub fn new(generator: &'a Generator<'a>, number: u64) -> Case<'a> {
        let theme = Theme::draw(generator, number / BATCH);
        let mut dice = Dice::new(generator.seed, number);
        let area = draw_area(&mut dice, generator, &theme, number);
        let mix = Mix::draw(&mut dice, generator, &theme, area);
        let scenario = Scenario {
            protocol: Some(theme.protocol),
            node_limits: theme.node_limits,
            events: area == Some(Area::Events),
            ..Scenario::default()
        };
        let detours =
            generator.detours.iter().filter(|detour| !dice.percent(detour.percent_ahead)).collect();
        let (key, group) = (mix.keys[0].clone(), mix.groups[0].clone());
        let planner = new_planner(generator, &scenario, &theme);
        let (added, named) = Default::default();
        Case {
            generator,
            dice,
            mix,
            planner,
            theme,
            scenario,
            detours,
            added,
            named,
            key,
            group,
            in_transaction: false,
        }
    }

    pub fn write(mut self) -> (Scenario, Plan) {
        let barriers = self.theme.barriers.clone();
        self.make_moves(self.mix.steps);
        for (recovery, at_ms) in barriers {
            if at_ms != self.planner.now_ms()
                && !self.take(Step::Advance(at_ms - self.planner.now_ms()))
            {
                break;
            }
            if let Some(kind) = recovery {
                self.take(Step::Recover(kind));
            }
            self.make_moves(self.mix.steps / 4);
        }
        let plan = self.planner.finish().expect("a generated case pins no reply");
        (self.scenario, plan)
    }

    fn make_moves(&mut self, count: usize) {
        for _ in 0..count {
            let chosen = self.choose_move();
            self.make(chosen);
        }
    }

    /// Picks a move and what it is about, and mostly sees to it that there is something to act on.
    pub fn choose_move(&mut self) -> Move {
        use Move::*;
        let chosen = self.dice.weighted(&self.mix.moves);
        // A blocked reader's key is where things should happen.
        self.key = match self.planner.model().awaited_keys().next() {
            Some(awaited) if self.dice.percent(60) => awaited.clone(),
            _ => self.dice.pick(&self.mix.keys),
        };
        let groups = self.planner.model().keyspace().get(&self.key).map(Stream::groups);
        let existing = groups.and_then(|groups| self.dice.among(groups.keys())).cloned();
        let is_free = chosen == CreateGroup || self.is_odd();
        self.group = match existing {
            Some(group) if !is_free => group,
            _ => self.dice.pick(&self.mix.groups),
        };

        let needs_rows = matches!(chosen, ReadHistory | Ack | Pending | Claim | Autoclaim | Nack);
        let needs_group = needs_rows
            || matches!(
                chosen,
                ReadNew
                    | SetCursor
                    | DestroyGroup
                    | CreateConsumer
                    | DeleteConsumer
                    | Block
                    | Crash
            );
        let is_string = self.stream().is_none()
            && self.planner.model().keyspace().iter().any(|(key, _)| *key == self.key);
        let has_entries = self.stream().is_some_and(|stream| stream.length() > 0);
        let has_news = self
            .stream()
            .zip(self.group())
            .is_some_and(|(stream, group)| stream.last_id() > group.cursor);
        let lacks_rows = needs_rows && self.group().is_some_and(|group| group.pending().is_empty());
        match () {
            () if self.dice.percent(15) => chosen,
            () if chosen == Surround && !has_entries && !is_string && self.dice.percent(50) => Add,
            () if is_string => Key,
            () if needs_group && self.group().is_none() && !is_free => CreateGroup,
            () if lacks_rows && has_news => ReadNew,
            () if (lacks_rows || chosen == ReadNew) && !has_news && self.dice.percent(70) => Add,
            () if matches!(chosen, Range | Delete | Trim | Read | DeleteWithPolicy)
                && !has_entries =>
            {
                Add
            }
            () => chosen,
        }
    }

    fn make(&mut self, chosen: Move) {
        match chosen {
            Move::Burst => self.burst(),
            Move::Transaction => {
                let client = self.free_client().unwrap_or(MAIN);
                self.transaction(client)
            }
            Move::Crash => self.crash(),
            Move::Block => self.block(),
            Move::Advance => self.advance(),
            Move::Surround => self.surround(),
            _ => {
                let words = self.command(chosen);
                let client = if self.dice.percent(self.mix.other_clients) {
                    self.free_client()
                } else {
                    None
                };
                self.send(client.unwrap_or(MAIN), words);
            }
        }
    }

    /// The command for a move that is a single command. Any other move adds an entry.
    pub fn command(&mut self, chosen: Move) -> Words {
        let mut words = match chosen {
            Move::Len => words!["XLEN", self.key.clone()],
            Move::Range => self.range(),
            Move::Delete => self.delete(),
            Move::Trim => self.trim(),
            Move::SetLastId => self.set_last_id(),
            Move::Read => self.read(None),
            Move::CreateGroup => self.create_group(),
            Move::SetCursor => self.set_cursor(),
            Move::DestroyGroup => self.on_group("DESTROY"),
            Move::CreateConsumer => self.on_consumer("CREATECONSUMER"),
            Move::DeleteConsumer => self.on_consumer("DELCONSUMER"),
            Move::ReadNew => self.read_group(false, None),
            Move::ReadHistory => self.read_group(true, None),
            Move::Ack => self.ack(),
            Move::Pending => self.pending(),
            Move::Claim => self.claim(),
            Move::Autoclaim => self.autoclaim(),
            Move::Info => self.info(),
            Move::Key => self.key_command(),
            Move::DeleteWithPolicy => self.delete_with_policy(),
            Move::Nack => self.nack(),
            Move::Idempotency => self.idempotency(),
            _ => self.add(),
        };
        while self.dice.percent(self.mix.garbling) {
            // With two mistakes at once, it shows which a server looks for first.
            if self.dice.percent(20) {
                let (key, other) = (Word::from(self.key.clone()), self.dice.pick(&["t", "u"]));
                words.iter_mut().filter(|word| **word == key).for_each(|word| *word = other.into());
            }
            garble::damage(&mut self.dice, &mut words);
        }
        if self.mix.lower_case {
            garble::lower_keywords(&mut words);
        }
        words
    }

    pub fn send(&mut self, client: Name, words: Words) -> bool {
        Run::new(words).is_ok_and(|run| self.take(Step::Run(Run { client, ..run })))
    }

    /// Adds a step, unless the plan refuses it or it leads where the case should not go.
    pub fn take(&mut self, mut step: Step) -> bool {
        if let Step::Run(run) = &mut step
            && !self.generator.server.virtual_clock
            && run.command == Command::Xadd
            && run.words.iter().any(|word| word.is("*"))
        {
            run.bind = Some(format!("id{}", self.length() + 1).into());
        }
        let Some(forecast) = self.try_turn(std::slice::from_ref(&step)) else { return false };
        if let (Some(run), Some(Expected::Id(id))) = (step.run(), &forecast.reply) {
            self.added.push(*id);
            if TIME_OF_DAY_MS.contains(&id.ms) {
                self.named.extend(run.bind.iter().map(|name| (*id, name.clone())));
            }
        }
        true
    }

    /// Adds the steps of one turn, all or none.
    pub(super) fn try_turn(&mut self, turn: &[Step]) -> Option<Forecast> {
        let forecast = self.planner.push_turn(turn).ok().filter(|forecast| self.allows(forecast));
        if forecast.is_some() {
            self.scenario.steps.extend_from_slice(turn);
            self.planner.read_state_if_due(None);
        } else {
            self.rewind(self.length());
        }
        forecast
    }

    pub fn allows(&self, forecast: &Forecast) -> bool {
        // Only a whole batch is worth the seconds that a server takes to sweep its records.
        let is_barrier =
            forecast.situations.contains(Situation::Expired) && !self.theme.barriers.is_empty();
        // A server may have more than its profile, so such a step could show nothing.
        !forecast.is_undecidable
            && !forecast.situations.contains(Situation::BeyondProfile)
            && (forecast.sleep <= LONGEST_SLEEP || is_barrier)
            && forecast.hazards.is_disjoint(self.generator.hazards)
            && !self.planner.is_blocked(&MAIN)
            && (self.mix.awaits_expiry || !waits_for_expiry(forecast))
            && !forecast.acts.iter().any(|act| self.detours.iter().any(|detour| detour.avoids(act)))
    }

    pub fn length(&self) -> usize {
        self.scenario.steps.len()
    }

    /// Goes back to the first `length` steps. That is rare, so the plan is simply made again.
    pub fn rewind(&mut self, length: usize) {
        self.scenario.steps.truncate(length);
        self.planner = new_planner(self.generator, &self.scenario, &self.theme);
        for turn in turns(&self.scenario.steps) {
            self.planner.push_turn(turn).expect("the step was accepted before");
            self.planner.read_state_if_due(None);
        }
        self.named.retain(|(_, name)| self.planner.bindings().has(name));
    }

    pub fn stream(&self) -> Option<&Stream> {
        self.planner.model().keyspace().get(&self.key)
    }

    pub fn group(&self) -> Option<&Group> {
        self.stream()?.groups().get(&self.group)
    }

    pub fn is_odd(&mut self) -> bool {
        self.dice.percent(self.mix.oddity)
    }

    pub fn wants_option(&mut self) -> bool {
        self.dice.percent(self.mix.options)
    }
}

/// Whether a reader is to be released by a key that the server has to find expired by itself.
fn waits_for_expiry(forecast: &Forecast) -> bool {
    let is_it = |act: &Act| {
        act.actor == Actor::Advance
            && act.situations.is_superset(Situation::KeyExpired | Situation::Released)
    };
    forecast.acts.iter().any(is_it)
}

fn new_planner<'a>(generator: &'a Generator, scenario: &Scenario, theme: &Theme) -> Planner<'a> {
    let keeps_log =
        theme.barriers.iter().any(|(recovery, _)| recovery.is_some_and(|kind| kind.replays_log()));
    Planner::new(scenario, generator.server, keeps_log)
        .expect("a theme has only settings that the server allows")
        .reading(generator.reads)
}
