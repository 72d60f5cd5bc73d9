#' @export
pfi_adapter.randomForest <- function(estimator, ...) {
  check_no_dots(...)
  forest <- estimator$forest
  columns <- random_forest_columns(estimator)
  predict <- function(estimator, X, type = "response") {
    require_forest(estimator, "keep.forest")
    unclass(stats::predict(estimator, if (is.null(columns$features)) unname(X) else X, type = type))
  }
  probabilities <- function(estimator, X) predict(estimator, X, "prob")
  adapter_from(
    columns,
    if (is.null(estimator$classes)) {
      list(predict = predict)
    } else {
      list(
        classes = estimator$classes,
        predict_proba = probabilities,
        predict = function(estimator, X) {
          top_class(
            probabilities(estimator, X) / rep(forest$cutoff, each = nrow(X)),
            estimator$classes
          )
        }
      )
    },
    prepare = function(data) {
      # The library reads text as ordered codes.
      for (name in intersect(names(forest$ncat)[forest$ncat == 1], names(data))) {
        if (is.character(data[[name]]) || is.factor(data[[name]])) {
          levels <- levels(data[[name]]) %||% assumed_levels(data[[name]], name)
          data[[name]] <- factor(data[[name]], levels, ordered = TRUE)
        }
      }
      data
    },
    packages = "randomForest",
    check_model = function(estimator) {
      if (!is.null(forest)) check_trees(random_forest_trees(estimator), length(forest$ncat))
    },
    native = random_forest_native
  )
}

random_forest_trees <- function(estimator) {
  forest <- estimator$forest
  list(
    library = "randomForest",
    nodes = NROW(forest$nodestatus),
    status = forest$nodestatus,
    left = forest$leftDaughter %||% forest$treemap[, 1, ],
    right = forest$rightDaughter %||% forest$treemap[, 2, ],
    columns = forest$bestvar,
    splits = forest$xbestsplit,
    predictions = if (is.double(forest$nodepred)) forest$nodepred else as.double(forest$nodepred),
    levels = as.double(forest$ncat),
    classes = length(estimator$classes),
    correction = as.double(estimator$coefs %||% 0:1)
  )
}

random_forest_native <- function(estimator, view, method) {
  columns <- if (is.null(estimator$terms)) {
    view_columns(view)
  } else {
    label_columns(attr(estimator$terms, "term.labels"), estimator$terms, view)
  }
  native_model(
    columns,
    random_forest_trees(estimator),
    classes = estimator$classes,
    cutoffs = unname(estimator$forest$cutoff)
  )
}

random_forest_columns <- function(estimator) {
  forest <- estimator$forest
  levels <- Filter(is.character, forest$xlevels)
  prototypes <- Map(factor_prototype, levels, ordered = forest$ncat[names(levels)] == 1)
  if (is.null(estimator$terms)) {
    names <- rownames(estimator$importance)
    unnamed <- identical(names, as.character(seq_along(names)))
    return(list(
      features = if (!unnamed) names,
      n_features = length(names),
      prototypes = prototypes,
      container = if (unnamed) "matrix" else "any"
    ))
  }
  fields <- formula_fields(estimator$terms, rows = length(estimator$y))
  fields$prototypes[names(prototypes)] <- prototypes
  fields
}
