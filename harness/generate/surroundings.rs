//! The moves of a case that is about something around its streams. Each puts ordinary commands
//! where that thing can bear on them.

use streamcheck_model::{Area, Bug, Bytes, digits};

use super::case::{Case, Words, words};
use super::disruptions::{CLIENTS, HOUR_MS};
use super::mix::Move;
use crate::plan::TIME_OF_DAY_MS;
use crate::scenario::{Bundle, MAIN, Name, Run, Step};

impl Case<'_> {
    pub fn surround(&mut self) {
        match self.mix.area {
            Some(Area::Watch) => self.watch(),
            Some(Area::Expiry) => self.lifetime(),
            Some(Area::Pipelines) => self.pipeline(),
            Some(Area::Scripts) => self.script(),
            Some(Area::Flush | Area::Databases) => self.whole_database(),
            Some(area @ (Area::Unblock | Area::Kill | Area::Reset)) => self.interrupt(area),
            _ => {}
        }
    }

    fn any_command(&mut self) -> Words {
        let chosen = self.choose_move();
        self.command(chosen)
    }

    /// A command whose sender will not see its reply before it sends the next.
    fn unseen_commands(&mut self, fewest: usize, most: usize) -> Vec<Words> {
        self.in_transaction = true;
        let count = self.dice.between(fewest, most);
        let mut commands = Vec::from_iter((0..count).map(|_| self.any_command()));
        self.in_transaction = false;
        // A network may cut a long write anywhere, and a case should say where it is cut.
        let size =
            |words: &Words| words.iter().map(|word| 6 + word.literal_part().len()).sum::<usize>();
        commands.retain(|words| !self.hides_trim(words) && size(words) < 160);
        commands
    }

    fn bundle(&mut self, bundle: Bundle, client: &Name, commands: Vec<Words>) -> bool {
        let runs = commands.into_iter().filter_map(|words| Run::new(words).ok());
        let mut runs = Vec::from_iter(runs.map(|run| Run { client: client.clone(), ..run }));
        // Where that is known to stall, each time costs a full wait.
        let stalls = self.generator.server.profile.bugs().contains(Bug::SplitCommandStalls);
        if bundle == Bundle::Pipeline
            && self.dice.one_in(if stalls { 300 } else { 4 })
            && let Some(run) = self.dice.among(runs.iter_mut())
        {
            run.split = Some(self.dice.below(16 * run.words.len() + 32));
        }
        !runs.is_empty() && self.try_turn(&bundle.of(runs)).is_some()
    }

    /// A transaction after a watch, with a command or two in between that may spoil it.
    fn watch(&mut self) {
        let (Some(client), start) = (self.free_client(), self.length()) else { return };
        // Each kind of write is as likely as another, however often the case has it elsewhere.
        let writes =
            [Move::Add, Move::Delete, Move::Trim, Move::SetLastId, Move::CreateGroup, Move::Key];
        let first = match self.dice.pick(&writes) {
            chosen if self.dice.percent(60) => self.command(chosen),
            _ => self.any_command(),
        };
        let mut watch = words!["WATCH", self.key.clone()];
        if self.dice.percent(20) {
            watch.push(self.other_key().into());
        }
        if !self.send(client.clone(), watch) {
            return;
        }
        let writer = if self.dice.percent(20) { client.clone() } else { MAIN };
        self.send(writer, first);
        match self.dice.below(16) {
            0 => _ = self.send(client.clone(), words!["UNWATCH"]),
            1 | 2 => {
                let words = self.any_command();
                self.send(MAIN, words);
            }
            3 | 4
                if self.generator.server.areas.contains(Area::Expiry)
                    && self.theme.barriers.is_empty() =>
            {
                self.lifetime()
            }
            _ => {}
        }
        let length = self.length();
        self.transaction(client.clone());
        if self.length() == length {
            self.rewind(start);
        } else if self.dice.percent(10) {
            // The watch ends with its transaction, whatever became of that.
            let words = self.add();
            self.send(MAIN, words);
            self.transaction(client);
        }
    }

    /// Gives a key a time to live, reads that, takes it away, or lets it run out.
    fn lifetime(&mut self) {
        let key = self.key.clone();
        let deadline = self.planner.model().keyspace().deadlines().get(&key).copied();
        let words = match (self.dice.below(10), deadline) {
            (0..5, Some(deadline))
                if self.generator.moves_clock() && self.theme.barriers.is_empty() =>
            {
                if self.mix.awaits_expiry && self.mix.may_block && self.dice.percent(50) {
                    self.block_reader();
                }
                let ms =
                    deadline.low - self.planner.now_ms() + self.dice.pick(&[-1, 1, 1, 1, 1000]);
                if ms != 0 {
                    self.take(Step::Advance(ms));
                }
                return;
            }
            (0, _) if self.can_sleep_over(&key) && self.dice.one_in(20) => {
                return self.sleep_over(key);
            }
            (5, _) => words![self.dice.pick(&["TTL", "PTTL"]), key],
            (6, _) if self.dice.percent(50) => words!["PERSIST", key],
            (6, _) => words!["PEXPIRE", key, self.dice.pick(&["0", "-1"])],
            _ => self.expire(key),
        };
        self.send(MAIN, words);
    }

    /// On a real clock, the time keeps far from any that can really pass.
    fn expire(&mut self, key: Bytes) -> Words {
        let is_exact = self.generator.server.virtual_clock;
        let ms = match self.dice.below(4) {
            0..3 if is_exact => 1 + self.dice.magnitude(33) as i64,
            _ => self.dice.between(1, 3) as i64 * HOUR_MS + self.dice.below(1000) as i64,
        };
        let start = if is_exact { self.planner.now_ms() } else { TIME_OF_DAY_MS.end as i64 };
        match self.dice.below(4) {
            0 => words!["EXPIRE", key, digits(1 + ms / 1000)],
            1 => words!["EXPIREAT", key, digits(1 + (start + ms) / 1000)],
            2 => words!["PEXPIREAT", key, digits(start + ms)],
            _ => words!["PEXPIRE", key, digits(ms)],
        }
    }

    /// Whether a key can expire on the real clock with no one to see just when.
    fn can_sleep_over(&self, key: &Bytes) -> bool {
        !self.generator.server.virtual_clock
            && self.mix.area == Some(Area::Expiry)
            && !self.planner.model().awaited_keys().any(|awaited| awaited == key)
    }

    fn sleep_over(&mut self, key: Bytes) {
        let start = self.length();
        if !(self.send(MAIN, words!["PEXPIRE", key, "1"]) && self.take(Step::Advance(20))) {
            self.rewind(start);
        }
    }

    /// Commands before a read that may block and behind it, in one write or in two.
    fn pipeline(&mut self) {
        let (Some(client), start) = (self.free_client(), self.length()) else { return };
        if !self.mix.may_block || self.dice.percent(15) {
            let commands = self.unseen_commands(1, 4);
            self.bundle(Bundle::Pipeline, &client, commands);
            return;
        }
        let can_time_out = match self.generator.server.virtual_timers {
            true => self.generator.moves_clock() && self.theme.barriers.is_empty(),
            false => !self.generator.server.in_order || self.dice.one_in(10),
        };
        let timeout_ms =
            if can_time_out && self.dice.percent(35) { self.dice.between(1, 20) as i64 } else { 0 };
        let mut first = if self.dice.percent(35) { self.unseen_commands(1, 2) } else { Vec::new() };
        self.choose_move();
        let key = self.key.clone();
        first.push(self.blocking_read(timeout_ms));
        let mut behind = self.unseen_commands(0, 3);
        if timeout_ms > 0 || self.dice.percent(65) {
            first.append(&mut behind);
        }
        let is_sent = self.bundle(Bundle::Pipeline, &client, first)
            && (behind.is_empty() || self.bundle(Bundle::Pipeline, &client, behind));
        if is_sent && timeout_ms > 0 && self.planner.is_blocked(&client) {
            self.take(Step::Advance(timeout_ms + 1));
        } else if is_sent {
            self.key = key;
            self.end_wait(&client);
        }
        if self.planner.is_blocked(&client) {
            self.rewind(start);
        }
    }

    /// Tries what might end a client's wait for the key in view, and at last an entry.
    fn end_wait(&mut self, client: &Name) {
        let other =
            self.dice.pick(&[Move::DestroyGroup, Move::Key, Move::Add, Move::Add, Move::Add]);
        for chosen in [other, Move::Add] {
            if self.planner.is_blocked(client) {
                let words = self.command(chosen);
                self.send(MAIN, words);
            }
        }
    }

    fn script(&mut self) {
        let mut commands = self.unseen_commands(1, 4);
        if self.mix.may_block && self.dice.percent(25) {
            let at = self.dice.below(commands.len() + 1);
            commands.insert(at, self.blocking_read(0));
        }
        self.bundle(Bundle::Script, &MAIN, commands);
    }

    /// Most often a group's, which has more to lose than a plain reader.
    fn block_reader(&mut self) {
        if self.group().is_none() && self.dice.percent(80) {
            self.send(MAIN, [self.on_group("CREATE"), words!["$", "MKSTREAM"]].concat());
        }
        self.block();
    }

    fn whole_database(&mut self) {
        if self.mix.may_block && self.dice.percent(70) {
            self.block_reader();
        }
        let (key, other) = (self.key.clone(), self.other_key());
        let words = match self.dice.below(6) {
            _ if self.mix.area == Some(Area::Flush) => words!["FLUSHDB"],
            0 => words!["MOVE", key, "1"],
            1 => words!["COPY", key, other, "DB", "1"],
            2 => words!["COPY", key, other, "DB", "1", "REPLACE"],
            _ => words!["SWAPDB", "0", "1"],
        };
        self.send(MAIN, words);
    }

    /// Ends a reader's wait from outside, or its connection; then gives it what it waited for.
    fn interrupt(&mut self, area: Area) {
        if !self.mix.may_block {
            return;
        } else if self.planner.model().blocked().next().is_none() {
            self.block_reader();
        }
        let blocked = CLIENTS.into_iter().filter(|client| self.planner.is_blocked(client));
        let Some(reader) = self.dice.among(Vec::from_iter(blocked).into_iter()) else {
            return;
        };
        let (name, start) = (Bytes::from(reader.as_bytes()), self.length());
        let mut words = match area {
            Area::Kill => words!["CLIENT", "KILL", "ID", name],
            Area::Unblock => words!["CLIENT", "UNBLOCK", name],
            _ => {
                self.bundle(Bundle::Pipeline, &reader, vec![words!["RESET"]]);
                self.end_wait(&reader);
                if self.planner.is_blocked(&reader) {
                    self.rewind(start);
                }
                return;
            }
        };
        if area == Area::Unblock && self.dice.percent(60) {
            words.push(self.dice.pick(&["ERROR", "ERROR", "TIMEOUT"]).into());
        }
        // The second time, there is no wait to end.
        let is_repeated = area == Area::Unblock && self.dice.percent(20);
        for words in std::iter::repeat_n(words, 1 + usize::from(is_repeated)) {
            self.send(MAIN, words);
        }
        let words = self.add();
        self.send(MAIN, words);
    }
}
