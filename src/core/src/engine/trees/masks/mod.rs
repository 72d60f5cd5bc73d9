//! The sweep for single numeric columns in deep trees, which serves all of them in one walk.
//!
//! A row can reach another leaf only if it fails that leaf's path on exactly one group. With a
//! block's rows as bits, a [`walk`] finds those pairs with no branch that depends on a row. Each is
//! queued by group, so that adding it to the group's lanes stays in the cache.

mod rows;
mod walk;

pub use rows::MOST_ROWS;

use super::Trees;
use super::block::Block;
use super::lanes::{Donations, Lanes, MOST_LANES};
use crate::Result;
use crate::pairs::even_runs;
use crate::runtime::Progress;
use crate::simd::vectorized;
use crate::tally::Tally;
use rayon::prelude::*;
use rows::{Prefixes, Rows};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use walk::{Scene, Walker};

/// How many pairs each walker queues, on average, before they are added up. They fit its cache.
const QUEUED: usize = 1 << 15;

impl Trees<'_> {
    /// Sweeps some groups, which have different columns and the same number of slots.
    pub(super) fn run_masks(
        &self,
        work: &mut [(&mut Tally, &Donations)],
        blocks: &[Block],
        progress: &Progress,
    ) -> Result<()> {
        let mut group_of_column = vec![work.len(); self.inputs.columns.len()];
        for (position, (tally, _)) in work.iter().enumerate() {
            group_of_column[self.inputs.groups[tally.group].members[0].column] = position;
        }
        let mut walkers: Vec<_> =
            (0..rayon::current_num_threads()).map(|_| Walker::new(work.len())).collect();
        let (slots, mut tables) = (work[0].0.pairs.slots(), vec![Vec::new(); work.len()]);
        for block in blocks {
            let columns = block.values.par_iter().zip(&self.plan.has_prefixes);
            let prefixes: Vec<_> =
                columns.map(|(values, has)| has.then(|| Prefixes::new(values))).collect();
            let scene = Scene {
                block,
                prefixes: &prefixes,
                group_of_column: &group_of_column,
                has_one_score: self.forest.scores() == 1,
            };
            for run in even_runs(slots, MOST_LANES - 1) {
                let start = |((_, donations), table): (&(_, &Donations), &mut Vec<i64>)| {
                    let lanes = Lanes::new(donations, run.clone(), block.rows.clone());
                    lanes.clear(table, self.forest.scores());
                    lanes
                };
                let lanes: Vec<Lanes> = work.par_iter().zip(&mut tables).map(start).collect();
                self.walk_forest(&scene, &mut walkers, &lanes, &mut tables, progress)?;
                let each = work.par_iter_mut().zip(&lanes).zip(&mut tables);
                each.map(|(((tally, _), lanes), table)| {
                    lanes.accumulate(table);
                    self.add_lanes(tally, block, lanes, run.clone(), table)?;
                    self.advance(tally, block, run.len(), progress)
                })
                .reduce(|| Ok(()), Result::and)?;
            }
        }
        Ok(())
    }

    /// Sums are whole numbers, so it does not matter which walker takes which tree.
    fn walk_forest(
        &self,
        scene: &Scene,
        walkers: &mut [Walker],
        lanes: &[Lanes],
        tables: &mut [Vec<i64>],
        progress: &Progress,
    ) -> Result<()> {
        let (next, queued) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let (trees, all) = (&self.forest.trees, Rows::first(scene.block.rows.len()));
        let most = QUEUED * walkers.len();
        while next.load(Relaxed) < trees.len() {
            queued.store(0, Relaxed);
            walkers.par_iter_mut().with_max_len(1).for_each(|walker| {
                walker.queues.iter_mut().for_each(Vec::clear);
                while queued.load(Relaxed) < most {
                    let (position, before) = (next.fetch_add(1, Relaxed), walker.queued());
                    let Some(tree) = trees.get(position) else { break };
                    vectorized(
                        #[inline(always)]
                        || walker.walk(scene, tree, scene.block.reached(position), all),
                    );
                    queued.fetch_add((walker.queued() - before).max(1), Relaxed);
                }
            });
            let each = tables.par_iter_mut().zip(lanes).enumerate().with_max_len(1);
            each.for_each(|(group, (table, lanes))| {
                walkers.iter().for_each(|walker| lanes.add_reaches(&walker.queues[group], table));
            });
            progress.check()?;
        }
        Ok(())
    }
}
