//! The file of known divergences.

use streamcheck::{Embedded, Plant, Planted};

use crate::program::Folder;
use crate::served;

fn check(plant: Option<Plant>) -> String {
    let url = plant.map_or_else(
        || served(Embedded::default()),
        |plant| served(Planted::new(Embedded::default(), plant)),
    );
    format!("check --target {url} --cases 600 --faults none --known known.yaml")
}

#[test]
fn known_faults_pass_new_ones_fail_and_fixed_ones_are_pointed_out() {
    let (folder, faulty) = (Folder::new(), check(Some(Plant::DeleteDropsRow)));
    folder.run(&faulty).expect(2, "known.yaml");
    folder.run(&format!("{faulty} --seed 1 --update-known")).expect(0, "1 added");
    folder.write(
        "known.yaml",
        folder.read("known.yaml").replace("Not reviewed yet", "By design")
            + "# Ask before adding more.\n",
    );
    for seed in 2..5 {
        folder.run(&format!("{faulty} --seed {seed}")).expect(0, "By design");
    }
    folder.run(&format!("{} --seed 1", check(Some(Plant::NoackIgnored)))).expect(1, "NOACK");
    folder.run(&check(None)).expect(0, "no longer shows");
    folder.run(&format!("{} --update-known", check(None))).expect(0, "1 removed");
    assert!(folder.read("known.yaml").ends_with("divergences:\n# Ask before adding more.\n"));
}

#[test]
fn a_file_of_version_1_is_read_however_it_was_saved() {
    let (folder, clean) = (Folder::new(), include_str!("formats/known-1.yaml"));
    let faulty = check(Some(Plant::DeleteDropsRow));
    for text in [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n")),
        clean.replace("XDEL", "xdel"),
    ] {
        folder.write("known.yaml", text);
        folder.run(&format!("{faulty} --seed 1")).expect(0, "Löschen");
    }
    folder.write("known.yaml", clean.replace("reason:", "reasn:"));
    folder.run(&faulty).expect(2, "known.yaml:5: divergences[0]: unknown field `reasn`");
}
