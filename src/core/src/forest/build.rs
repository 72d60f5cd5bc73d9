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
    /// An importer that shares nodes must itself rule out cycles.
    pub shares_nodes: bool,
}

impl Source {
    /// `describe` gives `None` for a node that is not there.
    pub fn build<Id: Copy + Eq + Hash>(
        self,
        root: Id,
        describe: impl Fn(Id) -> Option<Part<Id>>,
    ) -> Result<Tree> {
        self.nodes_from(root, describe)
            .ok_or_else(|| Error::Model("a tree is damaged or too deep".into()))
    }

    /// Level by level, which is the order that most libraries store nodes in.
    fn nodes_from<Id: Copy + Eq + Hash>(
        self,
        root: Id,
        describe: impl Fn(Id) -> Option<Part<Id>>,
    ) -> Option<Tree> {
        let mut tree = Tree { shares_nodes: self.shares_nodes, ..Tree::default() };
        tree.nodes.reserve_exact(self.nodes);
        let (mut ids, mut built) = (Vec::with_capacity(self.nodes), HashMap::new());
        ids.push(root);
        let (mut depth, mut level_end) = (0, 1);
        while let Some(&id) = ids.get(tree.nodes.len()) {
            if tree.nodes.len() == level_end {
                (depth, level_end) = (depth + 1, ids.len());
            }
            if depth > MOST_DEPTH || ids.len() > self.nodes.min(u32::MAX as usize) {
                return None;
            }
            let node = match built.get(&id) {
                Some(&node) => node,
                None => self.node(describe(id)?, &mut tree, &mut ids)?,
            };
            if self.shares_nodes {
                built.insert(id, node);
            }
            tree.nodes.push(node);
        }
        Some(Tree { depth, ..tree })
    }

    /// Appends a split's children to `ids`.
    #[inline(always)]
    fn node<Id>(self, part: Part<Id>, tree: &mut Tree, ids: &mut Vec<Id>) -> Option<Node> {
        let (kind, payload, column, children) = match part {
            Part::Leaf { score, value } => {
                return Some(Node {
                    payload: self.leaf_bits(tree, score, value)?,
                    link: score as u32,
                    ..LEAF
                });
            }
            Part::WideLeaf(values) => return self.wide_leaf(tree, &values),
            Part::Threshold { threshold, .. } if threshold.is_nan() => return None,
            Part::Threshold { column, threshold, missing_goes_left, children } => {
                let kind = if missing_goes_left { Kind::NotAbove } else { Kind::AtMost };
                (kind, threshold.to_bits(), column, children)
            }
            Part::Categories { column, categories, children } => {
                tree.categories.push(categories);
                (Kind::Categories, tree.categories.len() as u64 - 1, column, children)
            }
        };
        tree.columns = tree.columns.max(column + 1);
        let ([a, b, c, _], link) = ((column as u32).to_le_bytes(), ids.len() as u32);
        ids.extend(children);
        (column < self.columns.min(MOST_COLUMNS)).then_some(Node {
            payload,
            link,
            column: [a, b, c],
            kind,
        })
    }

    fn leaf_bits(self, tree: &mut Tree, score: usize, value: f64) -> Option<u64> {
        tree.largest = tree.largest.max(value.abs());
        (score < self.scores && value.is_finite()).then_some(value.to_bits())
    }

    /// Zeros are left out, as most leaves of a probability forest hold one class.
    fn wide_leaf(self, tree: &mut Tree, values: &[f64]) -> Option<Node> {
        let start = tree.amounts.len();
        for (score, &value) in values.iter().enumerate().filter(|(_, value)| **value != 0.0) {
            let value = self.leaf_bits(tree, score, value)? as i64;
            tree.amounts.push(Amount { score: score as u32, value });
        }
        let link = (tree.amounts.len() - start) as u32;
        Some(Node { payload: start as u64, link, kind: Kind::WideLeaf, ..LEAF })
    }
}

const LEAF: Node = Node { payload: 0, link: 0, column: [0; 3], kind: Kind::Leaf };
