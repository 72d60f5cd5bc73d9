//! Predicts features from each other, for conditional sampling and for measuring dependence.
//!
//! [`basis`] expands each column into linear and curved terms. [`ridge`] fits every group on the
//! others from shared factorisations, [`refinement`] adds interactions and a changing spread, and
//! [`calibration`] turns the fitted values of categories into probabilities. [`regression`] puts
//! these together, and [`covariance`] tests with it whether a group adds anything.

pub mod basis;
pub mod calibration;
pub mod covariance;
mod network;
pub mod refinement;
pub mod regression;
mod ridge;
mod screen;
mod selection;
mod terms;

use crate::Result;
use crate::column::Column;
use crate::pairs::even_runs;
use crate::runtime::Progress;
use basis::Basis;
use nalgebra::DMatrix;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

const BLOCK_ROWS: usize = 1024;
/// Fixed, so that the rounding of a product does not depend on the threads.
const PANEL_TERMS: usize = 128;

/// Whether a design is too wide to regress each column on all others.
fn is_wide(columns: usize, linear_terms: usize) -> bool {
    columns > 500 || linear_terms > 2000
}

/// `categories` counts each column's categories, and is 0 for a numeric column. The bases of a wide
/// design have no curves, unless they are only for `pairs` of columns.
pub fn fit_bases(columns: &[Column], categories: &[i32], rows: usize, pairs: bool) -> Vec<Basis> {
    let fit = |is_curved: bool| {
        let fit = |(column, &categories): (&Column, &i32)| {
            Basis::fit(&column.read(0..rows), categories as usize, is_curved)
        };
        columns.par_iter().zip(categories).map(fit).collect::<Vec<_>>()
    };
    let bases = fit(pairs || !is_wide(columns.len(), 0));
    let terms = bases.iter().map(Basis::linear_terms).sum();
    if !pairs && !is_wide(columns.len(), 0) && is_wide(0, terms) { fit(false) } else { bases }
}

fn group_of_each_member(groups: &[Vec<usize>]) -> Vec<&[usize]> {
    groups.iter().flat_map(|group| group.iter().map(|_| &group[..])).collect()
}

/// The terms of all columns: first every linear term, then every curved one.
pub struct Design<'a> {
    columns: Vec<Column<'a>>,
    pub bases: &'a [Basis],
    rows: usize,
    /// Row `i` is row `i * stride` of the columns.
    stride: usize,
    /// By column: where its terms are.
    linear: Vec<Range<usize>>,
    curved: Vec<Range<usize>>,
}

impl<'a> Design<'a> {
    pub fn new(columns: Vec<Column<'a>>, bases: &'a [Basis], rows: usize) -> Self {
        let mut end = 0;
        let mut place = |count: usize| {
            end += count;
            end - count..end
        };
        let linear = bases.iter().map(|basis| place(basis.linear_terms())).collect();
        let curved = bases.iter().map(|basis| place(basis.curved_terms())).collect();
        Self { columns, bases, rows, stride: 1, linear, curved }
    }

    /// At most `rows` of the rows, evenly spaced because data are often sorted.
    fn thinned(&self, rows: usize) -> Self {
        let stride = self.rows.div_ceil(rows);
        Self { stride, ..Self::new(self.columns.clone(), self.bases, self.rows.div_ceil(stride)) }
    }

    /// Some `columns`, with their `bases`.
    fn part<'b>(&'b self, columns: &[usize], bases: &'b [Basis]) -> Design<'b> {
        Design::new(columns.iter().map(|&column| self.columns[column]).collect(), bases, self.rows)
    }

    fn read(&self, column: usize, rows: Range<usize>) -> Cow<'a, [f64]> {
        match self.stride {
            1 => self.columns[column].read(rows),
            stride => rows.map(|row| self.columns[column].get(row * stride)).collect(),
        }
    }

    fn is_wide(&self) -> bool {
        is_wide(self.columns.len(), self.linear_terms())
    }

    fn linear_terms(&self) -> usize {
        self.linear.last().map_or(0, |last| last.end)
    }

    fn terms(&self) -> usize {
        self.curved.last().map_or(0, |last| last.end)
    }

    /// The terms that describe `column` itself: its value, or each of its categories.
    fn targets(&self, column: usize) -> Range<usize> {
        let start = self.linear[column].start;
        start..start + self.bases[column].targets()
    }

    /// A row for each of `rows`, and a column for each term.
    fn block(&self, rows: Range<usize>) -> DMatrix<f64> {
        let mut block = DMatrix::zeros(rows.len(), self.terms());
        let (mut linear, mut curved) =
            block.as_mut_slice().split_at_mut(rows.len() * self.linear_terms());
        let parts: Vec<_> = self
            .bases
            .iter()
            .map(|basis| {
                let own;
                (own, linear) =
                    std::mem::take(&mut linear).split_at_mut(rows.len() * basis.linear_terms());
                let bent;
                (bent, curved) =
                    std::mem::take(&mut curved).split_at_mut(rows.len() * basis.curved_terms());
                (own, bent)
            })
            .collect();
        parts.into_par_iter().zip(self.bases).enumerate().for_each(
            |(column, ((linear, curved), basis))| {
                basis.expand(&self.read(column, rows.clone()), linear, curved);
            },
        );
        block
    }

    /// The mean product of every linear term (by row) with every term (by column).
    fn moments(&self, progress: &Progress) -> Result<DMatrix<f64>> {
        let linear = self.linear_terms();
        let mut moments = DMatrix::zeros(linear, self.terms());
        for rows in even_runs(self.rows, BLOCK_ROWS).filter(|_| linear > 0) {
            let block = self.block(rows);
            let left = block.columns(0, linear).transpose();
            moments.as_mut_slice().par_chunks_mut(linear * PANEL_TERMS).enumerate().try_for_each(
                |(panel, sums)| {
                    let width = sums.len() / linear;
                    let right = block.columns(panel * PANEL_TERMS, width);
                    nalgebra::DMatrixViewMut::from_slice(sums, linear, width).gemm(
                        1.0 / self.rows as f64,
                        &left,
                        &right,
                        1.0,
                    );
                    progress.check()
                },
            )?;
        }
        Ok(moments)
    }

    /// The mean products of the curved terms of some `columns`.
    fn curve_moments(&self, columns: &[usize]) -> DMatrix<f64> {
        let bases: Vec<Basis> = columns.iter().map(|&column| self.bases[column].clone()).collect();
        let part = self.part(columns, &bases);
        let count = part.terms() - part.linear_terms();
        even_runs(self.rows, BLOCK_ROWS).fold(DMatrix::zeros(count, count), |sums, rows| {
            let curves = part.block(rows).remove_columns(0, part.linear_terms());
            sums + curves.transpose() * curves / self.rows as f64
        })
    }

    /// For each pair of columns, the root of the larger share of one that the other explains,
    /// less what chance would.
    pub fn associations(&self, progress: &Progress) -> Result<Vec<f64>> {
        let moments = &self.moments(progress)?;
        let explained = |target: usize, source: usize| {
            let terms = self.targets(source).chain(self.curved[source].clone());
            let freedom = (self.bases[source].freedom() + self.curved[source].len()) as f64;
            let squares = terms
                .flat_map(|term| self.targets(target).map(move |row| moments[(row, term)].powi(2)));
            let share = squares.sum::<f64>() / self.bases[target].freedom().max(1) as f64;
            let spare = self.rows as f64 - 1.0 - freedom;
            if spare > 0.0 { 1.0 - (1.0 - share) * (self.rows as f64 - 1.0) / spare } else { 0.0 }
        };
        let count = self.bases.len();
        let pair = |index: usize| {
            explained(index / count, index % count).max(explained(index % count, index / count))
        };
        Ok((0..count * count)
            .into_par_iter()
            .map(|index| pair(index).clamp(0.0, 1.0).sqrt())
            .collect())
    }
}
