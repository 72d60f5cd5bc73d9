//! What the native engines share: the model's columns, and which of them each group moves.

use super::Engine;
use crate::Result;
use crate::column::Column;
use crate::output::Output;
use crate::pairs::rank_keys;
use crate::perturbation::Perturbation;
use crate::sage::{Chain, Marginal};
use std::borrow::Cow;

/// A model column that moves with a group.
#[derive(Clone, Copy)]
pub struct Member {
    pub column: usize,
    /// Which of the group's samplers draws it, or which of the host's columns supplies it.
    pub source: usize,
}

pub struct Group<'a> {
    pub members: Vec<Member>,
    pub perturbation: Perturbation<'a>,
    /// Whether the host computes the members from the perturbed data.
    pub is_supplied: bool,
}

impl Group<'_> {
    /// Whether rows receive their donors' own values.
    pub fn is_swap(&self) -> bool {
        !self.is_supplied && matches!(self.perturbation, Perturbation::Swap)
    }
}

pub struct Inputs<'a> {
    pub rows: usize,
    pub columns: Vec<Column<'a>>,
    pub groups: Vec<Group<'a>>,
}

impl<'a> Inputs<'a> {
    /// Drops the members that the model never reads.
    pub fn retain_members(&mut self, is_used: impl Fn(usize) -> bool) {
        for group in &mut self.groups {
            group.members.retain(|member| is_used(member.column));
        }
    }

    pub fn groups_of_column(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.columns.len()];
        for (position, group) in self.groups.iter().enumerate() {
            group.members.iter().for_each(|member| groups[member.column].push(position));
        }
        groups
    }

    /// Each column's place in `group`; `usize::MAX` for those outside it.
    pub fn member_of_column(&self, group: usize) -> Vec<usize> {
        let mut places = vec![usize::MAX; self.columns.len()];
        for (position, member) in self.groups[group].members.iter().enumerate() {
            places[member.column] = position;
        }
        places
    }

    /// For each column, the size of the first set of `chain` that knows it.
    pub fn column_arrivals(&self, chain: &Chain) -> Vec<usize> {
        let mut arrivals = vec![0; self.columns.len()];
        for (&group, size) in chain.order.iter().zip(1..) {
            self.groups[group].members.iter().for_each(|member| arrivals[member.column] = size);
        }
        arrivals
    }

    pub fn read(&self, column: usize) -> Cow<'a, [f64]> {
        self.columns[column].read(0..self.rows)
    }

    /// The value that `member` takes in `row` when it meets `donor`, unless it is supplied.
    #[inline(always)]
    pub fn received(&self, group: &Group, member: Member, row: usize, donor: usize) -> f64 {
        let column = &self.columns[member.column];
        match &group.perturbation {
            Perturbation::Swap => column.get(donor),
            Perturbation::Conditional(samplers) => {
                column.encode(samplers[member.source].draw(row, donor))
            }
        }
    }

    /// Keys that tell donors apart by their values, in sorted order.
    pub fn donor_keys(&self, group: &Group) -> Vec<u32> {
        match group.perturbation {
            Perturbation::Conditional(_) if !group.members.is_empty() => {
                (0..self.rows as u32).collect()
            }
            _ => rank_keys(self.rows, group.members.iter().map(|member| self.read(member.column))),
        }
    }
}

pub trait NativeEngine: Engine + Sync {
    fn inputs(&self) -> &Inputs<'_>;

    fn output(&self) -> &Output;

    /// Its groups must not overlap.
    fn marginal(&self) -> Result<&dyn Marginal>;

    /// The scores of some rows, before the output is applied, by the plainest route.
    fn score_changed(&self, changed: &[Changed]) -> Vec<f64>;
}

/// A row with other values in some columns.
pub struct Changed {
    pub row: usize,
    /// By ascending column.
    pub values: Vec<(usize, f64)>,
}

impl Changed {
    pub fn value(&self, inputs: &Inputs, column: usize) -> f64 {
        match self.values.binary_search_by_key(&column, |&(column, _)| column) {
            Ok(at) => self.values[at].1,
            Err(_) => inputs.columns[column].get(self.row),
        }
    }
}
