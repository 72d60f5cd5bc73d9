//! A damaged model is an error or a forest that can be swept; it never panics.
//!
//! `dev/dumps.R` and `dev/dumps-xgboost-1.7.R` write the dumps.

mod common;

use common::{Idle, config, job, mean_loss};
use pfi_core::Result;
use pfi_core::column::Column;
use pfi_core::engine::native::{Group, Inputs, Member};
use pfi_core::engine::trees::Trees;
use pfi_core::forest::Forest;
use pfi_core::forest::import::gbm::{Gbm, GbmTree};
use pfi_core::forest::import::nodes::Nodes;
use pfi_core::forest::import::random_forest::RandomForest;
use pfi_core::forest::import::ranger::{Ranger, RangerTree};
use pfi_core::forest::import::rfsrc::Rfsrc;
use pfi_core::forest::import::rpart::Rpart;
use pfi_core::forest::import::{lightgbm, xgboost};
use pfi_core::loss::RowLoss;
use pfi_core::output::Output;
use pfi_core::pairs::Schedule;
use pfi_core::perturbation::Perturbation;
use pfi_core::pipeline::{Job, importance};
use pfi_core::runtime::Runtime;
use proptest::prelude::*;
use proptest::sample::{Index, select};

const XGBOOST: &[u8] = include_bytes!("dumps/xgboost.ubj");
const OLD_XGBOOST: &[u8] = include_bytes!("dumps/xgboost-1.7.ubj");
const LIGHTGBM: &str = include_str!("dumps/lightgbm.txt");
const COLUMNS: usize = 3;
const NUMBERS: [&str; 10] =
    ["0", "1", "2", "7", "-1", "-3", "2147483647", "99999999999", "1e308", ""];

fn score(forest: Result<Forest>) -> Result<()> {
    let (forest, values) = (forest?, [0.0, 1.0, 2.0, -1.0, f64::NAN, 300.0, 0.5]);
    let group = |column| Group {
        members: vec![Member { column, source: 0 }],
        perturbation: Perturbation::Swap,
        is_supplied: false,
    };
    let inputs = Inputs {
        rows: 7,
        columns: vec![Column::real(&values); COLUMNS],
        groups: (0..COLUMNS).map(group).collect(),
    };
    let job = Job {
        memory: 1 << 20,
        ..job(vec![mean_loss(RowLoss::Absolute, &[0.0; 7])], Schedule::Exact)
    };
    let (runtime, output) = (Runtime::new(1, &Idle)?, Output::new(forest.link));
    let mut engine = runtime
        .parallel(|progress| Trees::new(forest, inputs, output, &[], None, job.memory, progress))?;
    importance(&job, &mut engine, &|_, _| unreachable!(), &runtime).map(drop)
}

/// Replaces some of the numbers in `dump`, and perhaps cuts it short.
fn mutated(dump: &'static str) -> impl Strategy<Value = String> {
    let changes = prop::collection::vec((any::<Index>(), select(&NUMBERS[..])), 1..4);
    (changes, prop::option::weighted(0.1, any::<Index>())).prop_map(move |(changes, end)| {
        let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"-.".contains(byte);
        let mut words: Vec<&[u8]> =
            dump.as_bytes().chunk_by(|a, b| is_numeric(a) == is_numeric(b)).collect();
        let numbers: Vec<usize> =
            (0..words.len()).filter(|&word| is_numeric(&words[word][0])).collect();
        changes.iter().for_each(|(place, number)| words[*place.get(&numbers)] = number.as_bytes());
        words.truncate(end.map_or(usize::MAX, |end| end.index(words.len())));
        String::from_utf8(words.concat()).unwrap()
    })
}

/// Overwrites some of `dump` with extreme numbers, markers, digits or noise.
fn overwritten(dump: &'static [u8]) -> impl Strategy<Value = Vec<u8>> {
    let patch = prop_oneof![
        select(&[0, 1, 2, 7, -1, -3, i32::MAX, i32::MIN][..])
            .prop_map(|n| n.to_be_bytes().to_vec()),
        select(&b"\0\x01\x02\xff[{}$#SZiUIlLdD09-"[..]).prop_map(|byte| vec![byte]),
        prop::collection::vec(any::<u8>(), 1..9),
    ];
    prop::collection::vec((any::<Index>(), patch), 1..3).prop_map(move |changes| {
        let mut bytes = dump.to_vec();
        for (place, patch) in changes {
            bytes[place.index(dump.len() - patch.len())..][..patch.len()].copy_from_slice(&patch);
        }
        bytes
    })
}

/// Small numbers, so that a fair share of these arrays describe a tree.
fn arrays() -> impl Strategy<Value = Vec<Vec<i32>>> {
    let number = prop_oneof![12 => -1..4, 1 => Just(i32::MIN), 1 => Just(i32::MAX)];
    prop::collection::vec(prop::collection::vec(number, 2..5), 6)
}

#[test]
fn the_intact_dumps_are_scored() {
    assert_eq!(score(xgboost::import(XGBOOST, COLUMNS)), Ok(()));
    assert_eq!(score(lightgbm::import(LIGHTGBM, COLUMNS)), Ok(()));
}

#[test]
fn an_old_xgboost_dump_gives_the_margins_of_its_best_round() {
    let numbers = |line: &str| line.split(' ').map(|word| word.parse().unwrap()).collect();
    let rows: Vec<Vec<f64>> = include_str!("dumps/xgboost-1.7.txt").lines().map(numbers).collect();
    let forest = xgboost::import(OLD_XGBOOST, COLUMNS).unwrap();
    let margins = forest.predict(rows.len(), |row, column| rows[row][column]);
    assert_eq!(margins.len(), 60);
    for (position, margin) in margins.iter().enumerate() {
        let frozen = rows[position % rows.len()][COLUMNS + position / rows.len()];
        assert!((margin - frozen).abs() < 1e-6, "{margin} is not {frozen}");
    }
}

#[test]
fn an_xgboost_dump_that_is_cut_short_or_goes_on_is_refused() {
    assert!(xgboost::import(&[XGBOOST, b"Z"].concat(), COLUMNS).is_err());
    assert!((0..XGBOOST.len()).all(|end| xgboost::import(&XGBOOST[..end], COLUMNS).is_err()));
}

#[test]
fn dart_weights_are_found_inside_the_model_as_from_xgboost_3_4() {
    let length = |length: i64| [&b"L"[..], &length.to_be_bytes()].concat();
    let half = [&b"d"[..], &0.5f32.to_be_bytes()].concat();
    let weights = [length(11), b"weight_drop[#".into(), length(2), half.repeat(2)].concat();
    let inside = XGBOOST.windows(6).position(|word| word == b"model{").unwrap() + 6;
    let leaves = |bytes: &[u8]| {
        let forest = xgboost::import(bytes, COLUMNS).unwrap();
        forest.predict(1, |_, _| 0.0)[0] - forest.starts[0]
    };
    let weighted = [&XGBOOST[..inside], &weights, &XGBOOST[inside..]].concat();
    assert!((leaves(&weighted) / leaves(XGBOOST) - 0.5).abs() < 1e-12);
}

fn is_not_internal(outcome: Result<()>) -> bool {
    !matches!(outcome, Err(pfi_core::Error::Internal(_) | pfi_core::Error::Stopped))
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn mutated_dumps_never_panic(bytes in overwritten(XGBOOST), text in mutated(LIGHTGBM)) {
        prop_assert!(is_not_internal(score(xgboost::import(&bytes, COLUMNS))));
        prop_assert!(is_not_internal(score(lightgbm::import(&text, COLUMNS))));
    }

    #[test]
    fn mutated_old_dumps_never_panic(bytes in overwritten(OLD_XGBOOST)) {
        prop_assert!(is_not_internal(score(xgboost::import(&bytes, COLUMNS))));
    }

    #[test]
    fn arbitrary_arrays_never_panic(a in arrays(), classes in 0..4usize) {
        let r: Vec<Vec<f64>> = a.iter().map(|array| array.iter().map(|&value| value.into()).collect()).collect();
        let (flags, levels) = (&[1, 0, 1], &[1.0, 3.0, 1.0]);
        let tree = RangerTree { left: &r[0], right: &r[1], missing: &r[2], columns: &r[3], values: &r[4], shares: Vec::new() };
        let curves = RangerTree { shares: r[5].chunks(2).collect(), ..tree };
        let forests = [
            Ranger { trees: vec![tree], ordered: flags, classes: &[1.0, 2.0, 3.0][..classes], hazards: 0 }.import(),
            Ranger { trees: vec![curves], ordered: flags, classes: &[], hazards: classes }.import(),
            Rfsrc {
                sizes: &a[5][..1], right: &a[0], columns: &a[1], thresholds: &r[2], leaves: &a[2], mask_sizes: &a[3],
                mask_starts: &a[4], masks: &a[5], values: pfi_core::Table::from_shape((r[4].len(), 1), &r[4]).unwrap(),
            }.import(COLUMNS),
            RandomForest {
                nodes: 3, status: &a[0], left: &a[1], right: &a[2], columns: &a[3], splits: &r[4], predictions: &r[5],
                levels, classes, correction: (0.0, 1.0),
            }.import(),
            Gbm {
                trees: vec![GbmTree { columns: &a[0], values: &r[1], left: &a[2], right: &a[3], missing: &a[4] }],
                level_sides: vec![&a[5]], categorical: flags, has_missing: flags, start: 0.0, scores: classes,
            }.import(),
            Nodes {
                sizes: &a[5][..1], left: &a[0], right: &a[1], columns: &a[2], thresholds: &r[3], missing_goes_left: &a[4],
                categories: vec![&a[5]], values: pfi_core::Table::from_shape((1, r[4].len()), &r[4]).unwrap(), starts: &[0.0],
                weights: if classes == 0 { &[] } else { &r[5] },
            }.import(COLUMNS),
            Rpart {
                left: &a[0], right: &a[1], splits: vec![&a[2], &[], &[]], fallback: &a[3],
                values: pfi_core::Table::from_shape((1, r[5].len()), &r[5]).unwrap(), columns: &a[4], kinds: &r[5],
                thresholds: &r[2], level_sides: vec![&a[5]], has_missing: flags,
            }.import(),
        ];
        for forest in forests {
            prop_assert!(is_not_internal(score(forest)));
        }
    }
}
