# What a learner is trained on: the columns of `X` outside the positions `reserved`, the outcome
# `y`, an `offset` and `weights` or NULL, and a `seed`. Rows without an outcome leave.
new_training <- function(X, y, reserved, seed, offset = NULL, weights = NULL) {
  rows <- if (!is.null(y)) which(has_values(y) & has_values(offset %||% TRUE))
  if (!is.null(y) && length(rows) < nrow(X)) {
    return(new_training(
      take_rows(X, rows),
      vctrs::vec_slice(y, rows),
      reserved,
      seed,
      slice_optional(offset, rows),
      weights[rows]
    ))
  }
  list(X = X, y = y, reserved = reserved, seed = seed, offset = offset, weights = weights)
}

feature_positions <- function(training) {
  setdiff(seq_len(ncol(training$X)), training$reserved)
}

training_features <- function(training) {
  take_columns(training$X, feature_positions(training))
}

free_name <- function(data, name) {
  utils::tail(make.unique(c(names(data), name)), 1)
}

with_options <- function(model, options) {
  if (length(options) == 0) model else rlang::inject(model_options(model, !!!options))
}

case_weights <- function(training) {
  if (!is.null(training$weights)) hardhat::importance_weights(training$weights)
}
