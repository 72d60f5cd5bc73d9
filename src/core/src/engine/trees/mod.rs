//! The engine for tree ensembles, which redoes only the part of a tree that a group touches.
//!
//! [`block`] routes the untouched rows. From each first split on the group, a sweep then
//! follows the rows at splits on other columns and goes both ways at splits on the group.
//! [`curves`] and [`lanes`] are its two ways of tracking which donors go where.

mod block;
mod curves;
mod lanes;
mod plan;

use super::native::{Inputs, NativeEngine, Pair};
use super::{Engine, Footprint, for_each_tally};
use crate::Result;
use crate::column::Coding;
use crate::forest::Forest;
use crate::output::Output;
use crate::pairs::{Pairs, even_runs};
use crate::perturbation::Perturbation;
use crate::runtime::{Progress, Runtime};
use crate::simd::vectorized;
use crate::tally::Tally;
use block::{Block, Map};
use curves::Cuts;
use lanes::{Donations, Lanes, MOST_LANES};
use plan::Plan;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Mutex;

pub struct Trees<'a> {
    forest: Forest,
    inputs: Inputs<'a>,
    output: Output,
    plan: Plan,
    baseline: Vec<f64>,
    /// The routed blocks, if all of them fit in memory at once.
    kept: Option<Vec<Block<'a>>>,
    /// Tables to reuse, since fresh pages cost more than the sweep of a small tree.
    spare_tables: Mutex<Vec<Vec<i64>>>,
}

/// One group's means of sweeping, for all blocks of a pass.
enum Method<'m, 'a> {
    /// With each row's cell, for a swap.
    Curves(&'m Cuts, Vec<u32>),
    /// With each column's place in the group.
    Lanes(Donations<'m, 'a>, Vec<usize>),
}

impl<'a> Trees<'a> {
    /// `slots` is the number of permutations, or `None` for all pairs; `memory` is in bytes.
    pub fn new(
        forest: Forest,
        mut inputs: Inputs<'a>,
        output: Output,
        slots: Option<usize>,
        memory: usize,
        progress: &Progress,
    ) -> Result<Self> {
        for &(column, limit) in &forest.small_is_missing {
            inputs.columns[column].coding = Coding::SmallIsMissing(limit);
        }
        let plan = Plan::new(&forest, &mut inputs, slots, memory);
        let mut engine = Self {
            forest,
            inputs,
            output,
            plan,
            baseline: Vec::new(),
            kept: None,
            spare_tables: Mutex::default(),
        };
        let waves = engine.waves();
        let groups = if waves.len() == 1 { 0..engine.groups() } else { 0..0 };
        let mut baseline: Vec<Vec<f64>> = Vec::new();
        for wave in &waves {
            let blocks = engine.route(wave, groups.clone(), progress)?;
            for block in &blocks {
                let mut predictions = Vec::new();
                engine.predictions(block, |_| std::iter::repeat(0), &mut predictions);
                baseline.resize(predictions.len() / block.rows.len(), Vec::new());
                baseline
                    .iter_mut()
                    .zip(predictions.chunks(block.rows.len()))
                    .for_each(|(all, part)| all.extend_from_slice(part));
            }
            engine.kept = (waves.len() == 1).then_some(blocks);
        }
        engine.baseline = baseline.concat();
        Ok(engine)
    }

    /// The blocks of rows, in runs that fit in memory together.
    fn waves(&self) -> Vec<Vec<Range<usize>>> {
        let blocks: Vec<_> = even_runs(self.inputs.rows, self.plan.block_rows).collect();
        blocks.chunks(self.plan.wave_blocks).map(<[_]>::to_vec).collect()
    }

    fn route(
        &self,
        wave: &[Range<usize>],
        groups: Range<usize>,
        progress: &Progress,
    ) -> Result<Vec<Block<'a>>> {
        let map = Map {
            forest: &self.forest,
            columns: &self.inputs.columns,
            is_used: &self.plan.is_used,
            groups_of_column: &self.plan.groups_of_column,
        };
        wave.par_iter()
            .map(|rows| Block::new(map, rows.clone(), groups.clone(), progress))
            .collect()
    }

    /// Writes a block's predictions after the `changes` to each score of its rows.
    #[inline(always)]
    fn predictions<I: Iterator<Item = i64>>(
        &self,
        block: &Block,
        changes: impl Fn(usize) -> I,
        predictions: &mut Vec<f64>,
    ) {
        predictions.resize(block.sums.len(), 0.0);
        for (score, (scores, sums)) in predictions
            .chunks_mut(block.rows.len())
            .zip(block.sums.chunks(block.rows.len()))
            .enumerate()
        {
            for ((real, sum), change) in scores.iter_mut().zip(sums).zip(changes(score)) {
                *real = sum.wrapping_add(change) as f64;
            }
            self.forest.finish_scores(score, scores);
        }
        self.output.apply(predictions, block.rows.len());
    }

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

    fn cells(&self, cuts: &Cuts) -> Vec<u32> {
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

    fn run_pass(&self, tallies: &mut [Tally], progress: &Progress) -> Result<()> {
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

impl Engine for Trees<'_> {
    fn groups(&self) -> usize {
        self.inputs.groups.len()
    }

    fn baseline(&self) -> &[f64] {
        &self.baseline
    }

    fn footprint(&self) -> Footprint {
        Footprint { bytes_per_pair: 0, bytes_per_row: self.plan.bytes_per_row }
    }

    fn donor_keys(&self, group: usize) -> Result<Vec<u32>> {
        let definition = &self.inputs.groups[group];
        Ok(match (&self.plan.cuts[group], &definition.perturbation) {
            (Some(cuts), Perturbation::Swap) => self.cells(cuts),
            _ => self.inputs.donor_keys(definition),
        })
    }

    fn run(&mut self, tallies: &mut [Tally], runtime: &Runtime) -> Result<()> {
        runtime.parallel(|progress| self.run_pass(tallies, progress))
    }
}

impl NativeEngine for Trees<'_> {
    fn inputs(&self) -> &Inputs<'_> {
        &self.inputs
    }

    fn predict_pairs(&self, pairs: &[Pair]) -> Vec<f64> {
        let value = |pair: usize, column: usize| {
            let Pair { group, row, donor } = pairs[pair];
            let group = &self.inputs.groups[group];
            match group.members.iter().find(|member| member.column == column) {
                Some(&member) => self.inputs.received(group, member, row, donor),
                None => self.inputs.columns[column].get(row),
            }
        };
        let mut scores = self.forest.predict(pairs.len(), value);
        self.output.apply(&mut scores, pairs.len());
        scores
    }
}
