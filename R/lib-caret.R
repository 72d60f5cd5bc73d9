#' @export
pfi_adapter.train <- function(estimator, ...) {
  use_library("caret")
  classes <- if (estimator$modelType == "Classification") as.character(estimator$levels)
  recipe <- estimator$recipe
  # caret runs the outcome's steps when it predicts, so that column has to be there.
  complete <- if (is.null(recipe)) identity else function(X) with_recipe_columns(recipe, X)
  predict <- function(estimator, X, type = "raw") {
    stats::predict(estimator, complete(X), type = type, na.action = stats::na.pass)
  }
  # caret's `predict()` ignores further arguments, so they go to the model inside.
  has_options <- ...length() > 0
  wrap_adapter(
    inner_model(model_options(caret_final_model(estimator), ...)),
    predict = if (!has_options) predict,
    predict_proba = if (!has_options && !is.null(classes) && !is.null(estimator$modelInfo$prob)) {
      function(estimator, X) class_matrix(predict(estimator, X, "prob"), classes)
    },
    process = caret_process(estimator),
    stages = caret_stages(estimator),
    # For these libraries caret codes the first of two classes as 1.
    inner_classes = if (grepl("^(gbm$|xgb)", estimator$method)) {
      if (length(classes) == 2) rev(classes) else classes
    },
    own_rule = estimator$method == "custom" || (is.null(classes) && is_caret_bounded(estimator)),
    meaning = if (is.null(classes)) "mean" else "class",
    classes = classes,
    probability_hint = "Train with `trainControl(classProbs = TRUE)`.",
    inputs = caret_inputs(estimator),
    outcome = caret_outcome(estimator),
    trained_on = if (!is.null(estimator$trainingData)) training_check(caret_trained_on),
    # Other methods may have chosen the linear model's columns.
    parameters = if (estimator$method %in% c("lm", "glm") && is_recipe_unsupervised(recipe)) {
      estimator$finalModel$rank
    },
    packages = c("caret", estimator$modelInfo$library)
  )
}

# caret keeps the rows as they were given, so a transformed outcome is not among them.
caret_trained_on <- function(estimator, X, y) {
  data <- estimator$trainingData
  recipe <- estimator$recipe
  recorded <- if (!is.null(recipe)) {
    bake <- recipe_transform(recipe, bakes_outcome = TRUE)$transform %||% function(y, X) y
    bake(data[[recipe_columns(recipe, "outcome")]], data)
  } else if (is.call(response_of(estimator$terms))) {
    name <- all.vars(response_of(estimator$terms))
    columns <- stats::setNames(list(data[[".outcome"]]), name[1])
    eval(response_of(estimator$terms), c(frame_columns(data), columns), baseenv())
  } else {
    data[[".outcome"]]
  }
  if (are_comparable(list(recorded, y))) holds_rows(row_record(data, recorded), X, y)
}

# With a recipe, caret ignores the bounds.
is_caret_bounded <- function(estimator) {
  bounds <- estimator$control$predictionBounds
  is.null(estimator$recipe) && (is.numeric(bounds) || any(bounds, na.rm = TRUE))
}

# The final model, with the tuned values that caret gives it only when predicting.
caret_final_model <- function(estimator) {
  model <- estimator$finalModel
  if (inherits(model, "lm") && "(offset)" %in% names(model[["model"]])) {
    # caret removes the call, or leaves one that names its own variables.
    model$call$offset <- model$model[["(offset)"]]
  }
  if (inherits(model, "mvr")) {
    return(model_options(model, ncomp = estimator$bestTune$ncomp))
  }
  switch(
    estimator$method,
    glmnet = model_options(model, s = estimator$bestTune$lambda),
    cubist = model_options(model, neighbors = estimator$bestTune$neighbors),
    gbm = model_options(model, n_trees = estimator$bestTune$n.trees),
    model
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
      caret_required(recipe),
      prototypes = recipe_prototypes(recipe),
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

# Steps may read the columns of other roles, such as an id, unless the recipe says otherwise.
caret_required <- function(recipe) {
  needed <- recipe$requirements$bake
  optional <- c("outcome", "case_weights", "case weight", "performance var", names(needed)[!needed])
  recipe_columns(recipe, setdiff(recipe$var_info$role, optional))
}

caret_outcome <- function(estimator) {
  recipe <- estimator$recipe
  if (is.null(recipe)) {
    return(estimator$terms)
  }
  baked <- recipe_transform(recipe, bakes_outcome = TRUE)
  adapter_outcome(
    recipe_columns(recipe, "outcome"),
    transform = baked$transform,
    label = baked$label
  )
}
