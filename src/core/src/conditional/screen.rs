//! Finds the few inputs that a residual may depend on, in one pass over them all.
//!
//! Searching pairs would take a pass for each pair. But an input that acts through an interaction
//! nearly always changes the residual's spread, and so shows up alone.

use super::Design;
use super::terms::{Input, Term};
use crate::math::{dot, mean};
use nalgebra::DMatrix;
use std::ops::Range;

/// The terms of a design on some rows.
pub struct Screen {
    pub terms: DMatrix<f64>,
    /// For each linear term.
    inputs: Vec<Summary>,
    /// How many chances a screen is taken to give an input that does nothing.
    pub tries: usize,
}

struct Summary {
    column: usize,
    is_numeric: bool,
    /// One over the sum of squares of the term, and of its magnitude; 0 if that is constant.
    precisions: [f64; 2],
}

/// The evidence, as a sum of squared t statistics, that an input moves a residual.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    pub straight: f64,
    pub bent: f64,
    pub spread: f64,
}

impl Evidence {
    pub fn total(&self) -> f64 {
        self.straight + self.bent + self.spread
    }
}

pub fn centred(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    let centre = mean(&values);
    values.iter_mut().for_each(|value| *value -= centre);
    values
}

/// Mean 0 and variance 1, or all zero for a constant.
pub fn standardised(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = centred(values);
    let spread = (dot(&values, &values) / values.len() as f64).sqrt();
    values.iter_mut().for_each(|value| *value = if spread > 1e-12 { *value / spread } else { 0.0 });
    values
}

/// The positions of the `count` largest positive `scores`, from the largest down.
pub fn strongest(scores: &[f64], count: usize) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..scores.len()).filter(|&at| scores[at] > 0.0).collect();
    positions.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    positions.truncate(count);
    positions
}

impl Screen {
    pub fn new(design: &Design, rows: Range<usize>) -> Self {
        let terms = design.block(rows);
        let precision = |values: Vec<f64>| {
            let squares = dot(&values, &values);
            if squares > 1e-9 { 1.0 / squares } else { 0.0 }
        };
        let mut inputs = Vec::new();
        for (column, linear) in design.linear.iter().enumerate() {
            for term in linear.clone() {
                let is_numeric = design.bases[column].is_numeric() && term == linear.start;
                let values = terms.column(term);
                let sizes = values.iter().map(|value| value.abs() * f64::from(is_numeric));
                let precisions = [centred(values.iter().copied()), centred(sizes)].map(precision);
                inputs.push(Summary { column, is_numeric, precisions });
            }
        }
        // In a wide design, chance must start few networks over all columns, and not just for each.
        let tries = inputs.len().pow(if design.is_wide() { 2 } else { 1 });
        Self { terms, inputs, tries }
    }

    pub fn rows(&self) -> usize {
        self.terms.nrows()
    }

    pub fn term(&self, term: usize) -> &[f64] {
        &self.terms.as_slice()[term * self.rows()..][..self.rows()]
    }

    pub fn input(&self, term: usize) -> Input<'_> {
        Input { values: self.term(term), is_numeric: self.inputs[term].is_numeric }
    }

    /// For each linear term, the strongest evidence among `residuals`; none for those of `group`.
    pub fn evidence(&self, residuals: &[impl AsRef<[f64]>], group: &[usize]) -> Vec<Evidence> {
        let mut all = vec![Evidence::default(); self.inputs.len()];
        for residual in residuals {
            let residual = standardised(residual.as_ref().iter().copied());
            let size = standardised(residual.iter().map(|value| value.abs()));
            for (term, (input, best)) in self.inputs.iter().zip(&mut all).enumerate() {
                if group.contains(&input.column) {
                    continue;
                }
                let (plain, bent) =
                    (Term::Plain(self.term(term)), Term::magnitude(self.term(term)));
                let sums =
                    [plain.dot(&residual), bent.dot(&residual), plain.dot(&size), bent.dot(&size)];
                let [straight, bent] = input.precisions;
                best.straight = best.straight.max(sums[0].powi(2) * straight);
                best.bent = best.bent.max(sums[1].powi(2) * bent);
                best.spread = best.spread.max(sums[2].powi(2) * straight + sums[3].powi(2) * bent);
            }
        }
        all
    }
}
