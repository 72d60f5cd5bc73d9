//! The one rule for predictions that are equal but for rounding.
//!
//! Engines add the same terms in different orders. A ranking loss would turn that last bit into a
//! whole pair won or lost, which on discrete features moves it by far more than rounding.

use super::sort::sorted;

/// Values further apart than this share of their distance from a bound are never tied.
const NEAR_BOUND: f64 = 1e-3;

/// The default ties equal values only.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ties {
    /// Neighbours are tied up to this far apart, plus `relative` times their size.
    pub tolerance: f64,
    pub relative: f64,
    /// The range of a probability or a relative risk, whose tiny values still differ in earnest.
    pub bounds: Option<(f64, f64)>,
}

/// Rows in the order of their scores.
pub struct Ranking {
    pub rows: Vec<u32>,
    /// For each position, whether the row there is tied with the next.
    pub tied: Vec<bool>,
}

impl Ranking {
    /// The rows, with those that are tied together.
    #[inline(always)]
    pub fn groups(&self) -> impl Iterator<Item = &[u32]> {
        let mut start = 0;
        let ends = self.tied[..self.rows.len()].iter().enumerate().filter(|(_, tied)| !**tied);
        ends.map(move |(last, _)| &self.rows[std::mem::replace(&mut start, last + 1)..last + 1])
    }

    #[inline(always)]
    pub fn reversed(mut self) -> Self {
        self.rows.reverse();
        self.tied[..self.rows.len().saturating_sub(1)].reverse();
        self
    }
}

impl Ties {
    #[inline(always)]
    fn joins(self, low: f64, high: f64) -> bool {
        let (least, most) = self.bounds.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        let (gap, last_bits) = (high - low, 4.0 * f64::EPSILON * high.abs());
        let is_inside = (gap <= NEAR_BOUND * (high - least)) & (gap <= NEAR_BOUND * (most - low));
        let is_near = gap <= self.tolerance + self.relative * high.abs();
        (low == high) | (is_near & (is_inside | (gap <= last_bits)))
    }

    /// In ascending order of `scores`.
    #[inline(always)]
    pub fn ranked(self, scores: &[f64]) -> Ranking {
        let (rows, values) = sorted(scores);
        let mut tied = vec![false; rows.len()];
        let higher = values.get(1..).unwrap_or_default();
        for ((tied, &low), &high) in tied.iter_mut().zip(&values).zip(higher) {
            *tied = self.joins(low, high);
        }
        Ranking { rows, tied }
    }

    /// Gives tied `scores` one value, for a loss that ranks them elsewhere.
    pub fn level(self, scores: &mut [f64]) {
        for tied in self.ranked(scores).groups() {
            let lowest = scores[tied[0] as usize];
            tied.iter().for_each(|&row| scores[row as usize] = lowest);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levelled(bounds: Option<(f64, f64)>, mut scores: Vec<f64>) -> Vec<f64> {
        Ties { tolerance: 1e-10, relative: 1e-14, bounds }.level(&mut scores);
        scores
    }

    #[test]
    fn rounding_is_tied_and_real_differences_are_not() {
        let scores = vec![0.1 + 0.2, 1e-17, 0.3, 0.3 + 1e-9, -1e-17];
        assert_eq!(levelled(None, scores), [0.3, -1e-17, 0.3, 0.3 + 1e-9, -1e-17]);
        assert_eq!(levelled(None, vec![1e9 + 1e-6, 1e9, 1e9 + 1e-3]), [1e9, 1e9, 1e9 + 1e-3]);
    }

    #[test]
    fn probabilities_near_a_bound_keep_their_order() {
        let distinct = vec![1e-30, 1e-50, 0.0, 1.0 - 1e-12, 1.0 - 1e-14];
        assert_eq!(levelled(Some((0.0, 1.0)), distinct.clone()), distinct);
        let rounded = vec![1e-6 + 1e-16, 1e-6, 1.0, 1.0 - 2e-16];
        assert_eq!(levelled(Some((0.0, 1.0)), rounded), [1e-6, 1e-6, 1.0 - 2e-16, 1.0 - 2e-16]);
    }
}
