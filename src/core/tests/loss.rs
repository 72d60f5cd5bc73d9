//! The losses against their definitions, with every pair of rows counted one by one.

mod common;

use common::{assert_close, baseline, config, influences, loss, mean_loss, weights};
use pfi_core::loss::{
    Agreement, Area, Average, Confusion, Loss, Measure, Rate, RowLoss, Scorer, Summary, Survival,
    SurvivalBrier,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// Few distinct values, so that many tie. The two zeros are equal too.
fn score() -> impl Strategy<Value = f64> {
    prop_oneof![3 => (-2..3).prop_map(f64::from), 1 => Just(-0.0), 2 => -2.0..2.0]
}

fn credit(higher: f64, lower: f64) -> f64 {
    f64::from(higher > lower) + f64::from(higher == lower) / 2.0
}

/// The weighted mean of `outcome` over the ordered pairs of rows that have one.
fn over_pairs(weights: &[f64], outcome: impl Fn(usize, usize) -> Option<f64>) -> f64 {
    let (mut won, mut played) = (0.0, 0.0);
    for (first, first_weight) in weights.iter().enumerate() {
        for (second, second_weight) in weights.iter().enumerate() {
            if let Some(outcome) = outcome(first, second) {
                won += first_weight * second_weight * outcome;
                played += first_weight * second_weight;
            }
        }
    }
    won / played
}

fn auc(truth: &[f64], scores: &[f64], weights: &[f64], positive: f64, negative: f64) -> f64 {
    over_pairs(weights, |a, b| {
        (truth[a] == positive && truth[b] == negative).then(|| credit(scores[a], scores[b]))
    })
}

/// The area for the `event` class against the rest.
fn area(kind: Area, truth: &[f64], event: usize, scores: &[f64], weights: &[f64]) -> f64 {
    let is_event: Vec<f64> = truth.iter().map(|&class| f64::from(class == event as f64)).collect();
    let precision = |is_passed: &dyn Fn(f64) -> bool| {
        let passed = || (0..truth.len()).filter(|&row| is_passed(scores[row]));
        let all: f64 = passed().map(|row| weights[row]).sum();
        if all > 0.0 {
            passed().map(|row| weights[row] * is_event[row]).sum::<f64>() / all
        } else {
            1.0
        }
    };
    let at = |row: usize| precision(&|score| score >= scores[row]);
    let above = |row: usize| precision(&|score| score > scores[row]);
    let over_events = |height: &dyn Fn(usize) -> f64| {
        let mass = |row: usize| weights[row] * is_event[row];
        (0..truth.len()).map(|row| mass(row) * height(row)).sum::<f64>()
            / (0..truth.len()).map(mass).sum::<f64>()
    };
    match kind {
        Area::Roc => auc(&is_event, scores, weights, 1.0, 0.0),
        Area::Gain => 2.0 * auc(&is_event, scores, weights, 1.0, 0.0) - 1.0,
        Area::PrecisionRecall => over_events(&|row| (above(row) + at(row)) / 2.0),
        Area::AveragePrecision => over_events(&at),
    }
}

/// The `average` of those of four classes' scores that are numbers.
fn averaged(average: Average, truth: &[f64], weights: &[f64], score: impl Fn(usize) -> f64) -> f64 {
    let share = |class: usize| match average {
        Average::Event(event) => f64::from(class == event),
        Average::Macro => 1.0,
        Average::Weighted => truth
            .iter()
            .zip(weights)
            .filter(|(own, _)| **own == class as f64)
            .map(|(_, weight)| weight)
            .sum(),
    };
    let defined = || (0..4).filter(|&class| !score(class).is_nan());
    defined().map(|class| share(class) * score(class)).sum::<f64>()
        / defined().map(share).sum::<f64>()
}

/// A rate from true and false positives, and false and true negatives.
fn rate(kind: Rate, [tp, fp, fneg, tn]: [f64; 4]) -> f64 {
    let (recall, specificity, precision) = (tp / (tp + fneg), tn / (tn + fp), tp / (tp + fp));
    let f_score = |square: f64| {
        if tp == 0.0 {
            recall * precision
        } else {
            (1.0 + square) / (square / recall + 1.0 / precision)
        }
    };
    match kind {
        Rate::Recall => recall,
        Rate::Specificity => specificity,
        Rate::Precision => precision,
        Rate::NegativePredictiveValue => tn / (tn + fneg),
        Rate::Detection => (tp + fp) / (tp + fp + fneg + tn),
        Rate::Balanced => (recall + specificity) / 2.0,
        Rate::Youden => recall + specificity - 1.0,
        Rate::F1 => {
            if recall == 0.0 {
                0.0
            } else {
                f_score(1.0)
            }
        }
        Rate::FMeasure { beta } => f_score(beta * beta),
    }
}

/// A score of the predicted `labels`, among four classes and an unknown label.
fn agreement(kind: Agreement, truth: &[f64], labels: &[f64], weights: &[f64]) -> f64 {
    let cells = |classes: std::ops::Range<usize>| {
        let mut cells = [0.0; 4];
        for class in classes.map(|class| class as f64) {
            for row in 0..truth.len() {
                cells[usize::from(truth[row] != class) + 2 * usize::from(labels[row] != class)] +=
                    weights[row];
            }
        }
        cells
    };
    let differ = |a: &[f64], b: &[f64]| over_pairs(weights, |i, j| Some(f64::from(a[i] != b[j])));
    let wrong = over_pairs(weights, |row, _| Some(f64::from(truth[row] != labels[row])));
    let score = match kind {
        Agreement::Averaged(kind, average) => {
            averaged(average, truth, weights, |class| rate(kind, cells(class..class + 1)))
        }
        Agreement::Pooled(kind) => rate(kind, cells(0..4)),
        Agreement::Kappa => 1.0 - wrong / differ(truth, labels),
        Agreement::Matthews => {
            (differ(truth, labels) - wrong) / (differ(truth, truth) * differ(labels, labels)).sqrt()
        }
    };
    if score.is_finite() { score } else { 0.0 }
}

const AREAS: [Area; 4] = [Area::Roc, Area::Gain, Area::PrecisionRecall, Area::AveragePrecision];

const RATES: [Rate; 9] = [
    Rate::Recall,
    Rate::Specificity,
    Rate::Precision,
    Rate::NegativePredictiveValue,
    Rate::Detection,
    Rate::Balanced,
    Rate::Youden,
    Rate::F1,
    Rate::FMeasure { beta: 2.0 },
];

/// Checks a score of the whole sample, and that its per-row values carry each row's influence on it.
#[track_caller]
fn assert_score(
    loss: Loss,
    weights: Option<&[f64]>,
    predictions: &[f64],
    definition: impl Fn(&[f64]) -> f64,
) {
    let rows = loss.truth.len();
    let statistic = |masses: &[f64]| {
        let weight = |row: usize| masses[row] * weights.map_or(1.0, |weights| weights[row]);
        definition(&(0..rows).map(weight).collect::<Vec<_>>())
    };
    let expected = statistic(&vec![1.0; rows]);
    let actual = baseline(loss, weights, predictions);
    assert_close(&[actual.scorer.report(actual.mean)], &[expected]);
    let values: Vec<f64> = influences(rows, statistic).iter().map(|own| -expected - own).collect();
    assert_close(&actual.values, &values);
}

/// Classes, `outputs` scores for each row, and weights. The first two rows differ in class.
fn classified(
    classes: u8,
    outputs: usize,
) -> impl Strategy<Value = (Vec<f64>, Vec<f64>, Option<Vec<f64>>)> {
    (2..25usize).prop_flat_map(move |rows| {
        let truth = vec((0..classes).prop_map(f64::from), rows).prop_map(move |mut truth| {
            truth[1] = (truth[0] + 1.0) % f64::from(classes);
            truth
        });
        (truth, vec(score(), rows * outputs), weights(rows, 2))
    })
}

/// A row's time, event, stratum and prediction.
type Subject = (u8, bool, i32, f64);

/// Subjects and their weights. The first two are comparable.
fn followed() -> impl Strategy<Value = (Vec<Subject>, Option<Vec<f64>>)> {
    (2..30usize).prop_flat_map(|rows| {
        let cases = vec((0..6u8, any::<bool>(), -1..2, score()), rows).prop_map(|mut cases| {
            cases[0].1 = true;
            (cases[1].0, cases[1].2) = (cases[0].0 + 1, cases[0].2);
            cases
        });
        (cases, weights(rows, 2))
    })
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn auc_counts_ordered_pairs((truth, scores, weights) in classified(2, 1)) {
        let loss = loss(Measure::Auc, Summary::Negated, &truth);
        assert_score(loss, weights.as_deref(), &scores, |weights| auc(&truth, &scores, weights, 1.0, 0.0));
    }

    #[test]
    fn auc_averages_over_the_pairs_of_classes_present((truth, scores, weights) in classified(4, 4)) {
        let rows = truth.len();
        let loss = Loss { outputs: 0..4, ..loss(Measure::Auc, Summary::Negated, &truth) };
        assert_score(loss, weights.as_deref(), &scores, |weights| {
            let pairs = (0..4).flat_map(|a| (0..4).map(move |b| (a, b))).filter(|(a, b)| a != b);
            let areas = pairs.map(|(a, b)| auc(&truth, &scores[a * rows..], weights, a as f64, b as f64));
            common::mean(areas.filter(|area| !area.is_nan()))
        });
    }

    #[test]
    fn either_of_two_classes_can_be_the_event((truth, scores, weights) in classified(2, 1)) {
        let reversed: Vec<f64> = scores.iter().map(|score| -score).collect();
        for kind in AREAS {
            for (event, own) in [&reversed, &scores].into_iter().enumerate() {
                let loss = loss(Measure::Curve(kind, Average::Event(event)), Summary::Negated, &truth);
                assert_score(loss, weights.as_deref(), &scores, |weights| area(kind, &truth, event, own, weights));
            }
        }
    }

    #[test]
    fn areas_are_averaged_over_the_classes_present(
        (truth, scores, weights) in classified(4, 4), kind in select(&AREAS), average in select(&[Average::Macro, Average::Weighted])
    ) {
        let loss = Loss { outputs: 0..4, ..loss(Measure::Curve(kind, average), Summary::Negated, &truth) };
        assert_score(loss, weights.as_deref(), &scores, |weights| {
            averaged(average, &truth, weights, |class| area(kind, &truth, class, &scores[class * truth.len()..], weights))
        });
    }

    #[test]
    fn confusion_scores_follow_their_formulas(
        (truth, _, weights) in classified(4, 1), labels in vec((0..5u8).prop_map(f64::from), 25), kind in select(&RATES)
    ) {
        let averages = [Average::Event(truth[0] as usize), Average::Macro, Average::Weighted];
        let others = [Agreement::Pooled(kind), Agreement::Kappa, Agreement::Matthews];
        for kind in averages.map(|average| Agreement::Averaged(kind, average)).into_iter().chain(others) {
            let measure = Measure::Confusion(Confusion { agreement: kind, classes: 4, of_labels: true });
            let loss = loss(measure, Summary::Negated, &truth);
            assert_score(loss, weights.as_deref(), &labels[..truth.len()], |weights| agreement(kind, &truth, &labels, weights));
        }
    }

    #[test]
    fn squared_correlation_follows_its_formula((truth, scores, weights) in classified(4, 1)) {
        let loss = loss(Measure::Correlation, Summary::Negated, &truth);
        assert_score(loss, weights.as_deref(), &scores, |weights| {
            let moment = |a: &[f64], b: &[f64]| over_pairs(weights, |i, j| Some((a[i] - a[j]) * (b[i] - b[j])));
            (moment(&truth, &scores).powi(2) / moment(&truth, &truth) / moment(&scores, &scores)).max(0.0)
        });
    }

    #[test]
    fn concordance_counts_comparable_pairs(
        (cases, weights) in followed(), stratified in any::<bool>(), predicts_time in any::<bool>(),
        lengths in proptest::option::of(vec(1..5u8, 30))
    ) {
        let times: Vec<f64> = cases.iter().map(|case| f64::from(case.0)).collect();
        let events: Vec<f64> = cases.iter().map(|case| f64::from(case.1)).collect();
        // The second row enters in time for the first one's event.
        let start = |row: usize, length: &u8| times[row] - f64::from(*length) - f64::from(row == 1);
        let starts: Option<Vec<f64>> =
            lengths.map(|lengths| (0..times.len()).map(|row| start(row, &lengths[row])).collect());
        let strata: Vec<i32> = cases.iter().map(|case| case.2).collect();
        let predictions: Vec<f64> = cases.iter().map(|case| case.3).collect();
        let survival = Survival { events: &events, starts: starts.as_deref(), strata: stratified.then_some(&strata), predicts_time };
        let risk = |row: usize| if predicts_time { -predictions[row] } else { predictions[row] };
        let outcome = |a: usize, b: usize| {
            let outlives = times[b] > times[a] || (times[b] == times[a] && events[b] == 0.0);
            let together = !stratified || strata[a] == strata[b];
            let has_entered = starts.as_ref().is_none_or(|starts| starts[b] < times[a]);
            (events[a] == 1.0 && outlives && together && has_entered).then(|| credit(risk(a), risk(b)))
        };
        let loss = loss(Measure::Concordance(survival), Summary::Negated, &times);
        assert_score(loss, weights.as_deref(), &predictions, |weights| over_pairs(weights, outcome));
    }
}

#[test]
fn concordance_holds_over_many_times_in_unequal_strata() {
    let column =
        |value: fn(u32) -> u32| (0..150).map(|row| f64::from(value(row))).collect::<Vec<_>>();
    let (times, events) = (column(|row| row * 37 % 131), column(|row| u32::from(row % 5 > 0)));
    let (risks, weights) = (column(|row| row * row % 211), column(|row| 1 + row % 3));
    let strata: Vec<i32> = (0..150).map(|row| i32::from(row > 20) + i32::from(row > 0)).collect();
    let survival =
        Survival { events: &events, starts: None, strata: Some(&strata), predicts_time: false };
    let loss = loss(Measure::Concordance(survival), Summary::Negated, &times);
    assert_score(loss, Some(&weights), &risks, |weights| {
        over_pairs(weights, |a, b| {
            let outlives = times[b] > times[a] || (times[b] == times[a] && events[b] == 0.0);
            (events[a] == 1.0 && outlives && strata[a] == strata[b])
                .then(|| credit(risks[a], risks[b]))
        })
    });
}

#[test]
fn an_event_weighs_the_pairs_in_which_it_comes_first() {
    let (times, events, risks) = ([1.0, 2.0, 3.0, 4.0], [1.0, 4.0, 0.0, 9.0], [2.0, 3.0, 1.0, 5.0]);
    let survival = Survival { events: &events, starts: None, strata: None, predicts_time: false };
    let loss = loss(Measure::Concordance(survival), Summary::Negated, &times);
    assert_score(loss, None, &risks, |w| {
        let concordant = w[0] * w[2] + 4.0 * w[1] * w[2];
        concordant / (w[0] * (w[1] + w[2] + w[3]) + 4.0 * w[1] * (w[2] + w[3]))
    });
}

#[test]
fn a_survival_brier_score_weighs_events_and_survivors_at_each_horizon() {
    let brier = SurvivalBrier {
        horizons: &[1.0, 2.0],
        shares: &[0.25, 0.75],
        survivor_weights: &[2.0, 4.0],
        event_weights: &[3.0, 0.0, 5.0],
    };
    let loss = loss(Measure::SurvivalBrier(brier), Summary::Mean, &[1.0, 2.0, 3.0]);
    let curves = [0.5, 0.8, 0.9, 0.2, 0.6, 0.7];
    let expected = [
        0.25 * 3.0 * 0.25 + 0.75 * 3.0 * 0.04,
        0.25 * 2.0 * 0.04,
        0.25 * 2.0 * 0.01 + 0.75 * 4.0 * 0.09,
    ];
    let scored = baseline(Loss { outputs: 0..2, ..loss }, None, &curves);
    assert_close(&scored.values, &expected);
    let mut some = [0.0; 2];
    scored.scorer.score_some([2, 0].into_iter(), &[0.9, 0.5, 0.7, 0.2], &mut some);
    assert_close(&some, &[expected[2], expected[0]]);
}

#[test]
fn a_ranking_without_pairs_is_not_a_number() {
    let survival = Survival { events: &[0.0; 3], starts: None, strata: None, predicts_time: false };
    let undefined = |measure, truth| {
        baseline(loss(measure, Summary::Negated, truth), None, &[0.1, 0.5, 0.3]).mean.is_nan()
    };
    assert!(undefined(Measure::Concordance(survival), &[1.0, 2.0, 3.0]));
    assert!(undefined(Measure::Auc, &[1.0; 3]));
}

fn values(kind: RowLoss, truth: &[f64], predictions: &[f64]) -> Vec<f64> {
    let outputs = 0..predictions.len() / truth.len();
    baseline(Loss { outputs, ..mean_loss(kind, truth) }, None, predictions).values
}

#[test]
fn regression_losses_follow_their_formulas() {
    let of = |kind| values(kind, &[1.0, 4.0, 2.0], &[4.0, 2.0, 2.0]);
    let (ln_2, ln_4) = (2f64.ln(), 4f64.ln());
    assert_close(&of(RowLoss::Squared), &[9.0, 4.0, 0.0]);
    assert_close(&of(RowLoss::Absolute), &[3.0, 2.0, 0.0]);
    assert_close(&of(RowLoss::Pinball { quantile: 0.9 }), &[0.3, 1.8, 0.0]);
    assert_close(&of(RowLoss::Huber { delta: 2.5 }), &[4.375, 2.0, 0.0]);
    assert_close(&of(RowLoss::Percentage), &[300.0, 50.0, 0.0]);
    // The inverse Gaussian's deviance is the squared error over y p^2.
    assert_close(&of(RowLoss::tweedie(3.0)), &[9.0 / 16.0, 0.25, 0.0]);
    assert_close(&of(RowLoss::Poisson), &[6.0 - 2.0 * ln_4, 8.0 * ln_2 - 4.0, 0.0]);
    assert_close(&of(RowLoss::Gamma), &[2.0 * ln_4 - 1.5, 2.0 - 2.0 * ln_2, 0.0]);
}

#[test]
fn deviances_are_not_finite_outside_their_domain() {
    assert_close(&values(RowLoss::Poisson, &[0.0, 0.0], &[0.0, 1.5]), &[0.0, 3.0]);
    let poisson = values(RowLoss::Poisson, &[0.0, 2.0, 2.0], &[-1.0, -1.0, 0.0]);
    let gamma = values(RowLoss::Gamma, &[2.0, 2.0], &[-1.0, 0.0]);
    assert!(poisson.iter().chain(&gamma).all(|value| !value.is_finite()), "{poisson:?} {gamma:?}");
}

#[test]
fn two_classes_score_alike_from_one_output_or_two() {
    let truth = [1.0, 0.0, 0.0, 1.0];
    let both = [0.2, 0.3, 0.5, 0.5, 0.8, 0.7, 0.5, 0.5];
    let cases = [
        (RowLoss::Log, [0.8, 0.3, 0.5, 0.5].map(|p: f64| -p.ln())),
        (RowLoss::Brier, [0.04, 0.49, 0.25, 0.25]),
        (RowLoss::Shortfall, [0.04, 0.49, 0.25, 0.25]),
        (RowLoss::WrongTopClass, [0.0, 1.0, 0.0, 1.0]),
    ];
    for (kind, expected) in cases {
        assert_close(&values(kind, &truth, &both), &expected);
        assert_close(&values(kind, &truth, &both[4..]), &expected);
    }
    assert_close(&values(RowLoss::Hinge, &truth, &[2.0, 0.5, -0.25, -1.0]), &[0.0, 1.5, 0.75, 2.0]);
}

#[test]
fn several_classes_follow_their_formulas() {
    // The rows are (0.5, 0.3, 0.2) and (0.1, 0.6, 0.3).
    let of = |kind| values(kind, &[0.0, 2.0], &[0.5, 0.1, 0.3, 0.6, 0.2, 0.3]);
    assert_close(&of(RowLoss::Log), &[-0.5f64.ln(), -0.3f64.ln()]);
    assert_close(&of(RowLoss::Brier), &[0.19, 0.43]);
    assert_close(&of(RowLoss::Shortfall), &[0.25, 0.49]);
    assert_close(&of(RowLoss::WrongTopClass), &[0.0, 1.0]);
    assert_close(&of(RowLoss::Hinge), &[0.8, 1.3]);
    assert_close(&values(RowLoss::WrongLabel, &[0.0, 2.0], &[2.0, 2.0]), &[1.0, 0.0]);
}

#[test]
fn a_certain_mistake_has_a_finite_log_loss() {
    assert_close(&values(RowLoss::Log, &[1.0, 0.0], &[0.0, 1.0]), &[-f64::EPSILON.ln(); 2]);
}

#[test]
fn rounding_does_not_pick_the_class() {
    let both = [0.5 - 1e-14, 0.5 - 1e-9, 0.5 + 1e-14, 0.5 + 1e-9];
    assert_eq!(values(RowLoss::WrongTopClass, &[0.0; 2], &both), [0.0, 1.0]);
    assert_eq!(values(RowLoss::WrongTopClass, &[0.0; 2], &both[2..]), [0.0, 1.0]);
}

#[test]
fn summaries_report_the_weighted_metric() {
    let report = |kind, summary, predictions: &[f64]| {
        let loss = loss(Measure::Row(kind), summary, &[0.0, 0.0, 2.0, 2.0]);
        let scored = baseline(loss, Some(&[1.0, 3.0, 2.0, 10.0]), predictions);
        [scored.scorer.report(scored.mean)]
    };
    let (numbers, labels) = ([1.0, 0.0, 0.0, 2.0], [2.0, 0.0, 0.0, 2.0]);
    assert_close(&report(RowLoss::Squared, Summary::Mean, &numbers), &[9.0 / 16.0]);
    assert_close(&report(RowLoss::Squared, Summary::Root, &numbers), &[0.75]);
    // The weighted mean is 1.5, and the squares around it add up to 12.
    assert_close(&report(RowLoss::Squared, Summary::Explained, &numbers), &[1.0 - 9.0 / 12.0]);
    assert_close(&report(RowLoss::WrongLabel, Summary::Complement, &labels), &[13.0 / 16.0]);
    let recalls = 3.0 / 4.0 + 10.0 / 12.0;
    assert_close(&report(RowLoss::WrongLabel, Summary::Balanced, &labels), &[recalls / 2.0]);
}

#[test]
fn a_loss_reads_its_own_outputs_and_rows() {
    let loss = Loss { outputs: 1..2, ..mean_loss(RowLoss::Absolute, &[1.0, 2.0, 4.0]) };
    let mut values = [0.0; 2];
    Scorer::new(loss, 3, None).score(1..3, &[0.0, 0.0, 10.0, 20.0, 0.0, 0.0], &mut values);
    assert_eq!(values, [8.0, 16.0]);
}

#[test]
fn the_hosts_answer_is_weighted_only_if_it_is_by_row() {
    let adopted = |per_row, summary, answer: &[f64]| {
        let loss = loss(Measure::Foreign { per_row }, summary, &[0.0; 2]);
        let (scorer, mut values) = (Scorer::new(loss, 2, Some(&[1.0, 3.0])), [0.0; 2]);
        scorer.adopt(answer, &mut values);
        (values, scorer.weights().is_some(), scorer.report(scorer.mean(&values)))
    };
    assert_eq!(adopted(true, Summary::Mean, &[2.0, 6.0]), ([2.0, 6.0], true, 5.0));
    assert_eq!(adopted(false, Summary::Negated, &[0.5]), ([-0.5, -0.5], false, 0.5));
}
