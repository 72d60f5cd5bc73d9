//! The sweep for everything else: groups, categories, and columns with many thresholds.
//!
//! Each row takes its own values and those of up to 63 donors down the trees together,
//! one in each *lane* of a bit mask. The lanes are sorted, so a leaf's lanes form few
//! runs, and each run is two writes to a difference array.

use super::block::Block;
use crate::forest::partition::{Item, partition};
use crate::Result;
use crate::engine::native::{Group, Inputs};
use crate::forest::{Forest, Rule, Tree, View};
use crate::math::order_key;
use crate::pairs::Pairs;
use crate::perturbation::Perturbation;
use crate::runtime::Progress;
use crate::simd::{at_most_mask, portable_mask};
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
    /// By row: the lanes in use.
    used: Vec<u64>,
    /// By member and row: the lanes whose value is missing.
    missing: Vec<u64>,
    /// By slot and row, with the row's own values as a last slot.
    lane_of_slot: Vec<u8>,
}

impl Lanes {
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
            values: vec![0.0; members * size * width],
            used: vec![0; size],
            missing: vec![0; members * size],
            lane_of_slot: vec![0; (slots.len() + 1) * size],
        };
        let donors: Vec<_> = slots.map(|slot| pairs.donors(slot, rows.clone())).collect();
        let mut sorted = Vec::new();
        for (index, row) in rows.enumerate() {
            let donor = |slot: usize| donors.get(slot).map(|donors| donors[index]);
            sorted.clear();
            sorted.extend((0..=donors.len()).map(|slot| (donations.key(row, donor(slot)), slot)));
            sorted.sort_unstable_by_key(|&(key, _)| key);
            for (lane, equal) in sorted.chunk_by(|a, b| a.0 == b.0).enumerate() {
                lanes.used[index] |= 1 << lane;
                equal
                    .iter()
                    .for_each(|&(_, slot)| lanes.lane_of_slot[slot * size + index] = lane as u8);
                for member in 0..members {
                    let value = donations.value(member, row, donor(equal[0].1));
                    lanes.values[(member * size + index) * width + lane] = value;
                    lanes.missing[member * size + index] |= u64::from(value.is_nan()) << lane;
                }
            }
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

    /// Fills `table`, by score, row and lane, with each row's sums up to a constant of that row.
    /// `member_of_column` is `usize::MAX` for the columns outside the group.
    pub fn sweep(
        &self,
        forest: &Forest,
        block: &Block,
        group: usize,
        member_of_column: &[usize],
        table: &mut Vec<i64>,
        progress: &Progress,
    ) -> Result<()> {
        table.clear();
        table.resize(forest.scores() * self.score_stride(), 0);
        let spare = vec![Bundle::default(); self.used.len()];
        let mut sweep =
            Sweep { lanes: self, block, member_of_column, table, stack: Vec::new(), spare };
        for (tree, node, rows) in block.starts(group) {
            sweep.reserve(rows.len());
            for (bundle, &row) in sweep.stack.iter_mut().zip(rows) {
                *bundle = Bundle { lanes: self.used[usize::from(row)], row };
            }
            sweep.descend(&forest.trees[tree], node, 0..rows.len(), rows.len());
            progress.check()?;
        }
        for sums in table.chunks_mut(self.width + 1) {
            for lane in 1..self.width {
                sums[lane] = sums[lane].wrapping_add(sums[lane - 1]);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn going_left(&self, member: usize, bundle: Bundle, rule: Rule) -> u64 {
        let position = member * self.used.len() + bundle.row();
        let values = &self.values[position * self.width..][..self.width];
        match rule {
            Rule::AtMost(threshold) => at_most_mask(values, threshold),
            Rule::NotAbove(threshold) => at_most_mask(values, threshold) | self.missing[position],
            Rule::Categories(_) => portable_mask(
                &values[..MOST_LANES - bundle.lanes.leading_zeros() as usize],
                |value| rule.goes_left(value),
            ),
        }
    }
}

/// A row with those of its lanes that reach a node.
#[derive(Clone, Copy, Default)]
struct Bundle {
    lanes: u64,
    row: u16,
}

impl Item for Bundle {
    #[inline(always)]
    fn row(self) -> usize {
        self.row.into()
    }
}

struct Sweep<'s, 'a> {
    lanes: &'s Lanes,
    block: &'s Block<'a>,
    member_of_column: &'s [usize],
    table: &'s mut [i64],
    /// The bundles of the nodes on the way down.
    stack: Vec<Bundle>,
    spare: Vec<Bundle>,
}

impl Sweep<'_, '_> {
    #[inline(always)]
    fn reserve(&mut self, length: usize) {
        if self.stack.len() < length {
            self.stack.resize(2 * length, Bundle::default());
        }
    }

    /// Takes the bundles at `here` down from `node`. The stack is free from `top`.
    fn descend(&mut self, tree: &Tree, node: usize, here: Range<usize>, top: usize) {
        let (column, rule, left) = match tree.view(node) {
            View::Split { column, rule, left } => (column, rule, left),
            View::Leaf(leaf) => {
                for amount in leaf.amounts().iter().filter(|amount| amount.value != 0) {
                    self.add(here.clone(), amount.score as usize, amount.value);
                }
                return;
            }
        };
        let (lefts, rights) = match self.member_of_column[column] {
            usize::MAX => {
                let count = partition(
                    &mut self.stack[here.clone()],
                    &mut self.spare,
                    &self.block.values[column],
                    rule,
                );
                (here.start..here.start + count, here.start + count..here.end)
            }
            member => crate::simd::vectorized(
                #[inline(always)]
                || self.divide(member, rule, here, top),
            ),
        };
        let top = top.max(rights.end);
        if !lefts.is_empty() {
            self.descend(tree, left, lefts, top);
        }
        if !rights.is_empty() {
            self.descend(tree, left + 1, rights, top);
        }
    }

    /// Divides each bundle's lanes at a split on the group. The left halves stay in place.
    #[inline(always)]
    fn divide(
        &mut self,
        member: usize,
        rule: Rule,
        here: Range<usize>,
        top: usize,
    ) -> (Range<usize>, Range<usize>) {
        self.reserve(top + here.len());
        let (mut left, mut right) = (here.start, top);
        for index in here.clone() {
            let bundle = self.stack[index];
            let going_left = self.lanes.going_left(member, bundle, rule) & bundle.lanes;
            self.stack[left] = Bundle { lanes: going_left, ..bundle };
            self.stack[right] = Bundle { lanes: bundle.lanes ^ going_left, ..bundle };
            left += usize::from(going_left != 0);
            right += usize::from(going_left != bundle.lanes);
        }
        (here.start..left, top..right)
    }

    #[inline(always)]
    fn add(&mut self, here: Range<usize>, score: usize, value: i64) {
        let table = &mut self.table[score * self.lanes.score_stride()..];
        for bundle in &self.stack[here] {
            let sums = &mut table[bundle.row() * (self.lanes.width + 1)..];
            let mut lanes = bundle.lanes;
            while lanes != 0 {
                // Adding the lowest set bit clears its run and sets the bit after it.
                let carried = lanes.wrapping_add(lanes & lanes.wrapping_neg());
                let (start, end) =
                    (lanes.trailing_zeros() as usize, carried.trailing_zeros() as usize);
                sums[start] = sums[start].wrapping_add(value);
                sums[end] = sums[end].wrapping_sub(value);
                lanes &= carried;
            }
        }
    }
}
