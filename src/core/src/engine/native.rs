//! What the native engines share: the model's columns, and which of them each group moves.

use super::Engine;
use super::callback::{Batch, Segment};
use crate::column::Column;
use crate::pairs::rank_keys;
use crate::perturbation::Perturbation;
use crate::{Error, Result};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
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

    /// The predictions for some pairs, by the plainest route.
    fn predict_pairs(&self, pairs: &[Pair]) -> Vec<f64>;
}

/// A row that receives a donor's values for a group.
#[derive(Clone, Copy)]
pub struct Pair {
    pub group: usize,
    pub row: usize,
    pub donor: usize,
}

/// About `count` pairs of rows spread over the groups, for checking an import against its library.
pub fn sample_pairs(perturbations: &[Perturbation], all_rows: usize, count: usize) -> Batch {
    let sampled = perturbations.len().min(count);
    let mut generator = ChaCha8Rng::seed_from_u64(0);
    let mut draw = || -> Vec<u32> {
        (0..count / sampled).map(|_| generator.random_range(0..all_rows as u32)).collect()
    };
    let (mut rows, mut segments) = (Vec::new(), Vec::new());
    for group in (0..sampled).map(|index| index * perturbations.len() / sampled) {
        let (receivers, donors) = (draw(), draw());
        let own = receivers.iter().map(|&row| row as usize);
        segments.push(Segment::new(group, &perturbations[group], own, donors));
        rows.extend(receivers);
    }
    Batch { rows: Some(rows), segments }
}

/// A library's own predictions.
pub struct Expected<'a> {
    pub untouched: &'a [f64],
    /// For the pairs that [`sample_pairs`] gives for `count`.
    pub permuted: &'a [f64],
    pub count: usize,
    /// The rounding to allow, relative to the largest prediction.
    pub tolerance: f64,
}

impl Expected<'_> {
    pub fn check(&self, engine: &dyn NativeEngine) -> Result<()> {
        self.compare(engine.baseline(), self.untouched, "")?;
        let inputs = engine.inputs();
        let swaps = vec![Perturbation::Swap; inputs.groups.len()];
        let Batch { rows, segments } = sample_pairs(&swaps, inputs.rows, self.count);
        let donors = segments
            .iter()
            .flat_map(|part| part.donors.iter().map(|&donor| (part.group, donor as usize)));
        let pair = |((group, donor), row): (_, u32)| Pair { group, row: row as usize, donor };
        let pairs: Vec<Pair> = donors.zip(rows.unwrap_or_default()).map(pair).collect();
        self.compare(&engine.predict_pairs(&pairs), self.permuted, " on permuted rows")
    }

    fn compare(&self, actual: &[f64], expected: &[f64], place: &str) -> Result<()> {
        let limit =
            self.tolerance * expected.iter().fold(0.0, |most: f64, value| most.max(value.abs()));
        let is_close = |(actual, expected): (&f64, &f64)| (actual - expected).abs() <= limit;
        if limit.is_finite()
            && actual.len() == expected.len()
            && actual.iter().zip(expected).all(is_close)
        {
            return Ok(());
        }
        Err(Error::Model(format!("the import does not reproduce the model's predictions{place}")))
    }
}
