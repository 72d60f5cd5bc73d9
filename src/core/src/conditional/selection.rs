//! Weighted least squares of several targets on one basis, which grows a term at a time.

use super::terms::Term;
use crate::math::{add_scaled, dot};
use crate::simd::vectorized;

/// A term joins while its squared partial t statistic for some target exceeds this. A low bar
/// costs a little power, where a missed term would cost validity.
const LEAST_EVIDENCE: f64 = 4.0;
/// A term with a smaller share of its squares left is already in the basis.
const ALIASED: f64 = 1e-8;

pub struct Projection<'a> {
    weights: &'a [f64],
    /// Orthonormal under the weights.
    pub basis: Vec<Vec<f64>>,
    pub residuals: Vec<Vec<f64>>,
    /// The most terms that the basis takes.
    room: usize,
}

/// A candidate's products once the basis is taken out of it.
struct Candidate<'t> {
    term: Term<'t>,
    squares: f64,
    floor: f64,
    with_residuals: Vec<f64>,
}

impl<'a> Projection<'a> {
    /// Starts from the constant.
    pub fn new(weights: &'a [f64], targets: Vec<Vec<f64>>) -> Self {
        let room = (weights.len() / 3).max(1);
        let mut projection = Self { weights, basis: Vec::new(), residuals: targets, room };
        projection.add(Term::Plain(&vec![1.0; weights.len()]));
        projection
    }

    fn weighted(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(self.weights).map(|(value, weight)| value * weight).collect()
    }

    pub fn squares(&self, values: &[f64]) -> f64 {
        Term::Product(values, values).dot(self.weights)
    }

    /// A copy for other targets, from which the basis has been taken out, with as much room again.
    pub fn extended(&self, residuals: Vec<Vec<f64>>) -> Self {
        Self { weights: self.weights, basis: self.basis.clone(), residuals, room: 2 * self.room }
    }

    /// What the basis leaves of `term`.
    pub fn remainder(&self, term: Term) -> Vec<f64> {
        let mut values = term.values();
        for earlier in &self.basis {
            let slope = Term::Product(earlier, &values).dot(self.weights);
            vectorized(
                #[inline(always)]
                || add_scaled(&mut values, -slope, earlier),
            );
        }
        values
    }

    /// Returns each target's slope on the new direction, unless there is none.
    pub fn add(&mut self, term: Term) -> Option<Vec<f64>> {
        if self.basis.len() == self.room {
            return None;
        }
        let (whole, mut direction) = (term.squares(self.weights), self.remainder(term));
        let left = self.squares(&direction);
        if left <= ALIASED * whole {
            return None;
        }
        let scale = 1.0 / left.sqrt();
        direction.iter_mut().for_each(|value| *value *= scale);
        let weighted = self.weighted(&direction);
        let remove = |residual: &mut Vec<f64>| {
            let slope = dot(residual, &weighted);
            add_scaled(residual, -slope, &direction);
            slope
        };
        let slopes = self.residuals.iter_mut().map(remove).collect();
        self.basis.push(direction);
        Some(slopes)
    }

    /// Adds at most `count` of `terms`, each time the one with most evidence for any target.
    pub fn select(&mut self, terms: Vec<Term>, count: usize) {
        let weighted =
            |all: &[Vec<f64>]| all.iter().map(|one| self.weighted(one)).collect::<Vec<_>>();
        let (basis, residuals) = (weighted(&self.basis), weighted(&self.residuals));
        let candidate = |term| {
            let whole = Term::squares(term, self.weights);
            Candidate {
                term,
                squares: whole - basis.iter().map(|earlier| term.dot(earlier).powi(2)).sum::<f64>(),
                floor: 100.0 * ALIASED * whole,
                with_residuals: residuals.iter().map(|residual| term.dot(residual)).collect(),
            }
        };
        let mut candidates: Vec<Candidate> = terms.into_iter().map(candidate).collect();
        for _ in 0..count {
            candidates.retain(|candidate| candidate.squares > candidate.floor);
            let Some(best) = self.best(&candidates) else { break };
            let Some(slopes) = self.add(candidates.remove(best).term) else { continue };
            let direction = self.weighted(&self.basis[self.basis.len() - 1]);
            for candidate in &mut candidates {
                let shared = candidate.term.dot(&direction);
                candidate.squares -= shared * shared;
                add_scaled(&mut candidate.with_residuals, -shared, &slopes);
            }
        }
    }

    fn best(&self, candidates: &[Candidate]) -> Option<usize> {
        let spare = (self.weights.len() - self.basis.len()) as f64;
        let variances: Vec<f64> =
            self.residuals.iter().map(|residual| self.squares(residual) / spare).collect();
        let (mut best, mut most) = (None, LEAST_EVIDENCE);
        for (position, candidate) in candidates.iter().enumerate() {
            for (product, variance) in candidate.with_residuals.iter().zip(&variances) {
                let evidence = product * product / (candidate.squares * variance);
                // The margin keeps rounding from choosing between terms that are the same.
                if *variance > 0.0 && evidence > most * (1.0 + 1e-6) {
                    (best, most) = (Some(position), evidence);
                }
            }
        }
        best
    }
}
