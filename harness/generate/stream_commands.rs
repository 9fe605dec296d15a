//! Commands on a stream's entries, and on keys.

use streamcheck_model::{Behaviour, Bytes, Id, Stream, digits, word};

use super::case::{Case, Words, words};
use crate::plan::TIME_OF_DAY_MS;
use crate::scenario::{MAIN, Word};

impl Case<'_> {
    pub fn add(&mut self) -> Words {
        let mut words = words!["XADD", self.key.clone()];
        if self.is_odd() {
            words.push("NOMKSTREAM".into());
        }
        if self.wants_option() && self.dice.percent(35) {
            words.extend(self.trim_options());
        }
        let id = self.new_id();
        if self.mix.uses_idempotency && id.is("*") && self.dice.percent(70) {
            let producer = self.dice.pick(&["p", "p", "q"]);
            words.extend(if self.dice.percent(70) {
                words!["IDMP", producer, self.message()]
            } else {
                words!["IDMPAUTO", producer]
            });
        }
        words.push(id);
        words.extend(self.fields());
        words
    }

    fn message(&mut self) -> Bytes {
        word(self.dice.pick(&["k", "l", "m", "n"]))
    }

    fn new_id(&mut self) -> Word {
        let last = self.stream().map_or(Id::ZERO, Stream::last_id);
        let is_unknown = |ms: u64, case: &Self| {
            !case.generator.server.virtual_clock && TIME_OF_DAY_MS.contains(&ms)
        };
        let id = match self.dice.below(20) {
            _ if self.dice.percent(self.mix.auto_ids) => return "*".into(),
            0..3 if self.is_odd() => return self.some_id(),
            3..12 if self.is_odd() => {
                let jump = self.dice.magnitude(64);
                let full = u64::MAX - self.dice.below(2) as u64;
                let after = last.ms.saturating_add(1);
                self.dice.pick(&[
                    Id::new(last.ms.saturating_add(jump), 0),
                    Id::new(after, jump),
                    Id::new(after, full),
                    Id::new(last.ms, full),
                    Id::new(u64::MAX, full),
                ])
            }
            0..6 => last.next().unwrap_or(last),
            6..9 => Id::new(
                last.ms.saturating_add(self.dice.between(1, 3) as u64),
                self.dice.below(3) as u64,
            ),
            _ => Id::new(last.ms.saturating_add(1), 0),
        };
        if is_unknown(id.ms, self) {
            "*".into()
        } else if self.has(Behaviour::AutoSequence) && self.dice.percent(8) {
            Bytes::concat([digits(id.ms.saturating_sub(self.dice.pick(&[0, 0, 0, 1]))), word("-*")])
                .into()
        } else {
            self.spell(id)
        }
    }

    /// Many entries at once, for the limits that only a long stream or pending list meets.
    pub fn burst(&mut self) {
        let bits = if self.dice.one_in(12) { 11 } else { 7 };
        for _ in
            0..(8 + self.dice.magnitude(bits) as usize).min(1500usize.saturating_sub(self.length()))
        {
            let words = self.plain_add();
            if !self.send(MAIN, words) {
                return;
            }
        }
    }

    pub fn plain_add(&mut self) -> Words {
        let last = self.stream().map_or(Id::ZERO, Stream::last_id);
        let id = if TIME_OF_DAY_MS.contains(&last.ms) || self.in_transaction {
            "*".into()
        } else {
            self.spell(Id::new(last.ms.saturating_add(1), 0))
        };
        words!["XADD", self.key.clone(), id, "f", "v"]
    }

    pub fn trim(&mut self) -> Words {
        [words!["XTRIM", self.key.clone()], self.trim_options()].concat()
    }

    fn trim_options(&mut self) -> Words {
        let length = self.stream().map_or(0, Stream::length);
        let sign = self.dice.weighted(&[(5, None), (4, Some("~")), (1, Some("="))]);
        let (by, threshold) = match self.dice.below(5) {
            0 => ("MAXLEN", digits(self.dice.below(length + 1)).into()),
            1 | 2 => ("MAXLEN", self.number_near(length as i64).into()),
            _ => ("MINID", self.some_id()),
        };
        let mut parts =
            vec![[by.into()].into_iter().chain(sign.map(Word::from)).chain([threshold]).collect()];
        if (sign == Some("~") && self.dice.percent(35)) || self.dice.one_in(60) {
            let edge = self.dice.below(length + 1);
            parts.push(words!["LIMIT", self.number_near(edge as i64)]);
        }
        let policy = self.policy();
        parts.push(self.with(Behaviour::Policies, policy));
        if self.is_odd() {
            self.dice.shuffle(&mut parts);
        }
        parts.concat()
    }

    pub fn policy(&mut self) -> Words {
        let policy = self.dice.weighted(&[
            (4, None),
            (1, Some("KEEPREF")),
            (3, Some("DELREF")),
            (3, Some("ACKED")),
        ]);
        policy.into_iter().map(Word::from).collect()
    }

    pub fn range(&mut self) -> Words {
        let (start, end) = (self.bound("-"), self.bound("+"));
        let words = match self.dice.percent(50) {
            true => words!["XRANGE", self.key.clone(), start, end],
            false => words!["XREVRANGE", self.key.clone(), end, start],
        };
        [words, self.options(&[Self::count_option])].concat()
    }

    pub fn delete(&mut self) -> Words {
        let pick =
            self.dice.pick(&[Self::entry_id, Self::entry_id, Self::pending_id, Self::edge_id]);
        [words!["XDEL", self.key.clone()], self.ids(pick)].concat()
    }

    pub fn set_last_id(&mut self) -> Words {
        let last = self.stream().map_or(Id::ZERO, Stream::last_id);
        let id = if self.dice.percent(50) {
            self.some_id()
        } else {
            self.spell(Id::new(last.ms.saturating_add(self.mix.steps as u64 % 3), last.seq))
        };
        let added = |case: &mut Self| {
            let (added, length) = case
                .stream()
                .map_or((0, 0), |stream| (stream.entries_added(), stream.length() as i64));
            let edge = case.dice.pick(&[added, length]);
            words!["ENTRIESADDED", case.number_near(edge)]
        };
        let counters = self.options(&[added, |case| words!["MAXDELETEDID", case.some_id()]]);
        [words!["XSETID", self.key.clone(), id], self.with(Behaviour::Counters, counters)].concat()
    }

    pub fn read(&mut self, block_ms: Option<i64>) -> Words {
        let mut words = [words!["XREAD"], self.options(&[Self::count_option])].concat();
        words.extend(block_ms.into_iter().flat_map(|ms| words!["BLOCK", digits(ms)]));
        words.extend(self.streams(|case| match case.dice.below(10) {
            0 | 1 if case.has(Behaviour::ReadLast) => "+".into(),
            2 => "$".into(),
            3..8 if block_ms.is_some() => "$".into(),
            _ => case.some_id(),
        }));
        words
    }

    /// `STREAMS`, the key in view and perhaps others, and an ID for each.
    pub fn streams(&mut self, mut id: impl FnMut(&mut Self) -> Word) -> Words {
        let mut keys = vec![self.key.clone()];
        while self.dice.percent(if self.mix.keys.len() > 1 { 25 } else { 3 }) {
            let other = self.other_key();
            if !keys.contains(&other) || self.is_odd() {
                keys.push(other);
            }
        }
        self.dice.shuffle(&mut keys);
        let ids = Vec::from_iter(keys.iter().map(|key| {
            self.key = key.clone();
            id(self)
        }));
        ["STREAMS".into()].into_iter().chain(keys.into_iter().map(Word::from)).chain(ids).collect()
    }

    pub fn key_command(&mut self) -> Words {
        let (key, other) = (self.key.clone(), self.other_key());
        let delete = self.dice.pick(&["DEL", "UNLINK"]);
        match self.dice.below(16) {
            0..4 if self.stream().is_none() => words![delete, key],
            0 => words![delete, key],
            1 => words![delete, other, key],
            2 => words!["EXISTS", key, other],
            3 => words!["TYPE", key],
            4 | 5 => words!["SET", key, "v"],
            6..8 => words!["RENAME", key, other],
            8 | 9 => words!["RENAME", other, key],
            10 | 11 => words!["COPY", key, other],
            12 | 13 => words!["COPY", key, other, "REPLACE"],
            _ => words!["COPY", other, key, "REPLACE"],
        }
    }

    pub fn idempotency(&mut self) -> Words {
        if self.dice.percent(50) {
            let id = self.entry_id();
            return words![
                "XIDMPRECORD",
                self.key.clone(),
                self.dice.pick(&["p", "q"]),
                self.message(),
                self.spell(id)
            ];
        }
        // On a real clock, a short duration would run out in the middle of the case.
        let shortest = if self.generator.server.virtual_clock { 1 } else { 3600 };
        let duration =
            words!["IDMP-DURATION", digits(self.dice.pick(&[shortest, 100, 86_400, 86_401, 0]))];
        let size =
            words!["IDMP-MAXSIZE", digits(self.dice.pick(&[1, 2, 2, 3, 100, 10_000, 10_001, 0]))];
        let both = [duration.clone(), size.clone()].concat();
        [words!["XCFGSET", self.key.clone()], self.dice.pick(&[duration, size, both])].concat()
    }
}
