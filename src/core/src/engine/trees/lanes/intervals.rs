//! Adds leaves to the lanes of one numeric column, given the values that reach them.

use super::Lanes;
use crate::simd::{Vectors, with_vectors};

/// The values above `low` and up to `high`, and perhaps missing ones. A NaN `low` is no bound.
#[derive(Clone, Copy)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub missing: bool,
}

impl Interval {
    pub const ALL: Self = Self { low: f64::NAN, high: f64::INFINITY, missing: true };

    #[inline(always)]
    pub fn split(self, threshold: f64, missing_left: bool) -> [Self; 2] {
        let high = if self.high < threshold { self.high } else { threshold };
        let low = if self.low > threshold { self.low } else { threshold };
        [
            Self { high, missing: self.missing & missing_left, ..self },
            Self { low, missing: self.missing & !missing_left, ..self },
        ]
    }
}

/// What a row's score gains for the values of an [`Interval`], packed into 32 bytes.
#[derive(Clone, Copy)]
pub struct Reach {
    pub low: f64,
    pub high: f64,
    pub value: i64,
    pub score: u32,
    pub row: u16,
    pub missing: bool,
}

impl Lanes {
    /// How many of a row's lanes are at most `threshold`, in two comparisons of eight.
    #[inline(always)]
    fn count_at_most(&self, vectors: Vectors, row: usize, threshold: f64) -> usize {
        let eighth = vectors.at_most_mask(&self.pivots[row].0, threshold).count_ones() as usize;
        let rest = vectors.at_most_mask(&self.of_row(0, row)[8 * eighth..][..8], threshold);
        8 * eighth + rest.count_ones() as usize
    }

    pub fn add_reaches(&self, reaches: &[Reach], table: &mut [i64]) {
        let has_missing = self.missing.iter().any(|&lanes| lanes != 0);
        with_vectors(
            #[inline(always)]
            |vectors| {
                for reach in reaches {
                    let row = usize::from(reach.row);
                    let first = reach.score as usize * self.score_stride() + row * (self.width + 1);
                    let mut add = |start: usize, end: usize| {
                        table[first + start] = table[first + start].wrapping_add(reach.value);
                        table[first + end] = table[first + end].wrapping_sub(reach.value);
                    };
                    let start = self.count_at_most(vectors, row, reach.low);
                    add(start, self.count_at_most(vectors, row, reach.high).max(start));
                    if has_missing && reach.missing && self.missing[row] != 0 {
                        let lane = self.missing[row].trailing_zeros() as usize;
                        add(lane, lane + 1);
                    }
                }
            },
        );
    }
}
