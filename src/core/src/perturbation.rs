//! Which values a row receives from its donor.

use crate::Table;

/// Draws one column given the others. The row sets the distribution and the donor
/// the place within it, so a draw is a function of the pair, as a swap is.
#[derive(Clone, Copy)]
pub enum Sampler<'a> {
    /// The row's expected value plus the donor's residual. A NaN centre stays missing.
    Residual { centre: &'a [f64], residual: &'a [f64], bounds: (f64, f64), whole: bool },
    /// The category, counted from 1, at the donor's quantile of the row's cumulative probabilities.
    Category { cumulative: Table<'a, f64>, quantile: &'a [f64] },
}

impl Sampler<'_> {
    #[inline(always)]
    pub fn draw(&self, row: usize, donor: usize) -> f64 {
        match *self {
            Self::Residual { centre, residual, bounds, whole } => {
                let value = (centre[row] + residual[donor]).clamp(bounds.0, bounds.1);
                if whole { value.round() } else { value }
            }
            Self::Category { cumulative, quantile } => {
                let last = cumulative.ncols() - 1;
                let below = (0..last).filter(|&level| cumulative[[row, level]] < quantile[donor]);
                (below.count() + 1) as f64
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
