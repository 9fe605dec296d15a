//! The text that is printed around the steps of a finding: a heading, and the difference.

use super::form::shows_command;
use crate::yaml::Mistake;

/// Where a line stands in a printed finding. Any other text is all steps.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Frame {
    Above,
    #[default]
    Steps,
    Below,
}

impl Frame {
    /// The lines of a block, without those that frame a finding.
    pub fn strip<'t>(
        &mut self,
        lines: impl Iterator<Item = (usize, &'t str)> + Clone,
    ) -> Result<Vec<(usize, &'t str)>, Mistake> {
        let is_heading = |text: &str| text.trim().starts_with("FAIL ") && text.contains(" step");
        // A summary may start with the name of a command, but it is a sentence.
        let is_command = |text: &str| shows_command(text) && !text.trim().ends_with('.');
        let mut texts = lines.clone().map(|(_, text)| text);
        let first = texts.find(|text| is_heading(text) || is_command(text));
        if *self == Frame::Steps && first.is_some_and(is_heading) {
            *self = Frame::Above;
        }
        let mut kept = Vec::new();
        for (line, text) in lines {
            let starts = |start: &str| text.trim_start().starts_with(start);
            match *self {
                Frame::Above if is_command(text) || starts("#") => *self = Frame::Steps,
                Frame::Steps if starts("expected  ") || starts("reply to  ") => {
                    *self = Frame::Below
                }
                Frame::Steps | Frame::Below
                    if is_heading(text) || (*self == Frame::Below && is_command(text)) =>
                {
                    let cause = "a second finding starts here; give each a file of its own";
                    return Err(Mistake::at(line, cause));
                }
                _ => {}
            }
            if *self == Frame::Steps {
                kept.push((line, text));
            }
        }
        Ok(kept)
    }
}
