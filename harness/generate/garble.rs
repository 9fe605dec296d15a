//! Turning a well-formed command into one that is slightly wrong.

use streamcheck_model::syntax::Keyword;
use streamcheck_model::{Bytes, Command};

use super::case::Words;
use super::dice::Dice;
use crate::scenario::Word;

const JUNK: [&str; 26] = [
    "",
    "x",
    "-1",
    "0",
    "1.5",
    "-",
    "+",
    "*",
    "$",
    ">",
    "~",
    "=",
    "(",
    "(-",
    "(+",
    "1-",
    "-1-1",
    "1-x",
    "1-1-1",
    "1-*",
    "*-1",
    "(0-0",
    "9223372036854775808",
    "18446744073709551616",
    "1-18446744073709551616",
    "(18446744073709551615-18446744073709551615",
];

pub fn damage(dice: &mut Dice, words: &mut Words) {
    let Some(command) = Command::identify(&plain(words)) else { return };
    let mut damaged = words.clone();
    spoil(dice, command, &mut damaged);
    // Keys get the run's prefix, so there must be no doubt which words they are.
    if !command.read(&plain(&damaged)).has_doubtful_keys() {
        *words = damaged;
    }
}

fn spoil(dice: &mut Dice, command: Command, words: &mut Words) {
    let stray = Word::from(match dice.below(40) {
        0..28 => dice.pick(&JUNK),
        28 => subcommand(dice),
        _ => keyword(dice, command).name(),
    });
    if words.len() < 2 {
        return words.push(stray);
    }
    // The end of a command has the most to go wrong.
    let index = dice.between(1, words.len() - 1).max(dice.between(1, words.len() - 1));
    match dice.below(16) {
        0..4 => words[index] = stray,
        4 | 5 => drop(words.remove(index)),
        6 => words.truncate(index),
        7 => words.push(stray),
        8 => words.insert(index, stray),
        9 => drop(words.splice(index..index, option(dice, command))),
        10 => drop(words.splice(index..index, words[index.max(2) - 1..=index].to_vec())),
        11 => words.swap(index, index.max(2) - 1),
        12 => words.push(keyword(dice, command).name().into()),
        13 => words.extend(option(dice, command)),
        // Between two options, another is more than a stray word.
        _ => {
            let line = plain(words);
            let starts = Vec::from_iter(command.read(&line).clauses().map(|clause| clause.at));
            let at = dice.among(starts.into_iter()).unwrap_or(words.len());
            words.splice(at..at, option(dice, command));
        }
    }
}

/// One of the command's own options, which may then be repeated or out of order, or any other.
fn keyword(dice: &mut Dice, command: Command) -> Keyword {
    let own = dice.among(command.keywords().iter().copied());
    let any = dice.among(Keyword::all());
    match if dice.percent(40) { own.or(any) } else { any } {
        // Whether readers wait, and whether keys leave their database, is for the mix to say.
        Some(Keyword::Block | Keyword::Db) | None => Keyword::Count,
        Some(keyword) => keyword,
    }
}

/// An option with its values, or now and then without the last.
fn option(dice: &mut Dice, command: Command) -> Words {
    let uses = keyword(dice, command).uses();
    let mut words = dice.pick(&uses);
    if words.len() > 1 && dice.percent(20) {
        words.pop();
    }
    words.into_iter().map(Word::from).collect()
}

fn subcommand(dice: &mut Dice) -> &'static str {
    let on_streams = Command::all().filter(|command| command.area().is_none());
    let names = on_streams.filter_map(|command| Some(command.name().split_once(' ')?.1));
    dice.pick(&Vec::from_iter(names))
}

fn plain(words: &Words) -> Vec<Bytes> {
    words.iter().map(Word::literal_part).collect()
}

pub fn lower_keywords(words: &mut Words) {
    for word in words {
        if let Word::Text(text) = word
            && text.len() > 2
        {
            text.make_ascii_lowercase();
        }
    }
}
