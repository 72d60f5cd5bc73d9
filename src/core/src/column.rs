//! A model's input columns, read in place from the caller's data.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Values<'a> {
    /// NaN is missing.
    Real(&'a [f64]),
    /// The smallest integer is missing.
    Integer(&'a [i32]),
    /// Stored entries, by ascending row, and the value of all others.
    Sparse { rows: &'a [i32], values: &'a [f64], absent: f64 },
}

/// How a raw value becomes the number that the model uses.
#[derive(Clone, Copy)]
pub enum Coding<'a> {
    Plain,
    /// One number for each category, counted from 1.
    Lookup(&'a [f64]),
    /// Magnitudes up to this one are missing.
    SmallIsMissing(f64),
}

#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub values: Values<'a>,
    pub coding: Coding<'a>,
}

impl<'a> Column<'a> {
    pub fn real(values: &'a [f64]) -> Self {
        Self { values: Values::Real(values), coding: Coding::Plain }
    }

    /// The same values, before their coding.
    pub fn raw(&self) -> Self {
        Self { values: self.values, coding: Coding::Plain }
    }

    #[inline(always)]
    pub fn encode(&self, raw: f64) -> f64 {
        match self.coding {
            Coding::Plain => raw,
            Coding::Lookup(table) => {
                table.get((raw as usize).wrapping_sub(1)).copied().unwrap_or(f64::NAN)
            }
            Coding::SmallIsMissing(limit) => {
                if raw.abs() <= limit {
                    f64::NAN
                } else {
                    raw
                }
            }
        }
    }

    /// Whether reading it takes no copy.
    pub fn is_borrowed(&self) -> bool {
        matches!((self.values, self.coding), (Values::Real(_), Coding::Plain))
    }

    pub fn read(&self, range: Range<usize>) -> Cow<'a, [f64]> {
        match self.values {
            Values::Real(values) if self.is_borrowed() => Cow::Borrowed(&values[range]),
            Values::Real(values) => values[range].iter().map(|&value| self.encode(value)).collect(),
            Values::Integer(values) => {
                values[range].iter().map(|&value| self.encode(real(value))).collect()
            }
            Values::Sparse { rows, values, absent } => {
                let mut dense = vec![self.encode(absent); range.len()];
                let position = |row: usize| rows.partition_point(|&stored| (stored as usize) < row);
                for entry in position(range.start)..position(range.end) {
                    dense[rows[entry] as usize - range.start] = self.encode(values[entry]);
                }
                dense.into()
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> f64 {
        self.encode(match self.values {
            Values::Real(values) => values[row],
            Values::Integer(values) => real(values[row]),
            Values::Sparse { rows, values, absent } => {
                rows.binary_search(&(row as i32)).map_or(absent, |entry| values[entry])
            }
        })
    }
}

#[inline(always)]
fn real(value: i32) -> f64 {
    if value == i32::MIN { f64::NAN } else { f64::from(value) }
}
