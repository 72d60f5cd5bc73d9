# Reads a yardstick metric.

# The metrics that the core computes, which so get its speed and its intervals. Each has a `kernel`,
# the built-in loss that it is `like`, and the `arguments` that a tweak may set, at their defaults.
yardstick_kernels <- local({
  metric <- function(kernel, like = kernel, ...) {
    list(kernel = kernel, like = like, arguments = list(...))
  }
  by_class <- function(kernel, like, ...) {
    metric(kernel, like, estimator = NULL, event_level = "first", ...)
  }
  rate <- function(kernel, ...) by_class(kernel, "f1", ...)
  list(
    rmse = metric("rmse"),
    mae = metric("mae"),
    mape = metric("mape", "mae"),
    huber_loss = metric("huber", "mae", delta = 1),
    rsq = c(metric("rsq", "r2"), per_row = FALSE),
    rsq_trad = metric("r2"),
    mn_log_loss = metric("log_loss", event_level = "first"),
    brier_class = metric("brier", event_level = "first"),
    roc_auc = by_class("roc_auc", "auc"),
    roc_aunu = c(metric("roc_auc", "auc"), estimator = "macro"),
    roc_aunp = c(metric("roc_auc", "auc"), estimator = "macro_weighted"),
    gain_capture = by_class("gain_capture", "auc"),
    pr_auc = by_class("pr_auc", "auc"),
    average_precision = by_class("average_precision", "auc"),
    accuracy = metric("accuracy", event_level = "first"),
    kap = metric("kap", "f1", event_level = "first"),
    mcc = metric("mcc", "f1", event_level = "first"),
    sens = rate("recall"),
    sensitivity = rate("recall"),
    recall = rate("recall"),
    spec = rate("specificity"),
    specificity = rate("specificity"),
    precision = rate("precision"),
    ppv = rate("precision"),
    npv = rate("npv"),
    f_meas = rate("f_meas", beta = 1),
    bal_accuracy = rate("bal_accuracy"),
    j_index = rate("j_index"),
    detection_prevalence = rate("detection_prevalence"),
    brier_survival = metric("survival_brier"),
    brier_survival_integrated = c(metric("integrated_brier"), origin = 0),
    roc_auc_survival = metric("cumulative_dynamic_auc"),
    concordance_survival = metric("c_index")
  )
})

# The built-in loss that each class of survival metric is like.
survival_metric_kinds <- c(
  dynamic_survival_metric = "survival_brier",
  integrated_survival_metric = "integrated_brier",
  static_survival_metric = "c_index"
)

# A yardstick `metric` as a loss, with the `times` that `at_times()` gave it.
yardstick_loss <- function(metric, times = NULL) {
  origin <- metric_origin(metric)
  if (inherits(metric, "static_survival_metric")) {
    times <- NULL
  } else if (inherits(metric, names(survival_metric_kinds)) && is.null(times)) {
    stop_pfi(
      "loss",
      "The metric {.val {origin$label %||% origin$name %||% 'custom'}} needs times.",
      i = "Give {.code loss = at_times(metric, times)}."
    )
  }
  known <- if (!is.null(origin$name)) yardstick_kernels[[origin$name]]
  if (is.null(known) || !understands_tweaks(known, origin$tweaks)) {
    is_survival <- inherits(metric, names(survival_metric_kinds))
    return(
      if (is_survival) survival_metric_in_r(metric, origin, times) else metric_in_r(metric, origin)
    )
  }
  loss <- builtin_loss(
    known$kernel,
    times = times,
    name = origin$label %||% origin$name,
    like = known$like
  )
  fixed <- known[setdiff(names(known), c("kernel", "like", "arguments"))]
  Reduce(utils::modifyList, list(fixed, known$arguments, origin$tweaks), loss)
}

# The `metric` under any calls of `metric_tweak()`, and its `name` if it is yardstick's own.
# `tweaks` are the arguments that those calls set, and `label` is the name that the last gave.
metric_origin <- function(metric) {
  home <- environment(metric)
  if (all(c(".name", ".fn", "fixed") %in% names(home))) {
    origin <- metric_origin(home$.fn)
    origin$tweaks <- c(Filter(Negate(is.null), lapply(home$fixed, rlang::eval_tidy)), origin$tweaks)
    origin$label <- home$.name
    return(origin)
  }
  namespace <- asNamespace("yardstick")
  names <- sub("_vec$", "", grep("_vec$", getNamespaceExports(namespace), value = TRUE))
  is_this <- function(name) identical(namespace[[name]], metric, ignore.srcref = TRUE)
  list(metric = metric, name = Find(is_this, names), tweaks = list())
}

# Whether the core computes one of `yardstick_kernels` with these `tweaks`. If not, yardstick gets
# them, and refuses those that are wrong.
understands_tweaks <- function(known, tweaks) {
  estimators <- c(
    "binary",
    "macro",
    "macro_weighted",
    if (known$like == "f1") "micro",
    if (known$kernel == "roc_auc") "hand_till"
  )
  is_valid <- function(name, value) {
    switch(
      name,
      estimator = rlang::is_string(value, estimators),
      event_level = rlang::is_string(value, c("first", "second")),
      is_number(value) && is.finite(value) && value > 0
    )
  }
  all(names(tweaks) %in% names(known$arguments)) &&
    !anyDuplicated(names(tweaks)) &&
    all(unlist(Map(is_valid, names(tweaks), tweaks)))
}

# A loss that calls the `metric`, which has this `origin`.
metric_in_r <- function(metric, origin) {
  kinds <- c(numeric_metric = "mse", class_metric = "accuracy", prob_metric = "log_loss")
  if (!inherits(metric, names(kinds))) {
    stop_pfi("loss", "yardstick metrics of class {.cls {class(metric)[1]}} are not supported.")
  }
  kind <- loss_kinds[[kinds[[match(TRUE, names(kinds) %in% class(metric))]]]]
  evaluate <- if (is.null(origin$name) || !is.null(origin$label)) {
    metric_on_vectors(metric)
  } else {
    getExportedValue("yardstick", paste0(origin$name, "_vec"))
  }
  direction <- attr(metric, "direction")
  level <- origin$tweaks[["event_level"]] %||% formals(origin$metric)$event_level
  event <- if (identical(level, "second")) 2 else 1
  score <- function(y, prediction, weights) {
    if (kind$task == "classes" && is.matrix(prediction) && ncol(prediction) == 2) {
      prediction <- prediction[, event]
    }
    value <- evaluate(y, prediction, case_weights = weights)
    if (direction == "zero") abs(value) else value
  }
  foreign_loss(
    origin$label %||% origin$name %||% "custom",
    score,
    kind,
    direction == "maximize",
    by_levels = kind$task == "classes",
    may_rank = inherits(metric, "prob_metric")
  )
}

# The same for a survival metric. A static one reads predicted times, so a risk will not do.
survival_metric_in_r <- function(metric, origin, times) {
  is_static <- is.null(times)
  direction <- attr(metric, "direction")
  all_times <- sort(times)
  score <- function(y, prediction, weights, times = all_times) {
    data <- quick_frame(
      truth = y,
      estimate = if (is_static) prediction else curve_tables(y, prediction, weights, times),
      weights = weights
    )
    columns <- c(
      if (is_static) list(estimate = quote(estimate)) else list(quote(estimate)),
      if (!is.null(weights)) list(case_weights = quote(weights))
    )
    value <- rlang::inject(metric(data, truth = !!quote(truth), !!!columns))$.estimate
    if (direction == "zero") abs(value) else value
  }
  wants <- if (is_static) "time" else "survival"
  foreign_loss(
    origin$label %||% origin$name %||% "custom",
    score,
    list(task = "survival", wants = wants, accepts = wants),
    direction == "maximize",
    times = times,
    by_time = inherits(metric, "dynamic_survival_metric")
  )
}

# yardstick's form of survival `curves`: a table for each row, with its censoring weights.
curve_tables <- function(y, curves, weights, times) {
  y <- unclass(y)
  censoring <- censoring_weights(y[, 1], y[, 2], weights, times)
  each <- function(values) rep(values, each = length(times))
  at <- rep(times, nrow(y))
  of_events <- replace(censoring$of_events, y[, 2] == 0, NA)
  long <- quick_frame(
    .eval_time = at,
    .pred_survival = as.vector(t(curves)),
    .weight_censored = ifelse(each(y[, 1]) > at, censoring$of_survivors, each(of_events))
  )
  vctrs::vec_chop(long, split(seq_along(at), each(seq_len(nrow(y)))))
}

# For a tweaked or home-made metric, which only has the data frame interface.
metric_on_vectors <- function(metric) {
  function(truth, estimate, case_weights) {
    data <- data.frame(truth = truth, estimate = estimate)
    columns <- rlang::syms(names(data)[-1])
    data$weights <- case_weights
    if (!inherits(metric, "prob_metric")) {
      names(columns) <- "estimate"
    }
    if (!is.null(case_weights)) {
      columns$case_weights <- quote(weights)
    }
    eval(rlang::call2("metric", quote(data), truth = quote(truth), !!!columns))$.estimate
  }
}
