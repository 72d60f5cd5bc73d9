//! Averaged predictions from a native engine.

use super::{Averager, Background, Chain, Pools};
use crate::Result;
use crate::engine::native::NativeEngine;
use crate::math::add_scaled;
use crate::pairs::even_runs;
use crate::runtime::{Progress, Runtime};
use rayon::prelude::*;
use std::ops::Range;

/// Where each background row needs scores of its own, so many are taken at a time.
const MOST_POOLS: usize = 16;

/// A model's scores when only some groups are known.
pub trait Marginal: Sync {
    /// Whether the prediction for a pool's scores is the mean of its rows' predictions.
    /// Otherwise each pool has one row.
    fn pools(&self) -> bool;

    /// Whether its predictions are sums of one function of each group.
    fn is_additive(&self) -> bool {
        false
    }

    /// How many scores a row has.
    fn width(&self) -> usize;

    /// By chain, the scores by set, pool, score and row.
    fn scores(&self, pools: &Pools, chains: &[Chain], progress: &Progress)
    -> Result<Vec<Vec<f64>>>;
}

pub struct NativeAverager<'a> {
    pub engine: &'a dyn NativeEngine,
    pub marginal: &'a dyn Marginal,
    /// The number of classes if predictions are labels, and otherwise 0.
    pub labels: usize,
}

impl NativeAverager<'_> {
    /// The runs of rows that make pools, in batches, with the part that each is in.
    fn batches(&self, background: &Background) -> Vec<Vec<(usize, Range<usize>)>> {
        let parts = background.parts.iter().cloned().enumerate();
        if self.marginal.pools() {
            return vec![parts.collect()];
        }
        let rows: Vec<_> =
            parts.flat_map(|(part, rows)| rows.map(move |row| (part, row..row + 1))).collect();
        even_runs(rows.len(), MOST_POOLS).map(|run| rows[run].to_vec()).collect()
    }

    fn average(
        &self,
        background: &Background,
        chains: &[Chain],
        progress: &Progress,
    ) -> Result<Vec<Vec<f64>>> {
        let (rows, parts) = (self.engine.inputs().rows, background.parts.len());
        let size = self.engine.baseline().len() * self.labels.max(1);
        let mut all: Vec<_> =
            chains.iter().map(|chain| vec![0.0; chain.sizes.len() * parts * size]).collect();
        let mut predictions = Vec::new();
        for batch in self.batches(background) {
            let runs: Vec<_> = batch.iter().map(|(_, run)| run.clone()).collect();
            let scores = self.marginal.scores(&Pools::new(background, &runs), chains, progress)?;
            for (scores, sums) in scores.iter().zip(&mut all) {
                for (index, scores) in scores.chunks(self.marginal.width() * rows).enumerate() {
                    let (set, (part, run)) = (index / batch.len(), &batch[index % batch.len()]);
                    let (sums, weight) =
                        (&mut sums[(set * parts + part) * size..], background.weight(run.clone()));
                    predictions.clear();
                    predictions.extend_from_slice(scores);
                    self.engine.output().apply(&mut predictions, rows);
                    if self.labels == 0 {
                        crate::simd::vectorized(
                            #[inline(always)]
                            || add_scaled(sums, weight, &predictions),
                        );
                    } else {
                        predictions
                            .iter()
                            .zip(0..)
                            .for_each(|(&label, row)| sums[label as usize * rows + row] += weight);
                    }
                }
                progress.check()?;
            }
        }
        Ok(all)
    }
}

impl Averager for NativeAverager<'_> {
    fn is_read(&self) -> Vec<bool> {
        (0..self.engine.groups()).map(|group| self.engine.reads(group)).collect()
    }

    fn baseline(&self) -> &[f64] {
        self.engine.baseline()
    }

    fn takes_all_rows(&self) -> bool {
        self.marginal.pools()
    }

    fn is_additive(&self) -> bool {
        self.marginal.is_additive()
    }

    fn vectors_per_set(&self, background: &Background) -> usize {
        self.marginal.width() * self.batches(background)[0].len()
    }

    fn sums(
        &self,
        background: &Background,
        chains: &[Chain],
        runtime: &Runtime,
    ) -> Result<Vec<Vec<f64>>> {
        // Two chains share the work of sending rows down the trees.
        let tasks = chains.par_chunks(2).with_max_len(1);
        let sums = runtime.parallel(|progress| {
            tasks
                .map(|chains| self.average(background, chains, progress))
                .collect::<Result<Vec<_>>>()
        })?;
        Ok(sums.into_iter().flatten().collect())
    }
}
