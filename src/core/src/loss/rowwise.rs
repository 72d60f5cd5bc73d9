//! Losses that depend on one row at a time.

use crate::math::{exp, ln};

/// Probabilities closer than this tie, so that a model's rounding cannot pick the class.
const TIE: f64 = 1e-12;

/// A log loss above this comes from a probability that was clipped at machine epsilon.
pub const CLIPPED: f64 = 36.0;

/// With two classes, a single output is about the second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RowLoss {
    Squared,
    Absolute,
    Pinball {
        quantile: f64,
    },
    Poisson,
    Gamma,
    /// Made by [`Self::tweedie`].
    Tweedie {
        power: f64,
    },
    Huber {
        delta: f64,
    },
    /// The absolute error, in percent of the outcome.
    Percentage,
    Log,
    Brier,
    /// The squared shortfall of the true class's probability, as in ranger's own importance.
    Shortfall,
    /// A wrong class, where classes are predicted.
    WrongLabel,
    /// A wrong class, where probabilities are predicted.
    WrongTopClass,
    Hinge,
}

impl RowLoss {
    /// The Tweedie deviance, whose general formula has only a limit at some powers.
    pub fn tweedie(power: f64) -> Self {
        match power {
            0.0 => Self::Squared,
            1.0 => Self::Poisson,
            2.0 => Self::Gamma,
            _ => Self::Tweedie { power },
        }
    }

    #[inline(always)]
    pub fn score(self, truth: &[f64], predictions: &[f64], values: &mut [f64]) {
        if predictions.len() > truth.len() {
            return self.score_classes(truth, predictions, values);
        }
        macro_rules! each {
            (|$y:ident, $p:ident| $value:expr) => {
                for ((value, &$y), &$p) in values.iter_mut().zip(truth).zip(predictions) {
                    *value = $value;
                }
            };
        }
        match self {
            Self::Squared | Self::Brier | Self::Shortfall => each!(|y, p| (y - p) * (y - p)),
            Self::Absolute => each!(|y, p| (y - p).abs()),
            Self::Pinball { quantile } => {
                each!(|y, p| (y - p) * if y > p { quantile } else { quantile - 1.0 })
            }
            Self::Poisson => each!(|y, p| {
                let at_zero = if p < 0.0 { f64::NAN } else { 0.0 };
                2.0 * (if y == 0.0 { at_zero } else { y * ln(y / p) } - y + p)
            }),
            Self::Gamma => each!(|y, p| 2.0 * (y / p - ln(y / p) - 1.0)),
            Self::Tweedie { power } => {
                let (first, second) = (1.0 / (1.0 - power), 1.0 / (2.0 - power));
                each!(|y, p| {
                    let is_valid = (power < 0.0) | ((y == 0.0) & (power < 2.0));
                    let not_positive = if is_valid { 0.0 } else { f64::NAN };
                    let own = if y > 0.0 { exp((2.0 - power) * ln(y)) } else { not_positive };
                    let fitted = exp((1.0 - power) * ln(p)) * (p * second - y * first);
                    2.0 * (own * first * second + fitted)
                })
            }
            Self::Huber { delta } => each!(|y, p| {
                let error = (y - p).abs();
                if error <= delta { 0.5 * error * error } else { delta * (error - 0.5 * delta) }
            }),
            Self::Percentage => each!(|y, p| 100.0 * ((y - p) / y).abs()),
            Self::Log => each!(|y, p| surprise(if y == 1.0 { p } else { 1.0 - p })),
            Self::Hinge => each!(|y, p| (1.0 - (2.0 * y - 1.0) * p).max(0.0)),
            Self::WrongLabel => each!(|y, p| f64::from(y != p)),
            Self::WrongTopClass => each!(|y, p| f64::from(favours_second(p) != (y == 1.0))),
        }
    }

    /// Scores predictions that have an output for each class.
    #[inline(always)]
    fn score_classes(self, truth: &[f64], predictions: &[f64], values: &mut [f64]) {
        let rows = truth.len();
        let classes = predictions.len() / rows;
        for (row, (value, &class)) in values.iter_mut().zip(truth).enumerate() {
            let output = |class: usize| predictions[class * rows + row];
            let class = class as usize;
            *value = match self {
                Self::Log => output(class),
                Self::Brier => {
                    (0..classes).map(|k| (output(k) - f64::from(k == class)).powi(2)).sum::<f64>()
                        / 2.0
                }
                Self::Shortfall => (1.0 - output(class)).powi(2),
                Self::WrongTopClass => f64::from(top_class(classes, output) != class),
                Self::Hinge => {
                    let rival =
                        (0..classes).filter(|&k| k != class).map(output).fold(f64::MIN, f64::max);
                    (1.0 + rival - output(class)).max(0.0)
                }
                _ => unreachable!("{self:?} reads one output"),
            };
        }
        if self == Self::Log {
            for value in values {
                *value = surprise(*value);
            }
        }
    }
}

#[inline(always)]
fn surprise(probability: f64) -> f64 {
    -ln(probability.clamp(f64::EPSILON, 1.0 - f64::EPSILON))
}

/// Whether the second of two classes, which has this `probability`, is the top class.
#[inline(always)]
pub fn favours_second(probability: f64) -> bool {
    probability > 0.5 + TIE / 2.0
}

/// The class with the highest output; the first of them in a tie.
#[inline(always)]
pub fn top_class(classes: usize, output: impl Fn(usize) -> f64) -> usize {
    (1..classes)
        .fold(0, |best, class| if output(class) > output(best) + TIE { class } else { best })
}
