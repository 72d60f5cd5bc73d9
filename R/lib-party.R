#' @export
pfi_adapter.BinaryTree <- function(estimator, ...) {
  party_adapter(estimator, 1, ...)
}

#' @export
pfi_adapter.RandomForest <- function(estimator, ...) {
  # The library weighs every training row for every row that it predicts.
  party_adapter(estimator, estimator@responses@nobs, ...)
}

party_adapter <- function(estimator, numbers, ...) {
  packages <- use_library("party")
  parts <- estimator@data@formula
  frame <- estimator@data@get("input")
  terms <- stats::terms(stats::as.formula(
    call("~", parts$response[[2]], parts$input[[2]]),
    environment(attr(frame, "terms")) %||% globalenv()
  ))
  responses <- estimator@responses@variables
  by_type <- function(type) {
    # A forest's second argument is `OOB`.
    own <- adapter_predict(type = type, ..., .predict = predict_newdata)
    stacked <- function(X) {
      values <- own(estimator, X)
      unname(if (is.list(values)) matrix(unlist(values), nrow(X), byrow = TRUE) else values)
    }
    function(estimator, X) predict_in_parts(stacked, X, numbers)
  }
  conditional_adapter(
    terms,
    frame,
    if (ncol(responses) == 1) responses[[1]] else responses,
    by_type("response"),
    by_type("prob"),
    prepare = function(data) party_storage(data, frame),
    independent = has_bare_variables(stats::delete.response(terms)) && ...length() == 0,
    packages = packages
  )
}

# The library refuses integers in place of doubles, and the reverse.
party_storage <- function(data, training) {
  for (name in intersect(names(data), names(Filter(is.numeric, training)))) {
    values <- data[[name]]
    if (!is.integer(training[[name]])) {
      storage.mode(data[[name]]) <- "double"
    } else if (all(values == trunc(values) & abs(values) < 2^31, na.rm = TRUE)) {
      storage.mode(data[[name]]) <- "integer"
    } else {
      stop_pfi("column", "The model needs {.field {name}} as {.cls integer}, but it has fractions.")
    }
  }
  data
}
