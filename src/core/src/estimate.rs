//! Importance and its errors, from a group's sums.

use crate::loss::{Measure, Summary, class_totals};
use crate::math::{add_scaled, mean, standard_error};
use crate::pairs::{Cells, Strata};
use crate::spread::{Clusters, Spread};
use crate::tally::{Baseline, Sums};

/// The per-row detail to keep.
#[derive(Clone, Copy, Default)]
pub struct Keep {
    pub rows: bool,
    pub pseudo_values: bool,
    /// Each row's mean prediction. The number is that of the classes if predictions are labels,
    /// whose shares are then kept, and otherwise 0.
    pub predictions: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    pub importance: f64,
    /// The error from the finite number of permutations.
    pub mc_error: f64,
    /// The sampling error over the rows; NaN for a loss without per-row values.
    pub spread: Spread,
    /// The same for the importance over the baseline.
    pub ratio_error: f64,
    /// The share of a log loss, before or after perturbing, that clipped probabilities make up.
    pub clipped_share: f64,
    pub by_permutation: Vec<f64>,
    /// Each row's mean increase in its own loss, before weighting.
    pub by_row: Vec<f64>,
    /// The importance plus each row's influence on it: a sample for statistical tests.
    pub pseudo_values: Vec<f64>,
    /// The same for the baseline loss.
    pub baseline_values: Vec<f64>,
    /// Each row's influence as a donor, on the scale of `by_row`.
    pub by_donor: Vec<f64>,
    /// By output and row. Only a group's first loss holds it.
    pub mean_prediction: Vec<f64>,
}

impl Sums {
    /// The averaged sums where there are no donors, so that every row has the same influence as one.
    pub fn of_rows(by_row: Vec<f64>, clipped: f64) -> Self {
        Self {
            by_permutation: Vec::new(),
            by_donor: vec![mean(&by_row); by_row.len()],
            by_row,
            clipped,
        }
    }

    /// Turns the sums by row and by donor into means over the partners met.
    pub fn average(&mut self, cells: Option<&Cells>) {
        match cells {
            Some(cells) => {
                let strata = cells.strata();
                let size = |row: usize| strata.members()[strata.of(row)].len() as f64;
                self.by_donor = (0..strata.rows())
                    .map(|row| self.by_donor[cells.representative(row)] / size(row))
                    .collect();
            }
            None => {
                let share = 1.0 / self.by_permutation.len() as f64;
                self.by_row.iter_mut().chain(&mut self.by_donor).for_each(|sum| *sum *= share);
            }
        }
    }
}

impl Estimate {
    /// The rise in loss from one model to another, on the same rows.
    pub fn paired(before: &Baseline, after: &Baseline, clusters: &Clusters, keep: Keep) -> Self {
        let pairs = after.values.iter().zip(&before.values).enumerate();
        let by_row: Vec<f64> =
            pairs.map(|(row, (after, own))| before.scorer.weight(row) * (after - own)).collect();
        let sums = Sums::of_rows(by_row, after.clipped - before.clipped);
        Self::new(before, &sums, &Strata::single(sums.by_row.len()), clusters, keep)
    }

    /// `sums` must have been averaged.
    pub fn new(
        baseline: &Baseline,
        sums: &Sums,
        strata: &Strata,
        clusters: &Clusters,
        keep: Keep,
    ) -> Self {
        let scorer = &baseline.scorer;
        let rows = strata.rows() as f64;
        let variance = scorer.mean(scorer.deviations());
        let worsening = |increase: f64| match scorer.loss.summary {
            Summary::Root => (baseline.mean + increase).max(0.0).sqrt() - baseline.mean.sqrt(),
            Summary::Explained => increase / variance,
            _ => increase,
        };
        let by_permutation: Vec<f64> =
            sums.by_permutation.iter().map(|total| worsening(total / rows)).collect();
        let (increase, importance, mc_error) = if by_permutation.is_empty() {
            let increase = mean(&sums.by_row);
            (increase, worsening(increase), 0.0)
        } else {
            (
                mean(&sums.by_permutation) / rows,
                mean(&by_permutation),
                standard_error(&by_permutation),
            )
        };
        let mut values = influence(baseline, sums, strata, increase);
        rescale(baseline, increase, variance, &mut values);
        let has_rows = scorer.loss.measure != Measure::Foreign { per_row: false };
        let unweighted = |(row, total): (usize, &f64)| total / scorer.weight(row);
        let (level, slope) = match scorer.loss.summary {
            Summary::Root => (baseline.mean.sqrt(), root_slope(baseline.mean)),
            _ => (baseline.mean, 1.0),
        };
        let kept = |values: &[f64], scale: f64, by: f64| -> Vec<f64> {
            values
                .iter()
                .take_while(|_| keep.pseudo_values)
                .map(|value| scale * value + by)
                .collect()
        };
        let (spread, pseudo_values) =
            (Spread::of(&values, clusters), kept(&values, 1.0, importance));
        // These become the influences on the ratio, times the baseline.
        add_scaled(&mut values, -importance / level * slope, &baseline.influence);
        let ratio_error = standard_error(&clusters.units(&values)) / level.abs();
        let (mut by_row, mut by_donor) = Default::default();
        if keep.rows {
            let caused = strata.means(|row| sums.by_donor[row]);
            by_row = sums.by_row.iter().enumerate().map(unweighted).collect();
            by_donor =
                (0..strata.rows()).map(|row| sums.by_donor[row] - caused[strata.of(row)]).collect();
        }
        Self {
            importance,
            mc_error,
            spread: if has_rows { spread } else { Spread::UNKNOWN },
            ratio_error: if has_rows { ratio_error } else { f64::NAN },
            clipped_share: clipped_share(baseline, sums, increase),
            by_permutation,
            by_row,
            by_donor,
            pseudo_values,
            baseline_values: kept(&baseline.influence, slope, level),
            mean_prediction: Vec::new(),
        }
    }
}

pub fn root_slope(mean: f64) -> f64 {
    if mean > 0.0 { 0.5 / mean.sqrt() } else { 0.0 }
}

fn clipped_share(baseline: &Baseline, sums: &Sums, increase: f64) -> f64 {
    let rows = baseline.values.len();
    let before = baseline.clipped;
    let share = |part: f64, mean: f64| if part > 0.0 { part / rows as f64 / mean } else { 0.0 };
    share(before, baseline.mean).max(share(before + sums.clipped, baseline.mean + increase))
}

/// Each row's influence on the mean `increase`.
///
/// The increase is a U-statistic: a row acts once as a receiver, against the overall
/// mean, and once as a donor, against the mean of its stratum.
fn influence(baseline: &Baseline, sums: &Sums, strata: &Strata, increase: f64) -> Vec<f64> {
    let scorer = &baseline.scorer;
    let mut values = sums.by_donor.clone();
    add_scaled(&mut values, 1.0, &sums.by_row);
    // Within a stratum, receivers suffer in total what donors cause.
    if strata.count() == 1 {
        let caused = mean(&values) / 2.0;
        values.iter_mut().for_each(|value| *value -= caused);
    } else {
        let twice_caused = strata.means(|row| values[row]);
        values
            .iter_mut()
            .zip(0..)
            .for_each(|(value, row)| *value -= twice_caused[strata.of(row)] / 2.0);
    }
    if scorer.loss.summary == Summary::Balanced {
        // Balancing fixes each class's total weight, so a receiver counts against its class.
        let truth = scorer.loss.truth;
        let suffered = class_totals(truth, |row| sums.by_row[row]);
        let weight = class_totals(truth, |row| scorer.weight(row));
        for (row, (value, &class)) in values.iter_mut().zip(truth).enumerate() {
            let expected = suffered[class as usize] / weight[class as usize].max(f64::MIN_POSITIVE);
            *value -= scorer.weight(row) * expected;
        }
    } else if let Some(weights) = scorer.weights() {
        add_scaled(&mut values, -increase, weights);
    } else {
        values.iter_mut().for_each(|value| *value -= increase);
    }
    values
}

/// The delta method, for losses that are not the plain mean of their rows.
fn rescale(baseline: &Baseline, increase: f64, variance: f64, influence: &mut [f64]) {
    let scorer = &baseline.scorer;
    for (row, value) in influence.iter_mut().enumerate() {
        match scorer.loss.summary {
            Summary::Root => {
                let before = baseline.influence[row];
                *value = (*value + before) * root_slope(baseline.mean + increase)
                    - before * root_slope(baseline.mean);
            }
            Summary::Explained => {
                let spread = scorer.weight(row) * (scorer.deviations()[row] - variance);
                *value = (*value - increase * spread / variance) / variance;
            }
            _ => return,
        }
    }
}
