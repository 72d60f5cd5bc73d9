//! The sweep for everything else: groups, categories, and columns with many thresholds.
//!
//! Each row takes its own values and those of up to 63 donors down the trees together,
//! one in each *lane* of a bit mask. The lanes are sorted, so a leaf's lanes form few
//! runs, and each run is two writes to a difference array.

mod sweep;

use crate::engine::native::{Group, Inputs};
use crate::math::order_key;
use crate::pairs::Pairs;
use crate::perturbation::Perturbation;
use std::borrow::Cow;
use std::ops::Range;

pub const MOST_LANES: usize = 64;

/// What a group needs, for all blocks, to fill its lanes.
pub struct Donations<'d, 'a> {
    inputs: &'d Inputs<'a>,
    group: &'d Group<'a>,
    /// For a swap: the rank of each row's values, and the values themselves where they need no copy.
    ranks: Vec<u32>,
    columns: Vec<Option<Cow<'a, [f64]>>>,
}

impl<'d, 'a> Donations<'d, 'a> {
    pub fn new(inputs: &'d Inputs<'a>, group: &'d Group<'a>) -> Self {
        let is_swap = matches!(group.perturbation, Perturbation::Swap);
        let is_cheap = |column: usize| {
            is_swap && (group.members.len() == 1 || inputs.columns[column].is_borrowed())
        };
        let columns = group
            .members
            .iter()
            .map(|member| is_cheap(member.column).then(|| inputs.read(member.column)))
            .collect();
        Self {
            inputs,
            group,
            ranks: if is_swap { inputs.donor_keys(group) } else { Vec::new() },
            columns,
        }
    }

    /// The value of the group's `member`-th column; `None` as the donor is the row's own.
    #[inline(always)]
    fn value(&self, member: usize, row: usize, donor: Option<u32>) -> f64 {
        match (&self.columns[member], donor) {
            (Some(values), _) => values[donor.map_or(row, |donor| donor as usize)],
            (None, Some(donor)) => {
                self.inputs.received(self.group, self.group.members[member], row, donor as usize)
            }
            (None, None) => self.inputs.columns[self.group.members[member].column].get(row),
        }
    }

    /// Sorts the lanes. Equal keys share a lane.
    #[inline(always)]
    fn key(&self, row: usize, donor: Option<u32>) -> i64 {
        match self.group.perturbation {
            Perturbation::Swap => self.ranks[donor.map_or(row, |donor| donor as usize)].into(),
            _ if self.columns.len() == 1 => order_key(self.value(0, row, donor)),
            _ => donor.map_or(-1, i64::from),
        }
    }
}

/// The lanes of a block's rows for a run of slots.
pub struct Lanes {
    /// Lanes for each row, a multiple of eight.
    width: usize,
    /// By member, row and lane.
    values: Vec<f64>,
    /// By row, for a group of one column: the last value of each eight lanes but the last eight.
    pivots: Vec<[f64; 8]>,
    /// By row: the lanes in use.
    used: Vec<u64>,
    /// By member and row: the lanes whose value is missing.
    missing: Vec<u64>,
    /// By slot and row, with the row's own values as a last slot.
    lane_of_slot: Vec<u8>,
}

impl Lanes {
    #[inline(always)]
    pub fn new(
        donations: &Donations,
        pairs: &Pairs,
        slots: Range<usize>,
        rows: Range<usize>,
    ) -> Self {
        let (size, members) = (rows.len(), donations.columns.len());
        let width = (slots.len() + 1).next_multiple_of(8);
        let mut lanes = Self {
            width,
            values: vec![f64::NAN; members * size * width],
            pivots: Vec::new(),
            used: vec![0; size],
            missing: vec![0; members * size],
            lane_of_slot: vec![0; (slots.len() + 1) * size],
        };
        let donors: Vec<_> = slots.map(|slot| pairs.donors(slot, rows.clone())).collect();
        let (mut keys, mut ranks) = (vec![i64::MAX; width], [0; MOST_LANES]);
        for (index, row) in rows.enumerate() {
            let donor = |slot: usize| donors.get(slot).map(|donors| donors[index]);
            (0..=donors.len()).for_each(|slot| keys[slot] = donations.key(row, donor(slot)));
            // Counting the smaller keys vectorises, and is several times faster than sorting.
            let mut occupied = 0u64;
            for (rank, own) in ranks.iter_mut().zip(&keys[..=donors.len()]) {
                *rank = keys.iter().map(|key| u64::from(key < own)).sum();
                occupied |= 1 << *rank;
            }
            lanes.used[index] = u64::MAX >> (u64::BITS - occupied.count_ones());
            for (slot, rank) in ranks[..=donors.len()].iter().enumerate() {
                let lane = (occupied & ((1 << rank) - 1)).count_ones() as usize;
                lanes.lane_of_slot[slot * size + index] = lane as u8;
                for member in 0..members {
                    let value = donations.value(member, row, donor(slot));
                    lanes.values[(member * size + index) * width + lane] = value;
                    lanes.missing[member * size + index] |= u64::from(value.is_nan()) << lane;
                }
            }
        }
        if members == 1 {
            let pivot =
                |values: &[f64], eighth: usize| values[..width - 1].get(8 * eighth + 7).copied();
            let pivots =
                |values| std::array::from_fn(|eighth| pivot(values, eighth).unwrap_or(f64::NAN));
            lanes.pivots = lanes.values.chunks(width).map(pivots).collect();
        }
        lanes
    }

    /// Where, in the table that [`Self::sweep`] fills, each row's first score is for `slot`.
    /// One past the last slot gives the rows' own values.
    pub fn positions(&self, slot: usize) -> impl Iterator<Item = usize> + Clone {
        let size = self.used.len();
        self.lane_of_slot[slot * size..][..size]
            .iter()
            .enumerate()
            .map(|(row, &lane)| row * (self.width + 1) + usize::from(lane))
    }

    /// The distance between a row's scores in that table.
    pub fn score_stride(&self) -> usize {
        self.used.len() * (self.width + 1)
    }
}
