//! What differs between releases, as data. Commands ask about a behaviour, never about a version.

mod behaviour;
mod bug;

use std::fmt;

use enumset::{EnumSet, EnumSetType};
use strum::{EnumString, IntoStaticStr};

pub use behaviour::Behaviour;
pub use bug::{Bug, BugReport, Bugs};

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
    /// Redis 8.6
    #[strum(serialize = "redis-8.6")]
    Redis86,
    /// Redis 8.8
    #[strum(serialize = "redis-8.8")]
    Redis88,
    /// Valkey 9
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

    /// The build from which the profile was observed.
    pub fn reference(self) -> Release {
        match self {
            Line::Redis62 => Release::Redis(6, 2, 6),
            Line::Redis70 => Release::Redis(7, 0, 15),
            Line::Redis72 => Release::Redis(7, 2, 11),
            Line::Redis74 => Release::Redis(7, 4, 7),
            Line::Redis86 => Release::Redis(8, 6, 2),
            Line::Redis88 => Release::Redis(8, 8, 0),
            Line::Valkey9 => Release::Valkey(9, 1, 0),
        }
    }
}

/// A release: its product, and its major, minor and patch numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Release {
    /// A release of Redis.
    Redis(u32, u32, u32),
    /// A release of Valkey.
    Valkey(u32, u32, u32),
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Release::Redis(major, minor, patch) => write!(f, "Redis {major}.{minor}.{patch}"),
            Release::Valkey(major, minor, patch) => write!(f, "Valkey {major}.{minor}.{patch}"),
        }
    }
}

/// The behaviours that a server is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    line: Line,
    behaviours: EnumSet<Behaviour>,
    borrowed: bool,
}

impl Profile {
    /// The profile of a line.
    pub fn of(line: Line) -> Profile {
        let behaviours = EnumSet::all().iter().filter(|b: &Behaviour| b.is_in(line.reference()));
        Profile { line, behaviours: behaviours.collect(), borrowed: false }
    }

    /// The profile of a release's own line, or else the nearest one, kept to what the release has.
    /// Releases before 6.2 have none.
    pub fn nearest(release: Release) -> Option<Profile> {
        use Release::{Redis, Valkey};
        let borrowed = |line| Profile { borrowed: true, ..Profile::of(line) };
        Some(match release {
            Redis(..6, ..) | Redis(6, ..2, _) => return None,
            Redis(6, ..) => Profile::of(Line::Redis62),
            Redis(7, ..2, _) => Profile::of(Line::Redis70),
            Redis(7, 2..4, _) => Profile::of(Line::Redis72),
            Redis(7, ..) => Profile::of(Line::Redis74),
            Redis(8, ..2, _) => borrowed(Line::Redis74),
            Redis(8, 2..6, _) => {
                let behaviours = EnumSet::all().iter().filter(|b: &Behaviour| b.is_in(release));
                Profile { behaviours: behaviours.collect(), ..borrowed(Line::Redis86) }
            }
            Redis(8, 6..8, _) => Profile::of(Line::Redis86),
            Redis(8, 8, _) => Profile::of(Line::Redis88),
            Redis(..) => borrowed(Line::Redis88),
            Valkey(..=7, ..) => borrowed(Line::Redis72),
            Valkey(9, ..) => Profile::of(Line::Valkey9),
            Valkey(..) => borrowed(Line::Valkey9),
        })
    }

    /// The line that the profile describes.
    pub fn line(&self) -> Line {
        self.line
    }

    /// Whether the profile stands in for a release that has none of its own.
    pub fn is_borrowed(&self) -> bool {
        self.borrowed
    }

    /// Whether servers of this profile behave so.
    pub fn has(&self, behaviour: Behaviour) -> bool {
        self.behaviours.contains(behaviour)
    }

    /// The upstream bugs of the profile's reference build, which are tolerated on any server.
    pub fn bugs(&self) -> Bugs {
        Bugs::all().iter().filter(|bug| bug.report().lines.contains(self.line)).collect()
    }
}

impl Default for Profile {
    fn default() -> Profile {
        Profile::of(Line::Redis74)
    }
}
