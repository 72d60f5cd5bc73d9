//! What the native engines share: the model's columns, and which of them each group moves.

use super::Engine;
use super::callback::{Batch, Segment};
use crate::column::Column;
use crate::pairs::rank_keys;
use crate::perturbation::Perturbation;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use std::borrow::Cow;

/// A model column that moves with a group.
#[derive(Clone, Copy)]
pub struct Member {
    pub column: usize,
    /// Which of the group's samplers draws it, under conditional sampling.
    pub sampler: usize,
}

pub struct Group<'a> {
    pub members: Vec<Member>,
    pub perturbation: Perturbation<'a>,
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

    pub fn read(&self, column: usize) -> Cow<'a, [f64]> {
        self.columns[column].read(0..self.rows)
    }

    /// The value that `member` takes in `row` when it meets `donor`.
    #[inline(always)]
    pub fn received(&self, group: &Group, member: Member, row: usize, donor: usize) -> f64 {
        let column = &self.columns[member.column];
        match &group.perturbation {
            Perturbation::Swap => column.get(donor),
            Perturbation::Conditional(samplers) => {
                column.encode(samplers[member.sampler].draw(row, donor))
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

    /// The prediction for one pair, by the plainest route.
    fn predict_pair(&self, group: usize, row: usize, donor: usize) -> Vec<f64>;
}

/// About `count` pairs spread over the groups, with the engine's predictions for them:
/// for checking an import against its library.
pub fn sample_pairs(engine: &(impl NativeEngine + ?Sized), count: usize) -> (Batch, Vec<f64>) {
    let inputs = engine.inputs();
    let sampled = inputs.groups.len().min(count);
    let mut generator = ChaCha8Rng::seed_from_u64(0);
    let mut draw = || -> Vec<u32> {
        (0..count / sampled).map(|_| generator.random_range(0..inputs.rows as u32)).collect()
    };
    let (mut rows, mut segments, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
    for group in (0..sampled).map(|index| index * inputs.groups.len() / sampled) {
        let (receivers, donors) = (draw(), draw());
        let own = receivers.iter().map(|&row| row as usize);
        pairs.extend(own.clone().zip(&donors).map(|(row, &donor)| (group, row, donor as usize)));
        segments.push(Segment::new(group, &inputs.groups[group].perturbation, own, donors));
        rows.extend(receivers);
    }
    let by_pair: Vec<Vec<f64>> = pairs
        .par_iter()
        .map(|&(group, row, donor)| engine.predict_pair(group, row, donor))
        .collect();
    let by_output =
        (0..by_pair[0].len()).flat_map(|output| by_pair.iter().map(move |all| all[output]));
    (Batch { rows: Some(rows), segments }, by_output.collect())
}
