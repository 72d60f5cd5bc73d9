//! Harrell's concordance index for right-censored times.

use super::Ties;
use crate::math::order_key;

/// Weights by rank of risk, with prefix sums in logarithmic time (a Fenwick tree).
struct RankWeights {
    nodes: Vec<f64>,
    total: f64,
}

impl RankWeights {
    fn add(&mut self, rank: usize, weight: f64) {
        self.total += weight;
        let mut node = rank + 1;
        while node < self.nodes.len() {
            self.nodes[node] += weight;
            node += node & node.wrapping_neg();
        }
    }

    /// Empties the tree in time that follows the `ranks` added, as strata can be many and small.
    fn clear(&mut self, ranks: impl Iterator<Item = usize>) {
        self.total = 0.0;
        for rank in ranks {
            let mut node = rank + 1;
            while self.nodes.get(node).is_some_and(|&weight| weight != 0.0) {
                self.nodes[node] = 0.0;
                node += node & node.wrapping_neg();
            }
        }
    }

    fn below(&self, rank: usize) -> f64 {
        let (mut node, mut total) = (rank, 0.0);
        while node > 0 {
            total += self.nodes[node];
            node &= node - 1;
        }
        total
    }

    /// The weight of lower ranks, with ties counted half.
    fn midrank(&self, rank: usize) -> f64 {
        (self.below(rank) + self.below(rank + 1)) / 2.0
    }
}

/// What a survival outcome holds besides its times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Survival<'a> {
    /// 1 where the time was observed, and 0 where it was censored.
    pub events: &'a [f64],
    /// Rows are compared only with those that have the same number here.
    pub strata: Option<&'a [i32]>,
    /// Whether a higher prediction means a later event, not an earlier one.
    pub predicts_time: bool,
}

/// For each row, the weight of the pairs that it is part of.
struct Counts {
    concordant: Vec<f64>,
    comparable: Vec<f64>,
}

/// Writes minus (C + each row's influence).
pub fn score(
    times: &[f64],
    survival: Survival,
    ties: Ties,
    weights: &[f64],
    predictions: &[f64],
    values: &mut [f64],
) {
    let rows = times.len();
    let mut ranks = vec![0; rows];
    for (rank, tied) in ties.ranked(predictions).chunk_by(|a, b| a.0 == b.0).enumerate() {
        let risk = if survival.predicts_time { rows - 1 - rank } else { rank };
        tied.iter().for_each(|&(_, row)| ranks[row as usize] = risk);
    }
    // A row censored at the time of an event outlived it; two events at one time are not comparable.
    let moment = |row: usize| Moment {
        stratum: survival.strata.map_or(0, |strata| strata[row]),
        time: order_key(times[row]),
        is_censored: survival.events[row] == 0.0,
    };
    let mut order: Vec<(Moment, usize)> = (0..rows).map(|row| (moment(row), row)).collect();
    order.sort_unstable();

    let mut counts = Counts { concordant: vec![0.0; rows], comparable: vec![0.0; rows] };
    let mut passed = RankWeights { nodes: vec![0.0; rows + 1], total: 0.0 };
    for stratum in order.chunk_by(|a, b| a.0.stratum == b.0.stratum) {
        counts.add_stratum(stratum, &ranks, weights, &mut passed);
    }
    // Each pair was counted at both of its rows.
    let pairs = counts.comparable.iter().sum::<f64>() / 2.0;
    let index = counts.concordant.iter().sum::<f64>() / 2.0 / pairs;
    for (row, value) in values.iter_mut().enumerate() {
        let excess = counts.concordant[row] - index * counts.comparable[row];
        *value = -(index + rows as f64 * excess / pairs);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    stratum: i32,
    time: i64,
    is_censored: bool,
}

impl Counts {
    /// `passed` is empty before and after.
    fn add_stratum(
        &mut self,
        order: &[(Moment, usize)],
        ranks: &[usize],
        weights: &[f64],
        passed: &mut RankWeights,
    ) {
        let moments = || order.chunk_by(|a, b| a.0 == b.0);
        let own_ranks = || order.iter().map(|&(_, row)| ranks[row]);
        for rows in moments().rev() {
            for &(_, row) in rows.iter().filter(|(moment, _)| !moment.is_censored) {
                self.concordant[row] += weights[row] * passed.midrank(ranks[row]);
                self.comparable[row] += weights[row] * passed.total;
            }
            rows.iter().for_each(|&(_, row)| passed.add(ranks[row], weights[row]));
        }
        passed.clear(own_ranks());
        for rows in moments() {
            for &(_, row) in rows {
                self.concordant[row] += weights[row] * (passed.total - passed.midrank(ranks[row]));
                self.comparable[row] += weights[row] * passed.total;
            }
            for &(_, row) in rows.iter().filter(|(moment, _)| !moment.is_censored) {
                passed.add(ranks[row], weights[row]);
            }
        }
        passed.clear(own_ranks());
    }
}
