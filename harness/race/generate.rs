//! Generating a race: a short set-up, then a few clients that all work on the same key and group.

use itertools::Itertools;
use streamcheck_model::{Bytes, Command};

use super::judge::from_present_ends;
use super::program::Program;
use super::rehearsal::Rehearsal;
use crate::generate::case::Case;
use crate::generate::mix::Move;
use crate::generate::{Disruption, Generator};
use crate::plan::Reads;
use crate::scenario::{MAIN, Name, Race, Run, Step, Word};

/// What a racer may do, with its weight. Commands that consumers and producers send all day are the likeliest.
const HABITS: [(usize, Move); 25] = {
    use Move::*;
    [
        (22, Add),
        (14, ReadNew),
        (9, Ack),
        (9, Claim),
        (6, Autoclaim),
        (10, Block),
        (9, Info),
        (6, Delete),
        (6, Trim),
        (4, Pending),
        (3, Range),
        (2, Read),
        (1, Len),
        (4, ReadHistory),
        (3, SetCursor),
        (2, CreateGroup),
        (2, DestroyGroup),
        (2, CreateConsumer),
        (3, DeleteConsumer),
        (1, SetLastId),
        (3, Key),
        (3, DeleteWithPolicy),
        (2, Nack),
        (4, Transaction),
        (4, Crash),
    ]
};

/// The race with this number, unless some order of it leads where the generator is not to go.
pub fn generate(generator: &Generator, number: u64) -> Option<Program> {
    let mut case = Case::new(generator, number);
    let mix = &mut case.mix;
    (mix.garbling, mix.lower_case, mix.rich_values, mix.auto_ids, mix.oddity) =
        (0, false, false, 0, 2);
    mix.consumers = ["a", "b", "c"].map(streamcheck_model::word).into();
    mix.keys.truncate(1);
    mix.groups.truncate(1);
    set_up(&mut case);
    let mut scenario = case.scenario.clone();
    case.mix.auto_ids = case.dice.pick(&[0, 50, 100, 100]);
    scenario.steps.push(Step::Race(racers(&mut case)?));
    let program = Program::new(&scenario, generator.server).ok()?;
    let Rehearsal { forecast, writers, hinges_on_order, .. } = &program.rehearsal;
    // A write can tear even a read that it should make no difference to, but that is less likely.
    let bites =
        writers.len() > 1 || (writers.len() == 1 && (*hinges_on_order || case.dice.one_in(5)));
    (bites && case.allows(forecast)).then_some(program)
}

fn set_up(case: &mut Case) {
    if case.dice.one_in(25) {
        return;
    }
    let adds = case.dice.pick(&[0, 1, 1, 2, 3, 4, 8]);
    for _ in 0..adds {
        let words = case.plain_add();
        case.send(MAIN, words);
    }
    let has_group = case.dice.percent(90);
    if has_group {
        let words = [case.on_group("CREATE"), vec!["0".into(), "MKSTREAM".into()]].concat();
        case.send(MAIN, words);
    }
    let mut moves = Vec::from_iter((has_group && case.dice.percent(70)).then_some(Move::ReadNew));
    for _ in 0..case.dice.pick(&[0, 0, 0, 1, 3]) {
        moves.push(case.dice.pick(&[
            Move::Add,
            Move::Add,
            Move::ReadNew,
            Move::Delete,
            Move::Ack,
            Move::Claim,
        ]));
    }
    for chosen in moves {
        draw(case, chosen).map(|run| case.take(Step::Run(run)));
    }
}

fn racers(case: &mut Case) -> Option<Race> {
    let has = |kind| case.generator.disruptions.contains(kind);
    let profile = &case.generator.server.profile;
    let habits = Vec::from_iter(HABITS.into_iter().filter(|(_, habit)| match habit {
        Move::Block => has(Disruption::Block),
        Move::Crash => has(Disruption::Crash),
        Move::DeleteWithPolicy => Command::Xdelex.is_in(profile),
        Move::Nack => Command::Xnack.is_in(profile),
        _ => true,
    }));
    let count = case.dice.weighted(&[(7, 2), (2, 3), (1, 4)]);
    // Long bursts overlap far more often than single commands do, but have many more orders.
    let length =
        case.dice.weighted(&[(5, 1), (2, 2), (2, 4), (2, 8), (usize::from(count == 2), 20)]);
    let watcher = if length <= 4 && case.dice.percent(45) { watcher(case) } else { None };
    let mut runs = watcher.unwrap_or_default();
    let (count, mut first) = (count - usize::from(!runs.is_empty()), None);
    for number in 1..=count {
        let own = match first {
            Some(habit) if case.dice.one_in(5) => habit,
            Some(Move::Block) if case.dice.percent(60) => Move::Add,
            _ => case.dice.weighted(&habits),
        };
        first.get_or_insert(own);
        let other = if case.dice.one_in(4) { case.dice.weighted(&habits) } else { own };
        let client = Name::from(format!("c{number}"));
        runs.extend(
            commands(case, [own, other], length)?
                .into_iter()
                .map(|run| Run { client: client.clone(), ..run }),
        );
    }
    Some(Race::between(runs))
}

/// A racer that looks at the key in one way, again and again, so that it sees any write half done.
fn watcher(case: &mut Case) -> Option<Vec<Run>> {
    let key = &case.mix.keys[0];
    let reads =
        Reads::Dense.of_key(key, case.planner.model().keyspace().get(key), case.generator.server);
    let run = Run { client: "watcher".into(), ..Run::of(case.dice.pick(&reads).1)? };
    Some(vec![run; case.dice.pick(&[3, 4, 6])])
}

/// What one racer sends, with its two habits in turn. Blocking, or crashing, is the last that it does.
fn commands(case: &mut Case, habits: [Move; 2], length: usize) -> Option<Vec<Run>> {
    // It sends the same again and again, or each command in view of what the one before has done.
    let repeats = case.dice.percent(50);
    let mut runs = Vec::<Run>::new();
    for (index, habit) in habits.into_iter().cycle().take(length).enumerate() {
        match habit {
            Move::Block => return Some([runs, vec![blocking_read(case)?]].concat()),
            Move::Crash => return Some([runs, vec![last_words(case)?]].concat()),
            Move::Transaction if index >= 2 => break,
            Move::Transaction => runs.extend(transaction(case)?),
            _ if repeats && index >= 2 && !habits.contains(&Move::Transaction) => {
                runs.push(runs[index - 2].clone())
            }
            _ => {
                let run = draw(case, habit)?;
                // An ID from a real clock could only be named by the racer that got it.
                if !repeats && length > 1 && !run.words.iter().any(|word| word.is("*")) {
                    case.take(Step::Run(run.clone()));
                }
                runs.push(run);
            }
        }
    }
    Some(runs)
}

fn draw(case: &mut Case, chosen: Move) -> Option<Run> {
    case.key = case.mix.keys[0].clone();
    plain(case.command(chosen))
}

fn plain(words: Vec<Word>) -> Option<Run> {
    Run::new(words).ok().filter(|run| run.words.iter().all(|word| word.text().is_some()))
}

fn blocking_read(case: &mut Case) -> Option<Run> {
    let is_brief = !case.generator.server.virtual_timers && case.dice.one_in(10);
    let timeout_ms = Some(i64::from(is_brief));
    case.key = case.mix.keys[0].clone();
    if case.dice.percent(55) {
        return plain(case.read_group(false, timeout_ms));
    }
    // A reader at `$` may always have come too late, so it cannot be seen to miss an entry.
    let words = plain(case.read(timeout_ms))?.plain_words();
    let words: Vec<Bytes> =
        if case.dice.percent(85) { from_present_ends(&words, case.planner.model()) } else { words };
    Run::of(words)
}

/// A consumer dies with a command on its way.
fn last_words(case: &mut Case) -> Option<Run> {
    let run = match case.dice.pick(&[
        Move::ReadNew,
        Move::ReadNew,
        Move::Block,
        Move::Ack,
        Move::Claim,
    ]) {
        Move::Block if case.generator.disruptions.contains(Disruption::Block) => {
            blocking_read(case)
        }
        Move::Block => draw(case, Move::ReadNew),
        chosen => draw(case, chosen),
    };
    Some(Run { unread: true, ..run? })
}

fn transaction(case: &mut Case) -> Option<Vec<Run>> {
    let usual = &HABITS[..10];
    let moves = (0..2).map(|_| case.dice.weighted(usual)).collect_vec();
    let queued = moves.into_iter().map(|chosen| draw(case, chosen)).collect_vec();
    let runs: Vec<Run> = [plain(vec!["MULTI".into()])]
        .into_iter()
        .chain(queued)
        .chain([plain(vec!["EXEC".into()])])
        .collect::<Option<_>>()?;
    // Inside a transaction, nothing shows how much such an XADD trimmed.
    let hides_trim =
        runs.iter().flat_map(|run| run.words.iter()).any(|word| word.is("~") || word.is("ACKED"));
    (case.generator.server.node_limits.is_some() || !hides_trim).then_some(runs)
}
