//! What surrounds a stream. A server may lack any of it, and still have all that streams need.

use enumset::{EnumSet, EnumSetType};
use strum::{EnumMessage, EnumString, IntoStaticStr};

use super::command::Command;
use super::keyword::Keyword;
use crate::{Bytes, Situation};

/// A set of areas.
pub type Areas = EnumSet<Area>;

/// Something that streams are used with.
#[derive(Debug, Hash, PartialOrd, Ord, EnumSetType, EnumMessage, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Area {
    /// pipelines
    Pipelines,
    /// WATCH
    Watch,
    /// key expiry
    Expiry,
    /// scripts
    Scripts,
    /// keyspace events
    Events,
    /// FLUSHDB
    Flush,
    /// other databases
    Databases,
    /// CLIENT UNBLOCK
    Unblock,
    /// CLIENT KILL
    Kill,
    /// RESET
    Reset,
}

impl Area {
    /// The name in files.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The area in a word or two.
    pub fn describe(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    /// Whether it can reach keys or connections other than its sender's. Behind a proxy, the
    /// number of one connection may be that of another, and RESET leaves the database in use.
    pub fn reaches_server(self) -> bool {
        self >= Area::Flush
    }

    /// Whether it changes whole databases.
    pub fn reaches_all_keys(self) -> bool {
        matches!(self, Area::Flush | Area::Databases)
    }
}

impl Command {
    /// The area that the command belongs to; none for what every server with streams has.
    pub fn area(self) -> Option<Area> {
        use Command::*;
        Some(match self {
            Watch | Unwatch => Area::Watch,
            Expire | Pexpire | Expireat | Pexpireat | Persist | Ttl | Pttl => Area::Expiry,
            Flushdb => Area::Flush,
            Swapdb | Move => Area::Databases,
            ClientUnblock => Area::Unblock,
            ClientKill => Area::Kill,
            Reset => Area::Reset,
            _ => return None,
        })
    }

    /// The area that a line of this command needs, however malformed it is.
    pub fn area_of(self, words: &[Bytes]) -> Option<Area> {
        let names_database =
            self == Command::Copy && words.iter().skip(3).any(|word| Keyword::Db.is(word));
        if names_database { Some(Area::Databases) } else { self.area() }
    }
}

impl Situation {
    /// The area in which alone the situation can arise.
    pub fn area(self) -> Option<Area> {
        use Situation::*;
        Some(match self {
            Watched | WatchedAdd | WatchedRemoval | WatchedKey | WatchedAside => Area::Watch,
            Volatile | KeyExpired => Area::Expiry,
            Pipelined | Behind | Split => Area::Pipelines,
            InScript => Area::Scripts,
            Announced => Area::Events,
            Db => Area::Databases,
            _ => return None,
        })
    }
}
