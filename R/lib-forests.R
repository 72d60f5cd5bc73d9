# What the adapters of random forests share.

require_forest <- function(estimator, argument) {
  if (is.null(estimator$forest) || identical(estimator$type, "unsupervised")) {
    stop_pfi(
      "model",
      "The model must hold a supervised forest: fit it with an outcome and
       {.code {argument} = TRUE}."
    )
  }
}

require_counts <- function(counts) {
  if (is.null(counts)) {
    stop_pfi(
      "model",
      "Scoring out of bag needs the forest's in-bag counts: grow it with {.code keep.inbag = TRUE}."
    )
  }
}

# Rows that no tree left out are missing on one side or the other.
agrees <- function(actual, recorded) {
  known <- !is.na(actual) & !is.na(recorded)
  any(known) && same_predictions(as.vector(actual[known]), as.vector(recorded[known]), 1e-8)
}

ranger_classes <- function(forest) {
  codes <- sort(forest$class.values)
  if (length(codes) > 0) forest$levels[codes] %||% as.character(codes)
}

# Each leaf was made for training rows of the classes that it predicts, and new rows leave some of
# the small ones empty. `leaves` has a column for each tree, and `cells(tree)` gives the `leaf` and
# `class` of each such pair.
fills_leaves <- function(leaves, y, cells) {
  alone <- logical(length(y))
  for (tree in seq_len(ncol(leaves))) {
    wanted <- cells(tree)
    top <- max(y, wanted$class)
    cell <- match(leaves[, tree] * top + y, wanted$leaf * top + wanted$class)
    counts <- tabulate(cell, length(wanted$leaf))
    if (any(counts == 0)) {
      return(FALSE)
    }
    alone[counts[cell] %in% 1] <- TRUE
  }
  # Large leaves are filled by any rows.
  sum(alone) >= 10
}

# `predict(X)` in parts, for a library that holds so many `numbers` for each row while it predicts.
predict_in_parts <- function(predict, X, numbers) {
  part <- function(rows) predict(if (is.null(rows)) X else take_rows(X, rows))
  in_batches(part, nrow(X), max(4, memory_budget() / 4 / (8 * numbers)))
}

# The leaves' `values` as a table of nodes has them: two classes need only the second's.
class_columns <- function(values) {
  if (NCOL(values) == 2) values[, 2] else values
}
