//! The values that a group's columns take in one pass, however they come about.

use super::native::{Group, Inputs};
use crate::pairs::Pairs;
use crate::perturbation::Perturbation;
use crate::tally::Tally;
use std::borrow::Cow;
use std::ops::Range;

pub struct Receipts<'r> {
    inputs: &'r Inputs<'r>,
    pub group: &'r Group<'r>,
    pub pairs: Pairs<'r>,
    /// By member, slot and row, if the host supplied them.
    supplied: Vec<f64>,
}

impl<'r> Receipts<'r> {
    pub fn new<'t: 'r>(inputs: &'r Inputs<'r>, tally: &mut Tally<'t>) -> Self {
        Self {
            inputs,
            group: &inputs.groups[tally.group],
            pairs: tally.pairs.clone(),
            supplied: std::mem::take(&mut tally.supplied),
        }
    }

    pub fn members(&self) -> usize {
        self.group.members.len()
    }

    /// The untouched values of the group's `member`-th column.
    pub fn own(&self, member: usize, rows: Range<usize>) -> Cow<'r, [f64]> {
        self.inputs.columns[self.group.members[member].column].read(rows)
    }

    /// What `rows` receive for that column in `slot`.
    pub fn get(&self, member: usize, slot: usize, rows: Range<usize>) -> Cow<'_, [f64]> {
        let definition = self.group.members[member];
        let column = &self.inputs.columns[definition.column];
        if self.group.is_supplied {
            let start = (member * self.pairs.slots() + slot) * self.inputs.rows;
            return Cow::Borrowed(&self.supplied[start..][rows]);
        }
        let donors = self.pairs.donors(slot, rows.clone());
        match &self.group.perturbation {
            Perturbation::Swap => donors.iter().map(|&donor| column.get(donor as usize)).collect(),
            Perturbation::Conditional(samplers) => {
                let sampler = &samplers[definition.source];
                let draw = |(row, &donor)| column.encode(sampler.draw(row, donor as usize));
                rows.zip(donors.iter()).map(draw).collect()
            }
        }
    }
}
