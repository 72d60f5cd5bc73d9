# The adapter fields that follow from a model's `terms`.
# `levels` are its factor levels by variable, `frame` its model frame if it kept one,
# `offset` an expression given outside the formula, and `rows` its training size.
formula_fields <- function(terms, levels = NULL, frame = NULL, offset = NULL, rows = NROW(frame)) {
  variables <- term_variables(terms)
  response <- attr(terms, "response")
  factors <- attr(terms, "factors")
  in_terms <- if (length(factors) > 0) which(rowSums(factors) > 0)
  names_in <- function(expressions) as.character(unique(unlist(lapply(expressions, all.vars))))
  # predvars holds what scale() and the like learnt in training.
  outcome <- if (response > 0) {
    (attr(terms, "predvars") %||% attr(terms, "variables"))[[response + 1]]
  }
  inside_calls <- setdiff(names_in(variables), names_in(Filter(is.name, variables)))
  list(
    features = names_in(variables[in_terms]),
    required = names_in(c(variables[setdiff(seq_along(variables), response)], offset)),
    outcome = outcome,
    environment = environment(terms),
    constants = Filter(function(name) is_constant(name, environment(terms), rows), inside_calls),
    prototypes = formula_prototypes(terms, variables, levels, frame)
  )
}

# The expressions that `terms` (or NULL) are made from, and those of them that are offsets.
term_variables <- function(terms) {
  as.list(attr(terms, "variables"))[-1]
}

term_offsets <- function(terms) {
  term_variables(terms)[attr(terms, "offset")]
}

# Whether `name` is a setting, such as a degree or knots, and not a column left in the workspace.
is_constant <- function(name, environment, rows) {
  value <- get0(name, environment %||% globalenv())
  is.atomic(value) && !is.null(value) && NROW(value) < max(rows, 2)
}

formula_prototypes <- function(terms, variables, levels, frame) {
  names <- vapply(Filter(is.name, variables), as.character, "")
  types <- attr(terms, "dataClasses")[names]
  prototypes <- lapply(seq_along(names), function(index) {
    name <- names[index]
    switch(
      types[index] %||% "other",
      numeric = numeric(),
      logical = logical(),
      factor = ,
      character = factor_prototype(levels[[name]]),
      ordered = factor_prototype(levels[[name]], ordered = TRUE),
      slice_optional(.subset2(frame %||% list(), name), 0L)
    )
  })
  stats::setNames(prototypes, names)
}

factor_prototype <- function(levels, ordered = FALSE) {
  structure(integer(), levels = as.character(levels), class = c(if (ordered) "ordered", "factor"))
}

# The adapter fields of a model fitted on a matrix with these column `names` (or NULL).
# `made_up` are the names that the library gives to unnamed columns.
matrix_fields <- function(names, count = length(names), made_up = NULL) {
  is_named <- length(names) > 0 && !identical(names, made_up) && !anyDuplicated(names)
  list(features = if (is_named) names, n_features = count, container = "matrix")
}

# Evaluates the offset of a model that leaves it out of its own predictions.
offset_in <- function(expressions, X, environment) {
  Reduce(`+`, lapply(expressions, eval, X, environment), 0)
}
