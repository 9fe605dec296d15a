//! The steps that concern the whole server: moves of the clock, and recoveries.

use std::time::Duration;

use itertools::Itertools;
use streamcheck_model::{ClientId, Recovery, Situation};

use super::{Planner, Unrunnable};
use crate::plan::capabilities::EPOCH_MS;
use crate::plan::op::{Action, Barrier, SWEEP_LAG};
use crate::scenario::Step;

/// The longest that `advance` sleeps where no virtual clock stands in for it.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);

impl Planner<'_> {
    /// While the client is blocked, lets its timeout pass, as a real client would.
    pub(super) fn wait_out(
        &mut self,
        client: ClientId,
        step: usize,
        if_endless: impl Fn() -> String,
    ) -> Result<(), Unrunnable> {
        const FOREVER_MS: i64 = 1 << 40;
        while self.model().blocked().contains(&client) {
            if self.time_left(client).is_none_or(|ms| ms >= FOREVER_MS) {
                return Err(Unrunnable::Senseless(step, if_endless()));
            }
            self.time_out(client)?;
        }
        Ok(())
    }

    /// Lets the timeout of the client's present read pass.
    pub(super) fn time_out(&mut self, client: ClientId) -> Result<(), Unrunnable> {
        self.advance(self.time_left(client).unwrap_or_default() + 1, false)
    }

    fn time_left(&self, client: ClientId) -> Option<i64> {
        Some(self.model().deadline(client)?.high - self.now_ms)
    }

    /// A client that has commands behind a read which is soon to time out.
    pub(super) fn about_to_resume(&self) -> Option<ClientId> {
        let is_soon = |ms: i64| ms < LONGEST_SLEEP.as_millis() as i64;
        self.backlogs.keys().copied().find(|&client| self.time_left(client).is_some_and(is_soon))
    }

    pub(super) fn advance(&mut self, ms: i64, is_step: bool) -> Result<(), Unrunnable> {
        let server = self.server;
        let has_timeouts =
            self.model().blocked().any(|client| self.model().deadline(client).is_some());
        let is_real = !server.virtual_clock || (has_timeouts && !server.virtual_timers);
        let real_time =
            u64::try_from(ms).ok().map(Duration::from_millis).filter(|&time| time <= LONGEST_SLEEP);
        let mut sleep =
            if is_real { real_time } else { Some(Duration::ZERO) }.ok_or_else(|| {
                let what = if server.virtual_clock { "BLOCK timeouts do" } else { "clock does" };
                let step = Step::Advance(ms);
                Unrunnable::Unavailable(format!(
                    "it needs `{step}`, and this server's {what} not follow a virtual clock"
                ))
            })?;

        self.now_ms += ms;
        if self.now_ms < 0 {
            return Err(self.senseless("the clock would go back past 1970"));
        }
        let answer = self.simulate(&Action::Advance { ms, sleep }, &[])?;
        if answer.situations.contains(Situation::Expired) && !server.in_process {
            sleep += SWEEP_LAG;
        }
        if server.virtual_clock {
            self.timeline.push(Barrier::Advance(self.now_ms, sleep));
        }
        self.add(Action::Advance { ms, sleep }, is_step, answer);
        self.resume()
    }

    pub(super) fn recover(&mut self, kind: Recovery) -> Result<(), Unrunnable> {
        if !self.server.recoveries.contains(kind) {
            let needs = if kind == Recovery::Dump {
                "DUMP and RESTORE of streams"
            } else {
                "a spawned Redis or Valkey"
            };
            return Err(Unrunnable::Unavailable(format!(
                "`{}` needs {needs}",
                Step::Recover(kind)
            )));
        }
        if self.plan.setting.events {
            return Err(self.senseless("a recovery would drop the subscriber that `events` needs"));
        }
        let answer = self.simulate(&Action::Recover(kind), &[])?;
        self.timeline.push(Barrier::Recover(
            kind,
            if self.server.virtual_clock { self.now_ms } else { EPOCH_MS },
        ));
        self.add(Action::Recover(kind), true, answer);
        Ok(())
    }
}
