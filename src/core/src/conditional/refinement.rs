//! What a ridge regression misses: interactions in the mean, and a changing spread.
//!
//! Networks are trained only where a screen finds signs of either, and kept only if they predict
//! rows that they did not see better than the regression alone.

use super::network::{Aim, Network, Rows};
use super::screen::{Evidence, Screen, centred, standardised, strongest};
use super::terms::{self, Input};
use crate::math::{add_scaled, dot, exp, mean, standard_error};
use crate::pairs::shuffle_rows;

pub const MOST_INPUTS: usize = 8;
/// Each network leaves one part of the rows out. Their mean is the prediction.
const PARTS: usize = 4;
const LEAST_ROWS: usize = 50;
/// A residual is divided by its row's spread and multiplied by another's, so that is bounded.
const MOST_LOG_SPREAD: f64 = 2.5;

/// Networks of some linear terms and the regression's own fit. Empty if there are none.
#[derive(Clone, Default)]
pub struct Ensemble {
    pub inputs: Vec<usize>,
    pub weights: Vec<f64>,
    /// Multiplies their mean.
    pub scale: f64,
}

fn network_rows(screen: &Screen, inputs: &[usize], fit: &[f64]) -> Rows {
    Rows::new(&inputs.iter().map(|&term| screen.term(term)).chain([fit]).collect::<Vec<_>>())
}

/// A chi-squared variable with few degrees of freedom rarely passes this in so many `tries`.
fn beyond_chance(tries: usize) -> f64 {
    2.0 * (tries.max(1) as f64).ln() + 8.0
}

impl Ensemble {
    pub fn predict(&self, screen: &Screen, fit: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; fit.len()];
        if !self.weights.is_empty() {
            let rows = network_rows(screen, &self.inputs, fit);
            for network in Network::load(&self.weights, &rows) {
                for (sum, output) in sums.iter_mut().zip(network.predict(&rows)) {
                    *sum += output * self.scale / PARTS as f64;
                }
            }
        }
        sums
    }

    /// Each row's spread, relative to the overall one.
    pub fn spreads(&self, screen: &Screen, fit: &[f64]) -> Vec<f64> {
        self.predict(screen, fit).into_iter().map(bounded_spread).collect()
    }

    /// The networks, and each row's output from the one that did not see it.
    fn train(
        screen: &Screen,
        inputs: Vec<usize>,
        fit: &[f64],
        target: &[f64],
        aim: Aim,
    ) -> (Self, Vec<f64>) {
        let rows = network_rows(screen, &inputs, fit);
        let order = shuffle_rows(0, 0, &(0..fit.len() as u32).collect::<Vec<_>>());
        let (mut weights, mut unseen) = (Vec::new(), vec![0.0; fit.len()]);
        for (part, left_out) in
            crate::pairs::even_runs(order.len(), order.len().div_ceil(PARTS)).enumerate()
        {
            let chosen = [&order[..left_out.start], &order[left_out.end..]].concat();
            let network = Network::train(&rows, target, &chosen, aim, part);
            let outputs = network.predict(&rows);
            order[left_out].iter().for_each(|&row| unseen[row as usize] = outputs[row as usize]);
            weights.extend(network.store());
        }
        (Self { inputs, weights, scale: 1.0 }, unseen)
    }
}

fn bounded_spread(log: f64) -> f64 {
    exp(log.clamp(-MOST_LOG_SPREAD, MOST_LOG_SPREAD))
}

/// Whether the rows' `gains` are positive by more than their standard error.
fn is_better(gains: impl Iterator<Item = f64>) -> bool {
    let gains: Vec<f64> = gains.collect();
    mean(&gains) > standard_error(&gains)
}

/// One target of a regression, on the rows of a screen.
pub struct Target<'a> {
    screen: &'a Screen,
    /// The columns that must not be read.
    group: &'a [usize],
    /// As if each row had been left out.
    fit: Vec<f64>,
    pub residual: Vec<f64>,
    evidence: Vec<Evidence>,
}

impl<'a> Target<'a> {
    pub fn new(screen: &'a Screen, group: &'a [usize], fit: Vec<f64>, residual: Vec<f64>) -> Self {
        Self { evidence: screen.evidence(&[&residual], group), screen, group, fit, residual }
    }

    /// Networks for the residual, which loses what they predict. `slopes` holds the regression's
    /// coefficient for each linear term.
    pub fn refine_mean(&mut self, slopes: &[f64]) -> Ensemble {
        let size = (dot(&self.residual, &self.residual) / self.fit.len() as f64).sqrt();
        if self.fit.len() < LEAST_ROWS || size < 1e-4 {
            return Ensemble::default();
        }
        let Some(inputs) = self.interacting(slopes, size) else { return Ensemble::default() };
        let target: Vec<f64> = self.residual.iter().map(|value| value / size).collect();
        let (networks, unseen) =
            Ensemble::train(self.screen, inputs, &self.fit, &target, Aim::Mean);
        let gain = |(target, output): (&f64, &f64)| output * (2.0 * target - output);
        if !is_better(target.iter().zip(&unseen).map(gain)) {
            return Ensemble::default();
        }
        self.residual.iter_mut().zip(unseen).for_each(|(value, output)| *value -= size * output);
        self.evidence = self.screen.evidence(&[&self.residual], self.group);
        Ensemble { scale: size, ..networks }
    }

    /// The inputs that matter, if any of them shows more than the regression has found.
    fn interacting(&self, slopes: &[f64], size: f64) -> Option<Vec<usize>> {
        let evidence = &self.evidence;
        let (bound, rows) = (beyond_chance(self.screen.tries), self.fit.len());
        let left = |evidence: &Evidence| evidence.bent + evidence.spread;
        let score = |(evidence, slope): (&Evidence, &f64)| {
            evidence.total() + (slope / size).powi(2) * rows as f64
        };
        let scores: Vec<f64> = evidence.iter().zip(slopes).map(score).collect();
        let top = strongest(&scores, MOST_INPUTS);
        let (mut residual, ones) = (centred(self.residual.iter().copied()), vec![1.0; rows]);
        // Shrinkage leaves a straight trend in the fit, which a hinge would take for a curve.
        let fit = standardised(self.fit.iter().copied());
        let trend = dot(&residual, &fit) / rows as f64;
        add_scaled(&mut residual, -trend, &fit);
        let shows = |terms: Vec<terms::Term>| {
            terms.into_iter().any(|term| term.evidence(&residual, &ones) > beyond_chance(100))
        };
        let mut is_active: Vec<bool> =
            top.iter().map(|&term| left(&evidence[term]) > bound).collect();
        for (first, second) in terms::pairs(top.len()) {
            if shows(terms::interactions(
                self.screen.input(top[first]),
                self.screen.input(top[second]),
            )) {
                (is_active[first], is_active[second]) = (true, true);
            }
        }
        let is_bent = || shows(terms::curves(Input { values: &fit, is_numeric: true }));
        (is_active.contains(&true) || is_bent()).then(|| {
            let kept = top
                .iter()
                .zip(is_active)
                .filter(|&(&term, is_active)| is_active || scores[term] > bound);
            kept.map(|(&term, _)| term).collect()
        })
    }

    /// Networks for the logarithm of the residual's size.
    pub fn refine_spread(&self) -> Ensemble {
        let sizes: Vec<f64> = self.residual.iter().map(|value| value.abs()).collect();
        let typical = mean(&sizes);
        if sizes.len() < LEAST_ROWS || typical < 1e-4 {
            return Ensemble::default();
        }
        let evidence = &self.evidence;
        let excess = |one: &Evidence| one.spread - beyond_chance(self.screen.tries);
        let inputs = strongest(&evidence.iter().map(excess).collect::<Vec<_>>(), MOST_INPUTS);
        if inputs.is_empty() {
            return Ensemble::default();
        }
        let target: Vec<f64> = sizes.iter().map(|size| size / typical).collect();
        let (networks, unseen) =
            Ensemble::train(self.screen, inputs, &self.fit, &target, Aim::LogMean);
        // The gain in the log likelihood of a Laplace distribution.
        let gain = |(size, log): (&f64, f64)| {
            size - size / bounded_spread(log) - log.clamp(-MOST_LOG_SPREAD, MOST_LOG_SPREAD)
        };
        if is_better(target.iter().zip(unseen).map(gain)) { networks } else { Ensemble::default() }
    }
}
