//! Entry IDs and their spellings.

use std::fmt;

use crate::{Bytes, digits, integer};

/// The ID of a stream entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id {
    /// The part before the dash: by default, Unix time in milliseconds.
    pub ms: u64,
    /// The part after the dash.
    pub seq: u64,
}

const LONGEST_SPELLING: usize = 127;

impl Id {
    /// `0-0`, which no entry can have.
    pub const ZERO: Id = Id::new(0, 0);
    /// The largest ID.
    pub const MAX: Id = Id::new(u64::MAX, u64::MAX);

    /// The ID `ms-seq`.
    pub const fn new(ms: u64, seq: u64) -> Id {
        Id { ms, seq }
    }

    /// The ID just above this one.
    pub fn next(self) -> Option<Id> {
        self.rank().checked_add(1).map(Id::ranked)
    }

    /// The ID just below this one.
    pub fn previous(self) -> Option<Id> {
        self.rank().checked_sub(1).map(Id::ranked)
    }

    fn rank(self) -> u128 {
        u128::from(self.ms) << 64 | u128::from(self.seq)
    }

    fn ranked(rank: u128) -> Id {
        Id::new((rank >> 64) as u64, rank as u64)
    }

    /// Reads `ms-seq`, or a bare `ms` as `ms-0`.
    pub fn parse(text: &[u8]) -> Option<Id> {
        Id::parse_or(text, 0)
    }

    pub(crate) fn parse_or(text: &[u8], missing_seq: u64) -> Option<Id> {
        if text.len() > LONGEST_SPELLING {
            return None;
        }
        let mut parts = before_nul(text).splitn(2, |&byte| byte == b'-');
        let ms = loose_number(parts.next()?)?;
        Some(Id::new(ms, parts.next().map_or(Some(missing_seq), loose_number)?))
    }

    /// The spelling that servers reply with.
    pub fn to_bytes(self) -> Bytes {
        let mut text = digits(self.ms);
        text.push(b'-');
        text.push_slice(itoa::Buffer::new().format(self.seq).as_bytes());
        text
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.ms, self.seq)
    }
}

/// Servers read IDs and keywords, and write error texts, as C strings.
pub(crate) fn before_nul(text: &[u8]) -> &[u8] {
    text.iter().position(|&byte| byte == 0).map_or(text, |end| &text[..end])
}

/// Each half of an ID may have leading space, a sign and leading zeros, but no plain negative value.
fn loose_number(text: &[u8]) -> Option<u64> {
    if let Some(plain) = integer(text) {
        return plain.try_into().ok();
    }
    let text = str::from_utf8(text.trim_ascii_start()).ok()?;
    match text.strip_prefix('-') {
        Some(magnitude) if magnitude.starts_with('+') => None,
        Some(magnitude) => magnitude.parse().ok().map(u64::wrapping_neg),
        None => text.parse().ok(),
    }
}
