//! The sets of known groups that Shapley values need, arranged so that each adds one group.

use crate::pairs::{even_runs, shuffle_rows};
use std::ops::Range;

/// The sets made of the first few groups of an order.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    /// All the groups that the model reads.
    pub order: Vec<usize>,
    /// How many of them each set has.
    pub sizes: Range<usize>,
}

impl Chain {
    /// The sets that are neither empty nor full, in runs of at most `most`.
    pub fn inner_runs(&self, most: usize) -> impl Iterator<Item = Self> {
        let (first, end) = (self.sizes.start.max(1), self.sizes.end.min(self.order.len()));
        even_runs(end.saturating_sub(first), most).map(move |run| Self {
            order: self.order.clone(),
            sizes: first + run.start..first + run.end,
        })
    }

    /// For each of so many `groups`, the size of the first set that has it; 0 if it is not read.
    pub fn arrivals(&self, groups: usize) -> Vec<usize> {
        let mut arrivals = vec![0; groups];
        self.order.iter().zip(1..).for_each(|(&group, size)| arrivals[group] = size);
        arrivals
    }
}

/// Ordering number `index`. Each odd one reverses the one before, which cancels all the noise that
/// comes from pairs of groups. It is an order of all groups, less those that are not read.
pub fn ordering(seed: u64, index: usize, is_read: &[bool]) -> Chain {
    let all: Vec<u32> = (0..is_read.len() as u32).collect();
    let shuffled = shuffle_rows(seed, index / 2, &all).into_iter().map(|group| group as usize);
    let mut order: Vec<usize> = shuffled.filter(|&group| is_read[group]).collect();
    if index % 2 == 1 {
        order.reverse();
    }
    Chain { sizes: 0..order.len() + 1, order }
}

/// The fewest chains that hold every subset of `groups` once, by de Bruijn's construction.
pub fn all_subsets(groups: &[usize]) -> Vec<Chain> {
    let mut chains = vec![Chain { order: Vec::new(), sizes: 0..1 }];
    for &group in groups {
        let with = |chain: &Chain, place: usize, sizes: Range<usize>| {
            let mut order = chain.order.clone();
            order.insert(place, group);
            Chain { order, sizes }
        };
        // A chain grows by the new group at its top, and its other sets take it at the bottom.
        let both = |chain: &Chain| {
            let Range { start, end } = chain.sizes;
            [with(chain, end - 1, start..end + 1), with(chain, 0, start + 1..end)]
        };
        chains = chains.iter().flat_map(both).filter(|chain| !chain.sizes.is_empty()).collect();
    }
    chains
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chains_hold_every_subset_once() {
        let chains = all_subsets(&[0, 1, 2, 3, 4, 5]);
        let bits = |groups: &[usize]| groups.iter().map(|group| 1 << group).sum::<usize>();
        let sets = chains
            .iter()
            .flat_map(|chain| chain.sizes.clone().map(|size| bits(&chain.order[..size])));
        let mut sets: Vec<usize> = sets.collect();
        sets.sort_unstable();
        assert_eq!((chains.len(), sets), (20, (0..64).collect()));
    }
}
