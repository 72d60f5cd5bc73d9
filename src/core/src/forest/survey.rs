//! What a forest's splits show of the data that it was grown on.

use super::{Forest, Rule, Tree, View};

impl Forest {
    /// For each of `columns`, the highest category code that the training rows must have held, if
    /// none of them was missing; -1 if no split shows any.
    pub fn highest_codes(&self, columns: usize) -> Vec<f64> {
        let (mut highest, mut excluded) = (vec![-1.0; columns], vec![0; columns]);
        for tree in self.trees.iter().filter(|tree| !tree.shares_nodes) {
            survey(tree, 0, &mut excluded, &mut highest);
        }
        highest
    }
}

/// `excluded` holds, as bits, each column's codes that cannot reach `node`.
fn survey(tree: &Tree, node: usize, excluded: &mut [u128], highest: &mut [f64]) {
    let View::Split { column, rule, left } = tree.view(node) else { return };
    let Rule::Categories(split) = rule else {
        survey(tree, left, excluded, highest);
        return survey(tree, left + 1, excluded, highest);
    };
    let (listed_side, before) = (usize::from(!split.listed_go_left), excluded[column]);
    survey(tree, left + listed_side, excluded, highest);
    // Some row took the other side, so it held a code that no split on its way has listed.
    excluded[column] |= split.small;
    let listed = split.large.last().copied().or(split.small.checked_ilog2()).unwrap_or(0);
    highest[column] = highest[column].max(listed.max(excluded[column].trailing_ones()).into());
    survey(tree, left + 1 - listed_side, excluded, highest);
    excluded[column] = before;
}
