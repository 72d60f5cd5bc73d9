//! Interchangeable donors, which exact importance visits once.

use super::Strata;
use crate::math::order_key;

#[derive(Clone, Copy)]
pub struct Cell {
    /// The row that stands for the cell.
    pub donor: u32,
    /// The cell's share of the donors in its stratum.
    pub share: f64,
}

pub struct Cells<'a> {
    strata: &'a Strata,
    by_stratum: Vec<Vec<Cell>>,
    representative: Vec<u32>,
}

impl<'a> Cells<'a> {
    /// Donors with equal `keys` give equal predictions. Keys are small numbers.
    pub fn new(keys: &[u32], strata: &'a Strata) -> Self {
        const UNSEEN: usize = usize::MAX;
        let mut position = vec![UNSEEN; keys.iter().max().map_or(0, |&key| key as usize + 1)];
        let mut representative = vec![0; keys.len()];
        let mut by_stratum = Vec::new();
        for members in strata.members() {
            let mut cells: Vec<Cell> = Vec::new();
            for &row in members {
                let position = &mut position[keys[row as usize] as usize];
                if *position == UNSEEN {
                    *position = cells.len();
                    cells.push(Cell { donor: row, share: 0.0 });
                }
                cells[*position].share += 1.0;
                representative[row as usize] = cells[*position].donor;
            }
            for cell in &mut cells {
                cell.share /= members.len() as f64;
                position[keys[cell.donor as usize] as usize] = UNSEEN;
            }
            by_stratum.push(cells);
        }
        Self { strata, by_stratum, representative }
    }

    pub fn strata(&self) -> &'a Strata {
        self.strata
    }

    pub fn slots(&self) -> usize {
        self.by_stratum.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// The cell that `row` meets in `slot`. Past its stratum's last cell it meets itself, with no share.
    pub fn get(&self, slot: usize, row: usize) -> Cell {
        let idle = Cell { donor: row as u32, share: 0.0 };
        self.by_stratum[self.strata.of(row)].get(slot).copied().unwrap_or(idle)
    }

    pub fn representative(&self, row: usize) -> usize {
        self.representative[row] as usize
    }
}

/// Numbers the distinct rows of `columns` from zero, in sorted order.
pub fn rank_keys(rows: usize, columns: impl Iterator<Item = impl AsRef<[f64]>>) -> Vec<u32> {
    let mut keys = vec![0; rows];
    for column in columns {
        let pairs = keys.iter().zip(column.as_ref()).zip(0u32..);
        let mut sorted: Vec<_> =
            pairs.map(|((&key, &value), row)| (key, order_key(value), row)).collect();
        sorted.sort_unstable_by_key(|&(key, value, _)| (key, value));
        for (equal, key) in sorted.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).zip(0..) {
            equal.iter().for_each(|&(_, _, row)| keys[row as usize] = key);
        }
    }
    keys
}
