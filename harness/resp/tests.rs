use proptest::collection::vec;
use proptest::prelude::*;
use streamcheck_model::Reply;

use super::*;

const LIMIT: usize = 1 << 16;

fn reply() -> impl Strategy<Value = Reply> {
    let leaf = prop_oneof![
        "[ -~]{0,8}".prop_map(Reply::status),
        vec(14u8.., 0..8).prop_map(Reply::error),
        any::<i64>().prop_map(Reply::Int),
        vec(any::<u8>(), 0..40).prop_map(Reply::bulk),
        Just(Reply::NilBulk),
        Just(Reply::NilArray),
        Just(Reply::Null),
        Just(Reply::Other(b',', Box::new(Reply::status("1.5")))),
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..5).prop_map(Reply::Array),
            vec([inner.clone(), inner.clone()], 0..3).prop_map(|pairs| Reply::Map(pairs.concat())),
            vec(inner, 0..3).prop_map(|items| Reply::Other(b'~', Box::new(Reply::Array(items)))),
        ]
    })
}

/// Feeds the bytes in pieces, as a socket might.
fn decode_all(bytes: &[u8], piece: usize) -> Result<Vec<Reply>, Malformed> {
    let (mut decoder, mut buffer, mut replies) = (Decoder::default(), Vec::new(), Vec::new());
    for chunk in bytes.chunks(piece) {
        buffer.extend(chunk);
        let mut input = &buffer[..];
        while let Some(reply) = decoder.decode(&mut input, LIMIT)? {
            assert!(decoder.weight() <= LIMIT);
            replies.push(reply);
        }
        buffer = input.to_vec();
    }
    Ok(replies)
}

fn encode_all(replies: &[Reply]) -> Vec<u8> {
    let mut bytes = Vec::new();
    replies.iter().for_each(|reply| encode_reply(&mut bytes, reply));
    bytes
}

proptest! {
    #![proptest_config(crate::laws(2000))]

    #[test]
    fn replies_survive_any_split(replies in vec(reply(), 0..4), piece in 1usize..50) {
        prop_assert_eq!(decode_all(&encode_all(&replies), piece), Ok(replies));
    }

    #[test]
    fn damaged_bytes_read_the_same_however_they_arrive(
        replies in vec(reply(), 1..3),
        damage in vec((any::<prop::sample::Index>(), prop::sample::select(&b"*$%:-_9\r\n\0"[..])), 1..4),
        piece in 1usize..20,
    ) {
        let mut bytes = encode_all(&replies);
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        prop_assert_eq!(decode_all(&bytes, piece).ok(), decode_all(&bytes, bytes.len()).ok());
    }
}

#[test]
fn hostile_lengths_are_refused_before_their_bytes_arrive() {
    for header in
        ["$9223372036854775807\r\n", "*9223372036854775807\r\n", "%4611686018427387904\r\n"]
    {
        assert_eq!(decode_all(header.as_bytes(), 64), Err(Malformed::TooLarge));
    }
    assert_eq!(decode_all(&b"*1\r\n".repeat(100), 64), Err(Malformed::TooDeep));
    assert_eq!(decode_all(&b"+".repeat(1 << 17), 1 << 14), Err(Malformed::TooLarge));
}
