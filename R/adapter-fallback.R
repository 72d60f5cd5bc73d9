# The adapters for a class that pfi does not know, and for the user's own function.

#' @export
pfi_adapter.default <- function(estimator, ...) {
  formula <- if (is.object(estimator)) try_quietly(stats::formula(estimator))
  family <- if (is.object(estimator)) try_quietly(stats::family(estimator))
  asks_response <- is.list(family) && !is.null(family$link) && !"type" %in% ...names()
  own <- function(...) {
    adapter_predict(
      ...,
      .predict = if (takes_newdata(estimator)) predict_newdata else stats::predict
    )
  }
  predict <- if (asks_response) own(type = "response", ...) else own(...)
  response <- stored_response(estimator)
  new_pfi_adapter(
    predict = function(estimator, X) {
      check_has_predict(estimator)
      predict(estimator, X)
    },
    meaning = "unknown",
    inputs = adapter_inputs(container = "any", new_levels = TRUE),
    outcome = if (inherits(formula, "formula")) formula,
    classes = if (is.factor(response)) levels(response)
  )
}

# `newdata` need not be a method's second argument. One that has only dots passes them on.
takes_newdata <- function(estimator) {
  methods <- unlist(class_methods("predict", estimator))
  arguments <- lapply(methods, function(method) setdiff(names(formals(method))[-1], "..."))
  "newdata" %in% Find(length, arguments)
}

# The outcome in a model frame that the model kept. `model.frame()` might rebuild one from
# whatever the workspace holds now.
stored_response <- function(estimator) {
  parts <- if (isS4(estimator)) {
    attributes(estimator)
  } else if (is.list(estimator)) {
    unclass(estimator)
  }
  is_frame <- function(part) {
    is.data.frame(part) && identical(attr(attr(part, "terms"), "response"), 1L)
  }
  Find(is_frame, parts[c("model", "frame")])[[1]]
}

check_has_predict <- function(estimator) {
  methods <- c(class_methods("predict", estimator), utils::getS3method("predict", "default", TRUE))
  if (length(unlist(methods)) == 0) {
    stop_pfi(
      "model",
      "{.arg estimator} must be a model with a {.fn predict} method, not {describe(estimator)}.",
      i = "Load the model's package, or give {.code method = function(estimator, X)}."
    )
  }
}

# The user's `method` as an adapter. The model's own adapter, if it has a working one, names the
# features, the outcome and the classes.
function_adapter <- function(method, estimator, options) {
  own <- try_quietly(load_adapter(estimator, options))
  outcome <- own$outcome
  needs_times <- rlang::is_missing(formals(args(method))[["times"]])
  new_pfi_adapter(
    predict = if (!needs_times) method,
    predict_survival = if (takes_argument(method, "times")) {
      function(estimator, X, times, ...) method(estimator, X, times = times, ...)
    },
    meaning = "response",
    inputs = adapter_inputs(own$inputs$features, container = "given"),
    outcome = if (!is.null(outcome)) {
      adapter_outcome(
        outcome$expression,
        outcome$environment,
        transform = outcome$transform,
        read = outcome$read,
        strata = outcome$strata
      )
    },
    offset = if (takes_argument(method, "offset")) adapter_offset(needed = FALSE),
    classes = own$classes,
    trained_on = if (!is.null(own$trained_on)) method_trained_on(own),
    precision = own$precision %||% "double",
    packages = own$packages,
    attached = own$attached
  )
}

# A `method` gets all of `X`, and may transform it first. So the model's `own` record can show
# that these are its rows, but not that they are new.
method_trained_on <- function(own) {
  inputs <- own$inputs
  columns <- function(X) {
    names <- union(inputs$features, inputs$required)
    if (length(names) > 0) {
      X <- take_columns(X, match(names, column_names(X)))
    }
    if (inputs$container == "matrix" && is.data.frame(X)) numeric_matrix(X) else X
  }
  training_check(function(estimator, X, y) {
    if (isTRUE(own$trained_on(estimator, columns(X), y))) TRUE
  })
}
