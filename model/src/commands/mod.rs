//! The commands, one file a family. Each checks its values and the state in the order that
//! servers do, because that order decides which error a command with two mistakes gets.

mod add;
mod call;
mod claim;
mod databases;
mod delete;
mod group;
mod idempotency;
mod info;
mod keys;
mod lifetime;
mod member;
mod nack;
mod pending;
mod progress;
mod range;
mod read;
mod read_group;
mod subcommand;
mod table;
mod trim;
mod values;

pub use call::Observed;
pub(crate) use call::{Call, Trace};
pub(crate) use lifetime::{MAY_HAVE_EXPIRED, remove_expired};
pub(crate) use progress::entries_read_given;
pub(crate) use read::{Read, serve_woken};
pub(crate) use read_group::{has_claimable, has_unread};
