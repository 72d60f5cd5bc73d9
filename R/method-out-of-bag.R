#' Out-of-bag importance for random forests
#'
#' Both methods work on a fitted ranger or randomForest forest that was grown with
#' `keep.inbag = TRUE`. Give [importance()] the training data, with its rows in
#' their order; each tree is scored on the rows that it did not see.
#'
#' `MDA()` is Breiman's mean decrease in accuracy: the rise in each tree's own loss
#' when a feature is shuffled among its out-of-bag rows, averaged over the trees.
#' That is not the rise in the forest's loss, which [PFI()] measures. `mc_error` is
#' the standard error across trees. Trees share their training rows, so there is
#' no sampling error to report. [importance_by_group()] gives each class's value.
#'
#' `SobolMDA()` (Benard, Da Veiga and Scornet, 2022) estimates the total Sobol
#' index of a regression forest without permuting or refitting. Rows go down both
#' sides of every split on the feature. An out-of-bag row is predicted by the
#' in-bag rows that reach the same set of nodes, at the deepest level where there
#' are any. The score is the rise in out-of-bag squared error over `var(y)`.
#'
#' @inheritParams PFI
#' @param forest A ranger or randomForest forest, or a learner that returns one.
#' @param loss The name of one loss that is a mean over rows. The default is the
#'   library's own: squared error, the error rate, or for ranger's probability
#'   forests `"shortfall"`, the square of one minus the true class's probability.
#' @param ... Nothing: later arguments go by name.
#' @param n_permutations The number of permutations for each tree.
#' @param scale `TRUE` to divide by the standard error across trees. Scaled values
#'   grow with the number of trees.
#' @param statistical_test As for [CFI()]; none by default.
#' @return A `pfi_method`.
#' @seealso `vignette("correlated-features")`
#' @examplesIf requireNamespace("ranger", quietly = TRUE)
#' forest <- ranger::ranger(mag ~ ., quakes, num.trees = 50, keep.inbag = TRUE)
#' importance(MDA(forest), quakes)
#' importance(SobolMDA(forest), quakes)
#' @export
MDA <- function(
  forest,
  loss = NULL,
  ...,
  n_permutations = 1,
  scale = FALSE,
  features_groups = NULL,
  random_state = NULL,
  n_jobs = NULL
) {
  check_no_dots(...)
  check_count(n_permutations, "n_permutations", highest = limits$permutations)
  check_flag(scale, "scale")
  object <- forest_method(
    "MDA",
    forest,
    loss,
    n_permutations = n_permutations,
    scale = scale,
    features_groups = features_groups,
    random_state = random_state,
    n_jobs = n_jobs
  )
  kernels <- vapply(load_losses(object$loss), `[[`, "", "kernel")
  allowed <- c(
    "mse",
    "mae",
    "pinball",
    "poisson_deviance",
    "gamma_deviance",
    "log_loss",
    "brier",
    "error_rate"
  )
  if (length(kernels) > 1 || !all(kernels %in% allowed)) {
    stop_argument("loss", paste("one of", toString(dQuote(allowed, FALSE))), loss)
  }
  object
}

#' @rdname MDA
#' @export
SobolMDA <- function(forest, ..., features_groups = NULL, n_jobs = NULL, statistical_test = NULL) {
  check_no_dots(...)
  forest_method(
    "SobolMDA",
    forest,
    NULL,
    features_groups = features_groups,
    n_jobs = n_jobs,
    statistical_test = statistical_test
  )
}

forest_method <- function(name, forest, loss, ...) {
  object <- new_method(name, forest, loss, NULL, ...)
  if (is.null(object$learner)) {
    read_bag(forest, name)
  }
  object
}

#' @export
measure.pfi_mda <- function(object, request) {
  refuse_arguments(object, request, c("weights", "strata", "permutations", "keep_rows"))
  problem <- bagged_problem(object, request)
  classes <- problem$target$classes
  loss <- bagged_loss(c(load_losses(object$loss), list(problem$bag$loss))[[1]], problem)
  job <- list(
    loss = loss,
    classes = length(classes),
    seed = request$seed,
    n_permutations = object$n_permutations
  )
  outcome <- from_bagged(core_mda(
    job,
    bagged_engine(problem, problem$columns),
    core_control(object$n_jobs)
  ))
  check_training_data(problem, outcome$predictions)
  by_tree <- array(
    outcome$by_tree,
    c(length(classes) + 1, length(problem$groups) + 1, problem$bag$trees)
  )
  counts <- rowSums(!is.na(by_tree), dims = 2)
  means <- rowMeans(by_tree, na.rm = TRUE, dims = 2)
  errors <- sqrt(
    rowSums((by_tree - as.vector(means))^2, na.rm = TRUE, dims = 2) / (counts * (counts - 1))
  )
  loss[c("baseline", "constant")] <- list(means[1, 1], NA_real_)
  check_baseline_loss(loss, sum(means[1, ]))
  problem$losses <- list(loss)
  if (object$scale) {
    means <- ifelse(errors > 0, means / errors, 0)
    errors <- sign(errors)
  }
  estimates <- list(
    importance = means[1, -1],
    mc_error = errors[1, -1],
    std_error = NA * errors[1, -1]
  )
  details <- list(
    by_class = if (!is.null(classes)) {
      structure(means[-1, -1, drop = FALSE], dimnames = list(classes, NULL))
    },
    scale = if (object$scale) "standard errors across trees" else "loss increase for each tree",
    has_ratio = !object$scale
  )
  job <- list(
    rows = length(problem$rows),
    n_permutations = object$n_permutations,
    keep_rows = FALSE
  )
  new_result(object, problem, job, estimates, c(engine = "native", details))
}

#' @export
measure.pfi_sobolmda <- function(object, request) {
  refuse_arguments(object, request, c("weights", "strata", "permutations"))
  problem <- bagged_problem(object, request)
  if (!is.null(problem$target$classes)) {
    stop_pfi("model", "{.fn SobolMDA} needs a regression forest; use {.fn MDA} for classes.")
  }
  y <- problem$target$truth[[1]]
  bytes <- 8 * length(y) * (3 + thread_count(object$n_jobs))
  runs <- runs_within_budget(rep(bytes, length(problem$groups)))
  parts <- list()
  for (groups in runs) {
    engine <- bagged_engine(problem, problem$columns[groups])
    predictions <- matrix(
      from_bagged(core_projected_predictions(y, engine, core_control(object$n_jobs))),
      length(y)
    )
    check_training_data(problem, predictions[, 1])
    scored <- out_of_bag_rows(problem, predictions[, 1])
    job <- new_job(object, scored, request)
    predictions <- predictions[!is.na(predictions[, 1]), , drop = FALSE]
    parts <- c(
      parts,
      list(from_core(core_paired_importance(job, predictions[, 1], predictions[, -1])))
    )
  }
  result <- new_result(object, scored, job, merge_estimates(parts, runs), list(engine = "native"))
  rescale_result(result, 1 / stats::var(y), sobol_scale)
}

# `problem` on the rows that some tree left out, given the forest's out-of-bag `predictions`.
out_of_bag_rows <- function(problem, predictions) {
  kept <- !is.na(predictions)
  problem$rows <- problem$rows[kept]
  problem$dropped <- problem$dropped + sum(!kept)
  problem[c("prediction", "method")] <- list(predictions[kept], "predict")
  add_target(problem, problem$target$truth[[1]][kept], list())
}
