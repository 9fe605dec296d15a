//! The delivery guarantee, without the model that usually speaks first.

use streamcheck_model::{Bytes, Command, Reply};

use crate::judge::Mismatch;
use crate::judge::delivery::Guarantee;

/// Each line is a command, and after ` -> ` the IDs in its reply.
fn breach(lines: &[&str]) -> Option<Mismatch> {
    let mut guarantee = Guarantee::default();
    let opening =
        ["XGROUP CREATE s g 0 MKSTREAM -> ", "XADD s 1-0 f v -> 1-0", "XADD s 2-0 f v -> 2-0"];
    opening.iter().chain(lines).find_map(|line| {
        let (command, ids) = line.split_once(" -> ").unwrap();
        let words = Vec::from_iter(command.split(' ').map(|word| Bytes::from(word.as_bytes())));
        let rows = Reply::Array(
            ids.split_whitespace().map(|id| Reply::Array(vec![Reply::bulk(id)])).collect(),
        );
        let command = Command::identify(&words).unwrap();
        let reply = match command {
            Command::Xadd => Reply::bulk(ids),
            Command::Xreadgroup => Reply::Array(vec![Reply::Array(vec![Reply::bulk("s"), rows])]),
            _ => rows,
        };
        guarantee.observe(command, &words, &reply).err().map(|breach| breach.mismatch)
    })
}

const READ_BOTH: &str = "XREADGROUP GROUP g a STREAMS s > -> 1-0 2-0";
const READ_SECOND: &str = "XREADGROUP GROUP g a STREAMS s > -> 2-0";
const ONE_PENDING: &str = "XPENDING s g - + 10 -> 2-0";

#[test]
fn a_loss_or_a_repeat_needs_a_step_that_explains_it() {
    assert_eq!(breach(&[READ_SECOND]), Some(Mismatch::Lost));
    assert_eq!(breach(&["XTRIM s MAXLEN 1 -> ", READ_SECOND]), None);
    assert_eq!(breach(&[READ_BOTH, ONE_PENDING]), Some(Mismatch::Lost));
    assert_eq!(breach(&[READ_BOTH, "XACK s g 1-0 -> ", ONE_PENDING]), None);
    assert_eq!(breach(&[READ_BOTH, READ_SECOND]), Some(Mismatch::DeliveredTwice));
    assert_eq!(breach(&[READ_BOTH, "XGROUP SETID s g 1-0 -> ", READ_SECOND]), None);
}
