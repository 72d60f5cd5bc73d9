#' @export
pfi_adapter.catboost.Model <- function(estimator, ...) {
  packages <- use_library("catboost")
  # The exported JSON takes longer to write and parse than the whole importance takes to compute.
  stored <- catboost_stored(estimator)
  features <- catboost_features(stored)
  kind <- catboost_kind(estimator)
  own <- adapter_predict(prediction_type = "RawFormulaVal", ...)
  # A model keeps no trace of the baseline that it was trained with.
  link <- function(estimator, X, offset = 0) {
    if (!is.data.frame(X)) {
      # A matrix holds no labels.
      X <- as.matrix(catboost_labels(X, features$is_category))
      storage.mode(X) <- "double"
    }
    own(estimator, catboost::catboost.load_pool(X)) + offset
  }
  response <- function(...) inverse_links[[kind$link]](link(...))
  is_plain <- !features$is_category & !features$is_text
  new_pfi_adapter(
    predict = if (is.null(kind$classes)) response,
    predict_proba = if (!is.null(kind$classes)) response,
    decision_function = link,
    meaning = kind$meaning,
    quantiles = kind$quantiles,
    classes = kind$classes,
    coded = identical(kind$classes, code_labels(length(kind$classes))),
    inputs = adapter_matrix(
      features$name,
      made_up = character(nrow(features)),
      container = if (all(is_plain)) "matrix" else "any",
      prototypes = stats::setNames(rep(list(numeric()), sum(is_plain)), features$name[is_plain]),
      prepare = function(data) catboost_labels(data, features$is_category)
    ),
    offset = adapter_offset(needed = FALSE),
    independent = TRUE,
    batch_rows = most_batch_rows,
    packages = packages,
    native = function(estimator, X, method) {
      catboost_native(stored, features, X, kind$link)
    }
  )
}

# `X` with factors where `is_category`. The library hashes labels, so their order is of no account.
catboost_labels <- function(X, is_category) {
  for (position in which(is_category)) {
    values <- column_values(X, position)
    if (!is_text_like(values)) {
      stop_pfi(
        "column",
        "The model takes {.field {column_names(X)[position]}} as categories, but it is
         {.cls {class(values)[1]}}.",
        i = "Give it as a factor in a data frame. For a model that was trained on a matrix with
             {.arg cat_features}, give {.code method = function(estimator, X)}."
      )
    }
    X[[position]] <- as.factor(values)
  }
  X
}

# The `meaning`, inverse `link`, `classes` and `quantiles` of the model's loss function.
catboost_kind <- function(estimator) {
  # A sum of models has no parameters.
  parameters <- try_quietly(catboost::catboost.get_model_params(estimator))
  loss <- parameters$loss_function
  kind <- function(meaning, link = "identity", classes = NULL, quantiles = NULL) {
    as.list(environment())
  }
  labels <- as.character(parameters$data_processing_options$class_names)
  count <- max(2, parameters$data_processing_options$classes_count)
  classes <- if (length(labels) >= count) labels else code_labels(count)
  alpha <- as.double(strsplit(loss$params$alpha %||% "0.5", ",", fixed = TRUE)[[1]])
  switch(
    loss$type %||% "none",
    Logloss = ,
    CrossEntropy = kind("class", "logistic", classes),
    MultiClass = kind("class", "softmax", classes),
    MultiClassOneVsAll = kind("class", "logistic", classes),
    Poisson = ,
    Tweedie = kind("mean", "exp"),
    Quantile = ,
    MultiQuantile = kind("quantile", quantiles = alpha),
    Cox = kind("risk"),
    RMSE = ,
    MultiRMSE = ,
    MAE = ,
    MAPE = ,
    Huber = ,
    LogCosh = ,
    Lq = kind("mean"),
    kind("unknown")
  )
}
