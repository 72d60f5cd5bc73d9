//! Scores that are a function of the weighted confusion matrix.
//!
//! All of them read only its diagonal and its margins, so many classes cost little. A row's slope
//! is that of its cell.

use super::average::{Average, Classes};
use super::rowwise::{favours_second, top_class};
use crate::math::{array, sum_rows};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Confusion {
    pub agreement: Agreement,
    pub classes: usize,
    /// Whether classes are predicted, not probabilities. The label `classes` is any unknown one.
    pub of_labels: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreement {
    Averaged(Rate, Average),
    /// The rate of the classes' counts added up: the micro average.
    Pooled(Rate),
    /// Cohen's kappa.
    Kappa,
    /// Matthews' correlation.
    Matthews,
}

/// A score of one class against the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rate {
    Recall,
    Specificity,
    Precision,
    NegativePredictiveValue,
    /// The share of rows that are predicted to be in the class.
    Detection,
    /// The mean of recall and specificity.
    Balanced,
    /// Their sum less one.
    Youden,
    /// 0 for a class that is never predicted, as in scikit-learn.
    F1,
    /// Not defined for such a class, as in yardstick.
    FMeasure {
        beta: f64,
    },
}

/// For one class, the weight of the rows that are rightly predicted to be in it, predicted to be in
/// it, in it, predicted not to be, and not in it. The last two make an empty margin exactly zero.
type Counts = [f64; 5];
const HITS: Counts = [1.0, 0.0, 0.0, 0.0, 0.0];
const PREDICTED: Counts = [0.0, 1.0, 0.0, 0.0, 0.0];
const ACTUAL: Counts = [0.0, 0.0, 1.0, 0.0, 0.0];
const NOT_PREDICTED: Counts = [0.0, 0.0, 0.0, 1.0, 0.0];
const NOT_ACTUAL: Counts = [0.0, 0.0, 0.0, 0.0, 1.0];
const REJECTIONS: Counts = [1.0, -1.0, 0.0, 0.0, 1.0];
const ALL: Counts = [0.0, 0.0, 1.0, 0.0, 1.0];

impl Rate {
    /// The rate and its slope in each count, if it is defined.
    fn of(self, counts: Counts) -> Option<(f64, Counts)> {
        let amount = |part: Counts| part.iter().zip(counts).map(|(a, b)| a * b).sum::<f64>();
        let ratio = |part: Counts, whole: Counts| {
            let (rate, size) = (amount(part) / amount(whole), amount(whole));
            (size > 0.0).then(|| (rate, array(|at| (part[at] - rate * whole[at]) / size)))
        };
        let f_score = |beta: f64| {
            let whole = [0.0, 1.0, beta * beta, 0.0, 0.0];
            ratio(HITS.map(|hit| hit * (1.0 + beta * beta)), whole).filter(|_| amount(ACTUAL) > 0.0)
        };
        let both = |scale: f64, shift: f64| {
            let (recall, specificity) = (Self::Recall.of(counts)?, Self::Specificity.of(counts)?);
            let slopes = array(|at| scale * (recall.1[at] + specificity.1[at]));
            Some((scale * (recall.0 + specificity.0) + shift, slopes))
        };
        match self {
            Self::Recall => ratio(HITS, ACTUAL),
            Self::Specificity => ratio(REJECTIONS, NOT_ACTUAL),
            Self::Precision => ratio(HITS, PREDICTED),
            Self::NegativePredictiveValue => ratio(REJECTIONS, NOT_PREDICTED),
            Self::Detection => ratio(PREDICTED, ALL),
            Self::Balanced => both(0.5, 0.0),
            Self::Youden => both(1.0, -1.0),
            Self::F1 => f_score(1.0),
            Self::FMeasure { beta } => f_score(beta).filter(|_| amount(PREDICTED) > 0.0),
        }
    }
}

/// The diagonal and the margins, or a score's slopes in them. After the classes comes one for
/// unknown labels.
struct Margins {
    hits: Vec<f64>,
    predicted: Vec<f64>,
    actual: Vec<f64>,
}

impl Margins {
    fn zeros(size: usize) -> Self {
        Self { hits: vec![0.0; size], predicted: vec![0.0; size], actual: vec![0.0; size] }
    }

    fn counts(&self) -> Vec<Counts> {
        let Self { hits, predicted, actual } = self;
        let (all_predicted, all): (f64, f64) = (predicted.iter().sum(), actual.iter().sum());
        (0..hits.len() - 1)
            .map(|k| {
                [hits[k], predicted[k], actual[k], all_predicted - predicted[k], all - actual[k]]
            })
            .collect()
    }

    /// Adds a `share` of the `slopes` in one class's counts.
    fn add(&mut self, class: usize, share: f64, slopes: Counts) {
        let [hits, predicted, actual, not_predicted, not_actual] = slopes;
        self.hits[class] += share * hits;
        self.predicted[class] += share * (predicted - not_predicted);
        self.actual[class] += share * (actual - not_actual);
    }
}

impl Agreement {
    /// The score, if it is defined, and its slopes but for a part that all cells share.
    fn of(self, table: &Margins) -> Option<(f64, Margins)> {
        let (counts, mut slopes) = (table.counts(), Margins::zeros(table.hits.len()));
        let score = match self {
            Self::Averaged(rate, average) => {
                let rates: Vec<_> = counts.iter().map(|&counts| rate.of(counts)).collect();
                let totals = &table.actual[..counts.len()];
                let shares = average.shares(totals, |class| rates[class].is_some())?;
                let (scores, own): (Vec<_>, Vec<_>) =
                    rates.into_iter().map(Option::unwrap_or_default).unzip();
                let (score, by_total) = average.combine(totals, &shares, &scores);
                for class in 0..counts.len() {
                    slopes.add(class, shares[class], own[class]);
                    slopes.actual[class] += by_total[class];
                }
                score
            }
            Self::Pooled(rate) => {
                let (score, own) = rate.of(array(|at| counts.iter().map(|own| own[at]).sum()))?;
                (0..counts.len()).for_each(|class| slopes.add(class, 1.0, own));
                score
            }
            Self::Kappa | Self::Matthews => self.beyond_chance(table, &mut slopes)?,
        };
        Some((score, slopes))
    }

    /// The agreement beyond chance, over a measure of the room for it.
    fn beyond_chance(self, table: &Margins, slopes: &mut Margins) -> Option<f64> {
        let shares = |margin: &[f64]| -> Vec<f64> {
            let total: f64 = margin.iter().sum();
            margin.iter().map(|weight| weight / total).collect()
        };
        let total: f64 = table.actual.iter().sum();
        let (predicted, actual) = (shares(&table.predicted), shares(&table.actual));
        let mismatch =
            |a: &[f64], b: &[f64]| 1.0 - a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let by_chance = mismatch(&predicted, &actual);
        let spreads = (mismatch(&predicted, &predicted), mismatch(&actual, &actual));
        let room = if self == Self::Kappa { by_chance } else { (spreads.0 * spreads.1).sqrt() };
        let score = (table.hits.iter().sum::<f64>() / total - 1.0 + by_chance) / room;
        for (class, (predicted, actual)) in predicted.into_iter().zip(actual).enumerate() {
            // How fast the room shrinks with each of the two shares.
            let shrinks = match self {
                Self::Kappa => (actual, predicted),
                _ => (room * predicted / spreads.0, room * actual / spreads.1),
            };
            slopes.hits[class] = 1.0 / (room * total);
            slopes.predicted[class] = (score * shrinks.0 - actual) / (room * total);
            slopes.actual[class] = (score * shrinks.1 - predicted) / (room * total);
        }
        (room > 0.0).then_some(score)
    }

    /// What stands in for a score that is not defined: 0 if the predictions are to blame, which a
    /// permutation can cause, and NaN if guessing among all classes would not define it either.
    fn when_undefined(self, actual: Vec<f64>) -> f64 {
        let classes = actual.len() - 1;
        let mut predicted = vec![actual.iter().sum::<f64>() / classes as f64; classes];
        predicted.push(0.0);
        let hits = actual.iter().map(|weight| weight / classes as f64).collect();
        self.of(&Margins { hits, predicted, actual }).map_or(f64::NAN, |_| 0.0)
    }
}

impl Confusion {
    /// Gives the score, and writes its slope in each row's weight.
    #[inline(always)]
    pub(super) fn score(
        self,
        truth: &Classes,
        weights: &[f64],
        predictions: &[f64],
        slopes: &mut [f64],
    ) -> f64 {
        let labels = self.labels(predictions, weights.len());
        let mut table = Margins::zeros(truth.totals.len() + 1);
        table.actual[..truth.totals.len()].copy_from_slice(&truth.totals);
        // A class's misses and its hits lie side by side, which saves a branch.
        let mut by_label = vec![[0.0; 2]; table.hits.len()];
        for ((&label, &class), weight) in labels.iter().zip(&truth.of_row).zip(weights) {
            by_label[label as usize][usize::from(label == class)] += weight;
        }
        (table.hits, table.predicted) =
            by_label.iter().map(|[miss, hit]| (*hit, miss + hit)).unzip();
        let Some((score, by)) = self.agreement.of(&table) else {
            slopes.fill(0.0);
            return self.agreement.when_undefined(table.actual);
        };
        for ((cells, predicted), hit) in by_label.iter_mut().zip(&by.predicted).zip(&by.hits) {
            *cells = [*predicted, predicted + hit];
        }
        for ((slope, &label), &class) in slopes.iter_mut().zip(&labels).zip(&truth.of_row) {
            *slope =
                by_label[label as usize][usize::from(label == class)] + by.actual[class as usize];
        }
        // No score changes when all weights grow alike, which settles the part that cells share.
        let shared =
            sum_rows([weights, slopes], |[weight, slope]| weight * slope) / weights.len() as f64;
        slopes.iter_mut().for_each(|slope| *slope -= shared);
        score
    }

    #[inline(always)]
    fn labels(self, predictions: &[f64], rows: usize) -> Vec<u32> {
        let outputs = predictions.len() / rows;
        if self.of_labels {
            predictions.iter().map(|&label| label as u32).collect()
        } else if outputs == 1 {
            predictions.iter().map(|&second| u32::from(favours_second(second))).collect()
        } else {
            (0..rows)
                .map(|row| top_class(outputs, |k| predictions[k * rows + row]) as u32)
                .collect()
        }
    }
}
