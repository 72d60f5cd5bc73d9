# One-sided tests of whether an importance is above zero.

no_test_reasons <- c(
  whole_sample = "this loss has no value for each row.",
  training = "a test on the model's training rows would find pure noise significant.",
  split_clusters = "the folds split clusters, so the model has seen those that it is tested on.
    Give them as `cv_groups`.",
  outcome = "the default test has no valid form for a censored outcome, or for predictions that
    do not match the outcome's columns or classes.",
  columns = "the default test adjusts for the other columns, so they must be numbers or categories
    that fit in memory when dense.",
  strata = "the default test adjusts for at most 100 strata."
)

# NULL without a `test`. Otherwise its `name`, each estimate's `p_value` and `statistic`, and a name
# in `no_test_reasons` for the p-values that are missing.
run_tests <- function(test, measurement, n_jobs) {
  if (is.null(test)) {
    return(NULL)
  }
  name <- if (is.function(test)) "function" else test
  estimates <- measurement$estimates
  info <- measurement$info
  missing <- rep(NA_real_, length(estimates$importance))
  answer <- function(p_value, statistic = NULL, no_test = "whole_sample") {
    list(name = name, p_value = p_value, statistic = statistic, no_test = no_test)
  }
  obstacle <- info$no_test %||% measurement$evidence$obstacle
  if (!is.null(obstacle)) {
    return(answer(missing, missing, no_test = obstacle))
  }
  if (name == "hrt") {
    rises <- matrix(estimates$by_permutation, ncol = length(missing))
    return(answer((1 + colSums(rises <= 0)) / (1 + nrow(rises))))
  }
  error <- estimates$null_error %||% estimates$std_error
  # A feature that never moves the loss gives no evidence, and tests fail on constants.
  is_still <- estimates$importance == 0 & error == 0
  if (!needs_sample(test)) {
    statistic <- if (name == "gcm") {
      covariance_statistics(measurement$evidence, measurement$sample, n_jobs) /
        if (info$refits) null_inflation else 1
    } else {
      ifelse(is_still, -Inf, estimates$importance / error)
    }
    p_value <- stats::pt(statistic, info$df, lower.tail = FALSE)
    return(answer(p_value, replace(statistic, !is.finite(statistic), NA)))
  }
  samples <- cluster_values(estimates, measurement$sample$clusters)
  tested <- which(!is.na(error) & !is_still)
  p_value <- replace(missing, !is.na(error), 1)
  p_value[tested] <- vapply(tested, function(column) run_test(test, samples[, column]), numeric(1))
  answer(p_value)
}

# For each estimate, a column of independent values whose mean is the importance.
cluster_values <- function(estimates, clusters) {
  values <- matrix(estimates$pseudo_values, ncol = length(estimates$importance))
  if (is.null(clusters)) {
    return(values)
  }
  sums <- rowsum(sweep(values, 2, estimates$importance), clusters)
  unname(sweep(sums * nrow(sums) / nrow(values), 2, estimates$importance, "+"))
}

run_test <- function(test, values) {
  answer <- if (is.function(test)) {
    test(values)
  } else {
    stats::wilcox.test(values, alternative = "greater", exact = FALSE)
  }
  p <- if (is.list(answer)) answer$p.value else answer
  if (!is_number(p) || p < 0 || p > 1) {
    stop_pfi(
      "argument",
      "{.arg statistical_test} must return a p-value or an {.cls htest}, not {describe(answer)}."
    )
  }
  unname(p)
}
