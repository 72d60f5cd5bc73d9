# Some fits keep no trace of an offset, a transformation or a class order. What shows then is a
# model that is much too bad. It is judged by what its predictions mean, and not by the user's loss,
# on which a good model can lose to a constant.

# In standard errors: chance alone gets this far once in 30,000 times.
clearly <- 4

is_clearly_positive <- function(values) {
  stats::pt(z_score(values), length(values) - 1) > stats::pnorm(clearly)
}

# What is wrong with the `baseline` of a `target`: "constant", "chance" or NULL.
# `calibrated` says that a loss takes probabilities at face value.
baseline_fault <- function(target, baseline, calibrated, weights = NULL) {
  rows <- spread(NROW(baseline), 1e4)
  baseline <- vctrs::vec_slice(baseline, rows)
  truth <- lapply(target$truth, `[`, rows)
  switch(
    target$task,
    survival = if (target$meaning != "columns") {
      survival_fault(target, truth[[1]], rowMeans(cbind(baseline)), rows)
    },
    classes = class_fault(target, truth[[1]], baseline, calibrated),
    numbers = if (target$meaning != "score") {
      columns <- columns_at(cbind(baseline), seq_len(NCOL(baseline)))
      unlist(Map(number_fault, truth, columns, target$quantiles %||% NA, list(weights[rows])))[1]
    }
  )
}

number_fault <- function(y, predicted, quantile, weights = NULL) {
  residuals <- y - predicted
  squares <- residuals^2 - (y - mean(y))^2
  if (all(y == y[1]) || (is.na(quantile) && mean(squares * (weights %||% 1)) <= 0)) {
    return(NULL)
  }
  centred <- function(values) rank(values) - (length(values) + 1) / 2
  agreement <- centred(y) * centred(predicted)
  if (is_clearly_positive(-agreement)) {
    return("chance")
  }
  error <- function(residual) {
    if (is.na(quantile)) abs(residual) else residual * (quantile - (residual < 0))
  }
  own <- error(residuals)
  constant <- error(y - if (is.na(quantile)) mean(y) else stats::quantile(y, quantile))
  is_far <- mean(own) > 1.5 * mean(constant) && is_clearly_positive(own - constant)
  # A skewed outcome hides the distance. But a model that ranks well, and yet is so biased that it
  # loses to a constant, is on another scale.
  is_rescaled <- is.na(quantile) &&
    is_clearly_positive(agreement) &&
    any(vapply(list(residuals, -residuals, squares), is_clearly_positive, logical(1)))
  if (is_far || is_rescaled) "constant"
}

class_fault <- function(target, truth, predicted, calibrated) {
  classes <- target$classes
  shares <- if (is.matrix(predicted)) predicted else cbind(1 - predicted, predicted)
  if (target$meaning == "class") {
    shares <- outer(predicted, seq_along(classes) - 1, "==")
  }
  is_own <- outer(truth, seq_along(classes) - 1, "==")
  centred <- function(values) values - rep(colMeans(values), each = nrow(values))
  if (is_clearly_positive(-rowSums(centred(is_own) * centred(shares)))) {
    return("chance")
  }
  own <- rowSums((is_own - shares)^2)
  constant <- rowSums(centred(is_own)^2)
  is_far <- calibrated && mean(constant) > 0 && mean(own) > 2.25 * mean(constant)
  if (is_far && is_clearly_positive(own - constant)) "constant"
}

survival_fault <- function(target, times, predicted, rows) {
  events <- target$events[rows]
  loss <- c(
    builtin_loss("c_index"),
    list(
      meaning = target$meaning,
      truth = times,
      events = events,
      starts = target$starts[rows],
      strata = target$strata[rows],
      outputs = 1L
    )
  )
  # By chance, the index has a variance near 1 / (9 events).
  if (isTRUE(loss_value(loss, predicted, NULL) < 0.5 - clearly / 3 / sqrt(sum(events)))) "chance"
}

warn_baseline <- function(fault, task) {
  causes <- switch(
    task,
    numbers = c(
      "The model was trained on a transformed outcome: give {.arg y} on that scale.",
      "It was trained with an offset or an exposure: give {.arg offset}.",
      "It predicts on the link scale: give a {.arg method} that predicts the response."
    ),
    classes = c(
      "The classes are in another order than in training: give {.arg y} as it was then.",
      "It was trained with an offset, or on rebalanced classes."
    ),
    survival = c(
      "It predicts time, not risk: give a {.arg method} that reverses the sign.",
      "Its curves are the probability of an event, not of survival."
    )
  )
  causes <- c(
    causes,
    "The columns or rows of {.arg X} are not in the order that the model or {.arg y} has."
  )
  warn_pfi(
    "baseline",
    if (fault == "chance") {
      "The model ranks these rows clearly worse than chance, so the importances may mislead."
    } else {
      "The model is far worse than a constant on these rows, so the importances may mislead."
    },
    i = "Unless it is simply that bad, the likely causes are:",
    rlang::set_names(causes, "*")
  )
}
