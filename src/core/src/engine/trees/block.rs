//! A block of rows, routed down every tree once.
//!
//! A tree's prediction for a row can change only below the first node on its path
//! that splits on the group. Routing finds those nodes and the rows that reach them.

use super::partition::partition;
use crate::Result;
use crate::column::Column;
use crate::forest::{Forest, Tree, View};
use crate::pairs::even_runs;
use crate::runtime::Progress;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// A node at which a sweep starts, and where its rows stand in the tree's order.
#[derive(Clone, Copy)]
struct Start {
    tree: u32,
    node: u32,
    first: u16,
    count: u16,
}

/// The routes through a run of trees.
struct Routes {
    trees: Range<usize>,
    /// For each tree, the rows in an order that keeps every node's rows together.
    order: Vec<u16>,
    /// By group.
    starts: Vec<Vec<Start>>,
}

pub struct Block<'a> {
    pub rows: Range<usize>,
    /// Empty for the columns that no tree reads.
    pub values: Vec<Cow<'a, [f64]>>,
    /// The untouched rows' leaves, summed by score.
    pub sums: Vec<i64>,
    groups: Range<usize>,
    routes: Vec<Routes>,
}

/// What routing needs to know of the engine.
#[derive(Clone, Copy)]
pub struct Map<'m, 'a> {
    pub forest: &'m Forest,
    pub columns: &'m [Column<'a>],
    pub is_used: &'m [bool],
    pub groups_of_column: &'m [Vec<usize>],
}

impl<'a> Block<'a> {
    /// Routes `rows`, and notes where the sweeps of `groups` start.
    pub fn new(
        map: Map<'_, 'a>,
        rows: Range<usize>,
        groups: Range<usize>,
        progress: &Progress,
    ) -> Result<Self> {
        let read = |(column, &used): (&Column<'a>, &bool)| {
            if used { column.read(rows.clone()) } else { Cow::default() }
        };
        let values = map.columns.iter().zip(map.is_used).map(read).collect();
        let mut block = Self {
            sums: vec![0; rows.len() * map.forest.scores()],
            rows,
            values,
            groups,
            routes: Vec::new(),
        };
        let trees = map.forest.trees.len();
        let runs: Vec<_> = even_runs(trees, trees.div_ceil(rayon::current_num_threads())).collect();
        let routed = runs
            .into_par_iter()
            .map(|trees| block.route(map, trees, progress))
            .collect::<Result<Vec<_>>>()?;
        for (routes, sums) in routed {
            block.sums.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            block.routes.push(routes);
        }
        Ok(block)
    }

    fn route(
        &self,
        map: Map,
        trees: Range<usize>,
        progress: &Progress,
    ) -> Result<(Routes, Vec<i64>)> {
        let size = self.rows.len();
        let mut router = Router {
            block: self,
            groups_of_column: map.groups_of_column,
            splits_above: vec![0; self.groups.len()],
            starts: vec![Vec::new(); self.groups.len()],
            sums: vec![0; self.sums.len()],
            spare: vec![0; size],
        };
        // Without groups, no sweep follows and one tree's order can serve the next.
        let mut order =
            Vec::with_capacity(if self.groups.is_empty() { size } else { trees.len() * size });
        for position in trees.clone() {
            if self.groups.is_empty() {
                order.clear();
            }
            let (tree, first) = (&map.forest.trees[position], order.len());
            order.extend(0..size as u16);
            let root = Start { tree: position as u32, node: 0, first: 0, count: size as u16 };
            // Rows reach a shared node by several paths, so its rows do not stay together.
            if tree.shares_nodes {
                (0..self.groups.len()).for_each(|group| router.open(group, root));
            }
            router.descend(tree, root, &mut order[first..]);
            router
                .splits_above
                .iter_mut()
                .filter(|_| tree.shares_nodes)
                .for_each(|count| *count = 0);
            progress.check()?;
        }
        Ok((Routes { trees, order, starts: router.starts }, router.sums))
    }

    /// Each tree and node at which the sweep of `group` starts, with the rows that reach it.
    pub fn starts(&self, group: usize) -> impl Iterator<Item = (usize, usize, &[u16])> {
        self.routes.iter().flat_map(move |routes| {
            routes.starts[group - self.groups.start].iter().map(move |start| {
                let first = (start.tree as usize - routes.trees.start) * self.rows.len()
                    + usize::from(start.first);
                (
                    start.tree as usize,
                    start.node as usize,
                    &routes.order[first..][..start.count.into()],
                )
            })
        })
    }
}

struct Router<'r, 'a> {
    block: &'r Block<'a>,
    groups_of_column: &'r [Vec<usize>],
    /// For each group, how many nodes above this one split on it.
    splits_above: Vec<u32>,
    starts: Vec<Vec<Start>>,
    sums: Vec<i64>,
    spare: Vec<u16>,
}

impl Router<'_, '_> {
    fn open(&mut self, group: usize, start: Start) {
        if self.splits_above[group] == 0 {
            self.starts[group].push(start);
        }
        self.splits_above[group] += 1;
    }

    fn descend(&mut self, tree: &Tree, at: Start, rows: &mut [u16]) {
        let block = self.block;
        match tree.view(at.node as usize) {
            View::Leaf(leaf) => {
                for amount in leaf.amounts() {
                    let sums = &mut self.sums[amount.score as usize * block.rows.len()..];
                    rows.iter().for_each(|&row| sums[usize::from(row)] += amount.value);
                }
            }
            View::Split { column, rule, left } => {
                let groups = self.groups_of_column[column]
                    .iter()
                    .filter(|group| block.groups.contains(group));
                let groups = groups.map(|group| group - block.groups.start);
                groups.clone().for_each(|group| self.open(group, at));
                let count = partition(rows, &mut self.spare, &block.values[column], rule);
                let (lefts, rights) = rows.split_at_mut(count);
                for (node, first, rows) in
                    [(left, at.first, lefts), (left + 1, at.first + count as u16, rights)]
                {
                    if !rows.is_empty() {
                        self.descend(
                            tree,
                            Start { node: node as u32, first, count: rows.len() as u16, ..at },
                            rows,
                        );
                    }
                }
                groups.for_each(|group| self.splits_above[group] -= 1);
            }
        }
    }
}
