//! The Brier score of survival probabilities, at one time or averaged over several.
//!
//! A row that was censored before a time counts for nothing there, and the others make up for it
//! by the inverse of their chance of being seen.

/// Each output is the probability of surviving past one horizon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurvivalBrier<'a> {
    /// The time of each output.
    pub horizons: &'a [f64],
    /// Each horizon's share of the score.
    pub shares: &'a [f64],
    /// For each horizon, the censoring weight of the rows that outlive it.
    pub survivor_weights: &'a [f64],
    /// For each row, the censoring weight of its event; 0 if it was censored.
    pub event_weights: &'a [f64],
}

impl SurvivalBrier<'_> {
    /// Scores the rows that have these `times` and `event_weights`.
    #[inline(always)]
    pub fn score(self, times: &[f64], event_weights: &[f64], curves: &[f64], values: &mut [f64]) {
        values.fill(0.0);
        for (output, &horizon) in self.horizons.iter().enumerate() {
            let (share, survivor_weight) = (self.shares[output], self.survivor_weights[output]);
            let survival = &curves[output * times.len()..][..times.len()];
            let rows = times.iter().zip(event_weights).zip(survival);
            for (value, ((&time, &event_weight), &survival)) in values.iter_mut().zip(rows) {
                let is_alive = time > horizon;
                let error = if is_alive { 1.0 - survival } else { survival };
                let weight = if is_alive { survivor_weight } else { event_weight };
                *value += share * weight * error * error;
            }
        }
    }
}
