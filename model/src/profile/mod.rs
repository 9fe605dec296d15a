//! What differs between releases, as data. Commands ask about a behaviour, never about a version.

mod behaviour;
mod bug;
mod release;

use enumset::EnumSet;

pub use behaviour::Behaviour;
pub use bug::{Bug, BugReport, Bugs};
pub use release::{Line, Release};

/// The behaviours that a server is held to, and the upstream bugs that it may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    line: Line,
    behaviours: EnumSet<Behaviour>,
    bugs: Bugs,
    borrowed: bool,
}

impl Profile {
    /// The profile of a line.
    pub fn of(line: Line) -> Profile {
        Profile::for_release(line, line.reference())
    }

    /// The profile of a release's own line, or else of the nearest, with what upstream is known or
    /// likely to have changed by that release. Releases before 6.2 have none.
    pub fn nearest(release: Release) -> Option<Profile> {
        Some(Profile::for_release(release.nearest_line()?, release))
    }

    fn for_release(line: Line, release: Release) -> Profile {
        let behaviours = Behaviour::all().filter(|behaviour| behaviour.is_in(release)).collect();
        let bugs = Bugs::all().iter().filter(|bug| bug.is_tolerated(line, release)).collect();
        Profile { line, behaviours, bugs, borrowed: !line.covers(release) }
    }

    /// The profile of a server that has gone ahead of its line in one thing. It may have taken
    /// upstream's bugs with that.
    pub fn gaining(self, behaviour: Behaviour) -> Profile {
        if self.has(behaviour) {
            return self;
        }
        let bugs: Bugs =
            Bugs::all().iter().filter(|bug| bug.came_with() == Some(behaviour)).collect();
        Profile { behaviours: self.behaviours | behaviour, bugs: self.bugs | bugs, ..self }
    }

    /// The behaviours that it has, and its line's reference build has not.
    pub fn gains(&self) -> impl Iterator<Item = Behaviour> + use<> {
        (self.behaviours - Profile::of(self.line).behaviours).iter()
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

    /// The upstream bugs that a server may have, and need not: those of the reference build, and
    /// those that a later patch may have gained.
    pub fn bugs(&self) -> Bugs {
        self.bugs
    }
}

impl Default for Profile {
    fn default() -> Profile {
        Profile::of(Line::Redis74)
    }
}
