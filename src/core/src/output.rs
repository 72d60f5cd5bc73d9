//! From a model's raw scores to the predictions that its library returns.

use crate::head::{Head, clipped_logistic};
use crate::loss::top_class;
use crate::math::exp;
use crate::simd::vectorized;
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2};

const EPSILON: f64 = f64::EPSILON;

/// Inverse links. Each rounds and clips as its library does, because log loss
/// magnifies the last bits of a probability near 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Identity,
    Exp,
    /// Survival from a cumulative hazard.
    ExpOfMinus,
    /// Survival from the log of a cumulative hazard.
    ExpOfMinusExp,
    /// Of the score times this factor.
    Logistic(f64),
    SingleLogistic,
    ClippedLogistic,
    Softmax,
    SingleSoftmax,
    Softplus,
    SignedSquare,
    /// 1 for a positive score, or else 0.
    Step,
    GlmLog,
    GlmLogit,
    /// Each class's own logistic regression, over their total.
    NormalizedLogit,
    Probit,
    Cloglog,
    /// These three are not clipped, as ordered classes take their differences.
    PlainProbit,
    PlainCloglog,
    Loglog,
    Cauchit,
    Power(f64),
    /// Each score but the last, over the last, times this factor. It leaves one score fewer.
    Ratio(f64),
}

impl Link {
    #[inline(always)]
    pub(crate) fn apply(self, scores: &mut Vec<f64>, rows: usize) {
        macro_rules! each {
            (|$x:ident| $value:expr) => {
                for score in scores.iter_mut() {
                    let $x = *score;
                    *score = $value;
                }
            };
        }
        match self {
            Self::Identity => {}
            Self::Exp => each!(|x| exp(x)),
            Self::ExpOfMinus => each!(|x| exp(-x)),
            Self::ExpOfMinusExp => each!(|x| exp(-exp(x))),
            Self::Logistic(factor) => each!(|x| 1.0 / (1.0 + exp(-factor * x))),
            Self::SingleLogistic => each!(|x| f64::from(1.0 / (1.0 + exp(-x) as f32))),
            Self::ClippedLogistic => each!(|x| clipped_logistic(x)),
            Self::Softmax => softmax(scores, rows),
            Self::SingleSoftmax => {
                softmax(scores, rows);
                each!(|x| f64::from(x as f32))
            }
            Self::Softplus => each!(|x| x.exp().ln_1p()),
            Self::SignedSquare => each!(|x| x * x.abs()),
            Self::Step => each!(|x| f64::from(x > 0.0)),
            Self::GlmLog => each!(|x| exp(x).clamp(EPSILON, f64::INFINITY)),
            Self::GlmLogit => each!(|x| glm_logistic(x)),
            Self::NormalizedLogit => {
                each!(|x| glm_logistic(x));
                normalize(scores, rows);
            }
            Self::Probit => each!(|x| normal(x).clamp(EPSILON, 1.0 - EPSILON)),
            Self::Cloglog => each!(|x| (-(-x.exp()).exp_m1()).clamp(EPSILON, 1.0 - EPSILON)),
            Self::PlainProbit => each!(|x| if x > 0.0 { 1.0 - normal(-x) } else { normal(x) }),
            Self::PlainCloglog => each!(|x| 1.0 - (-x.exp()).exp()),
            Self::Loglog => each!(|x| (-(-x).exp()).exp()),
            Self::Cauchit => each!(|x| if x.abs() > 1.0 {
                // The tails keep their digits this way.
                f64::from(x > 0.0) - x.recip().atan() * FRAC_1_PI
            } else {
                0.5 + x.atan() * FRAC_1_PI
            }),
            Self::Power(-1.0) => each!(|x| 1.0 / x),
            Self::Power(power) => each!(|x| x.powf(power)),
            Self::Ratio(factor) => divide_by_last(scores, rows, factor),
        }
    }
}

#[inline(always)]
fn divide_by_last(scores: &mut Vec<f64>, rows: usize, factor: f64) {
    let kept = scores.len() - rows;
    let (sums, weights) = scores.split_at_mut(kept);
    for sums in sums.chunks_mut(rows) {
        for (sum, weight) in sums.iter_mut().zip(&*weights) {
            *sum = factor * *sum / weight;
        }
    }
    scores.truncate(kept);
}

#[inline(always)]
fn normal(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

#[inline(always)]
fn glm_logistic(x: f64) -> f64 {
    let odds = if x < -30.0 { EPSILON } else { exp(x) };
    let odds = if x > 30.0 { 1.0 / EPSILON } else { odds };
    odds / (1.0 + odds)
}

#[inline(always)]
fn normalize(shares: &mut [f64], rows: usize) {
    let mut totals = vec![0.0; rows];
    for class in shares.chunks(rows) {
        totals.iter_mut().zip(class).for_each(|(total, share)| *total += share);
    }
    for class in shares.chunks_mut(rows) {
        class.iter_mut().zip(&totals).for_each(|(share, total)| *share /= total);
    }
}

#[inline(always)]
fn softmax(scores: &mut [f64], rows: usize) {
    let mut largest = vec![f64::MIN; rows];
    for class in scores.chunks(rows) {
        for (largest, &score) in largest.iter_mut().zip(class) {
            *largest = if score > *largest { score } else { *largest };
        }
    }
    for class in scores.chunks_mut(rows) {
        for (score, largest) in class.iter_mut().zip(&largest) {
            *score = exp(*score - largest);
        }
    }
    normalize(scores, rows);
}

/// One column of a prediction.
#[derive(Clone, Copy, PartialEq)]
pub enum Pick {
    Score(usize),
    /// One minus the only score: the first of two classes.
    Complement,
}

#[derive(Clone)]
pub struct Output {
    pub head: Option<Head>,
    pub link: Link,
    /// The columns to give; `None` for all the scores in order.
    pub picks: Option<Vec<Pick>>,
    /// If set, gives the class whose column, divided by its cutoff, is largest.
    pub cutoffs: Option<Vec<f64>>,
}

impl Output {
    pub fn new(link: Link) -> Self {
        Self { head: None, link, picks: None, cutoffs: None }
    }

    /// Whether the mean of predictions is the prediction for the mean of their scores.
    pub fn is_linear(&self) -> bool {
        self.head.is_none() && self.link == Link::Identity && self.cutoffs.is_none()
    }

    pub fn is_identity(&self) -> bool {
        self.is_linear() && self.picks.is_none()
    }

    /// Whether it can be applied to this many scores.
    pub fn takes(&self, scores: usize) -> bool {
        let outputs = self.head.as_ref().map_or(Some(scores), |head| head.outputs(scores));
        outputs.is_some_and(|outputs| {
            let is_missing = |pick: &Pick| matches!(*pick, Pick::Score(score) if score >= outputs);
            !self.picks.iter().flatten().any(is_missing)
        })
    }

    /// Turns the `scores` of some `rows` into their predictions, in place.
    pub fn apply(&self, scores: &mut Vec<f64>, rows: usize) {
        vectorized(
            #[inline(always)]
            || {
                if let Some(head) = &self.head {
                    head.apply(scores, rows);
                }
                self.link.apply(scores, rows);
                if let Some(picks) = &self.picks {
                    let raw = scores.len();
                    for pick in picks {
                        let (first, start) = (
                            if let Pick::Score(score) = pick { score * rows } else { 0 },
                            scores.len(),
                        );
                        scores.extend_from_within(first..first + rows);
                        if *pick == Pick::Complement {
                            for score in &mut scores[start..] {
                                *score = 1.0 - *score;
                            }
                        }
                    }
                    scores.drain(..raw);
                }
            },
        );
        if let Some(cutoffs) = &self.cutoffs {
            for row in 0..rows {
                scores[row] =
                    top_class(cutoffs.len(), |class| scores[class * rows + row] / cutoffs[class])
                        as f64;
            }
            scores.truncate(rows);
        }
    }
}
