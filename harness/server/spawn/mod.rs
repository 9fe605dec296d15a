//! Servers that the harness starts: keeping them apart from the user's, and seeing how they end.

// Each of these uses only those in the groups above it.
mod config;
mod dialect;
mod family;
mod frames;
mod port;

mod crash;
mod sight;

mod command;
mod output;

mod process;

mod instance;

mod launcher;

mod spawned;

pub use launcher::Launcher;
pub use spawned::Spawned;
