#' @export
pfi_adapter.Learner <- function(estimator, ...) {
  use_library("mlr3")
  check_no_dots(...)
  task <- estimator$state$train_task
  type <- estimator$task_type
  classes <- if (type == "classif") task$class_names
  has_probabilities <- estimator$predict_type == "prob"
  has_quantiles <- estimator$predict_type == "quantiles"
  has_rule <- has_mlr3_threshold(estimator)
  inner <- mlr3_inner(estimator)
  offsets <- task$col_roles$offset
  wrap_adapter(
    inner,
    predict = function(estimator, X) {
      prediction <- estimator$predict_newdata(X)
      if (has_quantiles) {
        return(unclass(prediction$quantiles))
      }
      if (has_probabilities && !has_rule) {
        without_random_ties(prediction, classes)
      } else {
        prediction$response
      }
    },
    predict_proba = if (has_probabilities) {
      function(estimator, X) estimator$predict_newdata(X)$prob[, classes]
    },
    # mlr3 numbers the classes backwards for xgboost.
    inner_classes = if (inherits(inner$estimator, "xgb.Booster")) rev(classes),
    own_rule = has_rule,
    meaning = if (has_quantiles) {
      "quantile"
    } else {
      switch(type, classif = "class", regr = "mean", "unknown")
    },
    quantiles = if (has_quantiles) estimator$quantiles,
    classes = classes,
    probability_hint = "Train the learner with `predict_type = \"prob\"`.",
    inputs = adapter_inputs(estimator$state$feature_names, offsets, mlr3_prototypes(task)),
    outcome = if (length(task$target_names) == 1) task$target_names,
    offset = if (length(offsets) > 0 && !is.null(inner$adapter$offset)) {
      adapter_offset(columns_expression(offsets))
    },
    packages = estimator$packages
  )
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

mlr3_inner <- function(learner) {
  inner <- learner$model
  if (!is.object(inner) && is.list(inner)) {
    inner <- inner[["model"]]
  }
  if (inherits(inner, c("glmnet", "cv.glmnet"))) {
    inner <- model_options(inner, s = learner$param_set$values$s %||% learner$param_set$default$s)
  }
  inner_model(inner)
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
