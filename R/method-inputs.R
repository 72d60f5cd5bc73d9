# Reads a method and its data, which may be an mlr3 task, into what the verbs work with.

# * `object`: the method, with what it needs from a task. `X`, `y`: as for a data frame.
# * `arguments`: those of `importance()` after `y`.
# * `training_weights`: what a learner gets, which a task keeps apart from those for scoring.
# * `task`: the one that `X` came from, or NULL.
new_inputs <- function(object, X, y, arguments, training_weights = arguments$weights, task = NULL) {
  force(training_weights)
  as.list(environment())
}

open_inputs <- function(object, X, y, arguments) {
  if (!missing(X) && inherits(X, "Task")) {
    return(task_inputs(object, X, y, arguments))
  }
  check_data(X)
  object <- with_mlr3_task(object, function(learner) stand_in_task(learner, X, y))
  model <- unwrap_options(object$estimator)$estimator
  # A learner that pfi trained had its classes from `y`.
  if (inherits(model, "Learner") && is.null(object$learner) && !is.null(object$loss)) {
    positive <- positive_class(model$state$train_task)
    object$loss <- with_positive(object$loss, positive, measures_only = TRUE)
  }
  new_inputs(object, X, y, arguments)
}

# `X`, or `data`, which is its other name: lapply() keeps an `X` for itself.
either_data <- function(X, data) {
  if (is.null(data)) {
    return(rlang::maybe_missing(X))
  }
  if (!missing(X)) {
    stop_pfi(
      "argument",
      "{.arg data} is another name for {.arg X}, so give only one of them.",
      i = "After {.arg data}, name {.arg y} too."
    )
  }
  data
}

# `object`, with `task_for(learner)` given to an mlr3 learner that has lost its task.
with_mlr3_task <- function(object, task_for) {
  held <- unwrap_options(object$estimator)
  if (lacks_train_task(held$estimator) && !is.function(object$method)) {
    learner <- with_train_task(held$estimator, task_for(held$estimator))
    object$estimator <- with_options(learner, held$options)
  }
  object
}

# The task's roles stand in for the `arguments` that are not given.
task_inputs <- function(object, task, y, arguments) {
  check_task(task)
  object <- with_mlr3_task(object, function(learner) task)
  if (!is.null(object$loss)) {
    object$loss <- with_positive(object$loss, positive_class(task))
  }
  adapter <- if (is.null(object$learner)) bind_model(object$estimator, object$method)$adapter
  # Other columns are left out, so that they do not become features, unless the model names them.
  read <- c(adapter$inputs$required, all.vars(adapter$offset$expression))
  shown <- c(task$target_names, task$feature_names, intersect(read, task$col_info$id))
  X <- task_frame(task, shown)
  check_data(X)
  given <- Filter(Negate(is.null), lapply(arguments, task_argument, task, shown))
  roles <- list(
    weights = task_role(task, "weights_measure"),
    clusters = task_role(task, "group"),
    offset = if (is.null(adapter)) {
      task_offset(task, task$negative)
    } else if (!is.null(adapter$offset) && !reads_own_offset(adapter, shown)) {
      task_offset(task, adapter$classes[2])
    }
  )
  new_inputs(
    object,
    X,
    y %||% task_outcome(task, adapter$outcome %||% declared_outcome(object, X)),
    c(given, roles[setdiff(names(roles), names(given))]),
    # Before version 1.0, mlr3 had one role for weights, which only trained.
    given$weights %||% task_role(task, c("weights_learner", "weight")),
    task
  )
}

reads_own_offset <- function(adapter, columns) {
  names <- all.vars(adapter$offset$expression)
  length(names) > 0 && all(names %in% columns)
}

# The `y` for a task: NULL if the model has `declared` how it makes its outcome from the target.
task_outcome <- function(task, declared) {
  targets <- task$target_names
  if (all(targets %in% all.vars(declared$expression))) {
    return(NULL)
  }
  if (length(targets) == 1) targets else task$truth()
}

# The per-row arguments to fit with.
training_arguments <- function(inputs) {
  arguments <- inputs$arguments[intersect(row_argument_names, names(inputs$arguments))]
  replace(arguments, "weights", list(inputs$training_weights))
}

fit_inputs <- function(inputs) {
  fit_method(inputs$object, inputs$X, inputs$y, training_arguments(inputs))
}

score_inputs <- function(inputs, object = inputs$object) {
  score_method(object, inputs$X, inputs$y, inputs$arguments)
}
