//! The squared correlation of outcome and prediction.

use crate::math::sum_rows;

/// Gives it, and writes its slope in each row's weight. A constant prediction scores 0.
#[inline(always)]
pub fn squared(truth: &[f64], weights: &[f64], predictions: &[f64], slopes: &mut [f64]) -> f64 {
    let columns = [weights, truth, predictions];
    // Measured from a row that counts, a constant has a variance of exactly zero.
    let first = weights.iter().position(|&weight| weight > 0.0).unwrap_or(0);
    let (y_first, p_first, total) = (truth[first], predictions[first], weights.len() as f64);
    let y_mean = y_first + sum_rows(columns, |[w, y, _]| w * (y - y_first)) / total;
    let p_mean = p_first + sum_rows(columns, |[w, _, p]| w * (p - p_first)) / total;
    let y_squares = sum_rows(columns, |[w, y, _]| w * (y - y_mean).powi(2));
    let p_squares = sum_rows(columns, |[w, _, p]| w * (p - p_mean).powi(2));
    let products = sum_rows(columns, |[w, y, p]| w * (y - y_mean) * (p - p_mean));
    let on_y = products / y_squares;
    let on_p = if p_squares > 0.0 { products / p_squares } else { 0.0 };
    let score = on_y * on_p;
    for ((slope, y), p) in slopes.iter_mut().zip(truth).zip(predictions) {
        let (y, p) = (y - y_mean, p - p_mean);
        *slope = (on_p * p * (2.0 * y - on_p * p) - score * y * y) / y_squares;
    }
    score
}
