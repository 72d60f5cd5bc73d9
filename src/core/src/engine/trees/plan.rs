//! How to sweep each group, and how many rows to take at a time.
//!
//! Nothing here depends on the number of threads, since block sizes fix the order of summation.

use super::block::{MOST_DEPTH, Reached};
use super::curves::Cuts;
use super::lanes::MOST_LANES;
use super::{leaf_sets, masks};
use crate::engine::native::{Group, Inputs, Member};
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
/// With up to this many distinct values in a group, a row has few lanes.
const FEW_VALUES: u32 = 12;

/// How a group is swept.
pub enum Sweep {
    Unread,
    Curves(Cuts),
    Lanes,
    Masks,
    LeafSets,
}

pub struct Plan {
    pub is_used: Vec<bool>,
    /// Only the groups whose sweeps start below the roots.
    pub groups_of_column: Vec<Vec<usize>>,
    /// By group.
    pub sweeps: Vec<Sweep>,
    pub uses_masks: bool,
    /// The most groups in one sweep of masks.
    pub masked_groups: usize,
    /// By column.
    pub has_prefixes: Vec<bool>,
    pub block_rows: usize,
    pub wave_blocks: usize,
    /// What a group keeps during a pass.
    pub bytes_per_pair: usize,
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
        let runs = slots.unwrap_or(inputs.rows).div_ceil(MOST_LANES - 1);
        let nodes: usize = forest.trees.iter().map(|tree| tree.size()).sum();
        let takes_masks =
            forest.trees.iter().all(|tree| tree.depth < MOST_DEPTH && !tree.shares_nodes);
        let prefers_masks = takes_masks && runs <= 2 && nodes >= DEEP_NODES * forest.trees.len();
        let limit = if prefers_masks { 0 } else { CELLS_PER_SWEEP * runs };
        let usages = usages(forest, inputs.columns.len(), limit);
        let is_used: Vec<bool> = usages.iter().map(|usage| usage.splits > 0).collect();
        inputs.retain_members(|column| is_used[column]);
        let inputs = &*inputs;

        let is_small = leaf_sets::apply_to(forest);
        let sweep = |group: &Group| match group.members[..] {
            [] => Sweep::Unread,
            [Member { column, .. }] if !usages[column].has_categories => {
                let cuts = (!prefers_masks)
                    .then(|| cuts(inputs, group, column, &usages[column].thresholds, limit));
                cuts.flatten()
                    .map_or(if takes_masks { Sweep::Masks } else { Sweep::Lanes }, Sweep::Curves)
            }
            _ if is_small && group.is_swap() && inputs.donor_keys(group).contains(&FEW_VALUES) => {
                Sweep::LeafSets
            }
            _ => Sweep::Lanes,
        };
        let mut sweeps: Vec<Sweep> = inputs.groups.par_iter().map(sweep).collect();
        let mut groups_of_column = inputs.groups_of_column();
        for groups in &mut groups_of_column {
            // A walk gives each column to one group.
            let masked = groups.iter().filter(|&&group| matches!(sweeps[group], Sweep::Masks));
            masked
                .skip(1)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|&group| sweeps[group] = Sweep::Lanes);
            groups.retain(|&group| matches!(sweeps[group], Sweep::Curves(_) | Sweep::Lanes));
        }
        let mut plan = Self {
            has_prefixes: most_split(&usages),
            uses_masks: sweeps.iter().any(|sweep| matches!(sweep, Sweep::Masks)),
            sweeps,
            is_used,
            groups_of_column,
            masked_groups: 0,
            block_rows: 0,
            wave_blocks: 0,
            bytes_per_pair: 0,
            bytes_per_row: 2 * size_of::<f64>(),
        };
        plan.fit_memory(forest, inputs, memory);
        plan
    }

    /// An eighth of `memory` is for the routed blocks, and as much again for a few sweeps at once.
    fn fit_memory(&mut self, forest: &Forest, inputs: &Inputs, memory: usize) {
        let word = size_of::<f64>();
        let sweep_words = |(group, sweep): (&Group, &Sweep)| match sweep {
            Sweep::Curves(cuts) => cuts.cells() * forest.scores(),
            Sweep::Lanes | Sweep::Masks => MOST_LANES * (group.members.len() + forest.scores()),
            Sweep::Unread | Sweep::LeafSets => 1,
        };
        let sweep_bytes =
            word * inputs.groups.iter().zip(&self.sweeps).map(sweep_words).max().unwrap_or(1);
        let copied = inputs
            .columns
            .iter()
            .zip(&self.is_used)
            .filter(|(column, used)| **used && !column.is_borrowed())
            .count();
        let nodes: usize = forest.trees.iter().map(|tree| tree.size()).sum();
        let has_starts = self.groups_of_column.iter().any(|groups| !groups.is_empty());
        let per_tree = size_of::<u16>() + if self.uses_masks { size_of::<Reached>() } else { 0 };
        // A row has a place in each tree's order, and starts a sweep at no more than a dozen nodes.
        let routed_bytes = |rows: usize| {
            let starts = (nodes / 2).min(12 * rows * forest.trees.len()) * usize::from(has_starts);
            rows * (word * (copied + forest.scores()) + per_tree * forest.trees.len())
                + 24 * (starts + inputs.columns.len() + 4 * inputs.groups.len())
        };
        self.block_rows = if self.uses_masks { masks::MOST_ROWS } else { BLOCK_ROWS };
        while self.block_rows > LEAST_BLOCK_ROWS
            && (self.block_rows * sweep_bytes > memory / 16
                || routed_bytes(self.block_rows) > memory / 8)
        {
            self.block_rows /= 2;
        }
        self.wave_blocks = (memory / 8 / routed_bytes(self.block_rows)).max(1);
        self.masked_groups =
            memory / 6 / (self.block_rows * word * MOST_LANES * (1 + forest.scores()));
        if self.sweeps.iter().any(|sweep| matches!(sweep, Sweep::LeafSets)) {
            self.bytes_per_pair = size_of::<u32>() + word * forest.scores();
            self.bytes_per_row += self.bytes_per_pair + leaf_sets::BYTES_PER_ROW;
        }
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
