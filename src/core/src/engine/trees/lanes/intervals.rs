//! Adds leaves to the lanes of one numeric column, given the values that reach them.

use super::Lanes;
use crate::simd::{prefetch, with_vectors};

const BATCH: usize = 64;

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
    pub fn add_reaches(&self, reaches: &[Reach], table: &mut [i64]) {
        let (stride, width) = (self.score_stride(), self.width);
        let (values, pivots) = (&self.values[self.first..], &self.pivots[..]);
        let first =
            |reach: &Reach| reach.score as usize * stride + usize::from(reach.row) * (width + 1);
        let mut places = [[0; 2]; BATCH];
        with_vectors(
            #[inline(always)]
            |vectors| {
                // Finding a bound's lane takes two comparisons of eight. Each step is made for a
                // whole batch, and fetches what the next one reads.
                for batch in reaches.chunks(BATCH) {
                    for (reach, places) in batch.iter().zip(&mut places) {
                        let row = usize::from(reach.row);
                        for (place, bound) in places.iter_mut().zip([reach.low, reach.high]) {
                            *place = 8 * vectors.at_most_mask(&pivots[row].0, bound).count_ones()
                                as usize;
                            prefetch(&values[row * width + *place]);
                            prefetch(&table[first(reach) + *place + 4]);
                        }
                    }
                    for (reach, places) in batch.iter().zip(&mut places) {
                        for (place, bound) in places.iter_mut().zip([reach.low, reach.high]) {
                            let eight = &values[usize::from(reach.row) * width + *place..][..8];
                            *place += first(reach)
                                + vectors.at_most_mask(eight, bound).count_ones() as usize;
                        }
                    }
                    for (reach, &[start, end]) in batch.iter().zip(&places) {
                        add(table, start, end.max(start), reach.value);
                    }
                }
            },
        );
        if self.missing.iter().any(|&lanes| lanes != 0) {
            for reach in reaches.iter().filter(|reach| reach.missing) {
                let lanes = self.missing[usize::from(reach.row)];
                let start = first(reach) + lanes.trailing_zeros() as usize % 64;
                add(table, start, start + usize::from(lanes != 0), reach.value);
            }
        }
    }
}

#[inline(always)]
fn add(table: &mut [i64], start: usize, end: usize, value: i64) {
    table[start] = table[start].wrapping_add(value);
    table[end] = table[end].wrapping_sub(value);
}
