//! Parting Markdown into its blocks of code and its prose.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

pub struct Block {
    pub first_line: usize,
    /// Without the indent or the `>` of a list or quotation around the block.
    pub text: String,
}

impl Block {
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        (self.first_line..).zip(self.text.lines())
    }
}

/// The lines outside the blocks, with their numbers.
type Prose<'t> = Vec<(usize, &'t str)>;

/// The blocks and the prose, if the text is Markdown and has a block.
pub fn blocks(text: &str, is_markdown: bool) -> Option<(Vec<Block>, Prose<'_>)> {
    let is_fence = |line: &str| {
        let line = line.trim_start_matches([' ', '\t', '>']);
        line.starts_with("```") || line.starts_with("~~~")
    };
    if !is_markdown && !text.lines().any(is_fence) {
        return None;
    }
    let starts = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at + 1));
    let line_at = |offset: usize| 1 + starts.partition_point(|&start| start <= offset);
    let (mut blocks, mut open) = (Vec::new(), None);
    let mut is_code = vec![false; starts.len() + 2];
    for (event, place) in Parser::new(text).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(_)), _) => {
                is_code[line_at(place.start)..=line_at(place.end - 1)].fill(true);
                open = Some(Block { first_line: 1, text: String::new() });
            }
            (Event::Text(part), Some(block)) => {
                if block.text.is_empty() {
                    block.first_line = line_at(place.start);
                }
                block.text.push_str(&part);
            }
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    let prose = (1..).zip(text.lines()).filter(|(number, _)| !is_code[*number]);
    (!blocks.is_empty()).then(|| (blocks, prose.collect()))
}
