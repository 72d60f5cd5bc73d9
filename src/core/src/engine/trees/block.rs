//! A block of rows, routed down every tree once.

use crate::Result;
use crate::column::Column;
use crate::forest::levels::{Levels, add_by_path};
use crate::forest::route::{Router, Visitor};
use crate::forest::{Forest, Leaf, Tree};
use crate::pairs::even_runs;
use crate::runtime::Progress;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// With fewer rows than this for its size, most of a tree is never visited.
const NODES_PER_WARMED_ROW: usize = 16;

/// Trees with fewer splits than this on every path can say in a word where each row went.
pub const MOST_DEPTH: usize = u64::BITS as usize;

/// A row's leaf, and the side that it took at each depth, from the lowest bit up.
#[derive(Clone, Copy, Default)]
pub struct Reached {
    pub path: u64,
    pub node: u32,
}

/// A node at which a sweep starts, and where its rows stand in the tree's order.
#[derive(Clone, Copy)]
struct Start {
    tree: u32,
    node: u32,
    first: u16,
    count: u16,
}

/// A node at which a sweep starts, with the rows that reach it.
pub struct Entry<'s> {
    pub tree: &'s Tree,
    pub node: usize,
    pub rows: &'s [u16],
    /// At the root of a symmetric tree, its levels and each row's path.
    pub paths: Option<(&'s Levels, &'s [u16])>,
}

/// The routes through a run of trees.
struct Routes {
    trees: Range<usize>,
    /// For each tree, the rows in an order that keeps every node's rows together.
    /// A tree that was taken by its levels has each row's path instead.
    order: Vec<u16>,
    /// By group.
    starts: Vec<Vec<Start>>,
    /// By tree and row, if the map asks for them.
    reached: Vec<Reached>,
}

pub struct Block<'a> {
    pub rows: Range<usize>,
    /// Empty for the columns that no tree reads.
    pub values: Vec<Cow<'a, [f64]>>,
    /// The untouched rows' leaves, summed by score.
    pub sums: Vec<i64>,
    groups: Range<usize>,
    all_rows: Vec<u16>,
    keeps_leaves: bool,
    routes: Vec<Routes>,
}

/// What routing needs to know of the engine.
#[derive(Clone, Copy)]
pub struct Map<'m, 'a> {
    pub forest: &'m Forest,
    pub columns: &'m [Column<'a>],
    pub is_used: &'m [bool],
    pub groups_of_column: &'m [Vec<usize>],
    pub keeps_leaves: bool,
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
            all_rows: (0..rows.len() as u16).collect(),
            keeps_leaves: map.keeps_leaves && !groups.is_empty(),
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
        let mut router = Router::new(&self.values, map.groups_of_column, self.groups.clone());
        let mut notes = Notes {
            tree: 0,
            size,
            starts: vec![Vec::new(); self.groups.len()],
            sums: vec![0; self.sums.len()],
            reached: Vec::new(),
        };
        // Without groups, no sweep follows and one tree's order can serve the next.
        let mut order =
            Vec::with_capacity(if self.groups.is_empty() { size } else { trees.len() * size });
        for position in trees.clone() {
            if self.groups.is_empty() {
                order.clear();
            }
            let (tree, first) = (&map.forest.trees[position], order.len());
            notes.tree = position as u32;
            if let Some(levels) = self.levels(tree) {
                order.resize(first + size, 0);
                self.route_levels(map, tree, levels, &mut order[first..], &mut notes);
            } else {
                order.extend(&self.all_rows);
                if self.keeps_leaves {
                    notes.reached.resize(notes.reached.len() + size, Reached::default());
                }
                router.route(tree, &mut order[first..], &mut notes);
            }
            progress.check()?;
        }
        Ok((Routes { trees, order, starts: notes.starts, reached: notes.reached }, notes.sums))
    }

    fn levels<'t>(&self, tree: &'t Tree) -> Option<&'t Levels> {
        tree.levels.as_ref().filter(|_| !self.keeps_leaves)
    }

    /// Every row meets every split of such a tree, so its sweeps start at the root.
    fn route_levels(
        &self,
        map: Map,
        tree: &Tree,
        levels: &Levels,
        paths: &mut [u16],
        notes: &mut Notes,
    ) {
        levels.trace(tree, &self.values, paths);
        for (score, values) in &levels.values {
            add_by_path(&mut notes.sums[score * paths.len()..], paths, values);
        }
        let groups = levels.splits(tree).flat_map(|(_, column, _)| &map.groups_of_column[column]);
        for group in groups.filter(|group| self.groups.contains(group)) {
            let group = group - self.groups.start;
            if notes.starts[group].last().is_none_or(|start| start.tree != notes.tree) {
                notes.start(group, 0, 0..paths.len());
            }
        }
    }

    /// Where each row ends in the tree at `position`.
    pub fn reached(&self, position: usize) -> &[Reached] {
        let routes = &self.routes[self.routes.partition_point(|run| run.trees.end <= position)];
        &routes.reached[(position - routes.trees.start) * self.rows.len()..][..self.rows.len()]
    }

    /// Where the sweep of `group` starts.
    pub fn starts<'s>(
        &'s self,
        forest: &'s Forest,
        group: usize,
    ) -> impl Iterator<Item = Entry<'s>> {
        self.routes.iter().flat_map(move |routes| {
            let by_tree =
                routes.starts[group - self.groups.start].chunk_by(|a, b| a.tree == b.tree);
            by_tree.flat_map(move |starts| {
                let position = starts[0].tree as usize;
                let (tree, order) = (
                    &forest.trees[position],
                    &routes.order[(position - routes.trees.start) * self.rows.len()..],
                );
                let reaching: usize = starts.iter().map(|start| usize::from(start.count)).sum();
                if reaching * NODES_PER_WARMED_ROW >= tree.size() {
                    tree.warm();
                }
                let paths = self.levels(tree).map(|levels| (levels, &order[..self.rows.len()]));
                let order = if paths.is_some() { &self.all_rows } else { order };
                starts.iter().map(move |start| Entry {
                    tree,
                    node: start.node as usize,
                    rows: &order[start.first.into()..][..start.count.into()],
                    paths,
                })
            })
        })
    }
}

/// What routing a run of trees leaves behind.
struct Notes {
    tree: u32,
    size: usize,
    starts: Vec<Vec<Start>>,
    sums: Vec<i64>,
    reached: Vec<Reached>,
}

impl Visitor<u16> for Notes {
    #[inline(always)]
    fn leaf(&mut self, leaf: Leaf, node: usize, path: u64, rows: &[u16]) {
        if let Some(first) = self.reached.len().checked_sub(self.size) {
            let reached = Reached { path, node: node as u32 };
            rows.iter().for_each(|&row| self.reached[first + usize::from(row)] = reached);
        }
        for amount in leaf.amounts() {
            let sums = &mut self.sums[amount.score as usize * self.size..];
            rows.iter().for_each(|&row| sums[usize::from(row)] += amount.value);
        }
    }

    #[inline(always)]
    fn start(&mut self, group: usize, node: usize, rows: Range<usize>) {
        let (first, count) = (rows.start as u16, rows.len() as u16);
        self.starts[group].push(Start { tree: self.tree, node: node as u32, first, count });
    }
}
