//! What a model does with its scores before the inverse link.

use crate::loss::top_class;
use crate::math::{add_scaled, exp};
use crate::output::Link;
use nalgebra::{DMatrix, DVector};

#[derive(Clone)]
pub enum Head {
    /// The first scores feed logistic units. Any others go straight to one output each.
    Layer {
        /// By output: its bias, and then a weight for each unit.
        weights: Vec<Vec<f64>>,
    },
    /// A score for each pair of classes (0, 1), (0, 2), ..., which is positive for the first.
    Pairs {
        /// The output of each class. With two, only the second is given.
        outputs: Vec<usize>,
        rule: PairRule,
        /// By pair: the slope and intercept of the log odds against its first class.
        sigmoids: Vec<[f64; 2]>,
    },
    /// Ordered classes. The link of the only score plus a cut is the chance of one side of that cut.
    Cumulative {
        cuts: Vec<f64>,
        link: Link,
        /// Whether that side is the later classes. A library's small shares round by its choice.
        is_upper: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum PairRule {
    /// 1 for the first class with the most wins.
    Votes,
    /// Wu, Lin and Weng's second method, iterated only as far as libsvm does.
    Libsvm,
    /// The same, solved as kernlab does.
    Kernlab,
}

/// nnet's logistic function, which jumps to 0 and 1 in its tails.
#[inline(always)]
pub fn clipped_logistic(x: f64) -> f64 {
    let value = if x < -15.0 { 0.0 } else { 1.0 / (1.0 + exp(-x)) };
    if x > 15.0 { 1.0 } else { value }
}

impl Head {
    /// How many outputs it makes of so many scores, if it can take them.
    pub fn outputs(&self, scores: usize) -> Option<usize> {
        match self {
            Self::Layer { weights } => {
                let units = weights.first()?.len().checked_sub(1)?;
                [units, units + weights.len()].contains(&scores).then_some(weights.len())
            }
            Self::Pairs { outputs, rule, sigmoids } => {
                let classes = outputs.len();
                let fits = classes * classes.saturating_sub(1) == 2 * scores
                    && outputs.iter().all(|&output| output < classes)
                    && sigmoids.len() == if *rule == PairRule::Votes { 0 } else { scores };
                fits.then_some(if classes == 2 { 1 } else { classes })
            }
            Self::Cumulative { cuts, .. } => {
                (scores == 1 && cuts.len() > 1).then_some(cuts.len() + 1)
            }
        }
    }

    /// Replaces the `scores` of some `rows` by the outputs.
    #[inline(always)]
    pub fn apply(&self, scores: &mut Vec<f64>, rows: usize) {
        match self {
            Self::Layer { weights } => {
                let units = (weights[0].len() - 1) * rows;
                scores.resize(units + weights.len() * rows, 0.0);
                let (hidden, outputs) = scores.split_at_mut(units);
                for score in hidden.iter_mut() {
                    *score = clipped_logistic(*score);
                }
                for (output, weights) in outputs.chunks_mut(rows).zip(weights) {
                    output.iter_mut().for_each(|sum| *sum += weights[0]);
                    for (unit, &weight) in hidden.chunks(rows).zip(&weights[1..]) {
                        add_scaled(output, weight, unit);
                    }
                }
                scores.drain(..units);
            }
            Self::Pairs { outputs, rule, sigmoids } => {
                if *rule == PairRule::Votes {
                    scores.iter_mut().for_each(|score| *score = f64::from(*score > 0.0));
                }
                for (scores, [slope, intercept]) in scores.chunks_mut(rows).zip(sigmoids) {
                    for score in scores {
                        let against = slope * *score + intercept;
                        *score = match rule {
                            // It finds the second's chance first, and log loss shows that rounding.
                            PairRule::Kernlab => 1.0 - 1.0 / (1.0 + exp(-against)),
                            _ => (1.0 / (1.0 + exp(against))).clamp(1e-7, 1.0 - 1e-7),
                        };
                    }
                }
                match outputs[..] {
                    [0, 1] => scores.iter_mut().for_each(|first| *first = 1.0 - *first),
                    [1, 0] => {}
                    _ => *scores = couple(scores, rows, outputs, *rule),
                }
            }
            Self::Cumulative { cuts, link, is_upper } => {
                (1..cuts.len()).for_each(|_| scores.extend_from_within(..rows));
                for (side, cut) in scores.chunks_mut(rows).zip(cuts) {
                    side.iter_mut().for_each(|score| *score += cut);
                }
                link.apply(scores, rows);
                // A class's share is the step from the side before it to its own.
                let (sign, first, last) =
                    if *is_upper { (-1.0, 1.0, 0.0) } else { (1.0, 0.0, 1.0) };
                scores.resize((cuts.len() + 1) * rows, last);
                for class in (0..cuts.len()).rev() {
                    let (before, own) = scores[class * rows..].split_at_mut(rows);
                    for (own, before) in own.iter_mut().zip(&*before) {
                        *own = sign * *own - sign * before;
                    }
                }
                scores[..rows].iter_mut().for_each(|own| *own = sign * *own - sign * first);
            }
        }
    }
}

fn class_pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

/// `wins` holds, by pair and row, the chance that the pair's first class beats its second.
fn couple(wins: &[f64], rows: usize, outputs: &[usize], rule: PairRule) -> Vec<f64> {
    let classes = outputs.len();
    let pairs: Vec<_> = class_pairs(classes).collect();
    // kernlab fills its upper triangle column by column, and so with four classes or more puts
    // chances at other pairs' places.
    let mut upper = pairs.clone();
    if rule == PairRule::Kernlab {
        upper.sort_by_key(|&(first, second)| (second, first));
    }
    let mut coupled = vec![0.0; classes * rows];
    let (mut form, mut shares) = (DMatrix::zeros(classes, classes), DVector::zeros(classes));
    let mut gradient = DVector::zeros(classes);
    for row in 0..rows {
        form.fill(0.0);
        shares.fill(0.0);
        for (pair, (&(first, second), &(above, column))) in pairs.iter().zip(&upper).enumerate() {
            let (win, loss) = (wins[pair * rows + row], 1.0 - wins[pair * rows + row]);
            shares[first] += win;
            shares[second] += loss;
            form[(first, first)] += loss * loss;
            form[(column, column)] += win * win;
            (form[(second, first)], form[(above, column)]) = (-win * loss, -win * loss);
        }
        match rule {
            PairRule::Votes => {
                let winner = top_class(classes, |class| shares[class]);
                shares.fill(0.0);
                shares[winner] = 1.0;
            }
            PairRule::Libsvm => descend(&form, &mut shares, &mut gradient),
            PairRule::Kernlab => solve(&form, &mut shares),
        }
        outputs
            .iter()
            .zip(&shares)
            .for_each(|(output, share)| coupled[output * rows + row] = *share);
    }
    coupled
}

/// Lowers `p' Q p` over the simplex one class at a time, until the gradient is nearly level.
fn descend(form: &DMatrix<f64>, shares: &mut DVector<f64>, gradient: &mut DVector<f64>) {
    let (classes, form) = (shares.len(), form.as_slice());
    let (shares, gradient) = (shares.as_mut_slice(), gradient.as_mut_slice());
    let inner =
        |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(a, b)| a * b).sum::<f64>();
    shares.fill(1.0 / classes as f64);
    gradient.iter_mut().zip(form.chunks(classes)).for_each(|(sum, row)| *sum = inner(row, shares));
    for _ in 0..classes.max(100) {
        let level = inner(shares, gradient);
        if gradient.iter().all(|slope| (slope - level).abs() < 0.005 / classes as f64) {
            return;
        }
        for (class, row) in form.chunks(classes).enumerate() {
            let step = (inner(shares, gradient) - gradient[class]) / row[class];
            shares[class] += step;
            add_scaled(gradient, step, row);
            let scale = 1.0 / (1.0 + step);
            shares.iter_mut().chain(gradient.iter_mut()).for_each(|value| *value *= scale);
        }
    }
}

/// The shares that sum to 1 and make the gradient level. Adding a constant to the form keeps that
/// solution, and makes the form regular.
fn solve(form: &DMatrix<f64>, shares: &mut DVector<f64>) {
    shares.fill(1.0);
    let is_solved = form.add_scalar(1.0).lu().solve_mut(shares);
    *shares /= if is_solved { shares.sum() } else { f64::NAN };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tails_give_the_same_ordered_classes() {
        // The odds of the first class are 1 and 1/3, and of the first two 3 and 1.
        let step = 3.0_f64.ln();
        for (sign, is_upper) in [(1.0, false), (-1.0, true)] {
            let cuts = vec![0.0, sign * step];
            let head = Head::Cumulative { cuts, link: Link::Logistic(1.0), is_upper };
            assert_eq!((head.outputs(1), head.outputs(2)), (Some(3), None));
            let mut scores = vec![0.0, -sign * step];
            head.apply(&mut scores, 2);
            let expected = [0.5, 0.25, 0.25, 0.25, 0.25, 0.5];
            assert_eq!(scores.len(), expected.len());
            assert!(scores.iter().zip(expected).all(|(share, own)| (share - own).abs() < 1e-15));
        }
    }
}
