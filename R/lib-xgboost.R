#' @export
pfi_adapter.xgb.Booster <- function(estimator, ...) {
  check_no_dots(...)
  learner <- xgboost::xgb.config(estimator)$learner
  objective <- learner$objective$name
  # Both interfaces go through the method for a plain booster.
  predict <- utils::getS3method("predict", "xgb.Booster", envir = asNamespace("xgboost"))
  response <- function(estimator, X) predict(estimator, X)
  margin <- function(estimator, X) predict(estimator, X, outputmargin = TRUE)
  count <- if (startsWith(objective, "binary:")) {
    2
  } else {
    as.integer(learner$learner_model_param$num_class)
  }
  labels <- attr(estimator, "metadata")$y_levels
  outcome <- if (count > 1 && learner$learner_model_param$num_target == "1") {
    labelled_classes(labels, count)
  }
  classes <- outcome$classes
  link <- switch(objective, "binary:logitraw" = "logistic", "multi:softmax" = "softmax")
  if (!is.null(link) && !is.null(classes)) {
    response <- function(estimator, X) inverse_links[[link]](margin(estimator, X))
  }
  methods <- if (is.null(classes)) {
    list(predict = response)
  } else if (objective == "binary:hinge") {
    list(predict = function(estimator, X) top_class(response(estimator, X), classes))
  } else {
    probability_methods(response, classes)
  }
  adapter_from(
    methods,
    outcome,
    decision_function = margin,
    packages = "xgboost",
    xgboost_fields(estimator, as.integer(learner$learner_model_param$num_feature)),
    native = function(estimator, view, method) {
      native_model(
        count_from_zero(view_columns(view, absent = NaN)),
        list(library = "xgboost", json = xgboost::xgb.save.raw(estimator, "json")),
        link = if (!is.null(classes)) link,
        classes = classes,
        # xgboost sums in single precision.
        tolerance = 2e-5
      )
    }
  )
}

xgboost_fields <- function(estimator, count) {
  names <- xgboost::getinfo(estimator, "feature_name")
  fields <- matrix_fields(names, count)
  is_category <- xgboost::getinfo(estimator, "feature_type") == "c"
  if (any(is_category) && !is.null(fields$features)) {
    prototypes <- ifelse(is_category, list(factor_prototype(NULL)), list(numeric()))
    fields[c("container", "prototypes")] <- list("any", stats::setNames(prototypes, names))
  }
  fields
}
