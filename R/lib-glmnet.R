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
  new_pfi_adapter(
    predict = if (is.null(path$classnames)) response,
    predict_proba = if (!is.null(classes)) response,
    decision_function = predict("link"),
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
    packages = packages,
    native = function(estimator, X, method) {
      slopes <- if (inherits(path, "relaxed")) {
        relaxed_slopes(estimator, penalty, ...)
      } else {
        glmnet_slopes(path, if (is.character(penalty)) estimator[[penalty]] else penalty)
      }
      native_additive(slopes, link = family$link %||% glmnet_link(path))
    }
  )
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
