//! Random and given permutations.

use super::Strata;
use crate::Result;
use crate::Table;
use crate::runtime::Progress;
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

#[derive(Clone, Copy)]
pub enum Schedule<'a> {
    Random {
        seed: u64,
        count: usize,
    },
    /// One permutation in each row of the array, counted from 1.
    Given(Table<'a, i32>),
    /// Every (row, donor) pair.
    Exact,
}

impl Schedule<'_> {
    /// The number of permutations, if it is finite.
    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Random { count, .. } => Some(*count),
            Self::Given(table) => Some(table.nrows()),
            Self::Exact => None,
        }
    }
}

/// A run of a schedule's permutations, held in memory.
#[derive(Default)]
pub struct Permutations {
    range: Range<usize>,
    rows: usize,
    donors: Vec<u32>,
    receivers: OnceLock<Vec<u32>>,
}

impl Permutations {
    /// Replaces the held run by `range`, in the same memory.
    pub fn load(
        &mut self,
        schedule: Schedule,
        strata: &Strata,
        range: Range<usize>,
        progress: &Progress,
    ) -> Result<()> {
        self.rows = strata.rows();
        self.range = range.clone();
        self.receivers.take();
        self.donors.resize(range.len() * self.rows, 0);
        self.donors.par_chunks_mut(self.rows).zip(range).try_for_each(|(donors, index)| {
            match schedule {
                Schedule::Random { seed, .. } => shuffle(seed, index, strata, donors),
                Schedule::Given(table) => {
                    for (donor, &given) in donors.iter_mut().zip(table.row(index)) {
                        *donor = given as u32 - 1;
                    }
                }
                Schedule::Exact => unreachable!("exact importance has no permutations"),
            }
            progress.check()
        })
    }

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    pub fn donors(&self, slot: usize) -> &[u32] {
        &self.donors[slot * self.rows..][..self.rows]
    }

    /// The inverse of a slot's permutation: the row that meets each donor.
    pub fn receivers(&self, slot: usize) -> &[u32] {
        let invert = || {
            let mut receivers = vec![0; self.donors.len()];
            for (receivers, donors) in
                receivers.chunks_mut(self.rows).zip(self.donors.chunks(self.rows))
            {
                donors.iter().zip(0..).for_each(|(&donor, row)| receivers[donor as usize] = row);
            }
            receivers
        };
        &self.receivers.get_or_init(invert)[slot * self.rows..][..self.rows]
    }
}

/// Each permutation has a stream of its own, so none depends on how many were drawn before it.
fn stream(seed: u64, index: usize) -> ChaCha8Rng {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    generator.set_stream(index as u64);
    generator
}

/// Permutation number `index` of some `rows`.
pub fn shuffle_rows(seed: u64, index: usize, rows: &[u32]) -> Vec<u32> {
    let mut shuffled = rows.to_vec();
    shuffled.shuffle(&mut stream(seed, index));
    shuffled
}

fn shuffle(seed: u64, index: usize, strata: &Strata, donors: &mut [u32]) {
    let mut generator = stream(seed, index);
    if let [all] = strata.members() {
        donors.copy_from_slice(all);
        return donors.shuffle(&mut generator);
    }
    let mut shuffled = Vec::new();
    for members in strata.members() {
        shuffled.clone_from(members);
        shuffled.shuffle(&mut generator);
        for (&row, &donor) in members.iter().zip(&shuffled) {
            donors[row as usize] = donor;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    fn draw(seed: u64, index: usize, strata: &Strata) -> Vec<u32> {
        let mut donors = vec![0; strata.rows()];
        shuffle(seed, index, strata, &mut donors);
        donors
    }

    /// A change here changes every seeded result that users have recorded.
    #[test]
    fn the_stream_is_pinned() {
        assert_eq!(draw(1, 0, &Strata::single(8)), [3, 4, 5, 2, 7, 1, 6, 0]);
        assert_eq!(draw(1, 7, &Strata::single(8)), [4, 1, 0, 2, 7, 5, 3, 6]);
    }

    #[test]
    fn every_order_within_strata_is_equally_likely() {
        let strata = Strata::new(vec![0, 1, 0, 1, 0]);
        let mut counts = HashMap::new();
        for index in 0..12_000 {
            let donors = draw(3, index, &strata);
            assert!((0..5).all(|row| strata.of(row) == strata.of(donors[row] as usize)));
            *counts.entry(donors).or_insert(0) += 1;
        }
        assert_eq!(counts.len(), 12);
        assert!(counts.values().all(|count| (900..1100).contains(count)));
    }
}
