//! One pass of the tree engine: sweeps each group over each block, and tallies the predictions.

use super::Trees;
use super::block::Block;
use super::curves::{self, Cuts};
use super::lanes::{Donations, Lanes, MOST_LANES};
use crate::Result;
use crate::engine::receipts::Receipts;
use crate::pairs::even_runs;
use crate::runtime::Progress;
use crate::tally::Tally;
use rayon::prelude::*;
use std::ops::Range;

/// One group's means of sweeping, for all blocks of a pass.
enum Method<'m> {
    /// With each row's cell, for a swap.
    Curves(&'m Cuts, Vec<u32>),
    /// With each column's place in the group.
    Lanes(Donations<'m>, Vec<usize>),
}

impl Trees<'_> {
    fn method<'m>(&'m self, group: usize, receipts: &'m Receipts<'m>) -> Option<Method<'m>> {
        if let Some(cuts) = &self.plan.cuts[group] {
            let cells = if receipts.group.is_swap() { self.cells(cuts) } else { Vec::new() };
            return Some(Method::Curves(cuts, cells));
        }
        receipts.group.members.first()?;
        let donations = Donations::new(&self.inputs, receipts);
        Some(Method::Lanes(donations, self.inputs.member_of_column(group)))
    }

    pub(super) fn cells(&self, cuts: &Cuts) -> Vec<u32> {
        self.inputs.read(cuts.column).iter().map(|&value| cuts.cell(value) as u32).collect()
    }

    /// Sweeps several blocks at once, but adds them to the tally in order.
    fn run_group(
        &self,
        tally: &mut Tally,
        (method, receipts): (&Method, &Receipts),
        blocks: &[Block],
        together: usize,
        progress: &Progress,
    ) -> Result<()> {
        let (group, pairs) = (tally.group, &receipts.pairs);
        let most_slots =
            if matches!(method, Method::Lanes(..)) { MOST_LANES - 1 } else { usize::MAX };
        let tasks: Vec<_> = blocks
            .iter()
            .flat_map(|block| even_runs(pairs.slots(), most_slots).map(move |slots| (block, slots)))
            .collect();
        for tasks in tasks.chunks(together) {
            let swept = tasks
                .par_iter()
                .map(|(block, slots)| self.sweep(group, method, block, slots.clone(), progress));
            for ((block, slots), (table, lanes)) in
                tasks.iter().zip(swept.collect::<Result<Vec<_>>>()?)
            {
                match (method, lanes) {
                    (Method::Curves(cuts, cells), _) => {
                        self.add_curves(tally, block, (cuts, cells), receipts, &table, progress)?
                    }
                    (_, lanes) => self.add_lanes(
                        tally,
                        block,
                        &lanes.expect("a lane sweep has lanes"),
                        slots.clone(),
                        &table,
                    )?,
                }
                self.spare_tables.lock().expect("no thread panicked").push(table);
                self.advance(tally, block, slots.len(), progress)?;
            }
        }
        Ok(())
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

    fn sweep(
        &self,
        group: usize,
        method: &Method,
        block: &Block,
        slots: Range<usize>,
        progress: &Progress,
    ) -> Result<(Vec<i64>, Option<Lanes>)> {
        let mut table =
            self.spare_tables.lock().expect("no thread panicked").pop().unwrap_or_default();
        let lanes = match method {
            Method::Curves(cuts, _) => {
                curves::sweep(&self.forest, block, group, cuts, &mut table, progress).map(|()| None)
            }
            Method::Lanes(donations, members) => {
                let lanes = Lanes::new(donations, slots, block.rows.clone());
                lanes
                    .sweep(&self.forest, block, group, members, &mut table, progress)
                    .map(|()| Some(lanes))
            }
        };
        Ok((table, lanes?))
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
        let method = |(tally, receipts): (&Tally, _)| self.method(tally.group, receipts);
        let methods: Vec<_> = tallies.par_iter().zip(&receipts).map(method).collect();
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
            let share = wave.iter().map(Range::len).sum::<usize>() as f64 / self.inputs.rows as f64;
            let work = tallies.par_iter_mut().zip(&methods).zip(&receipts).with_max_len(1);
            work.map(|((tally, method), receipts)| match method {
                Some(_) if self.plan.by_masks[tally.group] => Ok(()),
                Some(method) => {
                    self.run_group(tally, (method, receipts), blocks, together, progress)
                }
                None => progress.advance(tally.share * share),
            })
            .reduce(|| Ok(()), Result::and)?;

            let masked =
                tallies.iter_mut().zip(&methods).filter_map(|(tally, method)| match method {
                    Some(Method::Lanes(donations, _)) if self.plan.by_masks[tally.group] => {
                        Some((tally, donations))
                    }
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
