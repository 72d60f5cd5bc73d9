# rms's `predict()` gives the linear predictor, without the offset.

#' @export
pfi_adapter.ols <- function(estimator, ...) {
  link <- rms_link(...)
  rms_adapter(
    estimator,
    predict = link,
    decision_function = link,
    meaning = "mean",
    outcome = estimator$terms,
    trained_on = fitted_trained_on(rms_fitted, NULL),
    native = rms_native("identity")
  )
}

#' @export
pfi_adapter.Glm <- function(estimator, ...) {
  link <- rms_link(...)
  response <- function(estimator, ...) estimator$family$linkinv(link(estimator, ...))
  binary <- binomial_outcome(estimator)
  rms_adapter(
    estimator,
    predict = response,
    predict_proba = if (!is.null(binary$classes)) response,
    decision_function = link,
    meaning = if (is.null(binary$classes)) "mean" else "probability",
    classes = binary$classes,
    coded = isTRUE(binary$coded),
    outcome = adapter_outcome(estimator$terms, read = binary$read),
    trained_on = training_check(function(estimator, X, y) {
      y <- outcome_numbers(y, binary$classes, first = 0)
      holds_fitted(
        linear_outcome(estimator),
        y,
        estimator$linear.predictors,
        rms_fitted(estimator, X)
      )
    }),
    native = rms_native(estimator$family$link)
  )
}

#' @export
pfi_adapter.lrm <- function(estimator, ...) {
  link <- rms_link(...)
  classes <- names(estimator$freq)
  intercepts <- unname(estimator$coefficients[seq_len(estimator$non.slopes)])
  is_binary <- length(classes) == 2
  # The linear predictor holds one of the intercepts.
  cuts <- intercepts - intercepts[estimator$interceptRef %||% 1]
  shares <- function(...) {
    if (is_binary) {
      stats::plogis(link(...))
    } else {
      cumulative_shares(link(...), cuts, "logistic", TRUE)
    }
  }
  rms_adapter(
    estimator,
    predict_proba = shares,
    decision_function = if (is_binary) link,
    classes = classes,
    outcome = estimator$terms,
    trained_on = rms_trained_on(function(y) all(table(factor(y, classes)) == estimator$freq)),
    native = if (is_binary) {
      rms_native("logistic")
    } else {
      rms_native(
        "identity",
        scores = function(X) link(estimator, X),
        head = native_cumulative(cuts, upper = TRUE)
      )
    }
  )
}

#' @export
pfi_adapter.cph <- function(estimator, ...) {
  link <- rms_link(...)
  terms <- estimator$terms
  strata <- term_variables(terms)[attr(terms, "specials")$strat]
  # Only the columns inside `strat()` are needed, which may not be on the search path.
  strata <- lapply(strata, `[[`, 2)
  in_terms <- names_in(term_variables(terms)[-c(1, attr(terms, "specials")$strat)])
  kept <- c("surv", "x", "y") %in% names(estimator)
  has_curves <- (kept[1] || all(kept[-1])) && length(term_offsets(terms)) == 0
  rms_adapter(
    estimator,
    predict = function(...) exp(link(...)),
    decision_function = link,
    predict_survival = if (has_curves) curve_function("exp of minus exp", cph_hazards),
    probability_hint = "Fit the model with `surv = TRUE`, and without an offset.",
    meaning = "risk",
    outcome = adapter_outcome(
      terms,
      with_surv(terms),
      strata = if (length(strata) > 0) as.call(c(quote(strata), strata))
    ),
    trained_on = rms_trained_on(function(y) sum(y[, "status"]) == estimator$stats[["Events"]]),
    native = function(estimator, X, method, times = NULL) {
      if (is.null(times)) {
        return(rms_native("exp")(estimator, X))
      }
      scores <- function(X) cph_hazards(estimator, X, times)
      curves <- rms_native(
        "exp of minus exp",
        scores = scores,
        copies = length(times),
        shifts = strata
      )
      curves(estimator, X)
    },
    unscored = setdiff(names_in(strata), in_terms)
  )
}

# The log cumulative hazards. The library would build every row's whole curve, but one for each
# stratum is enough, as the others are powers of it.
cph_hazards <- function(estimator, X, times) {
  scores <- stats::predict(estimator, X, type = "lp")
  strata <- attr(scores, "strata") %||% rep(1, nrow(X))
  known <- which(!is.na(scores))
  # Without a stored curve, the library fails unless it also finds errors.
  needs_errors <- is.null(estimator[["surv"]])
  hazards <- matrix(NA_real_, nrow(X), length(times))
  for (rows in split(known, strata[known], drop = TRUE)) {
    typical <- rows[which.min(abs(scores[rows]))]
    own <- rms::survest(estimator, take_rows(X, typical), times = times, se.fit = needs_errors)$surv
    # These bounds keep the score finite where the curve is exactly 1 or 0.
    shifts <- pmin(pmax(log(-log(as.vector(own))), -1000), 1000)
    hazards[rows, ] <- outer(scores[rows] - scores[[typical]], shifts, "+")
  }
  hazards
}

rms_adapter <- function(estimator, ..., unscored = NULL) {
  terms <- estimator$terms
  design <- estimator$Design
  variables <- term_variables(stats::delete.response(terms))
  bare <- Filter(is.name, lapply(variables, rms_argument))
  own <- which(design$name %in% names_in(bare) & design$assume != "scored")
  prototypes <- lapply(stats::setNames(own, design$name[own]), function(at) {
    has_levels <- design$assume[at] %in% c("category", "strata")
    if (has_levels) factor_prototype(design$parms[[design$name[at]]]) else numeric()
  })
  new_pfi_adapter(
    ...,
    inputs = adapter_formula(
      terms,
      rows = length(estimator$linear.predictors),
      prototypes = prototypes,
      unscored = unscored
    ),
    parameters = if (!inherits(estimator, "cph") && !any(estimator$penalty.matrix != 0)) {
      length(estimator$coefficients)
    },
    # `scored()` codes a column by the values that it has in the batch.
    independent = length(bare) == length(variables) && !"scored" %in% design$assume,
    packages = "rms"
  )
}

# What a `variable` transforms with the parameters that rms stored; otherwise itself.
rms_argument <- function(variable) {
  is_stored <- rlang::is_call(variable, c("rcs", "lsp", "pol", "catg", "strat", "asis"))
  if (is_stored) variable[[2]] else variable
}

rms_link <- function(...) {
  own <- adapter_predict(type = "lp", ...)
  function(estimator, X) {
    offsets <- term_offsets(estimator$terms)
    if (length(offsets) == 0) {
      return(as.vector(own(estimator, X)))
    }
    # Earlier versions put one offset in for all rows.
    use_library("rms")
    amounts <- lapply(offsets, function(offset) eval(offset[[2]], X, environment(estimator$terms)))
    as.vector(own(estimator, X)) + Reduce(`+`, amounts)
  }
}

rms_fitted <- function(estimator, X) rms_link()(estimator, X)

# For a fit that keeps its linear predictors, and of its outcome only what `agrees(y)` checks.
rms_trained_on <- function(agrees) {
  training_check(function(estimator, X, y) {
    fitted <- as.vector(estimator$linear.predictors)
    if (nrow(X) == length(fitted) && agrees(y)) {
      holds_rows(
        list(columns = list(fitted = fitted)),
        quick_frame(fitted = rms_fitted(estimator, X))
      )
    }
  })
}

# An adapter's `native`, with so many `copies` of the linear predictor as its scores. The variables
# in `shifts` move them in other ways. `...` goes to `native_additive()`.
rms_native <- function(link, ..., copies = 1, shifts = NULL) {
  function(estimator, X, method) {
    frame <- stats::predict(estimator, X, type = "model.frame")
    terms <- attr(frame, "terms")
    factors <- attr(terms, "factors")
    strata <- attr(terms, "specials")$strat
    is_plain_factor <- function(values) is.factor(values) && is.null(attr(values, "contrasts"))
    slopes <- utils::tail(estimator$coefficients, length(estimator$Design$colnames))
    collector <- term_collector()
    collect_design(
      collector,
      frame,
      lapply(Filter(is_plain_factor, frame_columns(frame)), function(values) "contr.treatment"),
      outer(slopes, rep(1, copies)),
      dropped = c(0, which(attr(terms, "term.labels") %in% rownames(factors)[strata]))
    )
    collector$finish(link, ..., elsewhere = c(term_offsets(estimator$terms), shifts))
  }
}
