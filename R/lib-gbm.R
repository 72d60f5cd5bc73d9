#' @export
pfi_adapter.gbm <- function(estimator, ..., n_trees = NULL) {
  packages <- use_library("gbm")
  options <- list(...)
  n_trees <- n_trees %||% options[["n.trees"]] %||% gbm_best_count(estimator)
  check_count(n_trees, "n_trees", highest = estimator$n.trees)
  options$n.trees <- n_trees
  own <- rlang::exec(adapter_predict, type = "link", !!!options)
  link <- function(estimator, X, offset = 0) {
    # The library leaves the offset out, and warns that it does.
    estimator$Terms <- if (!is.null(estimator$Terms)) structure(estimator$Terms, offset = NULL)
    as_prediction(own(estimator, X)) + offset
  }
  kind <- gbm_kind(estimator)
  response <- function(...) inverse_links[[kind$link]](link(...))
  new_pfi_adapter(
    predict = if (kind$link == "step") {
      function(...) top_class(response(...), kind$classes)
    } else if (kind$meaning != "class") {
      response
    },
    predict_proba = if (!is.null(kind$classes) && kind$link != "step") response,
    decision_function = link,
    meaning = kind$meaning,
    quantiles = estimator$distribution$alpha,
    classes = kind$classes,
    coded = kind$link != "softmax",
    inputs = gbm_inputs(estimator),
    outcome = gbm_outcome(estimator),
    offset = gbm_offset(estimator),
    trained_on = gbm_trained_on(kind$classes, link),
    packages = packages,
    validate = function(estimator) {
      count <- length(estimator$var.type)
      native_check(native_trees(gbm_trees(estimator, n_trees, rep(TRUE, count)), "gbm"), count)
    },
    native = function(estimator, X, method) {
      columns <- gbm_columns(estimator, X)
      has_missing <- columns_with_missing(columns$values)
      native_trees(gbm_trees(estimator, n_trees, has_missing), "gbm", columns, kind$link)
    }
  )
}

gbm_trained_on <- function(classes, link) {
  training_check(function(estimator, X, y) {
    kept <- estimator[["data"]]
    y <- outcome_numbers(y, classes, first = 0)
    if (is.null(kept)) {
      return(
        if (same_mean(estimator$initF, y, 1e-10) && follows_outcome(link(estimator, X), y)) TRUE
      )
    }
    count <- length(kept$x) / length(estimator$var.names)
    # The rows after these only validate.
    rows <- seq_len(estimator$nTrain)
    recorded <- unname(kept$y)
    if (estimator$num.classes > 1) {
      recorded <- max.col(matrix(recorded, count), "first") - 1
    }
    if (!are_comparable(list(recorded, y))) {
      return(NA)
    }
    used <- spread(length(estimator$var.names), 8)
    columns <- lapply(used, function(position) {
      values <- kept$x[(position - 1) * count + rows]
      levels <- estimator$var.levels[[position]]
      if (is.character(levels)) levels[values + 1] else values
    })
    variables <- function() {
      vctrs::new_data_frame(stats::setNames(gbm_columns(estimator, X)$values[used], used))
    }
    holds_rows(list(columns = stats::setNames(columns, used), y = recorded[rows]), variables(), y)
  })
}

# As `predict()` chooses it, but without a message on every call.
gbm_best_count <- function(estimator) {
  errors <- if (isTRUE(estimator$train.fraction < 1)) estimator$valid.error else estimator$cv.error
  if (length(errors) > 0) which.min(errors) else estimator$n.trees
}

# The `meaning`, inverse `link` and `classes` of a distribution.
gbm_kind <- function(estimator) {
  kind <- function(meaning, link = "identity", classes = NULL) as.list(environment())
  switch(
    estimator$distribution$name,
    bernoulli = kind("probability", "logistic", code_labels(2)),
    adaboost = kind("probability", "double logistic", code_labels(2)),
    huberized = kind("class", "step", code_labels(2)),
    multinomial = kind("class", "softmax", estimator$classes),
    pairwise = kind("score", "logistic"),
    poisson = kind("mean", "exp"),
    coxph = kind("risk"),
    quantile = kind("quantile"),
    gaussian = ,
    laplace = ,
    tdist = kind("mean"),
    kind("unknown")
  )
}

gbm_inputs <- function(estimator) {
  prototypes <- Map(
    function(levels, type) {
      if (is.character(levels)) factor_prototype(levels, ordered = type == 0) else numeric()
    },
    estimator$var.levels,
    estimator$var.type
  )
  names(prototypes) <- sub("^`(.*)`$", "\\1", estimator$var.names)
  if (is.null(estimator$Terms)) {
    made_up <- paste0("X", seq_along(prototypes))
    return(adapter_matrix(
      names(prototypes),
      made_up = made_up,
      container = "any",
      prototypes = prototypes,
      new_levels = TRUE
    ))
  }
  adapter_formula(
    estimator$Terms,
    rows = length(estimator$fit),
    prototypes = Filter(is.factor, prototypes),
    new_levels = TRUE
  )
}

gbm_outcome <- function(estimator) {
  if (!is.null(estimator$Terms)) adapter_outcome(estimator$Terms, with_surv(estimator$Terms))
}

# Without a formula, only the data that the fit kept show an offset.
gbm_offset <- function(estimator) {
  offsets <- term_offsets(estimator$Terms)
  if (length(offsets) > 0) {
    return(adapter_offset(sum_expression(offsets), environment(estimator$Terms)))
  }
  kept <- estimator[["data"]]
  had_one <- any(kept$offset != 0, na.rm = TRUE)
  if (had_one || (is.null(kept) && is.null(estimator$Terms))) adapter_offset(needed = had_one)
}

gbm_columns <- function(estimator, X) {
  if (is.null(estimator$Terms)) {
    expressions <- rlang::syms(column_names(X))
    values <- columns_at(X, seq_len(ncol(X)))
  } else {
    expressions <- lapply(estimator$var.names, str2lang)
    values <- lapply(expressions, eval, X, environment(estimator$Terms))
  }
  for (position in seq_along(values)) {
    column <- values[[position]]
    if (nlevels(column) > length(estimator$var.levels[[position]])) {
      # A level that training never saw is missing.
      values[[position]] <- factor(column, estimator$var.levels[[position]])
      expressions[[position]] <- call("(", expressions[[position]])
    } else if (is.double(column) && anyNA(column)) {
      # Only NA is missing to gbm: NaN goes right, as infinity does.
      values[[position]] <- replace(column, is.nan(column), Inf)
    }
  }
  native_columns(values, expressions, first_code = 0)
}

gbm_trees <- function(estimator, n_trees, has_missing) {
  list(
    trees = estimator$trees[seq_len(n_trees * estimator$num.classes)],
    level_sides = as.list(estimator$c.splits),
    categorical = estimator$var.type > 0,
    has_missing = has_missing,
    start = estimator$initF,
    scores = estimator$num.classes
  )
}
