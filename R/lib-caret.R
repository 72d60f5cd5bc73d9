#' @export
pfi_adapter.train <- function(estimator, ...) {
  check_no_dots(...)
  classes <- if (estimator$modelType == "Classification") as.character(estimator$levels)
  inner <- try_quietly(load_adapter(estimator$finalModel))
  # Some libraries give probabilities only if they were asked for in training.
  has_probabilities <- !is.null(classes) &&
    is.function(estimator$modelInfo$prob) &&
    (!isTRUE(inner$known) || !is.null(inner$predict_proba))
  probabilities <- predicts(type = "prob", na.action = stats::na.pass)
  methods <- list(
    predict = predicts(na.action = stats::na.pass),
    classes = classes,
    predict_proba = if (has_probabilities) {
      function(estimator, X) class_matrix(probabilities(estimator, X), classes)
    }
  )
  tuned <- estimator$bestTune
  options <- switch(
    estimator$method,
    glmnet = list(s = tuned$lambda),
    gbm = list(n_trees = tuned$n.trees)
  )
  adapter_from(
    methods,
    caret_fields(estimator),
    wrapper_fields(
      estimator$finalModel,
      options,
      caret_process(estimator),
      caret_obstacle(estimator),
      methods
    ),
    packages = c("caret", estimator$modelInfo$library),
    probability_hint = "Train with {.code trainControl(classProbs = TRUE)}."
  )
}

caret_fields <- function(estimator) {
  if (!is.null(estimator$terms)) {
    return(formula_fields(estimator$terms, estimator$xlevels, rows = Inf))
  }
  recipe <- estimator$recipe
  if (!is.null(recipe)) {
    having <- function(role) recipe$var_info$variable[recipe$var_info$role %in% role]
    return(list(
      features = having("predictor"),
      outcome = columns_expression(having("outcome")),
      prototypes = as.list(recipe$ptype),
      new_levels = TRUE
    ))
  }
  list(
    features = colnames(estimator$ptype),
    container = "any",
    prototypes = if (is.data.frame(estimator$ptype)) as.list(estimator$ptype)
  )
}

caret_process <- function(estimator) {
  if (!is.null(estimator$recipe)) {
    return(function(data) recipes::bake(estimator$recipe, data, recipes::all_predictors()))
  }
  if (is.null(estimator$terms) && is.null(estimator$preProcess)) {
    return(NULL)
  }
  function(data) {
    if (!is.null(estimator$terms)) {
      frame <- variable_frame(estimator$terms, list(data = data), estimator$xlevels)
      data <- stats::model.matrix(attr(frame, "terms"), frame, estimator$contrasts)
      data <- data[, colnames(data) != "(Intercept)", drop = FALSE]
    }
    if (is.null(estimator$preProcess)) data else stats::predict(estimator$preProcess, data)
  }
}

caret_obstacle <- function(estimator) {
  columnwise <- c(
    "BoxCox",
    "YeoJohnson",
    "center",
    "expoTrans",
    "ignore",
    "medianImpute",
    "range",
    "remove",
    "scale"
  )
  mixing <- setdiff(names(estimator$preProcess$method), columnwise)
  formula_obstacle(estimator$terms) %||%
    recipe_obstacle(estimator$recipe) %||%
    if (length(mixing) > 0) mixing[1]
}
