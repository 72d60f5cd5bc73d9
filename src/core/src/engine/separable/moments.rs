//! Exact importance under squared error, without visiting the pairs.

use super::expansion::{Expansion, Weight};
use crate::math::dot;
use crate::pairs::Strata;
use crate::tally::{Baseline, Sums};

/// With `v` centred in its stratum and `e = residual + u . v`, the pair (i, d) has the squared
/// error `(e_i - u_i . v_d)^2`. Its means over rows and over donors follow from second moments.
/// `own` is the basis on the untouched rows.
pub fn squared_error_sums(
    expansion: &Expansion,
    own: &[f64],
    scores: &[f64],
    baseline: &Baseline,
    strata: &Strata,
) -> Sums {
    let (scorer, rows) = (&baseline.scorer, strata.rows());
    let score = scorer.loss.outputs.start;
    let products: Vec<(&[f64], &Weight)> = own
        .chunks(rows)
        .zip(&expansion.weights)
        .filter_map(|(v, weights)| Some((v, &weights.iter().find(|(own, _)| *own == score)?.1)))
        .collect();
    let mut sums = Sums::new(baseline, None, true);
    for members in strata.members() {
        let size = members.len() as f64;
        let gather = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            members.iter().map(|&row| value(row as usize)).collect()
        };
        let centred = |v: &[f64]| {
            // Measuring from the first row keeps a constant at exactly zero.
            let shifted = gather(&|row| v[row] - v[members[0] as usize]);
            let centre = shifted.iter().sum::<f64>() / size;
            shifted.iter().map(|value| value - centre).collect()
        };
        let v: Vec<Vec<f64>> = products.iter().map(|(v, _)| centred(v)).collect();
        let u: Vec<Vec<f64>> = products.iter().map(|(_, u)| gather(&|row| u.at(row))).collect();
        let weights = gather(&|row| scorer.weight(row));
        let residuals = gather(&|row| scorer.loss.truth[row] - scores[score * rows + row]);

        let mut lost = vec![0.0; members.len()];
        u.iter().zip(&v).for_each(|(u, v)| add_product(&mut lost, 1.0, u, v));
        let errors: Vec<f64> = lost.iter().zip(&residuals).map(|(lost, r)| lost + r).collect();
        let mut suffered: Vec<f64> =
            lost.iter().zip(&residuals).map(|(lost, r)| lost * (lost + 2.0 * r)).collect();
        let mut caused = vec![dot(&weights, &suffered) / size; members.len()];
        for k in 0..products.len() {
            let weighted: Vec<f64> = weights.iter().zip(&u[k]).map(|(w, u)| w * u).collect();
            crate::math::add_scaled(&mut caused, -2.0 * dot(&weighted, &errors) / size, &v[k]);
            for l in 0..=k {
                let share = if l == k { 1.0 } else { 2.0 } / size;
                add_product(&mut suffered, share * dot(&v[k], &v[l]), &u[k], &u[l]);
                add_product(&mut caused, share * dot(&weighted, &u[l]), &v[k], &v[l]);
            }
        }
        for (at, &row) in members.iter().enumerate() {
            sums.by_row[row as usize] = weights[at] * suffered[at];
            sums.by_donor[row as usize] = caused[at];
        }
    }
    sums
}

fn add_product(sums: &mut [f64], scale: f64, left: &[f64], right: &[f64]) {
    for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
        *sum += scale * left * right;
    }
}
