//! Random choices. They rest on the raw ChaCha stream alone, which no version of a library changes.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64, stream: u64) -> Dice {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        let mut rng = ChaCha8Rng::from_seed(key);
        rng.set_stream(stream);
        Dice(rng)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.0.next_u32()) * bound as u64) >> 32) as usize
    }

    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn among<I: ExactSizeIterator>(&mut self, mut items: I) -> Option<I::Item> {
        items.nth(self.below(items.len()))
    }

    /// An item, each as likely as its weight.
    pub fn weighted<T: Copy>(&mut self, items: &[(usize, T)]) -> T {
        let mut left = self.below(items.iter().map(|item| item.0).sum());
        let hit =
            items.iter().find(|item| left.checked_sub(item.0).map(|rest| left = rest).is_none());
        hit.unwrap_or(&items[0]).1
    }

    /// A number of up to `bits` bits, with every length as likely as any other.
    pub fn magnitude(&mut self, bits: usize) -> u64 {
        let length = self.between(1, bits);
        self.0.next_u64() >> (64 - length)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|index| items.swap(index, self.below(index + 1)));
    }
}
