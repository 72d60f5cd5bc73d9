//! randomForestSRC: `x <= t` goes left, and the trees are averaged. All numbering starts at 1.
//! The library drops or imputes missing values, so none reaches a tree.

use super::damaged;
use crate::forest::{Categories, Forest, Part, Source, Tree};
use crate::output::Link;
use crate::{Result, Table};
use rayon::prelude::*;

/// Tree follows tree, each in depth-first order, so a split's left child is the next node.
pub struct Rfsrc<'a> {
    /// Each tree's number of leaves.
    pub sizes: &'a [i32],
    /// By node: the right child's position within the tree.
    pub right: &'a [i32],
    /// By node: 0 in a leaf.
    pub columns: &'a [i32],
    pub thresholds: &'a [f64],
    /// By node: a leaf's number within its tree.
    pub leaves: &'a [i32],
    /// By node: the number of words in its mask, and the first of them among its tree's.
    pub mask_sizes: &'a [i32],
    pub mask_starts: &'a [i32],
    /// A set bit sends its level left.
    pub masks: &'a [i32],
    /// A row for each leaf, and a column for each score.
    pub values: Table<'a, f64>,
}

/// Where a tree starts in the arrays.
#[derive(Clone, Copy, Default)]
struct Start {
    node: usize,
    leaf: usize,
    word: usize,
}

impl Rfsrc<'_> {
    pub fn import(&self, columns: usize) -> Result<Forest> {
        let starts = self.starts().ok_or_else(|| damaged("leafCount"))?;
        let trees = starts.par_windows(2).map(|ends| self.tree(ends[0], ends[1], columns));
        Forest::new(
            trees.collect::<Result<_>>()?,
            vec![0.0; self.values.ncols()],
            self.sizes.len() as f64,
            Link::Identity,
        )
    }

    /// One for each tree, and one for the end.
    fn starts(&self) -> Option<Vec<Start>> {
        let mut starts = vec![Start::default()];
        for &size in self.sizes {
            let (last, leaves) = (*starts.last()?, from_one(size)? + 1);
            let node = last.node + 2 * leaves - 1;
            let words = self.mask_sizes.get(last.node..node)?.iter();
            let word = last.word + words.map(|&words| words.max(0) as usize).sum::<usize>();
            starts.push(Start { node, leaf: last.leaf + leaves, word });
        }
        Some(starts)
    }

    fn tree(&self, start: Start, end: Start, columns: usize) -> Result<Tree> {
        let (nodes, scores) = (end.node - start.node, self.values.ncols());
        Source { columns, scores, nodes, shares_nodes: false }.build(0, |position: usize| {
            let node = Some(start.node + position).filter(|&node| node < end.node)?;
            let Some(column) = from_one(*self.columns.get(node)?) else {
                let leaf = start.leaf + from_one(*self.leaves.get(node)?)?;
                let value = |score| self.values.get([leaf, score]).filter(|_| leaf < end.leaf);
                return match scores {
                    1 => Some(Part::Leaf { score: 0, value: *value(0)? }),
                    _ => Some(Part::WideLeaf(
                        (0..scores).map(|score| value(score).copied()).collect::<Option<_>>()?,
                    )),
                };
            };
            let children = [position + 1, from_one(*self.right.get(node)?)?];
            let Some(last_word) = from_one(self.mask_sizes[node]) else {
                let threshold = *self.thresholds.get(node)?;
                return Some(Part::Threshold {
                    column,
                    threshold,
                    missing_goes_left: false,
                    children,
                });
            };
            let first = start.word + from_one(*self.mask_starts.get(node)?)?;
            let mask = self.masks.get(first..=first + last_word)?;
            let bits = (0..32 * mask.len()).filter(|bit| mask[bit / 32] >> (bit % 32) & 1 == 1);
            let categories = Categories::new(bits.map(|bit| bit as u32 + 1), true, false);
            Some(Part::Categories { column, categories, children })
        })
    }
}

fn from_one(number: i32) -> Option<usize> {
    usize::try_from(number).ok()?.checked_sub(1)
}
