# Models whose scores are a formula's design matrix times some coefficients.

linear_native <- function(estimator, X, method) {
  frame <- variable_frame(stats::terms(estimator), X, estimator$xlevels)
  link <- estimator$family$link %||% "identity"
  design_native(frame, estimator$contrasts, estimator$coefficients, link)
}

# `coefficients` has a row for each column of the design, except for those of the `dropped` terms,
# of which 0 is the intercept. `elsewhere` are expressions that the model also reads, besides its
# offsets. `...` goes to `native_additive()`.
design_native <- function(
  frame,
  contrasts,
  coefficients,
  link,
  ...,
  dropped = NULL,
  elsewhere = NULL
) {
  collector <- term_collector()
  collect_design(collector, frame, contrasts, coefficients, dropped)
  collector$finish(link, ..., elsewhere = c(term_offsets(attr(frame, "terms")), elsewhere))
}

design_matrix <- function(frame, contrasts = NULL) {
  stats::model.matrix(attr(frame, "terms"), frame, contrasts)
}

# Each term's effects are read off a small design, which leaves all coding to `model.matrix()`.
collect_design <- function(collector, frame, contrasts, coefficients, dropped = NULL) {
  factors <- attr(attr(frame, "terms"), "factors")
  if (length(factors) == 0) {
    return(invisible())
  }
  held <- split(row(factors)[factors > 0], col(factors)[factors > 0])
  columns <- frame_columns(frame)
  widths <- vapply(
    columns,
    function(values) if (is.logical(values)) 2 else variable_width(values),
    1
  )
  grid <- level_grid(held, widths)
  levelled <- Map(at_levels, columns, grid$levels)
  design <- design_matrix(vctrs::new_data_frame(levelled, terms = attr(frame, "terms")), contrasts)
  kept <- which(!attr(design, "assign") %in% dropped)
  coefficients <- as.matrix(coefficients)
  if (nrow(coefficients) != length(kept)) {
    native_decline("the model does not have a coefficient for each column")
  }
  coefficients[is.na(coefficients)] <- 0
  of_term <- split(seq_along(kept), factor(attr(design, "assign")[kept], seq_along(held)))
  variables <- Map(new_variable, columns, frame_expressions(frame), names(columns))
  for (term in setdiff(seq_along(held), dropped)) {
    own <- of_term[[term]]
    effects <- design[grid$rows[[term]], kept[own], drop = FALSE] %*%
      coefficients[own, , drop = FALSE]
    parts <- variables[held[[term]]]
    if (length(parts) == 1 && is.logical(parts[[1]]$values)) {
      collector$add(parts, diff(effects))
    } else {
      collector$add(lapply(parts, logical_as_factor), effects)
    }
  }
}

# Rows that take each term through all combinations of its variables' levels. `held` gives each
# term's variables. Returns the `levels` of each variable, and the `rows` of each term.
level_grid <- function(held, widths) {
  # Terms with at most one wide variable share the first rows.
  shared <- max(2, widths)
  sizes <- vapply(held, function(variables) prod(widths[variables]), 1)
  is_own <- sizes > vapply(held, function(variables) max(widths[variables]), 1)
  starts <- (shared + cumsum(sizes * is_own) - sizes) * is_own
  rows <- Map(function(start, size) start + seq_len(size), starts, sizes)
  levels <- lapply(widths, function(width) rep_len(seq_len(width), shared + sum(sizes[is_own])))
  for (term in which(is_own)) {
    combinations <- arrayInd(seq_len(sizes[term]), widths[held[[term]]])
    for (place in seq_along(held[[term]])) {
      levels[[held[[term]][place]]][rows[[term]]] <- combinations[, place]
    }
  }
  list(levels = levels, rows = rows)
}

# A variable like `values` at these `levels`. A number has one, and a matrix one for each column.
at_levels <- function(values, levels) {
  if (is.factor(values)) {
    structure(
      levels,
      levels = levels(values),
      class = class(values),
      contrasts = attr(values, "contrasts")
    )
  } else if (is.logical(values)) {
    levels == 2
  } else if (is.matrix(values)) {
    diag(ncol(values))[levels, , drop = FALSE]
  } else {
    as.double(levels)
  }
}

logical_as_factor <- function(variable) {
  if (!is.logical(variable$values)) {
    return(variable)
  }
  values <- structure(variable$values + 1L, levels = c("FALSE", "TRUE"), class = "factor")
  new_variable(values, call("(", variable$expression))
}

# The columns of a frame's design matrix, as they are.
design_columns <- function(frame) {
  variable_columns(design_variables(frame))
}

# A named variable for each column of a frame's design matrix.
design_variables <- function(frame, contrasts = NULL, intercept = TRUE) {
  design <- design_matrix(frame, contrasts)
  rownames(design) <- NULL
  factors <- attr(attr(frame, "terms"), "factors")
  expression <- function(term) {
    held <- if (term > 0) which(factors[, term] > 0)
    own <- frame_expressions(frame)[held]
    is_bare <- length(held) == 1 && is.numeric(frame[[held]]) && !is.matrix(frame[[held]])
    if (is_bare) own[[1]] else as.call(c(quote(c), own))
  }
  kept <- which(intercept | attr(design, "assign") > 0)
  names <- colnames(design)[kept]
  expressions <- lapply(attr(design, "assign")[kept], expression)
  stats::setNames(Map(new_variable, columns_at(design, kept), expressions, names), names)
}
