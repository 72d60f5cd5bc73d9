//! The sweep for everything else: groups, categories, and columns with many thresholds.
//!
//! Each row takes its own values and those of up to 63 donors down the trees together,
//! one in each *lane* of a bit mask. The lanes are sorted, so a leaf's lanes form few
//! runs, and each run is two writes to a difference array.

mod intervals;
mod sweep;

pub use intervals::{Interval, Reach};

use crate::engine::native::Inputs;
use crate::engine::receipts::Receipts;
use crate::math::order_key;
use crate::simd::vectorized;
use std::borrow::Cow;
use std::ops::Range;

pub const MOST_LANES: usize = 64;

/// What a group needs, for all blocks, to fill its lanes.
pub struct Donations<'d> {
    receipts: &'d Receipts<'d>,
    /// For a swap: the rank of each row's values.
    ranks: Vec<u32>,
}

impl<'d> Donations<'d> {
    pub fn new(inputs: &Inputs, receipts: &'d Receipts<'d>) -> Self {
        let group = receipts.group;
        Self {
            receipts,
            ranks: if group.is_swap() && group.members.len() > 1 {
                inputs.donor_keys(group)
            } else {
                Vec::new()
            },
        }
    }

    /// By slot and row, with the rows' own as a last slot.
    fn values(
        &self,
        member: usize,
        slots: Range<usize>,
        rows: &Range<usize>,
    ) -> Vec<Cow<'d, [f64]>> {
        let received = slots.map(|slot| self.receipts.get(member, slot, rows.clone()));
        received.chain([self.receipts.own(member, rows.clone())]).collect()
    }

    /// Likewise the keys that sort the lanes, given the `first` member's values. Equal keys share a lane.
    fn keys(
        &self,
        first: &[Cow<[f64]>],
        slots: Range<usize>,
        rows: &Range<usize>,
    ) -> Vec<Vec<i64>> {
        if self.receipts.members() == 1 {
            return first
                .iter()
                .map(|values| values.iter().map(|&x| order_key(x)).collect())
                .collect();
        }
        let key = |row: usize| self.ranks.get(row).map_or(row as i64, |&rank| rank.into());
        let of_slot = |slot| {
            self.receipts
                .pairs
                .donors(slot, rows.clone())
                .iter()
                .map(|&donor| key(donor as usize))
                .collect()
        };
        let own = rows.clone().map(|row| if self.ranks.is_empty() { -1 } else { key(row) });
        slots.map(of_slot).chain([own.collect()]).collect()
    }
}

#[repr(align(64))]
struct Pivots([f64; 8]);

/// The lanes of a block's rows for a run of slots.
pub struct Lanes {
    /// Lanes for each row, a multiple of eight.
    width: usize,
    /// By member, row and lane.
    values: Vec<f64>,
    /// Where they start, which is at a cache line.
    first: usize,
    /// By row, for a group of one column: the last value of each eight lanes but the last eight.
    pivots: Vec<Pivots>,
    /// By row: the lanes in use.
    used: Vec<u64>,
    /// By member and row: the lanes whose value is missing.
    missing: Vec<u64>,
    /// By slot and row, with the row's own values as a last slot.
    lane_of_slot: Vec<u8>,
}

impl Lanes {
    pub fn new(donations: &Donations, slots: Range<usize>, rows: Range<usize>) -> Self {
        vectorized(
            #[inline(always)]
            || Self::fill(donations, slots, rows),
        )
    }

    #[inline(always)]
    fn fill(donations: &Donations, slots: Range<usize>, rows: Range<usize>) -> Self {
        let (size, members) = (rows.len(), donations.receipts.members());
        let width = (slots.len() + 1).next_multiple_of(8);
        let values = vec![f64::NAN; members * size * width + 7];
        let mut lanes = Self {
            width,
            first: values.as_ptr().align_offset(64).min(7),
            values,
            pivots: Vec::new(),
            used: vec![0; size],
            missing: vec![0; members * size],
            lane_of_slot: vec![0; (slots.len() + 1) * size],
        };
        let mut values = donations.values(0, slots.clone(), &rows);
        let all_keys = donations.keys(&values, slots.clone(), &rows);
        let (mut keys, mut ranks) = (vec![i64::MAX; width], [0; MOST_LANES]);
        for index in 0..size {
            keys.iter_mut().zip(&all_keys).for_each(|(key, keys)| *key = keys[index]);
            // Counting the smaller keys vectorises, and is several times faster than sorting.
            let mut occupied = 0u64;
            for (rank, own) in ranks.iter_mut().zip(&keys[..all_keys.len()]) {
                *rank = keys.iter().map(|key| u64::from(key < own)).sum();
                occupied |= 1 << *rank;
            }
            lanes.used[index] = u64::MAX >> (u64::BITS - occupied.count_ones());
            for (slot, rank) in ranks[..all_keys.len()].iter().enumerate() {
                let lane = (occupied & ((1 << rank) - 1)).count_ones();
                lanes.lane_of_slot[slot * size + index] = lane as u8;
            }
        }
        for member in 0..members {
            if member > 0 {
                values = donations.values(member, slots.clone(), &rows);
            }
            for (values, places) in values.iter().zip(lanes.lane_of_slot.chunks(size)) {
                for (index, (&value, &lane)) in (member * size..).zip(values.iter().zip(places)) {
                    lanes.values[lanes.first + index * width + usize::from(lane)] = value;
                    lanes.missing[index] |= u64::from(value.is_nan()) << lane;
                }
            }
        }
        if members == 1 {
            let pivot =
                |values: &[f64], eighth: usize| values[..width - 1].get(8 * eighth + 7).copied();
            let pivots = |values| {
                Pivots(std::array::from_fn(|eighth| pivot(values, eighth).unwrap_or(f64::NAN)))
            };
            lanes.pivots = lanes.values[lanes.first..].chunks_exact(width).map(pivots).collect();
        }
        lanes
    }

    #[inline(always)]
    fn of_row(&self, member: usize, row: usize) -> &[f64] {
        &self.values[self.first + (member * self.used.len() + row) * self.width..][..self.width]
    }

    /// Readies a `table` of differences between lanes, by score, row and lane.
    pub fn clear(&self, table: &mut Vec<i64>, scores: usize) {
        table.clear();
        table.resize(scores * self.score_stride(), 0);
    }

    /// Turns the differences into each row's sums, up to a constant of that row.
    pub fn accumulate(&self, table: &mut [i64]) {
        for sums in table.chunks_mut(self.width + 1) {
            for lane in 1..self.width {
                sums[lane] = sums[lane].wrapping_add(sums[lane - 1]);
            }
        }
    }

    /// Where, in that table, each row's first score is for `slot`.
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
