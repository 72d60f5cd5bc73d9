//! lightgbm's text model: `x <= t` goes left. Categories are the truncated values.

use super::{below, damaged, unsupported};
use crate::Result;
use crate::forest::{Categories, Forest, Part, Source, Tree};
use crate::output::Link;
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::str::FromStr;

/// lightgbm reads magnitudes up to this as zero.
const ZERO: f64 = 1e-35f32 as f64;

const CATEGORICAL: u8 = 1;
const DEFAULT_LEFT: u8 = 2;
const ZERO_IS_MISSING: u8 = 1;
const NAN_IS_MISSING: u8 = 2;

/// The `key=value` lines of the header or of one tree.
struct Block<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Block<'a> {
    fn new(text: &'a str) -> Self {
        Self(text.lines().map(|line| line.split_once('=').unwrap_or((line, ""))).collect())
    }

    fn text(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|line| line.0 == key).map(|line| line.1)
    }

    fn numbers<T: FromStr>(&self, key: &str) -> Result<Vec<T>> {
        let words = self.text(key).unwrap_or("").split_ascii_whitespace();
        words.map(|word| word.parse().map_err(|_| damaged(key))).collect()
    }
}

pub fn import(text: &str, columns: usize) -> Result<Forest> {
    let (body, _) = text.split_once("\nend of trees").ok_or_else(|| damaged("end of trees"))?;
    let mut blocks = body.split("\nTree=");
    let header = Block::new(blocks.next().unwrap_or(""));
    let link = objective(header.text("objective").unwrap_or("custom"))?;
    let trees = blocks
        .collect::<Vec<_>>()
        .par_iter()
        .map(|text| LightgbmTree::read(&Block::new(text)))
        .collect::<Result<Vec<_>>>()?;
    let scores = match header.numbers("num_tree_per_iteration")?[..] {
        [scores] if (1..=trees.len()).contains(&scores) => scores,
        _ => return Err(damaged("num_tree_per_iteration")),
    };
    let built = trees.par_iter().enumerate().map(|(position, tree)| {
        tree.build(
            Source { columns, scores, nodes: 2 * tree.leaves.len(), shares_nodes: false },
            position % scores,
        )
    });
    let divisor = if header.text("average_output").is_some() { trees.len() / scores } else { 1 };
    let mut forest =
        Forest::new(built.collect::<Result<_>>()?, vec![0.0; scores], divisor as f64, link)?;

    let splits = trees.iter().flat_map(|tree| tree.columns.iter().zip(&tree.decisions));
    let zero_is_missing = splits
        .filter(|(_, decision)| *decision & CATEGORICAL == 0 && *decision >> 2 == ZERO_IS_MISSING);
    let zero_is_missing: BTreeSet<usize> =
        zero_is_missing.map(|(&column, _)| column).filter(|&column| column < columns).collect();
    forest.small_is_missing = zero_is_missing.into_iter().map(|column| (column, ZERO)).collect();
    Ok(forest)
}

fn objective(line: &str) -> Result<Link> {
    let mut words = line.split(' ');
    let name = words.next().unwrap_or("");
    let sigmoid = words.clone().find_map(|word| word.strip_prefix("sigmoid:")?.parse().ok());
    Ok(match name {
        "regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape" => {
            if words.any(|word| word == "sqrt") { Link::SignedSquare } else { Link::Identity }
        }
        "binary" | "multiclassova" | "cross_entropy" => Link::Logistic(sigmoid.unwrap_or(1.0)),
        "cross_entropy_lambda" => Link::Softplus,
        "multiclass" => Link::Softmax,
        "poisson" | "gamma" | "tweedie" => Link::Exp,
        other => return Err(unsupported(format_args!("objective {other}"))),
    })
}

struct LightgbmTree {
    columns: Vec<usize>,
    /// A threshold, or a position in `boundaries`.
    thresholds: Vec<f64>,
    decisions: Vec<u8>,
    /// A negative child `c` is leaf `-c - 1`.
    left: Vec<i32>,
    right: Vec<i32>,
    leaves: Vec<f64>,
    /// Delimit each categorical split's `words`, whose set bits go left.
    boundaries: Vec<usize>,
    words: Vec<u32>,
}

impl LightgbmTree {
    fn read(block: &Block) -> Result<Self> {
        if block.text("is_linear") == Some("1") {
            return Err(unsupported("a tree with linear leaves"));
        }
        Ok(Self {
            columns: block.numbers("split_feature")?,
            thresholds: block.numbers("threshold")?,
            decisions: block.numbers("decision_type")?,
            left: block.numbers("left_child")?,
            right: block.numbers("right_child")?,
            leaves: block.numbers("leaf_value")?,
            boundaries: block.numbers("cat_boundaries")?,
            words: block.numbers("cat_threshold")?,
        })
    }

    fn build(&self, source: Source, score: usize) -> Result<Tree> {
        source.build(if self.leaves.len() == 1 { -1 } else { 0 }, |number: i32| {
            let Ok(node) = usize::try_from(number) else {
                return Some(Part::Leaf { score, value: *self.leaves.get(!number as usize)? });
            };
            let (column, threshold, decision) =
                (*self.columns.get(node)?, *self.thresholds.get(node)?, *self.decisions.get(node)?);
            let children = [*self.left.get(node)?, *self.right.get(node)?];
            if decision & CATEGORICAL != 0 {
                let bounds = self.boundaries.get(threshold as usize..)?;
                let words = self.words.get(*bounds.first()?..*bounds.get(1)?)?;
                let listed =
                    (0..32 * words.len()).filter(|code| words[code / 32] >> (code % 32) & 1 == 1);
                let categories = Categories::new(listed.map(|code| code as u32), true, false);
                return Some(Part::Categories { column, categories, children });
            }
            let missing_goes_left = match decision >> 2 {
                ZERO_IS_MISSING | NAN_IS_MISSING => decision & DEFAULT_LEFT != 0,
                _ => 0.0 <= threshold,
            };
            // Move a threshold out of the band around zero, in place of rounding the data.
            let threshold = match threshold {
                _ if (-ZERO..0.0).contains(&threshold) => below(-ZERO),
                _ if (0.0..ZERO).contains(&threshold) => ZERO,
                _ => threshold,
            };
            Some(Part::Threshold { column, threshold, missing_goes_left, children })
        })
    }
}
