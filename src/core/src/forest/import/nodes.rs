//! A plain table of nodes, for any library: `x <= t` goes left, and the trees are summed.
//! With weights, that sum is divided by the sum of the leaves' weights.
//! All numbering starts at 1.

use super::{damaged, index};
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
    /// Empty for a plain sum.
    pub weights: &'a [f64],
}

/// What the sum of the leaves is divided by.
#[derive(Clone, Copy)]
enum Divisor {
    Constant(f64),
    /// The sum of the weights, which is one more score. Scores share a fixed-point unit, so this
    /// power of two brings the weights to the size of the values.
    Weights {
        scale: f64,
    },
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
        let divisor = self.divisor(&places).ok_or_else(|| damaged("weight"))?;
        let (mut starts, mut link, mut constant) = (self.starts.to_vec(), Link::Identity, 1.0);
        match divisor {
            Divisor::Constant(total) => constant = total,
            Divisor::Weights { scale } => {
                starts.push(0.0);
                link = Link::Ratio(scale);
            }
        }
        let trees = places.par_iter().map(|&(first, nodes)| {
            let source = Source { columns, scores: starts.len(), nodes, shares_nodes: false };
            self.tree(first, source, divisor)
        });
        Forest::new(trees.collect::<Result<_>>()?, starts, constant, link)
    }

    fn divisor(&self, places: &[(usize, usize)]) -> Option<Divisor> {
        if self.weights.is_empty() {
            return Some(Divisor::Constant(1.0));
        }
        let (mut lightest, mut heaviest, mut largest_mean) = (f64::INFINITY, 0.0f64, 1e-100f64);
        for &(first, size) in places {
            let nodes = first..first + size;
            let (left, right) = (self.left.get(nodes.clone())?, self.right.get(nodes)?);
            // Pruning may have left nodes that no split leads to.
            for &number in [1].iter().chain(left).chain(right).filter(|&&number| number >= 1) {
                let node = number as usize - 1;
                if *left.get(node)? >= 1 {
                    continue;
                }
                let weight = *self.weights.get(first + node).filter(|&&weight| weight >= 0.0)?;
                (lightest, heaviest) = (lightest.min(weight), heaviest.max(weight));
                for score in (0..self.starts.len()).filter(|_| weight > 0.0) {
                    let value = self.values.get([score, first + node])?;
                    largest_mean = largest_mean.max(value.abs() / weight);
                }
            }
        }
        Some(if lightest == heaviest {
            Divisor::Constant(heaviest * places.len() as f64)
        } else {
            Divisor::Weights { scale: largest_mean.log2().round().exp2() }
        })
    }

    fn tree(&self, first: usize, source: Source, divisor: Divisor) -> Result<Tree> {
        let nodes = source.nodes;
        let from_one = |number: i32| index(f64::from(number) - 1.0);
        source.build(1, |number: i32| {
            let node = first + from_one(number).filter(|&node| node < nodes)?;
            let children = [*self.left.get(node)?, *self.right.get(node)?];
            if children[0] < 1 {
                return self.leaf(node, divisor);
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

    fn leaf(&self, node: usize, divisor: Divisor) -> Option<Part<i32>> {
        let value = |score: usize| self.values.get([score, node]).copied();
        let weight = match divisor {
            Divisor::Constant(_) if self.starts.len() == 1 => {
                return Some(Part::Leaf { score: 0, value: value(0)? });
            }
            Divisor::Constant(_) => None,
            Divisor::Weights { scale } => Some(self.weights.get(node).map(|weight| weight * scale)),
        };
        (0..self.starts.len()).map(value).chain(weight).collect::<Option<_>>().map(Part::WideLeaf)
    }
}
