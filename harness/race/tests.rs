use itertools::Itertools;
use proptest::prelude::*;
use streamcheck_model::{Bugs, ClientId, Model, Moment, Profile, Protocol, Reply};

use super::generate;
use super::judge::{Excuses, Judge, Verdict};
use super::program::Program;
use super::rates::Rate;
use crate::generate::dice::Dice;
use crate::generate::{Disruption, Generator};
use crate::history::{Event, Happening, History};
use crate::judge::Mismatch;
use crate::plan::{Capabilities, EPOCH_MS, Reads, Unrunnable};
use crate::scenario::Scenario;

fn server() -> Capabilities {
    Capabilities { virtual_clock: true, ..Capabilities::plain(Profile::default()) }
}

fn program(steps: &str) -> Program {
    Program::new(&format!("steps: [{steps}]").parse().unwrap(), &server()).unwrap()
}

fn event(op: usize, what: Happening) -> Event {
    Event { op: op as u32, node: 0, at: Moment::at(EPOCH_MS), what }
}

/// The mismatch that a history is refused for, if any. `2` sends op 2, `2=…` answers it, and `2x` drops it.
fn refusal(steps: &str, history: &str) -> Option<Mismatch> {
    let entries = |ids: &str| {
        let entry = |id| {
            Reply::Array(vec![Reply::bulk(id), Reply::Array(["f", "v"].map(Reply::bulk).into())])
        };
        let entries = Reply::Array(ids.split(',').map(entry).collect());
        Reply::Array(vec![Reply::Array(vec![Reply::bulk("s"), entries])])
    };
    let reply = |text: &str| match (text, text.parse()) {
        (_, Ok(number)) => Reply::Int(number),
        ("OK" | "QUEUED", _) => Reply::status(text),
        ("nil", _) => Reply::NilArray,
        ("both", _) => Reply::Array(["1-0", "2-0"].map(Reply::bulk).into()),
        _ => text.strip_prefix("read:").map_or_else(|| Reply::bulk(text), entries),
    };
    let events =
        history.split(' ').map(|word| match (word.split_once('='), word.strip_suffix('x')) {
            (Some((op, text)), _) => event(op.parse().unwrap(), Happening::Return(reply(text))),
            (_, Some(op)) => event(op.parse().unwrap(), Happening::Drop),
            _ => event(word.parse().unwrap(), Happening::Invoke),
        });
    match verdict(&program(steps), &History { events: events.collect() }) {
        Verdict::Undecided(why) => panic!("{why}"),
        verdict => verdict.objection().map(|objection| objection.mismatch().clone()),
    }
}

fn verdict(program: &Program, history: &History) -> Verdict {
    Judge { program, server: &server(), bugs: Bugs::empty(), excuses: &Excuses::new() }
        .verdict(history)
}

#[test]
fn an_order_keeps_real_time_and_each_clients_own() {
    let race = "race: {a: [XADD s 1-0 f v], b: [XLEN s, XLEN s]}";
    assert_eq!(refusal(race, "0 1 2 0=1-0 1=0 2=1"), None);
    assert_eq!(refusal(race, "0 1 2 0=1-0 1=1 2=0"), Some(Mismatch::Wrong));
    assert_eq!(refusal(race, "0 0=1-0 1 1=0"), Some(Mismatch::Wrong));
    assert_eq!(refusal(race, "1 1=1 0 0=1-0"), Some(Mismatch::Wrong));
}

#[test]
fn a_transaction_is_one_step() {
    let race = "race: {a: [MULTI, XADD s 1-0 f v, XADD s 2-0 f v, EXEC], b: [XLEN s]}";
    let seeing =
        |length| refusal(race, &format!("0 1 2 3 4 0=OK 1=QUEUED 2=QUEUED 3=both 4={length}"));
    assert_eq!([0, 1, 2].map(seeing), [None, Some(Mismatch::Wrong), None]);
}

#[test]
fn a_blocked_reader_takes_effect_before_its_reply() {
    let race = |from| {
        format!(
            "race: {{a: [XREAD BLOCK 0 STREAMS s {from}], b: [XADD s 1-0 f v, XADD s 2-0 f v]}}"
        )
    };
    let ending = |from, last| refusal(&race(from), format!("0 1 2 1=1-0 2=2-0 {last}").trim());
    assert_eq!(ending("$", "0=read:1-0"), None);
    assert_eq!(ending("$", "0=read:1-0,2-0"), None);
    assert_eq!(ending("$", ""), None);
    assert_eq!(ending("0", ""), Some(Mismatch::NoReply));
    assert_eq!(ending("0", "0x"), None);
    assert!(ending("0", "0=read:2-0").is_some() && ending("$", "0=nil").is_some());
}

#[test]
fn an_entry_goes_to_one_consumer() {
    let read = "[XREADGROUP GROUP g a BLOCK 0 STREAMS s >]";
    let race = format!(
        "XGROUP CREATE s g 0 MKSTREAM, race: {{a: {read}, b: {read}, c: [XADD s 1-0 f v]}}"
    );
    assert_eq!(refusal(&race, "0 0=OK 1 2 3 3=1-0 2=read:1-0"), None);
    assert!(refusal(&race, "0 0=OK 1 2 3 3=1-0 2=read:1-0 1=read:1-0").is_some());
}

#[test]
fn a_dropped_command_happens_at_most_once() {
    let race = "race: {a: [{run: XADD s 1-0 f v, unread: true}], b: [XLEN s, XLEN s]}";
    let seeing =
        |[one, two]: [u8; 2]| refusal(race, &format!("0 0x 1 1={one} 2 2={two}")).is_none();
    assert_eq!(
        [[0, 0], [0, 1], [1, 1], [1, 0], [1, 2]].map(seeing),
        [true, true, true, false, false]
    );
}

#[test]
fn an_expect_holds_in_every_try() {
    let race = "race: {a: [XADD s 1-0 f v], b: [{run: XLEN s, expect: 1}]}";
    assert_eq!(refusal(race, "0 1 0=1-0 1=1"), None);
    assert_eq!(refusal(race, "0 1 0=1-0 1=0"), Some(Mismatch::Unexpected));
}

#[test]
fn a_search_that_runs_out_is_undecided() {
    let racers = (0..8).map(|name| format!("c{name}: [{}]", ["DEL s"; 6].join(", "))).join(", ");
    let program = program(&format!("race: {{{racers}}}, EXISTS s"));
    let sent = (0..48).map(|op| event(op, Happening::Invoke));
    let answered = (0..48).map(|op| event(op, Happening::Return(Reply::Int(0))));
    let last = [event(48, Happening::Invoke), event(48, Happening::Return(Reply::Int(1)))];
    let history = History { events: sent.chain(answered).chain(last).collect() };
    assert!(matches!(verdict(&program, &history), Verdict::Undecided(_)));
}

#[test]
fn turns_come_in_every_order() {
    let orders = |steps| program(steps).orders(100, &mut Dice::new(0, 0));
    let all = orders("XLEN s, race: {a: [XLEN s, XLEN s], b: [MULTI, XLEN s, EXEC], c: [XLEN s]}");
    assert_eq!((all.len(), all.iter().unique().count()), (12, 12));
    assert_eq!(orders("race: {a: [XREAD BLOCK 0 STREAMS s 0], b: [XLEN s]}").len(), 3);
}

#[test]
fn a_target_is_spared_a_race_that_could_harm_it_in_some_order() {
    let text = "steps: [XADD s 1-0 f v, XADD s 5-0 f v, XDEL s 5-0, \
        race: {a: [XADD s 3-0 f v], b: [XSETID s 2-0]}]";
    let profile = Profile::of(streamcheck_model::Line::Redis62);
    let scenario: Scenario = text.parse().unwrap();
    let on = |is_borrowed| {
        Program::new(&scenario, &Capabilities { is_borrowed, ..Capabilities::plain(profile) }).err()
    };
    assert!(on(false).is_none() && matches!(on(true), Some(Unrunnable::Unavailable(_))));
}

#[test]
fn rates_differ_only_on_enough_evidence() {
    let rate = |wrong, tries| Rate { tries, wrong, wrong_heats: wrong, undecided: 0 };
    assert!(rate(10, 5000).exceeds(&rate(0, 5000)) && !rate(9, 5000).exceeds(&rate(0, 5000)));
    assert!(rate(22, 5000).exceeds(&rate(2, 5000)) && !rate(16, 5000).exceeds(&rate(8, 5000)));
    assert!(!rate(20, 5000).exceeds(&rate(0, 500)));
    for (wrong, tries) in [(1, 1), (1, 900), (17, 20_000), (12, 12)] {
        let chance_to_pass =
            (1.0 - wrong as f64 / tries as f64).powf(rate(wrong, tries).tries_to_show() as f64);
        assert!(chance_to_pass < 0.01);
    }
}

/// What a right server does with the ops in one order. Every racer has sent all before any is answered.
fn history_of(program: &Program, dice: &mut Dice) -> History {
    let (mut model, mut replies) = (Model::new(program.setup), vec![None; program.ops.len()]);
    let (order, mut latest) = (program.orders(1, dice).remove(0), vec![0; program.private.len()]);
    for index in order.into_iter().flatten() {
        let send = program.ops[index].send().unwrap();
        let answer =
            model.execute(send.client, &send.run.plain_words(), Moment::at(EPOCH_MS), None);
        latest[send.client.0] = index;
        for (ClientId(client), reply) in
            answer.woken.into_iter().chain(answer.reply.map(|reply| (send.client, reply)))
        {
            replies[latest[client]] = Some(reply.to_reply(program.protocol()));
        }
    }
    let mut events = Vec::new();
    for stage in &program.stages {
        events.extend(stage.clone().map(|op| event(op, Happening::Invoke)));
        events.extend(stage.clone().filter_map(|op| {
            let send = program.ops[op].send()?;
            // The order may have left it out.
            let is_lost = send.run.unread || latest[send.client.0] != op && send.may_block;
            Some(event(
                op,
                if is_lost { Happening::Drop } else { Happening::Return(replies[op].take()?) },
            ))
        }));
    }
    History { events }
}

proptest! {
    #![proptest_config(crate::laws(600))]

    #[test]
    fn what_the_model_does_is_explained_and_one_wrong_reply_is_not(seed in any::<u64>()) {
        let server = Capabilities { protocols: vec![Protocol::Resp2, Protocol::Resp3], node_limits: Some(Default::default()), ..server() };
        let (disruptions, reads) = (Disruption::Block | Disruption::Crash, Reads::Sparse);
        let generator = Generator { seed, server: &server, disruptions, reads, detours: &[], hazards: Bugs::all() };
        let Some(program) = generate(&generator, seed >> 8) else { return Ok(()) };
        prop_assert_eq!(&program.scenario().to_yaml().parse::<Scenario>().unwrap(), program.scenario());
        let judge = Judge { program: &program, server: &server, bugs: program.setup.bugs, excuses: &Excuses::new() };
        let mut dice = Dice::new(seed, 0);
        let mut history = history_of(&program, &mut dice);
        prop_assert!(matches!(judge.verdict(&history), Verdict::Explained), "{:?}", program.scenario());

        let answered = history.events.iter().positions(|event| matches!(event.what, Happening::Return(_))).collect_vec();
        history.events[dice.pick(&answered)].what = Happening::Return(Reply::Int(-7));
        prop_assert!(!matches!(judge.verdict(&history), Verdict::Explained), "{:?}", program.scenario());
    }
}
