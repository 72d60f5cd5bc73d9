//! Losses, and how their per-row values make up the reported number.
//!
//! Every loss is turned into per-row values whose weighted mean rises as the model
//! gets worse. A score such as accuracy differs only in how that mean is reported.

mod average;
mod concordance;
mod confusion;
mod correlation;
mod curve;
mod rowwise;
mod sort;
mod survival_brier;
mod ties;

pub use average::Average;
pub use concordance::Survival;
pub use confusion::{Agreement, Confusion, Rate};
pub use curve::Area;
pub use rowwise::{RowLoss, top_class};
pub use survival_brier::SurvivalBrier;
pub use ties::Ties;

use crate::math::{dot, mean, sum};
use crate::simd::vectorized;
use average::Classes;
use concordance::Timeline;
use curve::Curves;
use rowwise::CLIPPED;
use std::ops::Range;

/// How the mean of the per-row values becomes the reported loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Summary {
    Mean,
    Root,
    /// One minus the mean: accuracy from errors.
    Complement,
    /// The complement, with every class given equal weight.
    Balanced,
    /// One minus the mean over the outcome's variance: R squared.
    Explained,
    /// The values are a score with its sign reversed.
    Negated,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure<'a> {
    Row(RowLoss),
    /// The area under the ROC curve; for several classes, Hand and Till's mean over their pairs.
    Auc,
    /// The area under the curve of each class against the rest.
    Curve(Area, Average),
    Confusion(Confusion),
    /// The squared correlation of outcome and prediction.
    Correlation,
    /// Harrell's C or, with weighted events, Uno's. The truth is the time.
    Concordance(Survival<'a>),
    /// The truth is the time.
    SurvivalBrier(SurvivalBrier<'a>),
    /// Computed by the host: a value for each row, or one for all of them.
    Foreign {
        per_row: bool,
    },
}

impl Measure<'_> {
    fn streams(self) -> bool {
        matches!(self, Self::Row(_) | Self::SurvivalBrier(_))
    }
}

#[derive(Clone)]
pub struct Loss<'a> {
    pub measure: Measure<'a>,
    pub summary: Summary,
    /// The outcome. Classes are numbered from zero, in the order of the outputs.
    pub truth: &'a [f64],
    /// The prediction outputs that this loss reads.
    pub outputs: Range<usize>,
    /// For a loss that ranks the predictions.
    pub ties: Ties,
}

/// What a score of the whole sample needs of the outcome, worked out once.
enum Prepared {
    Nothing,
    Classes(Classes),
    Timeline(Timeline),
}

/// A loss with its case weights.
pub struct Scorer<'a> {
    pub loss: Loss<'a>,
    /// Scaled to a mean of 1.
    weights: Vec<f64>,
    /// Whether the per-row values still have to be multiplied by the weights.
    weighted: bool,
    /// The outcome's squared deviations from its mean, for R squared.
    deviations: Vec<f64>,
    prepared: Prepared,
}

impl<'a> Scorer<'a> {
    pub fn new(loss: Loss<'a>, rows: usize, given: Option<&[f64]>) -> Self {
        let mut weights = given.map_or_else(|| vec![1.0; rows], <[f64]>::to_vec);
        let balanced = loss.summary == Summary::Balanced || loss.measure == Measure::Auc;
        if balanced {
            let totals = class_totals(loss.truth, |row| weights[row]);
            for (weight, &class) in
                weights.iter_mut().zip(loss.truth).filter(|(weight, _)| **weight > 0.0)
            {
                *weight /= totals[class as usize];
            }
        }
        let scale = mean(&weights);
        weights.iter_mut().for_each(|weight| *weight /= scale);
        let linear = loss.measure.streams() || loss.measure == Measure::Foreign { per_row: true };
        let weighted = linear && (balanced || given.is_some());
        let prepared = match loss.measure {
            Measure::Auc | Measure::Curve(..) => {
                Prepared::Classes(Classes::new(loss.truth, &weights, loss.outputs.len().max(2)))
            }
            Measure::Confusion(Confusion { classes, .. }) => {
                Prepared::Classes(Classes::new(loss.truth, &weights, classes))
            }
            Measure::Concordance(survival) => {
                Prepared::Timeline(Timeline::new(loss.truth, survival, &weights))
            }
            Measure::Row(_)
            | Measure::SurvivalBrier(_)
            | Measure::Correlation
            | Measure::Foreign { .. } => Prepared::Nothing,
        };
        let mut scorer = Self { loss, weights, weighted, deviations: Vec::new(), prepared };
        if scorer.loss.summary == Summary::Explained {
            let centre = scorer.mean(scorer.loss.truth);
            scorer.deviations = scorer.loss.truth.iter().map(|y| (y - centre).powi(2)).collect();
        }
        scorer
    }

    /// Whether rows can be scored before the other rows' predictions are known.
    pub fn streams(&self) -> bool {
        self.loss.measure.streams()
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self.loss.measure, Measure::Foreign { .. })
    }

    /// The weights to apply to the per-row values, unless they are all 1.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weighted.then_some(&self.weights)
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    pub fn deviations(&self) -> &[f64] {
        &self.deviations
    }

    /// Writes the values of `rows`, which must be all rows unless the loss streams.
    ///
    /// A score of the whole sample has no value for a single row. It writes minus the score and
    /// each row's influence on it, which has the right mean and the right variance.
    #[inline(always)]
    pub fn score(&self, rows: Range<usize>, predictions: &[f64], values: &mut [f64]) {
        let outputs = &self.loss.outputs;
        let predictions = &predictions[outputs.start * rows.len()..outputs.end * rows.len()];
        match self.loss.measure {
            Measure::Row(loss) => loss.score(&self.loss.truth[rows], predictions, values),
            Measure::SurvivalBrier(brier) => {
                let times = &self.loss.truth[rows.clone()];
                brier.score(times, &brier.event_weights[rows], predictions, values)
            }
            _ => self.score_sample(predictions, values),
        }
    }

    #[inline(never)]
    fn score_sample(&self, predictions: &[f64], values: &mut [f64]) {
        vectorized(
            #[inline(always)]
            || {
                let (score, rows) = (self.differentiate(predictions, values), values.len() as f64);
                for (value, weight) in values.iter_mut().zip(&self.weights) {
                    *value = -(score + rows * weight * *value);
                }
            },
        )
    }

    /// Gives a score of the whole sample, and writes its `slopes` in each row's weight.
    #[inline(always)]
    fn differentiate(&self, predictions: &[f64], slopes: &mut [f64]) -> f64 {
        let (Loss { measure, truth, ties, .. }, weights) = (&self.loss, &self.weights);
        match (*measure, &self.prepared) {
            (Measure::Auc, Prepared::Classes(classes)) => {
                Curves { classes, weights, ties: *ties, predictions }.pairwise_auc(slopes)
            }
            (Measure::Curve(area, average), Prepared::Classes(classes)) => {
                Curves { classes, weights, ties: *ties, predictions }.area(area, average, slopes)
            }
            (Measure::Confusion(confusion), Prepared::Classes(classes)) => {
                confusion.score(classes, weights, predictions, slopes)
            }
            (Measure::Concordance(_), Prepared::Timeline(timeline)) => {
                timeline.concordance(&ties.ranked(predictions), weights, slopes)
            }
            (Measure::Correlation, _) => correlation::squared(truth, weights, predictions, slopes),
            _ => unreachable!("{measure:?} is computed by row, or by the host"),
        }
    }

    /// The same for scattered `rows` of a loss that streams.
    pub fn score_some(
        &self,
        rows: impl Iterator<Item = usize>,
        predictions: &[f64],
        values: &mut [f64],
    ) {
        let (Loss { measure, truth, outputs, .. }, count) = (&self.loss, values.len());
        let predictions = &predictions[outputs.start * count..outputs.end * count];
        match *measure {
            Measure::Row(loss) => {
                loss.score(&rows.map(|row| truth[row]).collect::<Vec<_>>(), predictions, values)
            }
            Measure::SurvivalBrier(brier) => {
                let (times, event_weights): (Vec<_>, Vec<_>) =
                    rows.map(|row| (truth[row], brier.event_weights[row])).unzip();
                brier.score(&times, &event_weights, predictions, values)
            }
            _ => unreachable!("the loss streams"),
        }
    }

    /// The weighted sum of those `values` of `rows` that come from a clipped probability, each
    /// times the `share` of its row's pairs that it stands for.
    #[inline(always)]
    pub fn clipped(
        &self,
        rows: impl Iterator<Item = usize>,
        values: &[f64],
        share: impl Fn(usize) -> f64,
    ) -> f64 {
        if self.loss.measure != Measure::Row(RowLoss::Log)
            || !values.iter().fold(false, |any, &value| any | (value > CLIPPED))
        {
            return 0.0;
        }
        let clipped = rows.zip(values).filter(|(_, value)| **value > CLIPPED);
        clipped.map(|(row, value)| self.weight(row) * share(row) * value).sum()
    }

    /// Puts the host's answer in the form that [`Self::score`] writes.
    pub fn adopt(&self, answer: &[f64], values: &mut [f64]) {
        let sign = if self.loss.summary == Summary::Negated { -1.0 } else { 1.0 };
        for (value, answer) in values.iter_mut().zip(answer.iter().cycle()) {
            *value = sign * answer;
        }
    }

    pub fn mean(&self, values: &[f64]) -> f64 {
        let total = self.weights().map_or_else(|| sum(values), |weights| dot(values, weights));
        total / values.len() as f64
    }

    /// The loss or score that users know, from the mean of the per-row values.
    pub fn report(&self, mean: f64) -> f64 {
        match self.loss.summary {
            Summary::Mean => mean,
            Summary::Root => mean.sqrt(),
            Summary::Complement | Summary::Balanced => 1.0 - mean,
            Summary::Explained => 1.0 - mean / self.mean(&self.deviations),
            Summary::Negated => -mean,
        }
    }
}

/// Sums a per-row quantity within each class.
pub fn class_totals(classes: &[f64], value: impl Fn(usize) -> f64) -> Vec<f64> {
    let count = classes.iter().fold(0.0, |most: f64, &class| most.max(class)) as usize + 1;
    let mut totals = vec![0.0; count];
    for (row, &class) in classes.iter().enumerate() {
        totals[class as usize] += value(row);
    }
    totals
}
