//! Which perturbed rows of a group have to be predicted.

use crate::pairs::Pairs;
use crate::perturbation::Sampler;

/// Marks a pair in which the row receives its own value.
const UNCHANGED: u32 = u32::MAX;
/// Whole copies are much cheaper to build, so they are kept when they add under 1 row in 32.
const TOLERATED_WASTE: usize = 32;
const SAMPLED_ROWS: usize = 256;

pub enum Layout {
    /// One whole copy of the data for each slot.
    Copies,
    /// Each distinct (row, received value) once.
    Distinct {
        rows: Vec<u32>,
        donors: Vec<u32>,
        /// Where each pair's prediction is, by slot and row.
        position: Vec<u32>,
    },
}

/// Tells which pairs give a row the same value.
pub enum Identity<'a> {
    /// Equal keys are equal values, for the row itself too.
    Swapped(Vec<u32>),
    /// One categorical draw.
    Drawn(Sampler<'a>, usize),
    /// Only the same donor gives the same values.
    Donor,
}

impl Identity<'_> {
    #[inline]
    fn key(&self, row: usize, donor: u32) -> usize {
        match self {
            Self::Swapped(keys) => keys[donor as usize] as usize,
            Self::Drawn(sampler, _) => sampler.key(row, donor as usize),
            Self::Donor => donor as usize,
        }
    }
}

impl Layout {
    pub fn new(pairs: &Pairs, all_rows: usize, identity: &Identity) -> Self {
        let sampled = all_rows.min(SAMPLED_ROWS);
        let spread = (0..sampled).map(|index| index * all_rows / sampled);
        let needed = Self::distinct(pairs, all_rows, identity, spread).size(pairs, sampled);
        let whole = sampled * pairs.slots();
        if (whole - needed) * TOLERATED_WASTE < whole {
            return Self::Copies;
        }
        Self::distinct(pairs, all_rows, identity, 0..all_rows)
    }

    fn distinct(
        pairs: &Pairs,
        all_rows: usize,
        identity: &Identity,
        receivers: impl ExactSizeIterator<Item = usize>,
    ) -> Self {
        let count = receivers.len();
        let keys = match identity {
            Identity::Drawn(_, levels) => *levels,
            _ => all_rows,
        };
        // The last row that received each value, and where that prediction is.
        let mut last = vec![(usize::MAX, UNCHANGED); keys];
        let (mut rows, mut donors) = (Vec::new(), Vec::new());
        let mut position = vec![UNCHANGED; pairs.slots() * count];
        for (index, row) in receivers.enumerate() {
            if let Identity::Swapped(keys) = identity {
                last[keys[row] as usize] = (row, UNCHANGED);
            }
            for slot in 0..pairs.slots() {
                let donor = pairs.donor(slot, row);
                let seen = &mut last[identity.key(row, donor)];
                if seen.0 != row {
                    *seen = (row, rows.len() as u32);
                    rows.push(row as u32);
                    donors.push(donor);
                }
                position[slot * count + index] = seen.1;
            }
        }
        Self::Distinct { rows, donors, position }
    }

    /// The number of rows to predict.
    pub fn size(&self, pairs: &Pairs, all_rows: usize) -> usize {
        match self {
            Self::Copies => pairs.slots() * all_rows,
            Self::Distinct { rows, .. } => rows.len(),
        }
    }
}
