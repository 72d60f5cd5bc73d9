# Lines the columns of the user's `X` up with the model's.

# Returns the table for the model and how it relates to `X`:
# * `data`: the table.
# * `inputs`: the positions in `data` of what the model reads, in its order and under its names.
# * `source`: the position in `X` of each column of `data`.
# * `features`: the positions in `X` that are scored by default.
# `recorded` is what `fit()` saw, and `reserved` the positions of outcome, weights and strata.
align_columns <- function(X, adapter, recorded, reserved, custom) {
  if (custom) {
    return(align_for_function(X, adapter, recorded, reserved))
  }
  inputs <- find_inputs(X, adapter, recorded, reserved)
  features <- unname(inputs[!names(inputs) %in% setdiff(adapter$required, adapter$features)])
  if (adapter$container == "data.frame" || is.data.frame(X)) {
    data <- plain_frame(X, inputs, names(inputs))
    data <- adapter$prepare(conform_columns(data, adapter, recorded))
    inputs[] <- seq_along(source <- unname(inputs))
    return(list(data = data, inputs = inputs, source = source, features = features))
  }
  # A matrix may be large, so its columns are picked batch by batch instead of copied here.
  list(data = X, inputs = inputs, source = seq_len(ncol(X)), features = features)
}

# A predict function gets `X` as it is, or in the shape that `fit()` saw.
align_for_function <- function(X, adapter, recorded, reserved) {
  source <- seq_len(ncol(X))
  names <- column_names(X)
  known <- length(adapter$features) > 0 && all(adapter$features %in% names)
  if (!is.null(recorded) && !is.null(colnames(X)) && !known) {
    source <- match_columns(names(recorded), X, reserved)
  }
  data <- take_columns(X, source)
  for (name in if (is.data.frame(data)) intersect(names(recorded), names(data))) {
    levels <- levels(recorded[[name]])
    if (
      is.factor(data[[name]]) &&
        all(levels(data[[name]]) %in% levels) &&
        !identical(levels(data[[name]]), levels)
    ) {
      data[[name]] <- factor(data[[name]], levels)
    }
  }
  features <- if (known) match(adapter$features, names) else setdiff(source, reserved)
  inputs <- stats::setNames(seq_along(source), names[source])
  list(data = data, inputs = inputs, source = unname(source), features = unname(features))
}

# The positions in `X` of what the model reads, named as the model knows them.
find_inputs <- function(X, adapter, recorded, reserved) {
  names <- column_names(X)
  needed <- union(adapter$features, adapter$required)
  if (!is.null(adapter$features)) {
    return(match_columns(setdiff(needed, setdiff(adapter$constants, names)), X, reserved))
  }
  inputs <- setdiff(seq_along(names), reserved)
  inputs <- stats::setNames(inputs, names[inputs])
  if (!is.null(recorded)) {
    inputs <- match_columns(names(recorded), X, reserved)
  }
  expected <- adapter$n_features
  if (!is.null(expected) && sum(column_widths(X, inputs)) != expected) {
    stop_pfi(
      "column",
      "The model takes {expected} column{?s} by position, but {.arg X} has {length(inputs)}.",
      i = "It keeps no names: give just those columns, or call {.fn fit} on the training data."
    )
  }
  inputs
}

column_widths <- function(X, positions) {
  if (is.data.frame(X)) vapply(.subset(X, positions), NCOL, numeric(1)) else length(positions)
}

# The positions in `X` of the `wanted` names, named by them.
match_columns <- function(wanted, X, reserved) {
  if (is.null(colnames(X)) && ncol(X) - length(reserved) == length(wanted)) {
    return(stats::setNames(setdiff(seq_len(ncol(X)), reserved), wanted))
  }
  names <- column_names(X)
  positions <- match(wanted, names)
  if (anyNA(positions)) {
    # read.csv() and lightgbm rewrite names that readr and readxl keep.
    plain <- function(name) chartr("_", ".", make.names(name))
    spare <- replace(plain(names), c(positions[!is.na(positions)], reserved), NA)
    spare[spare %in% spare[duplicated(spare)]] <- NA
    positions[is.na(positions)] <- match(plain(wanted[is.na(positions)]), spare)
  }
  absent <- wanted[is.na(positions) | duplicated(positions)]
  if (length(absent) > 0) {
    stop_pfi(
      "column",
      "The model needs {cli::qty(absent)}column{?s} {.field {absent}}, which {.arg X} lacks.",
      i = "{.arg X} has {.field {names}}."
    )
  }
  check_unique_columns(names, positions)
  stats::setNames(positions, wanted)
}

check_unique_columns <- function(names, positions) {
  repeated <- intersect(names[positions], names[duplicated(names)])
  if (length(repeated) > 0) {
    stop_pfi("column", "{.arg X} must have one column named {.field {repeated}}, not several.")
  }
}

# The positions of the columns that argument `arg` names.
named_columns <- function(wanted, names, arg) {
  positions <- match(wanted, names)
  unknown <- unique(wanted[is.na(positions)])
  if (length(unknown) > 0) {
    stop_pfi(
      "column",
      "{.arg {arg}} must name columns of {.arg X}, which has no {.field {unknown}}.",
      i = "{.arg X} has {.field {names}}."
    )
  }
  check_unique_columns(names, positions)
  positions
}
