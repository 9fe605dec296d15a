//! How long the runner waits. Searching is hasty, and whatever it finds is confirmed at leisure.

use std::time::Duration;

use crate::plan::{Capabilities, Plan};

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// For a reply that needs no other client's help.
    pub patience: Duration,
    /// For a blocked reader's reply once it is due.
    pub wake_patience: Duration,
    /// The pause in which a server is to take in a blocking read or a dropped connection.
    pub grace: Duration,
    /// Ops are sent one by one while a reader is blocked, so that a stray reply shows its cause.
    pub watchful: bool,
    /// All ops are sent one by one, so that a crash shows its cause.
    pub stepwise: bool,
}

impl Pace {
    fn new(
        server: &Capabilities,
        patience_ms: u64,
        wake_ms: u64,
        grace_ms: u64,
        watchful: bool,
    ) -> Pace {
        let is_instant = server.in_process && server.virtual_timers;
        // A proxy or a network can reorder what goes over different connections.
        let needs_grace = !server.in_order || (server.is_borrowed && watchful);
        let ms = |ms: u64, applies: bool| Duration::from_millis(if applies { ms } else { 0 });
        Pace {
            patience: ms(patience_ms, !is_instant),
            wake_patience: ms(wake_ms, !is_instant),
            grace: ms(grace_ms, needs_grace),
            watchful,
            stepwise: false,
        }
    }

    pub fn searching(server: &Capabilities) -> Pace {
        let wake_ms = if server.in_order && server.virtual_timers { 100 } else { 300 };
        Pace::new(server, if server.in_order { 1000 } else { 3000 }, wake_ms, 1, false)
    }

    pub fn shrinking(server: &Capabilities) -> Pace {
        let wake_ms = if server.in_order && server.virtual_timers { 8 } else { 50 };
        Pace::new(server, if server.in_order { 250 } else { 1000 }, wake_ms, 3, true)
    }

    pub fn replaying(server: &Capabilities) -> Pace {
        Pace::new(server, 3000, 400, 10, true)
    }

    pub fn confirming(server: &Capabilities) -> Pace {
        Pace::new(server, 4000, 2000, 100, true)
    }

    /// With time for a server to work through all the plans before it answers one op, and with
    /// pauses that add up to no more than a short plan's.
    pub fn allowing_for(self, plans: &[&Plan]) -> Pace {
        const STEPS_AT_FULL_GRACE: u32 = 12;
        let ops: usize = plans.iter().map(|plan| plan.ops.len()).sum();
        let extra =
            Duration::from_micros(if self.patience.is_zero() { 0 } else { 100 }) * ops as u32;
        let longest = plans
            .iter()
            .filter_map(|plan| plan.ops.last())
            .map(|op| op.step as u32)
            .max()
            .unwrap_or(0);
        let grace = (self.grace * STEPS_AT_FULL_GRACE / longest.max(STEPS_AT_FULL_GRACE))
            .max(self.grace.min(Duration::from_millis(1)));
        Pace { patience: self.patience + extra, grace, ..self }
    }
}
