# Lines a prediction up with a Surv outcome.

survival_target <- function(y, prediction, adapter, output, strata) {
  meaning <- survival_meaning(prediction, adapter, output)
  if (meaning == "survival") {
    check_curves(prediction, output$times)
  }
  type <- attr(y, "type")
  has_starts <- type %in% c("counting", "mcounting")
  column <- function(position) as.double(unclass(y)[, position + has_starts])
  new_target(
    if (type %in% c("right", "counting")) "survival" else "censored",
    meaning,
    prediction,
    truth = list(column(1)),
    y = list(y),
    precision = adapter$precision,
    events = column(2),
    starts = if (has_starts) column(0),
    strata = strata,
    labels = colnames(prediction)
  )
}

survival_meaning <- function(prediction, adapter, output) {
  meaning <- output$meaning
  if (adapter$meaning == "response" && meaning != "survival") {
    meaning <- undeclared_survival_meaning(prediction, output$times)
  }
  fits <- if (is.matrix(prediction)) c("survival", "columns") else c("survival", "risk", "time")
  if (!is.numeric(prediction) || !meaning %in% fits) {
    stop_pfi(
      "prediction",
      "A Surv outcome needs one risk or time for each row, and this model is not known to give
       either.",
      i = "Give {.code method = function(estimator, X)} that is higher for an earlier event."
    )
  }
  meaning
}

# `times` are those of a loss that takes either a risk or curves.
undeclared_survival_meaning <- function(prediction, times) {
  if (is.matrix(prediction)) {
    return(if (is.null(times)) "columns" else "survival")
  }
  if (length(times) == 1 && is.numeric(prediction) && all(prediction >= 0 & prediction <= 1)) {
    stop_pfi(
      "prediction",
      "At one time, a number between 0 and 1 could be a risk or a probability of survival.",
      i = "Give {.code method = function(estimator, X, times)} that returns the latter."
    )
  }
  "risk"
}

check_curves <- function(curves, times) {
  if (NCOL(curves) != length(times)) {
    stop_pfi(
      "prediction",
      "Survival probabilities need a column for each of {length(times)} time{?s}, not
       {NCOL(curves)}."
    )
  }
  slack <- 1e-6
  if (min(curves) < -slack || max(curves) > 1 + slack) {
    stop_pfi(
      "prediction",
      "Survival probabilities must lie between 0 and 1, not from {signif(min(curves), 3)} to
       {signif(max(curves), 3)}."
    )
  }
  # Separate models for each time may cross here and there, but not on the whole.
  means <- colMeans(cbind(curves))
  if (means[length(means)] > means[1] + slack) {
    stop_pfi(
      "prediction",
      "Survival probabilities must fall over time, but these rise.",
      i = "If they are the probabilities of an event, give one minus them."
    )
  }
}
