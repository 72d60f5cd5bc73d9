//! ranger: `x <= t` goes left, and the trees are averaged. Factor codes count from 1.

use super::{class_scores, class_shares, index, mask_codes, vote};
use crate::Result;
use crate::forest::{Categories, Forest, Part, Source, Tree};
use crate::output::Link;
use rayon::prelude::*;

pub struct RangerTree<'a> {
    /// Both are 0 in a leaf.
    pub left: &'a [f64],
    pub right: &'a [f64],
    /// The child for missing values, if training met any; otherwise they go left.
    pub missing: &'a [f64],
    pub columns: &'a [f64],
    /// A threshold, a mask of the levels that go right, or a leaf's value.
    pub values: &'a [f64],
    /// By node: a leaf's share of each class, or its hazards in a survival forest.
    pub shares: Vec<&'a [f64]>,
}

pub struct Ranger<'a> {
    pub trees: Vec<RangerTree<'a>>,
    /// Whether each column is split by threshold.
    pub ordered: &'a [i32],
    /// The class codes in order of first appearance, as in `shares`. Empty for regression.
    pub classes: &'a [f64],
    /// How many hazards each leaf has; 0 unless it is a survival forest.
    pub hazards: usize,
}

impl Ranger<'_> {
    /// The scores are in ascending order of class code.
    pub fn import(&self) -> Result<Forest> {
        let mut order: Vec<usize> = (0..self.classes.len()).collect();
        order.sort_by(|&a, &b| self.classes[a].total_cmp(&self.classes[b]));
        let trees =
            self.trees.par_iter().map(|tree| self.tree(tree, &order)).collect::<Result<_>>()?;
        Forest::new(trees, vec![0.0; self.scores()], self.trees.len() as f64, Link::Identity)
    }

    fn scores(&self) -> usize {
        class_scores(self.classes.len()).max(self.hazards)
    }

    fn tree(&self, tree: &RangerTree, order: &[usize]) -> Result<Tree> {
        let source = Source {
            columns: self.ordered.len(),
            scores: self.scores(),
            nodes: tree.left.len(),
            shares_nodes: false,
        };
        source.build(0, |node: usize| {
            let children = [index(*tree.left.get(node)?)?, index(*tree.right.get(node)?)?];
            let value = *tree.values.get(node)?;
            if children == [0, 0] {
                return match (order.len(), tree.shares.is_empty()) {
                    (0, true) => Some(Part::Leaf { score: 0, value }),
                    (0, false) => match **tree.shares.get(node)? {
                        ref hazards if hazards.len() != self.hazards => None,
                        [value] => Some(Part::Leaf { score: 0, value }),
                        ref hazards => Some(Part::WideLeaf(hazards.to_vec())),
                    },
                    (classes, true) => {
                        vote(order.iter().position(|&class| self.classes[class] == value)?, classes)
                    }
                    (classes, false) => class_shares(classes, |class| {
                        tree.shares.get(node)?.get(order[class]).copied()
                    }),
                };
            }
            let column = index(*tree.columns.get(node)?)?;
            let missing_goes_left = tree.missing.get(node) != Some(&(children[1] as f64));
            Some(if *self.ordered.get(column)? != 0 {
                Part::Threshold { column, threshold: value, missing_goes_left, children }
            } else {
                let categories = Categories::new(mask_codes(value), false, missing_goes_left);
                Part::Categories { column, categories, children }
            })
        })
    }
}
