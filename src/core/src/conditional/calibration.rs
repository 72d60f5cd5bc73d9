//! Turns least-squares fits of a column's categories into probabilities.
//!
//! The odds of a category are `exp(a f + b ln f + c ln s)` for fit `f` and overall share `s`.
//! With `b` alone that is the fit itself, which is right when other categories decide. `a` and
//! `c` give the logistic curve that is right when numbers do.

use nalgebra::{DMatrix, Matrix3, Vector3};

pub type Calibration = [f64; 3];

pub const AS_FITTED: Calibration = [0.0, 1.0, 0.0];
const STEPS: usize = 25;
/// Pulls towards [`AS_FITTED`], so that separable categories keep finite odds.
const PRIOR_PRECISION: f64 = 0.1;

fn evidence(fit: f64, share: f64) -> Vector3<f64> {
    Vector3::new(fit, fit.max(share / 100.0).ln(), share.ln())
}

/// Replaces one row's `fits` by probabilities.
pub fn apply(calibration: Calibration, shares: &[f64], fits: &mut [f64]) {
    for (fit, &share) in fits.iter_mut().zip(shares) {
        *fit = evidence(*fit, share).dot(&Vector3::from(calibration));
    }
    let largest = fits.iter().copied().fold(f64::MIN, f64::max);
    fits.iter_mut().for_each(|fit| *fit = (*fit - largest).exp());
    let total: f64 = fits.iter().sum();
    fits.iter_mut().for_each(|fit| *fit /= total);
}

/// Newton's method on `fits`, which has a column for each row. `codes` count from 1.
pub fn fit(fits: &DMatrix<f64>, shares: &[f64], codes: &[f64]) -> Calibration {
    let mut estimate = Vector3::from(AS_FITTED);
    for _ in 0..STEPS {
        let mut gradient = (Vector3::from(AS_FITTED) - estimate) * PRIOR_PRECISION;
        let mut information = Matrix3::identity() * PRIOR_PRECISION;
        for (fits, &code) in
            fits.as_slice().chunks(shares.len()).zip(codes).filter(|(_, code)| !code.is_nan())
        {
            let mut probabilities = fits.to_vec();
            apply(estimate.into(), shares, &mut probabilities);
            let of = |category: usize| evidence(fits[category], shares[category]);
            let mut mean = Vector3::zeros();
            for (category, &probability) in probabilities.iter().enumerate() {
                let evidence = of(category);
                mean += evidence * probability;
                information += evidence * evidence.transpose() * probability;
            }
            information -= mean * mean.transpose();
            gradient += of(code as usize - 1) - mean;
        }
        let Some(step) = information.cholesky().map(|factor| factor.solve(&gradient)) else {
            break;
        };
        // Long steps overshoot where the likelihood is nearly flat.
        estimate += step / (step.amax() / 2.0).max(1.0);
        if step.amax() < 1e-3 {
            break;
        }
    }
    estimate.into()
}
