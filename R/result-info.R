# What a result knows of its run:
# * `method`: its name. `losses`: from `loss_table()`.
# * `n_rows`, `n_dropped`, `n_given`, `n_strata`, `n_clusters`, `n_permutations`, `seed`, `df`.
# * `n_undrawn`: how many rows `max_samples` passed over.
# * `engine`: those that ran. `engine_reason`: why any group did not go native.
# * `scale`: a name in `scale_labels`. `no_interval`: a name in `no_interval_reasons`.
# * `refits`: whether it is over several fits. `on_training`: whether on the model's training rows.
# * `fitted_share`: on those, the coefficients over the rows, if they are few enough for intervals.
# * `no_test`: a name in `no_test_reasons`. `fixed_in_strata`: the groups that no stratum can move.
# * `shapley`: for SAGE, from `new_shapley()`.
# * `conditioning_set`: for CFI, if it was given one.
# * `sobol_multiple`: how many times the total Sobol index it estimates, if it does.
# * `assumptions`: sentences to print. `left_out`: the positions of the rows that were dropped.
# * `by_permutation`, `by_fold`, `by_row`, `by_donor`, `influence`: matrices with a column for each
#   estimate.
# * `by_class`: from `group_estimates()`.
# * `rows`: what the rows of `by_row` are. `folds`: each fold's `train` and `test` rows.
new_info <- function(
  method,
  losses,
  n_rows,
  n_dropped,
  seed,
  engine,
  n_undrawn = 0L,
  n_given = n_rows + n_dropped + n_undrawn,
  n_strata = 1L,
  n_clusters = NULL,
  n_permutations = NULL,
  df = (n_clusters %||% n_rows) - 1,
  refits = FALSE,
  on_training = FALSE,
  fitted_share = NULL,
  no_test = NULL,
  fixed_in_strata = NULL,
  engine_reason = NULL,
  scale = "loss",
  no_interval = "whole_sample",
  sobol_multiple = NULL,
  shapley = NULL,
  conditioning_set = NULL,
  assumptions = NULL,
  left_out = NULL,
  by_permutation = NULL,
  by_fold = NULL,
  by_class = NULL,
  by_row = NULL,
  by_donor = NULL,
  rows = NULL,
  folds = NULL
) {
  c(list(format = format_version), mget(names(formals())))
}

# How SAGE ran, over one or more runs: the most `n_orderings` drawn, or Inf if all were exact;
# whether all settled; and `n_background`, the fewest rows sampled, or Inf if none were.
new_shapley <- function(n_orderings, is_settled, n_background, n_rows = Inf) {
  list(
    n_orderings = if (all(is.infinite(n_orderings))) {
      Inf
    } else {
      max(n_orderings[is.finite(n_orderings)])
    },
    is_settled = all(is_settled),
    n_background = min(n_background[n_background < n_rows], Inf)
  )
}

scale_labels <- c(
  share = "share of the fall in loss from the mean prediction to the model",
  alone = "fall in loss from the best constant to a model of the feature alone",
  loss = "loss increase",
  tree_loss = "loss increase for each tree",
  tree_errors = "standard errors across trees",
  sobol = "total Sobol index",
  raw_sobol = "total Sobol index, unnormalised"
)

no_interval_reasons <- c(
  orderings = "the error from the orderings takes more than two of them to know.",
  whole_sample = "this loss gives one number for all rows, so its sampling error is unknown.",
  training = "on training rows they hold only for linear models with five rows to a coefficient.",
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
    eval_time = if (!is.null(field("eval_time"))) {
      vapply(losses, function(loss) loss$eval_time %||% NA_real_, 1)
    },
    baseline = field("baseline"),
    constant = field("constant"),
    is_score = field("is_score"),
    kernel = field("kernel"),
    event_class = vapply(losses, function(loss) loss$event_class %||% NA_character_, ""),
    clipped_share = apply(matrix(clipped_share, length(losses)), 1, max)
  )
}
