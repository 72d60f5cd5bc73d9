#' @export
pfi_adapter.nnet <- function(estimator, ...) {
  packages <- use_library("nnet")
  raw <- adapter_predict(type = "raw", ...)
  is_classifier <- !is.null(estimator$lev) || estimator$softmax || estimator$entropy
  labels <- estimator$lev %||% if (estimator$softmax) colnames(estimator$fitted.values)
  new_pfi_adapter(
    predict = if (!is_classifier) raw,
    predict_proba = if (is_classifier) raw,
    meaning = if (is_classifier) "class" else "mean",
    classes = if (is_classifier) labels %||% code_labels(max(2, estimator$n[3])),
    coded = is.null(labels),
    inputs = nnet_inputs(estimator),
    outcome = estimator$terms,
    packages = packages
  )
}

#' @export
pfi_adapter.multinom <- function(estimator, ...) {
  packages <- use_library("nnet")
  new_pfi_adapter(
    predict_proba = adapter_predict(type = "probs", ...),
    classes = if (length(estimator$lev) > 0) estimator$lev else as.character(estimator$lab),
    inputs = nnet_inputs(estimator),
    outcome = estimator$terms,
    packages = packages
  )
}

nnet_inputs <- function(estimator) {
  if (is.null(estimator$terms)) {
    return(adapter_matrix(NULL, estimator$n[1]))
  }
  adapter_formula(estimator$terms, estimator$xlevels, rows = NROW(estimator$fitted.values))
}
