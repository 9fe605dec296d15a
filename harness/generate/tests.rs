use itertools::Itertools;
use streamcheck_model::syntax::{Keyword, Role};
use streamcheck_model::{Bytes, ClientId, Command, Expected, Line, Model, Moment, Profile};
use streamcheck_model::{Setup, Situation, word};

use super::dice::Dice;
use super::garble;
use super::tour::{cut_short, tour};
use crate::plan::Actor;
use crate::scenario::{Run, Scenario, Word};

/// If this changes, every seed means something else.
#[test]
fn the_dice_are_the_same_with_every_version_of_the_libraries() {
    let mut dice = Dice::new(7, 3);
    assert_eq!(
        (dice.below(1000), dice.between(5, 500), dice.magnitude(40)),
        (674, 333, 105_386_544)
    );
}

fn last_line(scenario: &Scenario) -> String {
    scenario.steps.last().unwrap().to_string()
}

#[test]
fn the_tour_has_a_stop_for_each_command_and_option_of_a_profile() {
    let alone = [Command::Xgroup, Command::Xinfo, Command::Exec, Command::Discard];
    for profile in Line::all().map(Profile::of) {
        let stops = tour(&profile);
        for command in
            Command::all().filter(|command| !alone.contains(command) && command.area().is_none())
        {
            let own = stops.iter().filter(|stop| stop.feature.actor == Actor::Command(command));
            let tried = own.map(|stop| {
                let words = stop.scenario.steps.last().unwrap().run().unwrap().plain_words();
                command.read(&words).options_used()
            });
            let wanted = (command.options() - Situation::SeveralKeys - Situation::Db).iter();
            let wanted =
                wanted.filter(|option| option.needs().is_none_or(|need| profile.has(need)));
            assert_eq!(
                tried.reduce(|all, one| all | one),
                command.is_in(&profile).then(|| wanted.collect()),
                "{command:?}"
            );
        }
    }
}

#[test]
fn a_stop_is_the_plainest_use_after_the_setup_that_it_needs() {
    let stops = tour(&Profile::of(Line::Redis88));
    for (steps, line) in [
        (1, "XADD s 1-0 f v"),
        (2, "XTRIM s MAXLEN ~ 1 LIMIT 1"),
        (2, "XGROUP CREATE s g 0"),
        (3, "XREADGROUP GROUP g a STREAMS s >"),
        (4, "XPENDING s g IDLE 0 - + 1"),
        (2, "XINFO STREAM s FULL COUNT 1"),
        (2, "XADD s IDMP p k * f v"),
    ] {
        let stop = stops.iter().find(|stop| last_line(&stop.scenario) == line);
        assert_eq!(stop.map(|stop| stop.scenario.steps.len()), Some(steps), "{line}");
    }
}

#[test]
fn commands_are_cut_short_at_every_length() {
    let lines = Vec::from_iter(cut_short(&Profile::default()).iter().map(last_line));
    let starting = |name| Vec::from_iter(lines.iter().filter(|line| line.starts_with(name)));
    assert_eq!(starting("XREVRANGE"), ["XREVRANGE", "XREVRANGE s", "XREVRANGE s +"]);
    assert_eq!(starting("XGROUP DESTROY"), ["XGROUP DESTROY", "XGROUP DESTROY s"]);
    assert!(starting("XDELEX").is_empty());
}

/// The words that a server could take for keys. One that looks for STREAMS before it reads the
/// options takes the first; one that reads them in turn takes the first that is no option's value.
fn possible_keys(command: Command, words: &[Bytes]) -> Vec<usize> {
    let request = command.read(words);
    let searched = words.iter().position(|word| Keyword::Streams.is(word));
    let searched = searched.map(|at| at + 1..at + 1 + (words.len() - at) / 2);
    let is_read = matches!(command, Command::Xread | Command::Xreadgroup);
    let declared = request.roles().positions(|role| role == Role::Key);
    declared.chain(if is_read { searched } else { None }.into_iter().flatten()).collect()
}

/// The kind of error that the model gives for a line, after the key has been given a group.
fn error_for(words: &[Bytes], key: &'static str, profile: Profile) -> Option<&'static str> {
    let mut model = Model::new(Setup::new(profile));
    let setup = ["XGROUP", "CREATE", key, "g", "0", "MKSTREAM"].map(word);
    model.execute(ClientId(0), &setup, Moment::at(5), None);
    match model.execute(ClientId(0), words, Moment::at(5), None).reply {
        Some(Expected::Error(error)) => Some(error.template()),
        _ => None,
    }
}

#[test]
fn a_garbled_command_has_every_possible_key_prefixed_and_means_the_same_for_it() {
    let (mut dice, profiles) = (Dice::new(1, 1), Line::all().map(Profile::of).collect_vec());
    let mut swallowed = 0;
    for command in Command::all() {
        let uses = command.uses();
        let tries = if command.options().contains(Situation::Block) { 30_000 } else { 1000 };
        for _ in 0..tries {
            let mut garbled = dice.pick(&uses).into_iter().map(Word::from).collect_vec();
            (0..dice.between(1, 4)).for_each(|_| garble::damage(&mut dice, &mut garbled));
            let Ok(run) = Run::new(garbled) else { continue };
            let (words, profile) = (run.plain_words(), dice.pick(&profiles));
            let keys = run.command.key_positions(&words);
            assert!(possible_keys(run.command, &words).iter().all(|at| keys.contains(at)), "{run}");

            let mut sent = words.clone();
            sent[keys.clone()].iter_mut().for_each(|key| *key = Bytes::concat([b"p:", &key[..]]));
            assert_eq!(error_for(&sent, "p:s", profile), error_for(&words, "s", profile), "{run}");
            swallowed += usize::from(run.command.read(&words).all(Role::Key).count() < keys.len());
        }
    }
    assert!(swallowed > 1000, "only {swallowed} commands hid their keys");
}
