# Lines predictions up with the outcome. A target holds:
# * `form`: "value", "class", "probability" or "decision".
# * `truth`: a list with one numeric vector for each outcome; classes count from 0.
# * `y`: the same as losses written in R receive it.
# * `classes`, `events`, `outputs`: class labels, survival status and outcome names, or NULL.
# * `columns`: the prediction columns to use, by name, or NULL for all.
# * `shape`: the type and width that every prediction must have.

# `method` is a method's name or "function", and `wants_classes` whether a loss needs classes.
new_target <- function(y, prediction, adapter, method, wants_classes) {
  target <- if (inherits(y, "Surv")) {
    survival_target(y, prediction, adapter, method)
  } else if (is_classification(y, prediction, adapter, method, wants_classes)) {
    class_target(y, prediction, adapter, method)
  } else {
    numeric_target(unlabel(y), prediction, method)
  }
  target$shape <- prediction_shape(prediction)
  target
}

prediction_shape <- function(prediction) {
  c(is.factor(prediction), NCOL(prediction))
}

numeric_target <- function(y, prediction, method) {
  if (is.factor(prediction)) {
    stop_pfi(
      "prediction",
      "The model predicts classes, but {.arg y} holds several numeric outcomes."
    )
  }
  if (NCOL(prediction) != NCOL(y)) {
    stop_pfi(
      "prediction",
      "The model gives {NCOL(prediction)} prediction{?s} for each row, but {.arg y} has {NCOL(y)}
       outcome{?s}."
    )
  }
  truth <- lapply(seq_len(NCOL(y)), function(column) {
    as.double(if (is.matrix(y)) y[, column] else y)
  })
  by_name <- !is.null(colnames(y)) &&
    setequal(colnames(y), colnames(prediction)) &&
    !anyDuplicated(colnames(y))
  list(
    form = if (method == "decision_function") "decision" else "value",
    truth = truth,
    y = truth,
    outputs = if (is.matrix(y)) column_names(y),
    columns = if (by_name) colnames(y)
  )
}

is_classification <- function(y, prediction, adapter, method, wants_classes) {
  if (is.matrix(y)) {
    return(FALSE)
  }
  is_regression <- adapter$known && is.null(adapter$classes) && method != "function"
  if (!is.numeric(unlabel(y))) {
    return(!(is.logical(y) && is_regression) || wants_classes)
  }
  is_whole_numbers <- all(unlabel(y) == trunc(unlabel(y)))
  is.factor(prediction) ||
    (!is.null(adapter$classes) && (method != "function" || is_whole_numbers)) ||
    (is_whole_numbers && (wants_classes || (is.matrix(prediction) && !is_regression)))
}

survival_target <- function(y, prediction, adapter, method) {
  if (!identical(attr(y, "type"), "right")) {
    stop_pfi("outcome", "{.arg y} must be right-censored, not of type {.val {attr(y, 'type')}}.")
  }
  if (
    !is.numeric(prediction) || is.matrix(prediction) || (!adapter$known && method != "function")
  ) {
    stop_pfi(
      "prediction",
      "A Surv outcome needs one risk score for each row, higher for an earlier event.",
      i = "Give {.code method = function(estimator, X)} that returns it."
    )
  }
  list(
    form = if (method == "decision_function") "decision" else "value",
    truth = list(as.double(unclass(y)[, 1])),
    events = as.double(unclass(y)[, 2]),
    y = list(y)
  )
}

# A prediction in the form that the core reads: a numeric vector, output after output.
encode_prediction <- function(prediction, target) {
  if (!identical(prediction_shape(prediction), target$shape)) {
    stop_pfi(
      "prediction",
      "The model's predictions changed in type or width between calls, to {describe(prediction)}."
    )
  }
  if (target$form == "class") {
    return(class_codes(prediction, target$classes))
  }
  if (!is.null(target$columns) && !identical(colnames(prediction), target$columns)) {
    prediction <- prediction[, match(target$columns, colnames(prediction))]
  }
  prediction
}

# The core's `values` for one of `target`'s outcomes, as a loss written in R receives them.
decode_prediction <- function(values, target, output, as_matrix) {
  rows <- length(target$truth[[1]])
  classes <- target$classes
  if (is.null(classes)) {
    return(values[(output - 1) * rows + seq_len(rows)])
  }
  if (target$form == "class") {
    if (!is.factor(target$y[[1]])) {
      return(as.double(plain_label(classes))[values + 1])
    }
    labels <- c(classes, if (any(values == length(classes))) "(other)")
    return(vctrs::new_factor(as.integer(values) + 1L, labels))
  }
  if (length(values) == rows && !as_matrix) {
    return(values)
  }
  if (length(values) == rows) {
    values <- c(1 - values, values)
  }
  matrix(values, rows, dimnames = list(NULL, classes))
}
