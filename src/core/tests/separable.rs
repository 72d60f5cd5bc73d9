//! The separable engine against the plain definitions of its models.

mod common;

use common::{config, given, job, mean, mean_loss, permutations, run};
use ndarray::Array2;
use pfi_core::column::{Coding, Column, Values};
use pfi_core::engine::native::{Group, Inputs, Member};
use pfi_core::engine::separable::kernel::{Kernel, Shape};
use pfi_core::engine::separable::terms::Terms;
use pfi_core::engine::separable::{Model, Separable};
use pfi_core::estimate::Estimate;
use pfi_core::loss::{Loss, RowLoss};
use pfi_core::output::{Link, Output};
use pfi_core::pairs::{Schedule, Strata};
use pfi_core::perturbation::Perturbation;
use pfi_core::pipeline::Job;
use proptest::collection::vec;
use proptest::prelude::*;

const COLUMNS: usize = 4;
const SCORES: usize = 2;
const GROUPS: [&[usize]; 7] = [&[0], &[1], &[2], &[3], &[1, 0], &[2, 3], &[0, 1, 2, 3]];
const CENTRES: [f64; COLUMNS] = [0.0, 0.5, 1.0, 0.0];
const SCALES: [f64; COLUMNS] = [1.0, 2.0, 1.5, 1.0];

type Row = [f64; COLUMNS];

/// Terms or vectors, each with a coefficient for every score.
#[derive(Clone, Debug)]
enum Plain {
    Terms(Vec<(Vec<usize>, [f64; SCORES])>),
    Kernel { gamma: f64, degree: Option<u32>, centres: Row, vectors: Vec<(Row, [f64; SCORES])> },
}

impl Plain {
    fn score(&self, row: &Row, score: usize) -> f64 {
        match self {
            Self::Terms(terms) => terms
                .iter()
                .map(|(columns, by)| by[score] * columns.iter().map(|&at| row[at]).product::<f64>())
                .sum(),
            Self::Kernel { gamma, degree, centres, vectors } => {
                let kernel = |vector: &Row| {
                    let each =
                        (0..COLUMNS).map(|at| ((row[at] - centres[at]) / SCALES[at], vector[at]));
                    match degree {
                        Some(degree) => (gamma * each.map(|(x, s)| x * s).sum::<f64>() + 0.5)
                            .powi(*degree as i32),
                        None => (-gamma * each.map(|(x, s)| (x - s).powi(2)).sum::<f64>()).exp(),
                    }
                };
                vectors.iter().map(|(vector, by)| by[score] * kernel(vector)).sum()
            }
        }
    }

    fn coefficients(&self) -> Array2<f64> {
        let all: Vec<_> = match self {
            Self::Terms(terms) => terms.iter().map(|term| term.1).collect(),
            Self::Kernel { vectors, .. } => vectors.iter().map(|vector| vector.1).collect(),
        };
        Array2::from_shape_fn((SCORES, all.len()), |(score, at)| all[at][score])
    }

    fn vectors(&self) -> Array2<f64> {
        let all = if let Self::Kernel { vectors, .. } = self { &vectors[..] } else { &[] };
        Array2::from_shape_fn((COLUMNS, all.len()), |(column, at)| all[at].0[column])
    }
}

#[derive(Clone, Debug)]
struct Case {
    model: Plain,
    rows: Vec<Row>,
    weights: Option<Vec<f64>>,
    strata: Vec<u32>,
    is_sparse: bool,
    memory: usize,
}

fn truth(row: usize) -> f64 {
    (row as f64).sin()
}

impl Case {
    /// By group, the estimates for the squared error of each score.
    fn estimates(&self, schedule: Schedule, threads: usize) -> Vec<Vec<Estimate>> {
        let rows = &self.rows;
        let stored = |column: usize| -> (Vec<i32>, Vec<f64>) {
            let all = (0..).zip(rows.iter().map(|row| row[column]));
            all.filter(|&(_, value)| !self.is_sparse || value != 0.0).unzip()
        };
        let stored: Vec<_> = (0..COLUMNS).map(stored).collect();
        let columns = stored.iter().map(|(rows, values)| match self.is_sparse {
            true => Column {
                values: Values::Sparse { rows, values, absent: 0.0 },
                coding: Coding::Plain,
            },
            false => Column::real(values),
        });
        let group = |members: &[usize]| Group {
            members: members.iter().map(|&column| Member { column, source: 0 }).collect(),
            perturbation: Perturbation::Swap,
            is_supplied: false,
        };
        let inputs = Inputs {
            rows: rows.len(),
            columns: columns.collect(),
            groups: GROUPS.map(group).into(),
        };

        let (coefficients, vectors) = (self.model.coefficients(), self.model.vectors());
        let model = match &self.model {
            Plain::Terms(terms) => {
                let factors = terms.iter().map(|term| term.0.clone()).collect();
                Model::Terms(Terms::new(factors, coefficients.view(), COLUMNS).unwrap())
            }
            Plain::Kernel { gamma, degree, centres, .. } => Model::Kernel(Kernel {
                shape: degree
                    .map_or(Shape::Radial, |degree| Shape::Polynomial { offset: 0.5, degree }),
                gamma: *gamma,
                vectors: vectors.view(),
                coefficients: coefficients.view(),
                centres,
                scales: &SCALES,
            }),
        };
        let scores: Vec<f64> = (0..SCORES)
            .flat_map(|score| rows.iter().map(move |row| self.model.score(row, score)))
            .collect();
        let truth: Vec<f64> = (0..rows.len()).map(truth).collect();
        let loss =
            |score| Loss { outputs: score..score + 1, ..mean_loss(RowLoss::Squared, &truth) };
        let job = Job {
            weights: self.weights.as_deref(),
            strata: Strata::new(self.strata.clone()),
            memory: self.memory,
            ..job((0..SCORES).map(loss).collect(), schedule)
        };
        let mut engine = Separable::new(inputs, model, &scores, Output::new(Link::Identity));
        run(&job, &mut engine, threads).unwrap()
    }

    /// The weighted mean, over rows, of the mean squared error with each of a row's `donors`.
    fn loss(&self, group: &[usize], score: usize, donors: impl Fn(usize) -> Vec<usize>) -> f64 {
        let error = |position: usize, donor: usize| {
            let mut row = self.rows[position];
            group.iter().for_each(|&column| row[column] = self.rows[donor][column]);
            (truth(position) - self.model.score(&row, score)).powi(2)
        };
        let weight = |row: usize| self.weights.as_ref().map_or(1.0, |weights| weights[row]);
        let weighted =
            |row| weight(row) * mean(donors(row).into_iter().map(|donor| error(row, donor)));
        mean((0..self.rows.len()).map(weighted)) / mean((0..self.rows.len()).map(weight))
    }

    #[track_caller]
    fn assert_rise(
        &self,
        actual: f64,
        group: &[usize],
        score: usize,
        donors: impl Fn(usize) -> Vec<usize>,
    ) {
        let (before, after) =
            (self.loss(group, score, |row| vec![row]), self.loss(group, score, donors));
        let is_close = (actual - (after - before)).abs() <= 1e-10 * (before + after);
        assert!(is_close, "group {group:?}: got {actual}, expected {}", after - before);
    }

    /// With many permutations a kernel is interpolated, and with few it meets each pair.
    fn check_permutations(&self, count: usize) {
        let drawn = permutations(&self.strata, count, 1);
        let estimates = self.estimates(Schedule::Given(given(&drawn).view()), 2);
        for (group, estimates) in GROUPS.iter().zip(estimates) {
            for (score, estimate) in estimates.iter().enumerate() {
                for at in [0, count - 1] {
                    self.assert_rise(estimate.by_permutation[at], group, score, |row| {
                        vec![drawn[at][row]]
                    });
                }
            }
        }
    }

    fn check_exact(&self) {
        let stratum = |row: usize| {
            (0..self.rows.len()).filter(|&donor| self.strata[donor] == self.strata[row]).collect()
        };
        for (group, estimates) in GROUPS.iter().zip(self.estimates(Schedule::Exact, 2)) {
            for (score, estimate) in estimates.iter().enumerate() {
                self.assert_rise(estimate.importance, group, score, stratum);
            }
        }
    }
}

fn coefficients() -> impl Strategy<Value = [f64; SCORES]> {
    let value = || prop_oneof![4 => -1.0..1.0, 1 => Just(0.0)];
    [value(), value()]
}

/// A term may be a constant, or hold a column twice.
fn terms() -> impl Strategy<Value = Plain> {
    vec((vec(0..COLUMNS, 0..4), coefficients()), 1..10).prop_map(Plain::Terms)
}

/// Some have more vectors than one chunk holds.
fn kernel(degree: impl Strategy<Value = Option<u32>>) -> impl Strategy<Value = Plain> {
    let vector = || (prop::array::uniform(-2.0..2.0), coefficients());
    let vectors = prop_oneof![5 => vec(vector(), 1..12), 1 => vec(vector(), 127..131)];
    (prop_oneof![4 => 0.05..1.0, 1 => 1.0..200.0], degree, vectors).prop_map(
        |(gamma, degree, vectors)| Plain::Kernel { gamma, degree, centres: CENTRES, vectors },
    )
}

fn model() -> impl Strategy<Value = Plain> {
    prop_oneof![terms(), kernel(prop::option::of(1..6u32))]
}

/// Two columns are continuous, one has few values, and the last is nearly always 0.
fn case(
    model: impl Strategy<Value = Plain>,
    rows: std::ops::Range<usize>,
) -> impl Strategy<Value = Case> {
    let rows = rows.prop_flat_map(|count| {
        let rare = prop_oneof![50 => Just(0.0), 1 => -2.0..2.0];
        let row = (-2.0..2.0, -2.0..2.0, (0..3).prop_map(f64::from), rare).prop_map(Row::from);
        (vec(row, count), common::weights(count, 1), common::strata(count))
    });
    (model, rows, any::<bool>(), prop_oneof![Just(1 << 14), Just(1 << 26)]).prop_map(
        |(model, (rows, weights, strata), is_sparse, memory)| Case {
            model,
            rows,
            weights,
            strata,
            is_sparse,
            memory,
        },
    )
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn permutations_follow_the_definition(case in case(model(), 4..70), count in prop_oneof![Just(2), Just(30)]) {
        case.check_permutations(count);
    }

    #[test]
    fn exact_importance_follows_the_definition(case in case(model(), 4..20)) {
        case.check_exact();
    }

    #[test]
    fn sparse_columns_give_what_dense_ones_do(case in case(terms(), 150..300)) {
        let run = |is_sparse| Case { is_sparse, ..case.clone() }.estimates(Schedule::Random { seed: 1, count: 20 }, 2).concat();
        for (sparse, dense) in run(true).iter().zip(run(false)) {
            common::assert_close(&sparse.by_permutation, &dense.by_permutation);
            common::assert_close(&[sparse.spread.std_error], &[dense.spread.std_error]);
        }
    }

    #[test]
    fn an_outlier_does_not_drown_its_rows_other_columns(mut case in case(kernel(Just(None)), 4..20), power in 3..200) {
        case.rows[0][0] = 10f64.powi(power);
        case.check_permutations(30);
    }

    #[test]
    fn a_column_far_from_zero_keeps_its_precision(mut case in case(kernel(prop::option::of(2..4u32)), 30..50)) {
        const SHIFT: f64 = 1e11;
        case.rows.iter_mut().for_each(|row| row[0] += SHIFT);
        if let Plain::Kernel { centres, .. } = &mut case.model {
            centres[0] += SHIFT;
        }
        case.check_permutations(30);
    }

    #[test]
    fn threads_change_no_bit(case in case(model(), 4..70), seed in any::<u64>()) {
        let run = |threads| case.estimates(Schedule::Random { seed, count: 12 }, threads);
        prop_assert_eq!(format!("{:?}", run(1)), format!("{:?}", run(3)));
    }
}
