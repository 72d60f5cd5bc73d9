//! rpart: one tree, in which a row that a split cannot place tries its surrogates in turn.

use super::{below, class_scores, class_shares, index};
use crate::forest::{Categories, Forest, Part, Source};
use crate::output::Link;
use crate::{Error, Result, Table};

const LEFT: i32 = 1;
const UNDECIDED: i32 = 2;

pub struct Rpart<'a> {
    /// Each node's children, counted from 1; below 1 in a leaf.
    pub left: &'a [i32],
    pub right: &'a [i32],
    /// Each node's splits, counted from 1: the primary, then the surrogates to try.
    pub splits: Vec<&'a [i32]>,
    /// The child for rows that no split places, counted from 1; below 1 if they stop here.
    pub fallback: &'a [i32],
    /// What each node predicts, in one row for regression or one for each class.
    pub values: Table<'a, f64>,
    /// Each split's column, counted from 1.
    pub columns: &'a [i32],
    /// -1 if `x < t` goes left, 1 if it goes right, or else the number of levels.
    pub kinds: &'a [f64],
    /// A threshold, or a position in `level_sides` counted from 1.
    pub thresholds: &'a [f64],
    /// For each categorical split, the side of each level. Codes count from 1.
    pub level_sides: Vec<&'a [i32]>,
    pub has_missing: &'a [i32],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Step {
    node: i32,
    /// Which of the node's splits is being tried.
    attempt: usize,
    /// Whether that split is known to place the row.
    placed: bool,
}

impl Step {
    fn enter(node: i32) -> Self {
        Self { node, attempt: 0, placed: false }
    }
}

impl Rpart<'_> {
    pub fn import(&self) -> Result<Forest> {
        let children = self.left.iter().zip(self.right).zip(self.fallback).zip(1..);
        let goes_up = |child: i32, node: i32| (1..=node).contains(&child);
        if children
            .into_iter()
            .any(|(((&a, &b), &c), node)| [a, b, c].iter().any(|&child| goes_up(child, node)))
        {
            return Err(Error::Model("a node comes before its parent".into()));
        }
        let scores = class_scores(self.values.nrows());
        let nodes = 1 + 6 * self.splits.iter().map(|splits| splits.len()).sum::<usize>();
        let source = Source { columns: self.has_missing.len(), scores, nodes, shares_nodes: true };
        let tree = source.build(Step::enter(1), |step| self.part(step))?;
        Forest::new(vec![tree], vec![0.0; scores], 1.0, Link::Identity)
    }

    fn part(&self, step: Step) -> Option<Part<Step>> {
        let from_one = |number: i32| index(f64::from(number) - 1.0);
        let node = from_one(step.node)?;
        let Some(&split) = self.splits.get(node)?.get(step.attempt) else {
            return match *self.fallback.get(node)? {
                child if child > 0 && step.attempt > 0 => self.part(Step::enter(child)),
                _ if self.values.nrows() == 1 => {
                    Some(Part::Leaf { score: 0, value: *self.values.get([0, node])? })
                }
                _ => class_shares(self.values.nrows(), |class| {
                    self.values.get([class, node]).copied()
                }),
            };
        };
        let split = from_one(split)?;
        let (column, kind, threshold) = (
            from_one(*self.columns.get(split)?)?,
            *self.kinds.get(split)?,
            *self.thresholds.get(split)?,
        );
        let has_missing = *self.has_missing.get(column)? != 0;
        let test_first =
            [Step { placed: true, ..step }, Step { attempt: step.attempt + 1, ..step }];
        let mut children =
            [Step::enter(*self.left.get(node)?), Step::enter(*self.right.get(node)?)];
        if kind > 1.0 {
            let sides = self.level_sides.get(index(threshold - 1.0)?)?.get(..kind as usize)?;
            let codes = |keep: fn(i32) -> bool| {
                let listed =
                    sides.iter().zip(1..).filter(|(side, _)| keep(**side)).map(|(_, code)| code);
                Categories::new(listed, true, false)
            };
            return Some(if !step.placed && (has_missing || sides.contains(&UNDECIDED)) {
                Part::Categories {
                    column,
                    categories: codes(|side| side != UNDECIDED),
                    children: test_first,
                }
            } else {
                Part::Categories { column, categories: codes(|side| side == LEFT), children }
            });
        }
        if !step.placed && has_missing {
            return Some(Part::Threshold {
                column,
                threshold: f64::INFINITY,
                missing_goes_left: false,
                children: test_first,
            });
        }
        if kind > 0.0 {
            children.reverse();
        }
        Some(Part::Threshold {
            column,
            threshold: below(threshold),
            missing_goes_left: false,
            children,
        })
    }
}
