//! Takes a list of rows down a tree together, and finds where each group first matters.
//!
//! A tree's prediction for a row can change only below the first node on its path
//! that splits on the group.

use super::partition::{Item, partition};
use super::{Leaf, Tree, View};
use std::borrow::Cow;
use std::ops::Range;

pub trait Visitor<T> {
    /// `path` holds the side taken at each of the first 64 depths, from the lowest bit up.
    fn leaf(&mut self, leaf: Leaf, node: usize, path: u64, rows: &[T]);

    /// `node` is the first split on `group` for the rows that end up at `rows` of the list.
    fn start(&mut self, group: usize, node: usize, rows: Range<usize>);
}

pub struct Router<'r, 'a, T> {
    /// By column and row.
    values: &'r [Cow<'a, [f64]>],
    groups_of_column: &'r [Vec<usize>],
    /// The groups to report, which visitors see numbered from zero.
    groups: Range<usize>,
    /// For each group, how many nodes above this one split on it.
    splits_above: Vec<u32>,
    spare: Vec<T>,
}

impl<'r, 'a, T: Item> Router<'r, 'a, T> {
    pub fn new(
        values: &'r [Cow<'a, [f64]>],
        groups_of_column: &'r [Vec<usize>],
        groups: Range<usize>,
    ) -> Self {
        Self {
            values,
            groups_of_column,
            splits_above: vec![0; groups.len()],
            groups,
            spare: Vec::new(),
        }
    }

    /// Leaves `rows` in an order that keeps every node's rows together.
    pub fn route(&mut self, tree: &Tree, rows: &mut [T], visitor: &mut impl Visitor<T>) {
        self.spare.resize(rows.len(), T::default());
        if !tree.shares_nodes {
            return self.descend(tree, 0, 0, (0, 1), rows, visitor);
        }
        // Rows reach a shared node by several paths, so only the root's rows stay together.
        (0..self.groups.len()).for_each(|group| visitor.start(group, 0, 0..rows.len()));
        self.splits_above.fill(1);
        self.descend(tree, 0, 0, (0, 1), rows, visitor);
        self.splits_above.fill(0);
    }

    fn descend(
        &mut self,
        tree: &Tree,
        node: usize,
        first: usize,
        (path, bit): (u64, u64),
        rows: &mut [T],
        visitor: &mut impl Visitor<T>,
    ) {
        let (column, rule, left) = match tree.view(node) {
            View::Leaf(leaf) => return visitor.leaf(leaf, node, path, rows),
            View::Split { column, rule, left } => (column, rule, left),
        };
        let wanted = self.groups.clone();
        let groups = self.groups_of_column[column].iter().filter(|group| wanted.contains(group));
        let groups = groups.map(|group| group - wanted.start);
        for group in groups.clone() {
            if self.splits_above[group] == 0 {
                visitor.start(group, node, first..first + rows.len());
            }
            self.splits_above[group] += 1;
        }
        let count = partition(rows, &mut self.spare, &self.values[column], rule);
        let (lefts, rights) = rows.split_at_mut(count);
        if !lefts.is_empty() {
            self.descend(tree, left, first, (path, bit << 1), lefts, visitor);
        }
        if !rights.is_empty() {
            self.descend(tree, left + 1, first + count, (path | bit, bit << 1), rights, visitor);
        }
        groups.for_each(|group| self.splits_above[group] -= 1);
    }
}
