//! Running a program many times over, each try on keys of its own.
//!
//! The tries go through their stages together, so that set-up and reading back cost one round trip
//! for them all. In a race the clients start in any order and a little apart, on connections that
//! are new for each heat, since servers pin connections to threads.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;
use streamcheck_model::{ClientId, Moment};

use super::program::{Program, Stage, lanes};
use crate::generate::dice::Dice;
use crate::history::{Event, Happening, History};
use crate::net::{Break, Connection, wait_for_any};
use crate::plan::Action;
use crate::run::{Halt, Halted, Pace, Stop, accept, encode, unsolicited};
use crate::scenario::Bindings;
use crate::server::Server;

const MOST_REPLY_BYTES: usize = 64 << 20;
/// How long a blocked client with more to send is waited for, beyond its timeout.
const GRACE: Duration = Duration::from_millis(5);
/// A longer timeout is not waited out.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(1);
const USUAL_CONNECTIONS: usize = 5;
const GLANCE: Duration = Duration::from_millis(20);

/// A try, and an op of it.
type Turn = (usize, usize);

struct Try {
    prefix: Vec<u8>,
    bindings: Bindings,
    history: History,
    /// The clients that were left blocked with more to send.
    stuck: Vec<ClientId>,
}

/// A connection at work.
struct Line {
    connection: Connection,
    unsent: VecDeque<Turn>,
    unanswered: VecDeque<Turn>,
    /// The latest turn that it was given.
    last: Turn,
    /// It sends all that it can in one write, and not one command after each reply.
    bursts: bool,
    since: Instant,
}

pub struct Heat<'a> {
    server: &'a mut Server,
    program: &'a Program,
    pace: Pace,
    stop: &'a AtomicBool,
    dice: &'a mut Dice,
    tries: Vec<Try>,
    spare: Vec<Connection>,
    /// The lines that are blocked, or inside a transaction.
    held: Vec<Line>,
    /// The latest turn that was attended to, which gets the blame if a connection breaks.
    latest: Turn,
    is_broken: bool,
}

impl<'a> Heat<'a> {
    pub fn new(
        server: &'a mut Server,
        program: &'a Program,
        pace: Pace,
        stop: &'a AtomicBool,
        dice: &'a mut Dice,
    ) -> Heat<'a> {
        let (tries, spare, held) = Default::default();
        Heat {
            server,
            program,
            pace,
            stop,
            dice,
            tries,
            spare,
            held,
            latest: (0, 0),
            is_broken: false,
        }
    }

    /// Runs one try for each list of stages.
    pub fn run(&mut self, schedules: &[&[Stage]]) -> Halted<()> {
        for _ in schedules {
            let history = History { events: Vec::with_capacity(2 * self.program.ops.len()) };
            let prefix = self.server.fresh_prefix(&self.program.keys);
            self.tries.push(Try {
                prefix,
                history,
                bindings: Bindings::default(),
                stuck: Vec::new(),
            });
        }
        let outcome = self.run_stages(schedules);
        self.account_for(outcome)
    }

    /// The history of a try, unless it was cut short when another broke a connection.
    pub fn history(&self, index: usize) -> Option<&History> {
        Some(&self.tries[index].history).filter(|history| !self.is_broken || history.is_broken())
    }

    pub fn into_histories(self) -> Vec<Option<History>> {
        let histories = self.tries.into_iter().map(|one| Some(one.history));
        histories.map(|history| history.filter(|own| !self.is_broken || own.is_broken())).collect()
    }

    /// Waits for the blocked readers of these tries, until one is answered or the time has come.
    /// Tells whether one was.
    pub fn await_readers(&mut self, tries: &[usize], until: Instant) -> Halted<bool> {
        let is_awaited = |line: &&Line| line.unanswered.iter().any(|turn| tries.contains(&turn.0));
        let before = self.held.iter().filter(is_awaited).count();
        loop {
            // The time is taken first, so that a reply which came within it is not missed.
            let left = until.checked_duration_since(Instant::now());
            let outcome = self.collect_held();
            self.account_for(outcome)?;
            let has_news = self.held.iter().filter(is_awaited).count() < before;
            let (Some(left), false) = (left, has_news || self.is_broken) else {
                return Ok(has_news);
            };
            wait_for_any(self.held.iter().map(|line| &line.connection), left.min(GLANCE));
        }
    }

    fn account_for(&mut self, outcome: Result<(), Stop>) -> Halted<()> {
        match outcome {
            _ if self.stop.load(Ordering::Relaxed) => return Err(Halt::Interrupted),
            Ok(()) => {}
            Err(Stop::Halt(halt)) => return Err(halt),
            Err(Stop::Fault(fault)) => {
                self.note(self.latest, self.server.now(), fault);
                self.is_broken = true;
            }
        }
        Ok(())
    }

    fn run_stages(&mut self, schedules: &[&[Stage]]) -> Result<(), Stop> {
        let ops = &self.program.ops;
        // Opened together, they cost one round trip.
        let wanted = self
            .program
            .private
            .len()
            .min(self.server.capabilities.most_connections)
            .min(USUAL_CONNECTIONS);
        self.server.reserve(self.program.protocol(), wanted).map_err(|_| Break::Closed)?;
        for depth in 0..schedules.iter().map(|stages| stages.len()).max().unwrap_or(0) {
            let stages = (0..)
                .zip(schedules)
                .filter_map(|(index, own)| Some((index, own.get(depth)?.clone())))
                .collect_vec();
            match lanes(&ops[stages[0].1.clone()]).count() {
                racers @ 2.. => self.race(&stages, racers)?,
                _ => {
                    self.play(&stages, false)?;
                    if stages
                        .iter()
                        .any(|(_, stage)| ops[stage.clone()].iter().any(|op| op.is_open_ended()))
                    {
                        std::thread::sleep(self.pace.pause);
                    }
                }
            }
            self.collect_held()?;
        }
        for connection in &mut self.spare {
            connection
                .poll(MOST_REPLY_BYTES)?
                .map_or(Ok(()), |surplus| Err(unsolicited(surplus)))?;
        }
        Ok(())
    }

    /// Races the tries singly, and in convoys: each client then goes through the keys of several
    /// tries in one write, and overtakes the others somewhere along the way.
    fn race(&mut self, mut stages: &[(usize, Stage)], racers: usize) -> Result<(), Stop> {
        let is_shareable = self.program.ops[stages[0].1.clone()]
            .iter()
            .all(|op| !self.program.private[op.client.0]);
        while !stages.is_empty() {
            if self.spare.len() < racers {
                self.collect_held()?;
            }
            let room = self.server.capabilities.most_connections.saturating_sub(self.held.len());
            while self.spare.len() < (racers + 1).min(room) {
                let connection = self.open()?;
                self.spare.push(connection);
            }
            let abreast =
                if is_shareable { self.dice.weighted(&[(16, 1), (1, 4), (1, 16)]) } else { 1 };
            let (now, later) = stages.split_at(abreast.min(stages.len()));
            self.play(now, true)?;
            stages = later;
        }
        Ok(())
    }

    fn open(&mut self) -> Result<Connection, Stop> {
        let mut connection =
            self.server.connection(self.program.protocol()).map_err(|_| Break::Closed)?;
        connection.set_apart();
        Ok(connection)
    }

    /// Carries out one stage of each of these tries.
    fn play(&mut self, stages: &[(usize, Stage)], is_race: bool) -> Result<(), Stop> {
        let mut lines = self.lines_for(stages)?;
        if is_race {
            self.dice.shuffle(&mut lines);
        }
        let timeout =
            lines.iter().filter_map(|line| self.short_timeout(*line.unsent.front()?)).min();
        for (index, line) in lines.iter_mut().enumerate() {
            line.bursts = !is_race || stages.len() > 1 || self.dice.percent(70);
            if is_race && index > 0 {
                self.stagger(timeout);
            }
            self.send(line);
        }
        while !lines.is_empty() {
            if self.stop.load(Ordering::Relaxed) {
                return Err(Stop::Halt(Halt::Interrupted));
            }
            let time_left = lines.iter().filter_map(|line| self.time_left(line)).min();
            if let Some(left) = time_left {
                wait_for_any(lines.iter().map(|line| &line.connection), left.min(GLANCE));
            }
            for mut line in std::mem::take(&mut lines) {
                let was_due = self.time_left(&line).is_none();
                let has_moved = self.receive(&mut line)?;
                self.send(&mut line);
                if line.unanswered.is_empty() || (was_due && !has_moved) {
                    self.retire(line)?;
                } else {
                    lines.push(line);
                }
            }
        }
        Ok(())
    }

    fn lines_for(&mut self, stages: &[(usize, Stage)]) -> Result<Vec<Line>, Stop> {
        let (program, mut lines) = (self.program, Vec::<Line>::new());
        let owner = |(index, op): Turn| {
            let client = program.ops[op].client;
            (client, program.private[client.0].then_some(index))
        };
        for turn in stages.iter().flat_map(|(index, stage)| stage.clone().map(|op| (*index, op))) {
            self.latest = turn;
            let is_own = |line: &Line| owner(line.last) == owner(turn);
            if let Action::Crash(_) = program.ops[turn.1].action {
                let held = self.held.iter().position(is_own).map(|at| self.held.swap_remove(at));
                held.into_iter().for_each(|line| self.hang_up(line));
            } else if self.tries[turn.0].stuck.contains(&owner(turn).0) {
                continue;
            } else if let Some(line) = lines.iter_mut().rfind(|line| is_own(line)) {
                line.unsent.push_back(turn);
                line.last = turn;
            } else {
                let line = match self.held.iter().position(is_own) {
                    Some(at) => self.held.swap_remove(at),
                    None => self.new_line(turn)?,
                };
                lines.push(Line {
                    unsent: [turn].into(),
                    last: turn,
                    since: Instant::now(),
                    ..line
                });
            }
        }
        Ok(lines)
    }

    fn new_line(&mut self, last: Turn) -> Result<Line, Stop> {
        let connection = match self.spare.len() {
            0 => self.open()?,
            count => self.spare.swap_remove(self.dice.below(count)),
        };
        let (unsent, unanswered) = Default::default();
        Ok(Line { connection, unsent, unanswered, last, bursts: true, since: Instant::now() })
    }

    /// Lets a client start later than the one before: by next to nothing, by about as long as a
    /// command takes, or by the timeout that another is waiting out.
    fn stagger(&mut self, timeout: Option<Duration>) {
        let started = Instant::now();
        let mut offset = Duration::from_nanos(if self.dice.percent(40) {
            0
        } else {
            250 * self.dice.magnitude(9)
        });
        if let Some(timeout) = timeout
            && self.dice.percent(70)
        {
            offset += timeout;
        }
        // Sleeping is far too coarse for the last of it.
        std::thread::sleep(offset.saturating_sub(Duration::from_micros(200)));
        while started.elapsed() < offset {
            std::hint::spin_loop();
        }
    }

    fn short_timeout(&self, (_, op): Turn) -> Option<Duration> {
        let is_real = !self.server.capabilities.virtual_timers;
        self.program.ops[op].timeout.filter(|&timeout| is_real && timeout <= LONGEST_TIMEOUT)
    }

    /// How much longer the line is waited for, if at all.
    fn time_left(&self, line: &Line) -> Option<Duration> {
        let &turn = line.unanswered.front()?;
        let (send, timeout) = (self.program.ops[turn.1].send()?, self.short_timeout(turn));
        let allowed = match () {
            () if send.run.unread => return None,
            () if !send.may_block => self.pace.patience,
            () if line.unsent.is_empty() => timeout? + GRACE,
            () => timeout.unwrap_or_default() + GRACE,
        };
        allowed.checked_sub(line.since.elapsed())
    }

    /// Once all is answered, sends the next command and those that can go with it. A read that may
    /// block travels alone: what a server does with a pipeline around one is no matter of racing.
    fn send(&mut self, line: &mut Line) {
        if !line.unanswered.is_empty() || line.unsent.is_empty() {
            return;
        }
        let (at, mut binder) = (self.server.now(), None);
        while let Some(&turn) = line.unsent.front()
            && let Some(send) = self.program.ops[turn.1].send()
        {
            let lacks_name =
                binder == Some(turn.0) && send.run.words.iter().any(|word| word.text().is_none());
            if !line.unanswered.is_empty()
                && (!line.bursts || lacks_name || send.may_block || send.run.unread)
            {
                break;
            }
            let Try { prefix, bindings, .. } = &self.tries[turn.0];
            encode(send, prefix, bindings, &mut line.connection.out);
            self.note(turn, at, Happening::Invoke);
            line.unanswered.extend(line.unsent.pop_front());
            binder = send.run.bind.as_ref().map(|_| turn.0).or(binder);
            if send.may_block {
                break;
            }
        }
        line.connection.flush();
        line.since = Instant::now();
    }

    /// Takes the replies that have arrived, and tells whether there were any.
    fn receive(&mut self, line: &mut Line) -> Result<bool, Stop> {
        let before = line.unanswered.len();
        while let Some(&turn) = line.unanswered.front()
            && let Some(send) = self.program.ops[turn.1].send().filter(|send| !send.run.unread)
        {
            self.latest = turn;
            let Some(reply) = line.connection.poll(MOST_REPLY_BYTES)? else { break };
            let Try { prefix, bindings, .. } = &mut self.tries[turn.0];
            let reply = accept(send, prefix, bindings, reply)?;
            self.note(turn, self.server.now(), Happening::Return(reply));
            line.unanswered.pop_front();
            line.since = Instant::now();
        }
        Ok(line.unanswered.len() < before)
    }

    /// Puts away a line that is waited for no longer.
    fn retire(&mut self, mut line: Line) -> Result<(), Stop> {
        let ops = &self.program.ops;
        match line.unanswered.front().and_then(|turn| ops[turn.1].send()) {
            Some(send) if send.run.unread => self.hang_up(line),
            Some(send) if send.may_block => {
                if !std::mem::take(&mut line.unsent).is_empty() {
                    self.tries[line.last.0].stuck.push(send.client);
                }
                self.held.push(line);
            }
            Some(_) => return Err(Break::Silent(self.pace.patience).into()),
            None if !line.connection.is_idle() => {
                return Err(line
                    .connection
                    .poll(MOST_REPLY_BYTES)?
                    .map_or(Break::OutOfStep.into(), unsolicited));
            }
            None if ops[line.last.1].is_in_transaction() => self.held.push(line),
            None => self.spare.push(line.connection),
        }
        Ok(())
    }

    fn hang_up(&mut self, line: Line) {
        line.unanswered
            .iter()
            .for_each(|&turn| self.note(turn, self.server.now(), Happening::Drop));
    }

    fn collect_held(&mut self) -> Result<(), Stop> {
        for mut line in std::mem::take(&mut self.held) {
            self.receive(&mut line)?;
            self.retire(line)?;
        }
        Ok(())
    }

    fn note(&mut self, (index, op): Turn, at: Moment, what: Happening) {
        self.tries[index].history.events.push(Event { op: op as u32, node: 0, at, what });
    }
}
