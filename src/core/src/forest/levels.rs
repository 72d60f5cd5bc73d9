//! Symmetric trees, which have one split for each level.
//!
//! A row's path is then a number with a bit for each level, found without visiting a node.

use super::{Rule, Tree, View};
use crate::simd::vectorized;
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Sweeps make a table of all paths for each block, which must not outgrow the block's rows.
const MOST_LEVELS: usize = 10;

pub struct Levels {
    /// A node of each level, by its bit in a path: the root is last.
    nodes: Vec<usize>,
    /// Each score that a leaf adds to, with its values by path.
    pub values: BTreeMap<usize, Vec<i64>>,
}

impl Levels {
    pub(super) fn of(tree: &Tree) -> Option<Self> {
        if !(1..=MOST_LEVELS).contains(&tree.depth) || tree.size() + 1 != 2 << tree.depth {
            return None;
        }
        let (mut nodes, mut level) = (Vec::new(), vec![0]);
        while let View::Split { column: first_column, rule: first_rule, .. } = tree.view(level[0]) {
            nodes.insert(0, level[0]);
            let mut below = Vec::with_capacity(2 * level.len());
            for &node in &level {
                match tree.view(node) {
                    View::Split { column, rule, left }
                        if column == first_column && rule == first_rule =>
                    {
                        below.extend([left, left + 1]);
                    }
                    _ => return None,
                }
            }
            level = below;
        }
        let mut values = BTreeMap::new();
        for (path, &node) in level.iter().enumerate() {
            let View::Leaf(leaf) = tree.view(node) else { return None };
            for amount in leaf.amounts() {
                values.entry(amount.score as usize).or_insert_with(|| vec![0; level.len()])
                    [path] += amount.value;
            }
        }
        Some(Self { nodes, values })
    }

    /// Each level's bit, which is set for the rows that go right, with its column and rule.
    pub fn splits<'t>(&self, tree: &'t Tree) -> impl Iterator<Item = (u16, usize, Rule<'t>)> {
        self.nodes.iter().enumerate().map(|(level, &node)| match tree.view(node) {
            View::Split { column, rule, .. } => (1 << level, column, rule),
            View::Leaf(_) => unreachable!("a level is made of splits"),
        })
    }

    /// Sets the bits of `paths`, which start at zero, from `values` by column and row.
    pub fn trace(&self, tree: &Tree, values: &[Cow<[f64]>], paths: &mut [u16]) {
        #[inline(always)]
        fn mark(paths: &mut [u16], values: &[f64], bit: u16, rule: Rule) {
            for (path, &value) in paths.iter_mut().zip(values) {
                *path |= if rule.goes_left(value) { 0 } else { bit };
            }
        }
        vectorized(
            #[inline(always)]
            || {
                for (bit, column, rule) in self.splits(tree) {
                    let values = &values[column];
                    // One loop for each rule keeps the choice of rule out of the loop.
                    match rule {
                        Rule::AtMost(limit) => mark(paths, values, bit, Rule::AtMost(limit)),
                        Rule::NotAbove(limit) => mark(paths, values, bit, Rule::NotAbove(limit)),
                        Rule::Categories(_) => mark(paths, values, bit, rule),
                    }
                }
            },
        );
    }
}

/// Adds to each row's sum the value of its path.
pub fn add_by_path(sums: &mut [i64], paths: &[u16], values: &[i64]) {
    for (sum, &path) in sums.iter_mut().zip(paths) {
        *sum = sum.wrapping_add(values[usize::from(path)]);
    }
}
