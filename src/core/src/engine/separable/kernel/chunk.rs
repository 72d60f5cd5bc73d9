//! A run of support vectors, short enough that all work on it stays in the fastest cache.

use super::{Kernel, Shape};
use crate::math::{add_scaled, array, exp};
use std::ops::Range;

pub const WIDTH: usize = 128;
/// A radial factor below `exp(-FAR)` is 0: the product of two must not be subnormal, which is slow.
const FAR: f64 = 300.0;

/// A number for each vector of a chunk.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lane([f64; WIDTH]);

impl Lane {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    pub fn add_scaled(&mut self, scale: f64, other: &Self) {
        add_scaled(&mut self.0, scale, &other.0);
    }
}

pub struct Chunk<'k> {
    kernel: &'k Kernel<'k>,
    /// By column.
    vectors: Vec<Lane>,
    /// The scores that these vectors enter. With several classes, a vector enters few.
    coefficients: Vec<(usize, Lane)>,
}

impl<'k> Chunk<'k> {
    pub fn new(kernel: &'k Kernel<'k>, vectors: Range<usize>) -> Self {
        // The last vector fills the lane, with no weight.
        let at = |lane: usize| (vectors.start + lane).min(vectors.end - 1);
        let weights =
            kernel.coefficients.rows().into_iter().map(|row| {
                Lane(array(|lane| if lane < vectors.len() { row[at(lane)] } else { 0.0 }))
            });
        Self {
            kernel,
            vectors: kernel
                .vectors
                .rows()
                .into_iter()
                .map(|row| Lane(array(|lane| row[at(lane)])))
                .collect(),
            coefficients: weights.enumerate().filter(|(_, lane)| lane.0 != [0.0; WIDTH]).collect(),
        }
    }

    /// The inner sum before any column.
    #[inline(always)]
    pub fn start(&self) -> Lane {
        match self.kernel.shape {
            Shape::Radial => Lane::ZERO,
            Shape::Polynomial { offset, .. } => Lane([offset; WIDTH]),
        }
    }

    /// Adds a column's part of the inner sum, or with a `sign` of -1 takes it away.
    #[inline(always)]
    pub fn add_column(&self, sums: &mut Lane, column: usize, value: f64, sign: f64) {
        let x = (value - self.kernel.centres[column]) / self.kernel.scales[column];
        let (gamma, each) = (self.kernel.gamma, sums.0.iter_mut().zip(&self.vectors[column].0));
        match self.kernel.shape {
            Shape::Radial => each.for_each(|(sum, s)| {
                // An outlier's full part would round the others away, and leave noise when taken out.
                let part = gamma * ((x - s) * (x - s));
                *sum -= sign * if part > 2.0 * FAR { 2.0 * FAR } else { part };
            }),
            Shape::Polynomial { .. } => each.for_each(|(sum, s)| *sum += sign * gamma * x * s),
        }
    }

    /// Readies a part of the inner sum for [`Self::add_scores`].
    #[inline(always)]
    pub fn finish(&self, sums: &mut Lane) {
        if let Shape::Radial = self.kernel.shape {
            for sum in &mut sums.0 {
                *sum = if *sum < -FAR { 0.0 } else { exp(*sum) };
            }
        }
    }

    /// The finished part for some columns and their `values`.
    #[inline(always)]
    pub fn inside(&self, values: impl Iterator<Item = (usize, f64)>) -> Lane {
        let mut sums = Lane::ZERO;
        for (column, value) in values {
            self.add_column(&mut sums, column, value, 1.0);
        }
        self.finish(&mut sums);
        sums
    }

    /// Adds to every `stride`-th of `sums`, one for each score.
    #[inline(always)]
    pub fn add_scores(&self, outside: &Lane, inside: &Lane, sums: &mut [f64], stride: usize) {
        let (outside, inside) = (&outside.0, &inside.0);
        for (score, Lane(weights)) in &self.coefficients {
            let weighted =
                |power: fn(f64) -> f64| total(|at| weights[at] * power(outside[at] + inside[at]));
            sums[score * stride] += match self.kernel.shape {
                Shape::Radial => total(|at| weights[at] * outside[at] * inside[at]),
                Shape::Polynomial { degree: 2, .. } => weighted(|x| x * x),
                Shape::Polynomial { degree: 3, .. } => weighted(|x| x * x * x),
                Shape::Polynomial { degree, .. } => {
                    let mut terms = *weights;
                    (0..degree)
                        .for_each(|_| terms = array(|at| terms[at] * (outside[at] + inside[at])));
                    total(|at| terms[at])
                }
            };
        }
    }
}

/// Sums over a lane in a fixed order.
#[inline(always)]
fn total(value: impl Fn(usize) -> f64) -> f64 {
    let mut sums: [f64; 16] = array(&value);
    for start in (1..WIDTH / 16).map(|step| 16 * step) {
        sums = array(|at| sums[at] + value(start + at));
    }
    let eight: [f64; 8] = array(|at| sums[at] + sums[at + 8]);
    let four: [f64; 4] = array(|at| eight[at] + eight[at + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}
