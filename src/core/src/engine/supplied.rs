//! Scores in Rust the groups whose columns only the host can compute, such as a product of two
//! features or the spline of a drawn value.
//!
//! Groups that share no model column make a *bundle*, which the host perturbs and processes once.

use super::callback::{Caller, Request};
use super::native::NativeEngine;
use super::{ClosedForm, Engine, Footprint};
use crate::Result;
use crate::runtime::Runtime;
use crate::tally::{Baseline, Tally};
use rayon::prelude::*;

pub struct Bundle {
    pub groups: Vec<usize>,
    /// The model columns that the host gives for it, in that order.
    pub columns: Vec<usize>,
}

pub struct Supplied<'s, 'a> {
    pub engine: &'s mut dyn NativeEngine,
    /// Its groups are the bundles.
    pub caller: Caller<'a>,
    /// For exact importance each has one group, since the groups' donors then differ.
    pub bundles: Vec<Bundle>,
}

impl Supplied<'_, '_> {
    fn supply(&mut self, position: usize, tallies: &mut [Tally], runtime: &Runtime) -> Result<()> {
        let (bundle, inputs) = (&self.bundles[position], self.engine.inputs());
        let mut wanting: Vec<&mut Tally> =
            tallies.iter_mut().filter(|tally| bundle.groups.contains(&tally.group)).collect();
        let Some(first) = wanting.first() else { return Ok(()) };
        let request = Request { group: position, pairs: first.pairs.clone(), share: 0.0 };
        let answer = self.caller.ask(&[request], bundle.columns.len(), runtime)?.remove(0);
        let fill = |tally: &mut &mut Tally| {
            let (members, size) = (&inputs.groups[tally.group].members, tally.pairs.slots());
            tally.supplied = vec![0.0; members.len() * size * inputs.rows];
            for (member, values) in
                members.iter().zip(tally.supplied.chunks_mut(size * inputs.rows))
            {
                let column = &inputs.columns[member.column];
                let own = column.raw().read(0..inputs.rows);
                for (slot, values) in values.chunks_mut(inputs.rows).enumerate() {
                    answer.copy_to(member.source, slot, &own, values);
                    values.iter_mut().for_each(|value| *value = column.encode(*value));
                }
            }
        };
        runtime.parallel(|_| {
            wanting.par_iter_mut().for_each(fill);
            Ok(())
        })
    }
}

impl Engine for Supplied<'_, '_> {
    fn groups(&self) -> usize {
        self.engine.groups()
    }

    fn baseline(&self) -> &[f64] {
        self.engine.baseline()
    }

    fn reads(&self, group: usize) -> bool {
        self.engine.reads(group)
    }

    fn footprint(&self) -> Footprint {
        let own = self.engine.footprint();
        // A bundle's answer and its groups' copies of it are held together.
        let columns = |bundle: &Bundle| bundle.columns.len().div_ceil(bundle.groups.len());
        let Some(widest) = self.bundles.iter().map(columns).max() else { return own };
        Footprint {
            bytes_per_pair: own.bytes_per_pair + 2 * widest * size_of::<f64>() + Caller::PAIR_BYTES,
            own_share: own.own_share.max(Caller::OWN_SHARE),
            ..own
        }
    }

    fn donor_keys(&self, group: usize) -> Result<Vec<u32>> {
        match self.bundles.iter().position(|bundle| bundle.groups.contains(&group)) {
            Some(bundle) => self.caller.donor_keys(bundle),
            None => self.engine.donor_keys(group),
        }
    }

    fn run(&mut self, tallies: &mut [Tally], runtime: &Runtime) -> Result<()> {
        for bundle in 0..self.bundles.len() {
            self.supply(bundle, tallies, runtime)?;
        }
        self.engine.run(tallies, runtime)
    }

    fn closed_form(&self, baselines: &[Baseline]) -> Option<ClosedForm<'_>> {
        self.engine.closed_form(baselines)
    }
}
