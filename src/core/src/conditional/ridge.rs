//! Ridge regressions of each group on all other columns.
//!
//! With P the inverse of the penalised moments of all linear terms, the residuals of a group G
//! have the coefficients `P[, G] P[G, G]^-1`. So one factorisation for each penalty serves every
//! group, and each column takes the penalty that generalised cross-validation prefers. The curves
//! of other columns then join where they explain more of the residual than chance would.
//!
//! That takes cubic time, so in a wide design each group is regressed on its closest columns only.

use super::Design;
use super::basis::Basis;
use super::screen::{Screen, strongest};
use crate::math::dot;
use crate::runtime::Progress;
use crate::{Error, Result};
use nalgebra::DMatrix;
use rayon::prelude::*;

const PENALTIES: [f64; 6] = [1e-6, 3e-3, 3e-2, 0.3, 3.0, 1e4];
/// Plain generalised cross-validation is too ready to interpolate.
const FREEDOM_COST: f64 = 1.2;
const MOST_CURVED_COLUMNS: usize = 8;
/// What one group is regressed on in a wide design.
const MOST_SCREENED_COLUMNS: usize = 32;
const MOST_SCREENED_TERMS: usize = 200;

pub struct Fit {
    pub column: usize,
    /// The terms of the design that it uses.
    pub terms: Vec<usize>,
    /// A row for each of those, and a column for each target.
    pub coefficients: DMatrix<f64>,
    /// The targets' total residual variance, and the degrees of freedom used.
    pub residual: f64,
    pub freedom: f64,
    penalty: usize,
}

impl Fit {
    /// Drops the unused terms. `place` gives each term's position in the whole design.
    fn compact(self, place: impl Fn(usize) -> usize) -> Self {
        let is_used = |&term: &usize| self.coefficients.row(term).amax() > 0.0;
        let used: Vec<usize> = (0..self.coefficients.nrows()).filter(is_used).collect();
        let coefficients = self.coefficients.select_rows(&used);
        Self { terms: used.into_iter().map(place).collect(), coefficients, ..self }
    }

    fn error(&self, rows: usize) -> f64 {
        let spare = 1.0 - FREEDOM_COST * self.freedom / rows as f64;
        if spare > 0.1 { self.residual / (spare * spare) } else { f64::MAX }
    }
}

struct Ridge<'r, 'a> {
    design: &'r Design<'a>,
    moments: &'r DMatrix<f64>,
    /// For each penalty.
    inverses: Vec<DMatrix<f64>>,
}

fn invert(matrix: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let mut root = DMatrix::identity(matrix.nrows(), matrix.nrows());
    let factor = matrix
        .cholesky()
        .ok_or_else(|| Error::Internal("moments are not positive definite".into()))?;
    factor.l_dirty().solve_lower_triangular_unchecked_mut(&mut root);
    Ok(root.transpose() * root)
}

/// A fit for each member of each of `groups`, in order. `screen` holds some rows of `design`.
pub fn fit(
    design: &Design,
    screen: &Screen,
    groups: &[Vec<usize>],
    progress: &Progress,
) -> Result<Vec<Fit>> {
    if design.is_wide() {
        let fits = groups.par_iter().map(|group| fit_screened(design, screen, group, progress));
        return Ok(fits.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
    }
    let moments = design.moments(progress)?;
    let ridge = Ridge::new(design, &moments, progress)?;
    let fits =
        groups.par_iter().map(|group| progress.check().and_then(|()| ridge.best_fits(group)));
    let mut fits: Vec<Fit> = fits.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    ridge.add_curves(&mut fits, &super::group_of_each_member(groups), progress)?;
    Ok(fits.into_iter().map(|fit| fit.compact(|term| term)).collect())
}

/// The columns that are closer to one of `group` than chance would make any.
fn closest_columns(design: &Design, screen: &Screen, group: &[usize]) -> Vec<usize> {
    let own: Vec<usize> = group.iter().flat_map(|&column| design.targets(column)).collect();
    let chance = 2.0 * ((design.linear_terms() * own.len()) as f64).ln();
    let excess = |(column, terms): (usize, &std::ops::Range<usize>)| {
        let terms = terms.clone().filter(|_| !group.contains(&column));
        let products = terms
            .flat_map(|term| own.iter().map(move |&own| dot(screen.term(term), screen.term(own))));
        products.fold(0.0, |most: f64, product| most.max(product * product)) / screen.rows() as f64
            - chance
    };
    let scores: Vec<f64> = design.linear.iter().enumerate().map(excess).collect();
    let mut terms = 0;
    let fits = |&column: &usize| {
        terms += design.linear[column].len();
        terms <= MOST_SCREENED_TERMS
    };
    strongest(&scores, MOST_SCREENED_COLUMNS).into_iter().take_while(fits).collect()
}

fn fit_screened(
    design: &Design,
    screen: &Screen,
    group: &[usize],
    progress: &Progress,
) -> Result<Vec<Fit>> {
    let columns = [group, &closest_columns(design, screen, group)].concat();
    let bases: Vec<Basis> = columns.iter().map(|&column| design.bases[column].clone()).collect();
    let part = Design { rows: screen.rows(), ..design.part(&columns, &bases) };
    let terms: Vec<usize> =
        columns.iter().flat_map(|&column| design.linear[column].clone()).collect();
    let values = screen.terms.select_columns(&terms);
    let moments = values.transpose() * &values / screen.rows() as f64;
    let fits = Ridge::new(&part, &moments, progress)?.best_fits(&Vec::from_iter(0..group.len()))?;
    let restore = |fit: Fit| Fit { column: columns[fit.column], ..fit.compact(|term| terms[term]) };
    Ok(fits.into_iter().map(restore).collect())
}

impl<'r, 'a> Ridge<'r, 'a> {
    fn new(design: &'r Design<'a>, moments: &'r DMatrix<f64>, progress: &Progress) -> Result<Self> {
        let linear = design.linear_terms();
        let inverses = PENALTIES.par_iter().map(|penalty| {
            progress.check()?;
            invert(moments.columns(0, linear) + DMatrix::identity(linear, linear) * *penalty)
        });
        Ok(Self { design, moments, inverses: inverses.collect::<Result<_>>()? })
    }

    fn terms(&self, group: &[usize]) -> Vec<usize> {
        group.iter().flat_map(|&column| self.design.linear[column].clone()).collect()
    }

    /// `P[, G]` and `P[G, G]^-1` for the group's `terms`.
    fn blocks(&self, penalty: usize, terms: &[usize]) -> Result<(DMatrix<f64>, DMatrix<f64>)> {
        let columns = self.inverses[penalty].select_columns(terms);
        let covariance = invert(columns.select_rows(terms))?;
        Ok((columns, covariance))
    }

    fn best_fits(&self, group: &[usize]) -> Result<Vec<Fit>> {
        let (design, terms) = (self.design, self.terms(group));
        let mut best: Vec<Option<Fit>> = group.iter().map(|_| None).collect();
        // From the strongest penalty down, so that it wins a tie.
        for (penalty, &strength) in PENALTIES.iter().enumerate().rev() {
            let (columns, covariance) = self.blocks(penalty, &terms)?;
            let residuals = &columns * &covariance;
            let others_trace = self.inverses[penalty].trace() - residuals.dot(&columns);
            let freedom =
                1.0 + (design.linear_terms() - terms.len()) as f64 - strength * others_trace;
            let mut first = 0;
            for (best, &column) in best.iter_mut().zip(group) {
                let count = design.targets(column).len();
                let own = residuals.columns(first, count);
                let residual = covariance.view((first, first), (count, count)).trace()
                    - strength * own.norm_squared();
                let mut coefficients = DMatrix::zeros(design.terms(), count);
                coefficients.rows_mut(0, own.nrows()).copy_from(&-own);
                terms.iter().for_each(|&term| coefficients.row_mut(term).fill(0.0));
                let fit = Fit {
                    column,
                    terms: Vec::new(),
                    coefficients,
                    residual: residual.max(0.0),
                    freedom,
                    penalty,
                };
                if best.as_ref().is_none_or(|best| fit.error(design.rows) < best.error(design.rows))
                {
                    *best = Some(fit);
                }
                first += design.linear[column].len();
            }
        }
        Ok(best.into_iter().flatten().collect())
    }

    /// The linear terms' weights in the residuals of `fit`.
    fn residual_weights(&self, fit: &Fit) -> DMatrix<f64> {
        let mut weights = -fit.coefficients.rows(0, self.design.linear_terms());
        for (target, term) in self.design.targets(fit.column).enumerate() {
            weights[(term, target)] = 1.0;
        }
        weights
    }

    fn add_curves(&self, fits: &mut [Fit], groups: &[&[usize]], progress: &Progress) -> Result<()> {
        const TOGETHER: usize = 64;
        fits.par_chunks_mut(TOGETHER).zip(groups.par_chunks(TOGETHER)).try_for_each(
            |(fits, groups)| {
                let weights = side_by_side(
                    self.design.linear_terms(),
                    fits.iter().map(|fit| Vec::from(self.residual_weights(fit).data)),
                );
                // A row for each target's residual: its mean product with every term.
                let products = weights.transpose() * self.moments;
                let mut first = 0;
                for (fit, group) in fits.iter_mut().zip(groups) {
                    let count = fit.coefficients.ncols();
                    self.add_own_curves(fit, group, &products.rows(first, count).transpose())?;
                    first += count;
                    progress.check()?;
                }
                Ok(())
            },
        )
    }

    /// The columns whose curved terms pass a chi-squared screen.
    fn screen(&self, fit: &Fit, group: &[usize], products: &DMatrix<f64>) -> Vec<usize> {
        let design = self.design;
        let targets = design.bases[fit.column].freedom().max(1) as f64;
        let noise = fit.residual.max(1e-12) / targets / design.rows as f64;
        let surprise = (design.bases.len() as f64).ln() + 2.0;
        let excess = |column: usize| {
            let terms = &design.curved[column];
            let freedom = terms.len() as f64 * targets;
            // A chi-squared variable passes this bound with probability under exp(-surprise).
            let bound = freedom + 2.0 * (freedom * surprise).sqrt() + 2.0 * surprise;
            products.rows(terms.start, terms.len()).norm_squared() / noise - bound
        };
        let others = (0..design.bases.len()).filter(|column| !group.contains(column));
        let mut passed: Vec<_> = others
            .map(|column| (excess(column), column))
            .filter(|(excess, _)| *excess > 0.0)
            .collect();
        passed.sort_by(|a, b| b.0.total_cmp(&a.0));
        passed.iter().take(MOST_CURVED_COLUMNS).map(|&(_, column)| column).collect()
    }

    /// Refits with the screened curves, by way of their Schur complement.
    fn add_own_curves(
        &self,
        fit: &mut Fit,
        group: &[usize],
        products: &DMatrix<f64>,
    ) -> Result<()> {
        let sources = self.screen(fit, group, products);
        let curves: Vec<usize> =
            sources.iter().flat_map(|&column| self.design.curved[column].clone()).collect();
        if curves.is_empty() {
            return Ok(());
        }
        let (design, terms) = (self.design, self.terms(group));
        let (columns, covariance) = self.blocks(fit.penalty, &terms)?;
        let crossed = self.moments.select_columns(&curves);
        let mut by_others = &self.inverses[fit.penalty] * &crossed
            - &columns * (covariance * (columns.transpose() * &crossed));
        terms.iter().for_each(|&term| by_others.row_mut(term).fill(0.0));
        let light = DMatrix::identity(curves.len(), curves.len()) / design.rows as f64;
        let schur = design.curve_moments(&sources) + light - crossed.transpose() * &by_others;
        let gains = products.select_rows(&curves);
        let slopes = invert(schur)? * &gains;
        let coefficients = &mut fit.coefficients;
        coefficients.rows_mut(0, by_others.nrows()).gemm(-1.0, &by_others, &slopes, 1.0);
        curves
            .iter()
            .enumerate()
            .for_each(|(row, &term)| coefficients.set_row(term, &slopes.row(row)));
        fit.residual = (fit.residual - slopes.dot(&gains)).max(0.0);
        fit.freedom += curves.len() as f64;
        Ok(())
    }
}

fn side_by_side(rows: usize, parts: impl Iterator<Item = Vec<f64>>) -> DMatrix<f64> {
    let values: Vec<f64> = parts.flatten().collect();
    DMatrix::from_vec(rows, values.len() / rows.max(1), values)
}
