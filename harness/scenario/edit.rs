//! Writing `expect` into a YAML file and leaving the rest of its text as it is.

use std::sync::Arc;

use super::read::nodes_of_steps;
use super::{Pin, Scenario, Step};
use crate::yaml::{Mistake, edit};

/// The text of `scenario` with these pins, each for the step with that index.
pub fn with_pins(
    text: &str,
    scenario: &Scenario,
    pins: Vec<(usize, Pin)>,
) -> Result<String, Mistake> {
    let mut wanted = scenario.clone();
    for (index, pin) in &pins {
        if let Step::Run(run) = &mut wanted.steps[*index] {
            run.expect = Some(Arc::new(pin.clone()));
        }
    }
    edit(
        text,
        |editor, root| {
            let steps = nodes_of_steps(root.map("a scenario")?)?;
            for ((list, step), pin) in
                pins.iter().filter_map(|(at, pin)| Some((*steps.get(*at)?, pin)))
            {
                if step.is_map() {
                    editor.set(step.map("a step")?, "expect", &pin.to_yaml());
                } else {
                    editor.wrap(list, step, "run", &format!("expect: {}", pin.to_yaml()));
                }
            }
            Ok(())
        },
        |edited| edited.parse::<Scenario>().is_ok_and(|read_back| read_back == wanted),
    )
}
