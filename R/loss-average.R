# Scores of one class against the rest: which class is the event, or how the classes are averaged.

# Their kernels, and whether the choice of event changes the score.
has_event <- c(
  roc_auc = FALSE,
  gain_capture = FALSE,
  bal_accuracy = FALSE,
  j_index = FALSE,
  pr_auc = TRUE,
  average_precision = TRUE,
  recall = TRUE,
  specificity = TRUE,
  precision = TRUE,
  npv = TRUE,
  f1 = TRUE,
  f_meas = TRUE,
  detection_prevalence = TRUE
)

# Adds to such a `loss` its `average`, in yardstick's words. For "binary" it also adds the core's
# `event_code`, and the `event_class` to show.
bind_average <- function(loss, target, weights) {
  classes <- target$classes
  if (identical(loss$estimator, "binary") && length(classes) != 2) {
    stop_pfi(
      "loss",
      "Loss {.val {loss$name}} has the estimator {.val binary}, but the classes are
       {.val {classes}}."
    )
  }
  if (!loss$kernel %in% names(has_event)) {
    return(loss)
  }
  average <- loss$estimator %||% default_average(loss$kernel, length(classes), weights)
  if (average == "hand_till") {
    return(replace(loss, "kernel", "auc"))
  }
  if (average != "binary") {
    return(c(loss, average = average))
  }
  event <- c(intersect(loss$positive, classes), event_class(target, loss$event_level))[1]
  c(
    loss,
    average = average,
    event_code = match(event, classes) - 1,
    event_class = if (has_event[[loss$kernel]]) event
  )
}

default_average <- function(kernel, n_classes, weights) {
  if (n_classes == 2) {
    return("binary")
  }
  # yardstick has no weighted form of Hand and Till's AUC, and takes the macro average then.
  if (kernel == "roc_auc" && is.null(weights)) "hand_till" else "macro"
}

# The one of two classes that yardstick's `event_level` names, or without that pfi's own event.
event_class <- function(target, event_level) {
  if (is.null(event_level) && !is.factor(target$y[[1]])) {
    return(target$classes[which.max(as.double(plain_label(target$classes)))])
  }
  target$levels[if (identical(event_level, "first")) 1 else 2]
}
