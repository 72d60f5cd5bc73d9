# Fits and scores a method on each fold.

# `arguments` holds the per-row ones.
cross_validate <- function(object, X, y, cv, cv_groups, arguments, keep_rows) {
  check_takes_folds(object)
  check_flag(keep_rows, "keep_rows")
  seed <- resolve_seed(object$random_state)
  withr::local_preserve_seed()
  outcome <- resolve_outcome(y, X, learner_outcome(object$learner, X))
  groups <- row_argument(cv_groups, X, "cv_groups")
  arguments["clusters"] <- list(arguments$clusters %||% cv_groups)
  given <- row_arguments(arguments, X)$values
  check_clusters(given$clusters)
  labels <- if (rlang::is_string(cv)) row_argument(cv, X, "cv") else list(values = cv)
  if (!is.null(cv_groups) && !is_number(cv)) {
    stop_argument("cv", "a count when `cv_groups` is given", cv)
  }
  has_classes <- !is.numeric(outcome$values) || all(outcome$values %in% c(0, 1, NA))
  folds <- make_folds(labels$values, nrow(X), if (has_classes) outcome$values, groups$values, seed)
  shared <- list(
    object = object,
    X = X,
    arguments = c(list(y = y), arguments),
    reserved = c(groups$columns, labels$columns),
    keep_rows = keep_rows
  )
  tasks <- Map(
    function(fold, position) c(fold, seed = seed %% 2^50 + position),
    folds,
    seq_along(folds)
  )
  measurements <- without_repeats(map_tasks(
    tasks,
    fold_runner,
    shared,
    "Folds",
    method_code(object),
    learner_probe(object, X, y, arguments, shared$reserved, seed)
  ))
  pooled <- pool_folds(measurements, folds, X, given, seed)
  inform_dropped(
    pooled$info$left_out,
    outcome$values,
    X,
    setdiff(seq_len(ncol(X)), outcome$columns)
  )
  conclude(pooled, object$statistical_test, object$n_jobs)
}

check_takes_folds <- function(object) {
  if (!method_traits(object)$takes_folds) {
    stop_pfi(
      "argument",
      "{.fn {object$name}} is scored out of bag, so it takes no folds: use {.fn importance}."
    )
  }
  if (is.null(object$learner)) {
    stop_learner_needed("importance_cv")
  }
}

# Returns `function(fold)`, which fits and scores one fold.
fold_runner <- function(object, X, arguments, reserved, keep_rows) {
  function(fold) {
    object$random_state <- fold$seed
    train <- slice_arguments(arguments, X, fold$train)
    fitted <- fit_method(object, take_rows(X, fold$train), train$y, train[-1], reserved)
    test <- slice_arguments(arguments, X, fold$test)
    withCallingHandlers(
      measure_method(
        fitted,
        take_rows(X, fold$test),
        test$y,
        c(test[-1], keep_rows = keep_rows, is_fold = TRUE)
      ),
      pfi_message_rows = function(message) invokeRestart("muffleMessage")
    )
  }
}
