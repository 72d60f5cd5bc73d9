//! The area under the ROC curve; for several classes, Hand and Till's mean over pairs of classes.

use super::{Ties, class_totals};

/// Writes minus (AUC + each row's influence). `weights` gives every class the same total.
pub fn score(truth: &[f64], ties: Ties, weights: &[f64], predictions: &[f64], values: &mut [f64]) {
    let rows = truth.len();
    let totals = class_totals(truth, |row| weights[row]);
    let present: Vec<usize> = (0..totals.len()).filter(|&class| totals[class] > 0.0).collect();
    values.fill(0.0);
    let curves = if predictions.len() == rows {
        add_placements(1, &ties.ranked(predictions), truth, weights, values);
        1
    } else {
        for &class in &present {
            let ranked = ties.ranked(&predictions[class * rows..][..rows]);
            add_placements(class, &ranked, truth, weights, values);
        }
        present.len()
    };
    // Each correctly ordered pair now counts once for each of its two rows.
    let class_weight = rows as f64 / present.len() as f64;
    let pairs = (curves * (present.len() - 1)) as f64 * class_weight * class_weight;
    let placed = class_totals(truth, |row| weights[row] * values[row]);
    let auc = placed.iter().sum::<f64>() / (2.0 * pairs);
    for ((value, &class), weight) in values.iter_mut().zip(truth).zip(weights) {
        let centred = *value - placed[class as usize] / class_weight;
        *value = -(auc + rows as f64 * weight * centred / pairs);
    }
}

/// Adds, for each row, the weight of the rows on the other side that it is correctly ordered against.
fn add_placements(
    positive: usize,
    ranked: &[(i64, u32)],
    truth: &[f64],
    weights: &[f64],
    placements: &mut [f64],
) {
    let is_positive = |row: usize| truth[row] == positive as f64;
    let mut positives_above: f64 =
        (0..truth.len()).map(|row| weights[row] * f64::from(is_positive(row))).sum();
    let mut negatives_below = 0.0;
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let (mut positives, mut negatives) = (0.0, 0.0);
        for &(_, row) in tied {
            let share = f64::from(is_positive(row as usize));
            positives += weights[row as usize] * share;
            negatives += weights[row as usize] * (1.0 - share);
        }
        let by_side = [positives_above - positives / 2.0, negatives_below + negatives / 2.0];
        for &(_, row) in tied {
            placements[row as usize] += by_side[usize::from(is_positive(row as usize))];
        }
        positives_above -= positives;
        negatives_below += negatives;
    }
}
