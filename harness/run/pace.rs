//! How long the runner waits. A silence is waited out in full, in the run in which it happens.

use std::time::Duration;

use crate::plan::{Capabilities, Plan};

const PATIENCE: Duration = Duration::from_secs(4);
const PATIENCE_PER_OP: Duration = Duration::from_micros(250);
const WAKE_PATIENCE: Duration = Duration::from_secs(2);
const WATCH: Duration = Duration::from_millis(2);
/// How long a server may take to notice a blocking read or a dropped connection.
const FULL_PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// For a reply that needs no other client's help.
    pub patience: Duration,
    /// For a blocked reader's reply once it is due.
    pub wake_patience: Duration,
    /// The pause in which a server is to take in a blocking read or a dropped connection.
    pub pause: Duration,
    /// That pause is all that a server may take.
    pub is_full_pause: bool,
    /// While a reader is blocked, steps are sent one by one with this pause after each, so that a
    /// stray reply shows its cause.
    pub watch: Option<Duration>,
    /// All ops are sent one by one, so that a crash shows its cause.
    pub stepwise: bool,
}

impl Pace {
    fn new(server: &Capabilities, pause: Duration, watchful: bool) -> Pace {
        let unless = |is_needless: bool, time| if is_needless { Duration::ZERO } else { time };
        let is_instant = server.in_process && server.virtual_timers;
        Pace {
            patience: unless(is_instant, PATIENCE),
            wake_patience: unless(is_instant, WAKE_PATIENCE),
            pause: unless(server.in_process || (server.in_order && pause < FULL_PAUSE), pause),
            is_full_pause: server.in_process || pause >= FULL_PAUSE,
            watch: watchful.then(|| unless(server.in_order, WATCH)),
            stepwise: false,
        }
    }

    pub fn searching(server: &Capabilities) -> Pace {
        Pace::new(server, Duration::from_millis(1), false)
    }

    pub fn watching(server: &Capabilities) -> Pace {
        Pace::new(server, WATCH, true)
    }

    /// A server has no excuse for dealing with connections out of turn.
    pub fn leisurely(server: &Capabilities) -> Pace {
        Pace::new(server, FULL_PAUSE, true)
    }

    /// For the shrinker's candidates where the fault is a silence. What this shows is only a hint.
    pub fn hasty(server: &Capabilities) -> Pace {
        let (own, is_quick) = (Pace::watching(server), server.in_order && server.virtual_timers);
        Pace {
            patience: own.patience.min(Duration::from_millis(if is_quick { 150 } else { 500 })),
            wake_patience: own.wake_patience.min(Duration::from_millis(if is_quick {
                8
            } else {
                40
            })),
            ..own
        }
    }

    /// Whether a silence of this length is all that a server may take.
    pub fn is_full_wait(server: &Capabilities, waited: Duration) -> bool {
        waited >= Pace::searching(server).wake_patience
    }

    /// With time for a server to work through all the plans before it answers one op.
    pub fn allowing_for(self, plans: &[&Plan]) -> Pace {
        let ops: usize = plans.iter().map(|plan| plan.ops.len()).sum();
        let extra =
            if self.patience.is_zero() { Duration::ZERO } else { PATIENCE_PER_OP * ops as u32 };
        Pace { patience: self.patience + extra, ..self }
    }
}
