//! Which donor each row meets.
//!
//! Work is laid out in *slots*, each of which gives every row one donor. A slot is
//! a permutation or, for exact importance, one cell of interchangeable donors.

mod cells;
mod permutations;
mod strata;

pub use cells::{Cells, rank_keys};
pub use permutations::{Permutations, Schedule, shuffle_rows};
pub use strata::Strata;

use std::borrow::Cow;
use std::ops::Range;

/// A run of slots, numbered from zero.
#[derive(Clone)]
pub enum Pairs<'a> {
    Permuted(&'a Permutations),
    Exact { cells: &'a Cells<'a>, slots: Range<usize> },
}

impl<'a> Pairs<'a> {
    /// Where these slots stand among all the slots of the job.
    pub fn range(&self) -> Range<usize> {
        match self {
            Self::Permuted(permutations) => permutations.range(),
            Self::Exact { slots, .. } => slots.clone(),
        }
    }

    pub fn slots(&self) -> usize {
        self.range().len()
    }

    #[inline]
    pub fn donor(&self, slot: usize, row: usize) -> u32 {
        match self {
            Self::Permuted(permutations) => permutations.donors(slot)[row],
            Self::Exact { cells, slots } => cells.get(slots.start + slot, row).donor,
        }
    }

    pub fn donors(&self, slot: usize, rows: Range<usize>) -> Cow<'a, [u32]> {
        match self {
            Self::Permuted(permutations) => Cow::Borrowed(&permutations.donors(slot)[rows]),
            Self::Exact { .. } => match self.common_donor(slot) {
                Some(donor) => vec![donor; rows.len()].into(),
                None => rows.map(|row| self.donor(slot, row)).collect(),
            },
        }
    }

    /// The donor of a slot in which all rows meet the same one.
    pub fn common_donor(&self, slot: usize) -> Option<u32> {
        match self {
            Self::Exact { cells, slots } if cells.strata().count() == 1 => {
                Some(cells.get(slots.start + slot, 0).donor)
            }
            _ => None,
        }
    }
}

/// Cuts `0..length` into the fewest runs of at most `most`, all nearly equal in length.
pub fn even_runs(length: usize, most: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let count = length.div_ceil(most.max(1));
    (0..count).map(move |run| run * length / count..(run + 1) * length / count)
}
