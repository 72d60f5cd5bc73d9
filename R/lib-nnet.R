#' @export
pfi_adapter.nnet <- function(estimator, ...) {
  packages <- use_library("nnet")
  raw <- adapter_predict(type = "raw", ...)
  # Several outputs without softmax are separate outcomes.
  is_classifier <- estimator$softmax || (estimator$entropy && estimator$n[3] == 1)
  # `lev` also has the levels that training lacked, which have no output.
  labels <- if (estimator$softmax) colnames(estimator$fitted.values) else estimator$lev
  classes <- if (is_classifier) labels %||% code_labels(max(2, estimator$n[3]))
  new_pfi_adapter(
    predict = if (!is_classifier) raw,
    predict_proba = if (is_classifier) raw,
    meaning = if (is_classifier) "class" else "mean",
    classes = classes,
    coded = is.null(labels),
    inputs = nnet_inputs(estimator),
    outcome = adapter_outcome(
      estimator$terms,
      read = if (is_classifier) read_class_counts(classes)
    ),
    trained_on = nnet_trained_on(raw, classes),
    packages = packages
  )
}

#' @export
pfi_adapter.multinom <- function(estimator, ...) {
  packages <- use_library("nnet")
  classes <- if (length(estimator$lev) > 0) estimator$lev else as.character(estimator$lab)
  has_offset <- length(term_offsets(estimator$terms)) > 0
  shares <- if (has_offset) multinom_with_offset else adapter_predict(type = "probs", ...)
  new_pfi_adapter(
    predict_proba = shares,
    trained_on = nnet_trained_on(shares, classes),
    classes = classes,
    inputs = nnet_inputs(estimator),
    outcome = adapter_outcome(estimator$terms, read = read_class_counts(classes)),
    packages = packages
  )
}

# The network takes the offset as its last inputs, which the library's own method does not fill.
multinom_with_offset <- function(estimator, X) {
  frame <- variable_frame(estimator$terms, X, estimator$xlevels)
  design <- stats::model.matrix(attr(frame, "terms"), frame, estimator$contrasts)
  stats::predict(structure(estimator, class = "nnet"), cbind(design, stats::model.offset(frame)))
}

nnet_inputs <- function(estimator) {
  if (is.null(estimator$terms)) {
    return(adapter_matrix(NULL, estimator$n[1]))
  }
  adapter_formula(estimator$terms, estimator$xlevels, rows = NROW(estimator$fitted.values))
}

nnet_trained_on <- function(predict, classes) {
  training_check(function(estimator, X, y) {
    fitted <- estimator$fitted.values
    targets <- restored_outcome(unname(fitted), unname(estimator$residuals))
    recorded <- if (is.null(classes)) {
      one_column(targets)
    } else if (ncol(targets) == 1) {
      round(targets[, 1]) + 1
    } else {
      max.col(targets, "first")
    }
    holds_fitted(recorded, outcome_numbers(y, classes), fitted, predict(estimator, X))
  })
}
