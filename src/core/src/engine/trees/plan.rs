//! How to sweep each group, and how many rows to take at a time.
//!
//! Nothing here depends on the number of threads, since block sizes fix the order of summation.

use super::block::{MOST_DEPTH, Reached};
use super::curves::Cuts;
use super::lanes::MOST_LANES;
use super::masks;
use crate::engine::native::{Group, Inputs};
use crate::forest::{Forest, Rule};
use rayon::prelude::*;

/// Enough rows that deep nodes see several, and few enough that a sweep stays near the cache.
const BLOCK_ROWS: usize = 1024;
const LEAST_BLOCK_ROWS: usize = 16;
/// A curve is cheaper than lanes up to about this many cells for each lane sweep that it saves.
const CELLS_PER_SWEEP: usize = 512;
/// From this many nodes in a tree on average, few rows share a node and masks beat curves.
const DEEP_NODES: usize = 256;
/// Each column's prefixes take 37 kB.
const MOST_PREFIXES: usize = 256;

pub struct Plan {
    pub is_used: Vec<bool>,
    /// Without the groups that masks serve, which need no starts.
    pub groups_of_column: Vec<Vec<usize>>,
    /// By group: set where curves apply.
    pub cuts: Vec<Option<Cuts>>,
    pub by_masks: Vec<bool>,
    /// The most groups in one sweep of masks.
    pub masked_groups: usize,
    /// By column.
    pub has_prefixes: Vec<bool>,
    pub block_rows: usize,
    pub wave_blocks: usize,
    /// What a group keeps for each row during a pass.
    pub bytes_per_row: usize,
}

/// What a forest does with a column.
#[derive(Clone, Default)]
struct Usage {
    /// The distinct ones, up to just past the limit.
    thresholds: Vec<f64>,
    sorted: usize,
    has_categories: bool,
    splits: usize,
}

impl Usage {
    fn note(&mut self, rule: Rule, limit: usize) {
        self.splits += 1;
        match rule {
            Rule::Categories(_) => self.has_categories = true,
            Rule::AtMost(threshold) | Rule::NotAbove(threshold) if self.sorted <= limit => {
                self.thresholds.push(threshold);
                if self.thresholds.len() > 2 * self.sorted.max(CELLS_PER_SWEEP) {
                    self.sort();
                }
            }
            _ => {}
        }
    }

    fn sort(&mut self) {
        self.thresholds.sort_unstable_by(f64::total_cmp);
        self.thresholds.dedup();
        self.sorted = self.thresholds.len();
    }

    fn merge(mut self, other: Self) -> Self {
        self.thresholds.extend(other.thresholds);
        self.has_categories |= other.has_categories;
        self.splits += other.splits;
        self.sort();
        self
    }
}

fn usages(forest: &Forest, columns: usize, limit: usize) -> Vec<Usage> {
    let (first, second) = forest.trees.split_at(forest.trees.len() / 2);
    let survey = |trees: &[crate::forest::Tree]| {
        let mut usages = vec![Usage::default(); columns];
        trees
            .iter()
            .flat_map(|tree| tree.splits())
            .for_each(|(column, rule)| usages[column].note(rule, limit));
        usages
    };
    let (first, second) = rayon::join(|| survey(first), || survey(second));
    first.into_par_iter().zip(second).map(|(first, second)| first.merge(second)).collect()
}

impl Plan {
    pub fn new(forest: &Forest, inputs: &mut Inputs, slots: Option<usize>, memory: usize) -> Self {
        let sweeps = slots.unwrap_or(inputs.rows).div_ceil(MOST_LANES - 1);
        let nodes: usize = forest.trees.iter().map(|tree| tree.size()).sum();
        let takes_masks =
            forest.trees.iter().all(|tree| tree.depth < MOST_DEPTH && !tree.shares_nodes);
        let prefers_masks = takes_masks && sweeps <= 2 && nodes >= DEEP_NODES * forest.trees.len();
        let limit = if prefers_masks { 0 } else { CELLS_PER_SWEEP * sweeps };
        let usages = usages(forest, inputs.columns.len(), limit);
        let is_used: Vec<bool> = usages.iter().map(|usage| usage.splits > 0).collect();
        inputs.retain_members(|column| is_used[column]);
        let inputs = &*inputs;

        let numeric = |group: &Group| match group.members[..] {
            [only] if !usages[only.column].has_categories => Some(only.column),
            _ => None,
        };
        let cuts = inputs.groups.par_iter().map(|group| {
            let column = numeric(group).filter(|_| !prefers_masks)?;
            cuts(inputs, group, column, &usages[column].thresholds, limit)
        });
        let cuts: Vec<_> = cuts.collect();
        // A walk gives each column to one group.
        let mut is_free = vec![takes_masks; usages.len()];
        let by_masks = inputs.groups.iter().zip(&cuts).map(|(group, cuts)| {
            cuts.is_none()
                && numeric(group).is_some_and(|column| std::mem::take(&mut is_free[column]))
        });
        let by_masks: Vec<bool> = by_masks.collect();
        let mut groups_of_column = inputs.groups_of_column();
        groups_of_column.iter_mut().for_each(|groups| groups.retain(|&group| !by_masks[group]));
        let mut plan = Self {
            has_prefixes: most_split(&usages),
            cuts,
            by_masks,
            is_used,
            groups_of_column,
            masked_groups: 0,
            block_rows: 0,
            wave_blocks: 0,
            bytes_per_row: 0,
        };
        plan.fit_memory(forest, inputs, memory);
        plan
    }

    /// An eighth of `memory` is for the routed blocks, and as much again for a few sweeps at once.
    fn fit_memory(&mut self, forest: &Forest, inputs: &Inputs, memory: usize) {
        let word = size_of::<f64>();
        let sweep_words = |(group, cuts): (&Group, &Option<Cuts>)| match cuts {
            Some(cuts) => cuts.cells() * forest.scores(),
            None => MOST_LANES * (group.members.len() + forest.scores()),
        };
        let sweep_bytes =
            word * inputs.groups.iter().zip(&self.cuts).map(sweep_words).max().unwrap_or(1);
        let copied = inputs
            .columns
            .iter()
            .zip(&self.is_used)
            .filter(|(column, used)| **used && !column.is_borrowed())
            .count();
        let nodes: usize = forest.trees.iter().map(|tree| tree.size()).sum();
        let has_starts = self.groups_of_column.iter().any(|groups| !groups.is_empty());
        let uses_masks = self.by_masks.contains(&true);
        let per_tree = size_of::<u16>() + if uses_masks { size_of::<Reached>() } else { 0 };
        // A row has a place in each tree's order, and starts a sweep at no more than a dozen nodes.
        let routed_bytes = |rows: usize| {
            let starts = (nodes / 2).min(12 * rows * forest.trees.len()) * usize::from(has_starts);
            rows * (word * (copied + forest.scores()) + per_tree * forest.trees.len())
                + 24 * (starts + inputs.columns.len() + 4 * inputs.groups.len())
        };
        self.block_rows = if uses_masks { masks::MOST_ROWS } else { BLOCK_ROWS };
        while self.block_rows > LEAST_BLOCK_ROWS
            && (self.block_rows * sweep_bytes > memory / 16
                || routed_bytes(self.block_rows) > memory / 8)
        {
            self.block_rows /= 2;
        }
        self.wave_blocks = (memory / 8 / routed_bytes(self.block_rows)).max(1);
        self.masked_groups =
            memory / 6 / (self.block_rows * word * MOST_LANES * (1 + forest.scores()));
        let uses_lanes = inputs
            .groups
            .iter()
            .zip(&self.cuts)
            .any(|(group, cuts)| cuts.is_none() && !group.members.is_empty());
        self.bytes_per_row = size_of::<u32>() + if uses_lanes { word } else { 0 };
    }
}

fn most_split(usages: &[Usage]) -> Vec<bool> {
    let mut columns: Vec<usize> = (0..usages.len()).collect();
    columns.retain(|&column| usages[column].splits > 0 && !usages[column].has_categories);
    columns.sort_by_key(|&column| std::cmp::Reverse(usages[column].splits));
    let mut is_among = vec![false; usages.len()];
    columns.iter().take(MOST_PREFIXES).for_each(|&column| is_among[column] = true);
    is_among
}

/// `None` if there would be more than `limit` cuts.
fn cuts(
    inputs: &Inputs,
    group: &Group,
    column: usize,
    thresholds: &[f64],
    limit: usize,
) -> Option<Cuts> {
    // A sampler can draw values that these rows lack, a missing category among them.
    let (is_swap, values) = (group.is_swap(), inputs.read(column));
    let mut own = Usage::default();
    let most = limit.min(thresholds.len());
    for &value in values.iter().filter(|value| is_swap && !value.is_nan()) {
        own.note(Rule::AtMost(value), most);
    }
    own.sort();
    let thresholds = if is_swap && own.sorted <= most { &own.thresholds } else { thresholds };
    let has_missing = !is_swap || values.iter().any(|value| value.is_nan());
    (thresholds.len() <= limit).then(|| Cuts {
        column,
        thresholds: thresholds.to_vec(),
        has_missing,
    })
}
