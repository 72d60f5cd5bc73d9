//! Breiman's mean decrease in accuracy: each tree's loss, with a group shuffled among its
//! out-of-bag rows.

use super::{Bagged, Routed, Totals};
use crate::Result;
use crate::forest::{Tree, View};
use crate::loss::{Loss, Measure, Scorer, Survival};
use crate::pairs::shuffle_rows;
use crate::runtime::Progress;

/// Steps of the sums by row in one `Job::unit`. Whole numbers add up alike on any threads.
const STEPS: f64 = (1 << 24) as f64;

pub struct Job<'a> {
    /// A mean over rows, or the concordance index.
    pub loss: Loss<'a>,
    /// 0 for regression.
    pub classes: usize,
    pub seed: u64,
    /// The number of permutations for each tree.
    pub repeats: usize,
    /// A typical loss, which sets the precision of the sums by row.
    pub unit: f64,
}

pub struct Outcome {
    /// The forest's out-of-bag scores, by score and row.
    pub predictions: Vec<f64>,
    /// By tree: its mean loss and then each group's increase. Each of these has a value for
    /// all rows and then one for each class, NaN where the tree left no such row out, or no pair
    /// of rows that the concordance index can compare.
    pub by_tree: Vec<Vec<f64>>,
    /// By group, then as receivers and as donors, then by row: the mean rise in a tree's loss.
    pub by_row: Vec<f64>,
    /// How many trees left each row out.
    pub counts: Vec<f64>,
}

/// A row on its way down a tree.
#[derive(Clone, Copy)]
struct Walker {
    row: u32,
    donor: u32,
    node: u32,
    position: u32,
}

pub fn importance(bagged: &Bagged, job: &Job, progress: &Progress) -> Result<Outcome> {
    let sums = bagged.forest.scores() * bagged.inputs.rows;
    let (mut totals, by_tree) = bagged.each_tree(
        sums + 2 * bagged.groups() * bagged.inputs.rows,
        progress,
        |tree, totals| score_tree(bagged, job, tree, totals, progress),
    )?;
    let counts: Vec<f64> = totals.counts.iter().map(|&count| count as f64).collect();
    let mean = |(sum, count): (i64, &f64)| sum as f64 * job.unit / STEPS / count.max(1.0);
    let by_row =
        totals.sums.split_off(sums).into_iter().zip(counts.iter().cycle()).map(mean).collect();
    Ok(Outcome { predictions: totals.means(&bagged.forest), by_tree, by_row, counts })
}

fn score_tree(
    bagged: &Bagged,
    job: &Job,
    tree: usize,
    totals: &mut Totals,
    progress: &Progress,
) -> Result<Vec<f64>> {
    let (all, drawn) = (bagged.inputs.rows, bagged.drawn(tree));
    let out: Vec<u32> = (0..all as u32).filter(|&row| drawn[row as usize] == 0.0).collect();
    let routed = bagged.route(tree, out.clone());
    totals.sums.iter_mut().zip(&routed.leaves).for_each(|(sum, leaf)| *sum += leaf);
    out.iter().for_each(|&row| totals.counts[row as usize] += 1);

    let (truth, events);
    let whole = if let Measure::Concordance(survival) = job.loss.measure {
        (truth, events) = (gather(job.loss.truth, &out), gather(survival.events, &out));
        let measure = Measure::Concordance(Survival { events: &events, strata: None, ..survival });
        Some(Scorer::new(Loss { measure, truth: &truth, ..job.loss.clone() }, out.len(), None))
    } else {
        None
    };
    // The losses that change when `rows` reach these `leaves`. In a ranking, all do.
    let changed_losses = |rows: Vec<u32>, leaves: Vec<i64>| match &whole {
        Some(scorer) if !rows.is_empty() => {
            let mut reached = routed.leaves.clone();
            rows.iter().zip(leaves).for_each(|(&row, leaf)| reached[row as usize] = leaf);
            let mut values = vec![0.0; out.len()];
            scorer.score(0..out.len(), &reals(bagged, gather(&reached, &out)), &mut values);
            out.clone().into_iter().zip(values)
        }
        _ => {
            let mut values = vec![0.0; rows.len()];
            if let Measure::Row(loss) = job.loss.measure {
                loss.score(&gather(job.loss.truth, &rows), &reals(bagged, leaves), &mut values);
            }
            rows.into_iter().zip(values)
        }
    };

    let own = routed.leaves.chunks(all).flat_map(|leaves| gather(leaves, &out)).collect();
    let (mut before, mut sizes) = (vec![0.0; all], vec![0.0; job.classes + 1]);
    let mut values = vec![0.0; (bagged.groups() + 1) * sizes.len()];
    let add = |sums: &mut [f64], row: u32, value: f64| {
        sums[0] += value;
        if job.classes > 0 {
            sums[1 + job.loss.truth[row as usize] as usize] += value;
        }
    };
    for (row, loss) in changed_losses(out.clone(), own) {
        before[row as usize] = loss;
        add(&mut sizes, row, 1.0);
        add(&mut values, row, loss);
    }
    if whole.is_some() && values[0].is_nan() {
        return Ok(vec![f64::NAN; values.len()]);
    }

    let (mut donors, steps) = (vec![0; all], STEPS / job.unit);
    for repeat in 0..job.repeats {
        let shuffled = shuffle_rows(job.seed, tree * job.repeats + repeat, &out);
        out.iter().zip(shuffled).for_each(|(&row, donor)| donors[row as usize] = donor);
        for (group, sums) in values.chunks_mut(sizes.len()).skip(1).enumerate() {
            let (rows, leaves) =
                permuted_leaves(bagged, &bagged.forest.trees[tree], &routed, group, &donors);
            let by_row = &mut totals.sums[routed.leaves.len() + 2 * group * all..];
            for (row, loss) in changed_losses(rows, leaves) {
                let rise = (loss - before[row as usize]) / job.repeats as f64;
                add(sums, row, rise);
                for at in [row as usize, all + donors[row as usize] as usize] {
                    by_row[at] = by_row[at].wrapping_add((rise * steps) as i64);
                }
            }
            progress.check()?;
        }
    }
    Ok(values.iter().zip(sizes.iter().cycle()).map(|(sum, size)| sum / size).collect())
}

fn gather<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

fn reals(bagged: &Bagged, leaves: Vec<i64>) -> Vec<f64> {
    leaves.into_iter().map(|leaf| bagged.forest.real(leaf)).collect()
}

/// The rows whose path splits on `group`, and their leaves by score once it is permuted.
fn permuted_leaves(
    bagged: &Bagged,
    tree: &Tree,
    routed: &Routed,
    group: usize,
    donors: &[u32],
) -> (Vec<u32>, Vec<i64>) {
    if routed.starts[group].is_empty() {
        return Default::default();
    }
    let (mut rows, mut walkers) =
        (Vec::with_capacity(routed.order.len()), Vec::with_capacity(routed.order.len()));
    for (node, range) in &routed.starts[group] {
        for &row in &routed.order[range.clone()] {
            walkers.push(Walker {
                row,
                donor: donors[row as usize],
                node: *node as u32,
                position: rows.len() as u32,
            });
            rows.push(row);
        }
    }
    let is_own = bagged
        .inputs
        .member_of_column(group)
        .into_iter()
        .map(|member| if member == usize::MAX { u32::MAX } else { 0 });
    let columns: Vec<(&[f64], u32)> = bagged.values.iter().map(AsRef::as_ref).zip(is_own).collect();
    let mut ends = vec![0; rows.len()];
    // All rows take one step in turn, so that their loads overlap and no branch depends on them.
    while !walkers.is_empty() {
        for walker in &mut walkers {
            let (values, is_own) = columns[tree.column(walker.node as usize)];
            let source = walker.donor ^ ((walker.donor ^ walker.row) & is_own);
            walker.node = tree.child(walker.node as usize, values[source as usize]) as u32;
        }
        let mut active = 0;
        for index in 0..walkers.len() {
            let walker = walkers[index];
            (ends[walker.position as usize], walkers[active]) = (walker.node, walker);
            active += usize::from(!tree.is_leaf(walker.node as usize));
        }
        walkers.truncate(active);
    }
    let mut leaves = vec![0; bagged.forest.scores() * rows.len()];
    for (position, &node) in ends.iter().enumerate() {
        if let View::Leaf(leaf) = tree.view(node as usize) {
            leaf.amounts().iter().for_each(|amount| {
                leaves[amount.score as usize * rows.len() + position] = amount.value
            });
        }
    }
    (rows, leaves)
}
