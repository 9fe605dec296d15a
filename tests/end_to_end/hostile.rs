//! Servers that crash, hang or talk nonsense give findings, and those that are not there one message.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::spawn;

use streamcheck::{Class, Embedded, Reply, Search};

use crate::program::Folder;
use crate::{altered, cases, served, session};

/// A proxy that answers XGROUP DESTROY by doing `mischief` to the client.
fn saboteur(mischief: fn(&mut TcpStream)) -> String {
    let upstream = served(Embedded::default()).replace("redis://", "");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server = TcpStream::connect(&upstream).unwrap();
            [&client, &server].iter().for_each(|stream| stream.set_nodelay(true).unwrap());
            let (mut replies, mut back) =
                (server.try_clone().unwrap(), client.try_clone().unwrap());
            spawn(move || std::io::copy(&mut replies, &mut back));
            spawn(move || {
                let mut buffer = vec![0; 1 << 16];
                while let Ok(count @ 1..) = client.read(&mut buffer) {
                    if buffer[..count].windows(7).any(|word| word == b"DESTROY") {
                        mischief(&mut client);
                    } else if server.write_all(&buffer[..count]).is_err() {
                        break;
                    }
                }
                server.shutdown(Shutdown::Both)
            });
        }
    });
    url
}

fn gives(mischief: fn(&mut TcpStream), name: &str, phrase: &str) {
    let folder = Folder::new();
    folder.write("s.txt", "XGROUP DESTROY s g\n");
    let text = folder
        .run(&format!("replay --target {} --resp 2 s.txt", saboteur(mischief)))
        .expect(1, phrase);
    assert!(text.contains(&format!("FAIL xgroup-destroy-{name} (crash, 1 step)")), "{text}");
}

#[test]
fn malformed_huge_deep_and_endless_replies_are_findings() {
    gives(|client| drop(client.write_all(b"\x1b[2Jwhat\r\n")), "garbled", "not RESP");
    gives(|client| drop(client.write_all(b"$999999999999\r\n")), "garbled", "far larger");
    gives(
        |client| drop(client.write_all(&b"*1\r\n".repeat(10_000))),
        "garbled",
        "nested more than 32 deep",
    );
    gives(|client| while client.write_all(&[b'+'; 4096]).is_ok() {}, "garbled", "far larger");
    gives(|client| drop(client.write_all(b"+PONG\r\n")), "out-of-step", "more or fewer replies");
    gives(|client| drop(client.shutdown(Shutdown::Both)), "closed", "closed");
}

#[test]
fn silence_is_a_finding() {
    gives(|_| {}, "hang", "no reply in");
}

#[test]
fn a_panic_is_shrunk_and_the_search_goes_on() {
    let faulty = || {
        altered(|command, reply| match (&command[0][..], reply) {
            (b"XDEL", Reply::Int(2)) => panic!("two at once"),
            (b"XLEN", Reply::Int(3)) => Reply::Int(4),
            (_, reply) => reply,
        })
    };
    let report =
        session(faulty).check(&Search { faults: Default::default(), ..cases(1, 2000) }).unwrap();
    assert_eq!((report.findings[0].class, report.findings[0].steps), (Class::Crash, 3), "{report}");
    assert!(report.findings[0].actual.contains("two at once"));
    assert!(report.findings.iter().any(|finding| finding.command == "XLEN s"), "{report}");
}

#[test]
fn no_server_gives_one_message_and_no_password() {
    let folder = Folder::new();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    folder.run("check").expect(2, "name a server");
    folder.run("check --spawn no-such-program").expect(3, "cannot start no-such-program");
    for (arguments, status, phrase) in [
        (format!("check --target redis://:hunter2@{closed}"), 3, "cannot reach"),
        (format!("check --target redis://:hun/ter2@{closed}"), 2, "percent-encode"),
        (format!("check redis://:hunter2@{closed}"), 2, "unexpected argument"),
        (
            format!("check --target {}", served(Embedded::default()).replace("//", "//:hunter2@")),
            3,
            "refused AUTH",
        ),
    ] {
        let text = folder.run(&arguments).expect(status, phrase);
        assert!(!text.contains("ter2"), "{text}");
    }
}
