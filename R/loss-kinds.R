# A loss is a list of:
# * `name`, and `kernel`: the core's name for it, or "foreign" for one written in R.
# * `task`: "numbers", "classes", "survival" or "any".
# * `wants`: the meanings of prediction that it asks a model for, best first.
# * `accepts`: all those that it can score.
# * `is_score`: whether higher is better.
# * `per_row`: whether it is a mean over rows, or derived from one.
# * `quantile`, `power`, `delta`, `beta`: the kernel's parameter, if it has one.
# * `times`, `tau`: those of a survival loss. `origin`: where the span of an integral starts.
# * `by_time`: whether one written in R gives a result for each of `times`.
# * `estimator`, `event_level`: for a score of each class against the rest; see `bind_average()`.
# * `positive`: the event, by name. `if_weighted`: the loss that takes its place under weights.

loss_kinds <- local({
  kind <- function(task, wants, also = NULL, is_score = FALSE, per_row = TRUE) {
    list(
      task = task,
      wants = wants,
      accepts = c(wants, also),
      is_score = is_score,
      per_row = per_row
    )
  }
  numbers <- function(...) {
    kind("numbers", c("mean", "quantile", "time", "probability"), "score", ...)
  }
  probabilities <- kind("classes", c("probability", "mean"))
  labels <- function(...) kind("classes", c("class", "probability"), ...)
  ranking <- function(task, wants) kind(task, wants, is_score = TRUE, per_row = FALSE)
  curve <- ranking("classes", c("probability", "score", "mean"))
  list(
    mse = numbers(),
    rmse = numbers(),
    mae = numbers(),
    r2 = numbers(is_score = TRUE),
    pinball = numbers(),
    poisson_deviance = numbers(),
    gamma_deviance = numbers(),
    log_loss = probabilities,
    brier = probabilities,
    error_rate = labels(),
    accuracy = labels(is_score = TRUE),
    balanced_accuracy = labels(is_score = TRUE),
    f1 = labels(is_score = TRUE, per_row = FALSE),
    auc = curve,
    pr_auc = curve,
    average_precision = curve,
    hinge = kind("classes", "score"),
    c_index = ranking("survival", c("risk", "time")),
    c_index_ipcw = ranking("survival", c("risk", "time")),
    survival_brier = kind("survival", "survival"),
    integrated_brier = kind("survival", "survival"),
    cumulative_dynamic_auc = ranking("survival", c("survival", "risk", "time"))
  )
})

# The losses that a name alone describes.
loss_choices <- function() {
  names(Filter(function(kind) !"survival" %in% kind$wants, loss_kinds))
}

builtin_loss <- function(
  kernel,
  quantile = NULL,
  power = NULL,
  times = NULL,
  tau = NULL,
  name = paste(c(kernel, quantile, power), collapse = "_"),
  like = if (kernel == "tweedie") "mse" else kernel
) {
  level <- if (kernel == "pinball") quantile %||% 0.5
  c(
    list(name = name, kernel = kernel, quantile = level, power = power, times = times, tau = tau),
    loss_kinds[[like]]
  )
}

# `score` is `function(y, prediction, weights)`, and `kind` has the fields of one of `loss_kinds`.
# With `by_levels`, it gets factors and probabilities in the level order of the user's `y`.
# If it `may_rank` the predictions, those that are equal but for rounding are made equal first.
foreign_loss <- function(
  name,
  score,
  kind,
  is_score = FALSE,
  takes_weights = TRUE,
  by_levels = FALSE,
  may_rank = TRUE,
  times = NULL,
  by_time = FALSE
) {
  c(
    list(name = name, kernel = "foreign", score = score, is_score = is_score),
    kind[c("task", "wants", "accepts")],
    list(takes_weights = takes_weights, by_levels = by_levels, may_rank = may_rank),
    list(times = times, by_time = by_time)
  )
}
