use super::dice::Dice;

/// If this changes, every seed means something else.
#[test]
fn the_dice_are_the_same_with_every_version_of_the_libraries() {
    let mut dice = Dice::new(7, 3);
    assert_eq!(
        (dice.below(1000), dice.between(5, 500), dice.magnitude(40)),
        (674, 333, 105_386_544)
    );
}
