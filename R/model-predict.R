# Calls a model, and checks the shape of what comes back.

# A predictor gives one `output` of a bound `model`.
new_predictor <- function(model, output, seed) {
  list(model = model, output = output, seed = seed)
}

# The prediction for the rows of `view`, however many come back.
call_model <- function(predictor, view) {
  # One row is where predict methods drop dimensions.
  if (nrow(view$data) == 1) {
    return(vctrs::vec_slice(call_model(predictor, slice_view(view, c(1L, 1L))), 1L))
  }
  model <- predictor$model
  predict <- model$adapter[[predictor$output$method]]
  at <- switch(
    predictor$output$method,
    predict_quantile = predictor$output$quantiles,
    predict_survival = predictor$output$times
  )
  offset <- view_offset(model, view)
  # Every call gets the same random numbers, so noise in a prediction is not taken for an effect.
  start_stream(predictor$seed)
  # A function of its own, so that no frame which outlives the call holds the table.
  run <- function() {
    call_with(
      predict,
      model$estimator,
      model_table(view, model$adapter$inputs$container),
      at,
      offset
    )
  }
  as_prediction(
    if (is.null(model$method)) {
      with_context(run(), "model", "The model's {.fn predict} failed.", i = method_hint)
    } else {
      run()
    }
  )
}

# `at` is the quantile or the times, for a function that takes them.
call_with <- function(predict, estimator, X, at, offset) {
  if (is.null(offset)) {
    if (is.null(at)) predict(estimator, X) else predict(estimator, X, at)
  } else {
    if (is.null(at)) {
      predict(estimator, X, offset = offset)
    } else {
      predict(estimator, X, at, offset = offset)
    }
  }
}

predict_view <- function(predictor, view) {
  check_prediction_rows(call_model(predictor, view), nrow(view$data), call_hint(predictor))
}

call_hint <- function(predictor) {
  if (is.null(predictor$model$method)) method_hint
}

# The same in batches, for a model whose rows are known to be independent.
predict_in_batches <- function(predictor, view, predict = predict_view) {
  part <- function(rows) predict(predictor, slice_view(view, rows))
  in_batches(part, nrow(view$data), batch_size(view$data))
}

# Predicts `view`, with NA for incomplete rows if the library drops or refuses them.
predict_available <- function(predictor, view) {
  complete <- complete_rows(view$data, view$inputs)
  if (all(complete)) {
    return(predict_view(predictor, view))
  }
  # Errors from the user's function are the user's to see, so they are never retried.
  attempt <- if (is.null(predictor$model$method)) try_quietly else identity
  prediction <- attempt(call_model(predictor, view))
  if (NROW(prediction) >= length(complete)) {
    return(check_prediction_rows(prediction, length(complete), call_hint(predictor)))
  }
  if (!any(complete)) {
    stop_pfi("data", "The model cannot predict rows with missing values, and every row has one.")
  }
  prediction <- predict_view(predictor, slice_view(view, which(complete)))
  vctrs::vec_slice(prediction, ifelse(complete, cumsum(complete), NA_integer_))
}

# The `prediction` for the untouched rows, and whether rows are `independent`: NULL if that is not
# yet known. Large data go in batches, which settles it on the way.
predict_untouched <- function(predictor, view) {
  independent <- if (predictor$model$adapter$independent) TRUE
  size <- batch_size(view$data)
  if (nrow(view$data) > size && is.null(independent)) {
    sample <- slice_view(view, spread(nrow(view$data), max(size %/% 16, 512)))
    sampled <- try_quietly(predict_available(predictor, sample))
    independent <- !is.null(sampled) && is_batch_independent(predictor, sample, sampled)
  }
  prediction <- if (isTRUE(independent)) {
    predict_in_batches(predictor, view, predict_available)
  } else {
    predict_available(predictor, view)
  }
  list(prediction = prediction, independent = independent)
}

# Whether a row's prediction is the same whatever rows come with it; `I(x - mean(x))` breaks that.
# The rows with the lowest and with the highest `baseline` predictions differ from the whole
# data in the features that matter, and a repeated row differs in all of them.
is_batch_independent <- function(predictor, view, baseline) {
  ranked <- order(if (is.matrix(baseline)) baseline[, 1] else baseline, na.last = NA)
  half <- min(length(ranked) %/% 2, 256)
  if (half == 0) {
    return(FALSE)
  }
  probes <- list(utils::head(ranked, half), rev(utils::tail(ranked, half)), ranked[c(half, half)])
  for (rows in probes) {
    alone <- try_quietly(predict_view(predictor, slice_view(view, rows)))
    if (!same_predictions(alone, vctrs::vec_slice(baseline, rows), 1e-11)) {
      return(FALSE)
    }
  }
  TRUE
}
