//! What a server allows, which decides what can be asked of it and how exactly it is judged.

use enumset::EnumSet;
use streamcheck_model::{Areas, Bugs, Command, NodeLimits, Profile, Protocol, Recovery, Setup};
use streamcheck_model::{Situation, Situations};

/// Where every scenario starts on a virtual clock: 18 May 2033. It lies ahead of the real time,
/// so that a server's timed waits sleep and do not spin.
pub const EPOCH_MS: i64 = 2_000_000_000_000;

/// The times that a real clock can show, and so the IDs that `*` can give on one.
pub const TIME_OF_DAY_MS: std::ops::Range<u64> = 1_000_000_000_000..4_000_000_000_000;

#[derive(Clone, Debug)]
pub struct Capabilities {
    pub profile: Profile,
    pub protocols: Vec<Protocol>,
    /// Known only for servers that pack entries as Redis does.
    pub node_limits: Option<NodeLimits>,
    pub sets_node_limits: bool,
    /// Timestamps follow the virtual clock.
    pub virtual_clock: bool,
    /// BLOCK timeouts do too.
    pub virtual_timers: bool,
    /// Commands run one at a time, so a reply shows that all sent before it has been dealt with.
    /// Otherwise the order in which readers blocked is unknown, and pauses stand in for proof.
    pub in_order: bool,
    /// XINFO STREAM FULL shows the whole state.
    pub full_info: bool,
    pub recoveries: EnumSet<Recovery>,
    /// What it has around its streams, and may be asked for.
    pub areas: Areas,
    /// It is a build of Redis or Valkey.
    pub is_genuine: bool,
    /// The server is a value in this process, and does at once whatever it is going to do.
    pub in_process: bool,
    /// The server is someone else's, and must not be put at risk.
    pub is_borrowed: bool,
    /// The bugs that can crash this server or spoil its snapshots.
    pub hazards: Bugs,
    /// How many connections the scenarios of one job may hold at once.
    pub most_connections: usize,
}

impl Capabilities {
    /// A server of which nothing is known but its profile.
    pub fn plain(profile: Profile) -> Capabilities {
        Capabilities {
            profile,
            protocols: vec![Protocol::Resp2],
            node_limits: None,
            sets_node_limits: false,
            virtual_clock: false,
            virtual_timers: false,
            in_order: false,
            full_info: false,
            recoveries: EnumSet::empty(),
            areas: Areas::empty(),
            is_genuine: false,
            in_process: false,
            is_borrowed: false,
            most_connections: usize::MAX,
            hazards: profile.bugs().iter().filter(|bug| bug.is_fatal()).collect(),
        }
    }

    /// Whether a command that met these situations may have trimmed by an amount that neither its
    /// reply nor the model can tell.
    pub fn hides_trim(&self, command: Command, met: Situations) -> bool {
        command == Command::Xadd
            && self.node_limits.is_none()
            && !met.is_disjoint(Situation::Approximate | Situation::Acked)
    }

    /// The model for a scenario on this server.
    pub fn setup(&self, node_limits: Option<NodeLimits>, bugs: Bugs, keeps_log: bool) -> Setup {
        Setup {
            profile: self.profile,
            bugs,
            node_limits: node_limits.or(self.node_limits),
            keeps_log,
        }
    }
}
