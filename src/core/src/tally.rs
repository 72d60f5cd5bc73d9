//! Running sums of loss increases for one group: by permutation, by row and by donor.

use crate::loss::{Scorer, Summary};
use crate::math::{add_scaled, sum};
use crate::pairs::Pairs;
use crate::simd::vectorized;
use crate::{Error, Result};
use std::ops::Range;

/// A loss together with its values on the untouched data.
pub struct Baseline<'a> {
    pub scorer: Scorer<'a>,
    pub values: Vec<f64>,
    pub mean: f64,
    /// Each row's influence on the mean.
    pub influence: Vec<f64>,
    /// The sum of the values that come from clipped probabilities.
    pub clipped: f64,
}

impl Baseline<'_> {
    /// How the clipped part changes when `rows` take these `values`, each for a `share` of its pairs.
    #[inline(always)]
    pub fn clipped_rise(
        &self,
        rows: impl Iterator<Item = usize> + Clone,
        values: &[f64],
        share: impl Fn(usize) -> f64,
    ) -> f64 {
        let after = self.scorer.clipped(rows.clone(), values, &share);
        if self.clipped == 0.0 {
            return after;
        }
        let own: Vec<f64> = rows.clone().map(|row| self.values[row]).collect();
        after - self.scorer.clipped(rows, &own, share)
    }
}

/// Weighted loss increases, summed.
pub struct Sums {
    /// Empty for exact importance.
    pub by_permutation: Vec<f64>,
    /// What each row suffered as a receiver. When nothing needs it apart, it is
    /// empty and `by_donor` holds both, which halves the memory.
    pub by_row: Vec<f64>,
    /// What each row caused as a donor.
    pub by_donor: Vec<f64>,
    /// The rise in the part of the loss that comes from clipped probabilities.
    pub clipped: f64,
}

impl Sums {
    pub fn new(baseline: &Baseline, permutations: Option<usize>, keep_rows: bool) -> Self {
        let rows = baseline.values.len();
        let apart = Self::keeps_rows(&baseline.scorer, permutations, keep_rows);
        Self {
            by_permutation: vec![0.0; permutations.unwrap_or(0)],
            by_row: vec![0.0; if apart { rows } else { 0 }],
            by_donor: vec![0.0; rows],
            clipped: 0.0,
        }
    }

    pub fn keeps_rows(scorer: &Scorer, permutations: Option<usize>, requested: bool) -> bool {
        requested || permutations.is_none() || scorer.loss.summary == Summary::Balanced
    }

    /// Adds one slot's `values` for `rows`, and says whether they were finite. Overwrites `values`.
    #[inline(always)]
    fn add(
        &mut self,
        baseline: &Baseline,
        pairs: &Pairs,
        slot: usize,
        rows: Range<usize>,
        values: &mut [f64],
    ) -> bool {
        let share = |row| match pairs {
            Pairs::Permuted(_) => 1.0 / self.by_permutation.len() as f64,
            Pairs::Exact { cells, slots } => cells.get(slots.start + slot, row).share,
        };
        self.clipped += baseline.clipped_rise(rows.clone(), values, share);
        for (value, before) in values.iter_mut().zip(&baseline.values[rows.clone()]) {
            *value -= before;
        }
        if let Some(weights) = baseline.scorer.weights() {
            for (value, weight) in values.iter_mut().zip(&weights[rows.clone()]) {
                *value *= weight;
            }
        }
        let (total, position) = (sum(values), pairs.range().start + slot);
        match pairs {
            Pairs::Permuted(permutations) => {
                self.by_permutation[position] += total;
                let by_row =
                    if self.by_row.is_empty() { &mut self.by_donor } else { &mut self.by_row };
                add_scaled(&mut by_row[rows.clone()], 1.0, values);
                let by_donor = self.by_donor.as_mut_slice();
                for (&donor, value) in permutations.donors(slot)[rows].iter().zip(values) {
                    by_donor[donor as usize] += *value;
                }
            }
            Pairs::Exact { cells, .. } => match pairs.common_donor(slot) {
                Some(donor) => {
                    add_scaled(&mut self.by_row[rows], cells.get(position, 0).share, values);
                    self.by_donor[donor as usize] += total;
                }
                None => {
                    for (row, value) in rows.zip(values) {
                        let cell = cells.get(position, row);
                        if cell.share > 0.0 {
                            self.by_row[row] += cell.share * *value;
                            self.by_donor[cell.donor as usize] += *value;
                        }
                    }
                }
            },
        }
        total.is_finite()
    }
}

/// Each row's mean prediction over the donors that it meets, by output and row.
pub struct MeanPrediction {
    pub values: Vec<f64>,
    /// The number of classes if predictions are labels, which then become shares; otherwise 0.
    labels: usize,
    /// The share of one permutation.
    share: f64,
}

impl MeanPrediction {
    pub fn new(baseline: &[f64], labels: usize, permutations: Option<usize>) -> Self {
        let share = 1.0 / permutations.unwrap_or(1) as f64;
        Self { values: vec![0.0; baseline.len() * labels.max(1)], labels, share }
    }

    fn add(
        &mut self,
        all: usize,
        rows: Range<usize>,
        predictions: &[f64],
        share: impl Fn(usize) -> f64,
    ) {
        for (output, predictions) in predictions.chunks(rows.len()).enumerate() {
            for (row, &value) in rows.clone().zip(predictions) {
                if self.labels == 0 {
                    self.values[output * all + row] += share(row) * value;
                } else if (value as usize) < self.labels {
                    self.values[value as usize * all + row] += share(row);
                }
            }
        }
    }

    /// Exactly the `baseline` of so many `rows`, for a group that moves nothing.
    pub fn untouched(baseline: &[f64], labels: usize, rows: usize) -> Vec<f64> {
        let mut mean = Self::new(baseline, labels, None);
        mean.add(rows, 0..rows, baseline, |_| 1.0);
        mean.values
    }
}

/// One group's work in one pass: engines read `pairs` and hand back predictions.
pub struct Tally<'a> {
    pub group: usize,
    pub pairs: Pairs<'a>,
    /// The share of the whole job that this is.
    pub share: f64,
    /// Set once a prediction differs from the baseline by more than rounding.
    /// A group that never moves one scores exactly zero.
    pub moved: bool,
    pub mean: Option<&'a mut MeanPrediction>,
    /// For an engine to take: the values that the host computed, by member, slot and row.
    pub supplied: Vec<f64>,
    baselines: &'a [Baseline<'a>],
    sums: &'a mut [Sums],
    /// Predictions by slot, output and row, for the losses that do not stream.
    held: Vec<f64>,
    values: Vec<f64>,
}

impl<'a> Tally<'a> {
    pub fn new(
        group: usize,
        pairs: Pairs<'a>,
        share: f64,
        baselines: &'a [Baseline<'a>],
        sums: &'a mut [Sums],
    ) -> Self {
        Self {
            group,
            pairs,
            share,
            moved: false,
            mean: None,
            supplied: Vec::new(),
            baselines,
            sums,
            held: Vec::new(),
            values: Vec::new(),
        }
    }

    pub fn rows(&self) -> usize {
        self.baselines[0].values.len()
    }

    /// Takes the predictions of `rows` in `slot`. The order of calls fixes the order of summation.
    pub fn add(&mut self, slot: usize, rows: Range<usize>, predictions: &[f64]) -> Result<()> {
        vectorized(
            #[inline(always)]
            || {
                if !predictions.iter().fold(true, |finite, value| finite & value.is_finite()) {
                    return Err(Error::NonFinitePrediction { group: self.group });
                }
                for (loss, baseline) in self.baselines.iter().enumerate() {
                    if baseline.scorer.streams() {
                        self.values.resize(rows.len(), 0.0);
                        baseline.scorer.score(rows.clone(), predictions, &mut self.values);
                        self.record(loss, slot, rows.clone())?;
                    }
                }
                Ok(())
            },
        )?;
        let all = self.rows();
        match (&mut self.mean, &self.pairs) {
            (Some(mean), &Pairs::Permuted(_)) => {
                let share = mean.share;
                mean.add(all, rows.clone(), predictions, |_| share);
            }
            (Some(mean), Pairs::Exact { cells, slots }) => {
                mean.add(all, rows.clone(), predictions, |row| {
                    cells.get(slots.start + slot, row).share
                });
            }
            (None, _) => {}
        }
        if self.baselines.iter().any(|baseline| !baseline.scorer.streams()) {
            self.hold(slot, rows, predictions);
        }
        Ok(())
    }

    /// Whether [`Self::add_some`] may stand in for [`Self::add`].
    pub fn takes_some(&self) -> bool {
        matches!(self.pairs, Pairs::Permuted(_))
            && self.mean.is_none()
            && self.baselines.iter().all(|baseline| baseline.scorer.streams())
    }

    /// Takes the predictions of those `rows` that change in `slot`, where they meet `donors`.
    pub fn add_some(
        &mut self,
        slot: usize,
        rows: &[u32],
        donors: &[u32],
        predictions: &[f64],
    ) -> Result<()> {
        if !predictions.iter().all(|value| value.is_finite()) {
            return Err(Error::NonFinitePrediction { group: self.group });
        }
        let rows = rows.iter().map(|&row| row as usize);
        self.values.resize(rows.len(), 0.0);
        for (loss, (baseline, sums)) in self.baselines.iter().zip(self.sums.iter_mut()).enumerate()
        {
            baseline.scorer.score_some(rows.clone(), predictions, &mut self.values);
            let share = 1.0 / sums.by_permutation.len() as f64;
            sums.clipped += baseline.clipped_rise(rows.clone(), &self.values, |_| share);
            for ((value, row), &donor) in self.values.iter_mut().zip(rows.clone()).zip(donors) {
                *value = baseline.scorer.weight(row) * (*value - baseline.values[row]);
                sums.by_donor[donor as usize] += *value;
                *sums.by_row.get_mut(row).unwrap_or(&mut sums.by_donor[row]) += *value;
            }
            let total = sum(&self.values);
            sums.by_permutation[self.pairs.range().start + slot] += total;
            if !total.is_finite() {
                return Err(Error::NonFiniteLoss { group: self.group, loss });
            }
        }
        Ok(())
    }

    fn hold(&mut self, slot: usize, rows: Range<usize>, predictions: &[f64]) {
        let (all, outputs) = (self.rows(), predictions.len() / rows.len());
        self.held.resize(self.pairs.slots() * outputs * all, 0.0);
        for (output, values) in predictions.chunks(rows.len()).enumerate() {
            self.held[(slot * outputs + output) * all..][rows.clone()].copy_from_slice(values);
        }
    }

    /// Scores the held predictions of every slot under `loss`, with `score` writing the per-row values.
    pub fn score_held(
        &mut self,
        loss: usize,
        mut score: impl FnMut(&[f64], &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        if self.held.is_empty() {
            return Ok(());
        }
        let (rows, size) = (self.rows(), self.held.len() / self.pairs.slots());
        self.values.resize(rows, 0.0);
        for slot in 0..self.pairs.slots() {
            score(&self.held[slot * size..][..size], &mut self.values)?;
            self.record(loss, slot, 0..rows)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, loss: usize, slot: usize, rows: Range<usize>) -> Result<()> {
        let finite =
            self.sums[loss].add(&self.baselines[loss], &self.pairs, slot, rows, &mut self.values);
        if finite { Ok(()) } else { Err(Error::NonFiniteLoss { group: self.group, loss }) }
    }
}
