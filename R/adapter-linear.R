#' @export
pfi_adapter.lm <- function(estimator, ...) {
  check_no_dots(...)
  adapter_from(
    predict = predicts(), decision_function = predicts(),
    linear_fields(estimator),
    packages = if (inherits(estimator, c("rlm", "negbin"))) "MASS"
  )
}

#' @export
pfi_adapter.glm <- function(estimator, ...) {
  check_no_dots(...)
  outcome <- family_fields(estimator)
  adapter_from(
    linear_fields(estimator),
    response_methods(predicts(type = "response"), predicts(type = "link"), outcome$classes),
    outcome
  )
}

linear_fields <- function(estimator) {
  formula_fields(
    stats::terms(estimator), estimator$xlevels, estimator[["model"]], estimator$call$offset,
    rows = NROW(estimator$residuals)
  )
}

# What a binomial family says about the outcome; nothing for other families.
family_fields <- function(estimator) {
  if (!estimator$family$family %in% c("binomial", "quasibinomial")) {
    return(NULL)
  }
  response <- stats::model.response(estimator[["model"]] %||% stats::model.frame(estimator))
  if (is.matrix(response) && ncol(response) == 2) {
    return(list(read_outcome = read_counts))
  }
  if (!is.factor(response)) {
    return(if (all(response %in% 0:1)) coded_classes(2))
  }
  labels <- levels(response)
  if (length(labels) == 2) {
    return(list(classes = labels))
  }
  # With more levels, the model sets the first against the rest.
  classes <- c(labels[1], paste("not", labels[1]))
  list(classes = classes, read_outcome = function(outcome) {
    outcome$y <- replace(as.character(outcome$y), outcome$y %in% labels[-1], classes[2])
    outcome
  })
}

# Successes and failures become a proportion, weighted by the number of trials.
read_counts <- function(outcome) {
  if (NCOL(outcome$y) != 2) {
    return(outcome)
  }
  trials <- rowSums(outcome$y)
  list(y = outcome$y[, 1] / trials, weights = trials * (outcome$weights %||% 1))
}
