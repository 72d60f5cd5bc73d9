//! The exported functions that predict features from each other.

use crate::guard::Guard;
use crate::value::Value;
use crate::{job, native, with_runtime};
use extendr_api::{List, Robj, extendr, extendr_module, list};
use pfi_core::Result;
use pfi_core::conditional::basis::Basis;
use pfi_core::conditional::covariance::{self, Sample, Scale, Trial};
use pfi_core::conditional::refinement::Ensemble;
use pfi_core::conditional::regression::{self, Regression};
use pfi_core::conditional::{Design, fit_bases};
use pfi_core::runtime::Runtime;

/// Runs `work` on the design of `data`, whose bases are fitted unless it has them.
fn with_design(
    data: &Robj,
    control: &Robj,
    work: impl FnOnce(&Guard, &Runtime, &Design) -> Result<Robj>,
) -> List {
    with_runtime(control, |guard, runtime| {
        let data = Value::new(data);
        let rows = data.get("rows")?.count()?;
        let columns = native::read_columns(data, rows)?;
        let bases = match data.optional("bases") {
            Some(bases) => bases.map(read_basis)?,
            None => {
                let categories = data.get("categories")?.integers()?;
                let pairs = data.optional("pairs").is_some();
                runtime.parallel(|_| Ok(fit_bases(&columns, categories, rows, pairs)))?
            }
        };
        work(guard, runtime, &Design::new(columns, &bases, rows))
    })
}

fn read_basis(basis: Value) -> Result<Basis> {
    let part = |name| basis.get(name)?.doubles().map(<[f64]>::to_vec);
    Ok(Basis { shares: part("shares")?, knots: part("knots")?, weights: part("weights")? })
}

fn basis_to_r(guard: &Guard, basis: &Basis) -> Result<Robj> {
    let part = |values: &[f64]| guard.doubles([values]);
    Ok(list!(
        shares = part(&basis.shares)?,
        knots = part(&basis.knots)?,
        weights = part(&basis.weights)?
    )
    .into())
}

fn read_positions(positions: Value) -> Result<Vec<usize>> {
    Ok(positions.indices()?.into_iter().map(|position| position as usize).collect())
}

fn positions_to_r(guard: &Guard, positions: &[usize]) -> Result<Robj> {
    guard.positions(&positions.iter().map(|&position| position as u32).collect::<Vec<_>>())
}

fn read_ensemble(ensemble: Value) -> Result<Ensemble> {
    Ok(Ensemble {
        inputs: read_positions(ensemble.get("inputs")?)?,
        weights: ensemble.get("weights")?.doubles()?.to_vec(),
        scale: ensemble.get("scale")?.number()?,
    })
}

fn ensemble_to_r(guard: &Guard, ensemble: &Ensemble) -> Result<Robj> {
    Ok(list!(
        inputs = positions_to_r(guard, &ensemble.inputs)?,
        weights = guard.doubles([&*ensemble.weights])?,
        scale = ensemble.scale
    )
    .into())
}

fn read_regression(regression: Value) -> Result<Regression> {
    let calibration = regression.get("calibration")?.doubles_of(3)?;
    Ok(Regression {
        column: regression.get("column")?.count()? - 1,
        terms: read_positions(regression.get("terms")?)?,
        means: regression.get("means")?.map(read_ensemble)?,
        spread: regression.optional("spread").map(read_ensemble).transpose()?.unwrap_or_default(),
        leverage: 0.0,
        coefficients: regression.get("coefficients")?.doubles()?.to_vec(),
        calibration: [calibration[0], calibration[1], calibration[2]],
        explained: regression.get("explained")?.number()?,
    })
}

fn regression_to_r(guard: &Guard, regression: &Regression) -> Result<Robj> {
    Ok(list!(
        column = regression.column + 1,
        terms = positions_to_r(guard, &regression.terms)?,
        means = guard.list(regression.means.iter().map(|mean| ensemble_to_r(guard, mean)))?,
        spread = ensemble_to_r(guard, &regression.spread)?,
        coefficients = guard.doubles([&*regression.coefficients])?,
        calibration = guard.doubles([&regression.calibration[..]])?,
        explained = regression.explained
    )
    .into())
}

#[extendr]
fn core_fit_regressions(data: Robj, groups: Robj, control: Robj) -> List {
    with_design(&data, &control, |guard, runtime, design| {
        let groups = Value::new(&groups).map(read_positions)?;
        let regressions =
            runtime.parallel(|progress| regression::fit(design, &groups, progress))?;
        Ok(list!(
            bases = guard.list(design.bases.iter().map(|basis| basis_to_r(guard, basis)))?,
            regressions = guard.list(regressions.iter().map(|one| regression_to_r(guard, one)))?
        )
        .into())
    })
}

#[extendr]
fn core_predict_regressions(data: Robj, regressions: Robj, control: Robj) -> List {
    with_design(&data, &control, |guard, runtime, design| {
        let regressions = Value::new(&regressions).map(read_regression)?;
        let predictions =
            runtime.parallel(|progress| regression::predict(design, &regressions, progress))?;
        guard.list(predictions.iter().map(|one| {
            let (values, spread) = (one.values.iter().map(Vec::as_slice), [&*one.spread]);
            Ok(list!(values = guard.doubles(values)?, spread = guard.doubles(spread)?).into())
        }))
    })
}

#[extendr]
fn core_associations(data: Robj, control: Robj) -> List {
    with_design(&data, &control, |guard, runtime, design| {
        guard.doubles([&*runtime.parallel(|progress| design.associations(progress))?])
    })
}

fn read_trial(trial: Value) -> Result<Trial> {
    let (prediction, scale) = (trial.get("prediction")?.doubles()?, trial.get("scale")?);
    Ok(Trial {
        scale: match scale.text()? {
            "plain" => Scale::Plain,
            "logit" => Scale::Logit,
            "quantile" => Scale::Quantile,
            _ => return Err(scale.malformed()),
        },
        outcome: trial.get("outcome")?.doubles_of(prediction.len())?,
        references: trial.get("references")?.map(|one| one.doubles_of(prediction.len()))?,
        is_tangled: trial.get("is_tangled")?.flag()?,
        prediction,
    })
}

#[extendr]
fn core_covariance_test(data: Robj, test: Robj, control: Robj) -> List {
    with_design(&data, &control, |guard, runtime, design| {
        let test = Value::new(&test);
        let (groups, trials) =
            (test.get("groups")?.map(read_positions)?, test.get("trials")?.map(read_trial)?);
        let weights = test.get("weights")?.doubles()?;
        let folds = test.get("folds")?.integers()?;
        let sample = Sample { weights, folds, clusters: job::read_clusters(test, weights.len())? };
        let statistics = runtime.parallel(|progress| {
            covariance::statistics(design, &groups, &trials, &sample, progress)
        })?;
        guard.doubles([&*statistics])
    })
}

extendr_module! {
    mod conditional;
    fn core_fit_regressions;
    fn core_predict_regressions;
    fn core_associations;
    fn core_covariance_test;
}
