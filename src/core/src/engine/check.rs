//! Checks an import against its library's own predictions.

use super::callback::{Batch, Segment};
use super::native::{Changed, Group, Inputs, Member, NativeEngine};
use crate::column::Values;
use crate::math::order_key;
use crate::{Error, Result};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// Pairs that really change each group, and each of its columns: at least `least` in all.
/// `data` holds the user's columns, since an import may be wrong about which of them matter.
pub fn changing_pairs(data: &Inputs, least: usize) -> Batch {
    let each = least.div_ceil(data.groups.len()).max(2);
    let pairs_of = |(position, group): (usize, &Group)| {
        let mut generator = ChaCha8Rng::seed_from_u64(position as u64);
        let count = if group.members.is_empty() { each } else { each.max(group.members.len()) };
        let pair = |index: usize| {
            let (row, donor) = changing_pair(data, group, index, &mut generator);
            (row as u32, donor as u32)
        };
        let (rows, donors): (Vec<u32>, Vec<u32>) = (0..count).map(pair).unzip();
        let receivers = rows.iter().map(|&row| row as usize);
        (Segment::new(position, &group.perturbation, receivers, donors), rows)
    };
    let (segments, rows): (Vec<_>, Vec<_>) =
        data.groups.par_iter().enumerate().map(pairs_of).unzip();
    Batch { rows: Some(rows.concat()), segments }
}

/// Pair number `index` of a group: one that changes its `index`-th column, unless that is constant.
fn changing_pair(
    data: &Inputs,
    group: &Group,
    index: usize,
    generator: &mut ChaCha8Rng,
) -> (usize, usize) {
    let (row, start) = (generator.random_range(0..data.rows), generator.random_range(0..data.rows));
    let Some(&member) = group.members.get(index % group.members.len().max(1)) else {
        return (row, start);
    };
    let column = &data.columns[member.column];
    // A search through all rows would undo the saving of a sparse column.
    let row = match column.values {
        Values::Sparse { rows: [], .. } => return (row, start),
        Values::Sparse { rows, .. } => rows[row % rows.len()] as usize,
        _ => row,
    };
    let changes = |row: usize, donor: usize| {
        order_key(data.received(group, member, row, donor)) != order_key(column.get(row))
    };
    let donor =
        (start..data.rows).chain(0..start).find(|&donor| changes(row, donor)).unwrap_or(start);
    // A rare value has to be both given and lost.
    if index % 2 == 1 && changes(donor, row) { (donor, row) } else { (row, donor) }
}

/// A library's own values, output after output, and how far from them each output may be.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub values: &'a [f64],
    pub tolerances: &'a [f64],
}

impl Reference<'_> {
    fn compare(self, actual: &[f64], place: &str) -> Result<()> {
        let rows = (self.values.len() / self.tolerances.len()).max(1);
        let is_close = |(index, (actual, expected)): (usize, (&f64, &f64))| {
            (actual - expected).abs() <= self.tolerances[index / rows]
        };
        if actual.len() == self.values.len()
            && actual.iter().zip(self.values).enumerate().all(is_close)
        {
            return Ok(());
        }
        Err(Error::Model(format!("the import does not reproduce the model's predictions{place}")))
    }
}

/// A row that receives a donor's values for a group.
pub struct Pair<'a> {
    pub group: usize,
    pub row: usize,
    pub donor: usize,
    /// The columns of the group's bundle, if the host supplies them.
    pub supplied: &'a [f64],
}

impl Pair<'_> {
    fn changed(&self, inputs: &Inputs) -> Changed {
        let group = &inputs.groups[self.group];
        let value = |member: Member| match group.is_supplied {
            true => inputs.columns[member.column].encode(self.supplied[member.source]),
            false => inputs.received(group, member, self.row, self.donor),
        };
        let mut values: Vec<_> = group.members.iter().map(|&at| (at.column, value(at))).collect();
        values.sort_unstable_by_key(|&(column, _)| column);
        Changed { row: self.row, values }
    }
}

pub struct Expected<'a> {
    pub untouched: Reference<'a>,
    pub pairs: Vec<Pair<'a>>,
    pub permuted: Reference<'a>,
    /// The scores of the pairs too, where predictions are classes and would hide most errors.
    pub scores: Option<Reference<'a>>,
}

impl Expected<'_> {
    pub fn check(&self, engine: &dyn NativeEngine) -> Result<()> {
        const PERMUTED: &str = " on permuted rows";
        self.untouched.compare(engine.baseline(), "")?;
        let changed: Vec<_> = self.pairs.iter().map(|pair| pair.changed(engine.inputs())).collect();
        let mut scores = engine.score_changed(&changed);
        self.scores.map_or(Ok(()), |expected| expected.compare(&scores, PERMUTED))?;
        engine.output().apply(&mut scores, self.pairs.len());
        self.permuted.compare(&scores, PERMUTED)
    }
}
