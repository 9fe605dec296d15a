//! Arguments, aimed at the edges that the present state has.

use std::sync::Arc;

use streamcheck_model::{Behaviour, Bytes, Id, Stream, digits, word};

use super::case::{Case, Words, words};
use crate::plan::TIME_OF_DAY_MS;
use crate::scenario::{Piece, Word};

const HOUR_MS: i64 = 3_600_000;

impl Case<'_> {
    pub fn has(&self, behaviour: Behaviour) -> bool {
        self.generator.server.profile.has(behaviour)
    }

    fn has_exact_time(&self) -> bool {
        self.generator.server.virtual_clock
    }

    /// The optional parts that are wanted, in their usual order or now and then in another.
    pub fn options(&mut self, makers: &[fn(&mut Self) -> Words]) -> Words {
        let mut parts = Vec::new();
        for make in makers {
            if self.wants_option() {
                parts.push(make(self));
            }
        }
        if parts.len() > 1 && self.is_odd() {
            self.dice.shuffle(&mut parts);
        }
        parts.concat()
    }

    /// An option that only some profiles have.
    pub fn with(&self, behaviour: Behaviour, option: Words) -> Words {
        if self.has(behaviour) { option } else { Words::new() }
    }

    pub fn consumer(&mut self) -> Bytes {
        self.dice.pick(&self.mix.consumers)
    }

    pub fn other_key(&mut self) -> Bytes {
        if self.dice.percent(25) { word("t") } else { self.dice.pick(&self.mix.keys) }
    }

    pub fn entry_id(&mut self) -> Id {
        let length = self.stream().map_or(0, Stream::length);
        let index = self.dice.weighted(&[(2, 0), (2, length.saturating_sub(1)), (5, usize::MAX)]);
        let index = if index == usize::MAX { self.dice.below(length) } else { index };
        self.stream()
            .and_then(|stream| stream.entries().nth(index))
            .map_or(Id::new(1, 0), |entry| entry.0)
    }

    pub fn pending_id(&mut self) -> Id {
        let index = self.dice.below(self.group().map_or(0, |group| group.pending().len()));
        let pending = self.group().and_then(|group| group.pending().keys().nth(index).copied());
        match pending {
            Some(id) if self.dice.percent(85) => id,
            _ => self.edge_id(),
        }
    }

    /// An ID at or beside something that the stream or group holds or has held.
    pub fn edge_id(&mut self) -> Id {
        let id = match self.dice.below(16) {
            0..6 => self.entry_id(),
            6..9 => self.dice.among(self.added.iter().rev().take(12)).copied().unwrap_or_default(),
            9..11 => self.stream().map_or(Id::ZERO, Stream::last_id),
            11..13 => self.group().map_or(Id::ZERO, |group| group.cursor),
            13..15 => self.stream().map_or(Id::ZERO, Stream::max_deleted_id),
            _ if self.is_odd() => self.dice.pick(&[
                Id::MAX,
                Id::new(u64::MAX, 0),
                Id::new(0, u64::MAX),
                Id::new(1 << 63, 0),
            ]),
            _ => Id::ZERO,
        };
        match self.dice.below(16) {
            0 => id.previous(),
            1 => id.next(),
            2 => id.ms.checked_add(1).map(|ms| Id::new(ms, 0)),
            3 => id.ms.checked_sub(1).map(|ms| Id::new(ms, id.seq)),
            _ => None,
        }
        .unwrap_or(id)
    }

    /// An ID as a word. On a real clock, one that came from `*` is known only by its name.
    pub fn spell(&mut self, id: Id) -> Word {
        if !self.has_exact_time() && TIME_OF_DAY_MS.contains(&id.ms) {
            let named = self.named.iter().rev().find(|named| named.0 == id).or(self.named.last());
            return named.map_or("0-1".into(), |(_, name)| {
                Word::Template(Arc::new([Piece::Variable(name.clone())]))
            });
        }
        match self.dice.below(400) {
            0..50 if id.seq == 0 => digits(id.ms).into(),
            50 if self.is_odd() => {
                Bytes::concat([self.dice.pick(&[word("0"), word("+")]), id.to_bytes()]).into()
            }
            _ => id.to_bytes().into(),
        }
    }

    pub fn some_id(&mut self) -> Word {
        let id = self.edge_id();
        self.spell(id)
    }

    /// A list of IDs, with repeats now and then, and sometimes a long one.
    pub fn ids(&mut self, pick: fn(&mut Self) -> Id) -> Words {
        let count = if self.is_odd() {
            self.dice.between(4, 20)
        } else {
            self.dice.pick(&[1, 1, 1, 2, 2, 3])
        };
        let mut ids = Vec::from_iter((0..count).map(|_| pick(self)));
        if !self.dice.percent(20) {
            ids.sort_unstable();
            ids.dedup();
        }
        ids.into_iter().map(|id| self.spell(id)).collect()
    }

    /// One end of a range. `open` is the sign for no bound at that end.
    pub fn bound(&mut self, open: &'static str) -> Word {
        if self.dice.percent(45) {
            return if self.dice.one_in(30) { self.dice.pick(&["-", "+"]) } else { open }.into();
        }
        let id = self.edge_id();
        let spelled =
            if self.dice.percent(15) { self.spell(Id::new(id.ms, 0)) } else { self.spell(id) };
        match spelled {
            _ if !self.dice.percent(25) => spelled,
            Word::Text(text) => Bytes::concat([word("("), text]).into(),
            Word::Template(pieces) => {
                Word::Template([Piece::Text(word("("))].iter().chain(&*pieces).cloned().collect())
            }
        }
    }

    /// A number at or beside `edge`, or a small one, or now and then an extreme one.
    pub fn number_near(&mut self, edge: i64) -> Bytes {
        digits(match self.dice.below(10) {
            _ if self.is_odd() => {
                self.dice.pick(&[0, 0, -1, -2, 10, 100, 1 << 31, 1 << 32, (1 << 32) + 1])
            }
            0..5 => edge.saturating_add(self.dice.pick(&[-2, -1, -1, 0, 0, 1])).max(0),
            _ => self.dice.between(1, 4) as i64,
        })
    }

    pub fn count_option(&mut self) -> Words {
        if self.dice.one_in(200) {
            return words!["COUNT", digits(self.dice.pick(&[i64::MAX, i64::MIN]))];
        }
        words!["COUNT", self.number_near(self.stream().map_or(0, Stream::length).max(2) as i64)]
    }

    /// A least idle time. On a real clock it keeps far from any time that can really pass.
    pub fn min_idle(&mut self) -> Bytes {
        let id = self.pending_id();
        let delivered =
            self.group().and_then(|group| group.pending().get(&id)).map(|row| row.delivered.low);
        digits(match delivered {
            _ if self.dice.one_in(40) => self.dice.pick(&[-1, i64::MAX]),
            _ if self.dice.percent(55) => 0,
            Some(at) if self.has_exact_time() => {
                self.planner.now_ms() - at + self.dice.pick(&[-1, 0, 0, 1, 1, 1000])
            }
            _ => self.dice.pick(&[1, 3, 5]) * HOUR_MS / 2,
        })
    }

    /// An age to give a row.
    pub fn age(&mut self) -> i64 {
        match self.dice.below(12) {
            0 => self.dice.pick(&[0, -HOUR_MS, TIME_OF_DAY_MS.end as i64]),
            1..7 if self.has_exact_time() => self.dice.magnitude(14) as i64 - 1,
            _ => self.dice.pick(&[1, 2, 3]) * HOUR_MS,
        }
    }

    pub fn timestamp(&mut self) -> i64 {
        match self.has_exact_time() && self.dice.percent(75) {
            true => self.planner.now_ms() - self.age(),
            false => self.dice.pick(&[0, 1000, HOUR_MS, -1, -5, TIME_OF_DAY_MS.end as i64]),
        }
    }

    pub fn fields(&mut self) -> Words {
        if !self.mix.rich_values {
            return words!["f", self.dice.pick(&["v", "w", "x"])];
        }
        let pairs =
            if self.is_odd() { self.dice.between(4, 70) } else { self.dice.pick(&[1, 1, 2, 2, 3]) };
        let mut fields = Words::new();
        for index in 0..pairs {
            let name = if self.dice.percent(80) {
                word(["f", "e", "d"][index % 3])
            } else {
                self.value(false)
            };
            fields.extend(words![name, self.value(pairs < 4)]);
        }
        fields
    }

    /// Servers store small and large strings, and those that read as numbers, in different ways.
    fn value(&mut self, may_be_long: bool) -> Bytes {
        const ODD: [&[u8]; 10] =
            [b"", b"0", b"-0", b"007", b"1.5", b"\0", b"\r\n", b"\xff", b"ff", b"F"];
        match self.dice.below(12) {
            0..2 => Bytes::from_static(self.dice.pick(&ODD)),
            2..4 => digits((self.dice.magnitude(64) as i64).wrapping_mul(self.dice.pick(&[1, -1]))),
            4 if may_be_long => {
                let bits = if self.is_odd() { 13 } else { 8 };
                vec![b'x'; self.dice.magnitude(bits) as usize].into()
            }
            _ => word(self.dice.pick(&["v", "w", "x"])),
        }
    }
}
