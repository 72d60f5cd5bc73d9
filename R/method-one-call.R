# What `pfi_importance()` and the like do.

# Shares `...` out between a method's `constructor` and `importance()` or, for a learner,
# `importance_cv()`.
in_one_call <- function(constructor, estimator, X, y, ...) {
  names <- ...names() %||% character(...length())
  # The loss and the method may go by position.
  check_names(
    names[nzchar(names)],
    c(names(formals(constructor)), "X", "y", "cv", "cv_groups", scoring_argument_names())
  )
  arguments <- list(...)
  for_scoring <- names %in% c("cv", "cv_groups", scoring_argument_names())
  build <- function(...) constructor(estimator, ...)
  object <- do.call(build, arguments[!for_scoring], quote = TRUE)
  check_data(X)
  arguments <- Filter(Negate(is.null), arguments[for_scoring])
  if (!is.null(object$learner) || any(c("cv", "cv_groups") %in% names(arguments))) {
    return(cross_fit(object, X, y, arguments))
  }
  if (needs_fit(object)) {
    object <- fit_for_scoring(object, X, y, arguments)
    # Only the samplers have learnt from these rows, and not from their outcome.
    object$seen <- NULL
  }
  score_method(object, X, y, arguments)
}

# `arguments` are those of `importance()` or `importance_cv()`.
cross_fit <- function(object, X, y, arguments) {
  if (!is.null(arguments$permutations)) {
    stop_pfi(
      "argument",
      "A learner is cross-fitted, so it takes no {.arg permutations}.",
      i = "Call {.fn fit} and then {.fn importance}."
    )
  }
  cv <- arguments[["cv"]]
  groups <- arguments$cv_groups %||% if (is.null(cv) || is_number(cv)) arguments$clusters
  cv <- cv %||%
    min(
      5,
      nrow(X) %/% 2,
      if (!is.null(groups)) {
        vctrs::vec_unique_count(row_argument(groups, X, "clusters")$values)
      }
    )
  by_row <- arguments[intersect(row_argument_names, names(arguments))]
  cross_validate(object, X, y, cv, groups, by_row, arguments$keep_rows %||% FALSE)
}
