//! The method for groups of varied values in small trees, where lanes would fan out to most leaves.
//!
//! A tree's leaves are the bits of a word. The splits outside the group leave a row some of them,
//! those inside it leave a donor some, and the pair ends in the only leaf that both allow.

use crate::Result;
use crate::engine::native::Inputs;
use crate::forest::{Forest, Leaf, Rule, Tree, View};
use crate::pairs::Pairs;
use crate::runtime::Progress;
use crate::simd::vectorized;
use rayon::prelude::*;
use std::ops::Range;

const LEAVES: usize = u64::BITS as usize;
/// Trees are taken so many at a time that a row's sets fill a cache line.
const TOGETHER: usize = 8;
const RUN_ROWS: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Sets([u64; TOGETHER]);

/// What a group takes for each row, besides its sums.
pub const BYTES_PER_ROW: usize = size_of::<Sets>();

struct Split<'t> {
    column: usize,
    rule: Rule<'t>,
    /// The leaves that stay possible on going left, and on going right.
    kept: [u64; 2],
}

pub struct SmallTree<'t> {
    score: usize,
    splits: Vec<Split<'t>>,
    leaves: u64,
    /// With a place for the empty set, which spares a check.
    values: [i64; LEAVES + 1],
}

/// Whether every tree is small, and adds to one score.
pub fn apply_to(forest: &Forest) -> bool {
    forest
        .trees
        .iter()
        .all(|tree| tree.size() < 2 * LEAVES && !tree.shares_nodes && score_of(tree).is_some())
}

fn score_of(tree: &Tree) -> Option<usize> {
    let mut scores =
        (0..tree.size()).filter(|&node| tree.is_leaf(node)).map(|node| match tree.leaf(node) {
            Leaf::One(amount) => Some(amount.score as usize),
            Leaf::Several(_) => None,
        });
    let first = scores.next()?;
    first.filter(|_| scores.all(|score| score == first))
}

impl<'t> SmallTree<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        let score = score_of(tree).expect("the plan checked the trees");
        let mut small = Self { score, splits: Vec::new(), leaves: 0, values: [0; LEAVES + 1] };
        let mut below = [0u64; 2 * LEAVES];
        // Children stand after their parents.
        for node in (0..tree.size()).rev() {
            below[node] = match tree.view(node) {
                View::Leaf(leaf) => {
                    small.values[small.leaves.count_ones() as usize] = leaf.amounts()[0].value;
                    small.leaves = small.leaves << 1 | 1;
                    1 << small.leaves.ilog2()
                }
                View::Split { column, rule, left } => {
                    small.splits.push(Split {
                        column,
                        rule,
                        kept: [!below[left + 1], !below[left]],
                    });
                    below[left] | below[left + 1]
                }
            };
        }
        small
    }
}

/// Writes the leaves of `trees` that the splits on the `chosen` columns leave to some `rows`.
#[inline(always)]
fn narrow(
    trees: &[&SmallTree],
    inputs: &Inputs,
    chosen: impl Fn(usize) -> bool,
    rows: Range<usize>,
    sets: &mut [Sets],
) {
    // A place without a tree has one leaf.
    sets.fill(Sets([1; TOGETHER]));
    for (place, tree) in trees.iter().enumerate() {
        let mut allowed = [tree.leaves; RUN_ROWS];
        for &Split { column, rule, kept } in tree.splits.iter().filter(|split| chosen(split.column))
        {
            let values = inputs.columns[column].read(rows.clone());
            macro_rules! keep {
                ($rule:expr) => {
                    for (leaves, &value) in allowed.iter_mut().zip(values.iter()) {
                        *leaves &= if $rule.goes_left(value) { kept[0] } else { kept[1] };
                    }
                };
            }
            // One loop for each rule keeps the choice out of it.
            match rule {
                Rule::AtMost(limit) => keep!(Rule::AtMost(limit)),
                Rule::NotAbove(limit) => keep!(Rule::NotAbove(limit)),
                Rule::Categories(_) => keep!(rule),
            }
        }
        sets.iter_mut().zip(allowed).for_each(|(sets, leaves)| sets.0[place] = leaves);
    }
}

/// The sums of the trees that split on `group`, by row, score and slot. The rows' own values are a
/// last slot.
pub fn sums(
    forest: &[SmallTree],
    scores: usize,
    inputs: &Inputs,
    group: usize,
    pairs: &Pairs,
    progress: &Progress,
) -> Result<Vec<i64>> {
    let (places, width) = (inputs.member_of_column(group), pairs.slots() + 1);
    let is_member = |column: usize| places[column] != usize::MAX;
    let mut trees: Vec<_> = forest
        .iter()
        .filter(|tree| tree.splits.iter().any(|split| is_member(split.column)))
        .collect();
    trees.sort_by_key(|tree| tree.score);
    let donor = |index: usize| {
        let (row, slot) = (index / width, index % width);
        if slot + 1 == width { row as u32 } else { pairs.donor(slot, row) }
    };
    let donors: Vec<u32> = (0..inputs.rows * width).map(donor).collect();
    let mut sums = vec![0i64; inputs.rows * scores * width];
    let mut given = vec![Sets([0; TOGETHER]); inputs.rows];
    let rows_of = |run: usize| run * RUN_ROWS..inputs.rows.min((run + 1) * RUN_ROWS);
    for trees in trees.chunk_by(|a, b| a.score == b.score).flat_map(|alike| alike.chunks(TOGETHER))
    {
        let mut values = [[0; LEAVES + 1]; TOGETHER];
        values.iter_mut().zip(trees).for_each(|(values, tree)| *values = tree.values);
        given.par_chunks_mut(RUN_ROWS).enumerate().for_each(|(run, sets)| {
            vectorized(
                #[inline(always)]
                || narrow(trees, inputs, is_member, rows_of(run), sets),
            );
        });
        let runs =
            sums.par_chunks_mut(RUN_ROWS * scores * width).zip(donors.par_chunks(RUN_ROWS * width));
        runs.enumerate().try_for_each(|(run, (sums, donors))| {
            let mut own = [Sets([0; TOGETHER]); RUN_ROWS];
            vectorized(
                #[inline(always)]
                || {
                    narrow(trees, inputs, |column| !is_member(column), rows_of(run), &mut own);
                    for ((own, sums), donors) in
                        own.iter().zip(sums.chunks_mut(scores * width)).zip(donors.chunks(width))
                    {
                        for (sum, &donor) in sums[trees[0].score * width..].iter_mut().zip(donors) {
                            let given = &given[donor as usize];
                            let mut total = *sum;
                            for ((own, given), values) in own.0.iter().zip(&given.0).zip(&values) {
                                total = total
                                    .wrapping_add(values[(own & given).trailing_zeros() as usize]);
                                // Vector gathers would be three times slower.
                                std::hint::black_box(());
                            }
                            *sum = total;
                        }
                    }
                },
            );
            progress.check()
        })?;
    }
    Ok(sums)
}
