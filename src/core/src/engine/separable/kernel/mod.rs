//! Kernel machines: a score is a weighted sum, over support vectors, of a function of a sum over
//! columns.
//!
//! That inner sum is the row's part outside the group plus the received part inside it. So a row's
//! scores for any received values cost one pass over the vectors. [`partners`] keeps the number of
//! such passes low.

mod chunk;
mod marginal;
mod partners;

use super::expansion::Expansion;
use crate::engine::Footprint;
use crate::engine::native::{Changed, Inputs};
use crate::engine::receipts::Receipts;
use crate::pairs::even_runs;
use crate::runtime::Progress;
use crate::simd::vectorized;
use crate::{Result, Table};
use chunk::{Chunk, Lane, WIDTH};
use partners::Partners;
use rayon::prelude::*;
use std::ops::Range;

const BLOCK_ROWS: usize = 32;

#[derive(Clone, Copy)]
pub enum Shape {
    /// `exp(-gamma * |x - s|^2)`
    Radial,
    /// `(gamma * x . s + offset)^degree`
    Polynomial { offset: f64, degree: u32 },
}

pub struct Kernel<'a> {
    pub shape: Shape,
    pub gamma: f64,
    /// A row for each column, and a column for each support vector.
    pub vectors: Table<'a, f64>,
    /// A row for each score, and a column for each support vector.
    pub coefficients: Table<'a, f64>,
    /// By column: the vectors hold `(x - centre) / scale`.
    pub centres: &'a [f64],
    pub scales: &'a [f64],
}

pub(super) enum Solved {
    Expanded(Expansion),
    /// The changes by slot, score and row.
    Paired(Vec<f64>),
}

/// Some rows with their sums by group, row, score and partner.
struct Block {
    rows: Range<usize>,
    sums: Vec<Vec<f64>>,
}

impl Kernel<'_> {
    fn scores(&self) -> usize {
        self.coefficients.nrows()
    }

    fn chunks(&self) -> impl ExactSizeIterator<Item = Chunk<'_>> {
        even_runs(self.vectors.ncols(), WIDTH).map(|vectors| Chunk::new(self, vectors))
    }

    pub(super) fn footprint(&self, rows: usize) -> Footprint {
        // The sums are held by block, and then again by group.
        let per_slot = 2 * partners::PROBES_PER_SLOT * self.scores() * size_of::<f64>();
        let donors = if rows <= partners::MOST_DONORS { size_of::<Lane>() } else { 0 };
        Footprint { bytes_per_pair: per_slot, bytes_per_row: per_slot + donors, own_share: 0.1 }
    }

    /// Solves the groups together, as they share each row's inner sums. This is `share` of the job.
    pub(super) fn solve(
        &self,
        inputs: &Inputs,
        receipts: &[Receipts],
        share: f64,
        progress: &Progress,
    ) -> Result<Vec<Solved>> {
        let partners: Vec<Partners> = receipts
            .par_iter()
            .map(|receipts| Partners::new(self, inputs.rows, receipts))
            .collect();
        let block = |rows: Range<usize>| {
            let sums = |partners: &Partners| vec![0.0; rows.len() * self.scores() * partners.len()];
            Block { sums: partners.iter().map(sums).collect(), rows }
        };
        let mut blocks: Vec<Block> = even_runs(inputs.rows, BLOCK_ROWS).map(block).collect();
        let step = share / (self.chunks().len() * blocks.len()) as f64;
        for chunk in self.chunks() {
            let tables: Vec<Vec<Lane>> =
                partners.par_iter().map(|partners| partners.table(&chunk)).collect();
            blocks.par_iter_mut().try_for_each(|block| {
                vectorized(
                    #[inline(always)]
                    || block.add(inputs, &chunk, &partners, &tables),
                );
                progress.advance(step)
            })?;
        }
        let finish = |(group, partners): (usize, &Partners)| {
            let sums: Vec<f64> =
                blocks.iter().flat_map(|block| &block.sums[group]).copied().collect();
            partners.finish(&sums, self.scores())
        };
        Ok(partners.par_iter().enumerate().map(finish).collect())
    }

    /// The change in each score, straight from the definition.
    pub(super) fn change(&self, inputs: &Inputs, changed: &Changed) -> Vec<f64> {
        let kernels = |value: &dyn Fn(usize) -> f64| {
            let mut sums = vec![0.0; self.vectors.ncols()];
            for (column, vectors) in self.vectors.rows().into_iter().enumerate() {
                let x = (value(column) - self.centres[column]) / self.scales[column];
                let each = sums.iter_mut().zip(vectors.as_slice().expect("rows are contiguous"));
                match self.shape {
                    Shape::Radial => each.for_each(|(sum, s)| *sum += (x - s) * (x - s)),
                    Shape::Polynomial { .. } => each.for_each(|(sum, s)| *sum += x * s),
                }
            }
            sums.into_iter().map(|sum| match self.shape {
                Shape::Radial => (-self.gamma * sum).exp(),
                Shape::Polynomial { offset, degree } => {
                    (self.gamma * sum + offset).powi(degree as i32)
                }
            })
        };
        let after = kernels(&|column| changed.value(inputs, column));
        let before = kernels(&|column| inputs.columns[column].get(changed.row));
        let differences: ndarray::Array1<f64> = after.zip(before).map(|(a, b)| a - b).collect();
        self.coefficients.dot(&differences).to_vec()
    }
}

impl Block {
    /// Adds what the vectors of `chunk` contribute.
    #[inline(always)]
    fn add(&mut self, inputs: &Inputs, chunk: &Chunk, partners: &[Partners], tables: &[Vec<Lane>]) {
        let mut totals = vec![chunk.start(); self.rows.len()];
        let values: Vec<_> =
            inputs.columns.iter().map(|column| column.read(self.rows.clone())).collect();
        for (column, values) in values.iter().enumerate() {
            for (total, &value) in totals.iter_mut().zip(values.iter()) {
                chunk.add_column(total, column, value, 1.0);
            }
        }
        for ((partners, table), sums) in partners.iter().zip(tables).zip(&mut self.sums) {
            let received = partners.received(self.rows.clone());
            let width = sums.len() / totals.len();
            let by_row = sums.chunks_mut(width);
            for (index, (total, sums)) in totals.iter().zip(by_row).enumerate() {
                let mut outside = *total;
                for column in partners.columns() {
                    chunk.add_column(&mut outside, column, values[column][index], -1.0);
                }
                chunk.finish(&mut outside);
                let mut spare = None;
                for partner in 0..partners.len() {
                    let inside = match partners.entry(partner, self.rows.start + index) {
                        Some(entry) => &table[entry],
                        None => {
                            let values = received[partner].iter().map(|values| values[index]);
                            spare.insert(chunk.inside(partners.columns().zip(values)))
                        }
                    };
                    chunk.add_scores(&outside, inside, &mut sums[partner..], partners.len());
                }
            }
        }
    }
}
