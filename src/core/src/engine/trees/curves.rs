//! The sweep for one numeric column with few thresholds.
//!
//! The thresholds cut the column into cells, and a row's prediction is a step
//! function of the cell. A leaf covers a run of cells, so it is two writes to a
//! difference array. One sweep then serves any number of donors, or all of them.

use super::block::{Block, Entry};
use crate::Result;
use crate::forest::levels::{Levels, add_by_path};
use crate::forest::partition::partition;
use crate::forest::{Forest, Rule, Tree, View};
use crate::runtime::Progress;
use crate::simd::vectorized;

/// The sorted thresholds of a column, or its own values if those are fewer.
/// Cell `c` holds the values above `c` of them;
/// missing values have one more cell.
pub struct Cuts {
    pub column: usize,
    pub thresholds: Vec<f64>,
    /// Whether the data need the cell for missing values.
    pub has_missing: bool,
}

impl Cuts {
    pub fn cells(&self) -> usize {
        self.thresholds.len() + 2
    }

    /// The first cell that lies above `threshold`.
    fn cut(&self, threshold: f64) -> usize {
        self.thresholds.partition_point(|&own| own <= threshold)
    }

    #[inline(always)]
    pub fn cell(&self, value: f64) -> usize {
        if value.is_nan() {
            self.cells() - 1
        } else {
            self.thresholds.partition_point(|&threshold| threshold < value)
        }
    }
}

/// The cells that can still reach a node.
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
    missing: bool,
}

/// Fills `table`, by cell, score and row, with each row's sums up to a constant of that row.
/// The constant cancels against the row's own cell, so the sweep never needs its own leaf.
pub fn sweep(
    forest: &Forest,
    block: &Block,
    group: usize,
    cuts: &Cuts,
    table: &mut Vec<i64>,
    progress: &Progress,
) -> Result<()> {
    let stride = block.sums.len();
    table.clear();
    table.resize(cuts.cells() * stride, 0);
    let mut sweep = Sweep { block, cuts, table, spare: vec![0; block.rows.len()] };
    let mut rows = Vec::new();
    for Entry { tree, node, rows: reaching, paths } in block.starts(forest, group) {
        if let Some((levels, paths)) = paths {
            sweep.flip_levels(tree, levels, paths);
        } else {
            rows.clear();
            rows.extend_from_slice(reaching);
            let span = Span { start: 0, end: cuts.cells() - 1, missing: cuts.has_missing };
            sweep.descend(tree, node, &mut rows, span);
        }
        progress.check()?;
    }
    vectorized(
        #[inline(always)]
        || {
            for cell in 1..cuts.cells() - 1 {
                let (before, after) =
                    table[(cell - 1) * stride..][..2 * stride].split_at_mut(stride);
                for (sum, before) in after.iter_mut().zip(before) {
                    *sum = sum.wrapping_add(*before);
                }
            }
        },
    );
    Ok(())
}

struct Sweep<'s, 'a> {
    block: &'s Block<'a>,
    cuts: &'s Cuts,
    table: &'s mut [i64],
    spare: Vec<u16>,
}

impl Sweep<'_, '_> {
    /// As the column rises, its levels turn right one by one, and the others keep a row's bits.
    fn flip_levels(&mut self, tree: &Tree, levels: &Levels, paths: &[u16]) {
        let (mut turns, mut own, mut missing) = (Vec::new(), 0, 0);
        for (bit, column, rule) in levels.splits(tree) {
            match rule {
                Rule::AtMost(threshold) | Rule::NotAbove(threshold)
                    if column == self.cuts.column =>
                {
                    let bit = usize::from(bit);
                    turns.push((self.cuts.cut(threshold), bit));
                    own |= bit;
                    missing |= if rule.goes_left(f64::NAN) { 0 } else { bit };
                }
                _ => {}
            }
        }
        turns.sort_unstable();
        let mut steps = Vec::new();
        let mut add = |cell: usize, from: usize, to: usize| {
            for (score, values) in &levels.values {
                let step = |path: usize| values[path & !own | to] - values[path & !own | from];
                steps.clear();
                steps.extend((0..values.len()).map(step));
                let first = cell * self.block.sums.len() + score * paths.len();
                add_by_path(&mut self.table[first..], paths, &steps);
            }
        };
        let missing_cell = self.cuts.cells() - 1;
        let lowest = turns.iter().filter(|turn| turn.0 == 0).map(|turn| turn.1).sum();
        let mut bits = lowest;
        for &(cut, bit) in turns.iter().filter(|turn| turn.0 > 0) {
            add(cut, bits, bits | bit);
            bits |= bit;
        }
        if self.cuts.has_missing {
            add(missing_cell, lowest, missing);
        }
    }

    fn descend(&mut self, tree: &Tree, node: usize, rows: &mut [u16], span: Span) {
        match tree.view(node) {
            View::Leaf(leaf) => {
                let missing_cell = self.cuts.cells() - 1;
                for amount in leaf.amounts().iter().filter(|amount| amount.value != 0) {
                    // The first cell is the row's constant, so it stays at zero and the missing
                    // cell is measured from it.
                    let covers_first = span.start == 0 && span.end > 0;
                    let mut add = |cell: usize, value: i64| {
                        let sums = &mut self.table[cell * self.block.sums.len()
                            + amount.score as usize * self.block.rows.len()..];
                        for &row in rows.iter() {
                            sums[usize::from(row)] = sums[usize::from(row)].wrapping_add(value);
                        }
                    };
                    if span.start < span.end && span.start > 0 {
                        add(span.start, amount.value);
                    }
                    if span.start < span.end && span.end < missing_cell {
                        add(span.end, -amount.value);
                    }
                    if self.cuts.has_missing && span.missing != covers_first {
                        add(missing_cell, if span.missing { amount.value } else { -amount.value });
                    }
                }
            }
            View::Split {
                column,
                rule: rule @ (Rule::AtMost(threshold) | Rule::NotAbove(threshold)),
                left,
            } if column == self.cuts.column => {
                let (cut, missing_left) = (self.cuts.cut(threshold), rule.goes_left(f64::NAN));
                let sides = [
                    Span { end: span.end.min(cut), missing: span.missing && missing_left, ..span },
                    Span {
                        start: span.start.max(cut),
                        missing: span.missing && !missing_left,
                        ..span
                    },
                ];
                for (side, span) in sides
                    .into_iter()
                    .enumerate()
                    .filter(|(_, span)| span.start < span.end || span.missing)
                {
                    self.descend(tree, left + side, rows, span);
                }
            }
            View::Split { column, rule, left } => {
                let count = partition(rows, &mut self.spare, &self.block.values[column], rule);
                let (lefts, rights) = rows.split_at_mut(count);
                if !lefts.is_empty() {
                    self.descend(tree, left, lefts, span);
                }
                if !rights.is_empty() {
                    self.descend(tree, left + 1, rights, span);
                }
            }
        }
    }
}
