//! Sets of rows that exchange values only among themselves.

pub struct Strata {
    of_row: Vec<u32>,
    members: Vec<Vec<u32>>,
}

impl Strata {
    /// `of_row` numbers the strata from zero.
    pub fn new(of_row: Vec<u32>) -> Self {
        let count = of_row.iter().max().map_or(0, |&last| last as usize + 1);
        let mut members = vec![Vec::new(); count];
        for (row, &stratum) in of_row.iter().enumerate() {
            members[stratum as usize].push(row as u32);
        }
        Self { of_row, members }
    }

    pub fn single(rows: usize) -> Self {
        Self::new(vec![0; rows])
    }

    pub fn rows(&self) -> usize {
        self.of_row.len()
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    pub fn of(&self, row: usize) -> usize {
        self.of_row[row] as usize
    }

    /// The rows of each stratum, in order.
    pub fn members(&self) -> &[Vec<u32>] {
        &self.members
    }

    /// Each stratum's mean of a per-row quantity.
    pub fn means(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let total = |rows: &[u32]| rows.iter().map(|&row| value(row as usize)).sum::<f64>();
        self.members.iter().map(|rows| total(rows) / rows.len() as f64).collect()
    }
}
