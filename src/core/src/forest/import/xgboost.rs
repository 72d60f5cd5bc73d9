//! xgboost's JSON model: `x < t` in single precision goes left. Category codes count from 0.

use super::{below, unsupported};
use crate::forest::{Categories, Forest, Part, Source, Tree};
use crate::output::Link;
use crate::{Error, Result};
use rayon::prelude::*;
use serde::Deserialize;

#[derive(Deserialize)]
struct Document {
    learner: Learner,
}

#[derive(Deserialize)]
struct Learner {
    attributes: Attributes,
    gradient_booster: Booster,
    learner_model_param: Parameters,
    objective: Objective,
}

#[derive(Deserialize)]
struct Attributes {
    best_iteration: Option<String>,
}

#[derive(Deserialize)]
struct Parameters {
    /// A number or an array, inside a string.
    base_score: String,
    num_class: String,
    num_target: String,
}

#[derive(Deserialize)]
struct Objective {
    name: String,
}

#[derive(Deserialize)]
struct Booster {
    name: String,
    #[serde(default)]
    model: Model,
    /// Dart wraps a plain booster, and weights its trees.
    gbtree: Option<Box<Booster>>,
    #[serde(default)]
    weight_drop: Vec<f32>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Model {
    gbtree_model_param: Option<ModelParameters>,
    /// Where each round's trees start; absent before xgboost 2.0.
    iteration_indptr: Vec<usize>,
    tree_info: Vec<usize>,
    trees: Vec<XgboostTree>,
}

#[derive(Deserialize)]
struct ModelParameters {
    num_parallel_tree: String,
}

impl Model {
    /// How many trees belong to the first `rounds` rounds.
    fn trees_in(&self, rounds: usize, scores: usize) -> Result<usize> {
        match &self.gbtree_model_param {
            Some(parameters) if self.iteration_indptr.is_empty() => {
                let parallel = parse(parameters.num_parallel_tree.as_bytes())?;
                Ok(rounds.saturating_mul(scores).saturating_mul(parallel))
            }
            _ => Ok(self.iteration_indptr.get(rounds).copied().unwrap_or(self.trees.len())),
        }
    }
}

#[derive(Deserialize)]
struct XgboostTree {
    left_children: Vec<i32>,
    right_children: Vec<i32>,
    split_indices: Vec<u32>,
    /// A threshold or a leaf's value; null in some categorical splits.
    split_conditions: Vec<Option<f32>>,
    split_type: Vec<u8>,
    default_left: Vec<u8>,
    categories: Vec<u32>,
    categories_nodes: Vec<i32>,
    categories_segments: Vec<usize>,
    categories_sizes: Vec<usize>,
    tree_param: TreeParameters,
}

#[derive(Deserialize)]
struct TreeParameters {
    size_leaf_vector: String,
}

fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|error| Error::Model(format!("its JSON is damaged ({error})")))
}

pub fn import(json: &[u8], columns: usize) -> Result<Forest> {
    let Document { learner } = parse(json)?;
    let booster = &learner.gradient_booster;
    if booster.name == "gblinear" {
        return Err(unsupported("the linear booster"));
    }
    let model = &booster.gbtree.as_deref().unwrap_or(booster).model;
    let parameters = &learner.learner_model_param;
    let scores = parse::<usize>(parameters.num_class.as_bytes())?
        .max(parse(parameters.num_target.as_bytes())?);
    let (link, to_margin) = objective(&learner.objective.name)?;
    let starts = parameters.base_score.trim_matches(['[', ']']).split(',');
    let starts = starts.map(|start| parse::<f32>(start.as_bytes())).collect::<Result<Vec<_>>>()?;
    let margins = starts
        .iter()
        .cycle()
        .take(scores.min(model.trees.len()))
        .map(|&start| f64::from(to_margin(start)));

    // The model keeps the rounds after an early stop, but predict() leaves them out.
    let count = match &learner.attributes.best_iteration {
        Some(best) => model.trees_in(parse::<u32>(best.as_bytes())? as usize + 1, scores)?,
        None => model.trees.len(),
    };
    let margins: Vec<f64> = margins.collect();
    let trees = model.trees.par_iter().zip(&model.tree_info).take(count).enumerate();
    let trees = trees.map(|(position, (tree, &score))| {
        let source = Source {
            columns,
            scores: margins.len(),
            nodes: tree.left_children.len(),
            shares_nodes: false,
        };
        tree.build(source, score, booster.weight_drop.get(position).copied().unwrap_or(1.0))
    });
    Forest::new(trees.collect::<Result<_>>()?, margins, 1.0, link)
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

impl XgboostTree {
    fn build(&self, source: Source, score: usize, weight: f32) -> Result<Tree> {
        if !matches!(self.tree_param.size_leaf_vector.as_str(), "0" | "1") {
            return Err(unsupported("a tree with several outputs"));
        }
        source.build(0, |number: i32| {
            let node = usize::try_from(number).ok()?;
            let children = [*self.left_children.get(node)?, *self.right_children.get(node)?];
            let value = *self.split_conditions.get(node)?;
            if children[0] == -1 {
                return Some(Part::Leaf { score, value: f64::from(value?) * f64::from(weight) });
            }
            let (column, missing_goes_left) =
                (*self.split_indices.get(node)? as usize, *self.default_left.get(node)? != 0);
            if *self.split_type.get(node)? == 0 {
                return Some(Part::Threshold {
                    column,
                    threshold: single_threshold(value?),
                    missing_goes_left,
                    children,
                });
            }
            let list = self.categories_nodes.binary_search(&number).ok()?;
            let listed = self
                .categories
                .get(*self.categories_segments.get(list)?..)?
                .get(..*self.categories_sizes.get(list)?)?
                .to_vec();
            Some(Part::Categories {
                column,
                categories: Categories::new(listed, false, missing_goes_left),
                children,
            })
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
