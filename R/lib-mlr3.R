#' @export
pfi_adapter.Learner <- function(estimator, ...) {
  check_no_dots(...)
  loadNamespace("mlr3")
  task <- estimator$state$train_task
  columns <- task$col_info
  levels <- stats::setNames(columns$levels, columns$id)
  classes <- if (estimator$task_type == "classif") task$class_names
  methods <- list(
    predict = function(estimator, X) estimator$predict_newdata(X)$response,
    classes = classes
  )
  if (estimator$predict_type == "prob") {
    # mlr3 breaks ties between classes at random.
    methods <- probability_methods(
      function(estimator, X) estimator$predict_newdata(X)$prob[, classes],
      classes
    )
  }
  features <- estimator$state$feature_names
  prototypes <- Map(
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
    levels
  )
  adapter_from(
    methods,
    mlr3_inner(estimator, methods),
    features = features,
    required = task$col_roles$offset,
    prototypes = prototypes,
    outcome = if (length(task$target_names) == 1) task$target_names,
    known = estimator$task_type %in% c("classif", "regr"),
    packages = estimator$packages,
    probability_hint = "Train the learner with {.code predict_type = \"prob\"}."
  )
}

mlr3_inner <- function(learner, methods) {
  inner <- learner$model
  if (!is.object(inner) && is.list(inner)) {
    inner <- inner[["model"]]
  }
  options <- if (inherits(inner, c("glmnet", "cv.glmnet"))) {
    list(s = learner$param_set$values$s %||% learner$param_set$default$s)
  }
  wrapper_fields(inner, options, NULL, NULL, methods)
}
