#' @export
pfi_adapter.ranger <- function(estimator, ...) {
  packages <- use_library("ranger")
  forest <- estimator$forest
  own <- adapter_predict(seed = 1, verbose = FALSE, ...)
  predict <- function(estimator, X, ...) {
    require_forest(estimator, "write.forest")
    own(estimator, X, ...)
  }
  type <- estimator$treetype
  classes <- ranger_classes(forest)
  reduced <- if (type == "Survival") ranger_reducer(estimator)
  risk <- function(estimator, X) as.vector(predict(reduced(), X)$chf)
  new_pfi_adapter(
    predict = switch(
      type,
      Regression = function(estimator, X) predict(estimator, X)$predictions,
      Classification = function(estimator, X) {
        top_class(ranger_votes(predict, estimator, X), classes)
      },
      Survival = risk
    ),
    predict_proba = if (type == "Probability estimation") {
      function(estimator, X) {
        shares <- predict(estimator, X)$predictions
        # Without labels, the columns are in order of first appearance in training.
        if (is.null(forest$levels)) unname(shares)[, order(forest$class.values)] else shares
      }
    },
    predict_quantile = if (!is.null(estimator$random.node.values)) {
      function(estimator, X, quantile) {
        predict(estimator, X, type = "quantiles", quantiles = quantile)$predictions
      }
    },
    predict_survival = if (type == "Survival") {
      function(estimator, X, times) matrix(predict(reduced(times), X)$survival, nrow(X))
    },
    meaning = switch(type, Regression = "mean", Survival = "risk", "class"),
    classes = classes,
    coded = is.null(forest$levels),
    probability_hint = "Fit the forest with `probability = TRUE`.",
    inputs = adapter_inputs(
      forest$independent.variable.names,
      prototypes = ranger_prototypes(forest),
      container = "any",
      new_levels = TRUE
    ),
    outcome = ranger_outcome(estimator),
    independent = ...length() == 0,
    batch_rows = most_batch_rows,
    packages = packages,
    validate = function(estimator) {
      if (has_plain_trees(estimator)) native_check(ranger_trees(forest), length(forest$is.ordered))
    },
    native = function(estimator, X, method, times = NULL) {
      check_ranger_native(estimator, X)
      if (type != "Survival") {
        return(ranger_trees(forest))
      }
      ranger_trees(forest, reduced(times)$forest, if (!is.null(times)) "exp of minus")
    },
    trained_on = ranger_trained_on(predict, risk, classes),
    bag = ranger_bag
  )
}

has_plain_trees <- function(estimator) {
  !is.null(estimator$forest) && is.null(estimator$forest$dependent.varID)
}

# The leaves of a survival forest come from its `reduced` form.
ranger_trees <- function(forest, reduced = NULL, link = NULL) {
  trees <- list(
    children = forest$child.nodeIDs,
    columns = forest$split.varIDs,
    values = forest$split.values,
    shares = reduced$chf %||% forest$terminal.class.counts,
    ordered = forest$is.ordered,
    classes = as.double(forest$class.values),
    hazards = length(reduced$unique.death.times)
  )
  native_trees(trees, "ranger", link = link)
}

check_ranger_native <- function(estimator, X) {
  if (!has_plain_trees(estimator)) {
    native_decline("forests of old versions are not supported")
  }
  ordered <- estimator$forest$is.ordered
  if (!all(ordered) && any(columns_with_missing(X) & !ordered)) {
    native_decline("ranger does not define missing values in a partitioned factor")
  }
}

# Counts the trees' votes for each class, since ranger breaks ties at random.
ranger_votes <- function(predict, estimator, X) {
  count <- function(X) {
    votes <- predict(estimator, X, predict.all = TRUE)
    count_votes(votes$predictions, sort(estimator$forest$class.values))
  }
  predict_in_parts(count, X, estimator$num.trees)
}

# A column without levels was a number, or a date. Text there would be coded afresh in each batch.
ranger_prototypes <- function(forest) {
  names <- rlang::set_names(as.character(forest$independent.variable.names))
  lapply(names, function(name) {
    levels <- forest$covariate.levels[[name]]
    if (is.null(levels)) numeric() else factor_prototype(levels)
  })
}
