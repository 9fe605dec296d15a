//! Text as people paste it: plain commands, a redis-cli session, shell lines, MONITOR output, a
//! printed finding, or Markdown that holds any of these.

mod capture;
mod entry;
mod form;
mod frame;
mod ids;
mod markdown;
mod omitted;
mod replies;
mod shell;
mod sources;
mod transcript;

use super::Reading;
use crate::yaml::Mistake;
use markdown::Block;
use transcript::Transcript;

/// Reads text that is not YAML. It counts as Markdown if it has a fence, whatever its file's name.
pub fn read(text: &str, is_markdown: bool) -> Result<Reading, Mistake> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let blocks = markdown::blocks(&text, is_markdown);
    let mut transcript = Transcript::default();
    let Some((code, prose)) = blocks else {
        let lines = (1..).zip(text.lines());
        if let Some((number, _)) = lines.clone().find(|(_, line)| starts_yaml(line)) {
            return Err(Mistake::at(
                number,
                "this looks like YAML; give the file the ending .yaml",
            ));
        }
        transcript.read_block(lines)?;
        return transcript.finish();
    };
    let has_steps = |block: &&Block| block.lines().any(|(_, line)| line.starts_with("steps:"));
    let has_commands = |block: &Block| block.lines().any(|(_, line)| form::shows_command(line));
    let mut wanted = code.iter().filter(|block| has_steps(block) || has_commands(block));
    if let Some(yaml) = wanted.clone().find(has_steps) {
        return match wanted.nth(1) {
            Some(second) => Err(Mistake::at(
                second.first_line,
                "one block is a whole scenario, and another has steps too; keep one of them",
            )),
            // Blank lines in front keep the numbers of the others.
            None => Reading::of_yaml(&("\n".repeat(yaml.first_line - 1) + &yaml.text)),
        };
    }
    let mut prose = prose.into_iter().peekable();
    for block in &code {
        while let Some((number, line)) = prose.next_if(|(number, _)| *number < block.first_line) {
            transcript.note_aside(number, line);
        }
        if has_commands(block) {
            transcript.read_block(block.lines())?;
        } else {
            block.lines().for_each(|(number, line)| transcript.note_aside(number, line));
        }
    }
    prose.for_each(|(number, line)| transcript.note_aside(number, line));
    transcript.finish()
}

fn starts_yaml(line: &str) -> bool {
    ["steps:", "about:"].iter().any(|key| line.trim_start().starts_with(key))
}

#[cfg(test)]
mod tests;
