//! The doors for other crates' tests: a libtest-mimic suite, and a proptest strategy.

#[cfg(feature = "proptest")]
mod strategy;
mod suite;

#[cfg(feature = "proptest")]
pub use strategy::scenarios;
pub use suite::Suite;
