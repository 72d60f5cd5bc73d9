//! One representation for the trees of every library.
//!
//! Leaf values are held in fixed point. Integer sums do not depend on their order,
//! so threads cannot change a result, an unchanged prediction stays exactly
//! unchanged, and tied votes stay tied.

mod build;
pub mod import;
pub mod levels;
pub mod partition;
pub mod route;
mod survey;

pub use build::{Part, Source};

use crate::output::Link;
use crate::simd::vectorized;
use crate::{Error, Result};
use levels::Levels;
use rayon::prelude::*;

/// Which values go left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule<'a> {
    /// Those up to the threshold. Missing values go right.
    AtMost(f64),
    /// Those not above the threshold, which includes missing values.
    NotAbove(f64),
    Categories(&'a Categories),
}

/// A split on whole-number codes, counted from zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Categories {
    /// The listed codes below 128 as bits, and the others in ascending order.
    small: u128,
    large: Vec<u32>,
    /// The side of the listed codes; every other code takes the opposite one.
    listed_go_left: bool,
    missing_goes_left: bool,
}

impl Categories {
    pub fn new(
        listed: impl IntoIterator<Item = u32>,
        listed_go_left: bool,
        missing_goes_left: bool,
    ) -> Self {
        let (mut small, mut large) = (0, Vec::new());
        for code in listed {
            if code < u128::BITS { small |= 1 << code } else { large.push(code) }
        }
        large.sort_unstable();
        Self { small, large, listed_go_left, missing_goes_left }
    }

    #[inline(always)]
    fn lists(&self, code: u32) -> bool {
        if code < u128::BITS {
            self.small >> code & 1 == 1
        } else {
            self.large.binary_search(&code).is_ok()
        }
    }
}

impl Rule<'_> {
    #[inline(always)]
    pub fn goes_left(self, value: f64) -> bool {
        match self {
            Self::AtMost(threshold) => value <= threshold,
            Self::NotAbove(threshold) => value <= threshold || value.is_nan(),
            Self::Categories(split) if value.is_nan() => split.missing_goes_left,
            Self::Categories(split) => {
                (value > -1.0 && split.lists(value as u32)) == split.listed_go_left
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    AtMost,
    NotAbove,
    Categories,
    /// Adds to one score.
    Leaf,
    /// Adds to several scores.
    WideLeaf,
}

/// Sixteen bytes, so that deep forests stay small. The right child follows the left.
#[derive(Clone, Copy, Debug)]
struct Node {
    /// A threshold, a leaf's value, or a position in the tree's `categories` or `amounts`.
    payload: u64,
    /// The left child, a leaf's score, or a wide leaf's number of amounts.
    link: u32,
    column: [u8; 3],
    kind: Kind,
}

/// What a leaf adds to one score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount {
    pub score: u32,
    pub value: i64,
}

pub enum View<'a> {
    Split { column: usize, rule: Rule<'a>, left: usize },
    Leaf(Leaf<'a>),
}

#[derive(Clone, Copy)]
pub enum Leaf<'a> {
    One(Amount),
    Several(&'a [Amount]),
}

impl Leaf<'_> {
    pub fn amounts(&self) -> &[Amount] {
        match self {
            Self::One(amount) => std::slice::from_ref(amount),
            Self::Several(amounts) => amounts,
        }
    }
}

/// Node 0 is the root.
#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    categories: Vec<Categories>,
    amounts: Vec<Amount>,
    /// The largest magnitude in any leaf.
    largest: f64,
    /// One past the last column that it reads.
    columns: usize,
    /// The most splits on a path.
    pub depth: usize,
    /// Whether several paths lead to the same nodes, as with surrogate splits.
    pub shares_nodes: bool,
    /// If it is symmetric.
    pub levels: Option<Levels>,
}

impl Tree {
    #[inline(always)]
    pub fn view(&self, node: usize) -> View<'_> {
        let Node { payload, link, column: [a, b, c], kind } = self.nodes[node];
        let rule = match kind {
            Kind::AtMost => Rule::AtMost(f64::from_bits(payload)),
            Kind::NotAbove => Rule::NotAbove(f64::from_bits(payload)),
            Kind::Categories => Rule::Categories(&self.categories[payload as usize]),
            Kind::Leaf => {
                return View::Leaf(Leaf::One(Amount { score: link, value: payload as i64 }));
            }
            Kind::WideLeaf => {
                return View::Leaf(Leaf::Several(
                    &self.amounts[payload as usize..][..link as usize],
                ));
            }
        };
        View::Split { column: u32::from_le_bytes([a, b, c, 0]) as usize, rule, left: link as usize }
    }

    /// The column that `node` splits on; 0 for a leaf.
    #[inline(always)]
    pub fn column(&self, node: usize) -> usize {
        let [a, b, c] = self.nodes[node].column;
        u32::from_le_bytes([a, b, c, 0]) as usize
    }

    /// Meaningless unless `node` splits by a threshold.
    #[inline(always)]
    pub fn threshold(&self, node: usize) -> f64 {
        f64::from_bits(self.nodes[node].payload)
    }

    #[inline(always)]
    pub fn leaf(&self, node: usize) -> Leaf<'_> {
        let View::Leaf(leaf) = self.view(node) else { unreachable!("the node is a leaf") };
        leaf
    }

    /// The child of a split that `value` goes to. No branch depends on the side.
    #[inline(always)]
    pub fn child(&self, node: usize, value: f64) -> usize {
        let Node { payload, link, kind, .. } = self.nodes[node];
        let goes_left = if kind == Kind::Categories {
            Rule::Categories(&self.categories[payload as usize]).goes_left(value)
        } else {
            (value <= f64::from_bits(payload)) | (value.is_nan() & (kind == Kind::NotAbove))
        };
        link as usize + usize::from(!goes_left)
    }

    #[inline(always)]
    pub fn is_leaf(&self, node: usize) -> bool {
        matches!(self.nodes[node].kind, Kind::Leaf | Kind::WideLeaf)
    }

    /// Reads the nodes in order, which is far faster than missing the cache at each of them later.
    pub fn warm(&self) {
        let nodes_per_line = 64 / size_of::<Node>();
        std::hint::black_box(
            self.nodes.iter().step_by(nodes_per_line).fold(0, |all, node| all ^ node.link),
        );
    }

    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn splits(&self) -> impl Iterator<Item = (usize, Rule<'_>)> {
        (0..self.size()).filter_map(|node| match self.view(node) {
            View::Split { column, rule, .. } => Some((column, rule)),
            View::Leaf(_) => None,
        })
    }

    /// The leaf that a row reaches, given its `value` in each column.
    #[inline(always)]
    pub fn walk(&self, value: impl Fn(usize) -> f64) -> Leaf<'_> {
        let mut node = 0;
        loop {
            match self.view(node) {
                View::Split { column, rule, left } => {
                    node = left + usize::from(!rule.goes_left(value(column)))
                }
                View::Leaf(leaf) => return leaf,
            }
        }
    }

    /// Until now the leaves held the bits of floats.
    fn quantise(&mut self, unit: f64) {
        let scale = 1.0 / unit;
        let fixed = |bits: u64| (f64::from_bits(bits) * scale) as i64;
        for node in self.nodes.iter_mut().filter(|node| node.kind == Kind::Leaf) {
            node.payload = fixed(node.payload) as u64;
        }
        for amount in &mut self.amounts {
            amount.value = fixed(amount.value as u64);
        }
        self.levels = Levels::of(self);
    }
}

/// Score k is `starts[k]` plus the sum of its leaves, over `divisor`.
pub struct Forest {
    pub trees: Vec<Tree>,
    pub starts: Vec<f64>,
    pub divisor: f64,
    pub link: Link,
    /// Columns in which magnitudes up to a limit count as missing.
    pub small_is_missing: Vec<(usize, f64)>,
    /// The value of 1 in fixed point: a power of two.
    unit: f64,
}

impl Forest {
    pub fn new(mut trees: Vec<Tree>, starts: Vec<f64>, divisor: f64, link: Link) -> Result<Self> {
        let largest_sum: f64 = trees.iter().map(|tree| tree.largest).sum();
        if !largest_sum.is_finite()
            || divisor <= 0.0
            || starts.is_empty()
            || starts.iter().any(|start| !start.is_finite())
        {
            return Err(Error::Model("it is empty, or has values that are not finite".into()));
        }
        let unit = 2f64.powi(largest_sum.max(1e-250).log2().ceil() as i32 - 60);
        trees.par_iter_mut().for_each(|tree| tree.quantise(unit));
        Ok(Self { trees, starts, divisor, link, small_is_missing: Vec::new(), unit })
    }

    /// One past the last column that any tree reads.
    pub fn columns(&self) -> usize {
        self.trees.iter().map(|tree| tree.columns).max().unwrap_or(0)
    }

    pub fn scores(&self) -> usize {
        self.starts.len()
    }

    #[inline(always)]
    pub fn real(&self, fixed: i64) -> f64 {
        fixed as f64 * self.unit
    }

    pub fn fixed(&self, real: f64) -> i64 {
        (real / self.unit) as i64
    }

    /// Turns sums of leaves, in fixed-point units, into values of score number `score`.
    pub fn finish_scores(&self, score: usize, sums: &mut [f64]) {
        let (start, divisor) = (self.starts[score], self.divisor / self.unit);
        vectorized(
            #[inline(always)]
            || {
                for sum in sums {
                    *sum = start + *sum / divisor;
                }
            },
        );
    }

    /// The scores of `count` rows, by score and row, from a plain walk down each tree.
    /// `value` takes a row and a column.
    pub fn predict(&self, count: usize, value: impl Fn(usize, usize) -> f64 + Sync) -> Vec<f64> {
        let none = || vec![0; self.scores() * count];
        let add_tree = |mut sums: Vec<i64>, tree: &Tree| {
            for row in 0..count {
                for amount in tree.walk(|column| value(row, column)).amounts() {
                    sums[amount.score as usize * count + row] += amount.value;
                }
            }
            sums
        };
        let add = |sums: Vec<i64>, others: Vec<i64>| {
            sums.iter().zip(others).map(|(a, b)| a + b).collect()
        };
        let sums = self.trees.par_iter().fold(none, add_tree).reduce(none, add);
        let mut scores: Vec<f64> = sums.iter().map(|&sum| sum as f64).collect();
        scores
            .chunks_mut(count)
            .enumerate()
            .for_each(|(score, sums)| self.finish_scores(score, sums));
        scores
    }
}
