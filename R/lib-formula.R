# A formula as a stage of preprocessing.

# The stage in which `process` makes the model matrix or the model frame of `terms`.
formula_stage <- function(process, terms, levels = NULL, contrasts = NULL) {
  terms <- stats::delete.response(terms)
  process_stage(
    process,
    function(X) formula_sources(terms, X, levels, contrasts),
    independent = has_bare_variables(terms)
  )
}

has_bare_variables <- function(terms) {
  all(vapply(term_variables(terms), is.name, logical(1)))
}

# The sources of each column that `terms` can make of `X`. Libraries code factors by contrasts, by
# one column for each level or not at all, so this lists the names of all three.
formula_sources <- function(terms, X, levels = NULL, contrasts = NULL) {
  frame <- suppressWarnings(variable_frame(terms, plain_frame(X), levels))
  terms <- attr(frame, "terms")
  variables <- frame_expressions(frame)
  reads <- lapply(variables, all.vars)
  factors <- attr(terms, "factors")
  by_term <- lapply(seq_along(attr(terms, "term.labels")), function(term) {
    as.character(unlist(reads[factors[, term] > 0]))
  })
  columns <- lapply(frame_columns(frame), function(values) {
    if (is.logical(values) && is.null(dim(values))) {
      values <- factor(values, c(FALSE, TRUE))
    }
    vctrs::vec_slice(if (is.character(values)) factor(values) else values, 1L)
  })
  coded <- function(contrasts) {
    first <- vctrs::new_data_frame(columns, 1L, terms = terms)
    design <- try_quietly(stats::model.matrix(terms, first, contrasts))
    stats::setNames(c(list(character()), by_term)[attr(design, "assign") + 1], colnames(design))
  }
  categories <- Filter(function(values) nlevels(values) > 1, columns)
  one_hot <- lapply(categories, stats::contrasts, contrasts = FALSE)
  named <- c(
    list("(Intercept)" = character()),
    stats::setNames(reads, names(frame)),
    stats::setNames(reads, rownames(factors) %||% names(frame)),
    coded(contrasts),
    if (length(one_hot) > 0) coded(one_hot)
  )
  sources <- lapply(split(unname(named), names(named)), function(sets) unique(unlist(sets)))
  bare <- as.character(Filter(is.name, variables))
  bare <- bare[lengths(sources[bare]) == 1]
  replace(sources, bare, rlang::syms(bare))
}
