# The forms that a prediction can take.

# A model's output as a bare vector of numbers, a factor, or a numeric matrix of several columns.
as_prediction <- function(value) {
  if (is.double(value) && is.null(attributes(value))) {
    return(value)
  }
  if (is.data.frame(value) && (ncol(value) == 1 || all(vapply(value, is.numeric, logical(1))))) {
    value <- if (ncol(value) == 1) value[[1]] else numeric_matrix(value)
  } else if (inherits(value, "Matrix")) {
    value <- as.matrix(value)
  }
  shape <- dim(value)
  if (is_categorical(value) && NCOL(value) == 1) {
    return(if (is.factor(value)) unname(value) else factor(as.vector(value)))
  }
  if (!is.numeric(value) || prod(shape[-(1:2)]) != 1) {
    stop_pfi(
      "prediction",
      "A prediction must be a vector or a numeric matrix, not {describe(value)}.",
      i = "Give {.code method = function(estimator, X)} to pick the part to score."
    )
  }
  attributes(value) <- if (NCOL(value) > 1) {
    list(dim = shape[1:2], dimnames = list(NULL, colnames(value)))
  }
  storage.mode(value) <- "double"
  value
}

check_prediction_rows <- function(prediction, rows, hint = NULL) {
  if (NROW(prediction) != rows) {
    stop_pfi(
      "prediction",
      "The model must give one prediction for each of {rows} rows, not {NROW(prediction)}.",
      i = hint
    )
  }
  prediction
}

# Compares two predictions, allowing for rounding of `tolerance` relative to the largest.
same_predictions <- function(actual, expected, tolerance) {
  if (is.factor(expected)) {
    return(identical(as.character(actual), as.character(expected)))
  }
  is.numeric(actual) &&
    length(actual) == length(expected) &&
    isTRUE(all(abs(actual - expected) <= tolerance * max(abs(expected))))
}

# For a `predict()` method whose second argument is not the data.
predict_newdata <- function(estimator, X, ...) {
  stats::predict(estimator, newdata = X, ...)
}
