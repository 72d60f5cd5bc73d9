//! How each column is predicted from those outside its group.

use super::calibration::{self, AS_FITTED, Calibration};
use super::refinement::{Ensemble, Target};
use super::ridge::{self, Fit};
use super::screen::Screen;
use super::{BLOCK_ROWS, Design, group_of_each_member};
use crate::Result;
use crate::math::{add_scaled, dot};
use crate::pairs::even_runs;
use crate::runtime::Progress;
use nalgebra::DMatrix;
use rayon::prelude::*;

/// Screens, networks and calibrations have few parameters, and gain little from more rows.
const SCREEN_ROWS: usize = 4096;
/// The rarer categories of a column keep their linear fit.
const MOST_REFINED_TARGETS: usize = 4;

#[derive(Clone)]
pub struct Regression {
    pub column: usize,
    /// The terms of the design that it uses.
    pub terms: Vec<usize>,
    /// For each target in turn, one for each of those terms.
    pub coefficients: Vec<f64>,
    /// What is added to the first few targets.
    pub means: Vec<Ensemble>,
    pub spread: Ensemble,
    pub calibration: Calibration,
    /// The share of the column's variance that the others are expected to explain in new rows.
    pub explained: f64,
    /// How much of its own value a row's fit holds: 0 for rows that it was not fitted on.
    pub leverage: f64,
}

#[derive(Default)]
pub struct Expectation {
    /// Each row's expected value, or for each category its probability.
    pub values: Vec<Vec<f64>>,
    /// For a numeric column, each row's relative spread.
    pub spread: Vec<f64>,
}

/// A regression for each member of each of `groups`, in order.
pub fn fit(design: &Design, groups: &[Vec<usize>], progress: &Progress) -> Result<Vec<Regression>> {
    fit_as_needed(design, groups, true, progress)
}

/// Only a regression that `is_sampler` needs a spread or a calibration.
pub(super) fn fit_as_needed(
    design: &Design,
    groups: &[Vec<usize>],
    is_sampler: bool,
    progress: &Progress,
) -> Result<Vec<Regression>> {
    let thinned = design.thinned(SCREEN_ROWS);
    let screen = Screen::new(&thinned, 0..thinned.rows);
    let rows = if design.is_wide() { thinned.rows } else { design.rows };
    let fits = ridge::fit(design, &screen, groups, progress)?;
    let refine = |(fit, group): (Fit, &[usize])| {
        progress.check()?;
        let mut regression = Regression::new(design, fit, rows);
        regression.refine(&thinned, &screen, group, is_sampler);
        Ok(regression)
    };
    fits.into_par_iter().zip(group_of_each_member(groups)).map(refine).collect()
}

impl Regression {
    fn new(design: &Design, fit: Fit, rows: usize) -> Self {
        let leverage = (fit.freedom / rows as f64).min(0.9);
        let total = design.bases[fit.column].freedom() as f64;
        let explained =
            if total > 0.0 { 1.0 - fit.residual / total / (1.0 - leverage).powi(2) } else { 0.0 };
        Self {
            column: fit.column,
            terms: fit.terms,
            coefficients: fit.coefficients.data.into(),
            means: Vec::new(),
            spread: Ensemble::default(),
            calibration: AS_FITTED,
            explained: explained.clamp(0.0, 1.0),
            // Leaving a row out of the overall mean too would mark its own value, which the
            // networks and the calibration would learn.
            leverage: (leverage - 1.0 / rows as f64).max(0.0),
        }
    }

    fn slopes(&self, target: usize) -> impl Iterator<Item = (&usize, &f64)> {
        self.terms.iter().zip(&self.coefficients[target * self.terms.len()..])
    }

    /// The ridge's fit of one target: roughly what it would be had each row been left out.
    fn linear_fit(&self, design: &Design, screen: &Screen, target: usize) -> Vec<f64> {
        let mut fit = vec![0.0; screen.rows()];
        let own = design.targets(self.column).start + target;
        for (&term, slope) in self.slopes(target).chain([(&own, &-self.leverage)]) {
            add_scaled(&mut fit, slope / (1.0 - self.leverage), screen.term(term));
        }
        fit
    }

    /// The whole fit of one target, on its standard scale.
    pub(super) fn fitted(&self, design: &Design, screen: &Screen, target: usize) -> Vec<f64> {
        let mut fit = self.linear_fit(design, screen, target);
        if let Some(networks) = self.means.get(target) {
            let rest = networks.predict(screen, &fit);
            add_scaled(&mut fit, 1.0, &rest);
        }
        fit
    }

    fn refine(&mut self, design: &Design, screen: &Screen, group: &[usize], is_sampler: bool) {
        let basis = &design.bases[self.column];
        let values = design.read(self.column, 0..screen.rows());
        let mut fits = DMatrix::zeros(basis.targets(), screen.rows());
        let (mut before, mut after) = (0.0, 0.0);
        for (position, term) in design.targets(self.column).enumerate() {
            let (fit, own) = (self.linear_fit(design, screen, position), screen.term(term));
            // A missing number has no residual.
            let is_known = |row: usize| !basis.is_numeric() || values[row].is_finite();
            let residual =
                (0..fit.len()).map(|row| f64::from(is_known(row)) * (own[row] - fit[row]));
            let mut residual: Vec<f64> = residual.collect();
            before += dot(&residual, &residual);
            if position < MOST_REFINED_TARGETS {
                let mut slopes = vec![0.0; design.terms()];
                self.slopes(position).for_each(|(&term, &slope)| slopes[term] = slope);
                let mut target = Target::new(screen, group, fit, residual);
                self.means.push(target.refine_mean(&slopes));
                if basis.is_numeric() && is_sampler {
                    self.spread = target.refine_spread();
                }
                residual = target.residual;
            }
            after += dot(&residual, &residual);
            for (row, residual) in residual.iter().enumerate() {
                fits[(position, row)] = basis.restore(position, own[row] - residual);
            }
        }
        if after < before {
            self.explained = 1.0 - (1.0 - self.explained) * after / before;
        }
        if basis.targets() > 1 && is_sampler {
            self.calibration = calibration::fit(&fits, &basis.shares, &values);
        }
    }

    fn expect(&self, design: &Design, screen: &Screen, all: &mut Expectation) {
        let basis = &design.bases[self.column];
        let fits: Vec<_> = (0..basis.targets()).map(|at| self.fitted(design, screen, at)).collect();
        all.values.resize(fits.len(), Vec::new());
        let mut values = vec![0.0; fits.len()];
        for row in 0..screen.rows() {
            for (target, (value, fit)) in values.iter_mut().zip(&fits).enumerate() {
                *value = basis.restore(target, fit[row]);
            }
            if !basis.is_numeric() {
                calibration::apply(self.calibration, &basis.shares, &mut values);
            }
            all.values.iter_mut().zip(&values).for_each(|(all, &value)| all.push(value));
        }
        if basis.is_numeric() {
            all.spread.extend(self.spread.spreads(screen, &self.linear_fit(design, screen, 0)));
        }
    }
}

/// What each regression expects of each row.
pub fn predict(
    design: &Design,
    regressions: &[Regression],
    progress: &Progress,
) -> Result<Vec<Expectation>> {
    let mut all: Vec<Expectation> = regressions.iter().map(|_| Expectation::default()).collect();
    for rows in even_runs(design.rows, BLOCK_ROWS) {
        let screen = Screen::new(design, rows);
        regressions.par_iter().zip(&mut all).try_for_each(|(regression, all)| {
            regression.expect(design, &screen, all);
            progress.check()
        })?;
    }
    Ok(all)
}
