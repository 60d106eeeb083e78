//! Random choices that are the same on any machine, and with any version of any crate.

use sha2::{Digest, Sha256};

/// A chain of SHA-256 hashes, each of the one before.
pub(super) struct Dice([u8; 32]);

impl Dice {
    pub fn new(seed: &str) -> Self {
        Self(Sha256::digest(seed).into())
    }

    /// A number from 0 up to `limit`, which is left out.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = Sha256::digest(self.0).into();
        (u64::from_be_bytes(std::array::from_fn(|byte| self.0[byte])) % limit as u64) as usize
    }

    pub fn toss(&mut self) -> bool {
        self.below(2) == 1
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// `count` of the items. None comes again until all have come.
    pub fn deal<'a, T>(&mut self, items: &'a [T], count: usize) -> Vec<&'a T> {
        let mut deck = Vec::new();
        let draw = |_| {
            if deck.is_empty() {
                deck.extend(items);
            }
            let card = self.below(deck.len());
            deck.swap_remove(card)
        };
        (0..count).map(draw).collect()
    }
}
