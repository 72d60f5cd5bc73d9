# What all methods share. A method object is a plain list of:
# * `format`, `name`, `loss`, `method`, and its constructor's other settings.
# * `learner`, if it has one, and `estimator` once there is a fitted model.
# * After `fit()`: the `recorded` columns, the rows it has `seen`, and what `fit_parts()` gave.

# Checks and stores a method's arguments. `...` holds the named settings.
new_method <- function(name, estimator, loss, method, ...) {
  check_has_estimator(estimator)
  if (is_resampled(estimator) && !is.function(method)) {
    stop_pfi(
      "resampled",
      "{.arg estimator} is a result of resampling, which has its own data and folds.",
      i = "Give it alone to a one-call function, as in {.code pfi_importance(result)}."
    )
  }
  if (!is.null(method) && !is.function(method)) {
    check_choice(method, "method", method_names, also = "or a function")
  }
  settings <- list(...)
  check_settings(settings, name)
  held <- stats::setNames(
    list(estimator),
    if (is_learner(estimator, method)) "learner" else "estimator"
  )
  structure(
    c(
      list(format = format_version, name = name, loss = store_losses(loss), method = method),
      settings,
      held
    ),
    class = c(paste0("pfi_", tolower(name)), "pfi_method")
  )
}

check_has_estimator <- function(estimator) {
  if (missing(estimator)) {
    stop_pfi("argument", "{.arg estimator} is missing: give a fitted model or a learner.")
  }
}

check_settings <- function(settings, name = NULL) {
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
    own <- switch(name, CFI = c("gcm", "hrt"), LOCO = "gcm", LOCI = "gcm", PFI = "hrt")
    check_choice(test, "statistical_test", c(own, "ttest", "wilcoxon"), also = "or a function")
  }
}

# The user's `object` as a method in the current format.
open_method <- function(object) {
  if (!inherits(object, "pfi_method")) {
    stop_argument("object", "a method such as PFI()", object)
  }
  upgrade_stored(object, "method")
}

# How a method differs from the others:
# * `measure`: `function(object, request)`, giving a measurement.
# * `finish`: `function(result, measurement)`, for the result of that.
# * `fit_parts`: NULL, or `function(object, training)`, giving the fields that `fit()` adds.
# * `refuses`: the arguments of `importance()` that it has no use for.
# * `takes_folds`: whether it can be cross-validated.
new_traits <- function(
  measure,
  fit_parts = NULL,
  refuses = NULL,
  takes_folds = TRUE,
  finish = function(result, measurement) result
) {
  as.list(environment())
}

method_traits <- function(object) {
  UseMethod("method_traits")
}

needs_fit <- function(object) {
  !"estimator" %in% names(object) ||
    (!is.null(method_traits(object)$fit_parts) && is.null(object$recorded))
}

stop_learner_needed <- function(name) {
  stop_pfi(
    "learner",
    "{.fn {name}} refits the model, so {.arg estimator} must be a learner, not a fitted model.",
    i = "For example {.code function(X, y) lm(y ~ ., data.frame(X, y))}, or an untrained parsnip
         spec, workflow or mlr3 learner."
  )
}

# The user's code in a method, for daemons.
method_code <- function(object) {
  parts <- c(object[c("learner", "method")], object$loss, object$sampler_learners)
  user_code(parts, Filter(Negate(is.null), object[c("estimator", "learner")]))
}

#' @export
print.pfi_method <- function(x, ...) {
  object <- open_method(x)
  state <- if ("estimator" %in% names(object)) "fitted" else "untrained"
  model <- unwrap_options(object$estimator %||% object$learner)$estimator
  losses <- loss_names(load_losses(object$loss))
  writeLines(c(
    paste0("<", object$name, "> on the ", state, " <", class(model)[1], ">"),
    paste("Loss:", if (length(losses) > 0) toString(losses) else "chosen from the outcome"),
    if (!is.null(object$n_permutations)) paste("Permutations:", object$n_permutations),
    if (needs_fit(object)) "Call fit() before importance()."
  ))
  invisible(x)
}
