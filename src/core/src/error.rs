//! What can stop a run. Groups and losses are named by position; the caller knows their names.

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The host failed or was interrupted, and holds the reason.
    #[error("stopped by the host")]
    Stopped,
    #[error("a prediction is not finite after perturbing group {group}")]
    NonFinitePrediction { group: usize },
    #[error("loss {loss} is not finite after perturbing group {group}")]
    NonFiniteLoss { group: usize, loss: usize },
    #[error("exact importance needs at least {pairs} predictions")]
    ExactLimit { pairs: f64 },
    #[error("loss {loss} is not finite on averaged predictions")]
    NonFiniteAverage { loss: usize },
    #[error("all subsets of {groups} groups are too many; the most is {most}")]
    GroupLimit { groups: usize, most: usize },
    /// A model that the native engines cannot read or do not support.
    #[error("{0}")]
    Model(String),
    /// A broken contract between the caller and this crate, or a refusal by the system.
    #[error("{0}")]
    Internal(String),
}

pub type Result<T> = std::result::Result<T, Error>;
