#' @export
pfi_adapter.coxph <- function(estimator, ...) {
  predict <- function(type) {
    # The library's own centring within strata would need the training data.
    own <- adapter_predict(type = type, reference = "sample", ...)
    function(estimator, X) {
      if (any(estimator$pterms == 2)) {
        stop_pfi("model", "survival predicts without this model's sparse frailty.", i = method_hint)
      }
      own(estimator, X)
    }
  }
  survival_adapter(
    estimator,
    coxph_curves(estimator, predict("lp")),
    predict = predict("risk"),
    decision_function = predict("lp")
  )
}

#' @export
pfi_adapter.survreg <- function(estimator, ...) {
  log_time <- adapter_predict(type = "lp", ...)
  offsets <- term_offsets(estimator$terms)
  survival_adapter(
    estimator,
    survreg_curves(estimator, log_time),
    # The model predicts time, so a low value is a high risk. The library leaves the offset out.
    decision_function = function(estimator, X, offset = 0) -(log_time(estimator, X) + offset),
    offset = if (length(offsets) > 0) {
      adapter_offset(sum_expression(offsets), environment(estimator$terms))
    }
  )
}

survival_adapter <- function(estimator, curves, ...) {
  packages <- c(use_library("survival"), if (inherits(estimator, "rms")) "rms")
  terms <- estimator$terms
  strata <- strata_terms(terms)
  others <- setdiff(term_variables(terms), strata)
  new_pfi_adapter(
    ...,
    predict_survival = curves$predict,
    meaning = "risk",
    inputs = adapter_formula(
      terms,
      estimator$xlevels,
      rows = length(estimator$linear.predictors),
      unscored = setdiff(names_in(strata), names_in(others))
    ),
    outcome = adapter_outcome(
      terms,
      with_surv(terms),
      strata = if (length(strata) > 0) as.call(c(quote(strata), strata))
    ),
    trained_on = training_check(survival_trained_on),
    packages = packages,
    native = function(estimator, X, method, times = NULL) {
      if (is.null(times)) {
        sign <- if (inherits(estimator, "coxph")) 1 else -1
        return(survival_native(estimator, X, sign, "exp"))
      }
      if (is.null(curves$slope)) {
        native_decline("no native engine for the curves of this distribution, or of several scales")
      }
      survival_native(
        estimator,
        X,
        rep(curves$slope, length(times)),
        curves$link,
        scores = function(X, offset = NULL) {
          if (is.null(offset)) {
            curves$scores(estimator, X, times)
          } else {
            curves$scores(estimator, X, times, offset)
          }
        },
        elsewhere = strata
      )
    }
  )
}

# Each score is the linear predictor times one of `slopes`, and `...` goes to `design_native()`.
# Strata have no coefficients of their own, and a Cox model has no intercept.
survival_native <- function(estimator, X, slopes, link, ...) {
  terms <- estimator$terms
  is_cox <- inherits(estimator, "coxph")
  attr(terms, "intercept") <- if (is_cox) 1L else attr(terms, "intercept")
  frame <- variable_frame(terms, X, estimator$xlevels)
  factors <- attr(attr(frame, "terms"), "factors")
  strata <- attr(attr(frame, "terms"), "specials")$strata
  dropped <- if (length(strata) > 0) which(colSums(factors[-strata, , drop = FALSE]) == 0)
  for (variable in strata[vapply(
    strata,
    function(at) all(which(factors[at, ] > 0) %in% dropped),
    TRUE
  )]) {
    # A matched design has thousands of strata, whose columns would only be dropped.
    frame[[variable]] <- numeric(nrow(frame))
  }
  design_native(
    frame,
    estimator$contrasts[names(estimator$contrasts) %in% names(Filter(is_categorical, frame))],
    outer(estimator$coefficients, slopes),
    link,
    ...,
    dropped = c(if (is_cox) 0, dropped)
  )
}

survival_trained_on <- function(estimator, X, y) {
  predict <- function() {
    if (inherits(estimator, "coxph")) {
      stats::predict(estimator, X, type = "lp", reference = "sample")
    } else {
      stats::predict(estimator, X, type = "lp")
    }
  }
  holds_fitted(one_column(estimator[["y"]]), one_column(y), estimator$linear.predictors, predict())
}
