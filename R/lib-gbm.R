#' @export
pfi_adapter.gbm <- function(estimator, ..., n_trees = NULL) {
  check_no_dots(...)
  n_trees <- n_trees %||% gbm_best_count(estimator)
  check_count(n_trees, "n_trees", highest = estimator$n.trees)
  offsets <- term_offsets(estimator$Terms)
  link <- function(estimator, X) {
    # The library leaves the offset out, and warns that it does.
    estimator$Terms <- if (!is.null(estimator$Terms)) structure(estimator$Terms, offset = NULL)
    scores <- as_prediction(stats::predict(estimator, X, n.trees = n_trees, type = "link"))
    scores + offset_in(offsets, X, environment(estimator$Terms))
  }
  inverse <- inverse_links[[gbm_link(estimator)]]
  response <- function(estimator, X) inverse(link(estimator, X))
  outcome <- switch(
    estimator$distribution$name,
    bernoulli = ,
    adaboost = coded_classes(2),
    multinomial = probability_methods(response, estimator$classes)
  )
  adapter_from(
    response_methods(response, link, outcome$classes),
    outcome,
    gbm_fields(estimator),
    packages = "gbm",
    new_levels = TRUE,
    check_model = function(estimator) {
      count <- length(estimator$var.type)
      check_trees(gbm_trees(estimator, n_trees, rep(TRUE, count)), count)
    },
    native = function(estimator, view, method) {
      if (length(offsets) > 0) {
        decline_native("trees with an offset are not supported")
      }
      columns <- gbm_columns(estimator, view)
      native_model(
        columns,
        gbm_trees(estimator, n_trees, columns_with_missing(columns)),
        link = gbm_link(estimator),
        classes = outcome$classes
      )
    }
  )
}

# As `predict()` chooses it, but without a message on every call.
gbm_best_count <- function(estimator) {
  errors <- if (isTRUE(estimator$train.fraction < 1)) estimator$valid.error else estimator$cv.error
  if (length(errors) > 0) which.min(errors) else estimator$n.trees
}

gbm_link <- function(estimator) {
  switch(
    estimator$distribution$name,
    bernoulli = ,
    pairwise = "logistic",
    adaboost = "double logistic",
    poisson = "exp",
    multinomial = "softmax",
    "identity"
  )
}

gbm_fields <- function(estimator) {
  prototypes <- Map(
    function(levels, type) {
      if (is.character(levels)) factor_prototype(levels, ordered = type == 0) else numeric()
    },
    estimator$var.levels,
    estimator$var.type
  )
  names(prototypes) <- sub("^`(.*)`$", "\\1", estimator$var.names)
  if (is.null(estimator$Terms)) {
    fields <- matrix_fields(names(prototypes), made_up = paste0("X", seq_along(prototypes)))
    return(c(fields, list(prototypes = prototypes, container = "any")))
  }
  fields <- formula_fields(estimator$Terms, rows = length(estimator$fit))
  is_factor <- vapply(prototypes, is.factor, logical(1))
  fields$prototypes[names(which(is_factor))] <- prototypes[is_factor]
  fields
}

gbm_columns <- function(estimator, view) {
  columns <- if (is.null(estimator$Terms)) {
    view_columns(view)
  } else {
    label_columns(estimator$var.names, estimator$Terms, view)
  }
  # Only NA is missing to gbm: NaN goes right, as infinity does.
  nan_to_right <- function(values) {
    if (anyNA(values)) replace(values, is.nan(values), Inf) else values
  }
  table <- columns$table
  columns$table <- if (is.list(table)) lapply(table, nan_to_right) else nan_to_right(table)
  columns <- count_from_zero(columns)
  # A level that training never saw is missing, too.
  for (position in which(lengths(columns$lookups) > lengths(estimator$var.levels))) {
    columns$table[[position]] <- factor(table[[position]], estimator$var.levels[[position]])
    columns$direct[position] <- FALSE
  }
  columns
}

gbm_trees <- function(estimator, n_trees, has_missing) {
  list(
    library = "gbm",
    trees = estimator$trees[seq_len(n_trees * estimator$num.classes)],
    level_sides = as.list(estimator$c.splits),
    categorical = estimator$var.type > 0,
    has_missing = has_missing,
    start = estimator$initF,
    scores = estimator$num.classes
  )
}
