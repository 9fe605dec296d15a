//! Command lines that are made from a declaration.

use super::command::Command;
use super::keyword::{Keyword, Values};
use super::operand::Operand;
use crate::{Bytes, word};

/// Enough for an option beside the two that XREADGROUP cannot do without.
const MOST_OPTIONS: usize = 3;

/// The ways to write some part of a line.
type Choices = Vec<Vec<Bytes>>;

impl Command {
    /// The lines with up to three options, and with each form of each operand. They are about the
    /// key `s`, the group `g` and the entry `1-0`. Some break a rule that only the model knows.
    pub fn uses(self) -> Vec<Vec<Bytes>> {
        let grammar = self.grammar();
        let name = vec![self.name().split(' ').map(word).collect()];
        let start = then(&name, &in_turn(grammar.head.iter().chain(&grammar.list)));
        let ends = (0..=grammar.tail.len())
            .filter(|&end| grammar.tail.get(end).is_none_or(|next| next.is_optional));
        let tails = Vec::from_iter(ends.flat_map(|end| in_turn(&grammar.tail[..end])));
        then(&then(&start, &some_of(grammar.options, MOST_OPTIONS)), &tails)
    }
}

impl Keyword {
    /// The option with plain values, in each of its forms.
    pub fn uses(self) -> Vec<Vec<Bytes>> {
        let values = self.declaration().0;
        let mut choices = if let Values::Signed(threshold) = values {
            in_turn([threshold])
        } else {
            Choices::new()
        };
        choices.extend(in_turn(values.operands()));
        then(&vec![vec![word(self.name())]], &choices)
    }
}

fn then(first: &Choices, second: &Choices) -> Choices {
    first
        .iter()
        .flat_map(|start| second.iter().map(move |end| [&start[..], end].concat()))
        .collect()
}

fn in_turn<'o>(operands: impl IntoIterator<Item = &'o Operand>) -> Choices {
    operands.into_iter().fold(vec![Vec::new()], |start, operand| {
        let samples = operand.forms.iter().map(|form| form.sample);
        let all = [operand.plain].into_iter().chain(samples.filter(|own| *own != operand.plain));
        then(&start, &all.map(|text| vec![word(text)]).collect())
    })
}

fn some_of(keywords: &[Keyword], most: usize) -> Choices {
    match keywords {
        [first, rest @ ..] if most > 0 => {
            [then(&first.uses(), &some_of(rest, most - 1)), some_of(rest, most)].concat()
        }
        _ => vec![Vec::new()],
    }
}
