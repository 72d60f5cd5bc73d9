//! The projected forest of Sobol-MDA (Bénard, Da Veiga and Scornet, 2022).
//!
//! Rows go down both sides of every split on the group, so each reaches a set of nodes at each
//! depth. Rows with the same set form a cell. An out-of-bag row is predicted by the in-bag rows
//! of its deepest cell that has any.

use super::Bagged;
use crate::Result;
use crate::engine::native::Member;
use crate::forest::partition::partition;
use crate::forest::{Forest, Tree, View};
use crate::runtime::Progress;
use std::borrow::Cow;
use std::ops::Range;

/// Out-of-bag predictions by row: the forest's own, and then those without each group.
pub fn predictions(bagged: &Bagged, truth: &[f64], progress: &Progress) -> Result<Vec<f64>> {
    let all = bagged.inputs.rows;
    let (totals, _) = bagged.each_tree((bagged.groups() + 1) * all, progress, |tree, totals| {
        let drawn = bagged.drawn(tree);
        let routed = bagged.route(tree, (0..all as u32).collect());
        for row in (0..all).filter(|&row| drawn[row] == 0.0) {
            totals.counts[row] += 1;
            totals.sums[row] += routed.leaves[row];
        }
        let (mut inside, mut outside, mut spare) = (Vec::new(), Vec::new(), vec![0; all]);
        for ((starts, group), changes) in
            routed.starts.iter().zip(&bagged.inputs.groups).zip(totals.sums.chunks_mut(all).skip(1))
        {
            let mut projection = Projection {
                forest: &bagged.forest,
                tree: &bagged.forest.trees[tree],
                values: &bagged.values,
                members: &group.members,
                truth,
                drawn: &drawn,
                leaves: &routed.leaves,
                changes,
                queue: Vec::new(),
                spare: &mut spare,
            };
            for (node, range) in starts {
                inside.clear();
                outside.clear();
                for &row in &routed.order[range.clone()] {
                    if drawn[row as usize] > 0.0 { &mut inside } else { &mut outside }.push(row);
                }
                projection.queue.clear();
                projection.queue.push(*node as u32);
                projection.refine(&mut inside, &mut outside, 0..0, f64::NAN);
            }
            progress.check()?;
        }
        Ok(())
    })?;
    let mut means = totals.means(&bagged.forest);
    let (own, changes) = means.split_at_mut(all);
    changes.iter_mut().zip(own.iter().cycle()).for_each(|(change, own)| *change += own);
    Ok(means)
}

struct Projection<'p, 'a> {
    forest: &'p Forest,
    tree: &'p Tree,
    values: &'p [Cow<'a, [f64]>],
    members: &'p [Member],
    truth: &'p [f64],
    drawn: &'p [f64],
    leaves: &'p [i64],
    /// By row: the projected predictions minus the tree's own.
    changes: &'p mut [i64],
    /// The cell's inner nodes, level after level.
    queue: Vec<u32>,
    spare: &'p mut [u32],
}

impl Projection<'_, '_> {
    /// Divides a cell at the nodes in `level` of the queue, and then at all later ones.
    /// `above` is the in-bag mean of the cell that the level started from.
    fn refine(
        &mut self,
        mut inside: &mut [u32],
        mut outside: &mut [u32],
        mut level: Range<usize>,
        mut above: f64,
    ) {
        let mut is_stale = true;
        while !outside.is_empty() && !inside.is_empty() {
            if level.is_empty() {
                if is_stale {
                    (above, is_stale) = (self.mean(inside), false);
                }
                level = level.end..self.queue.len();
                // No deeper cell can differ from one with a single in-bag row.
                if level.is_empty() || inside.len() == 1 {
                    break;
                }
            }
            let View::Split { column, rule, left } =
                self.tree.view(self.queue[level.start] as usize)
            else {
                unreachable!("leaves are not queued")
            };
            level.start += 1;
            if self.members.iter().any(|member| member.column == column) {
                self.enqueue(left);
                self.enqueue(left + 1);
                continue;
            }
            let values = &self.values[column];
            let count = partition(outside, self.spare, values, rule);
            let (outside_left, outside_right) = outside.split_at_mut(count);
            let (size, count) = (inside.len(), partition(inside, self.spare, values, rule));
            let (inside_left, inside_right) = inside.split_at_mut(count);
            if outside_right.is_empty() {
                (inside, outside) = (inside_left, outside_left);
                self.enqueue(left);
            } else {
                if !outside_left.is_empty() {
                    let queued = self.queue.len();
                    self.enqueue(left);
                    self.refine(inside_left, outside_left, level.clone(), above);
                    self.queue.truncate(queued);
                }
                (inside, outside) = (inside_right, outside_right);
                self.enqueue(left + 1);
            }
            is_stale |= inside.len() < size;
        }
        let prediction = self.forest.fixed(above);
        for &row in &*outside {
            let change = &mut self.changes[row as usize];
            *change = change.wrapping_add(prediction.wrapping_sub(self.leaves[row as usize]));
        }
    }

    fn enqueue(&mut self, node: usize) {
        if !self.tree.is_leaf(node) {
            self.queue.push(node as u32);
        }
    }

    fn mean(&self, inside: &[u32]) -> f64 {
        let (sum, count) = inside.iter().fold((0.0, 0.0), |(sum, count), &row| {
            let drawn = self.drawn[row as usize];
            (sum + drawn * self.truth[row as usize], count + drawn)
        });
        sum / count
    }
}
