//! Curves and interactions of a few inputs. They are computed as they are read, so that hundreds
//! of candidates take no more memory than their inputs.

use crate::math::{dot, sum_rows};
use crate::simd::vectorized;

/// In standard deviations, near the quintiles of a Gaussian and in its tails.
const KNOTS: [f64; 5] = [-1.5, -0.7, 0.0, 0.7, 1.5];

/// A standardised column.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub values: &'a [f64],
    /// An indicator has no curves of its own.
    pub is_numeric: bool,
}

#[derive(Clone, Copy)]
pub enum Term<'a> {
    Plain(&'a [f64]),
    Product(&'a [f64], &'a [f64]),
    /// `|a + slope b - knot|`: given `a` and `b`, a hinge, a maximum or a minimum.
    Fold {
        a: &'a [f64],
        b: &'a [f64],
        slope: f64,
        knot: f64,
    },
    Step(&'a [f64], f64),
}

/// Runs `$body` with `$a`, `$b` and `$value(a, b)`, compiled once for each kind of term.
macro_rules! with_formula {
    ($term:expr, |$a:ident, $b:ident, $value:ident| $body:expr) => {
        match $term {
            Term::Plain($a) => {
                let ($b, $value) = ($a, |a: f64, _: f64| a);
                $body
            }
            Term::Product($a, $b) => {
                let $value = |a: f64, b: f64| a * b;
                $body
            }
            Term::Fold { a: $a, b: $b, slope, knot } => {
                let $value = |a: f64, b: f64| (a + slope * b - knot).abs();
                $body
            }
            Term::Step($a, knot) => {
                let ($b, $value) = ($a, |a: f64, _: f64| f64::from(a > knot));
                $body
            }
        }
    };
}

impl<'a> Term<'a> {
    pub fn magnitude(a: &'a [f64]) -> Self {
        Self::Fold { a, b: a, slope: 0.0, knot: 0.0 }
    }

    pub fn values(self) -> Vec<f64> {
        with_formula!(self, |a, b, value| a.iter().zip(b).map(|(&a, &b)| value(a, b)).collect())
    }

    pub fn dot(self, other: &[f64]) -> f64 {
        vectorized(
            #[inline(always)]
            || {
                with_formula!(self, |a, b, value| {
                    sum_rows([a, b, other], |[a, b, other]| value(a, b) * other)
                })
            },
        )
    }

    pub fn squares(self, weights: &[f64]) -> f64 {
        vectorized(
            #[inline(always)]
            || {
                with_formula!(self, |a, b, value| {
                    sum_rows([a, b, weights], |[a, b, weight]| value(a, b) * value(a, b) * weight)
                })
            },
        )
    }

    /// The squared t statistic of the term alone for a centred `residual`. `ones` is all 1.
    pub fn evidence(self, residual: &[f64], ones: &[f64]) -> f64 {
        let (total, squares, rows) = (self.dot(ones), self.squares(ones), ones.len() as f64);
        let variance = (squares - total * total / rows) * dot(residual, residual) / rows;
        if variance > 1e-9 { self.dot(residual).powi(2) / variance } else { 0.0 }
    }
}

/// The square, hinges and steps of one input.
pub fn curves(input: Input<'_>) -> Vec<Term<'_>> {
    let a = input.values;
    let bends = KNOTS.map(|knot| [Term::Fold { a, b: a, slope: 0.0, knot }, Term::Step(a, knot)]);
    let all = bends.into_iter().flatten().chain([Term::Product(a, a)]);
    all.filter(|_| input.is_numeric).collect()
}

/// The product of two inputs, and the hinges of their sum and difference.
pub fn interactions<'a>(first: Input<'a>, second: Input<'a>) -> Vec<Term<'a>> {
    let (a, b) = (first.values, second.values);
    let folds = [1.0, -1.0].map(|slope| Term::Fold { a, b, slope, knot: 0.0 });
    let folds = folds.into_iter().filter(|_| first.is_numeric && second.is_numeric);
    folds.chain([Term::Product(a, b)]).collect()
}

/// Every pair of positions below `count`.
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|second| (0..second).map(move |first| (first, second)))
}
