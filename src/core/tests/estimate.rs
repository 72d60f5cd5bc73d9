//! Importance and its errors against the definition, and the definition's own derivatives.

mod common;

use common::{
    Idle, assert_close, config, given, influences, job, loss, mean, mean_loss, no_foreign,
    permutations, run, strata, weights,
};
use pfi_core::engine::{Engine, Footprint};
use pfi_core::estimate::Estimate;
use pfi_core::loss::{Measure, RowLoss, Summary};
use pfi_core::pairs::{Schedule, Strata};
use pfi_core::pipeline::{Job, importance, paired};
use pfi_core::runtime::Runtime;
use pfi_core::tally::Tally;
use pfi_core::{Error, Result};
use proptest::collection::vec;
use proptest::prelude::*;
use std::ops::Range;

/// An engine with one group, which looks up the prediction for each row and donor.
#[derive(Clone, Debug)]
struct Lookup {
    by_pair: Vec<Vec<f64>>,
    baseline: Vec<f64>,
}

impl Lookup {
    fn new(by_pair: Vec<Vec<f64>>) -> Self {
        Self { baseline: (0..by_pair.len()).map(|row| by_pair[row][row]).collect(), by_pair }
    }
}

impl Engine for Lookup {
    fn groups(&self) -> usize {
        1
    }

    fn baseline(&self) -> &[f64] {
        &self.baseline
    }

    fn footprint(&self) -> Footprint {
        Footprint { bytes_per_pair: 0, bytes_per_row: 0, own_share: 0.0 }
    }

    fn donor_keys(&self, _group: usize) -> Result<Vec<u32>> {
        Ok((0..self.baseline.len() as u32).collect())
    }

    fn run(&mut self, tallies: &mut [Tally], _runtime: &Runtime) -> Result<()> {
        let (tally, rows) = (&mut tallies[0], 0..self.baseline.len());
        tally.moved = true;
        for slot in 0..tally.pairs.slots() {
            let predict = |row: usize| self.by_pair[row][tally.pairs.donor(slot, row) as usize];
            tally.add(slot, rows.clone(), &rows.clone().map(predict).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}

#[derive(Debug)]
struct Case {
    summary: Summary,
    truth: Vec<f64>,
    engine: Lookup,
    weights: Option<Vec<f64>>,
    strata: Vec<u32>,
}

fn is_accuracy(summary: Summary) -> bool {
    matches!(summary, Summary::Complement | Summary::Balanced)
}

fn case(summaries: &'static [Summary]) -> impl Strategy<Value = Case> {
    (prop::sample::select(summaries), 3..12usize).prop_flat_map(|(summary, rows)| {
        let value = move || {
            (0.0..3.0).prop_map(move |x: f64| if is_accuracy(summary) { x.floor() } else { x })
        };
        (vec(value(), rows), vec(vec(value(), rows), rows), weights(rows, 3), strata(rows))
            .prop_map(move |(truth, by_pair, weights, strata)| Case {
                summary,
                truth,
                engine: Lookup::new(by_pair),
                weights,
                strata,
            })
    })
}

const ALL: &[Summary] =
    &[Summary::Mean, Summary::Root, Summary::Explained, Summary::Complement, Summary::Balanced];

impl Case {
    fn rows(&self) -> Range<usize> {
        0..self.truth.len()
    }

    fn partners(&self, own: usize) -> Vec<usize> {
        self.rows().filter(|&row| self.strata[row] == self.strata[own]).collect()
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    fn job<'a>(&'a self, schedule: Schedule<'a>) -> Job<'a> {
        let kind = if is_accuracy(self.summary) { RowLoss::WrongLabel } else { RowLoss::Squared };
        Job {
            weights: self.weights.as_deref(),
            strata: Strata::new(self.strata.clone()),
            ..job(vec![loss(Measure::Row(kind), self.summary, &self.truth)], schedule)
        }
    }

    fn estimate(&self, job: &Job) -> Estimate {
        run(job, &mut self.engine.clone(), 1).unwrap().remove(0).remove(0)
    }

    fn error(&self, row: usize, donor: usize) -> f64 {
        let miss = self.truth[row] - self.engine.by_pair[row][donor];
        if is_accuracy(self.summary) { f64::from(miss != 0.0) } else { miss * miss }
    }

    /// The metric of each row's `error`, signed so that higher is worse.
    fn metric(&self, masses: &[f64], error: &dyn Fn(usize) -> f64) -> f64 {
        let average = |class: Option<f64>, value: &dyn Fn(usize) -> f64| {
            let rows = self.rows().filter(|&row| class.is_none_or(|own| own == self.truth[row]));
            let weight = |row: usize| masses[row] * self.weight(row);
            mean(rows.clone().map(|row| weight(row) * value(row))) / mean(rows.map(weight))
        };
        match self.summary {
            Summary::Root => average(None, error).sqrt(),
            Summary::Explained => {
                let centre = average(None, &|row| self.truth[row]);
                average(None, error) / average(None, &|row| (self.truth[row] - centre).powi(2))
            }
            Summary::Balanced => {
                let rates = [0.0, 1.0, 2.0].map(|class| average(Some(class), error));
                mean(rates.into_iter().filter(|rate| !rate.is_nan()))
            }
            _ => average(None, error),
        }
    }

    fn worsening(&self, masses: &[f64], error: &dyn Fn(usize) -> f64) -> f64 {
        self.metric(masses, error) - self.metric(masses, &|row| self.error(row, row))
    }

    /// Exact importance, where a row's mass counts both as a receiver and as a donor.
    fn exact(&self, masses: &[f64]) -> f64 {
        self.worsening(masses, &|row| {
            let donors = self.partners(row);
            mean(donors.iter().map(|&donor| masses[donor] * self.error(row, donor)))
                / mean(donors.iter().map(|&donor| masses[donor]))
        })
    }

    /// Checks the rows that have weight against the mean rise over their `donors`.
    #[track_caller]
    fn assert_rows(&self, estimate: &Estimate, donors: impl Fn(usize) -> Vec<usize>) {
        for row in self.rows().filter(|&row| self.weight(row) > 0.0) {
            let after = mean(donors(row).into_iter().map(|donor| self.error(row, donor)));
            assert_close(&[estimate.by_row[row]], &[after - self.error(row, row)]);
        }
    }

    /// Checks the mean predictions, or the shares of the `labels`, over each row's `donors`.
    #[track_caller]
    fn assert_means(
        &self,
        schedule: Schedule,
        labels: usize,
        donors: impl Fn(usize) -> Vec<usize>,
    ) {
        let mut job = self.job(schedule);
        job.keep.predictions = Some(labels);
        let mut expected = Vec::new();
        for label in 0..labels.max(1) {
            for row in self.rows() {
                let value = |donor: usize| match self.engine.by_pair[row][donor] {
                    prediction if labels == 0 => prediction,
                    prediction => f64::from(prediction == label as f64),
                };
                expected.push(mean(donors(row).into_iter().map(value)));
            }
        }
        // Without memory, the donors are met over several passes.
        for memory in [job.memory, 0] {
            job.memory = memory;
            assert_close(&self.estimate(&job).mean_prediction, &expected);
        }
    }
}

fn error_of_mean(values: &[f64]) -> f64 {
    let centre = mean(values.to_vec());
    let variance = mean(values.iter().map(|value| (value - centre).powi(2)));
    (variance / (values.len() as f64 - 1.0)).sqrt()
}

#[track_caller]
fn assert_sampling_error(estimate: &Estimate, influences: &[f64]) {
    let expected: Vec<f64> = influences.iter().map(|own| estimate.importance + own).collect();
    assert_close(&estimate.pseudo_values, &expected);
    assert_close(&[estimate.spread.std_error], &[error_of_mean(influences)]);
}

proptest! {
    #![proptest_config(config(160))]

    #[test]
    fn exact_importance_and_its_error_follow_the_definition(case in case(ALL)) {
        let (estimate, rows) = (case.estimate(&case.job(Schedule::Exact)), case.truth.len());
        assert_close(&[estimate.importance], &[case.exact(&vec![1.0; rows])]);
        assert_eq!((estimate.mc_error, estimate.by_permutation.len()), (0.0, 0));
        assert_sampling_error(&estimate, &influences(rows, |masses| case.exact(masses)));
        case.assert_rows(&estimate, |row| case.partners(row));
    }

    #[test]
    fn each_permutation_is_scored_alone(case in case(ALL), count in 2..6usize, seed in any::<u64>()) {
        let donors = permutations(&case.strata, count, seed);
        let estimate = case.estimate(&case.job(Schedule::Given(given(&donors).view())));
        let ones = vec![1.0; case.truth.len()];
        let worsening = |donors: &Vec<usize>| case.worsening(&ones, &|row| case.error(row, donors[row]));
        let expected: Vec<f64> = donors.iter().map(worsening).collect();
        assert_close(&estimate.by_permutation, &expected);
        assert_close(&[estimate.mc_error], &[error_of_mean(&expected)]);
        assert_close(&[estimate.importance, mean(estimate.pseudo_values.clone())], &[mean(expected); 2]);
        case.assert_rows(&estimate, |row| donors.iter().map(|donors| donors[row]).collect());
    }

    #[test]
    fn permutations_that_meet_all_pairs_have_the_exact_error(case in case(ALL), rows in any::<bool>()) {
        // This many rotations take every stratum round a whole number of times.
        let strata = Strata::new(case.strata.clone());
        let count: usize = strata.members().iter().map(Vec::len).product();
        let rotate = |row: usize, shift: usize| {
            let partners = case.partners(row);
            partners[(partners.binary_search(&row).unwrap() + shift) % partners.len()]
        };
        let donors: Vec<Vec<usize>> = (0..count).map(|shift| case.rows().map(|row| rotate(row, shift)).collect()).collect();
        let table = given(&donors);
        let mut job = case.job(Schedule::Given(table.view()));
        job.keep.rows = rows;
        assert_sampling_error(&case.estimate(&job), &influences(case.truth.len(), |masses| case.exact(masses)));
    }

    #[test]
    fn few_permutations_credit_each_rise_to_its_row_and_its_donor(
        case in case(&[Summary::Mean]), count in 1..4usize, seed in any::<u64>()
    ) {
        let donors = permutations(&case.strata, count, seed);
        let estimate = case.estimate(&case.job(Schedule::Given(given(&donors).view())));
        let weight = |row| case.weight(row) / mean(case.rows().map(|row| case.weight(row)));
        let rise = |row, donor| weight(row) * (case.error(row, donor) - case.error(row, row));
        let suffered = |row: usize| mean(donors.iter().map(|donors| rise(row, donors[row])));
        let caused = |donor: usize| {
            mean(donors.iter().map(|donors| rise(donors.iter().position(|&own| own == donor).unwrap(), donor)))
        };
        let influence = |row| {
            suffered(row) - weight(row) * mean(case.rows().map(suffered))
                + caused(row) - mean(case.partners(row).into_iter().map(caused))
        };
        assert_sampling_error(&estimate, &case.rows().map(influence).collect::<Vec<_>>());
        assert_eq!(estimate.mc_error.is_nan(), count == 1);
    }

    #[test]
    fn mean_predictions_are_over_the_donors_met(case in case(&[Summary::Mean]), count in 1..6usize, seed in any::<u64>()) {
        let donors = permutations(&case.strata, count, seed);
        case.assert_means(Schedule::Given(given(&donors).view()), 0, |row| donors.iter().map(|own| own[row]).collect());
        case.assert_means(Schedule::Exact, 0, |row| case.partners(row));
    }

    #[test]
    fn predicted_labels_become_shares(case in case(&[Summary::Complement]), count in 1..6usize, seed in any::<u64>()) {
        let donors = permutations(&case.strata, count, seed);
        case.assert_means(Schedule::Given(given(&donors).view()), 3, |row| donors.iter().map(|own| own[row]).collect());
        case.assert_means(Schedule::Exact, 3, |row| case.partners(row));
    }

    #[test]
    fn two_models_are_compared_row_by_row(case in case(ALL)) {
        let after: Vec<f64> = case.rows().map(|row| case.engine.by_pair[row][0]).collect();
        let job = case.job(Schedule::Exact);
        let estimates = paired(&job, &case.engine.baseline, [&after[..]].into_iter(), &no_foreign).unwrap();
        let (estimate, rows) = (&estimates[0][0], after.len());
        let worsening = |masses: &[f64]| case.worsening(masses, &|row| case.error(row, 0));
        assert_close(&[estimate.importance, estimate.mc_error], &[worsening(&vec![1.0; rows]), 0.0]);
        assert_sampling_error(estimate, &influences(rows, worsening));
        case.assert_rows(estimate, |_| vec![0]);
    }
}

/// Predicts the donor's number, which is right for the outcome 0, 1, 2.
fn perfect() -> Lookup {
    Lookup::new(vec![vec![0.0, 1.0, 2.0]; 3])
}

#[test]
fn a_perfect_model_has_a_finite_error_for_rmse() {
    let loss = loss(Measure::Row(RowLoss::Squared), Summary::Root, &[0.0, 1.0, 2.0]);
    let estimate = &run(&job(vec![loss], Schedule::Exact), &mut perfect(), 1).unwrap()[0][0];
    // Over all pairs, the mean squared difference is twice the variance.
    let rmse = |masses: &[f64]| {
        let moment = |power| mean((0..3).map(|y| masses[y] * (y as f64).powi(power)));
        (2.0 * (moment(2) / moment(0) - (moment(1) / moment(0)).powi(2))).sqrt()
    };
    assert_close(&[estimate.importance], &[rmse(&[1.0; 3])]);
    assert_sampling_error(estimate, &influences(3, rmse));
}

#[test]
fn detail_is_kept_only_on_request() {
    let mut job = job(vec![mean_loss(RowLoss::Squared, &[0.0, 1.0, 2.0])], Schedule::Exact);
    for (rows, pseudo_values) in [(false, true), (true, false)] {
        (job.keep.rows, job.keep.pseudo_values) = (rows, pseudo_values);
        let estimate = &run(&job, &mut perfect(), 1).unwrap()[0][0];
        assert_eq!(estimate.by_row.is_empty(), !rows);
        assert_eq!(estimate.pseudo_values.is_empty(), !pseudo_values);
        assert!(estimate.mean_prediction.is_empty());
    }
}

#[test]
fn a_loss_without_rows_has_no_sampling_error() {
    let table = given(&[vec![1, 2, 0], vec![2, 0, 1]]);
    let loss = loss(Measure::Foreign { per_row: false }, Summary::Mean, &[0.0; 3]);
    let job = job(vec![loss], Schedule::Given(table.view()));
    let first = |_, predictions: &[f64]| Ok(vec![predictions[0]]);
    let runtime = Runtime::new(1, &Idle).unwrap();
    let estimate = &importance(&job, &mut perfect(), &first, &runtime).unwrap()[0][0];
    assert_close(&[estimate.importance, estimate.mc_error], &[1.5, 0.5]);
    assert!(estimate.spread.std_error.is_nan());
}

#[test]
fn a_second_model_whose_loss_is_not_finite_is_named() {
    let losses = [RowLoss::Squared, RowLoss::Gamma].map(|kind| mean_loss(kind, &[1.0, 2.0]));
    let after: [&[f64]; 3] = [&[1.0, 1.0], &[2.0, 2.0], &[1.0, -1.0]];
    let job = job(losses.into(), Schedule::Exact);
    let result = paired(&job, &[1.0, 2.0], after.into_iter(), &no_foreign);
    assert_eq!(result, Err(Error::NonFiniteLoss { group: 2, loss: 1 }));
}
