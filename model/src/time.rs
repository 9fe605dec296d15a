//! Time as the model sees it: given from outside, and known only within bounds.

use std::ops::{Add, Sub};

/// A number of milliseconds that lies between two bounds, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// The least that it can be.
    pub low: i64,
    /// The most that it can be.
    pub high: i64,
}

impl Span {
    /// A time of which nothing is known.
    pub const ANY: Span = Span { low: i64::MIN / 4, high: i64::MAX / 4 };

    /// A time that is known to the millisecond.
    pub const fn exact(ms: i64) -> Span {
        Span { low: ms, high: ms }
    }

    /// Whether the bounds meet.
    pub fn is_exact(self) -> bool {
        self.low == self.high
    }

    /// Whether `ms` lies within the bounds.
    pub fn contains(self, ms: i64) -> bool {
        (self.low..=self.high).contains(&ms)
    }

    pub(crate) fn earlier_of(self, other: Span) -> Span {
        Span { low: self.low.min(other.low), high: self.high.min(other.high) }
    }

    pub(crate) fn not_negative(self) -> Span {
        Span { low: self.low.max(0), high: self.high.max(0) }
    }

    /// Whether the time is at least `ms`, if the bounds settle that.
    pub(crate) fn reaches(self, ms: i64) -> Option<bool> {
        (self.low >= ms || self.high < ms).then_some(self.low >= ms)
    }
}

impl Add for Span {
    type Output = Span;

    fn add(self, other: Span) -> Span {
        Span { low: self.low.saturating_add(other.low), high: self.high.saturating_add(other.high) }
    }
}

impl Sub for Span {
    type Output = Span;

    fn sub(self, other: Span) -> Span {
        Span { low: self.low.saturating_sub(other.high), high: self.high.saturating_sub(other.low) }
    }
}

/// When a server does something. Some servers take timestamps and timeouts from different clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Unix time, as it appears in IDs and idle times.
    pub clock: Span,
    /// The time against which BLOCK timeouts run.
    pub timer: Span,
}

impl Moment {
    /// The moment at which both clocks read exactly `ms`.
    pub const fn at(ms: i64) -> Moment {
        Moment { clock: Span::exact(ms), timer: Span::exact(ms) }
    }
}
