//! One loss's account of what each group is owed.

use super::{Background, Chain};
use crate::estimate::Estimate;
use crate::loss::{Loss, Scorer, Summary, top_class};
use crate::math::{add_scaled, mean, standard_error};
use crate::pipeline::Job;
use crate::simd::vectorized;
use crate::tally::{Baseline, Sums};
use crate::{Error, Result};

/// A group whose every row is owed less than this share of the largest loss is owed rounding.
const ROUNDING: f64 = 1e-13;
/// Neighbours in the ranking are as good as tied once their gap is known to this share of the
/// largest value.
const CLOSE: f64 = 0.005;

/// A loss on the averaged predictions of one set.
pub struct Scored {
    /// By row, before weighting.
    values: Vec<f64>,
    mean: f64,
    /// The mean without each part of a sampled background.
    without_part: Vec<f64>,
}

pub struct Ledger<'a> {
    loss: usize,
    /// Its values are on the scale of the reported loss, even for a root.
    pub baseline: Baseline<'a>,
    is_root: bool,
    labels: usize,
    /// By group: the sums by row, and without each part.
    by_row: Vec<Vec<f64>>,
    without_part: Vec<Vec<f64>>,
    /// By group and ordering. Empty if all subsets are visited.
    by_ordering: Vec<Vec<f64>>,
    largest: f64,
    pub is_settled: bool,
}

/// Whose sums a set's loss enters.
#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    /// Those of the groups that come just before and after it in the ordering with this number.
    Ordering(usize),
    /// Those of all groups, with Shapley's weights.
    Subset,
}

impl<'a> Ledger<'a> {
    pub fn new(
        job: &Job<'a>,
        loss: usize,
        mut baseline: Baseline<'a>,
        groups: usize,
        labels: usize,
    ) -> Self {
        let is_root = baseline.scorer.loss.summary == Summary::Root;
        if is_root {
            let linear = Loss { summary: Summary::Mean, ..baseline.scorer.loss.clone() };
            take_root(baseline.mean, &mut baseline.values);
            baseline = Baseline::of(
                Scorer::new(linear, baseline.values.len(), job.weights),
                baseline.values,
            );
        }
        let none = vec![Vec::new(); groups];
        let (by_row, without_part, by_ordering) = (none.clone(), none.clone(), none);
        Self {
            loss,
            baseline,
            is_root,
            labels,
            by_row,
            without_part,
            by_ordering,
            largest: 0.0,
            is_settled: false,
        }
    }

    pub fn untouched(&self, parts: usize) -> Scored {
        let Baseline { values, mean, .. } = &self.baseline;
        Scored {
            values: values.clone(),
            mean: *mean,
            without_part: vec![*mean; if parts > 1 { parts } else { 0 }],
        }
    }

    /// `sums` holds each part's weighted sum of predictions. `foreign` serves a loss of the host's.
    pub fn score(
        &self,
        sums: &[f64],
        background: &Background,
        foreign: impl Fn(usize, &[f64]) -> Result<Vec<f64>>,
    ) -> Result<Scored> {
        let (scorer, rows) = (&self.baseline.scorer, self.baseline.values.len());
        if !crate::math::sum(sums).is_finite() {
            return Err(Error::NonFiniteAverage { loss: self.loss });
        }
        let parts = sums.chunks(sums.len() / background.parts.len());
        let score = |predictions: &[f64]| {
            let votes: Vec<f64>;
            let predictions = if self.labels == 0 {
                predictions
            } else {
                votes = (0..rows)
                    .map(|row| {
                        top_class(self.labels, |class| predictions[class * rows + row]) as f64
                    })
                    .collect();
                &votes
            };
            let mut values = vec![0.0; rows];
            if scorer.is_foreign() {
                scorer.adopt(&foreign(self.loss, predictions)?, &mut values);
            } else {
                vectorized(
                    #[inline(always)]
                    || scorer.score(0..rows, predictions, &mut values),
                );
            }
            let mut mean = scorer.mean(&values);
            if self.is_root {
                mean = take_root(mean, &mut values);
            }
            mean.is_finite()
                .then_some((values, mean))
                .ok_or(Error::NonFiniteAverage { loss: self.loss })
        };
        if parts.len() == 1 {
            let (values, mean) = score(sums)?;
            return Ok(Scored { values, mean, without_part: Vec::new() });
        }
        // Summed afresh, as taking a part from the total could leave a probability below zero.
        let without = |left_out: Option<usize>| {
            let lost =
                left_out.map_or(0.0, |part| background.weight(background.parts[part].clone()));
            let mut total = vec![0.0; sums.len() / parts.len()];
            for (_, sums) in parts.clone().enumerate().filter(|&(part, _)| Some(part) != left_out) {
                vectorized(
                    #[inline(always)]
                    || add_scaled(&mut total, 1.0 / (1.0 - lost), sums),
                );
            }
            score(&total)
        };
        let (values, mean) = without(None)?;
        let without_part =
            (0..parts.len()).map(|part| Ok(without(Some(part))?.1)).collect::<Result<_>>()?;
        Ok(Scored { values, mean, without_part })
    }

    /// Enters the set of the first `size` groups of a `chain`.
    pub fn enter(&mut self, chain: &Chain, size: usize, entry: Entry, scored: &Scored) {
        self.largest = scored
            .values
            .iter()
            .fold(self.largest, |most, value| if value.abs() > most { value.abs() } else { most });
        let (known, unknown) = chain.order.split_at(size);
        match entry {
            Entry::Ordering(number) => {
                for (&group, sign) in
                    known.last().zip(Some(-1.0)).into_iter().chain(unknown.first().zip(Some(1.0)))
                {
                    self.owe(group, sign, scored);
                    let own = &mut self.by_ordering[group];
                    own.resize(own.len().max(number + 1), 0.0);
                    own[number] += sign * scored.mean;
                }
            }
            Entry::Subset => {
                // The chance that a given group comes just after a given set of so many others.
                let all = chain.order.len();
                let chance = |others: usize| {
                    (1..=others)
                        .fold(1.0 / all as f64, |chance, k| chance * k as f64 / (all - k) as f64)
                };
                known.iter().for_each(|&group| self.owe(group, -chance(size - 1), scored));
                unknown.iter().for_each(|&group| self.owe(group, chance(size), scored));
            }
        }
    }

    fn owe(&mut self, group: usize, share: f64, scored: &Scored) {
        for (sums, values) in [
            (&mut self.by_row[group], &scored.values),
            (&mut self.without_part[group], &scored.without_part),
        ] {
            sums.resize(values.len(), 0.0);
            vectorized(
                #[inline(always)]
                || add_scaled(sums, share, values),
            );
        }
    }

    pub fn orderings(&self) -> usize {
        self.by_ordering.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// A group's value in each pair of orderings. Pairs are independent, and orderings are not.
    fn by_pair(&self, group: usize) -> Vec<f64> {
        let mut pairs: Vec<f64> = self.by_ordering[group].chunks(2).map(mean).collect();
        pairs.resize(self.orderings().div_ceil(2), 0.0);
        pairs
    }

    /// Notes whether more orderings are unlikely to change the ranking.
    pub fn settle(&mut self) {
        let mut groups: Vec<Vec<f64>> =
            (0..self.by_row.len()).map(|group| self.by_pair(group)).collect();
        groups.sort_by(|a, b| mean(a).total_cmp(&mean(b)));
        let largest = groups.iter().map(|values| mean(values).abs()).fold(0.0, f64::max);
        self.is_settled = groups.windows(2).all(|neighbours| {
            let gaps: Vec<f64> =
                neighbours[1].iter().zip(&neighbours[0]).map(|(high, low)| high - low).collect();
            2.0 * standard_error(&gaps)
                <= mean(&gaps).max(2.0 * CLOSE * largest) + ROUNDING * self.largest
        });
    }

    /// `is_exact` says that the orderings leave no error. `unsampled` is the share of the rows
    /// that the background lacks.
    pub fn estimate(&self, job: &Job, group: usize, is_exact: bool, unsampled: f64) -> Estimate {
        let (scorer, rows) = (&self.baseline.scorer, self.baseline.values.len());
        let share = 1.0 / self.orderings().max(1) as f64;
        let is_owed =
            self.by_row[group].iter().any(|sum| share * sum.abs() > ROUNDING * self.largest);
        let owed = |row: usize| {
            if is_owed { scorer.weight(row) * share * self.by_row[group][row] } else { 0.0 }
        };
        let by_row: Vec<f64> = (0..rows).map(owed).collect();
        let mut estimate = Estimate::new(
            &self.baseline,
            &Sums::of_rows(by_row, 0.0),
            &job.strata,
            &job.clusters,
            job.keep,
        );
        if !is_owed {
            return estimate;
        }
        let parts = self.without_part[group].len() as f64;
        let by_orderings = if is_exact { 0.0 } else { standard_error(&self.by_pair(group)) };
        let by_background = if parts == 0.0 {
            0.0
        } else {
            (parts - 1.0) * share * standard_error(&self.without_part[group]) * unsampled.sqrt()
        };
        let unit = if scorer.loss.summary == Summary::Explained {
            scorer.mean(scorer.deviations())
        } else {
            1.0
        };
        estimate.mc_error = by_orderings.hypot(by_background) / unit;
        // All rows share this noise, so their spread does not show it.
        estimate.spread.std_error = estimate.spread.std_error.hypot(estimate.mc_error);
        estimate
    }
}

/// Gives the root of the `mean`, and moves `values` onto its tangent there.
fn take_root(mean: f64, values: &mut [f64]) -> f64 {
    let (root, slope) = (mean.sqrt(), crate::estimate::root_slope(mean));
    values.iter_mut().for_each(|value| *value = root + slope * (*value - mean));
    root
}
