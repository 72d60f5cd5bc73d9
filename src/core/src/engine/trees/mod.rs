//! The engine for tree ensembles, which redoes only the part of a tree that a group touches.
//!
//! [`block`] routes the untouched rows. From each first split on the group, a sweep then
//! follows the rows at splits on other columns and goes both ways at splits on the group.
//! [`curves`] and [`lanes`] are its two ways of tracking which donors go where. In deep trees,
//! [`masks`] fills the lanes of all single columns at once. In small ones, [`leaf_sets`] serves
//! groups without a sweep.

mod bits;
mod block;
mod curves;
mod lanes;
mod leaf_sets;
mod marginal;
mod masks;
mod pass;
mod plan;

use super::native::{Changed, Inputs, NativeEngine};
use super::{Engine, Footprint};
use crate::column::Coding;
use crate::forest::Forest;
use crate::output::Output;
use crate::pairs::even_runs;
use crate::runtime::{Progress, Runtime};
use crate::sage::Marginal;
use crate::tally::Tally;
use crate::{Error, Result};
use block::{Block, Map};
use plan::{Plan, Sweep};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Mutex;

pub struct Trees<'a> {
    forest: Forest,
    inputs: Inputs<'a>,
    output: Output,
    /// What each row adds to its scores, by score and row. Empty if the model has no offset.
    offsets: &'a [f64],
    plan: Plan,
    baseline: Vec<f64>,
    /// The routed blocks, if all of them fit in memory at once.
    kept: Option<Vec<Block<'a>>>,
    /// Tables to reuse, since fresh pages cost more than the sweep of a small tree.
    spare_tables: Mutex<Vec<Vec<i64>>>,
}

impl<'a> Trees<'a> {
    /// `slots` is the number of permutations, or `None` for all pairs; `memory` is in bytes.
    pub fn new(
        forest: Forest,
        mut inputs: Inputs<'a>,
        output: Output,
        offsets: &'a [f64],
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
            offsets,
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
            keeps_leaves: self.plan.uses_masks,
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
            self.finish_scores(score, block.rows.start, scores);
        }
        self.output.apply(predictions, block.rows.len());
    }

    /// Turns the sums of leaves of the rows from `first` on into their scores.
    #[inline(always)]
    fn finish_scores(&self, score: usize, first: usize, sums: &mut [f64]) {
        self.forest.finish_scores(score, sums);
        let offsets = self.offsets.get(score * self.inputs.rows + first..);
        sums.iter_mut().zip(offsets.unwrap_or(&[])).for_each(|(sum, offset)| *sum += offset);
    }
}

impl Engine for Trees<'_> {
    fn groups(&self) -> usize {
        self.inputs.groups.len()
    }

    fn baseline(&self) -> &[f64] {
        &self.baseline
    }

    fn reads(&self, group: usize) -> bool {
        !self.inputs.groups[group].members.is_empty()
    }

    fn footprint(&self) -> Footprint {
        let Plan { bytes_per_pair, bytes_per_row, .. } = self.plan;
        Footprint { bytes_per_pair, bytes_per_row, own_share: 0.3 }
    }

    fn donor_keys(&self, group: usize) -> Result<Vec<u32>> {
        let definition = &self.inputs.groups[group];
        Ok(match &self.plan.sweeps[group] {
            Sweep::Curves(cuts) if definition.is_swap() => self.cells(cuts),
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

    fn output(&self) -> &Output {
        &self.output
    }

    fn marginal(&self) -> Result<&dyn Marginal> {
        // Each way of reaching a shared leaf would have to be followed.
        match self.forest.trees.iter().any(|tree| tree.shares_nodes) {
            true => Err(Error::Model(
                "its trees have splits for missing values that share branches".into(),
            )),
            false => Ok(self),
        }
    }

    fn score_changed(&self, changed: &[Changed]) -> Vec<f64> {
        let value = |index: usize, column: usize| changed[index].value(&self.inputs, column);
        let mut scores = self.forest.predict(changed.len(), value);
        for (scores, offsets) in
            scores.chunks_mut(changed.len()).zip(self.offsets.chunks(self.inputs.rows))
        {
            scores.iter_mut().zip(changed).for_each(|(sum, one)| *sum += offsets[one.row]);
        }
        scores
    }
}
