# Fits and scores a method on each fold.

# `arguments` holds the per-row ones.
cross_validate <- function(object, X, y, cv, cv_groups, arguments, keep_rows) {
  check_takes_folds(object)
  check_flag(keep_rows, "keep_rows")
  seed <- resolve_seed(object$random_state)
  withr::local_preserve_seed()
  outcome <- resolve_outcome(y, X, learner_outcome(object$learner, X))
  row_arguments(arguments, X)
  groups <- row_argument(cv_groups, X, "cv_groups")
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
  results <- without_repeats(map_tasks(
    tasks,
    fold_runner,
    shared,
    "Folds",
    method_code(object),
    learner_probe(object, X, y, arguments, shared$reserved, seed)
  ))
  result <- combine_folds(results, folds, object$statistical_test, seed, nrow(X))
  inform_dropped(
    result_info(result)$left_out,
    outcome$values,
    X,
    setdiff(seq_len(ncol(X)), outcome$columns)
  )
  result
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
    object[c("random_state", "statistical_test")] <- list(fold$seed, NULL)
    train <- slice_arguments(arguments, X, fold$train)
    fitted <- fit_method(object, take_rows(X, fold$train), train$y, train[-1], reserved)
    test <- slice_arguments(arguments, X, fold$test)
    withCallingHandlers(
      score_method(fitted, take_rows(X, fold$test), test$y, c(test[-1], keep_rows = keep_rows)),
      pfi_message_rows = function(message) invokeRestart("muffleMessage")
    )
  }
}
