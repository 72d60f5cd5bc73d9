#' @export
pfi_adapter.mvr <- function(estimator, ..., ncomp = if (estimator$ncomp == 1) 1) {
  if (!is.null(ncomp)) {
    check_count(ncomp, "ncomp", 1, estimator$ncomp)
  }
  own <- adapter_predict(ncomp = ncomp, ...)
  is_chosen <- !is.null(ncomp) || "comps" %in% ...names()
  has_options <- ...length() > 0
  terms <- estimator$terms
  frame <- estimator[["model"]]
  levels <- if (!is.null(frame)) stats::.getXlevels(terms, frame)
  new_pfi_adapter(
    predict = function(estimator, X) {
      if (!is_chosen) {
        stop_pfi(
          "model",
          "This model has fits of 1 to {estimator$ncomp} components, and one must be chosen.",
          i = "Use {.code model_options(model, ncomp = )} in place of the model."
        )
      }
      own(estimator, X)
    },
    meaning = "mean",
    inputs = adapter_formula(terms, levels, frame, NROW(estimator$fitted.values)),
    outcome = terms,
    trained_on = training_check(function(estimator, X, y) {
      holds_frame(frame, one_column(frame[[1]]), X, one_column(y))
    }),
    independent = has_bare_variables(terms),
    packages = "pls",
    native = function(estimator, X, method) {
      if (is.null(ncomp) || has_options) {
        native_decline("it has no one number of components")
      }
      slopes <- asplit(estimator$coefficients, 3)[[ncomp]]
      design <- variable_frame(terms, X, levels)
      design_native(design, NULL, slopes / (estimator$scale %||% 1), "identity", dropped = 0)
    }
  )
}
