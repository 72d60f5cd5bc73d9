//! Sparse columns: a pair changes nothing unless its row or its donor stores a value.

use super::Separable;
use super::expansion::Expansion;
use crate::Result;
use crate::column::Values;
use crate::engine::native::{Group, Inputs};
use crate::pairs::Pairs;
use crate::runtime::Progress;
use crate::tally::Tally;

/// Scattered pairs cost several times what runs of rows do.
const ROWS_PER_STORED: usize = 32;

/// The rows that store a value for `group`, ascending, if they are few.
pub fn stored_rows(inputs: &Inputs, group: &Group) -> Option<Vec<u32>> {
    let mut stored = Vec::new();
    for member in &group.members {
        let Values::Sparse { rows, .. } = inputs.columns[member.column].values else { return None };
        stored.extend(rows.iter().map(|&row| row as u32));
    }
    stored.sort_unstable();
    stored.dedup();
    (group.is_swap() && stored.len() * ROWS_PER_STORED < inputs.rows).then_some(stored)
}

impl Separable<'_> {
    pub(super) fn tally_stored(
        &self,
        expansion: &Expansion,
        stored: &[u32],
        tally: &mut Tally,
        progress: &Progress,
    ) -> Result<()> {
        let Pairs::Permuted(permutations) = tally.pairs else {
            unreachable!("checked by the tally")
        };
        let (all, group) = (self.inputs.rows, &self.inputs.groups[tally.group]);
        // One row that stores nothing stands for all such rows, in the last place.
        let empty = stored.iter().zip(0..).find(|&(&row, at)| row != at).map(|(_, at)| at);
        let listed = [stored, &[empty.unwrap_or(stored.len() as u32)]].concat();
        let basis = expansion.basis.evaluate(listed.len(), |member| {
            let column = &self.inputs.columns[group.members[member].column];
            listed.iter().map(|&row| column.get(row as usize)).collect()
        });
        let mut is_stored = vec![0u64; all.div_ceil(64)];
        stored.iter().for_each(|&row| is_stored[row as usize / 64] |= 1 << (row % 64));
        let place = |row: u32| match is_stored[row as usize / 64] >> (row % 64) & 1 {
            0 => stored.len(),
            _ => stored.partition_point(|&other| other < row),
        };

        let (mut rows, mut donors, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let mut scores = Vec::new();
        for slot in 0..tally.pairs.slots() {
            let (given, taken) = (permutations.donors(slot), permutations.receivers(slot));
            rows.clear();
            donors.clear();
            rows.extend(
                stored.iter().copied().chain(stored.iter().map(|&row| taken[row as usize])),
            );
            donors.extend(
                stored.iter().map(|&row| given[row as usize]).chain(stored.iter().copied()),
            );
            places.clear();
            places.extend(donors[..stored.len()].iter().zip(0..).map(|(&to, at)| (at, place(to))));
            for at in 0..stored.len() {
                // A pair of two stored rows is among the first ones already.
                if place(rows[stored.len() + at]) == stored.len() {
                    (rows[places.len()], donors[places.len()]) =
                        (rows[stored.len() + at], stored[at]);
                    places.push((stored.len(), at));
                }
            }
            rows.truncate(places.len());
            scores.clear();
            scores.resize(self.scores.len() / all * rows.len(), 0.0);
            for (values, weights) in basis.chunks(listed.len()).zip(&expansion.weights) {
                for (score, weight) in weights {
                    let pairs = rows.iter().zip(&places);
                    for (change, (&row, &(own, given))) in
                        scores[score * rows.len()..].iter_mut().zip(pairs)
                    {
                        *change += weight.at(row as usize) * (values[given] - values[own]);
                    }
                }
            }
            if !rows.is_empty() {
                for (scores, before) in scores.chunks_mut(rows.len()).zip(self.scores.chunks(all)) {
                    scores
                        .iter_mut()
                        .zip(&rows)
                        .for_each(|(sum, &row)| *sum += before[row as usize]);
                }
                self.output.apply(&mut scores, rows.len());
                tally.add_some(slot, &rows, &donors[..rows.len()], &scores)?;
                tally.moved = true;
            }
            progress.check()?;
        }
        progress.advance(tally.share)
    }
}
