//! Writing `expect` into a YAML file and leaving the rest of its text as it is.

use std::sync::Arc;

use super::outline::{Item, Spot};
use super::{Mistake, Outline, Pin, Scenario, Step};

/// The text of `scenario` with these pins, each for the step with that index.
pub fn with_pins(
    text: &str,
    scenario: &Scenario,
    pins: Vec<(usize, Pin)>,
) -> Result<String, Mistake> {
    let outline = Outline::of(text, "steps")?;
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    // What is added after a line stays part of it, so that line numbers hold throughout.
    let mut lines = Vec::from_iter(text.lines().map(String::from));
    let mut wanted = scenario.clone();
    let refusal = |line| {
        Mistake::at(
            line,
            "`expect` cannot be written here; put each step on its own line, after `- `, with no alias",
        )
    };
    for (index, pin) in pins.into_iter().rev() {
        let item = outline.items.get(index).ok_or_else(|| refusal(1))?;
        write_pin(&mut lines, item, &format!("expect: {}", pin.to_yaml()), newline);
        if let Step::Run(run) = &mut wanted.steps[index] {
            run.expect = Some(Arc::new(pin));
        }
    }
    let edited = String::from_iter(
        lines.iter().filter(|line| *line != GONE).flat_map(|line| [line, newline]),
    );
    match edited.parse::<Scenario>() {
        Ok(read_back) if read_back == wanted => Ok(edited),
        _ => Err(refusal(outline.line(0))),
    }
}

/// Marks a line that is to be left out. YAML has no NUL.
const GONE: &str = "\0";

fn write_pin(lines: &mut [String], item: &Item, entry: &str, newline: &str) {
    let offset = |lines: &[String], spot: Spot| {
        lines[spot.line]
            .char_indices()
            .nth(spot.column)
            .map_or(lines[spot.line].len(), |(at, _)| at)
    };
    let (start, end) = (item.start, item.end);
    if let Some((from, to)) = item.expect {
        let tail = lines[to.line][offset(lines, to)..].to_owned();
        lines[from.line].replace_range(offset(lines, from).., &format!("{entry}{tail}"));
        lines[from.line + 1..=to.line]
            .iter_mut()
            .filter(|line| !line.trim_start().starts_with('#'))
            .for_each(|line| *line = GONE.into());
    } else if item.is_mapping && lines[start.line][offset(lines, start)..].starts_with('{') {
        lines[end.line].insert_str(offset(lines, end).saturating_sub(1), &format!(", {entry}"));
    } else {
        if !item.is_mapping {
            lines[start.line + 1..=end.line].iter_mut().for_each(|line| line.insert_str(0, "  "));
            lines[start.line].insert_str(offset(lines, start), "run: ");
        }
        lines[end.line].push_str(&format!("{newline}{}{entry}", " ".repeat(start.column)));
    }
}
