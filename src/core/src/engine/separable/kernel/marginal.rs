//! A kernel machine's scores when only some groups are known.

use super::chunk::{Chunk, Lane};
use super::{Kernel, Shape};
use crate::Result;
use crate::engine::native::Inputs;
use crate::runtime::Progress;
use crate::sage::{Chain, Pools};
use crate::simd::vectorized;

impl Kernel<'_> {
    /// Whether the kernel is the row's part times the background row's, which can then be averaged.
    pub fn is_product(&self) -> bool {
        matches!(self.shape, Shape::Radial)
    }

    /// By set, pool, score and row. `scores` are those of the untouched rows.
    pub fn marginal(
        &self,
        inputs: &Inputs,
        scores: &[f64],
        pools: &Pools,
        chain: &Chain,
        progress: &Progress,
    ) -> Result<Vec<f64>> {
        let (rows, size, sets) = (inputs.rows, scores.len(), chain.sizes.len());
        // The columns that become known with each set, and then all others.
        let mut arriving = vec![Vec::new(); sets + 1];
        for (column, arrival) in inputs.column_arrivals(chain).into_iter().enumerate() {
            arriving[arrival.saturating_sub(chain.sizes.start).min(sets)].push(column);
        }
        let mut all = scores.repeat(sets * pools.count);
        let mut own = vec![0.0; self.scores()];
        for chunk in self.chunks() {
            vectorized(
                #[inline(always)]
                || {
                    let (lent, nothing) = (
                        lent_parts(&chunk, inputs, pools, &arriving),
                        chunk.inside(std::iter::empty()),
                    );
                    let mut known = vec![chunk.start(); sets + 1];
                    for row in 0..rows {
                        let mut sums = chunk.start();
                        for (known, columns) in known.iter_mut().zip(&arriving) {
                            for &column in columns {
                                chunk.add_column(
                                    &mut sums,
                                    column,
                                    inputs.columns[column].get(row),
                                    1.0,
                                );
                            }
                            *known = sums;
                            chunk.finish(known);
                        }
                        own.fill(0.0);
                        chunk.add_scores(&known[sets], &nothing, &mut own, 1);
                        for (index, lent) in lent.iter().enumerate() {
                            let sums = &mut all[index * size + row..];
                            chunk.add_scores(&known[index / pools.count], lent, sums, rows);
                            sums.iter_mut()
                                .step_by(rows)
                                .zip(&own)
                                .for_each(|(sum, own)| *sum -= own);
                        }
                    }
                },
            );
            progress.check()?;
        }
        Ok(all)
    }
}

/// By set and pool: the mean finished part of the columns that are not known.
#[inline(always)]
fn lent_parts(chunk: &Chunk, inputs: &Inputs, pools: &Pools, arriving: &[Vec<usize>]) -> Vec<Lane> {
    let mut means = vec![Lane::ZERO; (arriving.len() - 1) * pools.count];
    for (&row, &(pool, share)) in pools.rows.iter().zip(&pools.shares) {
        let mut sums = Lane::ZERO;
        for (set, columns) in arriving[1..].iter().enumerate().rev() {
            for &column in columns {
                chunk.add_column(&mut sums, column, inputs.columns[column].get(row as usize), 1.0);
            }
            let mut finished = sums;
            chunk.finish(&mut finished);
            means[set * pools.count + pool].add_scaled(share, &finished);
        }
    }
    means
}
