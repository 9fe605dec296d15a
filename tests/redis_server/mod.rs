//! What becomes of the tests that need redis-server when there is none.

use std::process::Command;

use libtest_mimic::Trial;

/// Under CI they stay, and fail.
pub fn ignored_if_missing(trials: Vec<Trial>) -> Vec<Trial> {
    if std::env::var_os("CI").is_some()
        || Command::new("redis-server").arg("--version").output().is_ok()
    {
        return trials;
    }
    trials.into_iter().map(|trial| trial.with_ignored_flag(true)).collect()
}
