#' @export
pfi_adapter.constparty <- function(estimator, ...) {
  partykit_adapter(estimator, 1, partykit_tree, ...)
}

#' @export
pfi_adapter.cforest <- function(estimator, ...) {
  # The library weighs every training row for every row that it predicts.
  numbers <- nrow(estimator$data) + length(estimator$nodes)
  native <- function(estimator, X) partykit_forest(estimator, X, list(...)[["scale"]] %||% TRUE)
  partykit_adapter(estimator, numbers, native, ...)
}

partykit_adapter <- function(estimator, numbers, native, ...) {
  packages <- use_library("partykit")
  if (is.null(estimator$terms)) {
    stop_pfi("model", "This tree was built without {.arg terms}.", i = method_hint)
  }
  terms <- partykit_terms(estimator)
  by_type <- function(type) {
    own <- partykit_predict(type = type, ...)
    function(estimator, X) {
      estimator$terms <- terms
      predict_in_parts(function(X) as_prediction(own(estimator, X)), X, numbers)
    }
  }
  conditional_adapter(
    terms,
    estimator$data,
    estimator$fitted[["(response)"]],
    by_type("response"),
    by_type("prob"),
    batch_rows = most_batch_rows,
    packages = packages,
    native = function(estimator, X, method) {
      estimator$terms <- terms
      native(estimator, X)
    }
  )
}

# With several outcomes, the library's own terms list them among the features.
partykit_terms <- function(estimator) {
  terms <- estimator$terms
  if (attr(terms, "response") > 0) {
    return(terms)
  }
  variables <- term_variables(terms)
  outcomes <- seq_along(estimator$fitted[["(response)"]])
  sides <- call("~", sum_expression(variables[outcomes]), sum_expression(variables[-outcomes]))
  stats::terms(stats::as.formula(sides, environment(terms)))
}

# Where a column is transformed, or integer in place of double, the library would drop incomplete
# rows that it otherwise predicts.
partykit_predict <- function(...) {
  own <- adapter_predict(...)
  function(estimator, X) withr::with_options(list(na.action = "na.pass"), own(estimator, X))
}

#' @export
pfi_adapter.lmtree <- function(estimator, ...) {
  model_tree_adapter(estimator, partykit_predict(...), meaning = "mean")
}

#' @export
pfi_adapter.glmtree <- function(estimator, ...) {
  binary <- binomial_outcome(list(
    family = list(family = estimator$info$family),
    model = structure(estimator$data, terms = estimator$terms)
  ))
  response <- partykit_predict(type = "response", ...)
  model_tree_adapter(
    estimator,
    response,
    predict_proba = if (!is.null(binary$classes)) response,
    decision_function = partykit_predict(type = "link", ...),
    meaning = if (is.null(binary$classes)) "mean" else "probability",
    classes = binary$classes,
    coded = isTRUE(binary$coded),
    read = binary$read
  )
}

model_tree_adapter <- function(estimator, ..., read = NULL) {
  packages <- use_library("partykit")
  terms <- estimator$terms
  inputs <- adapter_formula(terms, frame = estimator$data)
  # The leaves' models evaluate an `offset` argument in the new data by themselves.
  inputs$required <- union(inputs$required, all.vars(estimator$info$call$offset))
  new_pfi_adapter(
    ...,
    inputs = inputs,
    outcome = adapter_outcome(terms, read = read),
    batch_rows = most_batch_rows,
    packages = packages,
    native = function(...) native_decline("its leaves hold models, not constants")
  )
}
