//! Releases, and the lines into which they fall.

use std::fmt;

use enumset::{EnumSet, EnumSetType};
use strum::{EnumString, IntoStaticStr};

/// A line of releases that has a profile.
#[derive(Debug, Hash, PartialOrd, Ord, EnumSetType, EnumString, IntoStaticStr)]
#[strum(ascii_case_insensitive)]
pub enum Line {
    /// Redis 6.2
    #[strum(serialize = "redis-6.2")]
    Redis62,
    /// Redis 7.0
    #[strum(serialize = "redis-7.0")]
    Redis70,
    /// Redis 7.2
    #[strum(serialize = "redis-7.2")]
    Redis72,
    /// Redis 7.4
    #[strum(serialize = "redis-7.4")]
    Redis74,
    /// Redis 8.0
    #[strum(serialize = "redis-8.0")]
    Redis80,
    /// Redis 8.2
    #[strum(serialize = "redis-8.2")]
    Redis82,
    /// Redis 8.4
    #[strum(serialize = "redis-8.4")]
    Redis84,
    /// Redis 8.6
    #[strum(serialize = "redis-8.6")]
    Redis86,
    /// Redis 8.8
    #[strum(serialize = "redis-8.8")]
    Redis88,
    /// Valkey 8.0
    #[strum(serialize = "valkey-8.0")]
    Valkey80,
    /// Valkey 8.1
    #[strum(serialize = "valkey-8.1")]
    Valkey81,
    /// Valkey 9.0 and 9.1
    #[strum(serialize = "valkey-9")]
    Valkey9,
}

impl Line {
    /// Every line, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Line> {
        EnumSet::all().iter()
    }

    /// The profile's name, such as `redis-7.2`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether the profile was observed on its reference build. If not, it is inferred from the
    /// lines on either side and from upstream's reports.
    pub fn was_run(self) -> bool {
        !matches!(self, Line::Redis82 | Line::Redis84)
    }

    /// Whether a release whose nearest line this is belongs to it.
    pub(super) fn covers(self, release: Release) -> bool {
        match (self.reference(), release) {
            (Release::Redis(..), Release::Redis(major, minor, _)) => (major, minor) <= (8, 8),
            (Release::Valkey(..), Release::Valkey(major, minor, _)) => (major, minor) <= (9, 1),
            _ => false,
        }
    }

    /// The build that the profile describes.
    pub fn reference(self) -> Release {
        match self {
            Line::Redis62 => Release::Redis(6, 2, 6),
            Line::Redis70 => Release::Redis(7, 0, 15),
            Line::Redis72 => Release::Redis(7, 2, 11),
            Line::Redis74 => Release::Redis(7, 4, 7),
            Line::Redis80 => Release::Redis(8, 0, 2),
            Line::Redis82 => Release::Redis(8, 2, 3),
            Line::Redis84 => Release::Redis(8, 4, 0),
            Line::Redis86 => Release::Redis(8, 6, 2),
            Line::Redis88 => Release::Redis(8, 8, 0),
            Line::Valkey80 => Release::Valkey(8, 0, 1),
            Line::Valkey81 => Release::Valkey(8, 1, 1),
            Line::Valkey9 => Release::Valkey(9, 1, 0),
        }
    }
}

/// A release: its product, and its major, minor and patch numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Release {
    /// A release of Redis.
    Redis(u32, u32, u32),
    /// A release of Valkey.
    Valkey(u32, u32, u32),
}

impl Release {
    pub(super) fn nearest_line(self) -> Option<Line> {
        use Release::{Redis, Valkey};
        Some(match self {
            Redis(..6, ..) | Redis(6, ..2, _) => return None,
            Redis(6, ..) => Line::Redis62,
            Redis(7, ..2, _) => Line::Redis70,
            Redis(7, 2..4, _) | Valkey(..8, ..) => Line::Redis72,
            Redis(7, ..) => Line::Redis74,
            Redis(8, ..2, _) => Line::Redis80,
            Redis(8, 2..4, _) => Line::Redis82,
            Redis(8, 4..6, _) => Line::Redis84,
            Redis(8, 6..8, _) => Line::Redis86,
            Redis(..) => Line::Redis88,
            Valkey(8, 0, _) => Line::Valkey80,
            Valkey(8, ..) => Line::Valkey81,
            Valkey(..) => Line::Valkey9,
        })
    }

    /// Whether this is `first`, or a later patch of the same minor version.
    pub(super) fn is_patch_from(self, first: Release) -> bool {
        let last = match first {
            Release::Redis(major, minor, _) => Release::Redis(major, minor, u32::MAX),
            Release::Valkey(major, minor, _) => Release::Valkey(major, minor, u32::MAX),
        };
        (first..=last).contains(&self)
    }

    /// Whether this is a release of Redis that may check snapshots more strictly than its line's
    /// reference build. Redis has backported such checks, as it did to 8.6.3.
    pub(super) fn may_have_stricter_loader(self) -> bool {
        matches!(self, Release::Redis(..))
            && self.nearest_line().is_some_and(|line| self > line.reference())
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Release::Redis(major, minor, patch) => write!(f, "Redis {major}.{minor}.{patch}"),
            Release::Valkey(major, minor, patch) => write!(f, "Valkey {major}.{minor}.{patch}"),
        }
    }
}
