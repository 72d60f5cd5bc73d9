//! gbm: `x < t` goes left, and missing values have a third child. Factor codes count from 0.

use super::{below, index};
use crate::Result;
use crate::forest::{Categories, Forest, Part, Source, Tree};
use crate::output::Link;
use rayon::prelude::*;

pub struct GbmTree<'a> {
    /// -1 in a leaf.
    pub columns: &'a [i32],
    /// A threshold, a position in `level_sides`, or a leaf's value.
    pub values: &'a [f64],
    pub left: &'a [i32],
    pub right: &'a [i32],
    pub missing: &'a [i32],
}

pub struct Gbm<'a> {
    /// They feed the scores in turn.
    pub trees: Vec<GbmTree<'a>>,
    /// For each categorical split, -1 for the levels that go left.
    pub level_sides: Vec<&'a [i32]>,
    pub categorical: &'a [i32],
    /// Only these columns need the third child.
    pub has_missing: &'a [i32],
    pub start: f64,
    pub scores: usize,
}

impl Gbm<'_> {
    pub fn import(&self) -> Result<Forest> {
        let scores = self.scores.clamp(1, self.trees.len().max(1));
        let trees = self
            .trees
            .par_iter()
            .enumerate()
            .map(|(position, tree)| self.tree(tree, position % scores, scores));
        Forest::new(trees.collect::<Result<_>>()?, vec![self.start; scores], 1.0, Link::Identity)
    }

    /// A three-way split becomes a test for a missing value, and then the split proper.
    fn tree(&self, tree: &GbmTree, score: usize, scores: usize) -> Result<Tree> {
        let source = Source {
            columns: self.categorical.len(),
            scores,
            nodes: 2 * tree.columns.len(),
            shares_nodes: false,
        };
        source.build((0, false), |(number, is_present): (i32, bool)| {
            let node = usize::try_from(number).ok()?;
            let value = *tree.values.get(node)?;
            let Ok(column) = usize::try_from(*tree.columns.get(node)?) else {
                return Some(Part::Leaf { score, value });
            };
            if !is_present && *self.has_missing.get(column)? != 0 {
                let children = [(number, true), (*tree.missing.get(node)?, false)];
                return Some(Part::Threshold {
                    column,
                    threshold: f64::INFINITY,
                    missing_goes_left: false,
                    children,
                });
            }
            let children = [(*tree.left.get(node)?, false), (*tree.right.get(node)?, false)];
            if *self.categorical.get(column)? == 0 {
                return Some(Part::Threshold {
                    column,
                    threshold: below(value),
                    missing_goes_left: false,
                    children,
                });
            }
            let sides = self.level_sides.get(index(value)?)?.iter().zip(0..);
            let listed = sides.filter(|(side, _)| **side == -1).map(|(_, code)| code);
            Some(Part::Categories {
                column,
                categories: Categories::new(listed, true, false),
                children,
            })
        })
    }
}
