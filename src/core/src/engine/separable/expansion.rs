//! A group's effect on the scores as a sum of products, and the loop that tallies it.

use super::Separable;
use crate::Result;
use crate::engine::receipts::Receipts;
use crate::math::add_scaled;
use crate::pairs::even_runs;
use crate::runtime::Progress;
use crate::simd::vectorized;
use crate::tally::Tally;
use std::borrow::Cow;
use std::ops::Range;

/// Few enough scores to stay in the fastest cache.
const RUN_SCORES: usize = 2048;
const RUN_ROWS: std::ops::RangeInclusive<usize> = 128..=1024;

/// A coefficient times some columns.
pub type Product = (f64, Vec<usize>);

/// `None` for no columns.
pub fn product<'v>(columns: impl Iterator<Item = Cow<'v, [f64]>>) -> Option<Cow<'v, [f64]>> {
    columns.reduce(|left, right| {
        left.iter().zip(right.iter()).map(|(left, right)| left * right).collect()
    })
}

/// Writes the sum of `products`, whose columns `read` gives.
pub fn sum_products<'v>(
    products: &[Product],
    read: impl Fn(usize) -> Cow<'v, [f64]>,
    sums: &mut [f64],
) {
    for (coefficient, columns) in products {
        match product(columns.iter().map(|&column| read(column))) {
            Some(values) => add_scaled(sums, *coefficient, &values),
            None => sums.iter_mut().for_each(|sum| *sum += coefficient),
        }
    }
}

/// The functions V of the group's members.
pub enum Basis {
    Sums(Vec<Vec<Product>>),
    /// The first `count` Chebyshev polynomials of the only member, on an interval.
    Chebyshev {
        centre: f64,
        radius: f64,
        count: usize,
    },
    /// 1 where the members have these values.
    Indicators(Vec<Vec<f64>>),
}

impl Basis {
    pub fn len(&self) -> usize {
        match self {
            Self::Sums(sums) => sums.len(),
            Self::Chebyshev { count, .. } => *count,
            Self::Indicators(points) => points.len(),
        }
    }

    /// By function and row. `read` gives a member's values.
    pub fn evaluate<'v>(&self, rows: usize, read: impl Fn(usize) -> Cow<'v, [f64]>) -> Vec<f64> {
        let start = if matches!(self, Self::Sums(_)) { 0.0 } else { 1.0 };
        let mut values = vec![start; self.len() * rows];
        match self {
            Self::Sums(sums) => {
                for (products, values) in sums.iter().zip(values.chunks_mut(rows)) {
                    sum_products(products, &read, values);
                }
            }
            Self::Chebyshev { centre, radius, count } => {
                let scaled: Vec<f64> = read(0).iter().map(|x| (x - centre) / radius).collect();
                values[rows..2 * rows].copy_from_slice(&scaled);
                for degree in 2..*count {
                    let (lower, next) = values[(degree - 2) * rows..].split_at_mut(2 * rows);
                    let (older, old) = lower.split_at(rows);
                    for (((next, old), older), x) in
                        next.iter_mut().zip(old).zip(older).zip(&scaled)
                    {
                        *next = 2.0 * x * old - older;
                    }
                }
            }
            Self::Indicators(points) => {
                for member in 0..points[0].len() {
                    let own = read(member);
                    for (point, values) in points.iter().zip(values.chunks_mut(rows)) {
                        let wanted = point[member];
                        for (value, own) in values.iter_mut().zip(own.iter()) {
                            *value *= f64::from(*own == wanted);
                        }
                    }
                }
            }
        }
        values
    }
}

/// The factor U of one product.
pub enum Weight {
    Constant(f64),
    ByRow(Vec<f64>),
}

impl Weight {
    #[inline(always)]
    pub fn at(&self, row: usize) -> f64 {
        match self {
            Self::Constant(weight) => *weight,
            Self::ByRow(weights) => weights[row],
        }
    }
}

pub struct Expansion {
    pub basis: Basis,
    /// For each function of the basis, the scores that it enters and its weight in each.
    pub weights: Vec<Vec<(usize, Weight)>>,
}

impl Expansion {
    /// Adds to the `changes` of `rows`, by score, what a `difference` in one `function` makes.
    #[inline(always)]
    fn add(&self, function: usize, rows: &Range<usize>, difference: &[f64], changes: &mut [f64]) {
        for (score, weight) in &self.weights[function] {
            let changes = &mut changes[score * rows.len()..][..rows.len()];
            match weight {
                Weight::Constant(weight) => add_scaled(changes, *weight, difference),
                Weight::ByRow(weights) => {
                    let terms = weights[rows.clone()].iter().zip(difference);
                    for (change, (weight, difference)) in changes.iter_mut().zip(terms) {
                        *change += weight * difference;
                    }
                }
            }
        }
    }
}

impl Separable<'_> {
    pub(super) fn tally_expansion(
        &self,
        expansion: &Expansion,
        receipts: &Receipts,
        tally: &mut Tally,
        progress: &Progress,
    ) -> Result<()> {
        let (all, basis, pairs) = (self.inputs.rows, &expansion.basis, &receipts.pairs);
        let own = basis.evaluate(all, |member| receipts.own(member, 0..all));
        let (is_swap, mut difference) = (receipts.group.is_swap(), Vec::new());
        self.tally_changes(
            tally,
            progress,
            #[inline(always)]
            |slot, rows, changes| {
                changes.fill(0.0);
                difference.resize(rows.len(), 0.0);
                let (common, donors) = (pairs.common_donor(slot), pairs.donors(slot, rows.clone()));
                let drawn = (!is_swap).then(|| {
                    basis.evaluate(rows.len(), |member| receipts.get(member, slot, rows.clone()))
                });
                for (function, own) in own.chunks(all).enumerate() {
                    let each = difference.iter_mut().zip(&own[rows.clone()]);
                    match (&drawn, common.map(|donor| own[donor as usize])) {
                        (Some(drawn), _) => each
                            .zip(&drawn[function * rows.len()..])
                            .for_each(|((out, lost), given)| *out = given - lost),
                        (None, Some(given)) => each.for_each(|(out, lost)| *out = given - lost),
                        (None, None) => each
                            .zip(donors.iter())
                            .for_each(|((out, lost), &donor)| *out = own[donor as usize] - lost),
                    }
                    expansion.add(function, rows, &difference, changes);
                }
            },
        )
    }

    /// `write` gives the changes in the scores of some rows in a slot, by score and row.
    pub(super) fn tally_changes(
        &self,
        tally: &mut Tally,
        progress: &Progress,
        mut write: impl FnMut(usize, &Range<usize>, &mut [f64]),
    ) -> Result<()> {
        let (all, slots) = (self.inputs.rows, tally.pairs.slots());
        let (count, mut scores) = (self.scores.len() / all, Vec::new());
        tally.moved = true;
        for rows in even_runs(all, (RUN_SCORES / count).clamp(*RUN_ROWS.start(), *RUN_ROWS.end())) {
            for slot in 0..slots {
                scores.resize(count * rows.len(), 0.0);
                vectorized(
                    #[inline(always)]
                    || {
                        write(slot, &rows, &mut scores);
                        for (scores, before) in
                            scores.chunks_mut(rows.len()).zip(self.scores.chunks(all))
                        {
                            add_scaled(scores, 1.0, &before[rows.clone()]);
                        }
                    },
                );
                self.output.apply(&mut scores, rows.len());
                tally.add(slot, rows.clone(), &scores)?;
                progress.check()?;
            }
            progress.advance(tally.share * rows.len() as f64 / all as f64)?;
        }
        Ok(())
    }
}
