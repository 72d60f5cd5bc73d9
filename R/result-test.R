# One-sided tests of whether an importance is above zero.

# `estimates` holds `importance`, `std_error` and, if the test needs them, `pseudo_values`.
p_values <- function(test, estimates, df) {
  if (is.null(test)) {
    return(NULL)
  }
  importance <- estimates$importance
  has_error <- !is.na(estimates$std_error)
  # A feature that never moves the loss gives no evidence, and tests fail on constants.
  tested <- which(has_error & (importance != 0 | estimates$std_error > 0))
  p <- ifelse(has_error, 1, NA_real_)
  if (!needs_sample(test)) {
    p[tested] <- stats::pt(importance / estimates$std_error, df, lower.tail = FALSE)[tested]
    return(p)
  }
  samples <- matrix(estimates$pseudo_values, ncol = length(importance))
  p[tested] <- vapply(tested, function(column) run_test(test, samples[, column]), numeric(1))
  p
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
