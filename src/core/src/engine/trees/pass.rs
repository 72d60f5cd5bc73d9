//! One pass of the tree engine: sweeps each group over each block, and tallies the predictions.

use super::Trees;
use super::block::Block;
use super::curves::{self, Cuts};
use super::lanes::{Donations, Lanes, MOST_LANES};
use crate::Result;
use crate::engine::for_each_tally;
use crate::pairs::{Pairs, even_runs};
use crate::perturbation::Perturbation;
use crate::runtime::Progress;
use crate::simd::vectorized;
use crate::tally::Tally;
use rayon::prelude::*;
use std::ops::Range;

/// One group's means of sweeping, for all blocks of a pass.
enum Method<'m, 'a> {
    /// With each row's cell, for a swap.
    Curves(&'m Cuts, Vec<u32>),
    /// With each column's place in the group.
    Lanes(Donations<'m, 'a>, Vec<usize>),
}

impl<'a> Trees<'a> {
    fn method(&self, group: usize) -> Option<Method<'_, 'a>> {
        let definition = &self.inputs.groups[group];
        if let Some(cuts) = &self.plan.cuts[group] {
            let is_swap = matches!(definition.perturbation, Perturbation::Swap);
            return Some(Method::Curves(cuts, if is_swap { self.cells(cuts) } else { Vec::new() }));
        }
        definition.members.first()?;
        Some(Method::Lanes(
            Donations::new(&self.inputs, definition),
            self.inputs.member_of_column(group),
        ))
    }

    pub(super) fn cells(&self, cuts: &Cuts) -> Vec<u32> {
        self.inputs.read(cuts.column).iter().map(|&value| cuts.cell(value) as u32).collect()
    }

    /// Sweeps several blocks at once, but adds them to the tally in order.
    fn run_group(
        &self,
        tally: &mut Tally,
        method: &Method,
        blocks: &[Block],
        together: usize,
        progress: &Progress,
    ) -> Result<()> {
        let (group, pairs) = (tally.group, tally.pairs.clone());
        let most_slots =
            if matches!(method, Method::Lanes(..)) { MOST_LANES - 1 } else { usize::MAX };
        let tasks: Vec<_> = blocks
            .iter()
            .flat_map(|block| even_runs(pairs.slots(), most_slots).map(move |slots| (block, slots)))
            .collect();
        for tasks in tasks.chunks(together) {
            let swept = tasks.par_iter().map(|(block, slots)| {
                self.sweep(group, &pairs, method, block, slots.clone(), progress)
            });
            for ((block, slots), (table, lanes)) in
                tasks.iter().zip(swept.collect::<Result<Vec<_>>>()?)
            {
                match (method, lanes) {
                    (Method::Curves(cuts, cells), _) => {
                        self.add_curves(tally, block, cuts, cells, &table, progress)?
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
                progress.advance(
                    tally.share * (block.rows.len() * slots.len()) as f64
                        / (self.inputs.rows * pairs.slots()) as f64,
                )?;
            }
        }
        tally.moved = true;
        Ok(())
    }

    fn sweep(
        &self,
        group: usize,
        pairs: &Pairs,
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
                let lanes = vectorized(
                    #[inline(always)]
                    || Lanes::new(donations, pairs, slots, block.rows.clone()),
                );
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
        cuts: &Cuts,
        cells: &[u32],
        table: &[i64],
        progress: &Progress,
    ) -> Result<()> {
        let (size, stride, group) =
            (block.rows.len(), block.sums.len(), &self.inputs.groups[tally.group]);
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
                let donors = tally.pairs.donors(slot, block.rows.clone());
                received.clear();
                if cells.is_empty() {
                    let drawn = |(row, &donor): (usize, &u32)| {
                        self.inputs.received(group, group.members[0], row, donor as usize)
                    };
                    received.extend(
                        block
                            .rows
                            .clone()
                            .zip(donors.iter())
                            .map(|pair| cuts.cell(drawn(pair)) as u32),
                    );
                } else {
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

    fn add_lanes(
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
        let methods: Vec<_> =
            groups.clone().into_par_iter().map(|group| self.method(group)).collect();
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
            for_each_tally(tallies, |tally| match &methods[tally.group - groups.start] {
                Some(method) => self.run_group(tally, method, blocks, together, progress),
                None => progress.advance(tally.share * share),
            })?;
        }
        Ok(())
    }
}
