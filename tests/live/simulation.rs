//! What only a spawned server allows.

use crate::Folder;

pub fn the_digest_is_the_same_at_any_number_of_jobs() {
    let folder = Folder::new();
    let digests = [1, 2, 3].map(|jobs| {
        folder
            .run(&format!(
                "check --spawn redis-server --seed 3 --cases 1500 --jobs {jobs} --out out"
            ))
            .expect(0, "Conforms");
        folder.report("out")["history_digest"].clone()
    });
    assert!(digests.iter().all(|digest| *digest == digests[0]), "{digests:?}");
}

pub fn the_clock_is_virtual_and_every_recovery_runs() {
    let scenarios = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios");
    let text = Folder::new()
        .run(&format!("replay --spawn redis-server '{scenarios}/clock' '{scenarios}/recovery'"))
        .expect(0, "Conforms");
    assert!(text.contains("skipped nothing") && !text.contains("real clock"), "{text}");
}

pub fn another_lines_profile_is_told_apart() {
    Folder::new()
        .run("check --spawn redis-server --profile redis-6.2 --cases 300 --fail-fast")
        .expect(1, "FAIL");
}
