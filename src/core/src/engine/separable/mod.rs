//! The engine for models whose scores are a short sum of products.
//!
//! When row `i` receives a group's values `t`, a score changes by the sum over k of
//! `U[i, k] * (V[k](t) - V[k](own values))`. That is an [`expansion`]. A sum of [`terms`] has one by
//! its form, and a [`kernel`] machine by interpolation. A pair then costs a few gathers and the
//! model's output stage, which for a network holds its hidden layer.

mod expansion;
pub mod kernel;
mod marginal;
mod moments;
mod sparse;
pub mod terms;

use super::native::{Changed, Inputs, NativeEngine};
use super::receipts::Receipts;
use super::{ClosedForm, Engine, Footprint, for_each_tally};
use crate::Result;
use crate::loss::{Measure, RowLoss};
use crate::output::Output;
use crate::runtime::{Progress, Runtime};
use crate::sage::Marginal;
use crate::tally::{Baseline, Tally};
use kernel::Kernel;
use rayon::prelude::*;
use terms::Terms;

pub enum Model<'a> {
    Terms(Terms<'a>),
    Kernel(Kernel<'a>),
}

pub struct Separable<'a> {
    inputs: Inputs<'a>,
    model: Model<'a>,
    /// The scores of the untouched rows, with intercepts, offsets and anything else.
    scores: &'a [f64],
    output: Output,
    baseline: Vec<f64>,
}

impl<'a> Separable<'a> {
    pub fn new(
        mut inputs: Inputs<'a>,
        model: Model<'a>,
        scores: &'a [f64],
        output: Output,
    ) -> Self {
        if let Model::Terms(terms) = &model {
            inputs.retain_members(|column| terms.reads(column));
        }
        let mut baseline = scores.to_vec();
        output.apply(&mut baseline, inputs.rows);
        Self { inputs, model, scores, output, baseline }
    }

    fn run_terms(&self, terms: &Terms, tally: &mut Tally, progress: &Progress) -> Result<()> {
        let receipts = Receipts::new(&self.inputs, tally);

        let expansion = terms.expand(&self.inputs, receipts.group);
        match sparse::stored_rows(&self.inputs, receipts.group).filter(|_| tally.takes_some()) {
            Some(stored) => self.tally_stored(&expansion, &stored, tally, progress),
            None => self.tally_expansion(&expansion, &receipts, tally, progress),
        }
    }

    fn run_kernel(
        &self,
        kernel: &Kernel,
        tallies: &mut [Tally],
        progress: &Progress,
    ) -> Result<()> {
        let receipts: Vec<_> =
            tallies.iter_mut().map(|tally| Receipts::new(&self.inputs, tally)).collect();
        let share = tallies.iter().map(|tally| tally.share).sum();
        let solved = kernel.solve(&self.inputs, &receipts, share, progress)?;
        let work = tallies.par_iter_mut().zip(solved).zip(&receipts);
        work.map(|((tally, solved), receipts)| {
            tally.share = 0.0;
            match solved {
                kernel::Solved::Expanded(expansion) => {
                    self.tally_expansion(&expansion, receipts, tally, progress)
                }
                kernel::Solved::Paired(changes) => {
                    let (rows, size) = (self.inputs.rows, self.scores.len());
                    self.tally_changes(tally, progress, |slot, run, out| {
                        for (score, out) in out.chunks_mut(run.len()).enumerate() {
                            out.copy_from_slice(
                                &changes[slot * size + score * rows..][run.clone()],
                            );
                        }
                    })
                }
            }
        })
        .reduce(|| Ok(()), Result::and)
    }
}

impl Engine for Separable<'_> {
    fn groups(&self) -> usize {
        self.inputs.groups.len()
    }

    fn baseline(&self) -> &[f64] {
        &self.baseline
    }

    fn reads(&self, group: usize) -> bool {
        !self.inputs.groups[group].members.is_empty()
    }

    fn footprint(&self) -> Footprint {
        match &self.model {
            Model::Terms(terms) => {
                let vectors = self.inputs.groups.iter().map(|group| terms.vectors(group)).max();
                let bytes_per_row = vectors.unwrap_or(0) * size_of::<f64>();
                Footprint { bytes_per_pair: 0, bytes_per_row, own_share: 0.0 }
            }
            Model::Kernel(kernel) => kernel.footprint(self.inputs.rows),
        }
    }

    fn donor_keys(&self, group: usize) -> Result<Vec<u32>> {
        Ok(self.inputs.donor_keys(&self.inputs.groups[group]))
    }

    fn run(&mut self, tallies: &mut [Tally], runtime: &Runtime) -> Result<()> {
        runtime.parallel(|progress| match &self.model {
            Model::Terms(terms) => {
                for_each_tally(tallies, |tally| self.run_terms(terms, tally, progress))
            }
            Model::Kernel(kernel) => self.run_kernel(kernel, tallies, progress),
        })
    }

    fn closed_form(&self, baselines: &[Baseline]) -> Option<ClosedForm<'_>> {
        let Model::Terms(terms) = &self.model else { return None };
        let is_squared =
            |baseline: &Baseline| baseline.scorer.loss.measure == Measure::Row(RowLoss::Squared);
        let applies = self.output.is_identity()
            && self.inputs.groups.iter().all(|group| group.is_swap())
            && baselines.iter().all(is_squared);
        let formula: ClosedForm = Box::new(move |group, baseline, strata| {
            let group = &self.inputs.groups[group];
            let expansion = terms.expand(&self.inputs, group);
            let own = expansion.basis.evaluate(self.inputs.rows, |member| {
                self.inputs.read(group.members[member].column)
            });
            moments::squared_error_sums(&expansion, &own, self.scores, baseline, strata)
        });
        applies.then_some(formula)
    }
}

impl NativeEngine for Separable<'_> {
    fn inputs(&self) -> &Inputs<'_> {
        &self.inputs
    }

    fn output(&self) -> &Output {
        &self.output
    }

    fn marginal(&self) -> Result<&dyn Marginal> {
        Ok(self)
    }

    fn score_changed(&self, changed: &[Changed]) -> Vec<f64> {
        let change = |changed: &Changed| match &self.model {
            Model::Terms(terms) => terms.change(&self.inputs, changed),
            Model::Kernel(kernel) => kernel.change(&self.inputs, changed),
        };
        let changes: Vec<Vec<f64>> = changed.par_iter().map(change).collect();
        let by_score =
            self.scores.chunks(self.inputs.rows).enumerate().flat_map(|(score, before)| {
                changed
                    .iter()
                    .zip(&changes)
                    .map(move |(one, change)| before[one.row] + change[score])
            });
        by_score.collect()
    }
}
