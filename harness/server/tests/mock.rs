//! The embedded server behind a socket, with a say for a test in each reply.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use streamcheck_model::{ClientId, Reply};

use crate::Embedded;
use crate::resp::{Decoder, encode_reply};
use crate::server::{Backend, Target};

/// What to send in place of the reply to a command. Sending nothing hangs up.
pub type Mischief = dyn Fn(&str) -> Option<&'static str> + Send + Sync;

pub fn target(mischief: impl Fn(&str) -> Option<&'static str> + Send + Sync + 'static) -> Target {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || serve(&listener, Arc::new(mischief)));
    Target::url(url)
}

pub fn serve(listener: &TcpListener, mischief: Arc<Mischief>) {
    let server = Arc::new(Mutex::new(Embedded::default()));
    for (id, stream) in listener.incoming().flatten().enumerate() {
        let (server, mischief) = (server.clone(), mischief.clone());
        std::thread::spawn(move || attend(stream, ClientId(id), &server, &*mischief));
    }
}

fn attend(
    mut stream: TcpStream,
    client: ClientId,
    server: &Mutex<Embedded>,
    mischief: &Mischief,
) -> Option<()> {
    let (mut decoder, mut input, mut buffer) = (Decoder::default(), Vec::new(), [0; 4096]);
    while let Ok(count @ 1..) = stream.read(&mut buffer) {
        input.extend(&buffer[..count]);
        let mut unread = &input[..];
        while let Some(command) = decoder.decode(&mut unread, usize::MAX).ok()? {
            let words = command.items().iter().filter_map(Reply::text).cloned().collect_vec();
            let mut out = Vec::new();
            if let Some(reply) = server.lock().ok()?.execute(client, &words) {
                encode_reply(&mut out, &reply);
            }
            match mischief(&words.iter().map(|word| String::from_utf8_lossy(word)).join(" ")) {
                Some("") => return None,
                instead => stream.write_all(instead.map_or(&out, str::as_bytes)).ok()?,
            }
        }
        input = unread.to_vec();
    }
    None
}
