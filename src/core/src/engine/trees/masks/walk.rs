//! One walk down a tree for all rows of a block and all groups.

use super::rows::{MOST_ROWS, Prefixes, Rows};
use crate::engine::trees::block::{Block, MOST_DEPTH, Reached};
use crate::engine::trees::lanes::{Interval, Reach};
use crate::forest::{Leaf, Rule, Tree, View};

/// With more nodes than this for each row, most of a tree is never visited.
const NODES_PER_ROW: usize = 64;

/// What walks share.
pub struct Scene<'s, 'a> {
    pub block: &'s Block<'a>,
    /// By column, for those that are split often.
    pub prefixes: &'s [Option<Prefixes>],
    /// By column: its group among those of this sweep, or their number if it has none.
    pub group_of_column: &'s [usize],
    pub has_one_score: bool,
}

/// What a path asks of one group, and the rows whose own values comply.
#[derive(Clone, Copy)]
struct Demand {
    rows: Rows,
    interval: Interval,
    group: usize,
}

/// A node, with the rows that reach it and those that fail its path on exactly one group.
#[derive(Clone, Copy)]
struct Branch {
    inside: Rows,
    near: Rows,
    path: u64,
    node: u32,
    depth: u32,
}

pub struct Walker {
    /// By group.
    pub queues: Vec<Vec<Reach>>,
    waiting: Box<[Branch; 2 * MOST_DEPTH]>,
    /// By depth and side, for the children of the splits on the current path. The root has none.
    demands: Box<[[Demand; 2]; MOST_DEPTH]>,
    /// By group: the depths at which it has a demand, as bits. Those below the path are stale.
    depths: Vec<u64>,
    /// By node: the rows that are at most its threshold.
    passing: Vec<Rows>,
    /// By row: the path to its own leaf, and that leaf's value if there is one score.
    own: Box<[(u64, i64); MOST_ROWS]>,
}

impl Walker {
    pub fn new(groups: usize) -> Self {
        let (none, all) = (Rows::default(), Rows::all_if(true));
        let demand = Demand { rows: all, interval: Interval::ALL, group: groups };
        let branch = Branch { inside: none, near: none, path: 0, node: 0, depth: 0 };
        Self {
            queues: vec![Vec::new(); groups],
            waiting: Box::new([branch; 2 * MOST_DEPTH]),
            demands: Box::new([[demand; 2]; MOST_DEPTH]),
            depths: vec![0; groups + 1],
            passing: Vec::new(),
            own: Box::new([(0, 0); MOST_ROWS]),
        }
    }

    pub fn queued(&self) -> usize {
        self.queues.iter().map(Vec::len).sum()
    }

    /// Searches that do not wait for one another overlap, so they are made ahead.
    #[inline(always)]
    fn prepare(&mut self, scene: &Scene, tree: &Tree, reached: &[Reached]) -> usize {
        let prepared = if tree.size() < NODES_PER_ROW * reached.len() { tree.size() } else { 0 };
        self.passing.resize(self.passing.len().max(prepared), Rows::default());
        let mut splits = [0; 64];
        for first in (0..prepared).step_by(splits.len()) {
            let mut count = 0;
            for node in first..prepared.min(first + splits.len()) {
                splits[count] = node;
                count += usize::from(!tree.is_leaf(node));
            }
            for &node in &splits[..count] {
                if let Some(prefixes) = &scene.prefixes[tree.column(node)] {
                    self.passing[node] = *prefixes.at_most(tree.threshold(node));
                }
            }
        }
        for (own, reached) in self.own.iter_mut().zip(reached) {
            *own = (reached.path, only_value(tree.leaf(reached.node as usize)));
        }
        prepared
    }

    /// Queues each leaf that a row reaches by changing one group. `reached` are the rows' own.
    #[inline(always)]
    pub fn walk(&mut self, scene: &Scene, tree: &Tree, reached: &[Reached], all: Rows) {
        let prepared = self.prepare(scene, tree, reached);
        let (queues, depths, prepared) =
            (&mut self.queues[..], &mut self.depths[..], &self.passing[..prepared]);
        let (waiting, demands, own) = (&mut *self.waiting, &mut *self.demands, &*self.own);
        waiting[0] = Branch { inside: all, near: Rows::default(), path: 0, node: 0, depth: 0 };
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let Branch { inside, near, path, node, depth } = waiting[height];
            let (node, above) = (node as usize, u64::MAX >> (MOST_DEPTH as u32 - 1 - depth));
            // The path's last demand on a group.
            let demand = |demands: &[[Demand; 2]; MOST_DEPTH], depths: &[u64], group: usize| {
                let depth = (depths[group] & above | 1).ilog2();
                demands[depth as usize][(path << 1 >> depth & 1) as usize]
            };
            let (column, rule, left) = match tree.view(node) {
                View::Split { column, rule, left } => (column, rule, left),
                View::Leaf(leaf) => {
                    let mut queue = |row: usize, score: u32, value: i64| {
                        // The row fails on the group of the split at which its own path turns off.
                        let parting = (own[row].0 ^ path).trailing_zeros() as usize + 1;
                        let group = demands[parting % MOST_DEPTH][0].group;
                        let Interval { low, high, missing } =
                            demand(demands, depths, group).interval;
                        queues[group].push(Reach {
                            low,
                            high,
                            value,
                            score,
                            row: row as u16,
                            missing,
                        });
                    };
                    if scene.has_one_score {
                        let value = only_value(leaf);
                        near.for_each(
                            #[inline(always)]
                            |row| {
                                if value != own[row].1 {
                                    queue(row, 0, value.wrapping_sub(own[row].1));
                                }
                            },
                        );
                    } else {
                        near.for_each(
                            #[inline(always)]
                            |row| {
                                let lost = tree.leaf(reached[row].node as usize);
                                if leaf.amounts() != lost.amounts() {
                                    leaf.amounts()
                                        .iter()
                                        .for_each(|gain| queue(row, gain.score, gain.value));
                                    lost.amounts()
                                        .iter()
                                        .for_each(|loss| queue(row, loss.score, -loss.value));
                                }
                            },
                        );
                    }
                    continue;
                }
            };
            let (threshold, missing_left) =
                (tree.threshold(node), matches!(rule, Rule::NotAbove(_)));
            let passing = match (&scene.prefixes[column], rule) {
                (None, _) | (_, Rule::Categories(_)) => {
                    (inside | near).going_left(rule, &scene.block.values[column])
                }
                (Some(prefixes), _) => {
                    *prepared.get(node).unwrap_or_else(|| prefixes.at_most(threshold))
                        | (prefixes.missing & Rows::all_if(missing_left))
                }
            };
            let (group, below) = (scene.group_of_column[column], (depth as usize + 1) % MOST_DEPTH);
            let before = demand(demands, depths, group);
            depths[demands[below][0].group] &= !(1 << below);
            depths[group] |= 1 << below;
            // These may fail here, as they have failed on no other group.
            let free = (inside | (near & !before.rows)) & Rows::all_if(group < queues.len());
            let intervals = before.interval.split(threshold, missing_left);
            for side in [1, 0] {
                let passing = if side == 0 { passing } else { !passing };
                let (inside, near) = (inside & passing, (near & passing) | (free & !passing));
                demands[below][side] =
                    Demand { rows: before.rows & passing, interval: intervals[side], group };
                let (path, node) = (path | (side as u64) << depth, (left + side) as u32);
                waiting[height] = Branch { inside, near, path, node, depth: depth + 1 };
                height += usize::from(!(inside | near).is_empty());
            }
        }
    }
}

#[inline(always)]
fn only_value(leaf: Leaf) -> i64 {
    leaf.amounts().first().map_or(0, |amount| amount.value)
}
