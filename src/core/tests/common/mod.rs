// Each test file compiles this module for itself, and uses only a part of it.
#![allow(dead_code)]

use pfi_core::Result;
use pfi_core::engine::Engine;
use pfi_core::estimate::{Estimate, Keep};
use pfi_core::loss::{Loss, Measure, RowLoss, Scorer, Summary, Ties};
use pfi_core::pairs::{Schedule, Strata};
use pfi_core::pipeline::{Job, importance};
use pfi_core::runtime::{Host, Runtime};
use pfi_core::spread::Clusters;
use pfi_core::tally::Baseline;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

/// A host that never cancels.
pub struct Idle;

impl Host for Idle {
    fn poll(&self, _done: f64) -> Result<()> {
        Ok(())
    }
}

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A loss that reads the first output.
pub fn loss<'a>(measure: Measure<'a>, summary: Summary, truth: &'a [f64]) -> Loss<'a> {
    Loss { measure, summary, truth, outputs: 0..1, ties: Ties::default() }
}

pub fn mean_loss(kind: RowLoss, truth: &[f64]) -> Loss<'_> {
    loss(Measure::Row(kind), Summary::Mean, truth)
}

/// A job with no weights, strata, clusters or limits, which keeps the losses' per-row detail.
pub fn job<'a>(losses: Vec<Loss<'a>>, schedule: Schedule<'a>) -> Job<'a> {
    Job {
        strata: Strata::single(losses[0].truth.len()),
        clusters: Clusters::Rows(losses[0].truth.len()),
        losses,
        weights: None,
        schedule,
        keep: Keep { rows: true, pseudo_values: true, predictions: None },
        memory: 1 << 26,
        exact_limit: f64::INFINITY,
    }
}

pub fn no_foreign(_loss: usize, _predictions: &[f64]) -> Result<Vec<f64>> {
    unreachable!("no loss is foreign")
}

pub fn baseline<'a>(loss: Loss<'a>, weights: Option<&[f64]>, predictions: &[f64]) -> Baseline<'a> {
    let rows = loss.truth.len();
    Baseline::new(0, Scorer::new(loss, rows, weights), rows, predictions, &no_foreign).unwrap()
}

/// The estimates by group, then by loss.
pub fn run(job: &Job, engine: &mut dyn Engine, threads: usize) -> Result<Vec<Vec<Estimate>>> {
    importance(job, engine, &no_foreign, &Runtime::new(threads, &Idle)?)
}

/// Case weights or none. Some are zero, but none of the first `positive`.
pub fn weights(rows: usize, positive: usize) -> impl Strategy<Value = Option<Vec<f64>>> {
    let weight = move |row| {
        (0..6, 0.2..3.0).prop_map(move |(die, w)| if die == 0 && row >= positive { 0.0 } else { w })
    };
    prop::option::of((0..rows).map(weight).collect::<Vec<_>>())
}

/// Up to three strata, numbered without gaps.
pub fn strata(rows: usize) -> impl Strategy<Value = Vec<u32>> {
    (1..4u32, prop::collection::vec(0..6u32, rows)).prop_map(|(count, draws)| {
        (0..).zip(draws).map(|(row, draw)| if row < count { row } else { draw % count }).collect()
    })
}

/// Permutations within `strata`, each a list of donors counted from 0.
pub fn permutations(strata: &[u32], count: usize, seed: u64) -> Vec<Vec<usize>> {
    let permutation = |index: usize| {
        let mut donors = vec![0; strata.len()];
        for members in Strata::new(strata.to_vec()).members() {
            let shuffled = pfi_core::pairs::shuffle_rows(seed, index, members);
            members.iter().zip(shuffled).for_each(|(&row, to)| donors[row as usize] = to as usize);
        }
        donors
    };
    (0..count).map(permutation).collect()
}

/// Permutations in the form that `Schedule::Given` borrows.
pub fn given(permutations: &[Vec<usize>]) -> ndarray::Array2<i32> {
    let shape = (permutations.len(), permutations[0].len());
    ndarray::Array2::from_shape_fn(shape, |(index, row)| permutations[index][row] as i32 + 1)
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values: Vec<f64> = values.into_iter().collect();
    values.iter().sum::<f64>() / values.len() as f64
}

/// Each row's influence on a `statistic` of the rows' masses: the infinitesimal jackknife.
///
/// It differentiates the definition numerically, so it shares no algebra with the crate.
pub fn influences(rows: usize, statistic: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    const STEP: f64 = 1e-5;
    let nudged = |row: usize, step: f64| {
        let mut masses = vec![1.0; rows];
        masses[row] += step;
        statistic(&masses)
    };
    (0..rows)
        .map(|row| rows as f64 * (nudged(row, STEP) - nudged(row, -STEP)) / (2.0 * STEP))
        .collect()
}

/// The tolerance suits `influences`. A NaN is close to nothing.
#[track_caller]
pub fn assert_close(actual: &[f64], expected: &[f64]) {
    let close = |(a, e): (&f64, &f64)| (a - e).abs() <= 1e-7 * (1.0 + e.abs());
    assert!(
        actual.len() == expected.len() && actual.iter().zip(expected).all(close),
        "got {actual:?}\nexpected {expected:?}"
    );
}
