#' @export
pfi_adapter.lm <- function(estimator, ...) {
  check_no_dots(...)
  adapter_from(
    predict = predicts(),
    decision_function = predicts(),
    linear_fields(estimator),
    packages = if (inherits(estimator, "rlm")) "MASS",
    native = linear_native
  )
}

#' @export
pfi_adapter.glm <- function(estimator, ...) {
  check_no_dots(...)
  outcome <- family_fields(estimator)
  adapter_from(
    linear_fields(estimator),
    response_methods(predicts(type = "response"), predicts(type = "link"), outcome$classes),
    outcome,
    packages = if (inherits(estimator, "negbin")) "MASS",
    native = linear_native
  )
}

linear_fields <- function(estimator) {
  terms <- stats::terms(estimator)
  offset <- estimator$call$offset
  fields <- formula_fields(
    terms,
    estimator$xlevels,
    estimator[["model"]],
    offset,
    NROW(estimator$residuals)
  )
  is_plain <- all(vapply(c(term_variables(terms)[-1], offset), is.name, logical(1)))
  c(fields, independent = if (is_plain && class(estimator)[1] %in% c("lm", "glm")) TRUE)
}

# What a binomial family says about the outcome; nothing for other families.
family_fields <- function(estimator) {
  if (!estimator$family$family %in% c("binomial", "quasibinomial")) {
    return(NULL)
  }
  response <- if (is.null(estimator[["model"]])) {
    eval(estimator$terms[[2]], estimator$data, environment(estimator$terms))
  } else {
    stats::model.response(estimator[["model"]])
  }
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

# Each main effect becomes model columns. Interactions and offsets stay in the untouched scores.
linear_native <- function(estimator, view, method) {
  frame <- variable_frame(stats::terms(estimator), view, estimator$xlevels)
  terms <- attr(frame, "terms")
  expressions <- frame_expressions(frame)
  design <- level_design(frame, estimator$contrasts)
  coefficients <- as.matrix(estimator$coefficients)
  coefficients[is.na(coefficients)] <- 0
  is_main <- attr(terms, "order") == 1
  variables <- vapply(
    which(is_main),
    function(term) match(TRUE, attr(terms, "factors")[, term] > 0),
    1L
  )
  effects <- Map(
    function(term, values) {
      own <- attr(design, "assign") == term
      main_effect(values, design[, own, drop = FALSE], coefficients[own, , drop = FALSE])
    },
    which(is_main),
    .subset(frame, variables)
  )
  part <- function(name) lapply(effects, `[[`, name)
  counts <- lengths(part("values"))
  columns <- expression_columns(
    do.call(c, part("values")),
    rep(expressions[variables], counts),
    view
  )
  columns$lookups <- do.call(c, part("lookups"))
  columns$direct <- columns$direct & rep(unlist(part("direct")), counts)
  mixed <- c(
    lapply(attr(terms, "term.labels")[!is_main], str2lang),
    term_offsets(terms),
    estimator$call$offset
  )
  columns$tangled <- c(columns$tangled, unlist(lapply(mixed, columns_in, view)))
  if (sum(counts) == 0) {
    decline_native("the model has no main effects")
  }
  scores <- function() {
    in_batches(function(data) as_prediction(stats::predict(estimator, data)), view$data)
  }
  native_model(
    columns,
    coefficients = do.call(rbind, part("coefficients")),
    scores = scores,
    link = estimator$family$link %||% "identity"
  )
}

# A design matrix in which row i has each factor at its i-th level.
level_design <- function(frame, contrasts) {
  rows <- max(2L, vapply(frame, nlevels, integer(1)))
  columns <- lapply(frame_columns(frame), function(values) {
    if (is.factor(values)) {
      structure(
        rep_len(seq_len(nlevels(values)), rows),
        levels = levels(values),
        class = class(values)
      )
    } else if (is.logical(values)) {
      rep_len(c(FALSE, TRUE), rows)
    } else {
      vctrs::vec_slice(unclass(values), rep(1L, rows))
    }
  })
  terms <- attr(frame, "terms")
  stats::model.matrix(terms, vctrs::new_data_frame(columns, rows, terms = terms), contrasts)
}

# The model columns for one variable's `values`, given its part of the design and coefficients.
main_effect <- function(values, design, coefficients) {
  scores <- ncol(coefficients)
  by_score <- function(matrix) lapply(seq_len(scores), function(score) unname(matrix[, score]))
  if (is.factor(values)) {
    return(list(
      values = rep(list(values), scores),
      lookups = by_score(design %*% coefficients),
      coefficients = diag(scores),
      direct = TRUE
    ))
  }
  if (is.matrix(values)) {
    return(list(
      values = by_score(values %*% coefficients),
      lookups = vector("list", scores),
      coefficients = diag(scores),
      direct = FALSE
    ))
  }
  if (is.logical(values)) {
    coefficients <- (design[2, ] - design[1, ]) %*% coefficients
  }
  list(values = list(values), lookups = list(NULL), coefficients = coefficients, direct = TRUE)
}
