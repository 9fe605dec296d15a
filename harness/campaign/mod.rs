//! The one path from a server to a report, behind the command line and `cargo test` alike: the
//! budget, the jobs, steering away from what is known, and the two gates.

mod base;
mod check;
mod condense;
mod crew;
mod entries;
mod findings;
mod job;
mod known;
mod leads;
mod ledger;
mod races;
mod racing;
mod record;
mod rejudge;
mod replay;
mod review;
mod search;
mod session;
mod shared;
mod steering;
mod tour;
mod update;

pub use record::Recorded;
pub use rejudge::judge_history;
pub use search::{Budget, Progress, Search, Shard};
pub use session::{Options, Session};
