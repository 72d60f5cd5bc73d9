//! Which values a row receives from its donor.

use crate::Table;

/// Draws one column given the others. The row sets the distribution and the donor
/// the place within it, so a draw is a function of the pair, as a swap is.
#[derive(Clone, Copy)]
pub enum Sampler<'a> {
    /// The row's expected value plus its spread times the donor's residual.
    /// A NaN centre stays missing.
    Residual {
        centre: &'a [f64],
        spread: &'a [f64],
        residual: &'a [f64],
        bounds: (f64, f64),
        whole: bool,
    },
    /// The value at the donor's quantile of the row's cumulative probabilities.
    ///
    /// Values past those that `cumulative` covers are too rare to be predicted. A donor that holds
    /// one passes it on, and has its position in `values` in place of a quantile.
    Category { values: &'a [f64], cumulative: Table<'a, f64>, quantile: &'a [f64] },
}

impl Sampler<'_> {
    #[inline(always)]
    pub fn draw(&self, row: usize, donor: usize) -> f64 {
        match *self {
            Self::Residual { centre, spread, residual, bounds, whole } => {
                let value = (centre[row] + spread[row] * residual[donor]).clamp(bounds.0, bounds.1);
                if whole { value.round() } else { value }
            }
            Self::Category { values, .. } => values[self.key(row, donor)],
        }
    }

    /// A number that, for one row, is equal only for donors that give the same draw.
    #[inline(always)]
    pub fn key(&self, row: usize, donor: usize) -> usize {
        match *self {
            Self::Residual { .. } => donor,
            Self::Category { quantile, .. } if quantile[donor] >= 1.0 => quantile[donor] as usize,
            Self::Category { cumulative, quantile, .. } => {
                let below = |&category: &usize| cumulative[[row, category]] < quantile[donor];
                (0..cumulative.ncols() - 1).filter(below).count()
            }
        }
    }
}

#[derive(Clone)]
pub enum Perturbation<'a> {
    /// The donor's own values.
    Swap,
    /// One sampler for each column of the group.
    Conditional(Vec<Sampler<'a>>),
}
