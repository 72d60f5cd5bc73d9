//! Harrell's concordance index for right-censored times.

use super::ranked;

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

/// Writes minus (C + each row's influence). A higher risk should mean an earlier event.
pub fn score(times: &[f64], events: &[f64], weights: &[f64], risks: &[f64], values: &mut [f64]) {
    let rows = times.len();
    let mut ranks = vec![0; rows];
    for (rank, tied) in ranked(risks).chunk_by(|a, b| a.0 == b.0).enumerate() {
        tied.iter().for_each(|&(_, row)| ranks[row as usize] = rank);
    }
    // A row censored at the time of an event outlived it; two events at one time are not comparable.
    let censored = |row: u32| events[row as usize] == 0.0;
    let mut order = ranked(times);
    order.sort_by_key(|&(time, row)| (time, censored(row)));
    let moments = || order.chunk_by(|a, b| a.0 == b.0 && censored(a.1) == censored(b.1));
    let members =
        |moment: &[(i64, u32)]| moment.iter().map(|&(_, row)| row as usize).collect::<Vec<_>>();
    let empty = || RankWeights { nodes: vec![0.0; rows + 1], total: 0.0 };
    let (mut concordant, mut comparable) = (vec![0.0; rows], vec![0.0; rows]);

    let mut later = empty();
    for moment in moments().rev().map(members) {
        for &row in moment.iter().filter(|&&row| events[row] != 0.0) {
            concordant[row] += weights[row] * later.midrank(ranks[row]);
            comparable[row] += weights[row] * later.total;
        }
        moment.iter().for_each(|&row| later.add(ranks[row], weights[row]));
    }
    let pairs: f64 = comparable.iter().sum();
    let index = concordant.iter().sum::<f64>() / pairs;

    let mut earlier = empty();
    for moment in moments().map(members) {
        for &row in &moment {
            concordant[row] += weights[row] * (earlier.total - earlier.midrank(ranks[row]));
            comparable[row] += weights[row] * earlier.total;
        }
        moment.iter().for_each(|&row| earlier.add(ranks[row], weights[row] * events[row]));
    }
    for (row, value) in values.iter_mut().enumerate() {
        *value = -(index + rows as f64 * (concordant[row] - index * comparable[row]) / pairs);
    }
}
