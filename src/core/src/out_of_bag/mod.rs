//! Importances that score each tree of a bagged forest on the rows that it was not grown on.

pub mod mda;
pub mod sobol;

use crate::Result;
use crate::column::Column;
use crate::engine::native::Inputs;
use crate::forest::route::{Router, Visitor};
use crate::forest::{Forest, Leaf};
use crate::runtime::Progress;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

pub struct Bagged<'a> {
    forest: Forest,
    inputs: Inputs<'a>,
    /// By tree: how often each row was drawn; negative for a row that is never to be scored.
    in_bag: Vec<Column<'a>>,
    values: Vec<Cow<'a, [f64]>>,
    groups_of_column: Vec<Vec<usize>>,
}

/// One tree's routes for a list of rows.
struct Routed {
    order: Vec<u32>,
    /// By group: each first split on it, and where the rows that reach it are in `order`.
    starts: Vec<Vec<(usize, Range<usize>)>>,
    /// By score and row: the leaves reached. Zero for rows outside the list.
    leaves: Vec<i64>,
    rows: usize,
}

impl Visitor<u32> for Routed {
    fn leaf(&mut self, leaf: Leaf, _node: usize, _path: u64, rows: &[u32]) {
        for amount in leaf.amounts() {
            let leaves = &mut self.leaves[amount.score as usize * self.rows..];
            rows.iter().for_each(|&row| leaves[row as usize] = amount.value);
        }
    }

    fn start(&mut self, group: usize, node: usize, rows: Range<usize>) {
        self.starts[group].push((node, rows));
    }
}

/// Sums over trees, in fixed point, with the number of trees that left each row out.
struct Totals {
    sums: Vec<i64>,
    counts: Vec<i64>,
}

impl Totals {
    fn new(sums: usize, rows: usize) -> Self {
        Self { sums: vec![0; sums], counts: vec![0; rows] }
    }

    fn merge(mut self, other: Self) -> Self {
        let theirs = other.sums.iter().chain(&other.counts);
        for (own, theirs) in self.sums.iter_mut().chain(&mut self.counts).zip(theirs) {
            *own = own.wrapping_add(*theirs);
        }
        self
    }

    /// NaN for a row that every tree drew.
    fn means(&self, forest: &Forest) -> Vec<f64> {
        let counts = self.counts.iter().cycle();
        self.sums.iter().zip(counts).map(|(&sum, &count)| forest.real(sum) / count as f64).collect()
    }
}

impl<'a> Bagged<'a> {
    pub fn new(forest: Forest, inputs: Inputs<'a>, in_bag: Vec<Column<'a>>) -> Result<Self> {
        if in_bag.len() != forest.trees.len() {
            return Err(crate::Error::Model("its in-bag counts do not match its trees".into()));
        }
        let values = (0..inputs.columns.len()).map(|column| inputs.read(column)).collect();
        Ok(Self { groups_of_column: inputs.groups_of_column(), forest, inputs, in_bag, values })
    }

    fn groups(&self) -> usize {
        self.inputs.groups.len()
    }

    fn drawn(&self, tree: usize) -> Cow<'a, [f64]> {
        self.in_bag[tree].read(0..self.inputs.rows)
    }

    fn route(&self, tree: usize, mut order: Vec<u32>) -> Routed {
        let mut routed = Routed {
            order: Vec::new(),
            starts: vec![Vec::new(); self.groups()],
            leaves: vec![0; self.forest.scores() * self.inputs.rows],
            rows: self.inputs.rows,
        };
        Router::new(&self.values, &self.groups_of_column, 0..self.groups()).route(
            &self.forest.trees[tree],
            &mut order,
            &mut routed,
        );
        Routed { order, ..routed }
    }

    /// Runs `work` on every tree. It adds to totals of `sums` sums, which its thread owns.
    fn each_tree<T: Send>(
        &self,
        sums: usize,
        progress: &Progress,
        work: impl Fn(usize, &mut Totals) -> Result<T> + Sync,
    ) -> Result<(Totals, Vec<T>)> {
        let (trees, threads) = (self.forest.trees.len(), rayon::current_num_threads());
        let runs: Vec<_> = crate::pairs::even_runs(trees, trees.div_ceil(threads)).collect();
        let run = |run: Range<usize>| {
            let mut totals = Totals::new(sums, self.inputs.rows);
            let answers = run.map(|tree| {
                progress.advance(1.0 / trees as f64).and_then(|()| work(tree, &mut totals))
            });
            let answers = answers.collect::<Result<Vec<_>>>()?;
            Ok((totals, answers))
        };
        let (totals, answers): (Vec<_>, Vec<_>) =
            runs.into_par_iter().map(run).collect::<Result<_>>()?;
        let totals = totals.into_iter().reduce(Totals::merge).expect("a forest has a tree");
        Ok((totals, answers.into_iter().flatten().collect()))
    }
}
