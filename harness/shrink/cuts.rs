//! Passes that take something away.

use itertools::Itertools;
use streamcheck_model::syntax::{Keyword, Role};
use streamcheck_model::{NodeLimits, Protocol, Situation, digits};

use super::edits::Candidates;
use crate::plan::{Capabilities, Plan, Reads};
use crate::scenario::{MAIN, Name, Run, Scenario, Step, Word};

pub fn settings<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let default = NodeLimits::default();
    let limits = scenario.node_limits.into_iter().flat_map(move |limits| {
        let few_entries = (1..4).map(move |entries| NodeLimits { entries, ..default });
        few_entries.chain([
            NodeLimits { bytes: default.bytes, ..limits },
            NodeLimits { entries: default.entries, ..limits },
        ])
    });
    let with_limits = [None]
        .into_iter()
        .chain(limits.map(Some))
        .map(|node_limits| Scenario { node_limits, ..scenario.clone() });
    Box::new(
        [
            Scenario { events: false, ..scenario.clone() },
            Scenario { protocol: Some(Protocol::Resp2), ..scenario.clone() },
        ]
        .into_iter()
        .chain(with_limits),
    )
}

/// BLOCK, from all the reads that find something at once. Each would cost a round trip of its own.
pub fn needless_waits<'a>(scenario: &'a Scenario, server: &'a Capabilities) -> Candidates<'a> {
    let without = || {
        let (plan, mut steps) =
            (Plan::new(scenario, server, Reads::AroundLast(None)).ok()?, scenario.steps.clone());
        for op in plan
            .ops
            .iter()
            .filter(|op| op.may_block() && !op.act.situations.contains(Situation::Blocked))
        {
            let run = &op.send()?.run;
            let (plain, mut words) = (run.plain_words(), run.words.to_vec());
            let block = run.command.read(&plain).option(Keyword::Block)?;
            words.drain(block.at..block.end());
            steps[op.origin] = Step::Run(run.reworded(words)?);
        }
        Some(scenario.with_steps(steps))
    };
    Box::new(std::iter::once_with(without).flatten())
}

/// The last step alone; all moves of the clock; all steps that cannot write; then everything about one key, group,
/// consumer, client or command.
pub fn whole_names<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let last = scenario.steps.len() - 1;
    let without = move |is_about: &dyn Fn(&Step) -> bool| {
        scenario.keeping(|index, step| index == last || !is_about(step))
    };
    let broad = [
        without(&|_| true),
        without(&|step| matches!(step, Step::Advance(_))),
        without(&|step| step.run().is_some_and(|run| !run.command.writes() && run.client == MAIN)),
    ];
    let names = [Role::Key, Role::Group, Role::Consumer]
        .into_iter()
        .flat_map(|role| scenario.words_playing(role));
    let clients = scenario.steps.iter().filter_map(Step::client).unique();
    let commands = scenario.runs().map(|(_, run)| run.command).unique();
    // In a short scenario, cutting single steps does the same.
    let commands = commands.take(if last > 12 { usize::MAX } else { 0 });
    Box::new(
        (broad.into_iter())
            .chain(names.map(move |name| {
                without(&|step| step.runs().iter().any(|run| run.words.contains(&name)))
            }))
            .chain(clients.map(move |client| without(&|step| step.client() == Some(client))))
            .chain(commands.map(move |command| {
                without(&|step| step.runs().iter().any(|run| run.command == command))
            })),
    )
}

/// Runs of steps, from half of them down to single ones.
pub fn chunks<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let count = scenario.steps.len();
    let sizes =
        std::iter::successors(Some(count / 2), |size| Some(size / 2)).take_while(|&size| size > 0);
    let ranges =
        sizes.flat_map(move |size| (0..count).step_by(size).map(move |start| start..start + size));
    Box::new(ranges.map(|range| scenario.keeping(|index, _| !range.contains(&index))))
}

/// Two steps that need each other, such as MULTI and EXEC, or an add and its delete.
pub fn pairs<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let count = scenario.steps.len();
    let is_bracket =
        move |&index: &usize| scenario.steps[index].run().is_some_and(|run| run.words.len() == 1);
    let candidates = (0..count).filter(move |index| count <= 12 || is_bracket(index)).collect_vec();
    Box::new(
        candidates
            .into_iter()
            .tuple_combinations()
            .map(|(a, b)| scenario.keeping(|index, _| index != a && index != b)),
    )
}

/// The keys of a step besides its command.
pub fn connections<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    let plain = |run: &Run| Run { client: MAIN, unread: false, ..run.unbundled() };
    let all_plain = scenario
        .steps
        .iter()
        .map(|step| step.run().map_or(step.clone(), |run| Step::Run(plain(run))));
    let singly = scenario.runs().flat_map(move |(index, run)| {
        let variants = [
            plain(run),
            run.unbundled(),
            Run { unread: false, split: None, ..run.clone() },
            Run { split: run.split.and(Some(1)), ..run.clone() },
            Run { bind: None, expect: None, ..run.clone() },
        ];
        variants.map(|variant| scenario.replacing(index, Step::Run(variant)))
    });
    let clients = scenario
        .steps
        .iter()
        .filter_map(Step::client)
        .filter(|client| **client != MAIN)
        .unique()
        .collect_vec();
    let renamed = |client: &Name| {
        clients
            .iter()
            .position(|own| *own == client)
            .map_or(MAIN, |index| format!("c{}", index + 1).into())
    };
    let in_order = scenario.steps.iter().map(|step| match step {
        Step::Run(run) => Step::Run(run.renaming_clients(renamed)),
        Step::Crash(client) => Step::Crash(renamed(client)),
        _ => step.clone(),
    });
    let unbundled = scenario.steps.iter().map(|step| step.mapping_runs(Run::unbundled));
    let on_main = clients.iter().map(|&client| {
        let rename = |own: &Name| if own == client { MAIN } else { own.clone() };
        let steps =
            scenario.steps.iter().map(|step| step.mapping_runs(|run| run.renaming_clients(rename)));
        scenario.with_steps(steps.collect())
    });
    let on_main = on_main.collect_vec();
    Box::new(
        [all_plain.collect(), unbundled.collect(), in_order.collect()]
            .map(|steps| scenario.with_steps(steps))
            .into_iter()
            .chain(on_main)
            .chain(singly),
    )
}

/// Options, IDs and fields: runs of words, a key with its ID, or an ID with the count of IDs.
pub fn words<'a>(scenario: &'a Scenario, _: &'a Capabilities) -> Candidates<'a> {
    Box::new(scenario.runs().collect_vec().into_iter().rev().flat_map(move |(index, run)| {
        let (words, plain) = (&run.words, run.plain_words());
        let keys = run.command.key_positions(&plain);
        let without = |gone: &dyn Fn(usize) -> bool| {
            (0..words.len()).filter(|&at| !gone(at)).map(|at| words[at].clone()).collect_vec()
        };
        let mut variants = Vec::new();
        let long = std::iter::successors(Some(words.len() & !1), |size| Some((size / 2) & !1))
            .take_while(|&size| size > 4);
        for size in long.chain([4, 3, 2, 1]) {
            let starts = (1..(words.len() + 1).saturating_sub(size)).rev().step_by(if size > 4 {
                size
            } else {
                1
            });
            let spare_keys = starts
                .filter(|&start| keys.len() != 1 || !(start..start + size).contains(&keys.start));
            variants
                .extend(spare_keys.map(|start| without(&|at| (start..start + size).contains(&at))));
        }
        if keys.len() > 1 {
            variants
                .extend(keys.clone().map(|key| without(&|at| at == key || at == key + keys.len())));
        }
        if let Some(ids) = run.command.read(&plain).option(Keyword::Ids)
            && let count @ 2..100 = ids.values.len() - 1
        {
            variants.extend((ids.at + 2..ids.end()).map(|gone| {
                let mut shorter = without(&|at| at == gone);
                shorter[ids.at + 1] = Word::from(digits(count - 1));
                shorter
            }));
        }
        variants.into_iter().filter_map(move |words| scenario.rewording(index, words))
    }))
}
