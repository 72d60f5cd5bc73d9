//! The sampling error of a mean, and the shape that its interval has to allow for.

use crate::math::{mean, standard_error, sum_rows};
use std::borrow::Cow;

/// The independent units of a sample.
#[derive(Clone)]
pub enum Clusters {
    /// Each of so many rows is its own.
    Rows(usize),
    /// Each row's cluster, counted from zero, and their number.
    Given(Vec<u32>, usize),
}

impl Clusters {
    pub fn new(codes: Option<Vec<u32>>, rows: usize) -> Self {
        codes.map_or(Self::Rows(rows), |codes| {
            let count = codes.iter().max().map_or(0, |&last| last as usize + 1);
            Self::Given(codes, count)
        })
    }

    pub fn count(&self) -> usize {
        let (Self::Rows(count) | Self::Given(_, count)) = self;
        *count
    }

    /// Each unit's influence, from each row's.
    pub fn units<'v>(&self, influence: &'v [f64]) -> Cow<'v, [f64]> {
        let Self::Given(codes, count) = self else { return influence.into() };
        let (mut sums, scale) = (vec![0.0; *count], *count as f64 / influence.len() as f64);
        codes.iter().zip(influence).for_each(|(&code, value)| sums[code as usize] += scale * value);
        sums.into()
    }

    pub fn of(&self, row: usize) -> usize {
        match self {
            Self::Rows(_) => row,
            Self::Given(codes, _) => codes[row] as usize,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub std_error: f64,
    /// Of the units' influences; a Gaussian's where those are all equal.
    pub skewness: f64,
    pub kurtosis: f64,
}

impl Spread {
    pub const UNKNOWN: Self = Self { std_error: f64::NAN, skewness: 0.0, kurtosis: 3.0 };

    /// From each row's `influence`, which has mean zero.
    pub fn of(influence: &[f64], clusters: &Clusters) -> Self {
        let values = &*clusters.units(influence);
        let (std_error, centre, count) =
            (standard_error(values), mean(values), values.len() as f64);
        if std_error == 0.0 {
            return Self { std_error, ..Self::UNKNOWN };
        }
        let scale = 1.0 / (std_error * (count - 1.0).sqrt());
        let z = |value: f64| (value - centre) * scale;
        let cubes = sum_rows([values], |[value]| z(value) * z(value) * z(value));
        let fourths = sum_rows([values], |[value]| (z(value) * z(value)).powi(2));
        Self { std_error, skewness: cubes / count, kurtosis: fourths / count }
    }
}
