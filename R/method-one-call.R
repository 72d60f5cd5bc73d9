# What `pfi_importance()` and the like do.

# Shares `...` out between a method's `constructor` and `importance()` or, for a learner,
# `importance_cv()`.
in_one_call <- function(constructor, estimator, X, y, ...) {
  names <- ...names() %||% character(...length())
  scoring_names <- c("cv", "cv_groups", scoring_argument_names())
  # The loss and the method may go by position.
  check_names(names[nzchar(names)], c(names(formals(constructor)), "X", "y", "data", scoring_names))
  check_has_estimator(estimator)
  arguments <- list(...)
  settings <- arguments[!names %in% c("data", scoring_names)]
  X <- either_data(X, arguments[["data"]])
  arguments <- Filter(Negate(is.null), arguments[names %in% scoring_names])
  score <- function(estimator, X, settings) {
    build <- function(model) do.call(function(...) constructor(model, ...), settings, quote = TRUE)
    if (is_resampled(estimator)) {
      check_own_folds(c(if (!missing(X)) "X", names(arguments)))
      return(score_resampled(build, estimator, y, arguments))
    }
    object <- build(estimator)
    check_not_swapped(object$estimator, X)
    score_once(open_inputs(object, X, y, arguments))
  }
  if (!is_model_list(estimator, settings)) {
    return(score(estimator, X, settings))
  }
  # One seed gives all models the same permutations, folds and rows.
  settings$random_state <- settings[["random_state"]] %||% resolve_seed(NULL)
  each_model(estimator, score, X, settings)
}

score_once <- function(inputs) {
  object <- inputs$object
  if (!is.null(object$learner) || any(c("cv", "cv_groups") %in% names(inputs$arguments))) {
    return(cross_fit(inputs))
  }
  if (needs_fit(object)) {
    object <- fit_inputs(inputs)
    # Only the samplers have learnt from these rows, and not from their outcome.
    object$seen <- NULL
  }
  score_inputs(inputs, object)
}

cross_fit <- function(inputs) {
  arguments <- inputs$arguments
  X <- inputs$X
  if (!is.null(arguments$permutations)) {
    stop_pfi(
      "argument",
      "A learner is cross-fitted, so it takes no {.arg permutations}.",
      i = "Call {.fn fit} and then {.fn importance}."
    )
  }
  cv <- arguments[["cv"]]
  groups <- arguments$cv_groups %||%
    if (is.null(cv) || is_number(cv)) task_role(inputs$task, "group") %||% arguments$clusters
  cv <- cv %||%
    min(
      5,
      nrow(X) %/% 2,
      if (!is.null(groups)) {
        vctrs::vec_unique_count(row_argument(groups, X, "clusters")$values)
      }
    )
  cross_validate(inputs, cv, groups)
}

# With a `method` function among the `settings`, any list may itself be the model.
is_model_list <- function(estimator, settings) {
  method <- do.call(function(loss, method = NULL, ...) method, settings, quote = TRUE)
  rlang::is_bare_list(estimator) &&
    length(estimator) > 0 &&
    !is.function(method) &&
    all(vapply(estimator, function(one) is.object(one) || is.function(one), TRUE))
}

# `lapply()`, with an error saying which of the `models` it is about.
each_model <- function(models, score, ...) {
  labels <- ifelse(rlang::have_name(models), dQuote(names(models), FALSE), seq_along(models))
  results <- lapply(seq_along(models), function(position) {
    withCallingHandlers(score(models[[position]], ...), pfi_error = function(error) {
      error$body <- c(error$body, i = paste0("This is about model ", labels[position], "."))
      stop(error)
    })
  })
  stats::setNames(results, names(models))
}

# `lapply(models, FUN = pfi_importance, X = data)` loops over the columns, and passes the models on.
check_not_swapped <- function(estimator, X) {
  if (!missing(X) && is.atomic(estimator) && !is.null(estimator) && rlang::is_bare_list(X)) {
    stop_pfi(
      "argument",
      "{.arg estimator} is {describe(estimator)}, and {.arg X} is a list.",
      i = "{.fn lapply} and {.fn sapply} keep an {.arg X} for themselves. Name the data
           {.arg data}, or give the list of models as {.arg estimator}."
    )
  }
}
