//! The values of a group at which each row's scores are computed.
//!
//! Where it can, every row meets the same few *probes*: the group's distinct values, or Chebyshev
//! nodes on the range of its one column. Otherwise each row meets what it receives in each slot.

use super::chunk::{Chunk, Lane};
use super::{Kernel, Shape, Solved};
use crate::engine::receipts::Receipts;
use crate::engine::separable::expansion::{Basis, Expansion, Weight};
use crate::math::{dot, order_key};
use crate::simd::vectorized;
use std::borrow::Cow;
use std::collections::HashSet;
use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::ops::Range;

/// A probe is cheaper than a pair, as all rows share it.
pub const PROBES_PER_SLOT: usize = 2;
const MOST_PROBES: usize = 256;
/// Up to this many rows, each one's part as a donor is kept.
pub const MOST_DONORS: usize = 1 << 14;
/// The most by which interpolation may miss one vector's kernel, whose height is 1.
const ERROR: f64 = 1e-14;
/// So many radii from zero, the nodes themselves would round by more than 1e-12 of a radius.
const FARTHEST: f64 = 1e4;

enum Kind {
    Distinct(Vec<Vec<f64>>),
    Nodes {
        centre: f64,
        radius: f64,
        count: usize,
    },
    /// One partner for each slot, and then the row itself.
    Pairs {
        keeps_donors: bool,
    },
}

pub struct Partners<'p> {
    receipts: &'p Receipts<'p>,
    rows: usize,
    kind: Kind,
}

impl<'p> Partners<'p> {
    pub fn new(kernel: &Kernel, rows: usize, receipts: &'p Receipts<'p>) -> Self {
        let keeps_donors = receipts.group.is_swap() && rows <= MOST_DONORS;
        let mut partners = Self { receipts, rows, kind: Kind::Pairs { keeps_donors } };
        let most = MOST_PROBES.min(PROBES_PER_SLOT * partners.len());
        let nodes = (receipts.members() == 1).then(|| partners.nodes(kernel, most)).flatten();
        partners.kind = nodes.unwrap_or(partners.kind);
        let most = if let Kind::Nodes { count, .. } = partners.kind { count } else { most };
        if let Some(distinct) = partners.distinct(most) {
            partners.kind = Kind::Distinct(distinct);
        }
        partners
    }

    /// The members' values in `slot`; one past the last gives the rows' own.
    fn values(&self, slot: usize, rows: Range<usize>) -> Vec<Cow<'p, [f64]>> {
        let (receipts, is_own) = (self.receipts, slot == self.receipts.pairs.slots());
        let read = |member| match is_own {
            true => receipts.own(member, rows.clone()),
            false => receipts.get(member, slot, rows.clone()),
        };
        (0..receipts.members()).map(read).collect()
    }

    /// Tables that together hold every value which a row has or receives.
    fn all_values(&self) -> impl Iterator<Item = Vec<Cow<'p, [f64]>>> {
        let own = self.receipts.pairs.slots();
        let first = if self.receipts.group.is_swap() { own } else { 0 };
        (first..=own).map(|slot| self.values(slot, 0..self.rows))
    }

    fn distinct(&self, most: usize) -> Option<Vec<Vec<f64>>> {
        let (mut seen, mut points, mut key) = (HashSet::new(), Vec::new(), Vec::new());
        for members in self.all_values() {
            for row in 0..self.rows {
                key.clear();
                key.extend(members.iter().map(|values| order_key(values[row])));
                if !seen.contains(&key) {
                    seen.insert(key.clone());
                    points.push(members.iter().map(|values| values[row]).collect::<Vec<_>>());
                    if points.len() > most || !points.last()?.iter().all(|x| x.is_finite()) {
                        return None;
                    }
                }
            }
        }
        Some(points)
    }

    /// The fewest nodes that keep the error within its bound, whatever the support vectors.
    fn nodes(&self, kernel: &Kernel, most: usize) -> Option<Kind> {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for members in self.all_values() {
            for &value in members[0].iter() {
                (low, high) = value.is_finite().then(|| (low.min(value), high.max(value)))?;
            }
        }
        let (centre, radius) = ((low + high) / 2.0, (high - low) / 2.0);
        let count = match kernel.shape {
            // Exact, but rounding follows the largest value, which an outlier's power would be.
            Shape::Polynomial { degree, .. } => {
                let reach = radius / kernel.scales[self.columns().next()?] * kernel.gamma.sqrt();
                (reach.powi(degree as i32) < 1e3).then_some(degree as usize + 1)?
            }
            Shape::Radial => {
                // Cramer's bound on the derivatives of exp(-(c u)^2) gives an error of at most
                // 2.2 (c / sqrt(2))^m / sqrt(m!) with m nodes.
                let c = radius / kernel.scales[self.columns().next()?] * kernel.gamma.sqrt();
                let mut bound = 2.2;
                (1..=most).find(|&m| {
                    bound *= c * FRAC_1_SQRT_2 / (m as f64).sqrt();
                    bound < ERROR
                })?
            }
        };
        (count <= most && centre.abs() < FARTHEST * radius).then_some(Kind::Nodes {
            centre,
            radius,
            count: count.max(2),
        })
    }

    pub fn len(&self) -> usize {
        match &self.kind {
            Kind::Distinct(points) => points.len(),
            Kind::Nodes { count, .. } => *count,
            Kind::Pairs { .. } => self.receipts.pairs.slots() + 1,
        }
    }

    #[inline(always)]
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.receipts.group.members.iter().map(|member| member.column)
    }

    /// The inside parts that rows share.
    pub fn table(&self, chunk: &Chunk) -> Vec<Lane> {
        let own = self.values(self.receipts.pairs.slots(), 0..self.rows * self.keeps_donors());
        let count = if let Kind::Pairs { .. } = self.kind { own[0].len() } else { self.len() };
        let value = |entry: usize, member: usize| match &self.kind {
            Kind::Distinct(points) => points[entry][member],
            Kind::Nodes { centre, radius, count } => centre + radius * angle(entry, *count).cos(),
            Kind::Pairs { .. } => own[member][entry],
        };
        let mut table = Vec::with_capacity(count);
        vectorized(
            #[inline(always)]
            || {
                for entry in 0..count {
                    let values =
                        self.columns().zip(0..).map(|(at, member)| (at, value(entry, member)));
                    table.push(chunk.inside(values));
                }
            },
        );
        table
    }

    fn keeps_donors(&self) -> usize {
        matches!(self.kind, Kind::Pairs { keeps_donors: true }).into()
    }

    /// Where a row's `partner` is in the table, if it is there.
    #[inline(always)]
    pub fn entry(&self, partner: usize, row: usize) -> Option<usize> {
        match self.kind {
            Kind::Pairs { keeps_donors: false } => None,
            Kind::Pairs { .. } if partner + 1 == self.len() => Some(row),
            Kind::Pairs { .. } => Some(self.receipts.pairs.donor(partner, row) as usize),
            _ => Some(partner),
        }
    }

    /// By partner, member and row: the values of the partners that are not in the table.
    pub fn received(&self, rows: Range<usize>) -> Vec<Vec<Cow<'p, [f64]>>> {
        let count = if self.entry(0, rows.start).is_none() { self.len() } else { 0 };
        (0..count).map(|slot| self.values(slot, rows.clone())).collect()
    }

    /// `sums` runs by row, score and partner.
    pub fn finish(&self, sums: &[f64], scores: usize) -> Solved {
        let count = self.len();

        let of_score = |score: usize| sums.chunks(count).skip(score).step_by(scores);
        let weights = |combine: &dyn Fn(&[f64]) -> f64| {
            let by_row = |score| (score, Weight::ByRow(of_score(score).map(combine).collect()));
            (0..scores).map(by_row).collect()
        };
        Solved::Expanded(match self.kind {
            Kind::Distinct(ref points) => Expansion {
                basis: Basis::Indicators(points.clone()),
                weights: (0..count).map(|point| weights(&|sums| sums[point])).collect(),
            },
            Kind::Nodes { centre, radius, .. } => {
                // The first polynomial is a constant, which cancels.
                let coefficients = |degree: usize| {
                    let cosine =
                        |node| 2.0 / count as f64 * (degree as f64 * angle(node, count)).cos();
                    let cosines: Vec<f64> = (0..count).map(cosine).collect();
                    if degree == 0 { Vec::new() } else { weights(&|sums| dot(sums, &cosines)) }
                };
                Expansion {
                    basis: Basis::Chebyshev { centre, radius, count },
                    weights: (0..count).map(coefficients).collect(),
                }
            }
            Kind::Pairs { .. } => {
                let of_slot = |slot: usize| {
                    (0..scores).flat_map(of_score).map(move |sums| sums[slot] - sums[count - 1])
                };
                return Solved::Paired((0..count - 1).flat_map(of_slot).collect());
            }
        })
    }
}

fn angle(node: usize, count: usize) -> f64 {
    PI * (node as f64 + 0.5) / count as f64
}
