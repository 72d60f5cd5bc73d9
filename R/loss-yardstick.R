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
  kinds <- c("numeric_metric", "class_metric", "prob_metric")
  if (!inherits(metric, kinds)) {
    stop_pfi("loss", "yardstick metrics of class {.cls {class(metric)[1]}} are not supported.")
  }
  evaluate <- if (is.null(name)) metric_on_vectors(metric) else namespace[[paste0(name, "_vec")]]
  direction <- attr(metric, "direction")
  score <- function(y, prediction, weights) {
    if (!inherits(metric, "numeric_metric")) {
      prediction <- yardstick_estimate(prediction, inherits(metric, "class_metric"))
    }
    value <- evaluate(y, prediction, case_weights = weights)
    if (direction == "zero") abs(value) else value
  }
  kind <- loss_kinds[[c("mse", "accuracy", "log_loss")[match(TRUE, kinds %in% class(metric))]]]
  loss <- foreign_loss(name %||% "custom", score, kind$task, kind$forms, direction == "maximize")
  c(loss, needs_factors = kind$task == "classes")
}

# yardstick takes the first class as the event.
yardstick_estimate <- function(prediction, wants_class) {
  if (is.factor(prediction)) {
    return(prediction)
  }
  if (wants_class) {
    return(top_class(prediction, colnames(prediction)))
  }
  if (ncol(prediction) == 2) prediction[, 1] else prediction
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
