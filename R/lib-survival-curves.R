# The survival curves of Cox and accelerated failure time models.
#
# A model's curves are a list with the function to `predict` them. That is a `link`, named as in
# `native_additive()`, of `scores(estimator, X, times)`. If there is a `slope`, each score is the
# linear predictor times that, plus something for the time and the stratum.

curve_function <- function(link, scores) {
  inverse <- switch(
    link,
    "exp of minus exp" = function(scores) exp(-exp(scores)),
    probit = stats::pnorm,
    logistic = stats::plogis
  )
  function(...) inverse(scores(...))
}

# The value of `code`, computed when it is first asked for.
once <- function(code) {
  function() code
}

# The baseline of a Cox model whose training rows have the outcome `y` and the linear `predictor`:
# its `loglik`, and `scores(predictor, times, strata)`, the log cumulative hazard of other rows.
cox_baseline <- function(y, predictor, weights = NULL, strata = NULL, ties = "efron") {
  # Centred, so that no risk overflows.
  centre <- mean(predictor)
  rows <- quick_frame(y = y, predictor = as.vector(predictor) - centre, stratum = strata)
  rows$weights <- weights
  formula <- if (is.null(strata)) y ~ predictor else y ~ predictor + strata(stratum)
  environment(formula) <- with_surv(formula)
  fit <- survival::coxph(
    formula,
    rows,
    weights = weights,
    ties = ties,
    init = 1,
    iter.max = 0,
    robust = FALSE,
    model = TRUE
  )
  curves <- survival::survfit(fit, data.frame(predictor = 0), se.fit = FALSE)
  sizes <- curves$strata %||% length(curves$time)
  steps <- split(seq_along(curves$time), rep(seq_along(sizes), sizes))
  labels <- if (!is.null(strata)) levels(droplevels(strata))
  scores <- function(predictor, times, strata = NULL) {
    hazards <- lapply(steps, function(own) {
      c(0, curves$cumhaz[own])[findInterval(times, curves$time[own]) + 1]
    })
    # Before the first event, the score stays finite and the curve is still exactly 1.
    shifts <- pmax(log(do.call(rbind, unname(hazards))), -1000) - centre
    stratum <- if (is.null(labels)) {
      rep(1L, length(predictor))
    } else {
      match(levels(strata), labels)[strata]
    }
    as.vector(predictor) + shifts[stratum, , drop = FALSE]
  }
  list(loglik = fit$loglik[1], scores = scores)
}

# `linear(estimator, X)` is the model's linear predictor.
coxph_curves <- function(model, linear) {
  baseline <- once(coxph_baseline(model))
  scores <- function(estimator, X, times) {
    # The library centres an offset in some calls only, so it is added here.
    offset <- eval(sum_expression(term_offsets(model$terms)), X, environment(model$terms))
    attr(estimator$terms, "offset") <- NULL
    baseline()$scores(linear(estimator, X) + (offset %||% 0), times, row_strata(model, X))
  }
  link <- "exp of minus exp"
  list(link = link, slope = 1, scores = scores, predict = curve_function(link, scores))
}

# A fit keeps its strata only on request. Otherwise they are read from its data, as `survfit()`
# does, and those must still give the fit's likelihood.
coxph_baseline <- function(model) {
  positions <- attr(model$terms, "specials")$strata
  y <- model[["y"]]
  strata <- model[["strata"]]
  is_complete <- !is.null(y) && (is.null(positions) || !is.null(strata))
  build <- function(y, strata) {
    cox_baseline(y, model$linear.predictors, model$weights, plain_strata(strata), model$method)
  }
  if (is_complete) {
    return(build(y, strata))
  }
  baseline <- try_quietly({
    frame <- stats::model.frame(model)
    build(y %||% stats::model.response(frame), combine_strata(frame[positions]))
  })
  if (!isTRUE(all.equal(baseline$loglik, model$loglik[length(model$loglik)], tolerance = 1e-7))) {
    stop_pfi(
      "model",
      "The curves of this Cox model need its training data, which are gone or have changed.",
      i = "Fit it with {.code model = TRUE}."
    )
  }
  baseline
}

# Each row's stratum under a model's `strata()` terms; NULL if it has none.
row_strata <- function(model, X) {
  environment <- with_surv(model$terms)
  plain_strata(combine_strata(lapply(strata_terms(model$terms), eval, X, environment)))
}

strata_terms <- function(terms) {
  term_variables(terms)[attr(terms, "specials")$strata]
}

combine_strata <- function(variables) {
  if (length(variables) > 0) survival::strata(as.list(unname(variables)), shortlabel = TRUE)
}

# The library pads labels to the longest among the rows at hand.
plain_strata <- function(strata) {
  if (!is.null(strata)) {
    levels(strata) <- gsub(" +(,|$)", "\\1", levels(strata))
  }
  strata
}

# `linear(estimator, X)` is the model's linear predictor without its offset.
survreg_curves <- function(model, linear) {
  named <- function(distribution) {
    if (is.character(distribution)) {
      survival::survreg.distributions[[distribution]]
    } else {
      distribution
    }
  }
  distribution <- named(model$dist)
  errors <- named(distribution[["dist"]] %||% distribution)
  standardised <- function(estimator, X, times, offset = 0) {
    # A time that the transformation takes to minus infinity is survived for certain.
    times <- if (is.null(distribution$trans)) times else distribution$trans(pmax(times, 0))
    scales <- model$scale
    if (length(scales) > 1) {
      strata <- row_strata(model, X)
      scales <- scales[match(levels(strata), as.character(plain_strata(factor(names(scales)))))[
        strata
      ]]
    }
    outer(-unname(linear(estimator, X) + offset), pmax(times, -1e100), "+") / unname(scales)
  }
  links <- c("Extreme value" = "exp of minus exp", Gaussian = "probit", Logistic = "logistic")
  if (!errors$name %in% names(links)) {
    predict <- function(...) {
      values <- standardised(...)
      array(errors$density(as.vector(values), model$parms)[, 2], dim(values))
    }
    return(list(predict = predict))
  }
  link <- links[[errors$name]]
  sign <- if (link == "exp of minus exp") 1 else -1
  scores <- function(estimator, X, times, offset = 0) {
    sign * standardised(estimator, X, times, offset)
  }
  list(
    link = link,
    slope = if (length(model$scale) == 1) -sign / model$scale,
    scores = scores,
    predict = curve_function(link, scores)
  )
}
