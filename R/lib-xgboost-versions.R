# All that differs between xgboost's versions. Before 2.1, a booster is a list around a handle.

xgboost_is_before <- function(version) {
  utils::compareVersion(getNamespaceVersion("xgboost"), version) < 0
}

# After readRDS(), an old booster's handle is empty.
restore_booster <- function(estimator) {
  if (!xgboost_is_before("2.1")) {
    return(estimator)
  }
  # Not `::`, which R CMD check would look up in a version that no longer has it.
  getExportedValue("xgboost", "xgb.Booster.complete")(estimator, saveraw = FALSE)
}

# The `learner` part of the configuration, and the `names` and `types` of the features.
read_booster <- function(estimator) {
  config <- xgboost::xgb.config(restore_booster(estimator))
  if (xgboost_is_before("2.1")) {
    learner <- jsonlite::parse_json(config)$learner
    return(list(learner = learner, names = estimator[["feature_names"]], types = NULL))
  }
  list(
    learner = config$learner,
    names = xgboost::getinfo(estimator, "feature_name"),
    types = xgboost::getinfo(estimator, "feature_type")
  )
}

# A `function(estimator, X, offset)` that gives a column for each output.
booster_predict <- function(...) {
  # Both interfaces go through the method for a plain booster.
  plain <- utils::getS3method("predict", "xgb.Booster", envir = asNamespace("xgboost"))
  takes <- names(formals(plain))
  own <- if ("reshape" %in% takes) {
    adapter_predict(..., reshape = TRUE, .predict = plain)
  } else {
    adapter_predict(..., .predict = plain)
  }
  if ("base_margin" %in% takes) {
    return(function(estimator, X, offset = NULL) own(estimator, X, base_margin = offset))
  }
  missing <- list(...)[["missing"]] %||% NA
  function(estimator, X, offset = NULL) {
    if (!is.null(offset)) {
      threads <- estimator$params[["nthread"]]
      X <- xgboost::xgb.DMatrix(X, base_margin = offset, missing = missing, nthread = threads)
    }
    own(estimator, X)
  }
}
