# A bound model is all that later layers know of a fitted model:
# * `estimator`, `options`: the bare model and its `model_options()`.
# * `method`: the user's prediction function, or NULL.
# * `recorded`: the prototypes of the columns that `fit()` saw, or NULL.
# * `adapter`: what follows from the first three.
bind_model <- function(estimator, method = NULL, recorded = NULL) {
  held <- unwrap_options(estimator)
  method <- if (is.function(method)) method
  adapter <- if (is.null(method)) {
    load_adapter(held$estimator, held$options)
  } else {
    function_adapter(method, held$estimator, held$options)
  }
  c(held, list(method = method, recorded = recorded, adapter = adapter))
}

# The arguments that bind `model` again. An adapter's functions hold the model once more, so
# these are much smaller to send.
model_recipe <- function(model) {
  held <- structure(model[c("estimator", "options")], class = "pfi_model_options")
  list(estimator = held, method = model$method, recorded = model$recorded)
}

# An output is one thing that a model can predict: the adapter's function `method`, the `meaning`
# of what it gives and, for quantiles, their levels. `times` are those of survival probabilities,
# which a prediction that nobody declared may turn out to be.
new_output <- function(adapter, method, quantile = NULL, times = NULL) {
  meaning <- switch(
    method,
    predict = adapter$meaning,
    predict_proba = "probability",
    predict_quantile = "quantile",
    predict_survival = "survival",
    decision_function = if (adapter$meaning %in% c("risk", "time")) adapter$meaning else "score"
  )
  list(
    method = method,
    meaning = meaning,
    quantiles = if (meaning == "quantile") quantile %||% adapter$quantiles,
    times = if (meaning %in% c("survival", "response")) times
  )
}

# The output with the first of the meanings in `wanted` that the model has, or else its first.
# `quantile` is the level wanted, if any, and `times` are those of a survival curve.
find_output <- function(adapter, wanted, quantile = NULL, times = NULL) {
  if (!is.null(quantile) && !is.null(adapter$predict_quantile)) {
    return(new_output(adapter, "predict_quantile", quantile))
  }
  # Later methods come first, as a link is cheaper than its inverse and ranks alike.
  offered <- lapply(rev(offered_methods(adapter)), new_output, adapter = adapter, times = times)
  meanings <- vapply(offered, `[[`, "", "meaning")
  meanings[is_undeclared(meanings)] <- "mean"
  if (adapter$picks_top_class && is.null(adapter$cutoffs)) {
    # The losses on classes apply the same rule, and so can share the probabilities.
    wanted <- replace(wanted, wanted == "class", "probability")
  }
  offered[[c(stats::na.omit(match(wanted, meanings)), length(offered))[1]]]
}

# The output that the user named as `method`.
named_output <- function(adapter, method, times = NULL) {
  offered <- offered_methods(adapter)
  if (!method %in% offered) {
    stop_pfi(
      "method",
      "This model has no {.val {method}} method; it offers {.val {offered}}.",
      i = if (method %in% c("predict_proba", "predict_survival")) probability_hint(adapter)
    )
  }
  new_output(adapter, method, times = times)
}

# A template for the adapter's hint, which needs `adapter` in scope.
probability_hint <- function(adapter) {
  if (is.null(adapter$predict_proba) && !is.null(adapter$probability_hint)) {
    "{adapter$probability_hint}"
  }
}
