# What a result knows of its run:
# * `method`: its name. `losses`: from `loss_table()`.
# * `n_rows`, `n_dropped`, `n_given`, `n_strata`, `n_permutations`, `seed`, `df`.
# * `engine`: those that ran. `engine_reason`: why any group did not go native.
# * `scale`: a name in `scale_labels`. `no_interval`: a name in `no_interval_reasons`.
# * `sobol_multiple`: how many times the total Sobol index it estimates, if it does.
# * `assumptions`: sentences to print. `left_out`: the positions of the rows that were dropped.
# * `by_permutation`, `by_fold`, `by_class`, `by_row`: matrices with a column for each estimate.
# * `rows`: what the rows of `by_row` are. `folds`: each fold's `train` and `test` rows.
new_info <- function(
  method,
  losses,
  n_rows,
  n_dropped,
  seed,
  engine,
  n_given = n_rows + n_dropped,
  n_strata = 1L,
  n_permutations = NULL,
  df = n_rows - 1,
  engine_reason = NULL,
  scale = "loss",
  no_interval = "whole_sample",
  sobol_multiple = NULL,
  assumptions = NULL,
  left_out = NULL,
  by_permutation = NULL,
  by_fold = NULL,
  by_class = NULL,
  by_row = NULL,
  rows = NULL,
  folds = NULL
) {
  c(list(format = format_version), mget(names(formals())))
}

scale_labels <- c(
  loss = "loss increase",
  tree_loss = "loss increase for each tree",
  tree_errors = "standard errors across trees",
  sobol = "total Sobol index",
  raw_sobol = "total Sobol index, unnormalised"
)

no_interval_reasons <- c(
  whole_sample = "this loss gives one number for all rows, so its sampling error is unknown.",
  shared_rows = "trees share their training rows, so their spread is not a sampling error."
)

engines_among <- function(engines) {
  intersect(c("native", "predict"), unlist(engines))
}

engine_label <- function(info) {
  paste(info$engine, collapse = " and ")
}

# What a result keeps of its bound `losses`.
# `clipped_share` has a value for each group and loss.
loss_table <- function(losses, clipped_share = 0) {
  field <- function(name) unlist(lapply(losses, `[[`, name))
  quick_frame(
    loss = field("name"),
    output = field("outcome"),
    baseline = field("baseline"),
    constant = field("constant"),
    is_score = field("is_score"),
    kernel = field("kernel"),
    clipped_share = apply(matrix(clipped_share, length(losses)), 1, max)
  )
}

# The result of the core's `parts` for a `sample` of rows. `...` goes to `new_info()`.
sample_result <- function(features, parts, losses, sample, plan, classes, test, ...) {
  estimates <- merge_parts(parts)
  info <- new_info(
    losses = loss_table(losses, estimates$clipped_share),
    n_rows = sample$size,
    n_dropped = sample$dropped,
    n_strata = max(1L, sample$strata),
    left_out = sample$left_out,
    n_permutations = if (plan$n_permutations > 0) plan$n_permutations,
    seed = plan$seed,
    engine = engines_among(lapply(parts, `[[`, "engine")),
    by_permutation = matrix(estimates$by_permutation, ncol = length(estimates$importance)),
    by_row = if (plan$keep_rows) matrix(estimates$by_row, sample$size),
    rows = if (plan$keep_rows) {
      quick_frame(row = sample$positions, weight = sample$weights, class = classes)
    },
    ...
  )
  new_result(features, estimates, info, p_values(test, estimates, info$df))
}
