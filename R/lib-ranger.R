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
    container = "any",
    new_levels = TRUE,
    packages = "ranger",
    probability_hint = "Fit the forest with {.code probability = TRUE}.",
    check_model = function(estimator) {
      if (has_plain_trees(estimator)) check_trees(ranger_trees(forest), length(forest$is.ordered))
    },
    native = ranger_native
  )
}

ranger_methods <- function(estimator) {
  predict <- function(estimator, X, ...) {
    require_forest(estimator, "write.forest")
    stats::predict(estimator, X, seed = 1, verbose = FALSE, ...)
  }
  predictions <- function(estimator, X) predict(estimator, X)$predictions
  codes <- sort(estimator$forest$class.values)
  classes <- ranger_classes(estimator$forest)
  labelled <- !is.null(estimator$forest$levels)
  switch(
    estimator$treetype,
    Classification = list(classes = classes, labelled = labelled, predict = function(estimator, X) {
      votes <- function(rows) predict(estimator, rows, predict.all = TRUE)$predictions
      top_class(count_votes(votes, X, codes, estimator$num.trees), classes)
    }),
    "Probability estimation" = c(
      labelled = labelled,
      probability_methods(
        function(estimator, X) {
          probabilities <- predictions(estimator, X)
          # Without labels, the columns are in order of first appearance in training.
          if (labelled) {
            probabilities
          } else {
            unname(probabilities)[, order(estimator$forest$class.values)]
          }
        },
        classes
      )
    ),
    Survival = list(predict = function(estimator, X) rowSums(predict(estimator, X)$chf)),
    list(predict = predictions)
  )
}

ranger_classes <- function(forest) {
  codes <- sort(forest$class.values)
  if (length(codes) > 0) forest$levels[codes] %||% as.character(codes)
}

has_plain_trees <- function(estimator) {
  !is.null(estimator$forest) &&
    is.null(estimator$forest$dependent.varID) &&
    estimator$treetype != "Survival"
}

ranger_trees <- function(forest) {
  list(
    library = "ranger",
    children = forest$child.nodeIDs,
    columns = forest$split.varIDs,
    values = forest$split.values,
    shares = forest$terminal.class.counts,
    ordered = forest$is.ordered,
    classes = as.double(forest$class.values)
  )
}

ranger_native <- function(estimator, view, method) {
  if (!has_plain_trees(estimator)) {
    decline_native("survival forests and those of old versions are not supported")
  }
  columns <- view_columns(view)
  ordered <- estimator$forest$is.ordered
  if (!all(ordered) && any(columns_with_missing(columns) & !ordered)) {
    decline_native("ranger does not define missing values in a partitioned factor")
  }
  native_model(columns, ranger_trees(estimator$forest), classes = ranger_classes(estimator$forest))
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
  has_formula <- !is.null(formula)
  if (is.name(formula)) {
    formula <- get0(as.character(formula), globalenv())
  }
  if (rlang::is_formula(formula, lhs = TRUE) && all(name %in% all.vars(formula[[2]]))) {
    return(list(outcome = formula[[2]], environment = environment(formula) %||% globalenv()))
  }
  if (has_formula && length(name) == 1 && estimator$treetype == "Regression") {
    check <- scale_check(estimator$predictions, name)
    return(list(
      outcome = call("as_trained", as.name(name)),
      environment = rlang::env(baseenv(), as_trained = check)
    ))
  }
  list(outcome = if (length(name) == 1 && is.null(estimator$status.variable.name)) name)
}

# For a formula that is out of sight: refuses an outcome whose centre is far from
# the forest's out-of-bag `predictions`, as it would be had the formula transformed it.
scale_check <- function(predictions, name) {
  function(y) {
    bounds <- range(predictions, na.rm = TRUE)
    middle <- stats::median(y, na.rm = TRUE)
    if (length(predictions) > 0 && max(bounds[1] - middle, middle - bounds[2]) > diff(bounds)) {
      stop_pfi(
        "scale",
        "{.field {name}} is far from the forest's predictions, so its formula may have transformed
         it.",
        i = "Give {.arg y} on the scale that the forest predicts."
      )
    }
    y
  }
}

require_forest <- function(estimator, argument) {
  if (is.null(estimator$forest) || identical(estimator$type, "unsupervised")) {
    stop_pfi(
      "model",
      "The model must hold a supervised forest: fit it with an outcome and
       {.code {argument} = TRUE}."
    )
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
