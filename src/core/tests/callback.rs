//! The callback engine against predicting every pair, and the batches that it asks for.

mod common;

use common::{assert_close, config, given, job, mean, mean_loss, permutations, run, strata};
use pfi_core::engine::callback::{Batch, Callback, Caller, Predictor};
use pfi_core::estimate::Estimate;
use pfi_core::loss::{Loss, RowLoss};
use pfi_core::pairs::{Schedule, Strata};
use pfi_core::perturbation::{Perturbation, Sampler};
use pfi_core::pipeline::Job;
use pfi_core::{Error, Result, Table};
use proptest::collection::vec;
use proptest::prelude::*;
use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

/// A category, a continuous value, a small count, and a column that the model does not read.
type Row = [f64; 4];

/// Each group's columns, and whether they are drawn rather than swapped.
const GROUPS: [(&[usize], bool); 7] = [
    (&[0], false),
    (&[1], false),
    (&[2, 0], false),
    (&[3], false),
    (&[0], true),
    (&[1], true),
    (&[0, 1], true),
];
const UNREAD: usize = 3;
const OUTPUTS: usize = 2;
const CATEGORIES: [f64; 3] = [10.0, 20.0, 30.0];
const BOUNDS: (f64, f64) = (-1.5, 1.5);

fn model(row: &Row, output: usize) -> f64 {
    [row[0] / 10.0 * row[1] + row[2], (row[0] + row[1] * row[2]).sin()][output]
}

#[derive(Debug)]
struct Data {
    rows: Vec<Row>,
    strata: Vec<u32>,
}

fn data() -> impl Strategy<Value = Data> {
    (3..20usize).prop_flat_map(|count| {
        let row = (0..3usize, -2.0..2.0, 0..2u8, -2.0..2.0)
            .prop_map(|(a, b, c, d)| [CATEGORIES[a], b, f64::from(c), d]);
        (vec(row, count), strata(count)).prop_map(|(rows, strata)| Data { rows, strata })
    })
}

/// Data without repeats in its continuous columns.
fn fixed(count: usize) -> Data {
    let row = |i: usize| [CATEGORIES[i % 3], (i as f64).sin(), (i % 2) as f64, i as f64];
    Data { rows: (0..count).map(row).collect(), strata: vec![0; count] }
}

// The samplers' ingredients are arbitrary, but differ from row to row.
fn centre(row: usize) -> f64 {
    (row as f64).cos()
}

fn spread(row: usize) -> f64 {
    0.4 + 0.35 * (row % 5) as f64
}

fn residual(donor: usize) -> f64 {
    (3.0 * donor as f64).sin()
}

fn cumulative(row: usize) -> [f64; 3] {
    [0.1 + 0.1 * (row % 4) as f64, 0.6 + 0.1 * (row % 3) as f64, 1.0]
}

fn quantile(donor: usize) -> f64 {
    (0.618 * donor as f64 + 0.0305).fract()
}

impl Data {
    fn all(&self) -> Range<usize> {
        0..self.rows.len()
    }

    fn truth(&self) -> Vec<f64> {
        self.all().map(|row| (2.0 * row as f64).sin()).collect()
    }

    fn perturbed(&self, group: usize, row: usize, donor: usize) -> Row {
        let ((columns, drawn), mut values) = (GROUPS[group], self.rows[row]);
        for &column in columns {
            values[column] = match (drawn, column) {
                (false, _) => self.rows[donor][column],
                (true, 0) => {
                    CATEGORIES[cumulative(row).iter().position(|&p| p >= quantile(donor)).unwrap()]
                }
                (true, _) => {
                    (centre(row) + spread(row) * residual(donor)).clamp(BOUNDS.0, BOUNDS.1)
                }
            };
        }
        values
    }

    fn rise(&self, group: usize, output: usize, row: usize, donor: usize) -> f64 {
        let error = |values: &Row| (self.truth()[row] - model(values, output)).powi(2);
        error(&self.perturbed(group, row, donor)) - error(&self.rows[row])
    }
}

/// The host's side, which builds and predicts the batches and records them.
struct Host<'a> {
    data: &'a Data,
    batch_rows: Option<usize>,
    memory: usize,
    threads: usize,
    window: usize,
    /// Each batch's predictions are multiplied by this.
    drift: f64,
    /// The batch, counted from 1, on which predicting fails.
    fails_at: Option<usize>,
    /// For each batch, the group, row and values of all that it held.
    batches: Vec<Vec<(usize, usize, Row)>>,
    whole_copies: usize,
    under_way: VecDeque<Vec<f64>>,
    most_under_way: usize,
}

impl Predictor for Host<'_> {
    fn value_keys(&self, group: usize) -> Result<Vec<u32>> {
        let rows = &self.data.rows;
        let first_like = |own: &Row| {
            let equal = |other: &Row| GROUPS[group].0.iter().all(|&at| own[at] == other[at]);
            rows.iter().position(equal).unwrap() as u32
        };
        Ok(rows.iter().map(first_like).collect())
    }

    fn window(&self) -> usize {
        self.window
    }

    fn submit(&mut self, batch: Batch) -> Result<()> {
        let (data, mut built) = (&self.data.rows, Vec::new());
        for segment in &batch.segments {
            for (index, &donor) in segment.donors.iter().enumerate() {
                let position = built.len();
                let row = batch.rows.as_ref().map_or(position % data.len(), |r| r[position] as _);
                let mut values = data[row];
                for (member, &column) in GROUPS[segment.group].0.iter().enumerate() {
                    let drawn = segment.draws.get(member).map(|draws| draws[index]);
                    values[column] = drawn.unwrap_or(data[donor as usize][column]);
                }
                built.push((segment.group, row, values));
            }
        }
        match &batch.rows {
            Some(rows) => assert_eq!(rows.len(), built.len()),
            None => assert_eq!(built.len() % data.len(), 0),
        }
        self.whole_copies += usize::from(batch.rows.is_none());
        let drift = self.drift;
        let predict = |output| built.iter().map(move |(_, _, row)| drift * model(row, output));
        self.under_way.push_back((0..OUTPUTS).flat_map(predict).collect());
        self.most_under_way = self.most_under_way.max(self.under_way.len());
        self.batches.push(built);
        Ok(())
    }

    fn collect(&mut self, _outputs: usize, store: &mut dyn FnMut(&[f64])) -> Result<()> {
        let predictions = self.under_way.pop_front().expect("a batch is under way");
        if self.fails_at == Some(self.batches.len() - self.under_way.len()) {
            return Err(Error::Stopped);
        }
        store(&predictions);
        Ok(())
    }
}

impl<'a> Host<'a> {
    fn new(data: &'a Data, batch_rows: Option<usize>) -> Self {
        Self {
            data,
            batch_rows,
            memory: 1 << 26,
            threads: 1,
            window: 1,
            drift: 1.0,
            fails_at: None,
            batches: Vec::new(),
            whole_copies: 0,
            under_way: VecDeque::new(),
            most_under_way: 0,
        }
    }

    /// The estimates by group, then by output, of the rise in squared error.
    fn run(&mut self, schedule: Schedule) -> Result<Vec<Vec<Estimate>>> {
        let (data, rows) = (self.data, self.data.rows.len());
        let by_row = |value: fn(usize) -> f64| data.all().map(value).collect::<Vec<_>>();
        let (centre, residual, quantile) = (&by_row(centre), &by_row(residual), &by_row(quantile));
        let spread = &by_row(spread);
        let cumulative: Vec<f64> = data.all().flat_map(cumulative).collect();
        let cumulative = Table::from_shape((rows, 3), &cumulative).unwrap();
        let sampler = |column: &usize| match column {
            0 => Sampler::Category { values: &CATEGORIES, cumulative, quantile },
            _ => Sampler::Residual { centre, spread, residual, bounds: BOUNDS, whole: false },
        };
        let perturbation = |(columns, drawn): (&[usize], bool)| match drawn {
            true => Perturbation::Conditional(columns.iter().map(sampler).collect()),
            false => Perturbation::Swap,
        };
        let predict = |output| data.rows.iter().map(move |row| model(row, output));
        let baseline: Vec<f64> = (0..OUTPUTS).flat_map(predict).collect();
        let truth = data.truth();
        let loss = |at: usize| Loss { outputs: at..at + 1, ..mean_loss(RowLoss::Squared, &truth) };
        let job = Job {
            strata: Strata::new(data.strata.clone()),
            memory: self.memory,
            ..job((0..OUTPUTS).map(loss).collect(), schedule)
        };
        let (batch_rows, threads) = (self.batch_rows, self.threads);
        let mut engine = Callback {
            baseline: &baseline,
            caller: Caller {
                predictor: self,
                perturbations: GROUPS.map(perturbation).into(),

                rows,
                batch_rows,
            },
        };
        run(&job, &mut engine, threads)
    }

    /// The rows of `group` that were predicted, with repeats, in sorted order.
    fn predicted(&self, group: usize) -> Vec<(usize, [u64; 4])> {
        let own = self.batches.iter().flatten().filter(|entry| entry.0 == group);
        let mut rows: Vec<_> = own.map(|(_, row, own)| (*row, own.map(f64::to_bits))).collect();
        rows.sort_unstable();
        rows
    }
}

fn batch_rows() -> impl Strategy<Value = Option<usize>> {
    prop_oneof![Just(None), (1..20usize).prop_map(Some), (20..400usize).prop_map(Some)]
}

fn memory() -> impl Strategy<Value = usize> {
    prop_oneof![Just(0), 1..30_000usize, Just(1 << 26)]
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn permutations_equal_brute_force(
        data in data(), count in 1..9usize, seed in any::<u64>(),
        batch_rows in batch_rows(), memory in memory(), window in 1..4usize
    ) {
        let donors = permutations(&data.strata, count, seed);
        let mut host = Host { memory, window, ..Host::new(&data, batch_rows) };
        let estimates = host.run(Schedule::Given(given(&donors).view())).unwrap();
        for (group, output) in (0..GROUPS.len()).flat_map(|group| (0..OUTPUTS).map(move |at| (group, at))) {
            let rise = |donors: &[usize], row: usize| data.rise(group, output, row, donors[row]);
            let by_permutation = donors.iter().map(|donors| mean(data.all().map(|row| rise(donors, row))));
            let by_row = data.all().map(|row| mean(donors.iter().map(|donors| rise(donors, row))));
            assert_close(&estimates[group][output].by_permutation, &by_permutation.collect::<Vec<_>>());
            assert_close(&estimates[group][output].by_row, &by_row.collect::<Vec<_>>());
        }
    }

    #[test]
    fn exact_importance_equals_brute_force(
        data in data(), batch_rows in batch_rows(), memory in memory(), window in 1..4usize
    ) {
        let estimates = Host { memory, window, ..Host::new(&data, batch_rows) }.run(Schedule::Exact).unwrap();
        for (group, output) in (0..GROUPS.len()).flat_map(|group| (0..OUTPUTS).map(move |at| (group, at))) {
            let suffered = |row: usize| {
                let donors = data.all().filter(|&donor| data.strata[donor] == data.strata[row]);
                mean(donors.map(|donor| data.rise(group, output, row, donor)))
            };
            assert_close(&estimates[group][output].by_row, &data.all().map(suffered).collect::<Vec<_>>());
        }
    }

    #[test]
    fn batches_are_neither_empty_nor_too_large(data in data(), most in 1..80usize, memory in memory()) {
        let mut host = Host { memory, ..Host::new(&data, Some(most)) };
        host.run(Schedule::Random { seed: 1, count: 5 }).unwrap();
        let sizes: Vec<usize> = host.batches.iter().map(Vec::len).collect();
        prop_assert!(!sizes.is_empty() && sizes.iter().all(|size| (1..=most).contains(size)), "{sizes:?}");
    }

    #[test]
    fn threads_and_windows_change_no_batch_and_no_bit(
        data in data(), batch_rows in batch_rows(), memory in memory()
    ) {
        let run = |threads, window| {
            let mut host = Host { memory, threads, window, ..Host::new(&data, batch_rows) };
            (host.run(Schedule::Random { seed: 1, count: 5 }).unwrap(), host.batches)
        };
        prop_assert_eq!(run(1, 1), run(3, 4));
    }
}

#[test]
fn each_distinct_row_and_value_is_predicted_once() {
    // More rows than the engine samples to choose a layout.
    let data = fixed(300);
    let donors = permutations(&data.strata, 40, 1);
    let mut host = Host::new(&data, Some(1000));
    host.run(Schedule::Given(given(&donors).view())).unwrap();
    // Continuous draws are left out: the bounds make values equal that come from different donors.
    for (group, (_, drawn)) in GROUPS.into_iter().enumerate().take(5) {
        let pairs = donors.iter().flat_map(|donors| donors.iter().enumerate());
        let needed: BTreeSet<_> = pairs
            .map(|(row, &donor)| (row, data.perturbed(group, row, donor)))
            .filter(|(row, values)| drawn || *values != data.rows[*row])
            .map(|(row, values)| (row, values.map(f64::to_bits)))
            .collect();
        assert!(host.predicted(group) == Vec::from_iter(needed), "group {group}");
    }
    for group in 5..GROUPS.len() {
        let pairs: BTreeSet<_> = donors.iter().flat_map(|own| own.iter().enumerate()).collect();
        assert_eq!(host.predicted(group).len(), pairs.len());
    }
}

#[test]
fn few_repeats_are_sent_as_whole_copies_that_fill_a_batch() {
    let data = fixed(300);
    let mut host = Host::new(&data, Some(700));
    host.run(Schedule::Random { seed: 1, count: 4 }).unwrap();
    let continuous = host.batches.iter().filter(|batch| batch[0].0 == 1);
    assert_eq!(continuous.map(Vec::len).collect::<Vec<_>>(), [600, 600]);
}

#[test]
fn a_model_that_depends_on_its_batch_gets_one_whole_copy_at_a_time() {
    let data = fixed(12);
    let donors = permutations(&data.strata, 5, 1);
    let mut host = Host::new(&data, None);
    host.run(Schedule::Given(given(&donors).view())).unwrap();
    let copy = |group: usize, donors: &[usize]| -> Vec<_> {
        data.all().map(|row| (group, row, data.perturbed(group, row, donors[row]))).collect()
    };
    let copies = (0..GROUPS.len()).flat_map(|group| donors.iter().map(move |own| copy(group, own)));
    assert_eq!(host.batches, copies.collect::<Vec<_>>());
    assert_eq!(host.whole_copies, host.batches.len());
}

#[test]
fn the_window_is_filled_and_never_exceeded() {
    let data = fixed(12);
    for window in [1, 3] {
        let mut host = Host { window, ..Host::new(&data, Some(10)) };
        host.run(Schedule::Random { seed: 1, count: 5 }).unwrap();
        assert_eq!((host.most_under_way, host.under_way.len()), (window, 0));
    }
}

#[test]
fn an_unread_group_scores_exactly_zero_despite_rounding() {
    let data = fixed(12);
    for schedule in [Schedule::Random { seed: 1, count: 5 }, Schedule::Exact] {
        let unread = |drift| {
            let mut host = Host { drift, ..Host::new(&data, Some(100)) };
            host.run(schedule).unwrap().remove(UNREAD).remove(0)
        };
        let rounded = unread(1.0 + 4.0 * f64::EPSILON);
        assert_eq!([rounded.importance, rounded.spread.std_error, rounded.mc_error], [0.0; 3]);
        assert_eq!(rounded.by_row, [0.0; 12]);
        assert_ne!(unread(1.0 + 1e-12).importance, 0.0);
    }
}

#[test]
fn a_failed_batch_stops_the_run() {
    let data = fixed(12);
    let mut host = Host { fails_at: Some(2), ..Host::new(&data, Some(10)) };
    assert_eq!(host.run(Schedule::Exact), Err(Error::Stopped));
    assert_eq!(host.batches.len(), 2);
}

#[test]
fn of_several_groups_with_bad_predictions_the_first_is_named() {
    let data = fixed(12);
    let mut host = Host { drift: f64::NAN, threads: 3, ..Host::new(&data, Some(100)) };
    assert_eq!(host.run(Schedule::Exact), Err(Error::NonFinitePrediction { group: 0 }));
}
