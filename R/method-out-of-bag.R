#' Out-of-bag importance for random forests
#'
#' Both methods work on a randomForestSRC forest, or on a ranger or randomForest forest
#' that was grown with `keep.inbag = TRUE`. Give [importance()] the training data, with
#' its rows in their order; each tree is scored on the rows that it did not see.
#'
#' `MDA()` is Breiman's mean decrease in accuracy: the rise in each tree's own loss
#' when a feature is shuffled among its out-of-bag rows, averaged over the trees.
#' That is not the rise in the forest's loss, which [PFI()] measures. `mc_error` is
#' the standard error across trees. `std_error` and the interval are over the rows,
#' as in [importance_cv()]; scaled values have none.
#' [importance_by_group()] gives each class's value.
#'
#' In a survival forest it is the fall in Harrell's C of each tree's risk, the sum of
#' its cumulative hazards. A tree that left out no comparable pair of rows is skipped.
#' randomForestSRC's own importance is the same only with `importance = "permute"`,
#' `block.size = 1` and `use.uno = FALSE`.
#'
#' `SobolMDA()` (Benard, Da Veiga and Scornet, 2022) estimates the total Sobol
#' index of a regression forest without permuting or refitting. Rows go down both
#' sides of every split on the feature. An out-of-bag row is predicted by the
#' in-bag rows that reach the same set of nodes, at the deepest level where there
#' are any. The score is the rise in out-of-bag squared error over `var(y)`.
#'
#' @inheritParams PFI
#' @param forest A ranger, randomForest or randomForestSRC forest, or a learner that
#'   returns one.
#' @param loss The name of one loss that is a mean over rows. The default is the
#'   library's own: squared error, the error rate, or for ranger's probability
#'   forests `"shortfall"`, the square of one minus the true class's probability.
#'   A survival forest takes only `"c_index"`.
#' @param ... Nothing: later arguments go by name.
#' @param n_permutations The number of permutations for each tree.
#' @param scale `TRUE` to divide by the standard error across trees. Scaled values
#'   grow with the number of trees.
#' @param statistical_test `"ttest"`, `"wilcoxon"` or a function, as for [CFI()]; none by default.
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
    "error_rate",
    "c_index"
  )
  if (length(kernels) > 1 || !all(kernels %in% c(allowed, "tweedie"))) {
    choices <- toString(c(dQuote(allowed, FALSE), "or a tweedie_loss()"))
    stop_argument("loss", paste("one of", choices), loss)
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
    read_bag(bind_model(forest), name)
  }
  object
}

#' @export
method_traits.pfi_mda <- function(object) {
  new_traits(
    measure_mda,
    refuses = setdiff(scoring_argument_names(), "clusters"),
    takes_folds = FALSE
  )
}

#' @export
method_traits.pfi_sobolmda <- function(object) {
  refuses <- setdiff(scoring_argument_names(), c("keep_rows", "clusters"))
  as_index <- function(result, measurement) {
    rescale_result(result, 1 / measurement$variance, "sobol")
  }
  new_traits(measure_sobol_mda, refuses = refuses, takes_folds = FALSE, finish = as_index)
}

# The user's loss, or else the library's own, bound to the forest's target.
bagged_loss <- function(object, problem) {
  own <- problem$bag$loss
  loss <- c(
    load_losses(object$loss),
    list(builtin_loss(own, like = sub("shortfall", "brier", own)))
  )[[1]]
  shape <- matrix(0, 1, problem$target$shape[2])
  check_loss_fits(loss, problem$target, shape, "this forest")
  bind_loss(loss, problem$target, shape, NULL)[[1]]
}

# The size of a tree's loss, within a few orders of magnitude.
typical_loss <- function(loss, target) {
  size <- if (target$task == "numbers") constant_loss(loss, target, 1, NULL)
  if (isTRUE(size > 0)) size else 1
}

# The spreads of the importances, and `by_class`, from the core's sums by row. A row that is out of
# bag for some trees is grown on by the others, as in cross-validation.
mda_spreads <- function(outcome, problem) {
  rows <- problem$sample$size
  clusters <- problem$sample$clusters
  both <- array(outcome$by_row, c(rows, 2, length(problem$groups)))
  weights <- outcome$counts / mean(outcome$counts)
  influence <- function(side) {
    values <- matrix(both[, side, ], rows)
    weights * (values - rep(colMeans(weights * values), each = rows))
  }
  spreads <- influence_spreads(influence(1) + influence(2), clusters)
  spreads$std_error <- refitted_error(spreads$std_error)
  classes <- target_classes(problem$target)
  by_class <- if (!is.null(classes)) {
    group_estimates(matrix(both[, 1, ], rows), influence(2), classes, weights, clusters, TRUE)
  }
  list(overall = spreads, by_class = by_class)
}

measure_mda <- function(object, request) {
  problem <- new_bagged_problem(object, request)
  classes <- problem$target$classes
  loss <- bagged_loss(object, problem)
  shuffles <- list(
    loss = loss,
    classes = length(classes),
    seed = request$seed,
    n_permutations = object$n_permutations,
    unit = typical_loss(loss, problem$target)
  )
  outcome <- from_bagged(core_mda(
    shuffles,
    bagged_engine(problem, problem$members),
    core_control(object$n_jobs)
  ))
  check_training_data(problem, outcome$predictions)
  by_tree <- array(
    outcome$by_tree,
    c(length(classes) + 1, length(problem$groups) + 1, problem$bag$n_trees)
  )
  counts <- rowSums(!is.na(by_tree), dims = 2)
  means <- rowMeans(by_tree, na.rm = TRUE, dims = 2)
  errors <- sqrt(
    rowSums((by_tree - as.vector(means))^2, na.rm = TRUE, dims = 2) / (counts * (counts - 1))
  )
  check_baseline_loss(loss, sum(means[1, ]))
  # The core turns a score into a loss by its sign.
  baseline <- if (loss$is_score) -means[1, 1] else means[1, 1]
  losses <- loss_table(list(c(loss, baseline = baseline, constant = NA_real_)))
  spreads <- mda_spreads(outcome, problem)
  # Scaled values grow with the number of trees, so they estimate nothing that has an interval.
  unit <- if (object$scale) NA else 1
  if (object$scale) {
    means <- ifelse(errors > 0, means / errors, 0)
    errors <- sign(errors)
  }
  std_error <- unit * sqrt(spreads$overall$std_error^2 + errors[1, -1]^2)
  estimates <- list(
    importance = means[1, -1],
    mc_error = errors[1, -1],
    std_error = std_error,
    kurtosis = spreads$overall$kurtosis,
    ratio_error = std_error / losses$baseline
  )
  scored <- sum(!is.na(outcome$predictions[seq_len(problem$sample$size)]))
  info <- new_info(
    object$name,
    losses,
    n_rows = scored,
    n_dropped = nrow(request$X) - scored,
    seed = request$seed,
    engine = "native",
    n_permutations = object$n_permutations,
    scale = if (object$scale) "tree_errors" else "tree_loss",
    n_clusters = if (!is.null(problem$sample$clusters)) max(problem$sample$clusters),
    refits = TRUE,
    no_interval = "shared_rows",
    assumptions = problem$assumptions,
    by_class = if (!is.null(classes)) {
      list(
        importance = structure(means[-1, -1, drop = FALSE], dimnames = list(classes, NULL)),
        std_error = unit * spreads$by_class$std_error,
        kurtosis = spreads$by_class$kurtosis
      )
    }
  )
  new_measurement(names(problem$groups), estimates, info)
}

measure_sobol_mda <- function(object, request) {
  problem <- new_bagged_problem(object, request)
  if (problem$target$task != "numbers") {
    stop_pfi("model", "{.fn SobolMDA} needs a regression forest; use {.fn MDA} for others.")
  }
  y <- problem$target$truth[[1]]
  names <- names(problem$groups)
  bytes <- 8 * length(y) * (3 + thread_count(object$n_jobs))
  parts <- list()
  for (groups in runs_within_budget(rep(bytes, length(names)))) {
    engine <- bagged_engine(problem, problem$members[groups])
    predictions <- matrix(
      from_bagged(core_projected_predictions(y, engine, core_control(object$n_jobs))),
      length(y)
    )
    check_training_data(problem, predictions[, 1])
    # Only the rows that some tree left out have a prediction.
    kept <- !is.na(predictions[, 1])
    sample <- new_sample(
      problem$sample$positions[kept],
      nrow(request$X),
      clusters = problem$clusters
    )
    baseline <- predictions[kept, 1]
    losses <- score_baseline(builtin_loss("mse"), 1, bagged_target(y[kept]), baseline, NULL)
    plan <- new_plan(sample, request, 0, object$statistical_test, losses, length(names))
    estimates <- from_core(core_paired_importance(
      new_job(plan, losses),
      baseline,
      predictions[kept, -1]
    ))
    parts <- c(parts, list(new_part(estimates, groups, 1, "native")))
  }
  measurement <- sample_measurement(
    names,
    parts,
    losses,
    sample,
    plan,
    NULL,
    NULL,
    method = object$name,
    assumptions = problem$assumptions
  )
  c(measurement, variance = stats::var(y))
}
