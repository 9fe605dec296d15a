//! What a batch and a case are made of. Each case draws its own mix, with some moves switched off
//! and some frequent, so that states come about which an even mix would keep undoing.

use streamcheck_model::{Area, Behaviour, Bytes, NodeLimits, Protocol, Recovery, word};

use super::dice::Dice;
use super::{Disruption, Generator};
use crate::plan::EPOCH_MS;

/// So many consecutive cases share a theme, and can therefore run side by side.
pub const BATCH: u64 = 64;

const HUGE: usize = usize::MAX >> 24;
const DAY_MS: i64 = 86_400_000;

/// What affects a whole server, and so is drawn once for a batch.
pub struct Theme {
    pub protocol: Protocol,
    pub node_limits: Option<NodeLimits>,
    /// The points that every case of the batch comes to, with the time on the clock there.
    pub barriers: Vec<(Option<Recovery>, i64)>,
    /// Its cases take keys that have a time to live through its recoveries.
    pub recovers_lifetimes: bool,
}

impl Theme {
    pub fn draw(generator: &Generator, batch: u64) -> Theme {
        let (mut dice, server) = (Dice::new(generator.seed, !batch), generator.server);
        let limits = NodeLimits {
            entries: dice.pick(&[1, 2, 2, 2, 3, 3, 3, 4, 7, 100, 0, HUGE]),
            bytes: if dice.percent(35) {
                dice.between(24, 260)
            } else {
                dice.pick(&[4096, 4096, 4096, 0, 0, HUGE])
            },
        };
        let node_limits = (dice.percent(70) && server.sets_node_limits).then_some(limits);
        let has_clock = generator.moves_clock();
        let kinds = Vec::from_iter(server.recoveries);
        let mut barriers = Vec::new();
        if generator.disruptions.contains(Disruption::Recover)
            && !kinds.is_empty()
            && dice.one_in(6)
        {
            let days = if has_clock && dice.percent(50) { 30 } else { 0 };
            for leg in 1..=dice.pick(&[1, 1, 1, 2]) {
                barriers.push((Some(dice.pick(&kinds)), EPOCH_MS + leg * days * DAY_MS));
            }
        } else if has_clock && server.profile.has(Behaviour::Idempotency) && dice.one_in(500) {
            // Rare, because the server takes seconds of real time to let the records expire.
            barriers.push((None, EPOCH_MS + dice.pick(&[30_000, 2 * DAY_MS])));
        }
        Theme {
            recovers_lifetimes: !barriers.is_empty()
                && server.areas.contains(Area::Expiry)
                && dice.one_in(10),
            protocol: server.protocols[batch as usize % server.protocols.len()],
            node_limits,
            barriers,
        }
    }
}

impl Generator<'_> {
    pub(super) fn moves_clock(&self) -> bool {
        self.disruptions.contains(Disruption::Clock) && self.server.virtual_clock
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Move {
    Add,
    Burst,
    Len,
    Range,
    Delete,
    Trim,
    SetLastId,
    Read,
    CreateGroup,
    SetCursor,
    DestroyGroup,
    CreateConsumer,
    DeleteConsumer,
    ReadNew,
    ReadHistory,
    Ack,
    Pending,
    Claim,
    Autoclaim,
    Info,
    Key,
    DeleteWithPolicy,
    Nack,
    Idempotency,
    Transaction,
    Crash,
    Block,
    Advance,
    /// Something from the case's area.
    Surround,
}

pub struct Mix {
    pub moves: Vec<(usize, Move)>,
    pub steps: usize,
    pub keys: Vec<Bytes>,
    pub groups: Vec<Bytes>,
    pub consumers: Vec<Bytes>,
    /// In percent: how often an argument is unusual, a command is damaged, an optional part is
    /// given, an ID is left to the server, and a step uses another connection.
    pub oddity: usize,
    pub garbling: usize,
    pub options: usize,
    pub auto_ids: usize,
    pub other_clients: usize,
    pub lower_case: bool,
    pub rich_values: bool,
    pub uses_idempotency: bool,
    pub may_block: bool,
    pub area: Option<Area>,
    pub awaits_expiry: bool,
}

const ODD_NAMES: [&[u8]; 12] = [
    b"",
    b"A",
    b"10",
    b"9",
    b"aa",
    b"a b",
    b"\0",
    b"a\0b",
    b"\xff\xfe",
    b"\r\n",
    b"caf\xc3\xa9",
    b"a-name-that-is-longer-than-the-small-buffers-that-servers-keep-for-names",
];

/// Of a thousand cases, so many are about each area. Those that cost Redis most have fewest.
const SHARES: [(usize, Area); 10] = [
    (20, Area::Watch),
    (20, Area::Expiry),
    (15, Area::Pipelines),
    (20, Area::Scripts),
    (12, Area::Events),
    (2, Area::Flush),
    (4, Area::Databases),
    (3, Area::Unblock),
    (3, Area::Kill),
    (1, Area::Reset),
];

/// What the case with this number tries around its streams. Most try nothing.
pub fn draw_area(
    dice: &mut Dice,
    generator: &Generator,
    theme: &Theme,
    number: u64,
) -> Option<Area> {
    const ONE_CASE_IN: u64 = 6;
    let server = generator.server;
    let area = if theme.recovers_lifetimes {
        return Some(Area::Expiry);
    } else if server.in_order {
        let shares = SHARES.map(|(share, area)| (share, Some(area)));
        let rest = 1000 - shares.iter().map(|own| own.0).sum::<usize>();
        dice.weighted(&[&shares[..], &[(rest, None)]].concat())?
    } else if number % ONE_CASE_IN == ONE_CASE_IN - 1 {
        // Such a server may get only some hundreds of cases, so the areas take turns.
        let turn = (number / ONE_CASE_IN) as usize % server.areas.len().max(1);
        server.areas.iter().nth(turn)?
    } else {
        return None;
    };
    // These would need a restart of their own, or lose their subscriber in one.
    let is_apart = matches!(area, Area::Expiry | Area::Events) || area.reaches_all_keys();
    (server.areas.contains(area) && (theme.barriers.is_empty() || !is_apart)).then_some(area)
}

impl Mix {
    pub fn draw(dice: &mut Dice, generator: &Generator, theme: &Theme, area: Option<Area>) -> Mix {
        use Move::*;
        let has = |behaviour| usize::from(generator.server.profile.has(behaviour));
        let percent_blocking = match area {
            None | Some(Area::Watch | Area::Events) => 20,
            Some(Area::Expiry | Area::Scripts | Area::Databases) => 60,
            Some(_) => 95,
        };
        let mut disrupts = |kind, percent| {
            usize::from(generator.disruptions.contains(kind) && dice.percent(percent))
        };
        let (crashes, blocks) =
            (disrupts(Disruption::Crash, 12), disrupts(Disruption::Block, percent_blocking));
        let wants_clock = disrupts(Disruption::Clock, 25) == 1 && generator.moves_clock();
        let (advances, uses_idempotency) = match theme.barriers.first() {
            Some((None, _)) => (false, true),
            _ if theme.recovers_lifetimes => (false, false),
            Some((_, at)) if *at != EPOCH_MS => (wants_clock, false),
            barrier => (wants_clock && barrier.is_none(), !wants_clock && dice.percent(30)),
        };
        let uses_idempotency = uses_idempotency && has(Behaviour::Idempotency) == 1;
        let mut moves = vec![(60, Add), (10, CreateGroup), (40, ReadNew)];
        let optional = [
            (2, Len),
            (10, Range),
            (16, Delete),
            (12, Trim),
            (6, SetLastId),
            (8, Read),
            (10, SetCursor),
            (2, DestroyGroup),
            (3, CreateConsumer),
            (4, DeleteConsumer),
            (12, ReadHistory),
            (12, Ack),
            (12, Pending),
            (22, Claim),
            (16, Autoclaim),
            (10, Info),
            (5, Key),
            (14 * has(Behaviour::PolicyDeletes), DeleteWithPolicy),
            (12 * has(Behaviour::Nack), Nack),
            (10 * usize::from(uses_idempotency), Idempotency),
        ];
        moves.extend(
            optional
                .map(|(weight, kind)| (weight * dice.weighted(&[(3, 0), (6, 1), (1, 4)]), kind)),
        );
        moves.extend([
            (4 * usize::from(dice.percent(8)), Burst),
            (8 * usize::from(dice.percent(5 + 35 * blocks)), Transaction),
            (10 * crashes, Crash),
            (if area.is_some() { 15 } else { 45 } * blocks, Block),
            (80 * usize::from(area.is_some_and(|area| area != Area::Events)), Surround),
            (25 * usize::from(advances), Advance),
        ]);
        moves.retain(|(weight, _)| *weight > 0);

        // A fault in reading odd words would end the case before it got to its area.
        let is_plain = area.is_some() && dice.percent(75);
        let has_odd_names = !is_plain && dice.percent(8);
        let mut names = |plain: [&'static str; 3], counts: &[usize]| {
            let mut names = plain.map(word)[..dice.pick(counts)].to_vec();
            if has_odd_names && dice.percent(60) {
                names
                    .extend([dice.pick(&ODD_NAMES), dice.pick(&ODD_NAMES)].map(Bytes::from_static));
            }
            names
        };
        Mix {
            keys: names(["s", "t", "u"], &[1, 1, 1, 2, 2, 3]),
            groups: names(["g", "h", "i"], &[1, 1, 2, 2, 3]),
            consumers: names(["a", "b", "c"], &[1, 2, 2, 3]),
            moves,
            // Each of these moves takes several steps, and each step several round trips.
            steps: dice.between(12, if area.is_some() { 30 } else { 80 }),
            oddity: if is_plain { 1 } else { dice.pick(&[2, 6, 6, 20]) },
            garbling: if is_plain { 0 } else { dice.pick(&[0, 0, 3, 3, 20]) },
            options: dice.pick(&[10, 25, 25, 50]),
            auto_ids: if uses_idempotency { 80 } else { dice.pick(&[0, 0, 0, 0, 10, 70]) },
            other_clients: dice.pick(&[0, 0, 0, 0, 0, 15]),
            lower_case: dice.percent(5),
            rich_values: dice.percent(30),
            uses_idempotency,
            may_block: blocks == 1,
            area,
            // Redis takes a tenth of a second, in which it would run hundreds of cases. A server
            // that is shared may take any time.
            awaits_expiry: area == Some(Area::Expiry)
                && !generator.server.is_borrowed
                && (!generator.server.is_genuine || dice.one_in(40)),
        }
    }
}
