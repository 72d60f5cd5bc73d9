#' @export
pfi_adapter.glmnet <- function(estimator, ..., s = NULL) {
  glmnet_adapter(estimator, s %||% if (length(estimator$lambda) == 1) estimator$lambda, ...)
}

#' @export
pfi_adapter.cv.glmnet <- function(estimator, ..., s = "lambda.1se") {
  if (!is_number(s)) {
    check_choice(s, "s", c("lambda.1se", "lambda.min"), also = "or a number")
  }
  glmnet_adapter(estimator$glmnet.fit, s, ...)
}

# `path` is the fit for all penalties, which a cross-validated model holds.
glmnet_adapter <- function(path, penalty, ...) {
  packages <- use_library("glmnet")
  if (!is.null(penalty) && !is.character(penalty) && !(is_number(penalty) && penalty >= 0)) {
    stop_argument("s", "one penalty", penalty)
  }
  predict <- function(type) {
    own <- adapter_predict(s = penalty, type = type, ...)
    function(estimator, X, offset = NULL) {
      check_penalty(path, penalty)
      if (is.null(offset)) own(estimator, X) else own(estimator, X, newoffset = offset)
    }
  }
  response <- predict("response")
  names <- rownames(if (is.list(path$beta)) path$beta[[1]] else path$beta)
  family <- if (inherits(path, "glmnetfit") && inherits(path$family, "family")) path$family
  is_coded <- is.null(path$classnames) && isTRUE(family$family %in% c("binomial", "quasibinomial"))
  classes <- if (is_coded) code_labels(2) else path$classnames
  curves <- if (inherits(path, "coxnet")) coxnet_curves(path, predict("link"), list(...))
  new_pfi_adapter(
    predict = if (is.null(path$classnames)) response,
    predict_proba = if (!is.null(classes)) response,
    decision_function = predict("link"),
    predict_survival = curves$predict,
    probability_hint = curves$hint,
    meaning = if (is_coded) {
      "probability"
    } else if (inherits(path, "coxnet")) {
      "risk"
    } else if (is.null(classes)) {
      "mean"
    },
    classes = classes,
    coded = is_coded,
    inputs = adapter_matrix(names, made_up = paste0("V", seq_along(names))),
    outcome = adapter_outcome(read = glmnet_read(path)),
    offset = if (isTRUE(path$offset)) adapter_offset(),
    trained_on = glmnet_trained_on(path, classes),
    packages = packages,
    native = function(estimator, X, method, times = NULL) {
      slopes <- if (inherits(path, "relaxed")) {
        relaxed_slopes(estimator, penalty, ...)
      } else {
        glmnet_slopes(path, if (is.character(penalty)) estimator[[penalty]] else penalty)
      }
      if (!is.null(times)) {
        scores <- function(X, offset = NULL) {
          curves$scores(estimator, if (is.data.frame(X)) numeric_matrix(X) else X, times, offset)
        }
        slopes <- slopes[, rep(1, length(times)), drop = FALSE]
        return(native_additive(slopes, link = curves$link, scores = scores))
      }
      native_additive(slopes, link = family$link %||% glmnet_link(path))
    }
  )
}

# A path keeps no baseline hazard, so its curves need the `training` rows among its options.
# `linear(estimator, X, offset)` is its linear predictor.
coxnet_curves <- function(path, linear, training) {
  if (is.null(training[["x"]]) || is.null(training[["y"]])) {
    return(list(
      hint = paste(
        "glmnet keeps no baseline hazard. Give its training data, as",
        "`model_options(model, x = , y = )`, with `weights` and `offset` if it had them."
      )
    ))
  }
  if (!is.null(attr(training[["y"]], "strata"))) {
    return(list(hint = "The columns of a stratified glmnet model do not tell a row's stratum."))
  }
  baseline <- NULL
  scores <- function(estimator, X, times, offset = NULL) {
    if (is.null(baseline)) {
      check_coxnet_training(path, training)
      fitted <- linear(estimator, training[["x"]], training[["offset"]])
      baseline <<- cox_baseline(coxnet_outcome(training[["y"]]), fitted, training[["weights"]])
    }
    baseline$scores(linear(estimator, X, offset), times)
  }
  link <- "exp of minus exp"
  list(link = link, scores = scores, predict = curve_function(link, scores))
}

coxnet_outcome <- function(y) {
  if (inherits(y, "Surv")) y else survival::Surv(y[, "time"], y[, "status"])
}

# The `training` rows must give the share of the deviance that the path says it explains.
check_coxnet_training <- function(path, training) {
  explained <- function(...) {
    offset <- training[["offset"]] %||% numeric(path$nobs)
    last <- if (nrow(training[["x"]]) == path$nobs) path$beta[, length(path$lambda)]
    deviance <- function(predictor) {
      y <- coxnet_outcome(training[["y"]])
      glmnet::coxnet.deviance(predictor, y, weights = training[["weights"]], ...)
    }
    1 - deviance(as.vector(training[["x"]] %*% last) + offset) / deviance(offset)
  }
  # Newer versions may break ties by Efron's rule.
  shares <- c(try_quietly(explained()), try_quietly(explained(cox.ties = "efron")))
  if (!isTRUE(any(abs(shares - path$dev.ratio[length(path$lambda)]) < 1e-6))) {
    stop_pfi(
      "model",
      "{.arg x} and {.arg y} in {.fn model_options} are not what this glmnet model was trained on.",
      i = "Give all its training rows, with {.arg weights} and {.arg offset} if it had them."
    )
  }
}

# A path keeps the deviance of its training rows with no column, and at each penalty.
glmnet_trained_on <- function(path, classes) {
  training_check(function(estimator, X, y) {
    if (NROW(y) != path$nobs || inherits(path, c("coxnet", "mrelnet"))) {
      return(NA)
    }
    y <- outcome_numbers(y, classes)
    deviance <- function(means) glmnet_deviance(path, y, means, !is.null(classes))
    null <- if (is.null(classes)) mean(y) else tabulate(y, length(classes))[y] / length(y)
    last <- length(path$lambda)
    if (abs(deviance(null) / path$nulldev - 1) > 1e-9 || path$df[last] == 0) {
      return(NA)
    }
    class(path) <- setdiff(class(path), "relaxed")
    means <- matrix(stats::predict(path, X, s = path$lambda[last], type = "response"), length(y))
    if (!is.null(classes)) {
      shares <- if (ncol(means) == 1) cbind(1 - means, means) else means
      means <- shares[cbind(seq_along(y), y)]
    }
    explained <- 1 - deviance(as.vector(means)) / path$nulldev
    is_rare <- is_continuous(y) || tally_chance(row_keys(means), y) < 1e-5
    if (abs(explained - path$dev.ratio[last]) < 1e-9 && is_rare) TRUE
  })
}

# For classes, `means` are the probabilities of the true ones.
glmnet_deviance <- function(path, y, means, has_classes) {
  if (has_classes) {
    return(-2 * sum(log(means)))
  }
  if (inherits(path, "elnet")) {
    return(sum((y - means)^2))
  }
  family <- if (inherits(path, "fishnet")) stats::poisson() else path$family
  sum(family$dev.resids(y, rep_len(means, length(y)), 1))
}

# Classes may come as a column of counts for each. Of two, the second is the event.
glmnet_read <- function(path) {
  if (!is.null(path$classnames)) {
    read_class_counts(path$classnames)
  } else if (inherits(path, "lognet")) {
    function(y, weights) read_counts(if (NCOL(y) == 2) y[, 2:1] else y, weights)
  }
}

check_penalty <- function(path, penalty) {
  if (is.null(penalty)) {
    stop_pfi(
      "model",
      "This glmnet model is a path of {length(path$lambda)} penalties, and one must be chosen.",
      i = "Use {.code model_options(model, s = )} in place of the model, or {.fn cv.glmnet}."
    )
  }
}

glmnet_link <- function(path) {
  links <- c(lognet = "logistic", multnet = "softmax", fishnet = "exp", coxnet = "exp")
  c(links[names(links) %in% class(path)], "identity")[[1]]
}

# One column of slopes for each score. `coef()` would cost as much as all the scoring.
glmnet_slopes <- function(path, penalty) {
  lambda <- path$lambda
  above <- max(1, sum(lambda >= penalty))
  below <- min(above + 1, length(lambda))
  share <- if (above == below) {
    0
  } else {
    max(0, (lambda[above] - penalty) / (lambda[above] - lambda[below]))
  }
  do.call(
    cbind,
    lapply(if (is.list(path$beta)) path$beta else list(path$beta), function(beta) {
      (1 - share) * column_values(beta, above) + share * column_values(beta, below)
    })
  )
}

# A relaxed fit blends two paths, by a weight that the library pairs with the penalty.
relaxed_slopes <- function(estimator, penalty, ...) {
  coefficients <- stats::predict(estimator, s = penalty, type = "coefficients", ...)
  has_intercept <- !inherits(estimator$glmnet.fit %||% estimator, "coxnet")
  slopes <- function(column) if (has_intercept) as.vector(column)[-1] else as.vector(column)
  do.call(cbind, lapply(if (is.list(coefficients)) coefficients else list(coefficients), slopes))
}
