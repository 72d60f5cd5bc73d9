//! The arithmetic of permutation feature importance.
//!
//! Data flows one way. [`pairs`] says which donor each row meets and
//! [`perturbation`] which values it receives; an [`engine`] predicts the result;
//! a [`loss`] scores it; a [`tally`] adds the scores up; [`estimate`] turns the
//! sums into importances and errors. [`pipeline`] drives them within a memory budget.
//!
//! Predictions are stored output by output: all rows of the first output, then
//! all rows of the second.

pub mod column;
pub mod conditional;
pub mod engine;
pub mod error;
pub mod estimate;
pub mod forest;
pub mod head;
pub mod loss;
pub mod math;
pub mod out_of_bag;
pub mod output;
pub mod pairs;
pub mod perturbation;
pub mod pipeline;
pub mod runtime;
pub mod sage;
pub mod simd;
pub mod spread;
pub mod tally;
pub mod votes;

pub use error::{Error, Result};

/// A borrowed matrix. Unlike `ArrayView2`, this spelling is covariant in its lifetime.
pub type Table<'a, T> = ndarray::ArrayBase<ndarray::ViewRepr<&'a T>, ndarray::Ix2, T>;
