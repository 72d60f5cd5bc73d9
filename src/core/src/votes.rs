//! Counting the votes of a forest that was predicted tree by tree.

use crate::simd::vectorized;

/// `votes` holds each tree's class for all `rows`. Returns each of `classes`' count for all rows.
pub fn count(votes: &[f64], classes: &[f64], rows: usize) -> Vec<f64> {
    let mut counts = vec![0.0; classes.len() * rows];
    vectorized(
        #[inline(always)]
        || {
            for tree in votes.chunks(rows) {
                for (counts, class) in counts.chunks_mut(rows).zip(classes) {
                    for (count, vote) in counts.iter_mut().zip(tree) {
                        *count += f64::from(vote == class);
                    }
                }
            }
        },
    );
    counts
}
