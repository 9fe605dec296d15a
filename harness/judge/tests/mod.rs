//! Histories that the judge must refuse and histories that it must accept, with no server.

mod guarantee;
pub mod story;
mod tables;
