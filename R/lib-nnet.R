#' @export
pfi_adapter.nnet <- function(estimator, ...) {
  check_no_dots(...)
  raw <- predicts(type = "raw")
  is_classifier <- !is.null(estimator$lev) || estimator$softmax || estimator$entropy
  labels <- estimator$lev %||% if (estimator$softmax) colnames(estimator$fitted.values)
  outcome <- labelled_classes(labels, max(2, estimator$n[3]))
  adapter_from(
    if (is_classifier) {
      c(outcome, probability_methods(raw, outcome$classes))
    } else {
      list(predict = raw)
    },
    nnet_fields(estimator),
    packages = "nnet"
  )
}

#' @export
pfi_adapter.multinom <- function(estimator, ...) {
  check_no_dots(...)
  classes <- if (length(estimator$lev) > 0) estimator$lev else as.character(estimator$lab)
  adapter_from(
    probability_methods(predicts(type = "probs"), classes),
    nnet_fields(estimator),
    packages = "nnet"
  )
}

nnet_fields <- function(estimator) {
  if (is.null(estimator$terms)) {
    return(matrix_fields(NULL, estimator$n[1]))
  }
  formula_fields(estimator$terms, estimator$xlevels, rows = NROW(estimator$fitted.values))
}
