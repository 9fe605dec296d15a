//! A trial as a JSON file, from which it can be judged again with no server.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use streamcheck_model::{
    Areas, Bug, Line, Moment, NodeLimits, Profile, Protocol, Recovery, Reply, Span,
};

use super::event::{Event, Happening, History};
use super::trial::Trial;
use crate::net::Break;
use crate::plan::{Capabilities, Plan, Reads};
use crate::resp::{Decoder, encode_reply};
use crate::scenario::{Scenario, split};
use crate::server::Exit;
use crate::text::quote;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    server: Server,
    scenario: String,
    reads: Reads,
    #[serde(default, skip_serializing)]
    events: Vec<SavedEvent>,
}

/// What planning and judging need to know of the server.
#[derive(Serialize, Deserialize)]
struct Server {
    profile: String,
    node_limits: Option<(usize, usize)>,
    virtual_clock: bool,
    virtual_timers: bool,
    in_order: bool,
    full_info: bool,
    is_genuine: bool,
    in_process: bool,
    hazards: Vec<String>,
    /// The behaviours that it has beyond its profile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    gains: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct SavedEvent {
    op: u32,
    client: Option<usize>,
    node: u8,
    #[serde(flatten)]
    what: What,
    clock: (i64, i64),
    timer: (i64, i64),
}

/// A reply is its bytes on the wire, quoted as in redis-cli.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum What {
    Invoke { step: String },
    Return { reply: String },
    Await,
    Push { message: String },
    Drop,
    Control,
    Pause { is_full: bool },
    Silence { ms: u64 },
    Break { cause: Break },
    Failure { cause: String },
    Exit(Exit),
}

impl Trial {
    /// The file, with one event on each line.
    pub fn to_json(&self) -> String {
        let scenario =
            Scenario { protocol: Some(self.plan.setting.protocol), ..self.scenario.clone() };
        let file = File {
            version: FORMAT_VERSION,
            server: Server::of(&self.server),
            scenario: scenario.to_yaml(),
            reads: self.plan.reads,
            events: Vec::new(),
        };
        let events = self
            .history
            .events
            .iter()
            .map(|event| serde_json::json!(SavedEvent::of(event, &self.plan)));
        let head = serde_json::json!(file).to_string();
        format!("{},\"events\":[\n{}\n]}}\n", &head[..head.len() - 1], events.format(",\n"))
    }

    pub fn from_json(text: &str) -> Result<Trial, String> {
        let file: File = serde_json::from_str(text)
            .map_err(|error| format!("this is not a saved history: {error}"))?;
        if file.version > FORMAT_VERSION {
            return Err(format!("format version {} needs a newer streamcheck", file.version));
        }
        let server = Arc::new(file.server.understand()?);
        let scenario: Scenario =
            file.scenario.parse().map_err(|mistake| format!("in `scenario`, {mistake}"))?;
        let plan = Plan::new(&scenario, &server, file.reads).map_err(|why| why.to_string())?;
        let mut invoked = 0;
        let events = (1..).zip(file.events).map(|(number, event)| {
            event
                .understand(&plan, &mut invoked)
                .ok_or(format!("event {number} does not fit the scenario"))
        });
        let history = History { events: events.try_collect()? };
        Ok(Trial { server, scenario, plan, history })
    }
}

impl Server {
    fn of(server: &Capabilities) -> Server {
        Server {
            profile: server.profile.line().name().into(),
            node_limits: server.node_limits.map(|limits| (limits.entries, limits.bytes)),
            virtual_clock: server.virtual_clock,
            virtual_timers: server.virtual_timers,
            in_order: server.in_order,
            full_info: server.full_info,
            is_genuine: server.is_genuine,
            in_process: server.in_process,
            gains: server.profile.gains().map(|gain| gain.name().into()).collect(),
            hazards: server.hazards.iter().map(|bug| bug.name().into()).collect(),
        }
    }

    fn understand(self) -> Result<Capabilities, String> {
        let line: Line =
            self.profile.parse().map_err(|_| format!("unknown profile `{}`", self.profile))?;
        let gains = self.gains.iter().filter_map(|name| name.parse().ok());
        Ok(Capabilities {
            areas: Areas::all(),
            protocols: vec![Protocol::Resp2, Protocol::Resp3],
            node_limits: self.node_limits.map(|(entries, bytes)| NodeLimits { entries, bytes }),
            sets_node_limits: true,
            virtual_clock: self.virtual_clock,
            virtual_timers: self.virtual_timers,
            in_order: self.in_order,
            full_info: self.full_info,
            recoveries: Recovery::all().collect(),
            is_genuine: self.is_genuine,
            in_process: self.in_process,
            hazards: self.hazards.iter().filter_map(|name| name.parse::<Bug>().ok()).collect(),
            ..Capabilities::plain(gains.fold(Profile::of(line), Profile::gaining))
        })
    }
}

impl SavedEvent {
    fn of(event: &Event, plan: &Plan) -> SavedEvent {
        let what = match &event.what {
            Happening::Invoke => What::Invoke { step: describe(plan, event.op as usize) },
            Happening::Return(reply) => What::Return { reply: on_wire(reply) },
            Happening::Await => What::Await,
            Happening::Push(message) => What::Push { message: on_wire(message) },
            Happening::Drop => What::Drop,
            Happening::Control => What::Control,
            Happening::Pause { is_full } => What::Pause { is_full: *is_full },
            Happening::Silence(waited) => What::Silence { ms: waited.as_millis() as u64 },
            Happening::Break(cause) => What::Break { cause: cause.clone() },
            Happening::Failure(cause) => What::Failure { cause: cause.clone() },
            Happening::Exit(exit) => What::Exit((**exit).clone()),
        };
        let [clock, timer] = [event.at.clock, event.at.timer].map(|span| (span.low, span.high));
        let client = plan.ops[event.op as usize].client().map(|client| client.0);
        SavedEvent { op: event.op, client, node: event.node, what, clock, timer }
    }

    /// Ops are invoked in the plan's order, and nothing happens to one that has not been.
    fn understand(self, plan: &Plan, invoked: &mut usize) -> Option<Event> {
        let op = self.op as usize;
        let what = match self.what {
            What::Invoke { step } => {
                (op == *invoked && op < plan.ops.len() && step == describe(plan, op))
                    .then(|| *invoked += 1)?;
                Happening::Invoke
            }
            What::Return { reply } => Happening::Return(off_wire(&reply)?),
            What::Await => Happening::Await,
            What::Push { message } => Happening::Push(off_wire(&message)?),
            What::Drop => Happening::Drop,
            What::Control => Happening::Control,
            What::Pause { is_full } => Happening::Pause { is_full },
            What::Silence { ms } => Happening::Silence(Duration::from_millis(ms)),
            What::Break { cause } => Happening::Break(cause),
            What::Failure { cause } => Happening::Failure(cause),
            What::Exit(exit) => Happening::Exit(Box::new(exit)),
        };
        let [clock, timer] = [self.clock, self.timer].map(|(low, high)| Span { low, high });
        let is_time = |span: Span| {
            span.low <= span.high && Span::ANY.contains(span.low) && Span::ANY.contains(span.high)
        };
        let event = Event { op: self.op, node: self.node, at: Moment { clock, timer }, what };
        (op < *invoked && is_time(clock) && is_time(timer)).then_some(event)
    }
}

fn describe(plan: &Plan, op: usize) -> String {
    let op = &plan.ops[op];
    op.send().map_or_else(|| op.act.actor.name().into(), |send| send.run.to_string())
}

fn on_wire(reply: &Reply) -> String {
    let mut bytes = Vec::new();
    encode_reply(&mut bytes, reply);
    quote(&bytes)
}

fn off_wire(text: &str) -> Option<Reply> {
    let words = split(text, false).ok()?;
    Decoder::default().decode(&mut &words.first()?.text()?[..], usize::MAX).ok()?
}
