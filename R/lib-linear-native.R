# Each main effect of an lm or glm becomes model columns. Interactions and offsets stay in the
# untouched scores.
linear_native <- function(estimator, X, method) {
  frame <- variable_frame(stats::terms(estimator), X, estimator$xlevels)
  terms <- attr(frame, "terms")
  design <- level_design(frame, estimator$contrasts)
  coefficients <- as.matrix(estimator$coefficients)
  coefficients[is.na(coefficients)] <- 0
  is_main <- attr(terms, "order") == 1
  if (!any(is_main) || nrow(coefficients) != ncol(design)) {
    native_decline("the model has no main effects with a coefficient for each column")
  }
  variables <- vapply(
    which(is_main),
    function(term) match(TRUE, attr(terms, "factors")[, term] > 0),
    1L
  )
  effects <- Map(
    function(term, values, expression) {
      own <- attr(design, "assign") == term
      main_effect(
        values,
        expression,
        design[, own, drop = FALSE],
        coefficients[own, , drop = FALSE]
      )
    },
    which(is_main),
    .subset(frame, variables),
    frame_expressions(frame)[variables]
  )
  part <- function(name, join = c) do.call(join, lapply(effects, `[[`, name))
  columns <- native_columns(
    part("values"),
    part("expressions"),
    lookups = part("lookups"),
    elsewhere = c(lapply(attr(terms, "term.labels")[!is_main], str2lang), term_offsets(terms))
  )
  native_additive(part("coefficients", rbind), columns, estimator$family$link %||% "identity")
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
main_effect <- function(values, expression, design, coefficients) {
  scores <- ncol(coefficients)
  by_score <- function(matrix) lapply(seq_len(scores), function(score) unname(matrix[, score]))
  effect <- function(values, coefficients, lookups = vector("list", length(values))) {
    expressions <- rep(list(expression), length(values))
    list(values = values, expressions = expressions, lookups = lookups, coefficients = coefficients)
  }
  if (is.factor(values)) {
    return(effect(rep(list(values), scores), diag(scores), by_score(design %*% coefficients)))
  }
  if (is.matrix(values)) {
    # No longer the column's own values.
    expression <- call("(", expression)
    return(effect(by_score(values %*% coefficients), diag(scores)))
  }
  if (is.logical(values)) {
    coefficients <- (design[2, ] - design[1, ]) %*% coefficients
  }
  effect(list(values), coefficients)
}
