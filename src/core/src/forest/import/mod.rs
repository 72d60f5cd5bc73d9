//! One importer for each tree library. They trust nothing: a damaged model is an error.
//!
//! Categorical columns reach the trees as the library's own codes.

pub mod gbm;
pub mod lightgbm;
pub mod nodes;
pub mod random_forest;
pub mod ranger;
pub mod rfsrc;
pub mod rpart;
mod ubjson;
pub mod xgboost;

use super::Part;
use crate::Error;

fn damaged(key: &str) -> Error {
    Error::Model(format!("its `{key}` is damaged"))
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::Model(format!("{what} is not supported"))
}

/// A node number that R holds as a double.
fn index(value: f64) -> Option<usize> {
    (value >= 0.0).then_some(value as u32 as usize)
}

/// The threshold for `<=` that splits as `< limit` does.
fn below(limit: f64) -> f64 {
    libm::nextafter(limit, f64::NEG_INFINITY)
}

/// The codes, counted from 1, whose bits are set in a mask that R holds as a double.
fn mask_codes(mask: f64) -> impl Iterator<Item = u32> {
    (0..64).filter(move |bit| (mask as u64) >> bit & 1 == 1).map(|bit| bit + 1)
}

/// Two classes need one score: the share of the second.
fn class_scores(classes: usize) -> usize {
    if classes > 2 { classes } else { 1 }
}

/// A leaf that votes for `class`.
fn vote<Id>(class: usize, classes: usize) -> Option<Part<Id>> {
    let leaf = match classes {
        2 => Part::Leaf { score: 0, value: class as f64 },
        _ => Part::Leaf { score: class, value: 1.0 },
    };
    (class < classes).then_some(leaf)
}

/// A leaf with a share for each class.
fn class_shares<Id>(classes: usize, share: impl Fn(usize) -> Option<f64>) -> Option<Part<Id>> {
    match classes {
        2 => Some(Part::Leaf { score: 0, value: share(1)? }),
        _ => (0..classes).map(share).collect::<Option<_>>().map(Part::WideLeaf),
    }
}
