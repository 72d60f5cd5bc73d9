# What one call asks to have scored: the arguments of `importance()`, and the seed. A fold keeps
# what pooling needs.
new_request <- function(
  X,
  seed,
  y = NULL,
  weights = NULL,
  strata = NULL,
  clusters = NULL,
  offset = NULL,
  max_samples = NULL,
  permutations = NULL,
  keep_rows = FALSE,
  is_fold = FALSE
) {
  check_flag(keep_rows, "keep_rows")
  check_max_samples(max_samples)
  as.list(environment())
}

# The arguments that hold something for each row. The columns that they name are not features.
row_argument_names <- c("weights", "strata", "clusters", "offset")

# The named positions in `X` of each group, and the same as `members` of the view's data.
# `outcome` holds the positions of the outcome.
locate_groups <- function(features_groups, X, view, outcome = NULL) {
  groups <- resolve_groups(features_groups, column_names(X), view$features)
  scored <- intersect(unlist(groups), setdiff(outcome, view$features))
  if (length(scored) > 0) {
    stop_pfi(
      "column",
      "{.arg features_groups} must not hold the outcome, {.field {column_names(X)[scored]}}."
    )
  }
  list(positions = groups, members = map_groups(groups, match(seq_len(ncol(X)), view$source)))
}

# A request lined up with a bound model, on all rows of `X`:
# * `view`, and the `reserved` positions in `X` that are not features, the `outcome` among them.
# * `y`, `weights`, `strata`, `clusters`, `risk_strata`: for each row.
align_request <- function(model, request) {
  X <- request$X
  declared <- model$adapter$outcome
  outcome <- resolve_outcome(request$y, X, declared)
  arguments <- row_arguments(request[row_argument_names], X)
  offset <- check_offset(arguments$values$offset)
  reserved <- union(outcome$columns, arguments$columns)
  unread <- if (length(outcome$columns) == 0) {
    unread_twins(model, request, outcome$values, reserved, offset)
  }
  reserved <- c(reserved, unread)
  view <- align_view(model, X, reserved, offset)
  finished <- finish_outcome(
    outcome$values,
    check_weights(arguments$values$weights),
    declared,
    model_table(view, "any"),
    is_given = !is.null(request$y)
  )
  list(
    view = view,
    reserved = reserved,
    outcome = c(outcome$columns, unread),
    y = finished$y,
    weights = finished$weights,
    strata = arguments$values$strata,
    clusters = arguments$values$clusters,
    risk_strata = risk_strata(finished$y, declared, X)
  )
}

# The columns of `X` that repeat the outcome `y`, if the model does not name its features and is not
# seen to read them.
unread_twins <- function(model, request, y, reserved, offset) {
  X <- request$X
  declared <- model$adapter$inputs
  if (!is.null(declared$features) || isTRUE(declared$n_features == ncol(X) - length(reserved))) {
    return(NULL)
  }
  twins <- outcome_twins(y, X, setdiff(seq_len(ncol(X)), reserved))
  if (length(twins) == 0 || !is.null(declared$n_features)) {
    return(twins)
  }
  predictor <- new_predictor(model, find_output(model$adapter, "probability"), request$seed)
  predict <- function(X) {
    try_quietly(predict_available(predictor, align_view(model, X, reserved, offset)))
  }
  if (identical(predict(X), predict(shuffle_columns(X, twins, c(seq_len(nrow(X))[-1], 1L))))) twins
}
