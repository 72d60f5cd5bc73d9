//! The exported functions for out-of-bag importances.

use crate::value::Value;
use crate::{forest, job, native, with_runtime};
use extendr_api::{List, Robj, extendr, extendr_module, list};
use pfi_core::Result;
use pfi_core::loss::Measure;
use pfi_core::out_of_bag::{Bagged, mda, sobol};
use pfi_core::perturbation::Perturbation;
use pfi_core::runtime::Runtime;

fn read_bagged<'a>(engine: Value<'a>, rows: usize, runtime: &Runtime) -> Result<Bagged<'a>> {
    let swaps = vec![Perturbation::Swap; engine.get("members")?.items()?.len()];
    let inputs = native::read_inputs(engine, rows, swaps)?;
    let forest = forest::read_forest(engine.get("model")?, inputs.columns.len(), runtime)?;
    Bagged::new(forest, inputs, native::read_columns(engine.get("in_bag")?, rows)?)
}

#[extendr]
fn core_mda(job: Robj, engine: Robj, control: Robj) -> List {
    with_runtime(&control, |guard, runtime| {
        let job = Value::new(&job);
        let loss = job::read_loss(job.get("loss")?)?;
        if !matches!(loss.measure, Measure::Row(_) | Measure::Concordance(_)) {
            return Err(job.malformed());
        }
        let bagged = read_bagged(Value::new(&engine), loss.truth.len(), runtime)?;
        let job = mda::Job {
            loss,
            classes: job.get("classes")?.count()?,
            seed: job::read_seed(job)?,
            unit: job.get("unit")?.number()?,
            repeats: job.get("n_permutations")?.count()?,
        };
        let outcome = runtime.parallel(|progress| mda::importance(&bagged, &job, progress))?;
        let by_tree = guard.doubles(outcome.by_tree.iter().map(Vec::as_slice))?;
        Ok(list!(
            predictions = guard.doubles([&*outcome.predictions])?,
            by_tree = by_tree,
            by_row = guard.doubles([&*outcome.by_row])?,
            counts = guard.doubles([&*outcome.counts])?
        )
        .into())
    })
}

#[extendr]
fn core_projected_predictions(truth: Robj, engine: Robj, control: Robj) -> List {
    with_runtime(&control, |guard, runtime| {
        let truth = Value::new(&truth).doubles()?;
        let bagged = read_bagged(Value::new(&engine), truth.len(), runtime)?;
        guard
            .doubles([&*runtime.parallel(|progress| sobol::predictions(&bagged, truth, progress))?])
    })
}

extendr_module! {
    mod out_of_bag;
    fn core_mda;
    fn core_projected_predictions;
}
