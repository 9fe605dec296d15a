//! The `streamcheck` program, run in a folder of its own.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

pub struct Folder(pub TempDir);

pub struct Ran {
    pub status: i32,
    /// Its output, then its errors.
    pub text: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn report(&self, folder: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(&format!("{folder}/report.json"))).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_streamcheck"));
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(&self.0)
            .env_remove("STREAMCHECK_TARGET");
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        Ran {
            status: output.status.code().unwrap(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn expect(self, status: i32, phrase: &str) -> String {
        assert!(
            self.status == status && self.text.contains(phrase),
            "wanted status {status} and {phrase:?}, got {}:\n{}",
            self.status,
            self.text
        );
        self.text
    }
}
