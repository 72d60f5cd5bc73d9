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

/// What the sweep of one block works on. Lanes and their tables are by group.
struct Bench {
    walkers: Vec<Walker>,
    lanes: Vec<Lanes>,
    tables: Vec<Vec<i64>>,
}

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
        let slots = work[0].0.pairs.slots();
        let runs = |block| even_runs(slots, MOST_LANES - 1).map(move |run| (block, run));
        let tasks: Vec<_> = blocks.iter().flat_map(runs).collect();
        // Threads work best on blocks of their own, and share those if memory or blocks are short.
        let threads = rayon::current_num_threads();
        let together = (self.plan.masked_groups / work.len()).clamp(1, threads.min(tasks.len()));
        let bench = |_| Bench {
            walkers: (0..threads.div_ceil(together)).map(|_| Walker::new(work.len())).collect(),
            lanes: Vec::new(),
            tables: vec![Vec::new(); work.len()],
        };
        let mut benches: Vec<Bench> = (0..together).map(bench).collect();
        for tasks in tasks.chunks(together) {
            benches.par_iter_mut().zip(tasks).try_for_each(|(bench, (block, run))| {
                let start = |((_, donations), table): (&(_, &Donations), &mut Vec<i64>)| {
                    let lanes = Lanes::new(donations, run.clone(), block.rows.clone());
                    lanes.clear(table, self.forest.scores());
                    lanes
                };
                bench.lanes.clear();
                bench.lanes.par_extend(work.par_iter().zip(&mut bench.tables).map(start));
                let columns = block.values.par_iter().zip(&self.plan.has_prefixes);
                let prefixes: Vec<_> =
                    columns.map(|(values, has)| has.then(|| Prefixes::new(values))).collect();
                let scene = Scene {
                    block,
                    prefixes: &prefixes,
                    group_of_column: &group_of_column,
                    has_one_score: self.forest.scores() == 1,
                };
                self.walk_forest(&scene, bench, progress)
            })?;
            let add = |(group, (tally, _)): (usize, &mut (&mut Tally, _))| {
                benches.iter().zip(tasks).try_for_each(|(bench, (block, run))| {
                    self.add_lanes(
                        tally,
                        block,
                        &bench.lanes[group],
                        run.clone(),
                        &bench.tables[group],
                    )?;
                    self.advance(tally, block, run.len(), progress)
                })
            };
            work.par_iter_mut().enumerate().map(add).reduce(|| Ok(()), Result::and)?;
        }
        Ok(())
    }

    /// Sums are whole numbers, so it does not matter which walker takes which tree.
    fn walk_forest(&self, scene: &Scene, bench: &mut Bench, progress: &Progress) -> Result<()> {
        let Bench { walkers, lanes, tables } = bench;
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
            let each = tables
                .par_iter_mut()
                .zip(&*lanes)
                .enumerate()
                .with_min_len(lanes.len() / walkers.len().pow(2));
            each.for_each(|(group, (table, lanes))| {
                walkers.iter().for_each(|walker| lanes.add_reaches(&walker.queues[group], table));
            });
            progress.check()?;
        }
        tables.par_iter_mut().zip(&*lanes).for_each(|(table, lanes)| lanes.accumulate(table));
        Ok(())
    }
}
