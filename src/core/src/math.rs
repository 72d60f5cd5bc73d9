//! Sums, `exp` and `ln` without branches or library calls, so that loops over them vectorise.

use crate::simd::vectorized;
use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

const LANES: usize = 8;
/// ln 2 in two parts; the first has trailing zeros, so its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding 1.5 * 2^52 rounds to a whole number and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// Sums in a fixed order, on independent accumulators.
#[inline(always)]
pub fn sum(values: &[f64]) -> f64 {
    let mut lanes = [0.0; LANES];
    let chunks = values.chunks_exact(LANES);
    let tail: f64 = chunks.remainder().iter().sum();
    for chunk in chunks {
        for (lane, value) in lanes.iter_mut().zip(chunk) {
            *lane += value;
        }
    }
    lanes.iter().sum::<f64>() + tail
}

/// `std::array::from_fn`, which is not always inlined and then misses the wider vectors.
#[inline(always)]
pub fn array<T: Copy + Default, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut values = [T::default(); N];
    for (position, slot) in values.iter_mut().enumerate() {
        *slot = value(position);
    }
    values
}

/// The sum of what `value` makes of each row of `columns`, in a fixed order.
#[inline(always)]
pub fn sum_rows<const N: usize>(columns: [&[f64]; N], value: impl Fn([f64; N]) -> f64) -> f64 {
    const WIDTH: usize = 2 * LANES;
    let (rows, mut lanes) = (columns[0].len(), [0.0; WIDTH]);
    for start in (0..rows / WIDTH).map(|chunk| chunk * WIDTH) {
        let chunks: [&[f64]; N] = array(|column| &columns[column][start..start + WIDTH]);
        lanes = array(|lane| lanes[lane] + value(array(|column| chunks[column][lane])));
    }
    let tail = (rows - rows % WIDTH..rows).map(|row| value(array(|column| columns[column][row])));
    sum(&lanes) + tail.sum::<f64>()
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        || sum_rows([left, right], |[left, right]| left * right),
    )
}

#[inline(always)]
pub fn add_scaled(sums: &mut [f64], scale: f64, values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += scale * value;
    }
}

pub fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

/// The standard error of the mean; NaN for a single value.
pub fn standard_error(values: &[f64]) -> f64 {
    let (centre, count) = (mean(values), values.len() as f64);
    let squares = sum_rows([values], |[value]| (value - centre) * (value - centre));
    (squares / (count * (count - 1.0))).sqrt()
}

/// An integer that sorts as `value` does, with every NaN last.
#[inline(always)]
pub fn order_key(value: f64) -> i64 {
    // Adding zero turns -0 into 0. Negative floats order backwards as integers.
    let bits = (value + 0.0).to_bits() as i64;
    if value.is_nan() { i64::MAX } else { bits ^ ((bits >> 63) & i64::MAX) }
}

#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    // Even and odd terms form two chains, which halves the latency.
    let (square, mut even, mut odd) = (x * x, coefficients[N - 2], coefficients[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even * square + coefficients[2 * pair];
        odd = odd * square + coefficients[2 * pair + 1];
    }
    even + x * odd
}

/// `e^x` to a few units in the last place; 0 below -708 and infinite above 709.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([1.0; 14], 1);
        while power < 14 {
            terms[power] = terms[power - 1] / power as f64;
            power += 1;
        }
        terms
    };
    let shifted = x * LOG2_E + ROUNDER;
    let exponent = shifted - ROUNDER;
    let rest = x - exponent * LN_2_HIGH - exponent * LN_2_LOW;
    let scale = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    let value = polynomial(rest, &TAYLOR) * scale;
    let value = if x < -708.0 { 0.0 } else { value };
    if x > 709.0 { f64::INFINITY } else { value }
}

/// The natural logarithm to a few units in the last place; NaN unless `x` is positive and normal.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const ATANH: [f64; 10] = {
        let (mut terms, mut power) = ([0.0; 10], 0);
        while power < 10 {
            terms[power] = 2.0 / (2 * power + 1) as f64;
            power += 1;
        }
        terms
    };
    const MANTISSA: u64 = (1 << 52) - 1;
    // Write x as 2^exponent * m, with m between sqrt(1/2) and sqrt(2).
    let low = FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - low);
    let exponent = f64::from_bits(ROUNDER.to_bits() | (bits >> 52)) - (ROUNDER + 1023.0);
    let m = f64::from_bits((bits & MANTISSA) + low);
    let s = (m - 1.0) / (m + 1.0);
    let value = exponent * LN_2_HIGH + (s * polynomial(s * s, &ATANH) + exponent * LN_2_LOW);
    if (f64::MIN_POSITIVE..=f64::MAX).contains(&x) { value } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid() -> impl Iterator<Item = f64> {
        (-70_000..70_000).map(|step| f64::from(step) * 0.010_007)
    }

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for x in grid() {
            assert!((exp(x) / x.exp() - 1.0).abs() < 1e-15, "exp({x})");
            let y = x.exp();
            assert!((ln(y) - y.ln()).abs() <= 1e-15 * y.ln().abs(), "ln({y})");
        }
    }

    #[test]
    fn edges_are_exact_or_not_finite() {
        assert_eq!((exp(0.0), exp(-800.0), exp(800.0)), (1.0, 0.0, f64::INFINITY));
        assert_eq!(ln(1.0), 0.0);
        assert!(exp(f64::NAN).is_nan());
        assert!([0.0, -1.0, f64::INFINITY, f64::NAN].iter().all(|&x| ln(x).is_nan()));
    }

    #[test]
    fn vector_and_portable_code_give_the_same_bits() {
        #[inline(always)]
        fn kernel(mut values: Vec<f64>) -> (f64, Vec<f64>) {
            for value in &mut values {
                *value = ln(1.0 + exp(*value));
            }
            (sum(&values), values)
        }
        let fast = vectorized(
            #[inline(always)]
            || kernel(grid().collect()),
        );
        assert_eq!(fast, kernel(grid().collect()));
    }
}
