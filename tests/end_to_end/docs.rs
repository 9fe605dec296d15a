//! The tables in the docs that are made from the profile data. `UPDATE_DOCS=1` rewrites them.

use std::fs;

use itertools::Itertools;
use streamcheck::model::{Behaviour, Bugs, Release};
use streamcheck::{Line, Profile};

const START: &str = "<!-- Made from the profile data by tests/end_to_end/docs.rs. -->\n";
const END: &str = "<!-- End of the generated table. -->\n";

fn is_current(page: &str, rows: impl Iterator<Item = String>) {
    let text = fs::read_to_string(page).unwrap();
    let (before, after) = (text.split_once(START).unwrap().0, text.split_once(END).unwrap().1);
    let wanted =
        format!("{before}{START}{}{END}{after}", rows.map(|row| format!("| {row} |\n")).join(""));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(page, &wanted).unwrap();
    }
    assert!(
        fs::read_to_string(page).unwrap() == wanted,
        "{page} is out of date; run UPDATE_DOCS=1 cargo test docs"
    );
}

#[test]
fn the_table_of_profiles_is_current() {
    let row = |first: &str, cell: &dyn Fn(Line) -> String| {
        format!("{first} | {}", Line::all().map(cell).join(" | "))
    };
    let head = [
        row("Behaviour", &|line| line.name().into()),
        row("---", &|_| ":-:".into()),
        row("Reference build", &|line| {
            if line.was_run() { line.reference().to_string() } else { "**never run**".into() }
        }),
    ];
    let behaviours = Behaviour::all().map(|behaviour| {
        row(behaviour.describe(), &|line| {
            if Profile::of(line).has(behaviour) { "yes" } else { "" }.into()
        })
    });
    is_current("docs/profiles.md", head.into_iter().chain(behaviours));
}

#[test]
fn the_table_of_upstream_bugs_is_current() {
    let bugs = Bugs::all().iter().map(|bug| {
        let report = bug.report();
        let mut builds =
            report.lines.iter().filter(|line| line.was_run()).map(|line| line.reference()).map(
                |release| match release {
                    Release::Redis(..) => release.to_string().replace("Redis ", ""),
                    Release::Valkey(..) => release.to_string(),
                },
            );
        let builds = match builds.join(", ") {
            _ if report.lines.len() == Line::all().count() => "all".into(),
            none if none.is_empty() => "fixed in all".into(),
            some => some,
        };
        let link = report.link.map_or("**none found**".into(), |link| format!("[report]({link})"));
        let fatal = if bug.is_fatal() { " **Fatal.**" } else { "" };
        format!(
            "[{0}](../scenarios/upstream/{0}.yaml) | {1}.{fatal} | {builds} | {link}",
            bug.name(),
            bug.describe()
        )
    });
    is_current(
        "docs/faults-found.md",
        ["Scenario | Bug | Reference builds that have it | Public report", "--- | --- | --- | ---"]
            .map(String::from)
            .into_iter()
            .chain(bugs),
    );
}
