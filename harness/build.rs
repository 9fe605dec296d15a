//! Builds the clock library, which the harness carries inside itself and preloads into servers.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SOURCE: &str = "harness/server/clock/preload.rs";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-changed=scenarios");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let library = PathBuf::from(setting("OUT_DIR")).join("clock.so");
    let is_supported = setting("CARGO_CFG_TARGET_OS") == "linux"
        && setting("CARGO_CFG_TARGET_ENV") == "gnu"
        && setting("CARGO_CFG_TARGET_POINTER_WIDTH") == "64";
    if !is_supported {
        // Elsewhere there is no virtual clock, and times are judged as intervals.
        fs::write(library, []).expect("OUT_DIR is writable");
        return;
    }
    let status = Command::new(setting("RUSTC"))
        .args([SOURCE, "--edition=2024", "--crate-type=cdylib", "--target", &setting("TARGET")])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols", "-Clto"])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .arg("-o")
        .arg(library)
        .status();
    assert!(status.is_ok_and(|status| status.success()), "cannot compile {SOURCE}");
}
