# Calls the model, and checks the shape of what comes back.

# Returns `function(data)`, which predicts rows of an aligned table.
# `predict` is `function(estimator, X)`; `inputs` comes from `align_columns()`.
new_predictor <- function(predict, estimator, inputs, container, seed) {
  model <- list(
    predict = predict,
    estimator = estimator,
    inputs = inputs,
    container = container,
    seed = seed
  )
  function(data) call_model(data, model)
}

# The predictor for a `view`, through the user's `own` function or the adapter's `method`.
view_predictor <- function(own, method, estimator, adapter, view, seed) {
  if (method == "function") {
    return(new_predictor(own, estimator, view$inputs, "as given", seed))
  }
  new_predictor(adapter[[method]], estimator, view$inputs, adapter$container, seed)
}

call_model <- function(data, model) {
  # One row is where predict methods drop dimensions.
  if (nrow(data) == 1) {
    return(vctrs::vec_slice(call_model(take_rows(data, c(1L, 1L)), model), 1L))
  }
  if (model$container != "as given" && !is.data.frame(data)) {
    data <- model_inputs(data, model$inputs)
  } else if (model$container == "matrix") {
    data <- numeric_matrix(data)
  } else if (inherits(data, "data.table")) {
    # `:=` would write into the user's columns, and a key no longer holds after permuting.
    data <- data.table::setindexv(data.table::setkeyv(data.table::copy(data), NULL), NULL)
  }
  # Every call gets the same random numbers, so noise in a prediction is not taken for an effect.
  start_stream(model$seed)
  as_prediction(model$predict(model$estimator, data))
}

# The columns of an aligned table that the model reads, in its order and under its names.
model_inputs <- function(data, inputs) {
  data <- take_columns(data, inputs)
  if (!identical(colnames(data), names(inputs))) {
    colnames(data) <- names(inputs)
  }
  data
}

# A model's output as a bare vector of numbers, a factor, or a numeric matrix of several columns.
as_prediction <- function(value) {
  if (is.double(value) && is.null(attributes(value))) {
    return(value)
  }
  if (is.data.frame(value) && (ncol(value) == 1 || all(vapply(value, is.numeric, logical(1))))) {
    value <- if (ncol(value) == 1) value[[1]] else numeric_matrix(value)
  } else if (inherits(value, "Matrix")) {
    value <- as.matrix(value)
  }
  shape <- dim(value)
  if (is_categorical(value) && NCOL(value) == 1) {
    return(if (is.factor(value)) unname(value) else factor(as.vector(value)))
  }
  if (!is.numeric(value) || prod(shape[-(1:2)]) != 1) {
    stop_pfi(
      "prediction",
      "A prediction must be a vector or a numeric matrix, not {describe(value)}.",
      i = "Give {.code method = function(estimator, X)} to pick the part to score."
    )
  }
  attributes(value) <- if (NCOL(value) > 1) {
    list(dim = shape[1:2], dimnames = list(NULL, colnames(value)))
  }
  storage.mode(value) <- "double"
  value
}

check_prediction_rows <- function(prediction, rows) {
  if (NROW(prediction) != rows) {
    stop_pfi(
      "prediction",
      "The model must give one prediction for each of {rows} rows, not {NROW(prediction)}."
    )
  }
  prediction
}

predict_all <- function(predictor, data) {
  check_prediction_rows(predictor(data), nrow(data))
}

# Predicts `data`, with NA for incomplete rows if the library drops or refuses them.
# Errors from a `custom` function are the user's to see, so they are never retried.
predict_available <- function(predictor, data, inputs, custom) {
  complete <- complete_rows(data, inputs)
  if (all(complete)) {
    return(predict_all(predictor, data))
  }
  prediction <- if (custom) predictor(data) else try_quietly(predictor(data))
  if (NROW(prediction) >= nrow(data)) {
    return(check_prediction_rows(prediction, nrow(data)))
  }
  if (!any(complete)) {
    stop_pfi("data", "The model cannot predict rows with missing values, and every row has one.")
  }
  prediction <- predict_all(predictor, take_rows(data, which(complete)))
  vctrs::vec_slice(prediction, ifelse(complete, cumsum(complete), NA_integer_))
}

# Whether a row's prediction is the same whatever rows come with it; `I(x - mean(x))` breaks that.
# The rows with the lowest and with the highest `baseline` predictions differ from the whole
# data in the features that matter, and a repeated row differs in all of them.
is_batch_independent <- function(predictor, data, baseline) {
  ranked <- order(if (is.matrix(baseline)) baseline[, 1] else baseline, na.last = NA)
  half <- min(length(ranked) %/% 2, 256)
  if (half == 0) {
    return(FALSE)
  }
  probes <- list(utils::head(ranked, half), rev(utils::tail(ranked, half)), ranked[c(half, half)])
  for (rows in probes) {
    alone <- try_quietly(predict_all(predictor, take_rows(data, rows)))
    if (!same_predictions(alone, vctrs::vec_slice(baseline, rows), 1e-11)) {
      return(FALSE)
    }
  }
  TRUE
}

# Compares two predictions, allowing for rounding of `tolerance` relative to the largest.
same_predictions <- function(actual, expected, tolerance) {
  if (is.factor(expected)) {
    return(identical(as.character(actual), as.character(expected)))
  }
  is.numeric(actual) &&
    length(actual) == length(expected) &&
    isTRUE(all(abs(actual - expected) <= tolerance * max(abs(expected))))
}
