//! Engines predict perturbed rows.

pub mod callback;
pub mod check;
pub mod native;
mod receipts;
pub mod separable;
pub mod supplied;
pub mod trees;

use crate::Result;
use crate::pairs::Strata;
use crate::runtime::Runtime;
use crate::tally::{Baseline, Sums, Tally};
use rayon::prelude::*;

/// What an engine needs for each group in a pass.
pub struct Footprint {
    pub bytes_per_pair: usize,
    pub bytes_per_row: usize,
    /// The share of the memory budget that the engine keeps for itself, whatever the groups.
    pub own_share: f64,
}

/// Gives a group's averaged sums over all pairs without visiting them.
pub type ClosedForm<'a> = Box<dyn Fn(usize, &Baseline, &Strata) -> Sums + Sync + 'a>;

pub trait Engine {
    fn groups(&self) -> usize;

    /// The predictions for the untouched rows.
    fn baseline(&self) -> &[f64];

    /// Whether the model may read the group. Only those that it may are run.
    fn reads(&self, _group: usize) -> bool {
        true
    }

    fn footprint(&self) -> Footprint;

    /// A small number for each row, equal for rows that are interchangeable as donors.
    fn donor_keys(&self, group: usize) -> Result<Vec<u32>>;

    /// Adds every slot's predictions to each tally, in an order that does not depend on the threads.
    fn run(&mut self, tallies: &mut [Tally], runtime: &Runtime) -> Result<()>;

    /// A formula for exact importance, if one serves all of these losses.
    fn closed_form(&self, _baselines: &[Baseline]) -> Option<ClosedForm<'_>> {
        None
    }
}

/// Works on the tallies in parallel. Of several errors, the first group's is returned.
pub fn for_each_tally(
    tallies: &mut [Tally],
    work: impl Fn(&mut Tally) -> Result<()> + Sync + Send,
) -> Result<()> {
    tallies.par_iter_mut().with_max_len(1).map(work).reduce(|| Ok(()), Result::and)
}
