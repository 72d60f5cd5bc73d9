//! One column's terms. On the training rows each has mean 0, and a numeric column's are orthonormal.

use nalgebra::{DMatrix, DVector};

/// A natural cubic spline is straight beyond its outer knots, so it extrapolates safely.
const KNOT_QUANTILES: [f64; 6] = [0.002, 0.05, 0.35, 0.65, 0.95, 0.998];
/// With fewer rows, curves would mostly fit noise.
const LEAST_CURVED_ROWS: usize = 30;

#[derive(Clone, Default)]
pub struct Basis {
    /// The share of each category, counted from 1. For a numeric column, the share that is
    /// missing, if any is.
    pub shares: Vec<f64>,
    /// Empty for categories. Otherwise the mean, the standard deviation, and the standardised knots.
    pub knots: Vec<f64>,
    /// For each numeric term, its weights on the constant, the value and the splines.
    pub weights: Vec<f64>,
}

impl Basis {
    /// `values` holds codes up to `categories`, or numbers if that is 0. NaN is missing.
    pub fn fit(values: &[f64], categories: usize, is_curved: bool) -> Self {
        let rows = values.len() as f64;
        let mut present: Vec<f64> =
            values.iter().copied().filter(|value| value.is_finite()).collect();
        if categories > 0 {
            let mut shares = vec![0.0; categories];
            present.iter().for_each(|&code| shares[code as usize - 1] += 1.0 / rows);
            return Self { shares, ..Self::default() };
        }
        present.sort_unstable_by(f64::total_cmp);
        let count = present.len() as f64;
        let mean = present.iter().sum::<f64>() / count;
        let spread =
            (present.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
        let mut knots = Vec::new();
        if is_curved && present.len() >= LEAST_CURVED_ROWS {
            knots.extend(
                KNOT_QUANTILES.map(|share| (present[(share * count) as usize] - mean) / spread),
            );
            knots.dedup();
        }
        let mut basis = Self {
            shares: if count < rows { vec![1.0 - count / rows] } else { Vec::new() },
            knots: [&[mean, spread], &knots[..]].concat(),
            weights: Vec::new(),
        };
        basis.weights = basis.orthonormal_weights(&present, rows);
        basis
    }

    /// Gram-Schmidt. Splines that add nothing to the earlier terms are left out.
    fn orthonormal_weights(&self, present: &[f64], rows: f64) -> Vec<f64> {
        let raw = self.raw(present);
        let gram = raw.tr_mul(&raw) / rows;
        let mut terms: Vec<DVector<f64>> = Vec::new();
        for position in 0..self.raw_terms() {
            let mut term = DVector::zeros(self.raw_terms());
            term[position] = 1.0;
            for earlier in &terms {
                term -= earlier * (&gram * &term).dot(earlier);
            }
            let square = (&gram * &term).dot(&term);
            if position < 2 || square > 1e-8 * gram[(position, position)] {
                terms.push(term / square.sqrt());
            }
        }
        terms[1..].iter().flatten().copied().collect()
    }

    pub fn is_numeric(&self) -> bool {
        !self.knots.is_empty()
    }

    fn raw_terms(&self) -> usize {
        self.knots.len().saturating_sub(2).max(2)
    }

    /// The constant, the standardised value and the splines; all zero for a missing value.
    fn raw(&self, values: &[f64]) -> DMatrix<f64> {
        let (mean, spread, knots) = (self.knots[0], self.knots[1], &self.knots[2..]);
        DMatrix::from_fn(values.len(), self.raw_terms(), |row, term| {
            let z = (values[row] - mean) / spread;
            let cube = |knot: usize| (z - knots[knot]).max(0.0).powi(3);
            let bend =
                |knot: usize, last: usize| (cube(knot) - cube(last)) / (knots[last] - knots[knot]);
            match term {
                _ if !z.is_finite() => 0.0,
                0 => 1.0,
                1 => z,
                _ => bend(term - 2, knots.len() - 1) - bend(knots.len() - 2, knots.len() - 1),
            }
        })
    }

    pub fn targets(&self) -> usize {
        if self.is_numeric() { 1 } else { self.shares.len() }
    }

    /// The total variance of the targets.
    pub fn freedom(&self) -> usize {
        if self.is_numeric() { 1 } else { self.shares.len().saturating_sub(1) }
    }

    pub fn linear_terms(&self) -> usize {
        usize::from(self.is_numeric()) + self.shares.len()
    }

    pub fn curved_terms(&self) -> usize {
        (self.weights.len() / self.raw_terms()).saturating_sub(1)
    }

    /// Writes the terms of `values`, term after term.
    pub fn expand(&self, values: &[f64], linear: &mut [f64], curved: &mut [f64]) {
        let (own, indicators) = linear.split_at_mut(usize::from(self.is_numeric()) * values.len());
        for ((terms, share), code) in indicators.chunks_mut(values.len()).zip(&self.shares).zip(1..)
        {
            for (term, &value) in terms.iter_mut().zip(values) {
                let is_in =
                    if self.is_numeric() { !value.is_finite() } else { value == f64::from(code) };
                *term = (f64::from(is_in) - share) / share.sqrt();
            }
        }
        if self.is_numeric() {
            let weights = DMatrix::from_column_slice(
                self.raw_terms(),
                self.curved_terms() + 1,
                &self.weights,
            );
            let terms = self.raw(values) * weights;
            let (first, rest) = terms.as_slice().split_at(values.len());
            own.copy_from_slice(first);
            curved.copy_from_slice(rest);
        }
    }

    /// A fitted value of target number `target` as a value of the column, or a category's share.
    pub fn restore(&self, target: usize, fitted: f64) -> f64 {
        if !self.is_numeric() {
            return self.shares[target] + fitted * self.shares[target].sqrt();
        }
        // Missing values entered the fit as the mean, which shrank it by their share.
        let present = 1.0 - self.shares.first().unwrap_or(&0.0);
        self.knots[0] + self.knots[1] * fitted / present.sqrt()
    }
}
