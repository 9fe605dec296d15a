//! Moves of several steps or connections: crashes, blocked readers, transactions and the clock.

use super::case::{Case, Words, words};
use super::mix::Move;
use crate::scenario::{MAIN, Name, Run, Step};

pub(super) const CLIENTS: [Name; 3] =
    [Name::from_static("c1"), Name::from_static("c2"), Name::from_static("c3")];
pub(super) const HOUR_MS: i64 = 3_600_000;

impl Case<'_> {
    pub fn free_client(&mut self) -> Option<Name> {
        let first = self.dice.pick(&[0, 0, 1]);
        CLIENTS[first..].iter().find(|client| !self.planner.is_blocked(client)).cloned()
    }

    /// A consumer dies: while blocked, after a delivery, or before it has read the delivery.
    pub fn crash(&mut self) {
        if let Some(blocked) = CLIENTS.iter().find(|client| self.planner.is_blocked(client)) {
            self.take(Step::Crash(blocked.clone()));
            return;
        }
        let (client, words) = (self.dice.pick(&CLIENTS), self.read_group(false, None));
        let Ok(read) = Run::new(words) else { return };
        // Without the reply, nothing would show which rows a real clock let it claim.
        let unread = self.dice.percent(50) && !read.words.iter().any(|word| word.is("CLAIM"));
        if self.take(Step::Run(Run { client: client.clone(), unread, ..read })) && !unread {
            self.take(Step::Crash(client));
        }
        if self.dice.percent(70) {
            let rescue = self.dice.pick(&[Move::ReadHistory, Move::Claim, Move::Autoclaim]);
            let words = self.command(rescue);
            self.send(MAIN, words);
        }
    }

    pub fn block(&mut self) {
        let Some(client) = self.free_client() else { return };
        let is_virtual = self.generator.server.virtual_timers;
        let is_brief = !is_virtual && self.dice.one_in(12);
        let timeout_ms = match self.dice.below(10) {
            _ if is_brief => self.dice.between(1, 20) as i64,
            0..4 if is_virtual => 1 + self.dice.magnitude(16) as i64,
            4 => self.dice.pick(&[HOUR_MS, 1 << 32]),
            _ => 0,
        };
        let words = self.blocking_read(timeout_ms);
        let start = self.length();
        // A real timeout is waited out at once, so that it races with nothing.
        if self.send(client.clone(), words)
            && is_brief
            && self.planner.is_blocked(&client)
            && !self.take(Step::Advance(timeout_ms + 1))
        {
            self.rewind(start);
        }
    }

    pub(super) fn blocking_read(&mut self, timeout_ms: i64) -> Words {
        let timeout_ms = Some(if self.dice.one_in(60) { -1 } else { timeout_ms });
        if self.dice.percent(35) {
            self.read(timeout_ms)
        } else {
            self.read_group(false, timeout_ms)
        }
    }

    pub fn transaction(&mut self, client: Name) {
        let start = self.length();
        let mut is_whole = self.send(client.clone(), words!["MULTI"]);
        self.in_transaction = true;
        let is_bulk = self.dice.one_in(15) && start < 100;
        let count =
            if is_bulk { self.dice.magnitude(11) as usize } else { self.dice.between(0, 4) };
        for _ in 0..count {
            let words = match self.dice.below(60) {
                _ if is_bulk => self.plain_add(),
                0 => words!["MULTI"],
                1..8 if self.mix.may_block => self.blocking_read(0),
                _ => {
                    let chosen = self.choose_move();
                    self.command(chosen)
                }
            };
            if is_whole && !self.hides_trim(&words) {
                is_whole = self.send(client.clone(), words) || !is_bulk;
            }
        }
        self.in_transaction = false;
        let end = if self.dice.one_in(12) { "DISCARD" } else { "EXEC" };
        if !(is_whole && self.send(client, words![end])) {
            self.rewind(start);
        }
    }

    /// Inside a transaction, a pipeline or a script, nothing can ask how much such an XADD trimmed.
    pub(super) fn hides_trim(&self, words: &Words) -> bool {
        self.generator.server.node_limits.is_none()
            && words.first().is_some_and(|name| name.is("XADD"))
            && words.iter().any(|word| word.is("~") || word.is("ACKED"))
    }

    /// Moves the clock, often to a reader's deadline or a millisecond to either side of it.
    pub fn advance(&mut self) {
        let model = self.planner.model();
        let deadline = model
            .blocked()
            .filter_map(|client| model.deadline(client))
            .map(|deadline| deadline.low)
            .min();
        let left = deadline
            .map(|deadline| deadline - self.planner.now_ms())
            .filter(|&left| left < 2 * HOUR_MS);
        let ms = match (left, self.dice.below(10)) {
            (Some(left), 0..7) => left + self.dice.pick(&[-1, 0, 1, 1]),
            (_, 0..3) => self.dice.pick(&[1, 1, 1000, HOUR_MS]),
            (_, 9) => -(self.dice.magnitude(22) as i64),
            _ => self.dice.magnitude(22) as i64,
        };
        if ms != 0 {
            self.take(Step::Advance(ms));
        }
    }
}
