//! Commands on groups, consumers and pending entries.

use streamcheck_model::{Behaviour, Stream, digits};

use super::case::{Case, Words, words};
use crate::scenario::Word;

impl Case<'_> {
    fn in_group(&self, command: &'static str) -> Words {
        words![command, self.key.clone(), self.group.clone()]
    }

    pub fn on_group(&self, subcommand: &'static str) -> Words {
        [words!["XGROUP"], self.in_group(subcommand)].concat()
    }

    pub fn on_consumer(&mut self, subcommand: &'static str) -> Words {
        [self.on_group(subcommand), words![self.consumer()]].concat()
    }

    pub fn create_group(&mut self) -> Words {
        let makes_stream = self.dice.percent(if self.stream().is_none() { 85 } else { 15 });
        let mut options =
            [if makes_stream { words!["MKSTREAM"] } else { words![] }, self.entries_read()];
        self.dice.shuffle(&mut options);
        [self.on_group("CREATE"), vec![self.cursor(60)], options.concat()].concat()
    }

    pub fn set_cursor(&mut self) -> Words {
        let cursor =
            if self.dice.one_in(40) { self.dice.pick(&["-", "+"]).into() } else { self.cursor(25) };
        [self.on_group("SETID"), vec![cursor], self.entries_read()].concat()
    }

    fn cursor(&mut self, percent_at_start: usize) -> Word {
        if self.dice.percent(percent_at_start) {
            "0".into()
        } else if self.dice.percent(25) {
            "$".into()
        } else {
            self.some_id()
        }
    }

    fn entries_read(&mut self) -> Words {
        let option = self.options(&[|case| {
            words!["ENTRIESREAD", case.number_near(case.stream().map_or(0, Stream::entries_added))]
        }]);
        self.with(Behaviour::Counters, option)
    }

    pub fn read_group(&mut self, history: bool, block_ms: Option<i64>) -> Words {
        let mut words = words!["XREADGROUP", "GROUP", self.group.clone(), self.consumer()];
        if self.dice.percent(50) {
            words.extend(self.count_option());
        }
        words.extend(block_ms.into_iter().flat_map(|ms| words!["BLOCK", digits(ms)]));
        if self.wants_option() && self.dice.percent(50) {
            words.push("NOACK".into());
        }
        if self.has(Behaviour::ReadClaim) && self.wants_option() {
            let min_idle = self.min_idle();
            // A reader that waits for rows that are idle for no time at all is never at rest.
            if block_ms.is_none() || min_idle != b"0" {
                words.extend(words!["CLAIM", min_idle]);
            }
        }
        words.extend(self.streams(|case| match case.dice.below(20) {
            0 if case.is_odd() => case.dice.pick(&["$", "+"]).into(),
            2.. if !history => ">".into(),
            1 if history => ">".into(),
            2..12 => "0".into(),
            _ => {
                let id = case.pending_id();
                case.spell(id)
            }
        }));
        words
    }

    pub fn ack(&mut self) -> Words {
        [self.in_group("XACK"), self.ids(Self::pending_id)].concat()
    }

    pub fn pending(&mut self) -> Words {
        let mut words = self.in_group("XPENDING");
        if self.dice.percent(75) {
            words.extend(self.options(&[|case| words!["IDLE", case.min_idle()]]));
            let rows = self.group().map_or(0, |group| group.pending().len());
            words.extend([
                self.bound("-"),
                self.bound("+"),
                self.number_near(rows as i64 + 1).into(),
            ]);
            words.extend(self.options(&[|case| words![case.consumer()]]));
        }
        words
    }

    pub fn claim(&mut self) -> Words {
        let start = [
            self.in_group("XCLAIM"),
            words![self.consumer(), self.min_idle()],
            self.ids(Self::pending_id),
        ];
        let options = self.options(&[
            |case| words!["IDLE", digits(case.age())],
            |case| {
                if case.dice.percent(50) {
                    words!["TIME", digits(case.timestamp())]
                } else {
                    words![]
                }
            },
            Self::retry_count,
            |_| words!["FORCE"],
            |_| words!["JUSTID"],
            |case| words!["LASTID", case.some_id()],
        ]);
        [start.concat(), options].concat()
    }

    fn retry_count(&mut self) -> Words {
        words![
            "RETRYCOUNT",
            if self.dice.one_in(50) { digits(i64::MAX) } else { self.number_near(1) }
        ]
    }

    pub fn autoclaim(&mut self) -> Words {
        let mut words = self.in_group("XAUTOCLAIM");
        words.extend(words![self.consumer(), self.min_idle(), self.bound("0")]);
        if self.dice.percent(50) {
            // A server may set memory aside for the whole count, so it is small or else refused.
            let counts = [(8, 1), (5, 2), (3, 3), (2, 10), (1, 1000), (1, 0), (1, -1)];
            let count = if self.dice.one_in(100) {
                self.dice.pick(&[i64::MAX, 1 << 59])
            } else {
                self.dice.weighted(&counts)
            };
            words.extend(words!["COUNT", digits(count)]);
        }
        [words, self.options(&[|_| words!["JUSTID"]])].concat()
    }

    pub fn info(&mut self) -> Words {
        let key = self.key.clone();
        match self.dice.below(40) {
            0 => words![self.dice.pick(&["XINFO", "XGROUP"]), "HELP"],
            1..10 => words!["XINFO", "STREAM", key],
            10..18 => [words!["XINFO", "STREAM", key, "FULL"], self.options(&[Self::count_option])]
                .concat(),
            18..30 => words!["XINFO", "GROUPS", key],
            _ => words!["XINFO", "CONSUMERS", key, self.group.clone()],
        }
    }

    pub fn delete_with_policy(&mut self) -> Words {
        let start = if self.dice.percent(50) {
            words!["XDELEX", self.key.clone()]
        } else {
            self.in_group("XACKDEL")
        };
        let mut parts = [self.policy(), self.counted_ids()];
        if self.is_odd() {
            parts.reverse();
        }
        [start, parts.concat()].concat()
    }

    pub fn nack(&mut self) -> Words {
        let mode = words![self.dice.pick(&["SILENT", "FAIL", "FAIL", "FATAL"])];
        [
            self.in_group("XNACK"),
            mode,
            self.counted_ids(),
            self.options(&[Self::retry_count, |_| words!["FORCE"]]),
        ]
        .concat()
    }

    fn counted_ids(&mut self) -> Words {
        let pick = self.dice.pick(&[Self::pending_id, Self::pending_id, Self::edge_id]);
        let ids = self.ids(pick);
        [words!["IDS", digits(ids.len())], ids].concat()
    }
}
