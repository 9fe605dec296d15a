//! Writing commands and replies.

use streamcheck_model::Reply;

fn header(out: &mut Vec<u8>, marker: u8, number: impl itoa::Integer) {
    line(out, marker, itoa::Buffer::new().format(number).as_bytes());
}

fn line(out: &mut Vec<u8>, marker: u8, text: &[u8]) {
    out.push(marker);
    out.extend_from_slice(text);
    out.extend_from_slice(b"\r\n");
}

/// Starts a command of so many words, each of which follows through `encode_bulk`.
pub fn begin_command(out: &mut Vec<u8>, words: usize) {
    header(out, b'*', words);
}

/// Writes `prefix` and `text` as one string.
pub fn encode_bulk(out: &mut Vec<u8>, prefix: &[u8], text: &[u8]) {
    header(out, b'$', prefix.len() + text.len());
    out.extend_from_slice(prefix);
    out.extend_from_slice(text);
    out.extend_from_slice(b"\r\n");
}

pub fn encode_command(out: &mut Vec<u8>, words: &[impl AsRef<[u8]>]) {
    begin_command(out, words.len());
    words.iter().for_each(|word| encode_bulk(out, b"", word.as_ref()));
}

pub fn encode_reply(out: &mut Vec<u8>, reply: &Reply) {
    let start = out.len();
    match reply {
        Reply::Status(text) => line(out, b'+', text),
        Reply::Error(text) => line(out, b'-', text),
        Reply::Int(value) => header(out, b':', *value),
        Reply::Bulk(text) => encode_bulk(out, b"", text),
        Reply::NilBulk => header(out, b'$', -1),
        Reply::NilArray => header(out, b'*', -1),
        Reply::Null => line(out, b'_', b""),
        Reply::Array(items) => header(out, b'*', items.len()),
        Reply::Map(items) => header(out, b'%', items.len() / 2),
        Reply::Other(marker, inner) => {
            encode_reply(out, inner);
            out[start] = *marker;
        }
    }
    reply.items().iter().for_each(|item| encode_reply(out, item));
}
