//! Turning a well-formed command into one that is slightly wrong.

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

const KEYWORDS: [&str; 22] = [
    "COUNT",
    "NOACK",
    "GROUP",
    "STREAMS",
    "MAXLEN",
    "MINID",
    "LIMIT",
    "NOMKSTREAM",
    "MKSTREAM",
    "ENTRIESREAD",
    "ENTRIESADDED",
    "MAXDELETEDID",
    "IDLE",
    "TIME",
    "RETRYCOUNT",
    "FORCE",
    "JUSTID",
    "LASTID",
    "FULL",
    "IDS",
    "ACKED",
    "HELP",
];

pub fn damage(dice: &mut Dice, words: &mut Words) {
    let stray = Word::from(if dice.percent(70) { dice.pick(&JUNK) } else { dice.pick(&KEYWORDS) });
    if words.len() < 2 {
        return words.push(stray);
    }
    // The end of a command has the most to go wrong.
    let index = dice.between(1, words.len() - 1).max(dice.between(1, words.len() - 1));
    match dice.below(15) {
        0..4 => words[index] = stray,
        4 | 5 => drop(words.remove(index)),
        6 => words.truncate(index),
        7 => words.push(stray),
        // An option of another command, alone or with a value.
        12 | 13 => words.push(dice.pick(&KEYWORDS).into()),
        14 => words.extend([dice.pick(&KEYWORDS).into(), dice.pick(&["0", "1"]).into()]),
        8 => words.insert(index, stray),
        9 => drop(words.splice(
            index..index,
            [dice.pick(&KEYWORDS).into(), dice.pick(&["0", "1", "2"]).into()],
        )),
        10 => drop(words.splice(index..index, words[index.max(2) - 1..=index].to_vec())),
        _ => words.swap(index, index.max(2) - 1),
    }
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
