//! The rows whose values stand in for the groups that are not known.

use crate::column::Column;
use std::ops::Range;

pub struct Background<'a> {
    pub rows: Vec<u32>,
    /// They sum to 1.
    pub weights: &'a [f64],
    /// A sample is cut into parts, which are left out in turn to find its error.
    pub parts: Vec<Range<usize>>,
}

impl Background<'_> {
    pub fn weight(&self, rows: Range<usize>) -> f64 {
        self.weights[rows].iter().sum()
    }
}

/// Consecutive runs of background rows, within each of which a model's scores are averaged.
pub struct Pools<'a> {
    pub rows: &'a [u32],
    /// By row: its pool, and its share of that pool's weight.
    pub shares: Vec<(usize, f64)>,
    pub count: usize,
}

impl<'a> Pools<'a> {
    pub fn new(background: &'a Background, runs: &[Range<usize>]) -> Self {
        let shares = runs.iter().enumerate().flat_map(|(pool, run)| {
            let total = background.weight(run.clone());
            background.weights[run.clone()].iter().map(move |weight| (pool, weight / total))
        });
        let rows = &background.rows[runs[0].start..runs[runs.len() - 1].end];
        Self { rows, shares: shares.collect(), count: runs.len() }
    }

    pub fn read(&self, column: &Column) -> Vec<f64> {
        self.rows.iter().map(|&row| column.get(row as usize)).collect()
    }

    /// Each pool's mean of a value for each row.
    pub fn means(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut means = vec![0.0; self.count];
        self.shares
            .iter()
            .zip(values)
            .for_each(|(&(pool, share), value)| means[pool] += share * value);
        means
    }
}
