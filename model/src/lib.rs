//! A pure reference model of Redis Streams, consumer groups and the pending entries list (PEL).
//!
//! The model has no I/O, clock or randomness. It is total: every argument list gets an answer,
//! errors included. An answer is an [`Expected`] reply, which is exact except where servers have
//! latitude.
//!
//! ```
//! use streamcheck_model::{Bytes, ClientId, Model, Moment, Profile, Protocol, Reply, Setup};
//!
//! let mut model = Model::new(Setup::new(Profile::default()));
//! let mut run = |line: &str| {
//!     let words: Vec<Bytes> = line.split(' ').map(|word| word.as_bytes().into()).collect();
//!     let answer = model.execute(ClientId(0), &words, Moment::at(1_000), None);
//!     answer.reply.expect("nothing here blocks").to_reply(Protocol::Resp2)
//! };
//! run("XGROUP CREATE s g 0 MKSTREAM");
//! assert_eq!(run("XADD s * f v"), Reply::bulk("1000-0"));
//! run("XREADGROUP GROUP g a STREAMS s >");
//! assert_eq!(run("XACK s g 1000-0"), Reply::Int(1));
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod commands;
mod error;
mod expected;
mod id;
mod profile;
mod reply;
mod server;
mod situation;
mod state;
pub mod syntax;
mod time;

pub use commands::Observed;
pub use error::Error;
pub use expected::Expected;
pub use id::Id;
pub use profile::{Behaviour, Bug, BugReport, Bugs, Line, Profile, Release};
pub use reply::{Protocol, Reply};
pub use server::{Answer, ClientId, Event, Model, Recovery, Setup};
pub use situation::{Situation, Situations};
pub use state::{Consumer, Fields, Group, Keyspace, NodeLimits, Pending, Stream, Value};
pub use syntax::{Area, Areas, Command};
pub use time::{Moment, Span};

/// A binary-safe string that is cheap to clone.
pub type Bytes = hipstr::HipByt<'static>;

/// A number as a command argument.
pub fn digits(number: impl itoa::Integer) -> Bytes {
    itoa::Buffer::new().format(number).as_bytes().into()
}

/// Reads an integer as servers do: no plus sign, no leading zeros, no spaces.
pub fn integer(text: &[u8]) -> Option<i64> {
    let canonical = matches!(text, b"0" | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]);
    if canonical { str::from_utf8(text).ok()?.parse().ok() } else { None }
}

/// A fixed word as a command argument.
pub const fn word(text: &'static str) -> Bytes {
    Bytes::from_static(text.as_bytes())
}
