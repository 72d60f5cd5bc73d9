//! A tally's sums against a loop over the pairs.

mod common;

use common::{
    assert_close, baseline, config, given, loss, mean, mean_loss, permutations, strata, weights,
};
use pfi_core::loss::{Loss, Measure, RowLoss, Summary};
use pfi_core::pairs::{Cells, Pairs, Permutations, Schedule, Strata};
use pfi_core::runtime::Progress;
use pfi_core::tally::{Baseline, Sums, Tally};
use pfi_core::{Error, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use std::ops::Range;

const GROUP: usize = 7;

#[derive(Debug)]
struct Data {
    truth: Vec<f64>,
    feature: Vec<u32>,
    weights: Option<Vec<f64>>,
    strata: Vec<u32>,
}

fn data() -> impl Strategy<Value = Data> {
    (3..24usize)
        .prop_flat_map(|n| (vec(-2.0..2.0, n), vec(0..5u32, n), weights(n, 1), strata(n)))
        .prop_map(|(truth, feature, weights, strata)| Data { truth, feature, weights, strata })
}

impl Data {
    fn rows(&self) -> Range<usize> {
        0..self.truth.len()
    }

    fn predict(&self, row: usize, donor: usize) -> f64 {
        (row as f64 + 1.0).sin() * f64::from(self.feature[donor])
    }

    /// The model's predictions follow an output that no loss reads.
    fn outputs(&self, rows: Range<usize>, donor: impl Fn(usize) -> usize) -> Vec<f64> {
        let unread = rows.clone().map(|_| 99.0);
        unread.chain(rows.map(|row| self.predict(row, donor(row)))).collect()
    }

    fn baseline(&self) -> Baseline<'_> {
        let loss = Loss { outputs: 1..2, ..mean_loss(RowLoss::Squared, &self.truth) };
        baseline(loss, self.weights.as_deref(), &self.outputs(self.rows(), |row| row))
    }

    /// The rise in squared error, times a weight that averages 1.
    fn rise(&self, row: usize, donor: usize) -> f64 {
        let weight = self.weights.as_ref().map_or(1.0, |all| all[row] / mean(all.clone()));
        let error = |donor| (self.truth[row] - self.predict(row, donor)).powi(2);
        weight * (error(donor) - error(row))
    }

    /// Hands over every slot's predictions, in runs of at most `run` rows.
    fn feed(&self, tally: &mut Tally, run: usize) {
        for start in self.rows().step_by(run) {
            let rows = start..self.truth.len().min(start + run);
            for slot in 0..tally.pairs.slots() {
                let outputs = self.outputs(rows.clone(), |row| tally.pairs.donor(slot, row) as _);
                tally.add(slot, rows.clone(), &outputs).unwrap();
            }
        }
    }

    /// The sums for `donors`, gathered in two passes.
    fn permuted(
        &self,
        baseline: Baseline,
        donors: &[Vec<usize>],
        run: usize,
        keep_rows: bool,
    ) -> Sums {
        let mut sums = [Sums::new(&baseline, Some(donors.len()), keep_rows)];
        let baselines = [baseline];
        for slots in [0..1, 1..donors.len()] {
            let loaded = load(donors, slots);
            let mut tally = Tally::new(GROUP, Pairs::Permuted(&loaded), 1.0, &baselines, &mut sums);
            self.feed(&mut tally, run);
            if !baselines[0].scorer.streams() {
                let squared = self.baseline().scorer;
                let score = |held: &[f64], values: &mut [f64]| {
                    squared.score(self.rows(), held, values);
                    Ok(())
                };
                tally.score_held(0, score).unwrap();
            }
        }
        let [sums] = sums;
        sums
    }
}

fn load(donors: &[Vec<usize>], slots: Range<usize>) -> Permutations {
    let (mut loaded, strata) = (Permutations::default(), Strata::single(donors[0].len()));
    loaded
        .load(Schedule::Given(given(donors).view()), &strata, slots, &Progress::default())
        .unwrap();
    loaded
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn each_rise_counts_for_its_permutation_row_and_donor(
        data in data(), count in 2..6usize, seed in any::<u64>(), run in 1..30usize, held in any::<bool>()
    ) {
        let donors = permutations(&data.strata, count, seed);
        let (mut by_permutation, mut by_row) = (vec![0.0; count], vec![0.0; data.truth.len()]);
        let mut by_donor = by_row.clone();
        for (index, donors) in donors.iter().enumerate() {
            for (row, &donor) in donors.iter().enumerate() {
                by_permutation[index] += data.rise(row, donor);
                by_row[row] += data.rise(row, donor);
                by_donor[donor] += data.rise(row, donor);
            }
        }
        let baseline = || {
            let mut baseline = data.baseline();
            if held {
                baseline.scorer.loss.measure = Measure::Foreign { per_row: true };
            }
            baseline
        };

        let apart = data.permuted(baseline(), &donors, run, true);
        assert_close(&apart.by_permutation, &by_permutation);
        assert_close(&apart.by_row, &by_row);
        assert_close(&apart.by_donor, &by_donor);

        let merged = data.permuted(baseline(), &donors, run, false);
        let both: Vec<f64> = data.rows().map(|row| by_row[row] + by_donor[row]).collect();
        assert_close(&merged.by_permutation, &by_permutation);
        assert_close(&merged.by_row, &[]);
        assert_close(&merged.by_donor, &both);
    }

    #[test]
    fn cells_stand_for_every_pair_in_a_stratum(data in data(), run in 1..30usize) {
        let strata = Strata::new(data.strata.clone());
        let (cells, baselines) = (Cells::new(&data.feature, &strata), [data.baseline()]);
        let mut sums = [Sums::new(&baselines[0], None, false)];
        for slots in [0..1, 1..cells.slots()] {
            let pairs = Pairs::Exact { cells: &cells, slots };
            data.feed(&mut Tally::new(GROUP, pairs, 1.0, &baselines, &mut sums), run);
        }
        sums[0].average(Some(&cells));

        let data = &data;
        let partners = |own: usize| data.rows().filter(move |&row| data.strata[row] == data.strata[own]);
        let suffered = |row| mean(partners(row).map(|donor| data.rise(row, donor)));
        let caused = |donor| mean(partners(donor).map(|row| data.rise(row, donor)));
        assert_close(&sums[0].by_permutation, &[]);
        assert_close(&sums[0].by_row, &data.rows().map(suffered).collect::<Vec<_>>());
        assert_close(&sums[0].by_donor, &data.rows().map(caused).collect::<Vec<_>>());
    }
}

/// Runs `work` on a tally of two rows, whose losses are absolute error, Poisson deviance and AUC.
fn attempt(work: impl FnOnce(&mut Tally) -> Result<()>) -> Result<()> {
    let truth = [0.0, 1.0];
    let losses = [
        mean_loss(RowLoss::Absolute, &truth),
        mean_loss(RowLoss::Poisson, &truth),
        loss(Measure::Auc, Summary::Negated, &truth),
    ];
    let baselines = losses.map(|loss| baseline(loss, None, &[1.0, 2.0]));
    let mut sums = baselines.each_ref().map(|baseline| Sums::new(baseline, Some(1), false));
    let loaded = load(&[vec![1, 0]], 0..1);
    work(&mut Tally::new(GROUP, Pairs::Permuted(&loaded), 1.0, &baselines, &mut sums))
}

#[test]
fn a_prediction_that_is_not_finite_names_its_group() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        for predictions in [[bad, 1.0], [1.0, bad]] {
            let result = attempt(|tally| tally.add(0, 0..2, &predictions));
            assert_eq!(result, Err(Error::NonFinitePrediction { group: GROUP }));
        }
    }
}

#[test]
fn a_loss_that_is_not_finite_names_its_group_and_itself() {
    let streamed = attempt(|tally| tally.add(0, 0..2, &[1.0, -1.0]));
    assert_eq!(streamed, Err(Error::NonFiniteLoss { group: GROUP, loss: 1 }));
    let held = attempt(|tally| {
        tally.add(0, 0..2, &[2.0, 1.0])?;
        tally.score_held(2, |_, values| {
            values.copy_from_slice(&[0.0, f64::INFINITY]);
            Ok(())
        })
    });
    assert_eq!(held, Err(Error::NonFiniteLoss { group: GROUP, loss: 2 }));
}

#[test]
fn a_failure_to_score_is_passed_on() {
    let result = attempt(|tally| {
        tally.add(0, 0..2, &[2.0, 1.0])?;
        tally.score_held(2, |_, _| Err(Error::Stopped))
    });
    assert_eq!(result, Err(Error::Stopped));
}
