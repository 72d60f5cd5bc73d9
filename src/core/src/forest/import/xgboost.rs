//! xgboost's UBJSON model: `x < t` in single precision goes left. Category codes count from 0.

use super::ubjson::Value;
use super::{below, damaged, unsupported};
use crate::forest::{Categories, Forest, Part, Source, Tree};
use crate::output::Link;
use crate::{Error, Result};
use rayon::prelude::*;
use std::str::FromStr;

pub fn import(bytes: &[u8], columns: usize) -> Result<Forest> {
    let document =
        Value::read(bytes).ok_or_else(|| Error::Model("it is not intact UBJSON".into()))?;
    let learner = field(&document, "learner")?;
    let booster = field(learner, "gradient_booster")?;
    if text(booster, "name")? == "gblinear" {
        return Err(unsupported("the linear booster"));
    }
    // Dart weights its trees. It wraps a plain booster before xgboost 3.3, and from 3.4 the model
    // holds the weights.
    let model = field(booster.field("gbtree").unwrap_or(booster), "model")?;
    let weights = booster.field("weight_drop").or(model.field("weight_drop"));
    let trees = field(model, "trees")?.items().ok_or_else(|| damaged("trees"))?;
    let tree_scores = field(model, "tree_info")?;

    let parameters = field(learner, "learner_model_param")?;
    let scores = setting::<usize>(parameters, "num_class")?.max(setting(parameters, "num_target")?);
    let (link, to_margin) = objective(text(field(learner, "objective")?, "name")?)?;
    let starts = base_scores(parameters)?.into_iter().cycle().take(scores.min(trees.len()));
    let margins: Vec<f64> = starts.map(|start| to_margin(start).into()).collect();

    let count = trees_in_use(field(learner, "attributes")?, model, scores)?.unwrap_or(trees.len());
    let built = trees.par_iter().take(count).enumerate().map(|(position, tree)| {
        let score = tree_scores.integer_at(position).ok_or_else(|| damaged("tree_info"))?;
        let weight = weights.and_then(|weights| weights.real_at(position)).unwrap_or(1.0);
        let tree = XgboostTree::read(tree)?;
        let nodes = tree.left.count().ok_or_else(|| damaged("left_children"))?;
        tree.build(
            Source { columns, scores: margins.len(), nodes, shares_nodes: false },
            score,
            weight,
        )
    });
    Forest::new(built.collect::<Result<_>>()?, margins, 1.0, link)
}

fn field<'a>(object: &'a Value, key: &str) -> Result<&'a Value<'a>> {
    object.field(key).ok_or_else(|| damaged(key))
}

fn text<'a>(object: &'a Value, key: &str) -> Result<&'a str> {
    field(object, key)?.text().ok_or_else(|| damaged(key))
}

/// Settings are numbers inside strings.
fn setting<T: FromStr>(object: &Value, key: &str) -> Result<T> {
    text(object, key)?.parse().map_err(|_| damaged(key))
}

fn integers<T: TryFrom<i64>>(object: &Value, key: &str) -> Result<Vec<T>> {
    let array = field(object, key)?;
    let all = |count| (0..count).map(|position| array.integer_at(position)).collect();
    array.count().and_then(all).ok_or_else(|| damaged(key))
}

/// One number for all scores, or an array with one for each.
fn base_scores(parameters: &Value) -> Result<Vec<f32>> {
    let words = text(parameters, "base_score")?.trim_matches(['[', ']']).split(',');
    words.map(|word| word.trim().parse().map_err(|_| damaged("base_score"))).collect()
}

/// The model keeps the rounds after an early stop, but predict() leaves them out. `None` is all.
fn trees_in_use(attributes: &Value, model: &Value, scores: usize) -> Result<Option<usize>> {
    if attributes.field("best_iteration").is_none() {
        return Ok(None);
    }
    let rounds = setting::<u32>(attributes, "best_iteration")? as usize + 1;
    // Where each round's trees start; absent before xgboost 2.0.
    if let Some(round_starts) = model.field("iteration_indptr") {
        return Ok(round_starts.integer_at(rounds));
    }
    let parallel = setting(field(model, "gbtree_model_param")?, "num_parallel_tree")?;
    Ok(Some(rounds.saturating_mul(scores).saturating_mul(parallel)))
}

type ToMargin = fn(f32) -> f32;

/// The inverse link, and how the stored base score becomes a margin.
fn objective(name: &str) -> Result<(Link, ToMargin)> {
    Ok(match name {
        "reg:squarederror"
        | "reg:absoluteerror"
        | "reg:squaredlogerror"
        | "reg:quantileerror"
        | "reg:pseudohubererror"
        | "rank:pairwise"
        | "rank:ndcg"
        | "rank:map"
        | "binary:logitraw" => (Link::Identity, |base| base),
        "binary:logistic" | "reg:logistic" => {
            (Link::SingleLogistic, |base| -(1.0 / base - 1.0).ln())
        }
        "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:cox" | "survival:aft" => {
            (Link::Exp, f32::ln)
        }
        "multi:softprob" | "multi:softmax" => (Link::SingleSoftmax, |base| base),
        "binary:hinge" => (Link::Step, |base| base),
        other => return Err(unsupported(format_args!("objective {other}"))),
    })
}

/// The largest double that rounds to a single below `limit`, so that data need no rounding.
fn single_threshold(limit: f32) -> f64 {
    let midpoint = (f64::from(libm::nextafterf(limit, f32::NEG_INFINITY)) + f64::from(limit)) / 2.0;
    if (midpoint as f32) < limit { midpoint } else { below(midpoint) }
}

struct XgboostTree<'a> {
    left: &'a Value<'a>,
    right: &'a Value<'a>,
    columns: &'a Value<'a>,
    /// A threshold or a leaf's value.
    values: &'a Value<'a>,
    is_categorical: &'a Value<'a>,
    missing_goes_left: &'a Value<'a>,
    /// The categorical splits in ascending order, and the part of `codes` that each sends right.
    list_nodes: Vec<usize>,
    list_starts: Vec<usize>,
    list_sizes: Vec<usize>,
    codes: Vec<u32>,
}

impl<'a> XgboostTree<'a> {
    fn read(tree: &'a Value) -> Result<Self> {
        if setting::<usize>(field(tree, "tree_param")?, "size_leaf_vector")? > 1 {
            return Err(unsupported("a tree with several outputs"));
        }
        Ok(Self {
            left: field(tree, "left_children")?,
            right: field(tree, "right_children")?,
            columns: field(tree, "split_indices")?,
            values: field(tree, "split_conditions")?,
            is_categorical: field(tree, "split_type")?,
            missing_goes_left: field(tree, "default_left")?,
            list_nodes: integers(tree, "categories_nodes")?,
            list_starts: integers(tree, "categories_segments")?,
            list_sizes: integers(tree, "categories_sizes")?,
            codes: integers(tree, "categories")?,
        })
    }

    fn build(&self, source: Source, score: usize, weight: f64) -> Result<Tree> {
        source.build(0, |node: usize| {
            let (left, value) = (self.left.integer_at::<i64>(node)?, self.values.real_at(node)?);
            if left == -1 {
                return Some(Part::Leaf { score, value: value * weight });
            }
            let children = [left.try_into().ok()?, self.right.integer_at(node)?];
            let column = self.columns.integer_at::<u32>(node)? as usize;
            let missing_goes_left = self.missing_goes_left.integer_at::<u8>(node)? != 0;
            if self.is_categorical.integer_at::<u8>(node)? == 0 {
                let threshold = single_threshold(value as f32);
                return Some(Part::Threshold { column, threshold, missing_goes_left, children });
            }
            let list = self.list_nodes.binary_search(&node).ok()?;
            let listed = self
                .codes
                .get(*self.list_starts.get(list)?..)?
                .get(..*self.list_sizes.get(list)?)?;
            let categories = Categories::new(listed.iter().copied(), false, missing_goes_left);
            Some(Part::Categories { column, categories, children })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_threshold_splits_as_rounding_to_single_does() {
        for limit in [0.1f32, 0.3, -0.7, 1.0, 0.0, 3.000_000_2, 1e-40, 123_456.79] {
            let threshold = single_threshold(limit);
            assert!((threshold as f32) < limit);
            assert!(libm::nextafter(threshold, f64::INFINITY) as f32 >= limit);
        }
    }
}
