#' @export
pfi_adapter.train <- function(estimator, ...) {
  use_library("caret")
  classes <- if (estimator$modelType == "Classification") as.character(estimator$levels)
  inner <- inner_model(caret_final_model(estimator))
  # Some libraries give probabilities only if they were asked for in training.
  has_probabilities <- !is.null(classes) &&
    is.function(estimator$modelInfo$prob) &&
    (is.null(inner$adapter$classes) || !is.null(inner$adapter$predict_proba))
  shares <- adapter_predict(type = "prob", na.action = stats::na.pass, ...)
  is_bounded <- any(estimator$control$predictionBounds != FALSE, na.rm = TRUE) ||
    is.numeric(estimator$control$predictionBounds)
  wrap_adapter(
    if (...length() == 0) inner,
    predict = adapter_predict(na.action = stats::na.pass, ...),
    predict_proba = if (has_probabilities) {
      function(estimator, X) class_matrix(shares(estimator, X), classes)
    },
    process = caret_process(estimator),
    obstacle = caret_obstacle(estimator),
    # For these libraries caret codes the first of two classes as 1.
    inner_classes = if (grepl("^(gbm$|xgb)", estimator$method)) {
      if (length(classes) == 2) rev(classes) else classes
    },
    own_rule = estimator$method == "custom" || (is.null(classes) && is_bounded),
    meaning = if (is.null(classes)) "mean" else "class",
    classes = classes,
    probability_hint = "Train with `trainControl(classProbs = TRUE)`.",
    inputs = caret_inputs(estimator),
    outcome = caret_outcome(estimator),
    packages = c("caret", estimator$modelInfo$library)
  )
}

# The final model, with the tuned values that caret gives it only when predicting.
caret_final_model <- function(estimator) {
  tuned <- estimator$bestTune
  switch(
    estimator$method,
    glmnet = model_options(estimator$finalModel, s = tuned$lambda),
    gbm = model_options(estimator$finalModel, n_trees = tuned$n.trees),
    estimator$finalModel
  )
}

caret_inputs <- function(estimator) {
  if (!is.null(estimator$terms)) {
    return(adapter_formula(estimator$terms, estimator$xlevels, rows = Inf))
  }
  recipe <- estimator$recipe
  if (!is.null(recipe)) {
    return(adapter_inputs(
      recipe_columns(recipe, "predictor"),
      prototypes = as.list(recipe$ptype),
      new_levels = TRUE
    ))
  }
  ptype <- estimator$ptype
  adapter_inputs(
    colnames(ptype),
    prototypes = if (is.data.frame(ptype)) as.list(ptype),
    container = "any"
  )
}

caret_outcome <- function(estimator) {
  recipe <- estimator$recipe
  if (is.null(recipe)) {
    return(estimator$terms)
  }
  baked <- recipe_transform(recipe)
  adapter_outcome(
    recipe_columns(recipe, "outcome"),
    transform = baked$transform,
    label = baked$label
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
      frame <- variable_frame(estimator$terms, data, estimator$xlevels)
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
