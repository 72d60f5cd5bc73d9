//! Takes bundles of lanes down the trees.

use super::{Lanes, MOST_LANES};
use crate::Result;
use crate::engine::trees::block::{Block, Entry};
use crate::forest::{Amount, Forest, Rule, Tree, View};
use crate::runtime::Progress;
use crate::simd::{Vectors, portable_mask, with_vectors};
use std::ops::Range;

impl Lanes {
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
        self.clear(table, forest.scores());
        let mut sweep = Sweep {
            lanes: self,
            block,
            member_of_column,
            bundles: Vec::new(),
            waiting: Vec::new(),
        };
        with_vectors(
            #[inline(always)]
            |vectors| {
                for Entry { tree, node, rows, .. } in block.starts(forest, group) {
                    sweep.run(vectors, tree, node, rows, table);
                    progress.check()?;
                }
                Ok(())
            },
        )?;
        self.accumulate(table);
        Ok(())
    }
}

/// A row with those of its lanes that reach a node.
#[derive(Clone, Copy, Default)]
struct Bundle {
    lanes: u64,
    row: usize,
}

struct Sweep<'s, 'a> {
    lanes: &'s Lanes,
    block: &'s Block<'a>,
    member_of_column: &'s [usize],
    /// A stack of runs of bundles, and the node and run of each branch that waits.
    bundles: Vec<Bundle>,
    waiting: Vec<(usize, Range<usize>)>,
}

impl Sweep<'_, '_> {
    /// Takes `rows` down from `node`. At a split, the left side stays in place and waits, and
    /// the right side goes on top of the stack.
    #[inline(always)]
    fn run(&mut self, vectors: Vectors, tree: &Tree, node: usize, rows: &[u16], table: &mut [i64]) {
        self.reserve(rows.len());
        for (bundle, &row) in self.bundles.iter_mut().zip(rows) {
            *bundle = Bundle { lanes: self.lanes.used[usize::from(row)], row: row.into() };
        }
        let mut next = Some((node, 0..rows.len()));
        while let Some((node, here)) = next {
            next = match tree.view(node) {
                View::Leaf(leaf) => {
                    for &amount in leaf.amounts().iter().filter(|amount| amount.value != 0) {
                        self.add(&self.bundles[here.clone()], amount, table);
                    }
                    self.waiting.pop()
                }
                View::Split { column, rule, left } => {
                    let (lefts, rights) = self.split(vectors, column, rule, here.clone());
                    let staying = (left, here.start..here.start + lefts);
                    if rights == 0 {
                        Some(staying)
                    } else {
                        self.waiting.extend((lefts > 0).then_some(staying));
                        Some((left + 1, here.end..here.end + rights))
                    }
                }
            };
        }
    }

    #[inline(always)]
    fn reserve(&mut self, length: usize) {
        if self.bundles.len() < length {
            self.bundles.resize(2 * length, Bundle::default());
        }
    }

    /// Returns how many bundles go each way. One loop for each case keeps the choice out of it.
    #[inline(always)]
    fn split(
        &mut self,
        vectors: Vectors,
        column: usize,
        rule: Rule,
        here: Range<usize>,
    ) -> (usize, usize) {
        self.reserve(here.end + here.len());
        let (lefts, rights) =
            self.bundles[here.start..here.end + here.len()].split_at_mut(here.len());
        let (lanes, member) = (self.lanes, self.member_of_column[column]);
        if member == usize::MAX {
            let values = &*self.block.values[column];
            return match rule {
                Rule::AtMost(limit) => {
                    follow(lefts, rights, |row| Rule::AtMost(limit).goes_left(values[row]))
                }
                Rule::NotAbove(limit) => {
                    follow(lefts, rights, |row| Rule::NotAbove(limit).goes_left(values[row]))
                }
                Rule::Categories(_) => follow(lefts, rights, |row| rule.goes_left(values[row])),
            };
        }
        let missing = &lanes.missing[member * lanes.used.len()..];
        let missing_left = if rule.goes_left(f64::NAN) { u64::MAX } else { 0 };
        match rule {
            Rule::AtMost(limit) | Rule::NotAbove(limit) => divide(
                lefts,
                rights,
                #[inline(always)]
                |Bundle { row, .. }| {
                    vectors.at_most_mask(lanes.of_row(member, row), limit)
                        | (missing[row] & missing_left)
                },
            ),
            Rule::Categories(_) => divide(
                lefts,
                rights,
                #[inline(always)]
                |bundle| {
                    let reaching = MOST_LANES - bundle.lanes.leading_zeros() as usize;
                    portable_mask(&lanes.of_row(member, bundle.row)[..reaching], |value| {
                        rule.goes_left(value)
                    })
                },
            ),
        }
    }

    #[inline(always)]
    fn add(&self, bundles: &[Bundle], Amount { score, value }: Amount, table: &mut [i64]) {
        let table = &mut table[score as usize * self.lanes.score_stride()..];
        for &Bundle { mut lanes, row } in bundles {
            let sums = &mut table[row * (self.lanes.width + 1)..];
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

/// At a split on another column, a bundle goes where its row does.
#[inline(always)]
fn follow(
    lefts: &mut [Bundle],
    rights: &mut [Bundle],
    goes_left: impl Fn(usize) -> bool,
) -> (usize, usize) {
    let mut left = 0;
    for index in 0..lefts.len() {
        let bundle = lefts[index];
        (lefts[left], rights[index - left]) = (bundle, bundle);
        left += usize::from(goes_left(bundle.row));
    }
    (left, lefts.len() - left)
}

/// At a split on the group, a bundle's lanes may go both ways.
#[inline(always)]
fn divide(
    lefts: &mut [Bundle],
    rights: &mut [Bundle],
    going_left: impl Fn(Bundle) -> u64,
) -> (usize, usize) {
    let (mut left, mut right) = (0, 0);
    for index in 0..lefts.len() {
        let bundle = lefts[index];
        let lanes = going_left(bundle) & bundle.lanes;
        lefts[left] = Bundle { lanes, ..bundle };
        rights[right] = Bundle { lanes: bundle.lanes ^ lanes, ..bundle };
        left += usize::from(lanes != 0);
        right += usize::from(lanes != bundle.lanes);
    }
    (left, right)
}
