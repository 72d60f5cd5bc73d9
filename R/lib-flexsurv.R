#' @export
pfi_adapter.flexsurvreg <- function(estimator, ...) {
  check_no_dots(...)
  terms <- estimator$covdata$terms %||% stats::terms(estimator$concat.formula)
  outcomes <- estimator$data$Y
  # Features may act on any parameter, so curves can cross, and a risk has to be for some time.
  typical <- stats::median(outcomes[outcomes[, "time1"] > 0, "time1"])
  is_relative <- !is.null(estimator$call$bhazard)
  new_pfi_adapter(
    predict = function(estimator, X) flexsurv_hazards(estimator, X, typical),
    predict_survival = if (!is_relative) {
      function(estimator, X, times) exp(-flexsurv_hazards(estimator, X, times))
    },
    meaning = "risk",
    probability_hint = if (is_relative) "With `bhazard`, the model gives only relative survival.",
    inputs = adapter_formula(terms, estimator$covdata$xlev, rows = nrow(outcomes)),
    outcome = adapter_outcome(terms, with_surv(terms)),
    trained_on = training_check(flexsurv_trained_on),
    packages = c(use_library("flexsurv"), "survival")
  )
}

# The cumulative hazard of each row at each of `times`. The library's own `predict()` makes a table
# for each row.
flexsurv_hazards <- function(estimator, X, times) {
  parameters <- flexsurv_parameters(estimator, flexsurv_frame(estimator, X))
  at <- function(time) {
    arguments <- c(list(rep(max(time, 0), nrow(X))), parameters, estimator$aux)
    as.double(do.call(estimator$dfns$H, arguments))
  }
  matrix(vapply(times, at, numeric(nrow(X))), nrow(X))
}

flexsurv_frame <- function(estimator, X) {
  known <- estimator$covdata
  if (is.null(known$terms)) X else variable_frame(known$terms, X, known$xlev)
}

# Each parameter of the distribution, for the rows of a model `frame`.
flexsurv_parameters <- function(estimator, frame) {
  estimates <- estimator$res.t[, "est"]
  slopes <- estimates[estimator$covpars]
  parameter <- function(name, intercept, inverse_link) {
    own <- estimator$mx[[name]]
    if (length(own) == 0) {
      return(rep(inverse_link(intercept), nrow(frame)))
    }
    terms <- stats::delete.response(stats::terms(estimator$all.formulae[[name]]))
    design <- stats::model.matrix(terms, frame, attr(estimator$data$mml[[name]], "contrasts"))
    inverse_link(intercept + as.vector(design[, -1, drop = FALSE] %*% slopes[own]))
  }
  distribution <- estimator$dlist
  Map(
    parameter,
    distribution$pars,
    unname(estimates[estimator$basepars]),
    distribution$inv.transforms
  )
}

flexsurv_trained_on <- function(estimator, X, y) {
  location <- function(frame) flexsurv_parameters(estimator, frame)[[estimator$dlist$location]]
  kept <- estimator$data$m
  holds_fitted(
    one_column(kept[[1]]),
    one_column(y),
    location(kept),
    location(flexsurv_frame(estimator, X))
  )
}
