//! A forest's scores when only some groups are known.
//!
//! A leaf adds its value times the share of the background that meets its conditions on the unknown
//! groups, to the rows that meet those on the known ones. Both are ANDs of bit masks, and along a
//! chain they change only at the leaf's own few groups.

use super::Trees;
use super::bits::{self, Shares};
use crate::Result;
use crate::forest::{Leaf, Rule, Tree, View};
use crate::runtime::Progress;
use crate::sage::{Chain, Marginal, Pools};
use crate::simd::vectorized;

/// One chain's changes in the sums of leaves from each set to the next.
struct Changes<'c> {
    chain: &'c Chain,
    /// By group, with one more for the columns of none.
    arrivals: Vec<usize>,
    /// By set, pool and score: what all rows gain, and then by row what some do.
    common: Vec<i64>,
    by_row: Vec<i64>,
}

struct Walk<'w> {
    engine: &'w Trees<'w>,
    pools: &'w Pools<'w>,
    shares: Shares<'w>,
    group_of_column: Vec<usize>,
    /// The words of a mask that stand for the rows. Those for a sampled background follow.
    row_words: usize,
    lent_words: std::ops::Range<usize>,
    /// By depth: who meets the path's conditions so far on the group that is split there.
    masks: Vec<Vec<u64>>,
    /// The groups on the path, each with the depth of its last split.
    path: Vec<(usize, usize)>,
    changes: Vec<Changes<'w>>,
    /// Working space for a leaf.
    steps: Vec<(usize, usize)>,
    pooled: Vec<f64>,
    spare: [Vec<u64>; 2],
}

impl Walk<'_> {
    fn descend(&mut self, tree: &Tree, node: usize, depth: usize) {
        let (column, rule, left) = match tree.view(node) {
            View::Leaf(leaf) => {
                return vectorized(
                    #[inline(always)]
                    || self.add(leaf),
                );
            }
            View::Split { column, rule, left } => (column, rule, left),
        };
        if self.masks.len() <= depth {
            self.masks.push(vec![0; self.lent_words.end]);
        }
        self.test(column, rule, depth);
        let group = self.group_of_column[column];
        let place = self.path.iter().position(|&(other, _)| other == group);
        let before = place.map(|place| std::mem::replace(&mut self.path[place].1, depth));
        self.path.extend(place.is_none().then_some((group, depth)));
        for side in 0..2 {
            // The right side has those that came this far and did not go left.
            let (above, here) = self.masks.split_at_mut(depth);
            let (flip, allowed) = (0u64.wrapping_sub(side as u64), &above[before.unwrap_or(0)]);
            here[0]
                .iter_mut()
                .zip(allowed)
                .for_each(|(word, allowed)| *word = (*word ^ flip) & allowed);
            if here[0].iter().any(|&word| word != 0) {
                self.descend(tree, left + side, depth + 1);
            }
        }
        match place.zip(before) {
            Some((place, before)) => self.path[place].1 = before,
            None => drop(self.path.pop()),
        }
    }

    fn test(&mut self, column: usize, rule: Rule, depth: usize) {
        let (inputs, (own, lent)) =
            (&self.engine.inputs, self.masks[depth].split_at_mut(self.row_words));
        bits::going_left(&inputs.read(column), rule, own);
        if !lent.is_empty() {
            bits::going_left(&self.pools.read(&inputs.columns[column]), rule, lent);
        }
    }

    #[inline(always)]
    fn add(&mut self, leaf: Leaf) {
        if leaf.amounts().iter().all(|amount| amount.value == 0) {
            return;
        }
        let (rows, scores, pools) =
            (self.engine.inputs.rows, self.engine.forest.scores(), self.pools.count);
        let [before, after] = &mut self.spare;
        for Changes { chain, arrivals, common, by_row } in &mut self.changes {
            self.steps.clear();
            self.steps.extend(self.path.iter().map(|&(group, depth)| (arrivals[group], depth)));
            self.steps.sort_unstable();
            let count = self.steps.len();

            // Each pool's share that meets the conditions of the steps from each one on.
            self.pooled.clear();
            self.pooled.resize((count + 1) * pools, 0.0);
            self.pooled[count * pools..].fill(1.0);
            before.clear();
            before.extend_from_slice(&self.masks[0][self.lent_words.clone()]);
            for (step, &(_, depth)) in self.steps.iter().enumerate().rev() {
                let left = bits::narrow(before, &self.masks[depth][self.lent_words.clone()]);
                if left == 0 {
                    break;
                }
                self.shares.write(before, left, &mut self.pooled[step * pools..][..pools]);
            }

            let fixed = |value: i64, share: f64| {
                if share == 1.0 { value } else { (value as f64 * share) as i64 }
            };
            let set_of = |arrival: usize| arrival.saturating_sub(chain.sizes.start);
            before.clear();
            before.extend_from_slice(&self.masks[0][..self.row_words]);
            let mut inside = rows;
            if count == 0 {
                for (pool, amount) in (0..pools)
                    .flat_map(|pool| leaf.amounts().iter().map(move |amount| (pool, amount)))
                {
                    common[pool * scores + amount.score as usize] += amount.value;
                }
            }
            for (step, &(arrival, depth)) in self.steps.iter().enumerate() {
                let is_past = arrival >= chain.sizes.end;
                after.clone_from(before);
                let left = bits::narrow(after, &self.masks[depth][..self.row_words]);
                for pool in 0..pools {
                    for amount in leaf.amounts() {
                        let [old, new] = [step, step + 1]
                            .map(|step| fixed(amount.value, self.pooled[step * pools + pool]));
                        let place =
                            |set: usize| (set * pools + pool) * scores + amount.score as usize;
                        if step == 0 {
                            common[place(0)] += old;
                        }
                        if is_past || (old, new) == (0, 0) {
                            continue;
                        }
                        let sums = &mut by_row[place(set_of(arrival)) * 64 * self.row_words..];
                        if step == 0 {
                            common[place(set_of(arrival))] -= old;
                            bits::exchange(sums, (after, 0), (after, new), left);
                        } else {
                            bits::exchange(sums, (before, old), (after, new), inside);
                        }
                    }
                }
                if is_past || left == 0 {
                    break;
                }
                std::mem::swap(before, after);
                inside = left;
            }
        }
    }
}

impl Marginal for Trees<'_> {
    fn pools(&self) -> bool {
        self.output.is_linear()
    }

    fn width(&self) -> usize {
        self.forest.scores()
    }

    fn scores(
        &self,
        pools: &Pools,
        chains: &[Chain],
        progress: &Progress,
    ) -> Result<Vec<Vec<f64>>> {
        let (rows, groups) = (self.inputs.rows, self.inputs.groups.len());
        let row_words = rows.div_ceil(64);
        let is_all = pools.rows.iter().copied().eq(0..rows as u32);
        let mut everyone = bits::first(rows);
        everyone.extend(bits::first(if is_all { 0 } else { pools.rows.len() }));
        let changes = |chain: &'_ Chain| chain.sizes.len() * pools.count * self.width();
        let group_of = |groups_of: &Vec<usize>| groups_of.first().copied().unwrap_or(groups);
        let mut walk = Walk {
            engine: self,
            pools,
            shares: Shares::new(pools),
            group_of_column: self.inputs.groups_of_column().iter().map(group_of).collect(),
            row_words,
            lent_words: if is_all { 0 } else { row_words }..everyone.len(),
            masks: vec![everyone],
            path: Vec::new(),
            changes: chains
                .iter()
                .map(|chain| Changes {
                    chain,
                    arrivals: chain.arrivals(groups + 1),
                    common: vec![0; changes(chain)],
                    by_row: vec![0; changes(chain) * 64 * row_words],
                })
                .collect(),
            steps: Vec::new(),
            pooled: Vec::new(),
            spare: Default::default(),
        };
        for tree in &self.forest.trees {
            walk.descend(tree, 0, 1);
            progress.check()?;
        }
        Ok(walk.changes.into_iter().map(|changes| self.accumulate(changes, pools.count)).collect())
    }
}

impl Trees<'_> {
    fn accumulate(&self, changes: Changes, pools: usize) -> Vec<f64> {
        let (rows, width) = (self.inputs.rows, self.forest.scores());
        let (mut sums, mut all) =
            (vec![0i64; pools * width * rows], Vec::with_capacity(changes.common.len() * rows));
        let by_row = changes.by_row.chunks(rows.next_multiple_of(64));
        for (index, (common, by_row)) in changes.common.iter().zip(by_row).enumerate() {
            let (sums, first) = (&mut sums[index % (pools * width) * rows..][..rows], all.len());
            sums.iter_mut()
                .zip(by_row)
                .for_each(|(sum, change)| *sum = sum.wrapping_add(*change).wrapping_add(*common));
            all.extend(sums.iter().map(|&sum| sum as f64));
            self.finish_scores(index % width, 0, &mut all[first..]);
        }
        all
    }
}
