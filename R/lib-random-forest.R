#' @export
pfi_adapter.randomForest <- function(estimator, ..., cutoff = NULL) {
  packages <- use_library("randomForest")
  forest <- estimator$forest
  classes <- estimator$classes
  cutoff <- if (is.null(cutoff)) forest$cutoff else class_cutoffs(cutoff, classes)
  inputs <- random_forest_inputs(estimator)
  own <- adapter_predict(type = if (is.null(classes)) "response" else "prob", ...)
  predict <- function(estimator, X) {
    require_forest(estimator, "keep.forest")
    unclass(own(estimator, if (is.null(inputs$features)) unname(X) else X))
  }
  new_pfi_adapter(
    predict = if (is.null(classes)) predict,
    predict_proba = if (!is.null(classes)) predict,
    meaning = if (is.null(classes)) "mean" else "class",
    classes = classes,
    cutoffs = if (length(unique(cutoff)) > 1) unname(cutoff),
    inputs = inputs,
    outcome = estimator$terms,
    independent = ...length() == 0 &&
      all(vapply(term_variables(estimator$terms)[-1], is.name, TRUE)),
    packages = packages,
    validate = function(estimator) {
      if (!is.null(forest)) native_check(random_forest_trees(estimator), length(forest$ncat))
    },
    native = function(estimator, X, method) {
      if (is.null(estimator$terms)) {
        return(random_forest_trees(estimator))
      }
      expressions <- lapply(attr(estimator$terms, "term.labels"), str2lang)
      values <- lapply(expressions, eval, X, environment(estimator$terms))
      random_forest_trees(estimator, native_columns(values, expressions))
    },
    trained_on = random_forest_trained_on(predict, is.null(inputs$features)),
    bag = random_forest_bag
  )
}

random_forest_trained_on <- function(predict, is_unnamed) {
  training_check(function(estimator, X, y) {
    classes <- estimator$classes
    y <- outcome_numbers(y, classes)
    if (is.null(classes)) {
      # The library centres the outcome, and adds the mean back.
      recorded <- one_column(estimator[["y"]])
      recorded <- restored_outcome(mean(recorded), recorded - mean(recorded))
      return(holds_outcome(recorded, y, follows_outcome(predict(estimator, X), y)))
    }
    forest <- estimator$forest
    cells <- function(tree) {
      leaf <- which(forest$nodestatus[, tree] == -1)
      list(leaf = leaf, class = forest$nodepred[leaf, tree])
    }
    leaves <- function() {
      attr(stats::predict(estimator, if (is_unnamed) unname(X) else X, nodes = TRUE), "nodes")
    }
    holds_outcome(as.integer(estimator[["y"]]), y, fills_leaves(leaves(), y, cells))
  })
}

# The user's `cutoff`, in the order of `classes`.
class_cutoffs <- function(cutoff, classes) {
  ordered <- if (is.null(names(cutoff))) cutoff else cutoff[classes]
  if (!is.numeric(cutoff) || length(cutoff) != length(classes) || !isTRUE(all(ordered > 0))) {
    stop_argument("cutoff", "a positive number for each class", cutoff)
  }
  ordered
}

# `correction` is the intercept and slope that correct the forest's bias.
random_forest_trees <- function(
  estimator,
  columns = native_columns(),
  correction = estimator$coefs
) {
  forest <- estimator$forest
  # combine() leaves doubles where a grown forest has integers.
  as_type <- function(values, type) if (typeof(values) == type) values else as.vector(values, type)
  native_trees(
    list(
      nodes = NROW(forest$nodestatus),
      status = as_type(forest$nodestatus, "integer"),
      left = as_type(forest$leftDaughter %||% forest$treemap[, 1, ], "integer"),
      right = as_type(forest$rightDaughter %||% forest$treemap[, 2, ], "integer"),
      columns = as_type(forest$bestvar, "integer"),
      splits = forest$xbestsplit,
      predictions = as_type(forest$nodepred, "double"),
      levels = as.double(forest$ncat),
      classes = length(estimator$classes),
      correction = as.double(correction %||% 0:1)
    ),
    "randomForest",
    columns
  )
}

random_forest_inputs <- function(estimator) {
  prototypes <- random_forest_prototypes(estimator)
  if (!is.null(estimator$terms)) {
    return(adapter_formula(estimator$terms, rows = length(estimator$y), prototypes = prototypes))
  }
  names <- rownames(estimator$importance)
  made_up <- as.character(seq_along(names))
  container <- if (identical(names, made_up)) "matrix" else "any"
  adapter_matrix(names, made_up = made_up, container = container, prototypes = prototypes)
}

# The library splits text and ordered factors by their codes, and a formula fit keeps no labels
# for them. Without a formula, it does not show that a column was text at all.
random_forest_prototypes <- function(estimator) {
  forest <- estimator$forest
  types <- attr(estimator$terms, "dataClasses")
  prototypes <- lapply(seq_along(forest$ncat), function(column) {
    name <- names(forest$ncat)[column]
    levels <- forest$xlevels[[column]]
    if (is.character(levels)) {
      return(factor_prototype(levels, ordered = forest$ncat[[column]] == 1))
    }
    splits <- function() forest$xbestsplit[forest$bestvar == column]
    unlabelled <- function(was_text) {
      unlabelled_prototype(
        function() ceiling(max(0, splits())),
        ordered = TRUE,
        was_text = was_text
      )
    }
    if (is.null(types)) {
      # Splits on codes lie halfway between whole numbers.
      if_text <- function() if (all(splits() > 1 & splits() %% 0.5 == 0)) unlabelled(TRUE)
      return(structure(numeric(), if_text = if_text))
    }
    if (types[name] %in% c("character", "ordered")) unlabelled(types[[name]] == "character")
  })
  Filter(Negate(is.null), stats::setNames(prototypes, names(forest$ncat)))
}

random_forest_bag <- function(forest) {
  require_forest(forest, "keep.forest")
  require_counts(forest[["inbag"]])
  is_regression <- is.null(forest$classes)
  # combine() averages its forests' out-of-bag predictions by their sizes, not by each row's trees.
  is_combined <- is.null(forest$mse) && is.null(forest$err.rate)
  matches <- function(scores, y) {
    if (is_regression) {
      # The library records predictions with the bias corrected about the mean.
      correction <- forest$coefs %||% 0:1
      actual <- mean(y) + correction[1] + correction[2] * (scores - mean(y))
      return(agrees(y, forest$y) && (is_combined || agrees(actual, forest$predicted)))
    }
    shares <- unclass(forest$votes) / rowSums(forest$votes)
    agrees(y + 1, as.integer(forest$y)) &&
      (is_combined || agrees(scores, if (NCOL(scores) == 1) shares[, 2] else shares))
  }
  loss <- if (is_regression) "mse" else "error_rate"
  adapter_bag(
    list(forest[["inbag"]]),
    loss,
    matches,
    random_forest_trees(forest, correction = NULL)
  )
}
