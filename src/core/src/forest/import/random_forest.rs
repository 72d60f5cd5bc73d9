//! randomForest: `x <= t` goes left, and the trees are averaged. All numbering starts at 1.

use super::{class_scores, index, mask_codes, vote};
use crate::Result;
use crate::forest::{Categories, Forest, Part, Source, Tree};
use crate::output::Link;
use rayon::prelude::*;

const LEAF: i32 = -1;

/// Each array holds `nodes` entries for each tree.
pub struct RandomForest<'a> {
    pub nodes: usize,
    pub status: &'a [i32],
    pub left: &'a [i32],
    pub right: &'a [i32],
    pub columns: &'a [i32],
    /// A threshold, or a mask of the levels that go left.
    pub splits: &'a [f64],
    pub predictions: &'a [f64],
    /// Each column's number of levels; 1 if it is split by threshold.
    pub levels: &'a [f64],
    /// 0 for regression.
    pub classes: usize,
    /// The intercept and slope of the bias correction.
    pub correction: (f64, f64),
}

impl RandomForest<'_> {
    pub fn import(&self) -> Result<Forest> {
        let count = self.status.len() / self.nodes.max(1);
        let trees = (0..count)
            .into_par_iter()
            .map(|tree| self.tree(tree * self.nodes))
            .collect::<Result<_>>()?;
        Forest::new(
            trees,
            vec![self.correction.0; class_scores(self.classes)],
            count as f64,
            Link::Identity,
        )
    }

    fn tree(&self, start: usize) -> Result<Tree> {
        let source = Source {
            columns: self.levels.len(),
            scores: class_scores(self.classes),
            nodes: self.nodes,
            shares_nodes: false,
        };
        let from_one = |number: f64| index(number - 1.0);
        source.build(1, |number: i32| {
            let node = start + from_one(number.into()).filter(|&node| node < self.nodes)?;
            if *self.status.get(node)? == LEAF {
                let value = *self.predictions.get(node)?;
                return match self.classes {
                    0 => Some(Part::Leaf { score: 0, value: value * self.correction.1 }),
                    classes => vote(from_one(value)?, classes),
                };
            }
            let (column, split) =
                (from_one((*self.columns.get(node)?).into())?, *self.splits.get(node)?);
            let children = [*self.left.get(node)?, *self.right.get(node)?];
            Some(if *self.levels.get(column)? > 1.0 {
                let categories = Categories::new(mask_codes(split), true, false);
                Part::Categories { column, categories, children }
            } else {
                Part::Threshold { column, threshold: split, missing_goes_left: false, children }
            })
        })
    }
}
