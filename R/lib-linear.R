#' @export
pfi_adapter.lm <- function(estimator, ...) {
  predict <- linear_predict(...)
  linear_adapter(
    estimator,
    predict,
    decision_function = predict,
    meaning = "mean",
    has_options = ...length() > 0
  )
}

#' @export
pfi_adapter.glm <- function(estimator, ...) {
  if (!inherits(estimator$family, "family")) {
    stop_pfi(
      "model",
      "This {.cls {class(estimator)[1]}} is a {.cls glm} without a family.",
      i = method_hint
    )
  }
  response <- linear_predict(type = "response", ...)
  binary <- binomial_outcome(estimator)
  linear_adapter(
    estimator,
    response,
    predict_proba = if (!is.null(binary$classes)) response,
    decision_function = linear_predict(type = "link", ...),
    meaning = if (is.null(binary$classes)) "mean" else "probability",
    classes = binary$classes,
    coded = isTRUE(binary$coded),
    read = binary$read,
    has_options = ...length() > 0
  )
}

linear_adapter <- function(estimator, ..., has_options, classes = NULL, read = NULL) {
  terms <- stats::terms(estimator)
  offset <- argument_offset(estimator)
  is_plain <- all(vapply(c(term_variables(terms)[-1], offset$expression), is.name, logical(1)))
  new_pfi_adapter(
    ...,
    inputs = adapter_formula(
      terms,
      estimator$xlevels,
      estimator[["model"]],
      NROW(estimator$residuals)
    ),
    outcome = adapter_outcome(terms, read = read),
    offset = offset,
    classes = classes,
    trained_on = linear_trained_on(classes),
    # step() leaves an `anova`, and has tried more coefficients than it kept.
    parameters = if (class(estimator)[1] %in% c("lm", "glm") && is.null(estimator[["anova"]])) {
      estimator$rank
    },
    independent = is_plain && !has_options && class(estimator)[1] %in% c("lm", "glm"),
    packages = if (inherits(estimator, c("rlm", "negbin"))) "MASS",
    batch_rows = 2^14,
    native = linear_native
  )
}

# This serves mgcv too. `classes` are those of a binomial family.
linear_trained_on <- function(classes) {
  training_check(function(estimator, X, y) {
    frame <- estimator[["model"]]
    recorded <- linear_outcome(estimator)
    y <- outcome_numbers(y, classes, first = 0)
    if (!are_comparable(list(recorded, y))) {
      return(NA)
    }
    if (is.null(frame)) {
      predict <- linear_predict(type = "response")
      return(holds_fitted(recorded, y, estimator$fitted.values, predict(estimator, X)))
    }
    holds_frame(frame, recorded, X, y)
  })
}

linear_outcome <- function(estimator) {
  one_column(
    estimator[["y"]] %||%
      if (!inherits(estimator, "glm")) {
        estimator[["model"]][[1]] %||%
          restored_outcome(estimator$fitted.values, estimator$residuals)
      } else {
        # A glm's residuals are on the link scale.
        slope <- estimator$family$mu.eta(estimator$linear.predictors)
        restored_outcome(estimator$fitted.values, estimator$residuals * slope)
      }
  )
}

# A model `frame` holds the formula's variables, which may be transformed columns of `X`.
holds_frame <- function(frame, recorded, X, y) {
  terms <- attr(frame, "terms")
  expressions <- as.list(attr(terms, "predvars") %||% attr(terms, "variables"))[-1]
  used <- spread(length(expressions) - 1, 30) + 1
  plain <- function(values) if (is.null(dim(values))) values else one_column(values)
  variables <- function() {
    data <- if (is.data.frame(X)) X else as.data.frame(X)
    values <- lapply(expressions[used], function(one) plain(eval(one, data, environment(terms))))
    vctrs::new_data_frame(stats::setNames(values, names(frame)[used]))
  }
  holds_rows(list(columns = lapply(.subset(frame, used), plain), y = recorded), variables(), y)
}

# The offset that a model was given outside its formula, if any.
argument_offset <- function(estimator) {
  given <- estimator$call$offset
  frame <- estimator[["model"]]
  had_one <- if (is.null(frame)) !is.null(estimator[["offset"]]) else "(offset)" %in% names(frame)
  if (!is.null(given) && had_one) {
    adapter_offset(if (is.language(given)) given, environment(estimator$terms))
  }
}

# The library would evaluate the offset in its call again, perhaps on the training rows.
linear_predict <- function(...) {
  predict <- adapter_predict(...)
  function(estimator, X, offset = NULL) {
    estimator$call$offset <- offset
    predict(estimator, X)
  }
}

# What a binomial family says about the outcome: its `classes`, whether they are `coded`, and how to
# `read` it. Nothing for other families.
binomial_outcome <- function(estimator) {
  if (!estimator$family$family %in% c("binomial", "quasibinomial")) {
    return(NULL)
  }
  response <- if (is.null(estimator[["model"]])) {
    stored_response_of(estimator)
  } else {
    stats::model.response(estimator[["model"]])
  }
  if (is.matrix(response) && ncol(response) == 2) {
    return(list(read = read_counts))
  }
  if (!is.factor(response)) {
    return(if (all(response %in% 0:1)) list(classes = code_labels(2), coded = TRUE))
  }
  labels <- levels(response)
  if (length(labels) == 2) {
    return(list(classes = labels))
  }
  # With more levels, the model sets the first against the rest.
  classes <- c(labels[1], paste("not", labels[1]))
  list(classes = classes, read = function(y, weights) {
    list(y = replace(as.character(y), y %in% labels[-1], classes[2]), weights = weights)
  })
}

# The outcome of a glm without a model frame. Its `data` may be the workspace, which can change.
stored_response_of <- function(estimator) {
  response <- estimator$terms[[2]]
  if (is.list(estimator$data) && all(all.vars(response) %in% names(estimator$data))) {
    values <- eval(response, estimator$data, environment(estimator$terms))
    if (is.factor(values)) {
      # The model knows only the levels of the rows that it used.
      rows <- rownames(estimator$data) %||% seq_along(values)
      values <- droplevels(values[rows %in% names(estimator$residuals)])
    }
    return(values)
  }
  if (attr(estimator$terms, "dataClasses")[[1]] == "nmatrix.2") matrix(0, 0, 2) else estimator$y
}

# Successes and failures become a proportion, weighted by the number of trials.
read_counts <- function(y, weights) {
  if (NCOL(y) != 2) {
    return(list(y = y, weights = weights))
  }
  trials <- rowSums(y)
  list(y = y[, 1] / trials, weights = trials * (weights %||% 1))
}

# The `read` for an outcome with a column of counts for each of `classes`. Rows that each count one
# class become that class, and others their proportions. Both are weighted by their totals.
read_class_counts <- function(classes) {
  function(y, weights) {
    if (!is.matrix(y) || ncol(y) != length(classes)) {
      return(list(y = y, weights = weights))
    }
    totals <- rowSums(y)
    shares <- y / totals
    if (all(shares %in% c(0, 1, NA, NaN))) {
      labels <- if (setequal(colnames(y), classes)) colnames(y) else classes
      shares <- factor(labels[max.col(shares, "first")], classes)
    }
    is_counted <- any(totals != 1, na.rm = TRUE)
    totals[is.na(totals)] <- 0
    list(y = shares, weights = if (is_counted) totals * (weights %||% 1) else weights)
  }
}
