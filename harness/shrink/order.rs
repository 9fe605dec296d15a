//! What "simpler" means. It is defined once, so that shrinking ends, and ends in the same place.

use std::hash::Hash;

use streamcheck_model::syntax::Role;
use streamcheck_model::{Bytes, Command, Id, Protocol, integer};

use super::edits::roles;
use super::plain;
use crate::scenario::{MAIN, Scenario, Step, Word};

/// Fewer steps; then default settings; then commoner commands; then fewer words; then plainer ones.
pub fn complexity(scenario: &Scenario) -> impl Ord + Hash + use<> {
    let settings = (
        scenario.events,
        scenario.protocol == Some(Protocol::Resp3),
        scenario.node_limits.is_some(),
    );
    let kinds = Vec::from_iter(scenario.steps.iter().map(kind));
    let mut sorted_kinds = kinds.clone();
    sorted_kinds.sort_unstable_by(|a, b| b.cmp(a));
    let extras = scenario.runs().map(|(_, run)| {
        let keys = [
            run.client != MAIN,
            run.bind.is_some(),
            run.expect.is_some(),
            run.unread,
            run.bundle.is_some(),
            run.split.is_some(),
        ];
        run.words.len() + keys.into_iter().filter(|&is_there| is_there).count()
    });
    let words = scenario.runs().flat_map(|(_, run)| {
        run.words.iter().zip(roles(run)).map(|(word, role)| oddness(word, role))
    });
    let details = scenario.steps.iter().map(|step| match step {
        Step::Advance(ms) => (ms.unsigned_abs(), *ms < 0, None),
        Step::Recover(kind) => (*kind as u64, false, None),
        Step::Run(run) => (run.split.unwrap_or(0) as u64, run.joins, Some(run.client.clone())),
        _ => (0, false, step.client().cloned()),
    });
    let limits =
        scenario.node_limits.map(|limits| (limits.bytes != 4096, limits.entries != 100, limits));
    (
        scenario.steps.len(),
        settings,
        sorted_kinds,
        extras.sum::<usize>(),
        kinds,
        Vec::from_iter(words),
        Vec::from_iter(details),
        limits,
    )
}

fn kind(step: &Step) -> usize {
    use Command::*;
    const COMMONEST: [Command; 6] = [Xadd, XgroupCreate, Xreadgroup, Xdel, Xtrim, Xack];
    match step {
        Step::Run(run) => COMMONEST
            .iter()
            .position(|&own| own == run.command)
            .unwrap_or(10 + run.command as usize),
        Step::Crash(_) => 100,
        Step::Advance(_) => 101,
        Step::Recover(_) => 102,
        Step::Race(_) => 103,
    }
}

/// The plain words for a role come first, then values by size, then anything else by length.
fn oddness(word: &Word, role: Role) -> (usize, Id, usize, Bytes) {
    let Some(text) = word.text() else {
        return (usize::MAX, Id::ZERO, 0, word.to_string().as_bytes().into());
    };
    let plain = plain::words(role);
    let value = match role {
        Role::Id => {
            Id::parse(text).filter(|id| id.to_bytes() == *text).map(|id| Id::new(id.seq, id.ms))
        }
        Role::Count | Role::Time => {
            integer(text).map(|number| Id::new((number < 0).into(), number.unsigned_abs()))
        }
        _ => None,
    };
    let rank = plain
        .iter()
        .position(|own| own.as_bytes() == &text[..])
        .unwrap_or(plain.len() + usize::from(value.is_none()));
    (rank, value.unwrap_or_default(), text.len(), text.clone())
}
