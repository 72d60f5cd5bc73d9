# Fits and scores a method on each fold.

# `inputs` come from `open_inputs()`.
cross_validate <- function(inputs, cv, cv_groups) {
  object <- inputs$object
  X <- inputs$X
  task <- inputs$task
  check_takes_folds(object)
  seed <- resolve_seed(object$random_state)
  withr::local_preserve_seed()
  outcome <- resolve_outcome(inputs$y, X, declared_outcome(object, X))
  cv_groups <- cv_groups %||% if (is_number(cv)) task_role(task, "group")
  groups <- row_argument(cv_groups, X, "cv_groups")
  labels <- if (rlang::is_string(cv)) row_argument(cv, X, "cv") else list(values = cv)
  if (!is.null(cv_groups) && !is_number(cv)) {
    stop_argument("cv", "a count when `cv_groups` is given", cv)
  }
  has_classes <- !is.numeric(outcome$values) || all(outcome$values %in% c(0, 1, NA))
  balanced <- task_role(task, "stratum") %||% if (has_classes) outcome$values
  score_folds(
    inputs,
    make_folds(labels$values, X, balanced, groups$values, seed, task),
    outcome,
    seed,
    reserved = c(groups$columns, labels$columns),
    groups = cv_groups %||% if (inherits(cv, "rset")) rsample_groups(attributes(cv), X)
  )
}

# The result over `folds`, for which a learner is trained unless there are `models`. The columns at
# positions `reserved` are not features, and `groups` stand in for the clusters.
score_folds <- function(
  inputs,
  folds,
  outcome,
  seed,
  reserved = NULL,
  groups = NULL,
  models = NULL
) {
  object <- inputs$object
  X <- inputs$X
  keep_rows <- inputs$arguments$keep_rows %||% FALSE
  max_samples <- inputs$arguments$max_samples
  check_flag(keep_rows, "keep_rows")
  check_max_samples(max_samples)
  testing <- inputs$arguments[intersect(row_argument_names, names(inputs$arguments))]
  testing["clusters"] <- list(testing$clusters %||% groups)
  given <- row_arguments(testing, X)$values
  check_clusters(given$clusters)
  shared <- list(
    object = object,
    X = X,
    training = c(list(y = inputs$y), training_arguments(inputs)),
    testing = c(list(y = inputs$y), testing),
    reserved = reserved,
    settings = list(keep_rows = keep_rows)
  )
  if (length(folds) == 1) {
    shared$settings$max_samples <- max_samples
    measurement <- do.call(fold_runner, shared)(c(folds[[1]], seed = seed), models[[1]])
    pooled <- split_measurement(measurement, folds[[1]], X, given)
  } else {
    tested_in <- first_fold(folds, nrow(X))
    rows <- which(!is.na(tested_in) & has_values(outcome$values))
    undrawn <- undrawn_rows(rows, max_samples, seed, given$strata, tested_in)
    if (length(undrawn) > 0) {
      folds <- thin_folds(folds, undrawn)
    }
    shared$settings$is_fold <- TRUE
    measurements <- without_repeats(measure_folds(shared, folds, seed, models))
    pooled <- pool_folds(measurements, folds, X, given, seed, length(undrawn))
  }
  inform_dropped(
    pooled$info$left_out,
    outcome$values,
    X,
    setdiff(seq_len(ncol(X)), outcome$columns)
  )
  conclude(pooled, object$statistical_test, object$n_jobs)
}

# `shared` holds the arguments of `fold_runner()`.
measure_folds <- function(shared, folds, seed, models) {
  tasks <- Map(
    function(fold, position) c(fold, seed = seed %% 2^50 + position),
    folds,
    seq_along(folds)
  )
  if (!is.null(models)) {
    # With nothing to train, any daemons serve each model's predictions instead.
    return(Map(do.call(fold_runner, shared), tasks, models))
  }
  object <- shared$object
  training <- shared$training
  map_tasks(
    tasks,
    fold_runner,
    shared,
    "Folds",
    method_code(object),
    learner_probe(object, shared$X, training$y, training[-1], shared$reserved, seed)
  )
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

# Returns `function(fold, model)`, which scores one fold, and fits what the fitted `model`, if there
# is one, leaves to fit. `training` and `testing` hold `y` and then the per-row arguments.
fold_runner <- function(object, X, training, testing, reserved, settings) {
  function(fold, model = NULL) {
    object$random_state <- fold$seed
    if (!is.null(model)) {
      object$estimator <- model
    }
    if (is.null(model) || needs_fit(object)) {
      train <- slice_arguments(training, X, fold$train)
      object <- fit_method(object, take_rows(X, fold$train), train$y, train[-1], reserved)
    }
    test <- slice_arguments(testing, X, fold$test)
    withCallingHandlers(
      measure_method(object, take_rows(X, fold$test), test$y, c(test[-1], settings)),
      pfi_message_rows = function(message) invokeRestart("muffleMessage")
    )
  }
}
