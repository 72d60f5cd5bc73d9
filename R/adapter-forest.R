#' @export
pfi_adapter.ranger <- function(estimator, ...) {
  check_no_dots(...)
  forest <- estimator$forest
  levels <- forest$covariate.levels
  adapter_from(
    ranger_methods(estimator),
    ranger_outcome(estimator),
    features = forest$independent.variable.names,
    prototypes = lapply(Filter(Negate(is.null), levels), factor_prototype),
    prepare = function(data) require_numbers(data, names(Filter(is.null, levels))),
    container = "any", new_levels = TRUE, packages = "ranger",
    probability_hint = "Fit the forest with {.code probability = TRUE}."
  )
}

ranger_methods <- function(estimator) {
  predict <- function(estimator, X, ...) {
    require_forest(estimator, "write.forest")
    stats::predict(estimator, X, seed = 1, verbose = FALSE, ...)
  }
  predictions <- function(estimator, X) predict(estimator, X)$predictions
  codes <- sort(estimator$forest$class.values)
  classes <- estimator$forest$levels[codes] %||% as.character(codes)
  labelled <- !is.null(estimator$forest$levels)
  switch(estimator$treetype,
    Classification = list(classes = classes, labelled = labelled, predict = function(estimator, X) {
      votes <- function(rows) predict(estimator, rows, predict.all = TRUE)$predictions
      top_class(count_votes(votes, X, codes, estimator$num.trees), classes)
    }),
    "Probability estimation" = c(labelled = labelled, probability_methods(function(estimator, X) {
      probabilities <- predictions(estimator, X)
      # Without labels, the columns are in order of first appearance in training.
      if (labelled) probabilities else unname(probabilities)[, order(estimator$forest$class.values)]
    }, classes)),
    Survival = list(predict = function(estimator, X) rowSums(predict(estimator, X)$chf)),
    list(predict = predictions)
  )
}

# Counts the trees' `votes` for each of `codes`, since ranger breaks ties at random.
count_votes <- function(votes, X, codes, trees) {
  rows <- seq_len(nrow(X))
  count <- ceiling(length(rows) * trees * 8 / (memory_budget() / 4))
  parts <- lapply(split(rows, ceiling(rows * min(count, nrow(X) %/% 2) / nrow(X))), function(part) {
    cast <- votes(if (length(part) == nrow(X)) X else take_rows(X, part))
    from_core(core_count_votes(cast, as.double(codes), length(part)))
  })
  do.call(rbind, lapply(parts, matrix, ncol = length(codes)))
}

# ranger keeps the outcome's name but not its transformation, which only the call shows.
ranger_outcome <- function(estimator) {
  name <- estimator$dependent.variable.name
  arguments <- as.list(estimator$call)[-1]
  formula <- arguments$formula %||% arguments[!nzchar(rlang::names2(arguments))][1][[1]]
  if (is.name(formula)) {
    formula <- get0(as.character(formula), globalenv())
  }
  if (rlang::is_formula(formula, lhs = TRUE) && all(name %in% all.vars(formula[[2]]))) {
    return(list(outcome = formula[[2]], environment = environment(formula) %||% globalenv()))
  }
  list(outcome = if (length(name) == 1 && is.null(estimator$status.variable.name)) name)
}

require_forest <- function(estimator, argument) {
  if (is.null(estimator$forest) || identical(estimator$type, "unsupervised")) {
    stop_pfi("model", "The model must hold a supervised forest: fit it with an outcome
                       and {.code {argument} = TRUE}.")
  }
}

# Forests would turn text into codes that differ from batch to batch.
require_numbers <- function(data, names) {
  for (name in intersect(names, names(data))) {
    if (is.character(data[[name]]) || is.factor(data[[name]])) {
      data[[name]] <- conform(data[[name]], numeric(), name, NULL)
    }
  }
  data
}

#' @export
pfi_adapter.randomForest <- function(estimator, ...) {
  check_no_dots(...)
  forest <- estimator$forest
  predict <- function(estimator, X, type = "response") {
    require_forest(estimator, "keep.forest")
    unclass(stats::predict(estimator, X, type = type))
  }
  probabilities <- function(estimator, X) predict(estimator, X, "prob")
  adapter_from(
    random_forest_columns(estimator),
    if (is.null(estimator$classes)) {
      list(predict = predict)
    } else {
      list(classes = estimator$classes, predict_proba = probabilities, predict = function(estimator, X) {
        top_class(probabilities(estimator, X) / rep(forest$cutoff, each = nrow(X)), estimator$classes)
      })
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
    packages = "randomForest"
  )
}

random_forest_columns <- function(estimator) {
  forest <- estimator$forest
  levels <- Filter(is.character, forest$xlevels)
  prototypes <- Map(factor_prototype, levels, ordered = forest$ncat[names(levels)] == 1)
  if (is.null(estimator$terms)) {
    names <- rownames(estimator$importance)
    unnamed <- identical(names, as.character(seq_along(names)))
    return(list(features = if (!unnamed) names, n_features = length(names), prototypes = prototypes,
                container = if (unnamed) "matrix" else "any"))
  }
  fields <- formula_fields(estimator$terms, rows = length(estimator$y))
  fields$prototypes[names(prototypes)] <- prototypes
  fields
}
