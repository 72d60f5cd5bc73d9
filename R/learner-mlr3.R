# resample() keeps a learner's model but not its task, which mlr3 needs in order to predict.

lacks_train_task <- function(estimator) {
  inherits(estimator, "Learner") && !is.null(estimator$model) && is.null(estimator$state$train_task)
}

with_train_task <- function(learner, task) {
  # mlr3 objects change in place, and these are the user's.
  learner <- learner$clone(deep = TRUE)
  learner$state$train_task <- task$clone(deep = TRUE)
  learner
}

# A task like the one that `learner` was trained on, with the column types of `X`.
stand_in_task <- function(learner, X, y) {
  base <- try_quietly(learner$base_learner()) %||% learner
  known <- recorded_task(base)
  is_classif <- learner$task_type == "classif"
  if (known$has_offset || (is_classif && length(known$classes) < 2)) {
    stop_pfi(
      "model",
      "This learner comes from {.fn resample}, and has lost its task's
       {if (known$has_offset) 'offset' else 'order of classes'}.",
      i = "Give the task as {.arg X}, or the whole result as in {.code pfi_importance(result)}."
    )
  }
  features <- learner$state$feature_names
  data <- plain_frame(X, match_columns(features, X, integer()), features)
  if (is.null(y) && length(known$target) != 1) {
    stop_pfi("outcome", "{.arg y} is missing, and the model does not say what its outcome is.")
  }
  target <- if (length(known$target) == 1) known$target else free_name(data, "outcome")
  data[] <- lapply(data, unlabel)
  data[[target]] <- if (is_classif) factor(known$classes[1], known$classes) else 0
  new_task <- if (is_classif) mlr3::TaskClassif$new else mlr3::TaskRegr$new
  new_task("pfi", data, target)
}

# What a `learner` still knows of its task: the `target`, the `classes` in mlr3's order, and whether
# it `has_offset`. The learner inside a pipeline keeps its own task.
recorded_task <- function(learner) {
  task <- learner$state$train_task
  if (!is.null(task)) {
    return(list(
      target = task$target_names,
      classes = task$class_names,
      has_offset = length(task$col_roles$offset) > 0
    ))
  }
  inner <- inner_model(mlr3_model(learner))
  adapter <- inner$adapter
  classes <- if (isFALSE(adapter$coded)) adapter$classes
  # mlr3 puts the positive class second for these.
  is_swapped <- length(classes) == 2 && inherits(inner$estimator, c("glm", "glmnet", "cv.glmnet"))
  list(
    target = all.vars(adapter$outcome$expression),
    classes = if (is_swapped) rev(classes) else classes,
    has_offset = isTRUE(adapter$offset$needed)
  )
}
