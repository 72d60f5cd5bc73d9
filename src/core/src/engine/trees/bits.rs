//! Masks with a bit for each of any number of rows.

use crate::forest::Rule;
use crate::sage::Pools;
use crate::simd::{portable_mask, with_vectors};

/// With fewer rows than this to a word, visiting them beats visiting all.
const SPARSE: usize = 4;

pub fn first(rows: usize) -> Vec<u64> {
    (0..rows.div_ceil(64)).map(|word| u64::MAX >> (64 * (word + 1)).saturating_sub(rows)).collect()
}

pub fn going_left(values: &[f64], rule: Rule, mask: &mut [u64]) {
    with_vectors(
        #[inline(always)]
        |vectors| {
            for (word, values) in mask.iter_mut().zip(values.chunks(64)) {
                *word = match (rule, <&[f64; 64]>::try_from(values)) {
                    (Rule::AtMost(limit), Ok(values)) => vectors.at_most_mask(values, limit),
                    (Rule::NotAbove(limit), Ok(values)) => {
                        vectors.at_most_mask(values, limit)
                            | !vectors.at_most_mask(values, f64::INFINITY)
                    }
                    _ => portable_mask(values, |value| rule.goes_left(value)),
                };
            }
        },
    );
}

/// Keeps those rows of `mask` that `other` has too, and counts them.
#[inline(always)]
pub fn narrow(mask: &mut [u64], other: &[u64]) -> usize {
    let mut count = 0;
    for (word, other) in mask.iter_mut().zip(other) {
        *word &= other;
        count += word.count_ones() as usize;
    }
    count
}

#[inline(always)]
fn for_each_row(mask: &[u64], mut visit: impl FnMut(usize)) {
    for (run, words) in mask.chunks(64).enumerate() {
        let mut filled = words
            .iter()
            .enumerate()
            .fold(0u64, |all, (at, &word)| all | u64::from(word != 0) << at);
        while filled != 0 {
            let at = filled.trailing_zeros() as usize;
            let mut word = words[at];
            while word != 0 {
                visit(64 * (64 * run + at) + word.trailing_zeros() as usize);
                word &= word - 1;
            }
            filled &= filled - 1;
        }
    }
}

/// Takes one value from the `count` rows of a mask, and gives another to some of them.
#[inline(always)]
pub fn exchange(
    sums: &mut [i64],
    (all, old): (&[u64], i64),
    (some, new): (&[u64], i64),
    count: usize,
) {
    if count < SPARSE * all.len() {
        return for_each_row(
            all,
            #[inline(always)]
            |row| {
                let gain = new & 0i64.wrapping_sub((some[row / 64] >> (row % 64) & 1) as i64);
                sums[row] = sums[row].wrapping_add(gain).wrapping_sub(old);
            },
        );
    }
    for ((sums, &all), &some) in sums.chunks_exact_mut(64).zip(all).zip(some) {
        for (lane, sum) in sums.iter_mut().enumerate() {
            let lost = if all & 1 << lane != 0 { sum.wrapping_sub(old) } else { *sum };
            *sum = if some & 1 << lane != 0 { lost.wrapping_add(new) } else { lost };
        }
    }
}

/// Gives each pool's share of the background rows in a mask.
pub enum Shares<'p> {
    /// One pool of this many equal rows.
    Counted(usize),
    /// One pool: for each four rows, the weight of every subset.
    Tabled(Vec<[f64; 16]>),
    Several(&'p [(usize, f64)]),
}

impl<'p> Shares<'p> {
    pub fn new(pools: &'p Pools) -> Self {
        if pools.count > 1 {
            return Self::Several(&pools.shares);
        }
        if pools.shares.iter().all(|share| *share == pools.shares[0]) {
            return Self::Counted(pools.shares.len());
        }
        let table = |four: &[(usize, f64)]| {
            std::array::from_fn(|subset| {
                four.iter()
                    .enumerate()
                    .map(|(at, (_, share))| share * (subset >> at & 1) as f64)
                    .sum()
            })
        };
        Self::Tabled(pools.shares.chunks(4).map(table).collect())
    }

    /// `mask` has `count` rows, and `shares` starts at zero.
    #[inline(always)]
    pub fn write(&self, mask: &[u64], count: usize, shares: &mut [f64]) {
        match self {
            Self::Counted(all) => shares[0] = count as f64 / *all as f64,
            Self::Tabled(tables) => {
                for (&word, tables) in
                    mask.iter().zip(tables.chunks(16)).filter(|(word, _)| **word != 0)
                {
                    shares[0] += tables
                        .iter()
                        .zip(0..)
                        .map(|(table, at)| table[(word >> (4 * at) & 15) as usize])
                        .sum::<f64>();
                }
            }
            Self::Several(rows) => for_each_row(mask, |row| shares[rows[row].0] += rows[row].1),
        }
    }
}
