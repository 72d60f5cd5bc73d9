# Reads the results of resampling that hold a fitted model for each fold.

is_resampled <- function(estimator) {
  inherits(unwrap_options(estimator)$estimator, c("tune_results", "ResampleResult"))
}

# * `X`: the data, or an mlr3 task. `folds`: as from `make_folds()`. `models`: one for each fold.
# * `arguments`: the `weights` and `clusters` that were recorded apart from a task.
# * `hides_groups`: whether the folds keep groups whole without saying which.
new_resampled <- function(X, folds, models, arguments = list(), hides_groups = FALSE) {
  as.list(environment())
}

read_resampled <- function(estimator) {
  held <- unwrap_options(estimator)
  read <- if (inherits(held$estimator, "ResampleResult")) read_mlr3_result else read_tune_result
  read(held$estimator, function(model) with_options(model, held$options))
}

# `wrap` gives a model the user's options.
read_mlr3_result <- function(result, wrap) {
  loadNamespace("mlr3")
  learners <- result$learners
  check_models_kept(
    !vapply(learners, function(learner) is.null(learner$model), TRUE),
    "Call {.fn resample} or {.fn benchmark} with {.code store_models = TRUE}."
  )
  task <- result$task
  check_task(task)
  new_resampled(
    task,
    mlr3_folds(result$resampling, task$nrow, task),
    lapply(learners, function(learner) wrap(with_train_task(learner, task)))
  )
}

read_tune_result <- function(result, wrap) {
  splits <- rsample_splits(result)
  kept <- !is_apparent(splits)
  workflows <- tune_workflows(result)[kept]
  check_models_kept(
    lengths(workflows) > 0,
    "Call {.fn fit_resamples} with {.code control = control_resamples(extract = identity)}, which
     keeps each fold's whole workflow."
  )
  if (any(lengths(workflows) > 1) || inherits(result, "iteration_results")) {
    stop_pfi(
      "resampled",
      "{.arg estimator} holds several candidates for each fold.",
      i = "Choose one with {.fn finalize_workflow}, and give its {.fn last_fit} or
           {.fn fit_resamples}."
    )
  }
  workflows <- lapply(workflows, `[[`, 1)
  X <- splits[[1]]$data
  groups <- rsample_groups(attr(result, "rset_info")$att, X)
  new_resampled(
    X,
    rsample_folds(splits, X),
    lapply(workflows, wrap),
    list(weights = tune_weights(workflows[[1]], X), clusters = groups),
    is.null(groups) && any(startsWith(class(splits[[1]]), "group_"))
  )
}

# For each split, a list of the fitted workflows that it kept.
tune_workflows <- function(result) {
  find <- function(value) {
    if (inherits(value, "workflow")) {
      if (isTRUE(value$trained)) list(value)
    } else if (rlang::is_bare_list(value)) {
      do.call(c, lapply(unname(value), find))
    }
  }
  lapply(seq_len(nrow(result)), function(split) {
    find(result[[".workflow"]][[split]]) %||% find(result[[".extracts"]][[split]][[".extracts"]])
  })
}

# The case weights that tune scores with: frequencies, but not importance weights, which only train.
tune_weights <- function(workflow, X) {
  selection <- workflow$pre$actions$case_weights$col
  if (is.null(selection)) {
    return(NULL)
  }
  weights <- X[[select_names(selection, X)]]
  if (tune::.use_case_weights_with_yardstick(weights)) weights
}

# `is_kept` says which folds have a model, and `advice` is a template for how to keep them.
check_models_kept <- function(is_kept, advice) {
  if (!any(is_kept)) {
    stop_pfi("resampled", "{.arg estimator} did not keep its fitted models.", i = advice)
  }
  if (!all(is_kept)) {
    stop_pfi(
      "resampled",
      "{.arg estimator} has no model for fold{?s} {as.character(which(!is_kept))}."
    )
  }
}
