# Ties a loss to a right-censored outcome, with weights that make up for the censored rows.

# The inverse of the Kaplan-Meier chance of staying uncensored: up to each row's event (`of_events`,
# 0 for a censored row), and through each of `horizons` (`of_survivors`).
censoring_weights <- function(times, events, weights, horizons = NULL) {
  weights <- weights %||% rep(1, length(times))
  distinct <- sort(unique(times))
  place <- match(times, distinct)
  totals <- unname(rowsum(cbind(weights, weights * (events == 0)), place))
  later <- c(rev(cumsum(rev(totals[, 1])))[-1], 0)
  # Events come before the censoring at their time, and so are not at risk of it.
  stays <- ifelse(totals[, 2] > 0, later / (later + totals[, 2]), 1)
  uncensored <- c(1, cumprod(stays))
  # The chance is zero only for rows that have no weight.
  inverse <- ifelse(uncensored > 0, 1 / uncensored, 0)
  list(
    of_events = events * inverse[place],
    of_survivors = inverse[findInterval(horizons, distinct) + 1]
  )
}

# For each of the results that a survival `loss` gives, the fields of its bound form that depend
# on time.
bind_times <- function(loss, target, weights) {
  if (is.null(loss$times) && loss$kernel != "c_index_ipcw") {
    return(list(list()))
  }
  horizons <- sort(loss$times)
  times <- target$truth[[1]]
  check_follow_up(loss, target, weights)
  censoring <- censoring_weights(times, target$events, weights, horizons)
  brier <- function(outputs, shares) {
    list(
      outputs = outputs,
      horizons = horizons[outputs],
      shares = shares,
      survivor_weights = censoring$of_survivors[outputs],
      events = censoring$of_events
    )
  }
  # The AUC is the concordance of the cases at one moment with the controls at a later one. Rows
  # that were censored come before both, and so meet nobody.
  auc <- function(at) {
    is_over <- times <= horizons[at]
    is_curve <- target$meaning == "survival"
    list(
      outputs = if (is_curve) at else 1L,
      truth = ifelse(is_over, target$events, 2),
      events = censoring$of_events * is_over,
      strata = if (!is_curve) target$strata
    )
  }
  at_each <- function(fields) {
    lapply(seq_along(horizons), function(at) c(fields(at), eval_time = horizons[at]))
  }
  switch(
    loss$kernel,
    survival_brier = at_each(function(at) brier(at, 1)),
    integrated_brier = list(brier(seq_along(horizons), trapezoid_shares(horizons, loss$origin))),
    cumulative_dynamic_auc = at_each(auc),
    c_index_ipcw = list(list(events = censoring$of_events^2 * (times <= (loss$tau %||% Inf)))),
    foreign = if (loss$by_time) at_each(function(at) list(outputs = at)) else list(list())
  )
}

# Each of `times`' share of an integral over them, divided by the span from `origin` to the last.
trapezoid_shares <- function(times, origin = NULL) {
  widths <- diff(times)
  (c(widths, 0) + c(0, widths)) / 2 / (max(times) - (origin %||% min(times)))
}

check_follow_up <- function(loss, target, weights) {
  if (!is.null(target$starts)) {
    stop_pfi(
      "outcome",
      "Loss {.val {loss$name}} needs each row to be followed from the start, but {.arg y} has start
       and stop times.",
      i = "{.val c_index} takes those."
    )
  }
  counts <- (weights %||% 1) > 0
  times <- target$truth[[1]][counts]
  last <- max(times)
  outside <- loss$times[loss$times < min(0, times) | loss$times >= last]
  if (length(outside) > 0) {
    stop_pfi(
      "loss",
      "Loss {.val {loss$name}} has {.arg times} outside follow-up: {signif(outside, 7)}.",
      i = "On the rows scored, they must be at least {signif(min(0, times), 7)} and below
           {signif(last, 7)}, so that some row outlives them."
    )
  }
  limit <- switch(loss$kernel, cumulative_dynamic_auc = min(loss$times), c_index_ipcw = loss$tau)
  if (!is.null(limit) && !any(target$events[counts] > 0 & times <= limit)) {
    stop_pfi(
      "loss",
      "Loss {.val {loss$name}} needs an event by time {signif(limit, 7)}, and the rows scored have
       none."
    )
  }
}

# The constant with the least Brier score: the Kaplan-Meier curve at a bound `loss`'s times, among
# `width` outputs. `shares` are the case weights over their sum.
constant_survival <- function(loss, shares, width) {
  alive <- vapply(loss$horizons, function(horizon) sum(shares[loss$truth > horizon]), 1)
  replace(numeric(width), loss$outputs, alive * loss$survivor_weights)
}
