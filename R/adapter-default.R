#' @export
pfi_adapter.default <- function(estimator, ...) {
  check_no_dots(...)
  if (!is.object(estimator)) {
    return(unknown_adapter())
  }
  formula <- try_quietly(stats::formula(estimator))
  has_link <- !is.null(try_quietly(stats::family(estimator)$link))
  unknown_adapter(
    if (has_link) list(predict = predicts(type = "response")),
    if (rlang::is_formula(formula, lhs = TRUE)) {
      list(outcome = formula[[2]], environment = environment(formula))
    }
  )
}

unknown_adapter <- function(...) {
  adapter_from(predict = predict_unknown, container = "any", known = FALSE, new_levels = TRUE, ...)
}

predict_unknown <- function(estimator, X) {
  has_method <- function(class) !is.null(utils::getS3method("predict", class, optional = TRUE))
  if (!any(vapply(c(.class2(estimator), "default"), has_method, logical(1)))) {
    stop_pfi(
      "model",
      "{.arg estimator} must be a model with a {.fn predict} method, not {describe(estimator)}.",
      i = "Load the model's package, or give {.code method = function(estimator, X)}."
    )
  }
  stats::predict(estimator, X)
}
