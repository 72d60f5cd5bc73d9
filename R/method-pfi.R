#' Permutation feature importance
#'
#' `PFI()` describes the measurement and [importance()] makes it. A feature's
#' importance is how much the loss rises when its values are shuffled across the
#' rows, averaged over permutations. `pfi_importance()` does both steps in one call.
#'
#' Row `i` takes the feature's value from row `p[i]` and keeps all else. A
#' group's columns move together, and all features share the same permutations.
#' A feature whose permutation changes no prediction scores exactly 0.
#'
#' @param estimator A fitted model (see [pfi_adapter()] for the list), which is
#'   never refitted. Or a learner for [fit()] to train: `function(X, y)` returning
#'   a fitted model, or an untrained parsnip spec, workflow or mlr3 learner.
#' @param loss A name, one of the [losses], `function(y, prediction)`, a
#'   yardstick metric, or a list of these. The default is `"mse"` for a numeric
#'   outcome, `"log_loss"` for classes, `"error_rate"` if the model has no
#'   probabilities, and `"c_index"` for a `Surv` outcome.
#' @param method `"predict"` (the response scale, or the class), `"predict_proba"`,
#'   `"decision_function"`, or `function(estimator, X)`. The default is what the
#'   loss needs. A function receives rows of `X` in the same container and column
#'   types, and then `estimator` may be any object.
#' @param ... For `PFI()`, nothing: later arguments go by name. For
#'   `pfi_importance()`, named arguments of `PFI()` and [importance()].
#' @param n_permutations A count, or `Inf` for the exact mean over all pairs of
#'   row and donor. `Inf` needs a loss that has a value for each row.
#' @param features_groups Column names to score singly, or a named list of groups,
#'   each of names or positions in `X`. Groups may overlap. The default is the
#'   model's predictors if it names them, or else every column that is not the
#'   outcome, the weights or the strata.
#' @param random_state A whole number that fixes the result and leaves R's random
#'   stream alone. By default one is drawn from that stream, so `set.seed()` works.
#' @param n_jobs The number of Rust threads; by default, the available cores.
#'   Results do not depend on it.
#' @param engine `"predict"` calls the model in R. `"native"` evaluates it in Rust,
#'   or explains why it cannot. `"auto"` goes native where that reproduces the
#'   model's own predictions.
#' @param statistical_test `NULL`, `"ttest"`, `"wilcoxon"`, or a function that takes
#'   one value per row, whose mean is the importance, and returns a p-value or an
#'   `htest`. For `PFI` a test only asks whether this model leans on the feature.
#'   To ask whether the feature matters given the others, use [CFI()].
#' @inheritParams importance
#' @return `PFI()` returns a `pfi_method`, and `pfi_importance()` a [pfi_result].
#' @seealso `vignette("pfi")`
#' @examples
#' model <- lm(mpg ~ wt + hp + qsec, mtcars)
#' pfi_importance(model, mtcars, random_state = 1)
#'
#' groups <- list(weight = "wt", speed = c("hp", "qsec"))
#' PFI(model, loss = "mae", features_groups = groups) |> importance(mtcars, "mpg")
#' @export
PFI <- function(
  estimator,
  loss = NULL,
  method = NULL,
  ...,
  n_permutations = 50,
  features_groups = NULL,
  random_state = NULL,
  n_jobs = NULL,
  engine = "auto",
  statistical_test = NULL
) {
  check_no_dots(...)
  new_method(
    "PFI",
    estimator,
    loss,
    method,
    n_permutations = n_permutations,
    features_groups = features_groups,
    random_state = random_state,
    n_jobs = n_jobs,
    engine = engine,
    statistical_test = statistical_test
  )
}

#' @rdname PFI
#' @export
pfi_importance <- function(estimator, X, y = NULL, ...) {
  in_one_call(PFI, estimator, X, y, ...)
}

# Shares `...` out between a method's `constructor` and `importance()`.
in_one_call <- function(
  constructor,
  estimator,
  X,
  y,
  ...,
  weights = NULL,
  strata = NULL,
  permutations = NULL,
  keep_rows = FALSE
) {
  object <- constructor(estimator, ...)
  if (!needs_fit(object)) {
    return(importance(
      object,
      X,
      y,
      weights = weights,
      strata = strata,
      permutations = permutations,
      keep_rows = keep_rows
    ))
  }
  fit_importance(
    object,
    X,
    y,
    weights = weights,
    strata = strata,
    permutations = permutations,
    keep_rows = keep_rows
  )
}

# Checks and stores the arguments that all methods share. `...` holds the named settings.
new_method <- function(name, estimator, loss, method, ...) {
  if (missing(estimator)) {
    stop_pfi("argument", "{.arg estimator} is missing: give a fitted model or a learner.")
  }
  if (!is.null(method) && !is.function(method)) {
    check_choice(method, "method", method_names, also = "or a function")
  }
  object <- list(
    format = format_version,
    name = name,
    loss = store_losses(loss),
    method = method,
    ...
  )
  check_settings(object)
  if (inherits(estimator, "pfi_model_options")) {
    object$adapter_options <- estimator$options
    estimator <- estimator$estimator
  }
  object[if (is_learner(estimator, method)) "learner" else "estimator"] <- list(estimator)
  structure(object, class = c(paste0("pfi_", tolower(name)), "pfi_method"))
}

check_settings <- function(settings) {
  count <- settings$n_permutations
  if (!identical(count, Inf) && "n_permutations" %in% names(settings)) {
    check_count(count, "n_permutations", highest = limits$permutations)
  }
  check_groups(settings$features_groups)
  if (!is.null(settings$random_state)) {
    check_count(settings$random_state, "random_state", -2^53, 2^53)
  }
  if (!is.null(settings$n_jobs)) {
    check_count(settings$n_jobs, "n_jobs", highest = 1024)
  }
  if ("engine" %in% names(settings)) {
    check_choice(settings$engine, "engine", c("auto", "native", "predict"))
  }
  test <- settings$statistical_test
  if (!is.null(test) && !is.function(test)) {
    check_choice(test, "statistical_test", c("ttest", "wilcoxon"), also = "or a function")
  }
}

#' @export
print.pfi_method <- function(x, ...) {
  model <- if ("estimator" %in% names(x)) "fitted" else "untrained"
  losses <- vapply(load_losses(x$loss), `[[`, "", "name")
  writeLines(c(
    paste0("<", x$name, "> on the ", model, " <", class(x$estimator %||% x$learner)[1], ">"),
    paste("Loss:", if (length(losses) > 0) toString(losses) else "chosen from the outcome"),
    if (!is.null(x$n_permutations)) paste("Permutations:", x$n_permutations),
    if (needs_fit(x)) "Call fit() before importance()."
  ))
  invisible(x)
}
