//! The engine that asks the host for predictions.

mod caller;
mod layout;

pub use caller::{Answer, Batch, Caller, Predictor, Request, Segment};

use super::{Engine, Footprint};
use crate::Result;
use crate::math::mean;
use crate::runtime::{Progress, Runtime};
use crate::tally::Tally;
use rayon::prelude::*;

/// A linear algebra library rounds differently for different batch shapes, by about this much.
const ROUNDING: f64 = 16.0 * f64::EPSILON;

pub struct Callback<'a> {
    pub caller: Caller<'a>,
    pub baseline: &'a [f64],
}

impl Engine for Callback<'_> {
    fn groups(&self) -> usize {
        self.caller.perturbations.len()
    }

    fn baseline(&self) -> &[f64] {
        self.baseline
    }

    fn footprint(&self) -> Footprint {
        Footprint {
            bytes_per_pair: Caller::PAIR_BYTES + size_of_val(self.baseline) / self.caller.rows,
            bytes_per_row: 2 * size_of::<f64>(),
            own_share: Caller::OWN_SHARE,
        }
    }

    fn donor_keys(&self, group: usize) -> Result<Vec<u32>> {
        self.caller.donor_keys(group)
    }

    fn run(&mut self, tallies: &mut [Tally], runtime: &Runtime) -> Result<()> {
        let (baseline, rows) = (self.baseline, self.caller.rows);
        let requests: Vec<_> = tallies
            .iter()
            .map(|tally| Request {
                group: tally.group,
                pairs: tally.pairs.clone(),
                share: tally.share,
            })
            .collect();
        let answers = self.caller.ask(&requests, baseline.len() / rows, runtime)?;
        let typical = baseline
            .chunks(rows)
            .map(|output| mean(&output.iter().map(|value| value.abs()).collect::<Vec<_>>()));
        let typical: Vec<f64> = typical.collect();
        runtime.parallel(|progress| {
            let work = tallies.par_iter_mut().zip(&answers);
            work.map(|(tally, answer)| score(tally, answer, baseline, &typical, progress))
                .reduce(|| Ok(()), Result::and)
        })
    }
}

fn score(
    tally: &mut Tally,
    answer: &Answer,
    baseline: &[f64],
    typical: &[f64],
    progress: &Progress,
) -> Result<()> {
    let rows = tally.rows();
    let mut copy = vec![0.0; baseline.len()];
    for slot in 0..tally.pairs.slots() {
        for (output, (after, before)) in
            copy.chunks_mut(rows).zip(baseline.chunks(rows)).enumerate()
        {
            answer.copy_to(output, slot, before, after);
            let differs = |(after, before): (&f64, &f64)| {
                (after - before).abs() > ROUNDING * (before.abs() + typical[output])
            };
            tally.moved = tally.moved || after.iter().zip(before).any(differs);
        }
        tally.add(slot, 0..rows, &copy)?;
        progress.check()?;
    }
    Ok(())
}
