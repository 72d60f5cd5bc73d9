//! How the scores of each class against the rest make one score.

/// A class outcome.
pub struct Classes {
    pub of_row: Vec<u32>,
    /// Each class's weight.
    pub totals: Vec<f64>,
}

impl Classes {
    pub fn new(truth: &[f64], weights: &[f64], count: usize) -> Self {
        let mut totals = super::class_totals(truth, |row| weights[row]);
        totals.resize(count.max(totals.len()), 0.0);
        Self { of_row: truth.iter().map(|&class| class as u32).collect(), totals }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Average {
    /// This class alone.
    Event(usize),
    Macro,
    /// In proportion to the classes' weight.
    Weighted,
}

impl Average {
    /// Each class's share of the average. Those whose score is not defined are left out.
    pub fn shares(self, totals: &[f64], is_defined: impl Fn(usize) -> bool) -> Option<Vec<f64>> {
        let part = |class: usize| match self {
            _ if !is_defined(class) => 0.0,
            Self::Event(event) => f64::from(class == event),
            Self::Macro => 1.0,
            Self::Weighted => totals[class],
        };
        let whole: f64 = (0..totals.len()).map(part).sum();
        (whole > 0.0).then(|| (0..totals.len()).map(|class| part(class) / whole).collect())
    }

    /// The average of the classes' `scores`, and its slope in each class's total through the shares.
    pub fn combine(self, totals: &[f64], shares: &[f64], scores: &[f64]) -> (f64, Vec<f64>) {
        let mean = shares.iter().zip(scores).map(|(share, score)| share * score).sum();
        let slope = |class: usize| match self {
            Self::Weighted if shares[class] > 0.0 => {
                shares[class] * (scores[class] - mean) / totals[class]
            }
            _ => 0.0,
        };
        (mean, (0..totals.len()).map(slope).collect())
    }
}
