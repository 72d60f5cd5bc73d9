//! R functions in the roles that the core gives its host.

use crate::guard::Guard;
use crate::job;
use crate::value::Value;
use extendr_api::{Robj, list};
use pfi_core::Result;
use pfi_core::engine::callback::{Batch, Caller, Predictor, Segment};
use pfi_core::runtime::Host;
use std::collections::VecDeque;

pub struct Session<'a> {
    pub guard: &'a Guard,
    pub progress: Value<'a>,
}

impl Host for Session<'_> {
    fn poll(&self, done: f64) -> Result<()> {
        self.guard.check_interrupt()?;
        self.guard.call(self.progress, &[done.into()]).map(drop)
    }
}

/// The functions that `core_caller()` makes in R.
pub struct RPredictor<'a> {
    guard: &'a Guard,
    engine: Value<'a>,
    window: usize,
    /// What `submit` returned for each batch under way, and the batch's size.
    pending: VecDeque<(Robj, usize)>,
}

impl<'a> RPredictor<'a> {
    pub fn new(guard: &'a Guard, engine: Value<'a>) -> Result<Self> {
        Ok(Self { guard, engine, window: engine.get("window")?.count()?, pending: VecDeque::new() })
    }

    pub fn caller(&mut self, rows: usize) -> Result<Caller<'_>> {
        Ok(Caller {
            perturbations: job::read_perturbations(self.engine.get("samplers")?, rows)?,
            batch_rows: self.engine.optional("batch_rows").map(Value::count).transpose()?,
            predictor: self,
            rows,
        })
    }
}

pub fn batch_to_r(guard: &Guard, batch: &Batch) -> Result<Robj> {
    let segment = |Segment { group, donors, draws }: &Segment| {
        let draws = guard.list(draws.iter().map(|column| guard.doubles([column.as_slice()])))?;
        Ok(list!(group = group + 1, donors = guard.positions(donors)?, draws = draws).into())
    };
    let rows = batch.rows.as_deref().map(|rows| guard.positions(rows)).transpose()?;
    Ok(list!(
        rows = rows.unwrap_or_default(),
        segments = guard.list(batch.segments.iter().map(segment))?
    )
    .into())
}

impl Predictor for RPredictor<'_> {
    fn value_keys(&self, group: usize) -> Result<Vec<u32>> {
        let keys = self.guard.call(self.engine.get("value_keys")?, &[(group + 1).into()])?;
        Value::new(&keys).indices()
    }

    fn window(&self) -> usize {
        self.window
    }

    fn submit(&mut self, batch: Batch) -> Result<()> {
        let size = batch.segments.iter().map(|segment| segment.donors.len()).sum();
        let handle =
            self.guard.call(self.engine.get("submit")?, &[batch_to_r(self.guard, &batch)?])?;
        self.pending.push_back((handle, size));
        Ok(())
    }

    fn collect(&mut self, outputs: usize, store: &mut dyn FnMut(&[f64])) -> Result<()> {
        let (handle, size) = self.pending.pop_front().expect("a batch was submitted");
        let predictions = self.guard.call(self.engine.get("collect")?, &[handle])?;
        store(Value::new(&predictions).doubles_of(size * outputs)?);
        Ok(())
    }
}

/// Calls the `job`'s function for losses written in R.
pub fn foreign_loss(guard: &Guard, job: Value) -> impl Fn(usize, &[f64]) -> Result<Vec<f64>> {
    move |loss, predictions| {
        let answer =
            guard.call(job.get("foreign")?, &[(loss + 1).into(), guard.doubles([predictions])?])?;
        Value::new(&answer).doubles().map(<[f64]>::to_vec)
    }
}
