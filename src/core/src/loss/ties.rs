//! The one rule for predictions that are equal but for rounding.
//!
//! Engines add the same terms in different orders. A ranking loss would turn that last bit into a
//! whole pair won or lost, which on discrete features moves it by far more than rounding.

use crate::math::{from_order_key, order_key};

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

impl Ties {
    fn joins(self, low: f64, high: f64) -> bool {
        let gap = high - low;
        gap <= self.tolerance + self.relative * high.abs()
            && self.bounds.is_none_or(|(least, most)| {
                let last_bits = 4.0 * f64::EPSILON * high.abs();
                gap <= (NEAR_BOUND * (high - least).min(most - low)).max(last_bits)
            })
    }

    /// The rows in ascending order of `scores`, each behind a key that is equal for ties.
    pub fn ranked(self, scores: &[f64]) -> Vec<(i64, u32)> {
        let mut rows: Vec<_> =
            scores.iter().zip(0..).map(|(&score, row)| (order_key(score), row)).collect();
        rows.sort_unstable_by_key(|&(key, _)| key);
        let (mut first, mut low) = (0, f64::NAN);
        for (key, _) in &mut rows {
            let high = from_order_key(*key);
            first = if self.joins(low, high) { first } else { *key };
            (*key, low) = (first, high);
        }
        rows
    }

    /// Gives tied `scores` one value, for a loss that ranks them elsewhere.
    pub fn level(self, scores: &mut [f64]) {
        for tied in self.ranked(scores).chunk_by(|a, b| a.0 == b.0) {
            let lowest = scores[tied[0].1 as usize];
            tied.iter().for_each(|&(_, row)| scores[row as usize] = lowest);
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
