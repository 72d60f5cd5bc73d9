//! A plain table of nodes, for any library: `x <= t` goes left, and the trees are summed.
//! All numbering starts at 1.

use super::index;
use crate::forest::{Categories, Forest, Part, Source, Tree};
use crate::output::Link;
use crate::{Result, Table};
use rayon::prelude::*;

/// Each array has an entry for each node. A tree's nodes stand together, with its root first.
pub struct Nodes<'a> {
    /// Each tree's number of nodes.
    pub sizes: &'a [i32],
    /// Positions within the tree; below 1 in a leaf.
    pub left: &'a [i32],
    pub right: &'a [i32],
    pub columns: &'a [i32],
    pub thresholds: &'a [f64],
    pub missing_goes_left: &'a [i32],
    /// Where the threshold is NaN, the codes that go left.
    pub categories: Vec<&'a [i32]>,
    /// A row for each score.
    pub values: Table<'a, f64>,
    /// For each score, what the sum starts from.
    pub starts: &'a [f64],
}

impl Nodes<'_> {
    pub fn import(&self, columns: usize) -> Result<Forest> {
        let mut end = 0;
        let place = |&size: &i32| {
            let size = (size.max(0) as usize).min(self.left.len());
            end += size;
            (end - size, size)
        };
        let places: Vec<_> = self.sizes.iter().map(place).collect();
        let trees = places.par_iter().map(|&(first, size)| self.tree(first, size, columns));
        Forest::new(trees.collect::<Result<_>>()?, self.starts.to_vec(), 1.0, Link::Identity)
    }

    fn tree(&self, first: usize, nodes: usize, columns: usize) -> Result<Tree> {
        let source = Source { columns, scores: self.starts.len(), nodes, shares_nodes: false };
        let from_one = |number: i32| index(f64::from(number) - 1.0);
        source.build(1, |number: i32| {
            let node = first + from_one(number).filter(|&node| node < nodes)?;
            let children = [*self.left.get(node)?, *self.right.get(node)?];
            if children[0] < 1 {
                return self.leaf(node);
            }
            let (column, threshold) =
                (from_one(*self.columns.get(node)?)?, *self.thresholds.get(node)?);
            let missing_goes_left = *self.missing_goes_left.get(node)? > 0;
            if !threshold.is_nan() {
                return Some(Part::Threshold { column, threshold, missing_goes_left, children });
            }
            let listed = self.categories.get(node)?.iter().map(|&code| code as u32);
            let categories = Categories::new(listed, true, missing_goes_left);
            Some(Part::Categories { column, categories, children })
        })
    }

    fn leaf(&self, node: usize) -> Option<Part<i32>> {
        let value = |score: usize| self.values.get([score, node]).copied();
        match self.starts.len() {
            1 => Some(Part::Leaf { score: 0, value: value(0)? }),
            scores => (0..scores).map(value).collect::<Option<_>>().map(Part::WideLeaf),
        }
    }
}
