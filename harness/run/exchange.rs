//! One command and its reply, between the keys of a scenario and those on the server.

use streamcheck_model::{Bytes, Command, Reply};

use super::halt::Halt;
use super::wires::{Stop, is_pong};
use crate::net::Break;
use crate::plan::Send;
use crate::resp::{begin_command, encode_bulk};
use crate::scenario::{Bindings, Word};
use crate::server::refusal;

pub fn encode(send: &Send, prefix: &[u8], bindings: &Bindings, out: &mut Vec<u8>) {
    begin_command(out, send.run.words.len());
    for (index, word) in send.run.words.iter().enumerate() {
        let prefix = if send.keys.contains(&index) { prefix } else { b"" };
        match word {
            Word::Text(text) => encode_bulk(out, prefix, text),
            Word::Template(_) => encode_bulk(out, prefix, &word.resolve(bindings)),
        }
    }
}

/// The reply as the scenario sees it, which is remembered if the step asks for that.
pub fn accept(
    send: &Send,
    prefix: &[u8],
    bindings: &mut Bindings,
    mut reply: Reply,
) -> Result<Reply, Stop> {
    if is_pong(&reply) {
        return Err(Break::OutOfStep.into());
    } else if let Some(error) = refusal(&reply) {
        return Err(Stop::Halt(Halt::Refused(error)));
    }
    let depth_of_keys = match send.run.command {
        Command::Xread | Command::Xreadgroup => 2,
        Command::Exec => 3,
        _ => 0,
    };
    remove_prefix(&mut reply, prefix, depth_of_keys);
    send.run.bind.iter().for_each(|name| bindings.bind(name, &reply));
    Ok(reply)
}

/// Makes keys read as the scenario wrote them: in errors, and in strings down to `depth`.
pub fn remove_prefix(reply: &mut Reply, prefix: &[u8], depth: usize) {
    match reply {
        Reply::Bulk(text) if text.starts_with(prefix) => *text = text[prefix.len()..].into(),
        Reply::Error(text) => {
            while let Some(start) = memchr::memmem::find(text, prefix) {
                *text = Bytes::concat([&text[..start], &text[start + prefix.len()..]]);
            }
        }
        Reply::Array(items) | Reply::Map(items) if depth > 0 => {
            items.iter_mut().for_each(|item| remove_prefix(item, prefix, depth - 1));
        }
        _ => {}
    }
}
