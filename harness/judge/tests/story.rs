//! A trial told in a few lines. A second model plays the server, which is right unless a line says:
//!
//! | Line | The server |
//! |---|---|
//! | `STEP -> REPLY` | gives this reply, in RESP with spaces for line ends |
//! | `STEP => OTHER` | answers as it should, and carries out the other command |
//! | `STEP !closes`, `!hangs`, `!exits`, `!surplus` | breaks at it |
//! | `STEP !silence` | wakes no reader |
//! | `STEP !pause` | is given a full pause after it |
//!
//! A step starts with `NAME: ` if it has a client of its own.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use streamcheck_model::{Bugs, Bytes, Model, Moment, Profile, Protocol, Reply};

use crate::history::{Event, Happening, History, Trial};
use crate::net::Break;
use crate::plan::{Capabilities, EPOCH_MS, Plan, Reads, Simulation};
use crate::scenario::Scenario;
use crate::server::Exit;

pub fn trial(lines: &[&str]) -> Trial {
    let split = |line: &&'_ str| {
        let at = [" -> ", " => ", " !"].iter().find_map(|mark| line.find(mark));
        let (step, twist) = line.split_at(at.unwrap_or(line.len()));
        let step = match step.split_once(": ") {
            Some((client, run)) => format!("{{client: {client}, run: '{run}'}}"),
            None => format!("'{step}'"),
        };
        (step, twist.trim().to_owned())
    };
    let (steps, twists): (Vec<_>, Vec<_>) = lines.iter().map(split).unzip();
    let scenario: Scenario = format!("steps: [{}]", steps.join(", ")).parse().unwrap();
    let plain = Capabilities::plain(Profile::default());
    let server = Capabilities { virtual_clock: true, virtual_timers: true, ..plain };
    let plan = Plan::new(&scenario, &server, Reads::Dense).unwrap();
    let history = played(&plan, &server, &twists);
    Trial { server: Arc::new(server), scenario, plan, history }
}

fn played(plan: &Plan, server: &Capabilities, twists: &[String]) -> History {
    let mut own = Simulation::new(Model::new(server.setup(None, Bugs::empty(), false)));
    let (at, mut events, mut waiting) = (Moment::at(EPOCH_MS), Vec::new(), BTreeMap::new());
    for (index, op) in plan.ops.iter().enumerate() {
        let mut note = |op: usize, what| events.push(Event { op: op as u32, node: 0, at, what });
        let twist = if op.is_step { twists[op.step].as_str() } else { "" };
        note(index, Happening::Invoke);
        if let Some(end) = breakage(twist) {
            note(index, end);
            break;
        }
        let words = own.words(&op.action);
        let answer = match twist.strip_prefix("=> ") {
            Some(other) => {
                let answer = own.clone().step(&op.action, &words, at, None);
                let other = other.split(' ').map(|word| Bytes::from(word.as_bytes())).collect_vec();
                own.step(&op.action, &other, at, None);
                answer
            }
            None => own.step(&op.action, &words, at, None),
        };
        let right = answer.reply.map(|reply| reply.to_reply(Protocol::Resp2));
        let given = twist.strip_prefix("-> ").map(|text| reply(&mut text.split(' '))).or(right);
        if op.may_block() {
            waiting.insert(op.client().unwrap(), index);
            note(index, Happening::Await);
        }
        given.into_iter().for_each(|given| note(index, Happening::Return(given)));
        match twist {
            "!silence" => {
                note(index, Happening::Silence(Duration::from_secs(2)));
                break;
            }
            "!pause" => note(index, Happening::Pause { is_full: true }),
            _ => {}
        }
        for (client, woken) in answer.woken {
            note(waiting[&client], Happening::Return(woken.to_reply(Protocol::Resp2)));
        }
    }
    History { events }
}

fn breakage(twist: &str) -> Option<Happening> {
    Some(match twist {
        "!closes" => Happening::Break(Break::Closed),
        "!hangs" => Happening::Break(Break::Silent(Duration::from_secs(4))),
        "!surplus" => Happening::Push(Reply::NilArray),
        "!exits" => Happening::Exit(Exit { headline: "panic".into(), ..Exit::default() }.into()),
        _ => return None,
    })
}

fn reply<'a>(words: &mut impl Iterator<Item = &'a str>) -> Reply {
    let word = words.next().unwrap();
    match word.split_at(1) {
        ("*", "-1") => Reply::NilArray,
        ("*", count) => Reply::Array((0..count.parse().unwrap()).map(|_| reply(words)).collect()),
        (":", number) => Reply::Int(number.parse().unwrap()),
        ("-", code) => Reply::error([code].into_iter().chain(words).join(" ")),
        _ => Reply::bulk(word),
    }
}
