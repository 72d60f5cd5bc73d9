//! The exported functions for SAGE.

use crate::guard::Guard;
use crate::value::Value;
use crate::{host, job, native, with_runtime};
use extendr_api::{List, Robj, extendr, extendr_module, list};
use pfi_core::Result;
use pfi_core::runtime::Runtime;
use pfi_core::sage::{self, Averager, Background, Chain, Design, NativeAverager, Orderings};

fn read_background(background: Value) -> Result<Background> {
    let (rows, parts) = (background.get("rows")?.indices()?, background.get("parts")?.indices()?);
    let ends = parts.chunk_by(PartialEq::eq).scan(0, |end, part| {
        *end += part.len();
        Some(*end - part.len()..*end)
    });
    Ok(Background {
        weights: background.get("weights")?.doubles_of(rows.len())?,
        rows,
        parts: ends.collect(),
    })
}

fn read_design<'a>(job: Value<'a>, design: Value<'a>) -> Result<Design<'a>> {
    let count = design.optional("n_orderings").map(Value::number).transpose()?;
    Ok(Design {
        seed: job::read_seed(job)?,
        orderings: match count {
            None => Orderings::UntilSettled { most: design.get("most_orderings")?.count()? },
            Some(f64::INFINITY) => {
                Orderings::All { most_groups: design.get("most_groups")?.count()? }
            }
            Some(count) => Orderings::Count(count as usize),
        },
        background: read_background(design.get("background")?)?,
        all_rows: design.optional("all_rows").map(read_background).transpose()?,
        labels: design.get("labels")?.count()?,
        reported: design.get("reported")?.positions()?,
    })
}

fn run(
    guard: &Guard,
    job: Value,
    design: &Design,
    averager: &dyn Averager,
    runtime: &Runtime,
) -> Result<Robj> {
    let foreign = host::foreign_loss(guard, job);
    let outcome = sage::values(&job::read_job(job)?, design, averager, &foreign, runtime)?;
    Ok(list!(
        estimates = job::estimates_to_r(guard, &outcome.estimates)?,
        n_orderings = outcome.orderings.map_or(f64::INFINITY, |count| count as f64),
        is_settled = outcome.is_settled,
        n_background = outcome.background_rows as f64
    )
    .into())
}

/// The function that `average_by_predict()` makes in R.
struct RAverager<'a> {
    guard: &'a Guard,
    average: Value<'a>,
    baseline: &'a [f64],
    is_read: &'a [i32],
}

impl Averager for RAverager<'_> {
    fn is_read(&self) -> Vec<bool> {
        self.is_read.iter().map(|&flag| flag == 1).collect()
    }

    fn baseline(&self) -> &[f64] {
        self.baseline
    }

    fn sums(&self, _: &Background, chains: &[Chain], runtime: &Runtime) -> Result<Vec<Vec<f64>>> {
        let of_chain = |chain: &Chain| {
            let mut sums = Vec::new();
            for size in chain.sizes.clone() {
                let unknown: Vec<u32> =
                    chain.order[size..].iter().map(|&group| group as u32).collect();
                let answer = self.guard.call(self.average, &[self.guard.positions(&unknown)?])?;
                sums.extend_from_slice(Value::new(&answer).doubles()?);
                runtime.advance(0.0)?;
            }
            Ok(sums)
        };
        chains.iter().map(of_chain).collect()
    }
}

#[extendr]
fn core_callback_sage(job: Robj, design: Robj, engine: Robj, control: Robj) -> List {
    with_runtime(&control, |guard, runtime| {
        let (job, engine) = (Value::new(&job), Value::new(&engine));
        let averager = RAverager {
            guard,
            average: engine.get("average")?,
            baseline: engine.get("baseline")?.doubles()?,
            is_read: engine.get("is_read")?.integers()?,
        };
        run(guard, job, &read_design(job, Value::new(&design))?, &averager, runtime)
    })
}

#[extendr]
fn core_native_sage(job: Robj, design: Robj, engine: Robj, control: Robj) -> List {
    with_runtime(&control, |guard, runtime| {
        let job = Value::new(&job);
        let (engine, design) = (
            native::checked_engine(job, Value::new(&engine), runtime)?,
            read_design(job, Value::new(&design))?,
        );
        let averager = NativeAverager {
            engine: &*engine,
            marginal: engine.marginal()?,
            labels: design.labels,
        };
        run(guard, job, &design, &averager, runtime)
    })
}

extendr_module! {
    mod sage;
    fn core_callback_sage;
    fn core_native_sage;
}
