# What one call asks to have scored: the arguments of `importance()`, and the seed.
new_request <- function(
  X,
  seed,
  y = NULL,
  weights = NULL,
  strata = NULL,
  offset = NULL,
  permutations = NULL,
  keep_rows = FALSE
) {
  check_flag(keep_rows, "keep_rows")
  as.list(environment())
}

# The arguments that hold something for each row. The columns that they name are not features.
row_argument_names <- c("weights", "strata", "offset")

# The named positions in `X` of each group, and the same as `members` of the view's data.
locate_groups <- function(features_groups, X, view) {
  groups <- resolve_groups(features_groups, column_names(X), view$features)
  list(positions = groups, members = map_groups(groups, match(seq_len(ncol(X)), view$source)))
}

# A request lined up with a bound model, on all rows of `X`:
# * `view`, and the `reserved` positions in `X` that are not features.
# * `y`, `weights`, `strata`, `risk_strata`: for each row.
align_request <- function(model, request) {
  X <- request$X
  declared <- model$adapter$outcome
  outcome <- resolve_outcome(request$y, X, declared)
  arguments <- row_arguments(request[row_argument_names], X)
  reserved <- union(outcome$columns, arguments$columns)
  view <- align_view(model, X, reserved, check_offset(arguments$values$offset))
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
    y = finished$y,
    weights = finished$weights,
    strata = arguments$values$strata,
    risk_strata = risk_strata(finished$y, declared, X)
  )
}
