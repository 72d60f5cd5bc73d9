# yardstick metrics that equal a built-in loss, and so get its speed and its intervals.
yardstick_kernels <- c(
  rmse = "rmse",
  mae = "mae",
  rsq_trad = "r2",
  accuracy = "accuracy",
  mn_log_loss = "log_loss",
  brier_class = "brier",
  roc_auc = "auc"
)

# A yardstick `metric` as a loss.
yardstick_loss <- function(metric) {
  namespace <- asNamespace("yardstick")
  exports <- getNamespaceExports(namespace)
  is_this <- function(name) identical(namespace[[name]], metric, ignore.srcref = TRUE)
  name <- Find(is_this, sub("_vec$", "", grep("_vec$", exports, value = TRUE)))
  if (isTRUE(name %in% names(yardstick_kernels))) {
    return(builtin_loss(yardstick_kernels[[name]], name = name))
  }
  kinds <- c(numeric_metric = "mse", class_metric = "accuracy", prob_metric = "log_loss")
  if (!inherits(metric, names(kinds))) {
    stop_pfi("loss", "yardstick metrics of class {.cls {class(metric)[1]}} are not supported.")
  }
  kind <- loss_kinds[[kinds[[match(TRUE, names(kinds) %in% class(metric))]]]]
  evaluate <- if (is.null(name)) metric_on_vectors(metric) else namespace[[paste0(name, "_vec")]]
  direction <- attr(metric, "direction")
  tweaks <- metric_tweaks(metric)
  event <- if (identical(tweaks$event_level, "second")) 2 else 1
  score <- function(y, prediction, weights) {
    if (kind$task == "classes" && is.matrix(prediction) && ncol(prediction) == 2) {
      prediction <- prediction[, event]
    }
    value <- evaluate(y, prediction, case_weights = weights)
    if (direction == "zero") abs(value) else value
  }
  name <- name %||% tweaks$name %||% "custom"
  foreign_loss(
    name,
    score,
    kind,
    direction == "maximize",
    by_levels = kind$task == "classes",
    may_rank = inherits(metric, "prob_metric")
  )
}

# The `name` and `event_level` that `metric_tweak()` gave a metric, or that are its defaults.
metric_tweaks <- function(metric) {
  home <- environment(metric)
  if (!all(c(".name", ".fn", "fixed") %in% names(home))) {
    default <- formals(metric)$event_level
    return(list(event_level = if (is.character(default)) default))
  }
  level <- rlang::eval_tidy(home$fixed$event_level) %||% metric_tweaks(home$.fn)$event_level
  list(name = home$.name, event_level = level)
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
