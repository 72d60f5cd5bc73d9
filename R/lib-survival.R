#' @export
pfi_adapter.coxph <- function(estimator, ...) {
  check_no_dots(...)
  # By default the library centres within strata, which would make their risks incomparable.
  adapter_from(
    predict = predicts(type = "risk", reference = "sample"),
    decision_function = predicts(type = "lp", reference = "sample"),
    survival_fields(estimator)
  )
}

#' @export
pfi_adapter.survreg <- function(estimator, ...) {
  check_no_dots(...)
  # The model predicts time, so a low value is a high risk.
  risk <- function(estimator, X) -stats::predict(estimator, X, type = "lp")
  adapter_from(decision_function = risk, survival_fields(estimator))
}

survival_fields <- function(estimator) {
  fields <- formula_fields(
    estimator$terms,
    estimator$xlevels,
    rows = length(estimator$linear.predictors)
  )
  fields$environment <- rlang::env(fields$environment, Surv = survival::Surv)
  fields$read_outcome <- function(outcome) {
    if (!inherits(outcome$y, "Surv")) {
      stop_argument("y", "a Surv object for a survival model", outcome$y)
    }
    outcome
  }
  c(fields, packages = "survival")
}
