//! One walk down a tree for all rows of a block and all groups.

use super::rows::{MOST_ROWS, Prefixes, Rows};
use crate::engine::trees::block::{Block, MOST_DEPTH, Reached};
use crate::engine::trees::lanes::{Interval, Reach};
use crate::forest::{Leaf, Rule, Tree, View};

/// With more nodes than this for each row, most of a tree is never visited.
const NODES_PER_ROW: usize = 128;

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

/// A node that waits for its turn.
#[derive(Clone, Copy)]
struct Branch {
    /// The rows that reach it, and those that fail its path on exactly one group.
    inside: Rows,
    near: Rows,
    /// On the group of the split above it.
    demand: Demand,
    path: u64,
    node: usize,
    depth: usize,
}

pub struct Walker {
    /// By group.
    pub queues: Vec<Vec<Reach>>,
    waiting: Box<[Branch; 2 * MOST_DEPTH]>,
    /// By depth on the current path. The root's is no demand at all.
    demands: Box<[Demand; MOST_DEPTH]>,
    /// By group: the depths at which it has a demand, as bits. Those below the path are stale.
    depths: Vec<u64>,
    /// By node: how many rows are at most its threshold.
    counts: Vec<u16>,
    /// By row: the path to its own leaf, and that leaf's value if there is one score.
    own: Box<[(u64, i64); MOST_ROWS]>,
}

impl Walker {
    pub fn new(groups: usize) -> Self {
        let (none, all) = (Rows::default(), Rows::all_if(true));
        let demand = Demand { rows: all, interval: Interval::ALL, group: groups };
        let branch = Branch { inside: none, near: none, demand, path: 0, node: 0, depth: 0 };
        Self {
            queues: vec![Vec::new(); groups],
            waiting: Box::new([branch; 2 * MOST_DEPTH]),
            demands: Box::new([demand; MOST_DEPTH]),
            depths: vec![0; groups + 1],
            counts: Vec::new(),
            own: Box::new([(0, 0); MOST_ROWS]),
        }
    }

    pub fn queued(&self) -> usize {
        self.queues.iter().map(Vec::len).sum()
    }

    /// The path's demand on `group`, down to `depth`.
    #[inline(always)]
    fn demand(&self, group: usize, depth: usize) -> &Demand {
        let depths = self.depths[group] & (u64::MAX >> (MOST_DEPTH - 1 - depth));
        &self.demands[(depths | 1).ilog2() as usize]
    }

    /// Searches that do not wait for one another overlap, so they are made ahead.
    #[inline(always)]
    fn prepare(&mut self, scene: &Scene, tree: &Tree, reached: &[Reached]) {
        self.counts.clear();
        if tree.size() < NODES_PER_ROW * reached.len() {
            self.counts.resize(tree.size(), 0);
            for (node, count) in self.counts.iter_mut().enumerate() {
                let prefixes = scene.prefixes[tree.column(node)].as_ref();
                *count = prefixes.map_or(0, |prefixes| prefixes.count(tree.threshold(node)));
            }
        }
        for (own, reached) in self.own.iter_mut().zip(reached) {
            *own = (reached.path, only_value(tree.leaf(reached.node as usize)));
        }
    }

    /// Queues each leaf that a row reaches by changing one group. `reached` are the rows' own.
    #[inline(always)]
    pub fn walk(&mut self, scene: &Scene, tree: &Tree, reached: &[Reached], all: Rows) {
        self.prepare(scene, tree, reached);
        let (none, demand) = (Rows::default(), self.demands[0]);
        self.waiting[0] = Branch { inside: all, near: none, demand, path: 0, node: 0, depth: 0 };
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let Branch { inside, near, demand, path, node, depth } = self.waiting[height];
            self.depths[self.demands[depth].group] &= !(1 << depth);
            self.depths[demand.group] |= 1 << depth;
            self.demands[depth] = demand;
            let (column, rule, left) = match tree.view(node) {
                View::Split { column, rule, left } => (column, rule, left),
                View::Leaf(leaf) if scene.has_one_score => {
                    let value = only_value(leaf);
                    near.for_each(
                        #[inline(always)]
                        |row| {
                            let (own_path, own) = self.own[row];
                            self.queue(row, own_path ^ path, depth, 0, value.wrapping_sub(own));
                        },
                    );
                    continue;
                }
                View::Leaf(leaf) => {
                    near.for_each(|row| {
                        let (own, parting) =
                            (tree.leaf(reached[row].node as usize), self.own[row].0 ^ path);
                        for (sign, leaf) in [(1, leaf), (-1, own)]
                            .iter()
                            .filter(|_| leaf.amounts() != own.amounts())
                        {
                            for amount in leaf.amounts() {
                                self.queue(row, parting, depth, amount.score, sign * amount.value);
                            }
                        }
                    });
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
                    let count = self.counts.get(node).copied();
                    prefixes.lowest(count.unwrap_or_else(|| prefixes.count(threshold)))
                        | (prefixes.missing & Rows::all_if(missing_left))
                }
            };
            let group = scene.group_of_column[column];
            let before = *self.demand(group, depth);
            // These may fail here, as they have failed on no other group.
            let free = (inside | (near & !before.rows)) & Rows::all_if(group < self.queues.len());
            let intervals = before.interval.split(threshold, missing_left);
            for (side, passing) in [(1, !passing), (0, passing)] {
                let (inside, near) = (inside & passing, (near & passing) | (free & !passing));
                self.waiting[height] = Branch {
                    inside,
                    near,
                    demand: Demand {
                        rows: before.rows & passing,
                        interval: intervals[side],
                        group,
                    },
                    path: path | (side as u64) << depth,
                    node: left + side,
                    depth: depth + 1,
                };
                height += usize::from(!(inside | near).is_empty());
            }
        }
    }

    /// The lowest bit of `parting` is the split at which `row` left the path of a leaf at `depth`.
    #[inline(always)]
    fn queue(&mut self, row: usize, parting: u64, depth: usize, score: u32, value: i64) {
        if value != 0 {
            let group = self.demands[(parting.trailing_zeros() as usize + 1) % MOST_DEPTH].group;
            let Interval { low, high, missing } = self.demand(group, depth).interval;
            self.queues[group].push(Reach { low, high, value, score, row: row as u16, missing });
        }
    }
}

#[inline(always)]
fn only_value(leaf: Leaf) -> i64 {
    leaf.amounts().first().map_or(0, |amount| amount.value)
}
