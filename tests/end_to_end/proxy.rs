//! The embedded server, with the tolerated bugs of Redis 7.4, behind a proxy that spoils chosen replies.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::spawn;

use streamcheck::{Embedded, Line, Profile};

use crate::served;

/// What becomes of a reply.
#[derive(Clone, Copy, Debug)]
pub enum Spoil {
    Replace(&'static str),
    Close,
    Hang,
}

/// Spoils the replies to commands that start with the first of `words` and hold the rest: the `nth`
/// such reply, or with `None`, each.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub words: &'static str,
    pub spoil: Spoil,
    pub nth: Option<usize>,
}

pub fn always(words: &'static str, spoil: Spoil) -> Rule {
    Rule { words, spoil, nth: None }
}

/// Gives the proxy's URL. A connection with more than `depth` commands unanswered is closed.
pub fn proxy(rules: &[Rule], depth: usize) -> String {
    let profile = Profile::of(Line::Redis74);
    let upstream = served(Embedded::imitating(profile, profile.bugs())).replace("redis://", "");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    let rules: Arc<[_]> = rules.iter().map(|rule| (*rule, AtomicUsize::new(0))).collect();
    spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&upstream).unwrap();
            let ends = Arc::new([client, server]);
            ends.iter().for_each(|end| end.set_nodelay(true).unwrap());
            let (asked, unanswered) = mpsc::sync_channel(depth);
            let (rules, same_ends) = (rules.clone(), ends.clone());
            spawn(move || close_after(forward(&ends, &rules, &asked), &ends));
            spawn(move || close_after(answer(&same_ends, &unanswered), &same_ends));
        }
    });
    url
}

fn close_after(_: io::Result<()>, ends: &[TcpStream; 2]) {
    ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
}

fn forward(
    [client, server]: &[TcpStream; 2],
    rules: &[(Rule, AtomicUsize)],
    asked: &mpsc::SyncSender<Option<Spoil>>,
) -> io::Result<()> {
    let (mut commands, mut server) = (BufReader::new(client), server);
    loop {
        let command = value(&mut commands)?;
        let text = String::from_utf8_lossy(&command).to_uppercase();
        let words = Vec::from_iter(text.split("\r\n").skip(2).step_by(2));
        let hit = rules.iter().find(|(rule, count)| {
            rule.words.split(' ').next() == words.first().copied()
                && rule.words.split(' ').all(|word| words.contains(&word))
                && rule.nth.is_none_or(|nth| nth == count.fetch_add(1, Ordering::Relaxed) + 1)
        });
        asked.try_send(hit.map(|(rule, _)| rule.spoil)).map_err(io::Error::other)?;
        server.write_all(&command)?;
    }
}

fn answer(
    [client, server]: &[TcpStream; 2],
    unanswered: &mpsc::Receiver<Option<Spoil>>,
) -> io::Result<()> {
    let (mut replies, mut client) = (BufReader::new(server), client);
    loop {
        let reply = value(&mut replies)?;
        match unanswered.recv().map_err(io::Error::other)? {
            None => client.write_all(&reply)?,
            Some(Spoil::Replace(other)) => client.write_all(other.as_bytes())?,
            Some(Spoil::Close) => return Ok(()),
            Some(Spoil::Hang) => return io::copy(&mut replies, &mut io::sink()).map(drop),
        }
    }
}

/// The bytes of one RESP value.
fn value(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.read_until(b'\n', &mut bytes)?;
    let (&kind, rest) = bytes.split_first().ok_or(io::ErrorKind::UnexpectedEof)?;
    match (kind, String::from_utf8_lossy(rest).trim().parse::<usize>()) {
        (b'$', Ok(length)) => {
            let start = bytes.len();
            bytes.resize(start + length + 2, 0);
            input.read_exact(&mut bytes[start..])?;
        }
        (b'*' | b'%', Ok(count)) => {
            for _ in 0..if kind == b'%' { 2 * count } else { count } {
                bytes.extend(value(input)?);
            }
        }
        _ => {}
    }
    Ok(bytes)
}
