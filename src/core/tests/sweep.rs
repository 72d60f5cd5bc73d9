//! The tree engine against a plain walk down trees that this file holds itself.

mod common;

use common::{Idle, config, job, mean_loss};
use pfi_core::Table;
use pfi_core::column::Column;
use pfi_core::engine::native::{Group, Inputs, Member};
use pfi_core::engine::trees::Trees;
use pfi_core::estimate::Estimate;
use pfi_core::forest::{Categories, Forest, Part, Source};
use pfi_core::loss::RowLoss;
use pfi_core::output::{Link, Output};
use pfi_core::pairs::Schedule;
use pfi_core::perturbation::Perturbation;
use pfi_core::pipeline::{Job, importance};
use pfi_core::runtime::Runtime;
use proptest::prelude::*;

const COLUMNS: usize = 4;
/// The last column holds categories.
const GROUPS: [&[usize]; 6] = [&[0], &[1], &[0], &[3], &[2, 0], &[1, 3]];

#[derive(Clone, Debug)]
enum Node {
    Leaf(f64),
    Split {
        column: usize,
        threshold: f64,
        listed: u8,
        missing_goes_left: bool,
        children: Box<[Node; 2]>,
    },
}

impl Node {
    fn walk(&self, row: &[f64; COLUMNS]) -> f64 {
        match self {
            Self::Leaf(value) => *value,
            Self::Split { column, threshold, listed, missing_goes_left, children } => {
                let goes_left = match row[*column] {
                    value if value.is_nan() => *missing_goes_left,
                    code if *column == COLUMNS - 1 => code >= 0.0 && listed >> code as u8 & 1 == 1,
                    value => value <= *threshold,
                };
                children[usize::from(!goes_left)].walk(row)
            }
        }
    }

    /// The node that `path` leads to: its bits after the leading one.
    fn describe(&self, path: u64) -> Part<u64> {
        let node = (0..path.ilog2()).rev().fold(self, |node, bit| match node {
            Self::Split { children, .. } => &children[(path >> bit & 1) as usize],
            leaf => leaf,
        });
        let children = [2 * path, 2 * path + 1];
        match *node {
            Self::Leaf(value) => Part::Leaf { score: 0, value },
            Self::Split { column, listed, missing_goes_left, .. } if column == COLUMNS - 1 => {
                let codes = (0..8).filter(|code| listed >> code & 1 == 1);
                Part::Categories {
                    column,
                    categories: Categories::new(codes, true, missing_goes_left),
                    children,
                }
            }
            Self::Split { column, threshold, missing_goes_left, .. } => {
                Part::Threshold { column, threshold, missing_goes_left, children }
            }
        }
    }
}

/// Values and thresholds share one coarse grid, so that many values lie on a threshold.
fn grid() -> impl Strategy<Value = f64> {
    (0..8).prop_map(f64::from)
}

fn tree() -> impl Strategy<Value = Node> {
    (-4.0..4.0).prop_map(Node::Leaf).prop_recursive(7, 60, 2, |child| {
        (0..COLUMNS, grid(), any::<u8>(), any::<bool>(), [child.clone(), child]).prop_map(
            |(column, threshold, listed, missing_goes_left, children)| Node::Split {
                column,
                threshold,
                listed,
                missing_goes_left,
                children: children.into(),
            },
        )
    })
}

/// A forest of small trees, or one that a full tree makes deep. They take different sweeps.
fn forest() -> impl Strategy<Value = Vec<Node>> {
    fn full(depth: u32, seed: u64) -> Node {
        let next = |step: u64| (seed ^ step).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(23);
        if depth == 0 {
            return Node::Leaf((next(0) % 100) as f64 / 25.0);
        }
        Node::Split {
            column: next(1) as usize % COLUMNS,
            threshold: (next(2) % 8) as f64,
            listed: next(3) as u8,
            missing_goes_left: next(4) % 2 == 0,
            children: [full(depth - 1, next(5)), full(depth - 1, next(6))].into(),
        }
    }
    (prop::collection::vec(tree(), 1..6), prop::option::of(any::<u64>())).prop_map(
        |(mut trees, seed)| {
            trees.extend(seed.map(|seed| full(10, seed)));
            trees
        },
    )
}

fn rows() -> impl Strategy<Value = Vec<[f64; COLUMNS]>> {
    let value = || prop_oneof![6 => grid(), 3 => 0.0..8.0, 1 => Just(f64::NAN), 1 => Just(f64::NEG_INFINITY)];
    prop::collection::vec([value(), value(), value(), value()], 2..90)
}

fn truth(rows: usize) -> Vec<f64> {
    (0..rows).map(|row| (row as f64).sin()).collect()
}

fn sweep(
    trees: &[Node],
    rows: &[[f64; COLUMNS]],
    schedule: Schedule,
    threads: usize,
    memory: usize,
) -> Vec<Estimate> {
    let source = Source { columns: COLUMNS, scores: 1, nodes: 1 << 11, shares_nodes: false };
    let built = trees.iter().map(|tree| source.build(1, |path| Some(tree.describe(path))).unwrap());
    let forest = Forest::new(built.collect(), vec![0.0], 1.0, Link::Identity).unwrap();
    let columns: Vec<Vec<f64>> =
        (0..COLUMNS).map(|column| rows.iter().map(|row| row[column]).collect()).collect();
    let group = |members: &[usize]| Group {
        members: members.iter().map(|&column| Member { column, source: 0 }).collect(),
        perturbation: Perturbation::Swap,
        is_supplied: false,
    };
    let inputs = Inputs {
        rows: rows.len(),
        columns: columns.iter().map(|values| Column::real(values)).collect(),
        groups: GROUPS.map(group).into(),
    };
    let truth = truth(rows.len());
    let job = Job { memory, ..job(vec![mean_loss(RowLoss::Absolute, &truth)], schedule) };
    let runtime = Runtime::new(threads, &Idle).unwrap();
    let output = Output::new(Link::Identity);
    let mut engine = runtime
        .parallel(|progress| {
            Trees::new(forest, inputs, output, &[], schedule.count(), memory, progress)
        })
        .unwrap();
    importance(&job, &mut engine, &|_, _| unreachable!(), &runtime).unwrap().concat()
}

/// The mean rise in absolute error when each row meets the donor `shift` rows on.
fn walk(trees: &[Node], rows: &[[f64; COLUMNS]], group: &[usize], shift: usize) -> f64 {
    let rise = |(position, truth): (usize, f64)| {
        let error = |row: &[f64; COLUMNS]| {
            (truth - trees.iter().map(|tree| tree.walk(row)).sum::<f64>()).abs()
        };
        let mut row = rows[position];
        group
            .iter()
            .for_each(|&column| row[column] = rows[(position + shift) % rows.len()][column]);
        error(&row) - error(&rows[position])
    };
    truth(rows.len()).into_iter().enumerate().map(rise).sum::<f64>() / rows.len() as f64
}

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn the_sweep_equals_a_plain_walk(
        trees in forest(), rows in rows(), memory in prop_oneof![Just(1 << 12), Just(1 << 26)]
    ) {
        let count = rows.len();
        let shifts: Vec<i32> = (0..count * count).map(|index| ((index / count + index) % count) as i32 + 1).collect();
        let given = sweep(&trees, &rows, Schedule::Given(Table::from_shape((count, count), &shifts).unwrap()), 2, memory);
        let exact = sweep(&trees, &rows, Schedule::Exact, 2, memory);
        for ((group, given), exact) in GROUPS.iter().zip(given).zip(exact) {
            for (shift, actual) in given.by_permutation.iter().enumerate() {
                prop_assert!((actual - walk(&trees, &rows, group, shift)).abs() < 1e-10);
            }
            prop_assert!((exact.importance - given.importance).abs() < 1e-10);
            prop_assert!((exact.spread.std_error - given.spread.std_error).abs() < 1e-10);
        }
    }

    #[test]
    fn threads_change_no_bit(trees in forest(), rows in rows(), seed in any::<u64>()) {
        let run = |threads| sweep(&trees, &rows, Schedule::Random { seed, count: 70 }, threads, 1 << 14);
        prop_assert_eq!(run(1), run(3));
    }
}
