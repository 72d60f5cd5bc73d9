# Decides what kind of target an outcome and a prediction make.

# `wants_classes` says that the loss needs classes, and `strata` are those of a survival outcome.
match_target <- function(y, prediction, adapter, output, wants_classes, strata = NULL) {
  if (inherits(y, "Surv")) {
    return(survival_target(y, prediction, adapter, output, strata))
  }
  if (output$meaning %in% c("risk", "survival")) {
    stop_argument("y", "a Surv object for a survival model", y)
  }
  if (is_classification(y, prediction, adapter, wants_classes)) {
    refuse_two_readings(y, adapter$classes, "y")
    class_target(y, prediction, adapter, output)
  } else {
    numeric_target(unlabel(y), prediction, adapter, output)
  }
}

is_classification <- function(y, prediction, adapter, wants_classes) {
  if (is.matrix(y)) {
    return(FALSE)
  }
  is_regression <- !is_undeclared(adapter$meaning) && is.null(adapter$classes)
  if (!is.numeric(unlabel(y))) {
    return(!(is.logical(y) && is_regression) || wants_classes)
  }
  is_whole_numbers <- all(unlabel(y) == trunc(unlabel(y)))
  is.factor(prediction) ||
    (!is.null(adapter$classes) && (adapter$meaning != "response" || is_whole_numbers)) ||
    (is_whole_numbers && (wants_classes || (is.matrix(prediction) && !is_regression)))
}

numeric_target <- function(y, prediction, adapter, output) {
  if (is.factor(prediction)) {
    stop_pfi(
      "prediction",
      "The model predicts classes, but {.arg y} holds several numeric outcomes."
    )
  }
  width <- max(1, length(output$quantiles))
  if (NCOL(prediction) != NCOL(y) * width || (width > 1 && is.matrix(y))) {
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
  new_target(
    "numbers",
    if (output$meaning %in% c("quantile", "score", "time")) output$meaning else "mean",
    prediction,
    truth,
    precision = adapter$precision,
    order = if (by_name) colnames(y),
    outcomes = if (is.matrix(y)) column_names(y),
    quantiles = output$quantiles
  )
}
