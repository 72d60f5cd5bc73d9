# Confidence intervals. docs/statistics.md gives the reasons, and the measured coverage.

# The `std_error`, `skewness` and `kurtosis` of the mean of each column of `influence`.
influence_spreads <- function(influence, clusters) {
  from_core(core_spreads(influence, list(rows = NROW(influence), clusters = clusters)))
}

# A row that is scored in one fit is trained on in the others. To first order it moves the estimate
# at most as much there, and in the same direction, so the two errors add.
refitted_error <- function(std_error) {
  2 * std_error
}

# For a null feature that first order vanishes. What is left is a sum over pairs of rows, one scored
# and one trained on, and each pair meets in both roles, which at most doubles the variance.
null_inflation <- sqrt(2)

# How many standard errors an interval reaches below and above each of the `estimates`, as two
# columns. `info` holds the `df`, and whether the estimates are over `refits`.
interval_reach <- function(estimates, info, level = 0.95) {
  units <- info$df + 1
  # With heavy tails the variance itself is known less well.
  df <- pmin(info$df, 2 * units / pmax(0, (estimates$kurtosis %||% 1) - 1))
  t <- rep_len(stats::qt((1 + level) / 2, df), length(estimates$importance))
  if (isTRUE(info$refits)) {
    # A weak importance is a square, so this is the square of an interval for its root.
    shift <- pmin(0.5, t * estimates$std_error / (4 * pmax(0, estimates$importance)), na.rm = TRUE)
    return(cbind(-t * pmax(1 - shift, null_inflation / refitted_error(1)), t * (1 + shift)))
  }
  skew <- (estimates$skewness %||% 0) / sqrt(units)
  # On its training rows, a fit takes this share out of both the residuals and the information.
  spare <- 1 - (info$fitted_share %||% 0)
  cbind(pmin(-t, -hall_quantile(t, skew)), pmax(t, -hall_quantile(-t, skew))) / spare
}

# The quantile of a studentised mean with this `skew`, by Hall's (1992) transformation of `t`.
hall_quantile <- function(t, skew) {
  cube <- 1 + skew * (t - skew / 6)
  root <- sign(cube) * abs(cube)^(1 / 3)
  3 * (t - skew / 6) / (root^2 + root + 1)
}

# The `std_error` and the 95% interval of `estimates`, as columns of a result.
interval_columns <- function(estimates, info) {
  std_error <- replace(estimates$std_error, is.nan(estimates$std_error), NA)
  bounds <- estimates$importance + interval_reach(estimates, info) * std_error
  list(std_error = std_error, conf_low = bounds[, 1], conf_high = bounds[, 2])
}

# The importances within each of `groups` (a factor), with their spreads: matrices with a row for
# each group. `by_row` and `by_donor` have a row for each row of the data.
group_estimates <- function(by_row, by_donor, groups, weights, clusters, refits) {
  by_row[weights == 0, ] <- 0
  each <- lapply(split(seq_along(groups), groups), function(rows) {
    shares <- weights[rows] / sum(weights[rows])
    own <- by_row[rows, , drop = FALSE]
    importance <- colSums(own * shares)
    # What a donor does to this group's rows is not kept, so what it does to all rows stands in.
    influence <- by_donor %||% (NA * by_row)
    influence[rows, ] <- influence[rows, ] +
      length(groups) * shares * (own - rep(importance, each = length(rows)))
    spreads <- influence_spreads(influence, clusters)
    units <- length(unique((clusters %||% seq_along(groups))[rows][weights[rows] > 0]))
    error <- if (refits) refitted_error(spreads$std_error) else spreads$std_error
    spreads$std_error <- if (units > 1) error * sqrt(units / (units - 1)) else NA * error
    c(list(importance = importance), spreads)
  })
  lapply(rlang::set_names(names(each[[1]])), function(name) {
    do.call(rbind, lapply(each, `[[`, name))
  })
}
