//! The error and shape of a mean against plain loops.

mod common;

use common::{assert_close, config, mean};
use pfi_core::spread::{Clusters, Spread};
use proptest::collection::vec;
use proptest::prelude::*;

/// Skewed values with mean zero, and a cluster for each.
fn sample() -> impl Strategy<Value = (Vec<f64>, Vec<u32>)> {
    (8..60usize).prop_flat_map(|rows| (vec(-2.0..2.0f64, rows), vec(0..8u32, rows))).prop_map(
        |(logs, draws)| {
            let centre = mean(logs.iter().map(|log| log.exp()));
            let codes = (0..).zip(draws).map(|(row, draw)| if row < 8 { row } else { draw });
            (logs.iter().map(|log| log.exp() - centre).collect(), codes.collect())
        },
    )
}

/// Checks `spread` against the `units`' shares of a mean, which add up to zero.
#[track_caller]
fn assert_spread(spread: Spread, units: &[f64]) {
    let count = units.len() as f64;
    let moment = |power| mean(units.iter().map(|unit| unit.powi(power)));
    let std_error = (count * moment(2) * count / (count - 1.0)).sqrt();
    assert_close(
        &[spread.std_error, spread.skewness, spread.kurtosis],
        &[std_error, moment(3) / moment(2).powf(1.5), moment(4) / moment(2).powi(2)],
    );
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn without_clusters_each_row_is_a_unit((values, _) in sample()) {
        let rows = values.len();
        let units: Vec<f64> = values.iter().map(|value| value / rows as f64).collect();
        for codes in [None, Some((0..rows as u32).rev().collect())] {
            assert_spread(Spread::of(&values, &Clusters::new(codes, rows)), &units);
        }
    }

    #[test]
    fn the_rows_of_a_cluster_add_up_to_one_unit((values, codes) in sample()) {
        let (rows, mut units) = (values.len(), [0.0; 8]);
        for (value, &code) in values.iter().zip(&codes) {
            units[code as usize] += value / rows as f64;
        }
        assert_spread(Spread::of(&values, &Clusters::new(Some(codes), rows)), &units);
    }
}

#[test]
fn equal_units_have_no_error_and_a_gaussian_shape() {
    let still = Spread { std_error: 0.0, skewness: 0.0, kurtosis: 3.0 };
    assert_eq!(Spread::of(&[0.0; 4], &Clusters::Rows(4)), still);
    let pairs = Clusters::new(Some(vec![0, 0, 1, 1]), 4);
    assert_eq!(Spread::of(&[1.0, -1.0, 2.0, -2.0], &pairs), still);
}

#[test]
fn one_cluster_has_no_known_error() {
    assert!(Spread::of(&[1.0, -1.0], &Clusters::new(Some(vec![0, 0]), 2)).std_error.is_nan());
}
