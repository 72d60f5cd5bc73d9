//! Sets of a block's rows as bits, and the rows that a split sends left.

use crate::forest::Rule;
use crate::math::{array, order_key};
use std::ops::{BitAnd, BitOr, Not};

const WORDS: usize = 8;
pub const MOST_ROWS: usize = 64 * WORDS;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Rows([u64; WORDS]);

impl Rows {
    #[inline(always)]
    pub fn all_if(holds: bool) -> Self {
        Self([u64::from(holds).wrapping_neg(); WORDS])
    }

    pub fn first(count: usize) -> Self {
        let mut rows = Self::default();
        (0..count).for_each(|row| rows.insert(row, true));
        rows
    }

    #[inline(always)]
    fn insert(&mut self, row: usize, holds: bool) {
        self.0[row / 64] |= u64::from(holds) << (row % 64);
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// One loop over all words, since each loop's end is a mispredicted branch.
    #[inline(always)]
    pub fn for_each(mut self, mut visit: impl FnMut(usize)) {
        let mut words = (0..WORDS).fold(0u32, |all, at| all | u32::from(self.0[at] != 0) << at);
        while words != 0 {
            let at = words.trailing_zeros() as usize % WORDS;
            let word = self.0[at];
            self.0[at] = word & word.wrapping_sub(1);
            words &= words - u32::from(self.0[at] == 0);
            visit((64 * at + word.trailing_zeros() as usize) % MOST_ROWS);
        }
    }

    /// Those of these rows whose `values` go left.
    #[inline(always)]
    pub fn going_left(self, rule: Rule, values: &[f64]) -> Self {
        let mut left = Self::default();
        self.for_each(|row| left.insert(row, rule.goes_left(values[row])));
        left
    }
}

impl BitAnd for Rows {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(array(|at| self.0[at] & other.0[at]))
    }
}

impl BitOr for Rows {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(array(|at| self.0[at] | other.0[at]))
    }
}

impl Not for Rows {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(array(|at| !self.0[at]))
    }
}

/// For one column, the rows up to each of its sorted values.
pub struct Prefixes {
    /// Filled up with NaN.
    sorted: Box<[f64; MOST_ROWS]>,
    rows: Vec<Rows>,
    pub missing: Rows,
}

impl Prefixes {
    pub fn new(values: &[f64]) -> Self {
        let mut order: Vec<_> = values.iter().map(|&value| order_key(value)).zip(0..).collect();
        order.sort_unstable_by_key(|&(key, _)| key);
        let (mut below, mut missing) = (Rows::default(), Rows::default());
        let (mut sorted, mut rows) = (Box::new([f64::NAN; MOST_ROWS]), vec![below]);
        for (sorted, (_, row)) in sorted.iter_mut().zip(order) {
            *sorted = values[row];
            missing.insert(row, sorted.is_nan());
            below.insert(row, true);
            rows.push(below);
        }
        Self { sorted, rows, missing }
    }

    #[inline(always)]
    pub fn at_most(&self, threshold: f64) -> &Rows {
        &self.rows[self.sorted.partition_point(|&value| value <= threshold)]
    }
}
