//! One pass of the tree engine: sweeps each group over each block, and tallies the predictions.

use super::Trees;
use super::block::Block;
use super::curves::{self, Cuts};
use super::lanes::{Donations, Lanes, MOST_LANES};
use super::leaf_sets::{self, SmallTree};
use super::plan::Sweep;
use crate::Result;
use crate::engine::receipts::Receipts;
use crate::pairs::even_runs;
use crate::runtime::Progress;
use crate::tally::Tally;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// One group's means of sweeping, for all blocks of a pass.
enum Method<'m> {
    /// With each row's cell, for a swap.
    Curves(&'m Cuts, Vec<u32>),
    /// With each column's place in the group.
    Lanes(Donations<'m>, Vec<usize>),
    Masks(Donations<'m>),
    /// What [`leaf_sets::sums`] gave.
    Summed(Vec<i64>),
}

impl Trees<'_> {
    fn method<'m>(
        &'m self,
        group: usize,
        receipts: &'m Receipts<'m>,
        small: &OnceLock<Vec<SmallTree<'m>>>,
        progress: &Progress,
    ) -> Result<Method<'m>> {
        let donations = || Donations::new(&self.inputs, receipts);
        Ok(match &self.plan.sweeps[group] {
            Sweep::Unread => unreachable!("only groups that the forest reads are run"),
            Sweep::Curves(cuts) if receipts.group.is_swap() => {
                Method::Curves(cuts, self.cells(cuts))
            }
            Sweep::Curves(cuts) => Method::Curves(cuts, Vec::new()),
            Sweep::Lanes => Method::Lanes(donations(), self.inputs.member_of_column(group)),
            Sweep::Masks => Method::Masks(donations()),
            Sweep::LeafSets => {
                let small =
                    small.get_or_init(|| self.forest.trees.iter().map(SmallTree::new).collect());
                Method::Summed(leaf_sets::sums(
                    small,
                    self.forest.scores(),
                    &self.inputs,
                    group,
                    &receipts.pairs,
                    progress,
                )?)
            }
        })
    }

    pub(super) fn cells(&self, cuts: &Cuts) -> Vec<u32> {
        self.inputs.read(cuts.column).iter().map(|&value| cuts.cell(value) as u32).collect()
    }

    /// Adds `blocks` to a group's tally, unless masks serve it. `together` are swept at once.
    fn run_group(
        &self,
        tally: &mut Tally,
        (method, receipts): (&Method, &Receipts),
        blocks: &[Block],
        together: usize,
        progress: &Progress,
    ) -> Result<()> {
        let (group, slots, forest) = (tally.group, tally.pairs.slots(), &self.forest);
        let spare = || self.spare_tables.lock().expect("no thread panicked");
        match method {
            Method::Masks(_) => Ok(()),
            Method::Summed(sums) => blocks.iter().try_for_each(|block| {
                self.add_sums(tally, block, sums)?;
                self.advance(tally, block, slots, progress)
            }),
            Method::Curves(cuts, cells) => in_order(
                blocks,
                together,
                |block| {
                    let mut table = spare().pop().unwrap_or_default();
                    curves::sweep(forest, block, group, cuts, &mut table, progress).map(|()| table)
                },
                |block, table| {
                    self.add_curves(tally, block, (cuts, cells), receipts, &table, progress)?;
                    spare().push(table);
                    self.advance(tally, block, slots, progress)
                },
            ),
            Method::Lanes(donations, members) => {
                let runs = |block| even_runs(slots, MOST_LANES - 1).map(move |run| (block, run));
                in_order(
                    &blocks.iter().flat_map(runs).collect::<Vec<_>>(),
                    together,
                    |(block, run)| {
                        let mut table = spare().pop().unwrap_or_default();
                        let lanes = Lanes::new(donations, run.clone(), block.rows.clone());
                        lanes.sweep(forest, block, group, members, &mut table, progress)?;
                        Ok((lanes, table))
                    },
                    |(block, run), (lanes, table)| {
                        self.add_lanes(tally, block, &lanes, run.clone(), &table)?;
                        spare().push(table);
                        self.advance(tally, block, run.len(), progress)
                    },
                )
            }
        }
    }

    /// Records that a block was swept for so many `slots`.
    pub(super) fn advance(
        &self,
        tally: &mut Tally,
        block: &Block,
        slots: usize,
        progress: &Progress,
    ) -> Result<()> {
        tally.moved = true;
        let pairs = self.inputs.rows * tally.pairs.slots();
        progress.advance(tally.share * (block.rows.len() * slots) as f64 / pairs as f64)
    }

    fn add_sums(&self, tally: &mut Tally, block: &Block, sums: &[i64]) -> Result<()> {
        let (slots, scores, mut predictions) =
            (tally.pairs.slots(), self.forest.scores(), Vec::new());
        let sums = &sums[block.rows.start * scores * (slots + 1)..];
        for slot in 0..slots {
            let changes = |score: usize| {
                let by_row = sums.chunks(slots + 1).skip(score).step_by(scores);
                by_row.map(|sums| sums[slot].wrapping_sub(sums[slots]))
            };
            self.predictions(block, changes, &mut predictions);
            tally.add(slot, block.rows.clone(), &predictions)?;
        }
        Ok(())
    }

    fn add_curves(
        &self,
        tally: &mut Tally,
        block: &Block,
        (cuts, cells): (&Cuts, &[u32]),
        receipts: &Receipts,
        table: &[i64],
        progress: &Progress,
    ) -> Result<()> {
        let (size, stride) = (block.rows.len(), block.sums.len());
        let own_cells: Vec<usize> =
            block.values[cuts.column].iter().map(|&value| cuts.cell(value)).collect();
        let own: Vec<i64> =
            (0..stride).map(|index| table[own_cells[index % size] * stride + index]).collect();
        let (mut predictions, mut received) = (Vec::new(), Vec::new());
        for slot in 0..tally.pairs.slots() {
            let own = |score: usize| &own[score * size..][..size];
            if let Some(donor) = tally.pairs.common_donor(slot).filter(|_| !cells.is_empty()) {
                let sums = &table[cells[donor as usize] as usize * stride..];
                let changes = |score: usize| {
                    sums[score * size..]
                        .iter()
                        .zip(own(score))
                        .map(|(sum, own)| sum.wrapping_sub(*own))
                };
                self.predictions(block, changes, &mut predictions);
            } else {
                received.clear();
                if cells.is_empty() {
                    let drawn = receipts.get(0, slot, block.rows.clone());
                    received.extend(drawn.iter().map(|&value| cuts.cell(value) as u32));
                } else {
                    let donors = tally.pairs.donors(slot, block.rows.clone());
                    received.extend(donors.iter().map(|&donor| cells[donor as usize]));
                }
                let changes = |score: usize| {
                    let pairs = received.iter().zip(own(score)).zip(score * size..);
                    pairs.map(|((&cell, own), index)| {
                        table[cell as usize * stride + index].wrapping_sub(*own)
                    })
                };
                self.predictions(block, changes, &mut predictions);
            }
            tally.add(slot, block.rows.clone(), &predictions)?;
            progress.check()?;
        }
        Ok(())
    }

    pub(super) fn add_lanes(
        &self,
        tally: &mut Tally,
        block: &Block,
        lanes: &Lanes,
        slots: Range<usize>,
        table: &[i64],
    ) -> Result<()> {
        let mut predictions = Vec::new();
        for (index, slot) in slots.clone().enumerate() {
            let changes = |score: usize| {
                let sums = &table[score * lanes.score_stride()..];
                lanes
                    .positions(index)
                    .zip(lanes.positions(slots.len()))
                    .map(|(lane, own)| sums[lane].wrapping_sub(sums[own]))
            };
            self.predictions(block, changes, &mut predictions);
            tally.add(slot, block.rows.clone(), &predictions)?;
        }
        Ok(())
    }

    pub(super) fn run_pass(&self, tallies: &mut [Tally], progress: &Progress) -> Result<()> {
        let (Some(first), Some(last)) = (tallies.first(), tallies.last()) else { return Ok(()) };
        let groups = first.group..last.group + 1;
        let receipts: Vec<_> =
            tallies.iter_mut().map(|tally| Receipts::new(&self.inputs, tally)).collect();
        let small = OnceLock::new();
        let method =
            |(tally, receipts): (&Tally, _)| self.method(tally.group, receipts, &small, progress);
        let methods = tallies.par_iter().zip(&receipts).map(method).collect::<Result<Vec<_>>>()?;
        // With few groups, threads would idle unless each group's blocks run together.
        let together = (4 * rayon::current_num_threads())
            .div_ceil(tallies.len())
            .min(rayon::current_num_threads());
        for wave in self.waves() {
            let routed;
            let blocks = match &self.kept {
                Some(blocks) => blocks,
                None => {
                    routed = self.route(&wave, groups.clone(), progress)?;
                    &routed
                }
            };
            let work =
                tallies.par_iter_mut().zip(methods.par_iter().zip(&receipts)).with_max_len(1);
            work.map(|(tally, means)| self.run_group(tally, means, blocks, together, progress))
                .reduce(|| Ok(()), Result::and)?;

            let masked =
                tallies.iter_mut().zip(&methods).filter_map(|(tally, method)| match method {
                    Method::Masks(donations) => Some((tally, donations)),
                    _ => None,
                });
            let mut masked: Vec<_> = masked.collect();
            for alike in masked.chunk_by_mut(|a, b| a.0.pairs.slots() == b.0.pairs.slots()) {
                for run in even_runs(alike.len(), self.plan.masked_groups) {
                    self.run_masks(&mut alike[run], blocks, progress)?;
                }
            }
        }
        Ok(())
    }
}

/// Sweeps several `tasks` at once, but adds them in order.
fn in_order<T: Sync, S: Send>(
    tasks: &[T],
    together: usize,
    sweep: impl Fn(&T) -> Result<S> + Sync,
    mut add: impl FnMut(&T, S) -> Result<()>,
) -> Result<()> {
    tasks.chunks(together).try_for_each(|tasks| {
        let swept = tasks.par_iter().map(&sweep).collect::<Result<Vec<_>>>()?;
        tasks.iter().zip(swept).try_for_each(|(task, swept)| add(task, swept))
    })
}
