//! Ridge regressions of each group on all other columns.
//!
//! With P the inverse of the penalised moments of all linear terms, the residuals of a group G
//! have the coefficients `P[, G] P[G, G]^-1`. So one factorisation for each penalty serves every
//! group, and each column takes the penalty that generalised cross-validation prefers. The curves
//! of other columns then join where they explain more of the residual than chance would.

use super::Design;
use super::calibration::{self, AS_FITTED, Calibration};
use crate::runtime::Progress;
use crate::{Error, Result};
use nalgebra::DMatrix;
use rayon::prelude::*;

const PENALTIES: [f64; 6] = [1e-6, 3e-3, 3e-2, 0.3, 3.0, 1e4];
/// Plain generalised cross-validation is too ready to interpolate.
const FREEDOM_COST: f64 = 1.2;
const MOST_CURVED_COLUMNS: usize = 8;
const CALIBRATION_ROWS: usize = 4096;

/// How one column is predicted.
#[derive(Clone)]
pub struct Regression {
    pub column: usize,
    /// For each target in turn, one for each term of the design.
    pub coefficients: Vec<f64>,
    pub calibration: Calibration,
    /// The share of the column's variance that the others are expected to explain in new rows.
    pub explained: f64,
}

struct Fit {
    column: usize,
    /// A row for each term, and a column for each target.
    coefficients: DMatrix<f64>,
    /// The targets' total residual variance, and the degrees of freedom used.
    residual: f64,
    freedom: f64,
    penalty: usize,
}

impl Fit {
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

/// A regression for each member of each of `groups`, in order.
pub fn fit(design: &Design, groups: &[Vec<usize>], progress: &Progress) -> Result<Vec<Regression>> {
    let (moments, linear) = (design.moments(progress)?, design.linear_terms());
    let inverses = PENALTIES.par_iter().map(|penalty| {
        progress.check()?;
        invert(moments.columns(0, linear) + DMatrix::identity(linear, linear) * *penalty)
    });
    let ridge = Ridge { design, moments: &moments, inverses: inverses.collect::<Result<_>>()? };
    let fits =
        groups.par_iter().map(|group| progress.check().and_then(|()| ridge.best_fits(group)));
    let mut fits: Vec<Fit> = fits.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    let groups: Vec<&[usize]> =
        groups.iter().flat_map(|group| group.iter().map(|_| &group[..])).collect();
    ridge.add_curves(&mut fits, &groups, progress)?;
    finish(design, fits, progress)
}

impl Ridge<'_, '_> {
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
                let fit =
                    Fit { column, coefficients, residual: residual.max(0.0), freedom, penalty };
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

/// Each regression's fitted values on its column's scale, with a column for each of the first `rows`.
fn fitted<'r>(
    design: &Design,
    regressions: impl Iterator<Item = &'r Regression> + Clone,
    rows: usize,
    progress: &Progress,
) -> Result<Vec<DMatrix<f64>>> {
    let coefficients = side_by_side(
        design.terms(),
        regressions.clone().map(|regression| regression.coefficients.clone()),
    );
    let all =
        design.times(&coefficients, if coefficients.is_empty() { 0 } else { rows }, progress)?;
    let mut end = 0;
    let own = regressions.map(|regression| {
        let (basis, first) = (&design.bases[regression.column], end);
        end += basis.targets();
        DMatrix::from_fn(basis.targets(), rows, |target, row| {
            basis.restore(target, all[(row, first + target)])
        })
    });
    Ok(own.collect())
}

fn finish(design: &Design, fits: Vec<Fit>, progress: &Progress) -> Result<Vec<Regression>> {
    let leverages: Vec<f64> =
        fits.iter().map(|fit| (fit.freedom / design.rows as f64).min(0.9)).collect();
    let regressions = fits.into_iter().zip(&leverages).map(|(fit, leverage)| {
        let total = design.bases[fit.column].freedom() as f64;
        let explained =
            if total > 0.0 { 1.0 - fit.residual / total / (1.0 - leverage).powi(2) } else { 0.0 };
        Regression {
            column: fit.column,
            coefficients: fit.coefficients.data.into(),
            calibration: AS_FITTED,
            explained: explained.clamp(0.0, 1.0),
        }
    });
    let mut regressions: Vec<Regression> = regressions.collect();
    let categorical = regressions
        .iter_mut()
        .zip(leverages)
        .filter(|(regression, _)| design.bases[regression.column].targets() > 1);
    let (categorical, rows) = (categorical.collect::<Vec<_>>(), design.rows.min(CALIBRATION_ROWS));
    let values =
        fitted(design, categorical.iter().map(|(regression, _)| &**regression), rows, progress)?;
    categorical.into_par_iter().zip(values).try_for_each(
        |((regression, leverage), mut values)| {
            let codes = design.columns[regression.column].read(0..rows);
            // Roughly what each row's fit would be had it been left out. Leaving it out of the
            // overall shares too would mark its own category, which the calibration would learn.
            let leverage = (leverage - 1.0 / design.rows as f64).max(0.0);
            for (mut fits, &code) in values.column_iter_mut().zip(codes.iter()) {
                for (fit, category) in fits.iter_mut().zip(1..) {
                    *fit = (*fit - leverage * f64::from(code == f64::from(category)))
                        / (1.0 - leverage);
                }
            }
            regression.calibration =
                calibration::fit(&values, &design.bases[regression.column].shares, &codes);
            progress.check()
        },
    )?;
    Ok(regressions)
}

/// For each regression, each row's expected value, or its probability of each category in turn.
pub fn predict(
    design: &Design,
    regressions: &[Regression],
    progress: &Progress,
) -> Result<Vec<Vec<f64>>> {
    let values = fitted(design, regressions.iter(), design.rows, progress)?;
    let finish = |(regression, mut values): (&Regression, DMatrix<f64>)| {
        let basis = &design.bases[regression.column];
        if !basis.is_numeric() {
            for fits in values.as_mut_slice().chunks_mut(basis.targets().max(1)) {
                calibration::apply(regression.calibration, &basis.shares, fits);
            }
        }
        Vec::from(values.transpose().data)
    };
    Ok(regressions.par_iter().zip(values).map(finish).collect())
}
