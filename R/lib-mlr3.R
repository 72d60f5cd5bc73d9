#' @export
pfi_adapter.Learner <- function(estimator, ...) {
  use_library("mlr3")
  task <- estimator$state$train_task
  if (is.null(task)) {
    stop_pfi(
      "model",
      "This mlr3 learner has no task: it is untrained, or comes from {.fn resample}.",
      i = "Give it, or the whole result of {.fn resample}, to {.fn pfi_importance}."
    )
  }
  type <- estimator$task_type
  classes <- if (type == "classif") mlr3_classes(task)
  # Columns with the role of an offset have to be there, even if the learner ignores them.
  offsets <- task$col_roles$offset
  pipeline <- if (length(offsets) == 0 && type %in% c("classif", "regr")) mlr3_pipeline(estimator)
  learner <- pipeline$learner %||% estimator
  inner <- inner_model(model_options(mlr3_model(learner), ...))
  offset <- mlr3_offset(estimator, inner)
  own <- mlr3_functions(estimator, classes, offsets)
  # mlr3's predictions take no options, so they go to the model inside.
  has_options <- ...length() > 0
  settings <- c("exact", "gamma", "predict.gamma", "iterationrange", "missing")
  wrap_adapter(
    if (length(offsets) < 2) inner,
    predict = if (!has_options) own$predict,
    predict_proba = if (!has_options) own$predict_proba,
    stages = pipeline$stages,
    # mlr3 numbers the classes backwards for xgboost.
    inner_classes = if (inherits(inner$estimator, "xgb.Booster")) {
      rev(learner$state$train_task$class_names)
    },
    own_rule = isTRUE(pipeline$has_threshold) ||
      any(settings %in% names(learner$param_set$get_values(tags = "predict"))),
    meaning = if (estimator$predict_type == "quantiles") {
      "quantile"
    } else {
      switch(type, classif = "class", regr = "mean", "unknown")
    },
    quantiles = if (estimator$predict_type == "quantiles") estimator$quantiles,
    classes = classes,
    probability_hint = "Train the learner with `predict_type = \"prob\"`.",
    inputs = adapter_inputs(
      estimator$state$feature_names,
      if (is.null(offset)) offsets,
      with_text_levels(mlr3_prototypes(task), if (is.null(pipeline)) inner_levels(inner))
    ),
    outcome = if (length(task$target_names) == 1) task$target_names,
    offset = offset,
    trained_on = if (isFALSE(pipeline$keeps_rows)) function(estimator, X, y) NA,
    packages = estimator$packages
  )
}

# mlr3 lists the positive class first. For pfi, scores and offsets are about the second.
mlr3_classes <- function(task) {
  if (length(task$class_names) == 2) rev(task$class_names) else task$class_names
}

mlr3_functions <- function(learner, classes, offsets) {
  type <- learner$predict_type
  draws_ties <- type == "prob" && !has_mlr3_threshold(learner)
  predict <- function(estimator, X, offset = NULL) {
    if (!is.null(offset)) {
      X[[offsets]] <- offset
    }
    estimator$predict_newdata(X)
  }
  list(
    predict = function(...) {
      prediction <- predict(...)
      if (type == "quantiles") {
        unclass(prediction$quantiles)
      } else if (draws_ties) {
        without_random_ties(prediction, classes)
      } else {
        prediction$response
      }
    },
    predict_proba = if (type == "prob") function(...) predict(...)$prob[, classes]
  )
}

# The offset that `learner` was trained with, if that is one column.
mlr3_offset <- function(learner, inner) {
  columns <- learner$state$train_task$col_roles$offset
  if (length(columns) == 0) {
    return(NULL)
  }
  base <- try_quietly(learner$base_learner()) %||% learner
  if (!"offset" %in% base$properties) {
    return(NULL)
  }
  applies <- base$param_set$values$use_pred_offset
  if (!isTRUE(applies) && (is.null(inner) || length(columns) > 1)) {
    stop_pfi(
      "offset",
      "This learner was trained with an offset that its predictions leave out.",
      i = "Give {.code method = function(estimator, X)} that applies it."
    )
  }
  if (length(columns) == 1) {
    # With `use_pred_offset = FALSE` the user has declined the column, so has to name an offset.
    adapter_offset(if (!isFALSE(applies)) as.name(columns))
  }
}

has_mlr3_threshold <- function(learner) {
  if (inherits(learner, "AutoTuner")) {
    return(has_mlr3_threshold(learner$learner))
  }
  is_threshold <- function(operator) inherits(operator, c("PipeOpThreshold", "PipeOpTuneThreshold"))
  inherits(learner, "GraphLearner") && any(vapply(learner$graph$pipeops, is_threshold, logical(1)))
}

# mlr3 draws one of the most probable classes, and pfi takes the first.
without_random_ties <- function(prediction, classes) {
  shares <- prediction$prob[, classes]
  chosen <- factor(prediction$response, classes)
  first <- top_class(shares, classes)
  share_of <- function(class) shares[cbind(seq_along(class), as.integer(class))]
  is_tied <- which(share_of(first) - share_of(chosen) <= 1e-12)
  replace(chosen, is_tied, first[is_tied])
}

# The library's own model inside `learner`.
mlr3_model <- function(learner) {
  model <- learner$model
  if (!is.object(model) && is.list(model)) {
    model <- model[["model"]]
  }
  if (inherits(model, c("glmnet", "cv.glmnet"))) {
    return(model_options(model, s = learner$param_set$values$s %||% learner$param_set$default$s))
  }
  if (inherits(model, "lm") && !is.null(attr(model$terms, "offset"))) {
    return(with_argument_offset(model))
  }
  model
}

# A linear model with its offset moved out of the formula, so that any offset can be given.
with_argument_offset <- function(model) {
  terms <- model$terms
  formula <- stats::reformulate(attr(terms, "term.labels"), terms[[2]], env = environment(terms))
  model$terms <- structure(stats::terms(formula), dataClasses = attr(terms, "dataClasses"))
  model$call$offset <- model$offset
  model[["model"]] <- NULL
  model
}

# A task keeps no labels for text. A model that takes new ones gets them, and checks them, itself.
inner_levels <- function(inner) {
  inputs <- inner$adapter$inputs
  if (isFALSE(inputs$new_levels)) lapply(inputs$prototypes, levels)
}

mlr3_prototypes <- function(task) {
  columns <- task$col_info
  Map(
    function(type, levels) {
      switch(
        type,
        factor = ,
        ordered = factor_prototype(levels, type == "ordered"),
        logical = logical(),
        character = character(),
        integer = ,
        numeric = numeric()
      )
    },
    stats::setNames(columns$type, columns$id),
    columns$levels
  )
}
