//! Sorting scores, which is most of what a ranking loss costs.
//!
//! A radix sort orders the rows by a coarse code of their score. The few that share a code and are
//! out of order are then compared. At worst all share one, and this is a comparison sort.

use crate::math::{array, order_key};

/// Below this many rows, the counters of a radix sort cost more than they save.
const FEW: usize = 64;
/// From this many rows, codes need more than 24 bits to keep them apart.
const MANY: usize = 1 << 14;

/// The rows in ascending order of `scores`, and the scores in that order.
#[inline(always)]
pub fn sorted(scores: &[f64]) -> (Vec<u32>, Vec<f64>) {
    let mut entries = match scores.len() {
        ..FEW => None,
        FEW..MANY => by_code::<{ 1 << 8 }>(scores),
        _ => by_code::<{ 1 << 10 }>(scores),
    }
    .unwrap_or_else(|| (0..scores.len() as u64).collect());
    let score = |entry: &u64| scores[*entry as u32 as usize];
    let mut values: Vec<f64> = entries.iter().map(score).collect();
    let mut settled = 0;
    while let Some(descent) = first_descent(&values[settled..]) {
        let at = settled + descent;
        let code = entries[at] >> 32;
        let is_alike = |entry: &&u64| **entry >> 32 == code;
        let start = at - entries[..at].iter().rev().take_while(is_alike).count();
        settled = at + entries[at..].iter().take_while(is_alike).count();
        entries[start..settled].sort_unstable_by_key(|entry| order_key(score(entry)));
        for (value, entry) in values[start..settled].iter_mut().zip(&entries[start..]) {
            *value = score(entry);
        }
    }
    let mut rows = vec![0; scores.len()];
    for (row, &entry) in rows.iter_mut().zip(&entries) {
        *row = entry as u32;
    }
    (rows, values)
}

/// The position of the first value that the next one is below.
#[inline(always)]
fn first_descent(values: &[f64]) -> Option<usize> {
    const BLOCK: usize = 16;
    let mut start = 0;
    while let Some(block) = values.get(start..=start + BLOCK) {
        if (0..BLOCK).fold(false, |any, at| any | (block[at + 1] < block[at])) {
            break;
        }
        start += BLOCK;
    }
    values[start..].windows(2).position(|pair| pair[1] < pair[0]).map(|at| start + at)
}

/// Entries with a code of three digits above the row's 32 bits, in ascending order. The code
/// follows the score linearly, so there is none if the scores' range is zero or infinite.
#[inline(always)]
fn by_code<const BASE: usize>(scores: &[f64]) -> Option<Vec<u64>> {
    /// Adding this rounds to a whole number and leaves it in the low bits.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let (least, most) = range(scores);
    let scale = (BASE.pow(3) - 1) as f64 / (most - least);
    if !scale.is_normal() {
        return None;
    }
    let mut entries = vec![0; scores.len()];
    for (row, (entry, score)) in entries.iter_mut().zip(scores).enumerate() {
        *entry = ((score - least) * scale + ROUNDER).to_bits() << 32 | row as u64;
    }
    let digit =
        |entry: u64, place: usize| (entry >> (32 + place * BASE.ilog2() as usize)) as usize % BASE;
    let mut starts = [[0u32; BASE]; 3];
    for &entry in &entries {
        for (place, counts) in starts.iter_mut().enumerate() {
            counts[digit(entry, place)] += 1;
        }
    }
    let mut spare = vec![0; scores.len()];
    for (place, starts) in starts.iter_mut().enumerate() {
        let mut total = 0;
        for start in starts.iter_mut() {
            total += std::mem::replace(start, total);
        }
        for &entry in &entries {
            let next = &mut starts[digit(entry, place)];
            spare[*next as usize] = entry;
            *next += 1;
        }
        std::mem::swap(&mut entries, &mut spare);
    }
    Some(entries)
}

#[inline(always)]
fn range(scores: &[f64]) -> (f64, f64) {
    const LANES: usize = 16;
    let lower = |a: f64, b: f64| if a < b { a } else { b };
    let higher = |a: f64, b: f64| if a > b { a } else { b };
    let (mut least, mut most) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
    let chunks = scores.chunks_exact(LANES);
    let tail = chunks.remainder();
    for chunk in chunks {
        least = array(|lane| lower(least[lane], chunk[lane]));
        most = array(|lane| higher(most[lane], chunk[lane]));
    }
    (
        least.iter().chain(tail).copied().fold(f64::INFINITY, lower),
        most.iter().chain(tail).copied().fold(f64::NEG_INFINITY, higher),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng};

    #[test]
    fn any_shape_of_scores_is_sorted() {
        let shapes: [fn(f64) -> f64; 9] = [
            |u| u - 0.5,
            |u| (u * 7.0).floor(),
            |u| (u * 50.0).floor() + u * 1e-13,
            |u| (-200.0 * u).exp(),
            |u| 1.0 - u.powi(12),
            |u| if u < 0.01 { f64::NEG_INFINITY } else { u },
            |u| (2.0 * u - 1.0) * f64::MAX,
            |u| u * 1e-310,
            |_| 2.0,
        ];
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for shape in shapes {
            for count in [0, 1, 17, FEW, 2001, MANY + 3] {
                let scores: Vec<f64> = (0..count).map(|_| shape(random.random())).collect();
                let (mut rows, values) = sorted(&scores);
                assert!(values.is_sorted());
                assert!(rows.iter().map(|&row| &scores[row as usize]).eq(&values));
                rows.sort_unstable();
                assert!(rows.into_iter().eq(0..count as u32));
            }
        }
    }
}
