//! The ways to reach a running server, and the servers that refuse to take part.

use std::process::Command;

use crate::{Folder, Redis, free_port};

const CHECK: &str = "check --seed 1 --cases 200 --out out --target";

pub fn an_acl_user_and_a_database_number() {
    let folder = Folder::new();
    let redis = Redis::start(&folder, "");
    redis.ask::<()>(0, "ACL SETUSER tester on >hunter/2 ~* +@all");
    let url = |password: &str| redis.url().replace("//", &format!("//tester:{password}@")) + "/3";
    let wrong = folder.run(&format!("{CHECK} {}", url("hunter3"))).expect(3, "password is wrong");
    // Under the wrong profile there are findings, each with a command that replays it.
    let right = folder
        .run(&format!("{CHECK} {} --profile redis-6.2 --fail-fast", url("hunter%2F2")))
        .expect(1, "--target \"$STREAMCHECK_TARGET\"");
    let saved = ["report.json", "report.html", "report.md", "junit.xml"]
        .map(|name| folder.read(&format!("out/{name}")));
    assert!(saved.iter().chain([&wrong, &right]).all(|text| !text.contains("hunter")));

    redis.ask::<()>(0, "SET mine 1");
    let mut check = folder.command("check --cases 200 --allow-shared");
    crate::program::Ran::from(check.env("STREAMCHECK_TARGET", url("hunter%2F2")).output().unwrap())
        .expect(0, "Conforms");
}

pub fn a_user_with_few_rights() {
    let folder = Folder::new();
    let redis = Redis::start(&folder, "");
    let check = format!("{CHECK} {}", redis.url().replace("//", "//tester:secret@"));
    for rights in ["~streamcheck:* +@all", "~* +@all -@dangerous", "~* +@all -select"] {
        redis.ask::<()>(0, &format!("ACL SETUSER tester reset on >secret {rights}"));
        folder.run(&check).expect(0, "Conforms");
    }
    redis.ask::<()>(3, "SET mine 1");
    folder.run(&check).expect(3, "database 3 holds keys");
}

pub fn a_unix_socket() {
    let folder = Folder::new();
    let _redis = Redis::start(&folder, "--unixsocket redis.sock");
    folder
        .run(&format!("{CHECK} unix://{}/redis.sock", folder.0.path().display()))
        .expect(0, "Conforms");
}

pub fn tls_with_a_private_ca() {
    let (folder, port) = (Folder::new(), free_port());
    let new_certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let leaf = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    for rest in [
        "-subj /CN=ca -keyout ca.key -out ca.pem".into(),
        format!("-subj /CN=leaf -keyout leaf.key -out leaf.pem {leaf}"),
    ] {
        let made = Command::new("openssl")
            .args(format!("{new_certificate} {rest}").split(' '))
            .current_dir(&folder.0)
            .output()
            .unwrap();
        assert!(made.status.success(), "{made:?}");
    }
    let _redis = Redis::start(
        &folder,
        &format!(
            "--tls-port {port} --tls-cert-file leaf.pem --tls-key-file leaf.key --tls-ca-cert-file ca.pem"
        ),
    );
    folder.run(&format!("{CHECK} rediss://127.0.0.1:{port}")).expect(3, "use --tls-ca");
    folder.run(&format!("{CHECK} rediss://127.0.0.1:{port} --tls-ca ca.pem --tls-cert leaf.pem --tls-key leaf.key")).expect(0, "Conforms");
}

pub fn a_server_that_will_not_take_part_is_no_divergence() {
    let folder = Folder::new();
    let primary = Redis::start(&folder, "");
    for (flags, cause) in [
        (format!("--replicaof 127.0.0.1 {}", primary.port), "read-only replica"),
        (format!("--cluster-enabled yes --cluster-port {}", free_port()), "part of a cluster"),
        ("--user default on nopass ~* +@all -xclaim".into(), "denies a command"),
        ("--requirepass secret".into(), "Put the password in the URL"),
    ] {
        let redis = Redis::start(&folder, &flags);
        let text = folder.run(&format!("{CHECK} {}", redis.url())).expect(3, cause);
        assert!(!text.contains("FAIL"), "{text}");
    }
}
