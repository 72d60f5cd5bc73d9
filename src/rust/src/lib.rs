//! The boundary between R and `pfi-core`: conversions, and nothing else.

mod conditional;
mod forest;
mod guard;
mod host;
mod job;
mod native;
mod out_of_bag;
mod sage;
mod separable;
mod value;

use extendr_api::{List, Robj, extendr, extendr_module};
use guard::{Guard, guarded};
use host::{RPredictor, Session};
use pfi_core::engine::Engine;
use pfi_core::engine::callback::Callback;
use pfi_core::engine::check::changing_pairs;
use pfi_core::engine::supplied::Supplied;
use pfi_core::loss::Scorer;
use pfi_core::pipeline;
use pfi_core::runtime::{Runtime, available_threads};
use pfi_core::spread::Spread;
use pfi_core::tally::Baseline;
use value::Value;

/// Runs `work` on the threads, and with the progress function, that `control` gives.
fn with_runtime(
    control: &Robj,
    work: impl FnOnce(&Guard, &Runtime) -> pfi_core::Result<Robj>,
) -> List {
    guarded(|guard| {
        let control = Value::new(control);
        let session = Session { guard, progress: control.get("progress")? };
        work(guard, &Runtime::new(control.get("threads")?.count()?, &session)?)
    })
}

fn run_job(
    guard: &Guard,
    job: Value,
    engine: &mut dyn Engine,
    runtime: &Runtime,
) -> pfi_core::Result<Robj> {
    let foreign = host::foreign_loss(guard, job);
    job::estimates_to_r(
        guard,
        &pipeline::importance(&job::read_job(job)?, engine, &foreign, runtime)?,
    )
}

#[extendr]
fn core_callback_importance(job: Robj, engine: Robj, control: Robj) -> List {
    with_runtime(&control, |guard, runtime| {
        let (job, engine) = (Value::new(&job), Value::new(&engine));
        let mut predictor = RPredictor::new(guard, engine.get("caller")?)?;
        let mut callback = Callback {
            caller: predictor.caller(job.get("rows")?.count()?)?,
            baseline: engine.get("baseline")?.doubles()?,
        };
        run_job(guard, job, &mut callback, runtime)
    })
}

#[extendr]
fn core_changing_pairs(job: Robj, data: Robj, least: Robj, control: Robj) -> List {
    with_runtime(&control, |guard, runtime| {
        let (job, least) = (Value::new(&job), Value::new(&least).count()?);
        let rows = job.get("rows")?.count()?;
        let perturbations = job::read_perturbations(job.get("samplers")?, rows)?;
        let data = native::read_inputs(Value::new(&data), rows, perturbations)?;
        host::batch_to_r(guard, &runtime.parallel(|_| Ok(changing_pairs(&data, least)))?)
    })
}

#[extendr]
fn core_native_importance(job: Robj, engine: Robj, control: Robj) -> List {
    with_runtime(&control, |guard, runtime| {
        let (job, engine) = (Value::new(&job), Value::new(&engine));
        let mut native = native::checked_engine(job, engine, runtime)?;
        let Some(supplier) = engine.optional("supplier") else {
            return run_job(guard, job, &mut *native, runtime);
        };
        let mut predictor = RPredictor::new(guard, supplier.get("caller")?)?;
        let mut supplied = Supplied {
            caller: predictor.caller(native.inputs().rows)?,
            bundles: native::read_bundles(supplier)?,
            engine: &mut *native,
        };
        run_job(guard, job, &mut supplied, runtime)
    })
}

#[extendr]
fn core_paired_importance(job: Robj, before: Robj, after: Robj) -> List {
    guarded(|guard| {
        let (job, before) = (Value::new(&job), Value::new(&before).doubles()?);
        let after = Value::new(&after).doubles()?.chunks_exact(before.len());
        let foreign = host::foreign_loss(guard, job);
        job::estimates_to_r(
            guard,
            &pipeline::paired(&job::read_job(job)?, before, after, &foreign)?,
        )
    })
}

#[extendr]
fn core_check_trees(trees: Robj, columns: Robj, survey: Robj, control: Robj) -> List {
    with_runtime(&control, |guard, runtime| {
        let columns = Value::new(&columns).count()?;
        let forest = forest::read_forest(Value::new(&trees), columns, runtime)?;
        let is_surveyed = Value::new(&survey).flag()?;
        guard.doubles([&*if is_surveyed { forest.highest_codes(columns) } else { Vec::new() }])
    })
}

#[extendr]
fn core_loss(loss: Robj, predictions: Robj, weights: Robj) -> List {
    guarded(|_| {
        let loss = job::read_loss(Value::new(&loss))?;
        let rows = loss.truth.len();
        let scorer = Scorer::new(
            loss,
            rows,
            Value::new(&weights).present().map(Value::doubles).transpose()?,
        );
        let predictions = Value::new(&predictions).doubles()?;
        // For a loss written in R, the caller passes its answer in place of the predictions.
        let scored = Baseline::new(0, scorer, rows, predictions, &|_, answer| Ok(answer.to_vec()))?;
        Ok(scored.scorer.report(scored.mean).into())
    })
}

#[extendr]
fn core_spreads(influence: Robj, sample: Robj) -> List {
    guarded(|guard| {
        let sample = Value::new(&sample);
        let rows = sample.get("rows")?.count()?;
        let clusters = job::read_clusters(sample, rows)?;
        let columns = Value::new(&influence).doubles()?.chunks(rows);
        job::spreads_to_r(guard, &columns.map(|one| Spread::of(one, &clusters)).collect::<Vec<_>>())
    })
}

#[extendr]
fn core_level_ties(predictions: Robj, rows: Robj, ties: Robj) -> List {
    guarded(|guard| {
        let (ties, rows) = (job::read_ties(Value::new(&ties))?, Value::new(&rows).count()?);
        let mut predictions = Value::new(&predictions).doubles()?.to_vec();
        predictions.chunks_mut(rows).for_each(|output| ties.level(output));
        guard.doubles([&*predictions])
    })
}

#[extendr]
fn core_count_votes(votes: Robj, classes: Robj, rows: Robj) -> List {
    guarded(|guard| {
        let (votes, classes) = (Value::new(&votes).doubles()?, Value::new(&classes).doubles()?);
        guard.doubles([
            pfi_core::votes::count(votes, classes, Value::new(&rows).count()?).as_slice()
        ])
    })
}

#[extendr]
fn core_available_threads() -> i32 {
    available_threads() as i32
}

extendr_module! {
    mod pfi;
    use conditional;
    use out_of_bag;
    use sage;
    fn core_paired_importance;
    fn core_callback_importance;
    fn core_changing_pairs;
    fn core_level_ties;
    fn core_native_importance;
    fn core_check_trees;
    fn core_loss;
    fn core_spreads;
    fn core_count_votes;
    fn core_available_threads;
}
