//! Builds a checked tree from any library's nodes.

use super::{Amount, Categories, Kind, Node, Tree};
use crate::{Error, Result};
use std::collections::HashMap;
use std::hash::Hash;

/// Keeps recursion within a worker's stack.
const MOST_DEPTH: usize = 10_000;
const MOST_COLUMNS: usize = 1 << 24;

/// A node as an importer describes it. `Id` is the library's way to name a node.
pub enum Part<Id> {
    Leaf {
        score: usize,
        value: f64,
    },
    /// A value for each score.
    WideLeaf(Vec<f64>),
    /// Values up to the threshold go left.
    Threshold {
        column: usize,
        threshold: f64,
        missing_goes_left: bool,
        children: [Id; 2],
    },
    Categories {
        column: usize,
        categories: Categories,
        children: [Id; 2],
    },
}

/// The bounds that a library's tree has to keep.
#[derive(Clone, Copy)]
pub struct Source {
    pub columns: usize,
    pub scores: usize,
    /// More nodes than this means a cycle.
    pub nodes: usize,
    pub shares_nodes: bool,
}

impl Source {
    /// `describe` gives `None` for a node that is not there.
    pub fn build<Id: Copy + Eq + Hash>(
        self,
        root: Id,
        describe: impl Fn(Id) -> Option<Part<Id>>,
    ) -> Result<Tree> {
        let mut tree = Tree { shares_nodes: self.shares_nodes, ..Tree::default() };
        tree.nodes.reserve(self.nodes);
        tree.nodes.push(PENDING);
        let mut builder = Builder { source: self, describe, tree, built: HashMap::new() };
        builder.tree.nodes[0] = builder
            .node(root, 0)
            .ok_or_else(|| Error::Model("a tree is damaged or too deep".into()))?;
        Ok(builder.tree)
    }
}

const PENDING: Node = Node { payload: 0, link: 0, column: [0; 3], kind: Kind::Leaf };

struct Builder<Id, F> {
    source: Source,
    describe: F,
    tree: Tree,
    built: HashMap<Id, Node>,
}

impl<Id: Copy + Eq + Hash, F: Fn(Id) -> Option<Part<Id>>> Builder<Id, F> {
    fn node(&mut self, id: Id, depth: usize) -> Option<Node> {
        if let Some(&node) = self.built.get(&id) {
            return Some(node);
        }
        let node = match (self.describe)(id)? {
            Part::Leaf { score, value } => {
                Node { payload: self.leaf_bits(score, value)?, link: score as u32, ..PENDING }
            }
            Part::WideLeaf(values) => self.wide_leaf(&values)?,
            Part::Threshold { threshold, .. } if threshold.is_nan() => return None,
            Part::Threshold { column, threshold, missing_goes_left, children } => {
                let kind = if missing_goes_left { Kind::NotAbove } else { Kind::AtMost };
                self.split(kind, threshold.to_bits(), column, children, depth)?
            }
            Part::Categories { column, mut categories, children } => {
                categories.listed.sort_unstable();
                self.tree.categories.push(categories);
                self.split(
                    Kind::Categories,
                    self.tree.categories.len() as u64 - 1,
                    column,
                    children,
                    depth,
                )?
            }
        };
        if self.source.shares_nodes {
            self.built.insert(id, node);
        }
        Some(node)
    }

    fn leaf_bits(&mut self, score: usize, value: f64) -> Option<u64> {
        self.tree.largest = self.tree.largest.max(value.abs());
        (score < self.source.scores && value.is_finite()).then_some(value.to_bits())
    }

    /// Zeros are left out, as most leaves of a probability forest hold one class.
    fn wide_leaf(&mut self, values: &[f64]) -> Option<Node> {
        let start = self.tree.amounts.len();
        for (score, &value) in values.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            let value = self.leaf_bits(score, value)? as i64;
            self.tree.amounts.push(Amount { score: score as u32, value });
        }
        let link = (self.tree.amounts.len() - start) as u32;
        Some(Node { payload: start as u64, link, kind: Kind::WideLeaf, ..PENDING })
    }

    fn split(
        &mut self,
        kind: Kind,
        payload: u64,
        column: usize,
        children: [Id; 2],
        depth: usize,
    ) -> Option<Node> {
        let left = self.tree.nodes.len();
        if column >= self.source.columns.min(MOST_COLUMNS)
            || depth >= MOST_DEPTH
            || left + 2 > self.source.nodes
        {
            return None;
        }
        self.tree.columns = self.tree.columns.max(column + 1);
        self.tree.nodes.extend([PENDING; 2]);
        for (side, child) in children.into_iter().enumerate() {
            self.tree.nodes[left + side] = self.node(child, depth + 1)?;
        }
        let [a, b, c, _] = (column as u32).to_le_bytes();
        Some(Node { payload, link: u32::try_from(left).ok()?, column: [a, b, c], kind })
    }
}
