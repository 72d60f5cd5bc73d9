# Checks a model and data against each other, and readies them for any engine.

# The rows that are scored: their `positions` among the `given` rows of `X`, with their `weights`,
# `strata` and `clusters`. The rest were `dropped`, or are `undrawn` because of `max_samples`.
new_sample <- function(
  positions,
  given,
  weights = NULL,
  strata = NULL,
  clusters = NULL,
  undrawn = NULL
) {
  dropped <- given - length(positions) - length(undrawn)
  list(
    positions = positions,
    size = length(positions),
    dropped = dropped,
    n_undrawn = length(undrawn),
    left_out = if (dropped > 0) seq_len(given)[-c(positions, undrawn)],
    weights = check_weights(weights[positions]),
    strata = check_strata(slice_optional(strata, positions)),
    clusters = check_clusters(slice_optional(clusters, positions))
  )
}

inform_left_out <- function(sample, aligned) {
  view <- aligned$view
  inform_dropped(sample$left_out, aligned$y, view$data, view$inputs, view$offset)
}

# The evaluation problem of a fitted method `object`:
# * `model`, and its `view` of the rows in the `sample`.
# * `groups`: named positions in `X`; `members`: the same in the view.
# * `reserved`: the positions in `X` that are not features.
# * `scorings`: one for each prediction that the losses need.
# * `on_training`: whether these are rows that the model was trained on.
# * `assumptions`: what had to be taken on trust.
# `swaps` says that the groups will be permuted.
new_problem <- function(object, request, swaps = FALSE) {
  model <- bind_model(object$estimator, object$method, object$recorded)
  if (isTRUE(object$engine != "predict") && !is.null(model$adapter$validate)) {
    model$adapter$validate(model$estimator)
  }
  losses <- load_losses(object$loss)
  outputs <- loss_outputs_of(losses, model$adapter, object$method)
  assumed <- with_assumptions(align_request(model, request))
  aligned <- assumed$value
  groups <- locate_groups(object$features_groups, request$X, aligned$view, aligned$outcome)

  sources <- output_sources(outputs, model$adapter)
  predictors <- lapply(outputs[unique(sources)], new_predictor, model = model, seed = request$seed)
  usable <- has_values(aligned$y) & has_values(aligned$view$offset %||% TRUE)
  predict <- function(predictor, view) {
    if (swaps && object$engine != "predict") predict_with_pairs(predictor, view, groups$members)
  }
  undrawn <- undrawn_rows(which(usable), request$max_samples, request$seed, aligned$strata)
  predicted <- predict_usable(predictors, aligned$view, replace(usable, undrawn, FALSE), predict)
  rows <- predicted$rows
  sample <- new_sample(
    rows,
    nrow(request$X),
    aligned$weights,
    aligned$strata,
    if (!request$is_fold) aligned$clusters,
    undrawn
  )
  inform_left_out(sample, aligned)

  scorings <- without_repeats(plan_scorings(
    losses,
    outputs,
    Map(c, lapply(predictors, function(one) list(predictor = one)), predicted$outputs)[match(
      sources,
      unique(sources)
    )],
    list(
      y = vctrs::vec_slice(aligned$y, rows),
      weights = sample$weights,
      strata = aligned$risk_strata[rows]
    ),
    object$method
  ))
  check_time_units(model, scorings[[1]], request$X, predicted$view)
  verify_outcome(model, scorings[[1]], request, predicted)
  warn_if_bad(scorings, sample$weights)
  on_training <- !request$is_fold &&
    is_on_training(object, model, request, predicted$view, vctrs::vec_slice(aligned$y, rows))
  if (!on_training && length(undrawn) > 0) {
    on_training <- is_drawn_from_training(object, model, request, aligned, usable)
  }
  list(
    model = model,
    view = predicted$view,
    sample = sample,
    groups = groups$positions,
    members = groups$members,
    reserved = aligned$reserved,
    scorings = scorings,
    on_training = on_training,
    assumptions = c(assumed$assumptions, scorings[[1]]$target$assumption)
  )
}

# A model that `fit()` did not train knows its own rows best.
is_on_training <- function(object, model, request, view, y) {
  by_fit <- function() {
    !is.null(object$seen) &&
      isTRUE(holds_rows(object$seen, request$X, outcome_vector(request$y, request$X)))
  }
  if (!is.null(object$seen) && !is.null(object$learner)) {
    return(by_fit())
  }
  own <- if (!is.null(model$adapter$trained_on)) {
    model$adapter$trained_on(model$estimator, model_table(view, model$adapter$inputs$container), y)
  }
  if (rlang::is_bool(own)) own else by_fit()
}

# Some models know their rows only as a whole, which may be the `usable` ones or the complete ones.
is_drawn_from_training <- function(object, model, request, aligned, usable) {
  view <- aligned$view
  is_training <- function(rows) {
    is_on_training(
      object,
      model,
      request,
      slice_view(view, rows),
      vctrs::vec_slice(aligned$y, rows)
    )
  }
  wholes <- unique(list(which(usable), which(usable & complete_rows(view$data, view$inputs))))
  !is.null(Find(is_training, Filter(length, wholes)))
}

# `y`, unless it names columns of `X`.
outcome_vector <- function(y, X) {
  if (!names_columns(y, X)) y
}

# For each of `outputs`, the first of them that the same call gives.
output_sources <- function(outputs, adapter) {
  calls <- lapply(outputs, function(output) {
    list(adapter[[output$method]], output$quantiles, output$times)
  })
  first_identical(calls)
}

# Rows without an outcome or a prediction leave, as receivers and as donors. Returns the `rows`
# that stay, their `view`, and the `outputs` of `predict_untouched()` for each of `predictors`.
# `shortcut(predictor, view)` gives those by other means, or NULL.
predict_usable <- function(predictors, view, usable, shortcut = function(...) NULL) {
  rows <- seq_along(usable)
  repeat {
    if (sum(usable) < 2) {
      stop_pfi(
        "data",
        "{.arg X} must have at least two rows with an outcome and a prediction, not {sum(usable)}."
      )
    }
    rows <- rows[usable]
    view <- slice_view(view, if (!all(usable)) which(usable))
    # Predicting again after rows leave matters for a model that looks at the whole batch.
    outputs <- lapply(predictors, function(one) {
      shortcut(one, view) %||% predict_untouched(one, view)
    })
    predictions <- lapply(outputs, `[[`, "prediction")
    if (!anyNA(predictions, recursive = TRUE)) {
      break
    }
    usable <- Reduce(`&`, lapply(predictions, has_values))
  }
  if (!all(is.finite(unlist(lapply(Filter(is.numeric, predictions), range))))) {
    stop_pfi("prediction", "The model must give finite predictions, but some for {.arg X} are not.")
  }
  list(rows = rows, view = view, outputs = outputs)
}

# Refuses a numeric outcome that is not on the model's scale.
verify_outcome <- function(model, scoring, request, predicted) {
  target <- scoring$target
  declared <- model$adapter$outcome
  if (
    !is.null(model$method) ||
      target$task != "numbers" ||
      length(target$truth) > 1 ||
      target$meaning == "score"
  ) {
    return(invisible())
  }
  y <- target$truth[[1]]
  centre <- if (is.matrix(scoring$baseline)) rowMeans(scoring$baseline) else scoring$baseline
  if (!is.null(request$y)) {
    check_outcome_scale(
      y,
      centre,
      declared,
      take_rows(request$X, predicted$rows),
      model_table(predicted$view, "any")
    )
  } else if (!is.null(declared$verify)) {
    declared$verify(y, centre)
  }
}

warn_if_bad <- function(scorings, weights) {
  for (scoring in scorings) {
    is_calibrated <- function(loss) loss$kernel %in% c("log_loss", "brier")
    calibrated <- any(vapply(scoring$losses, is_calibrated, logical(1)))
    target <- scoring$target
    # Where nobody declared what is predicted, a pinball loss says that it is a quantile.
    if (is_undeclared(scoring$predictor$model$adapter$meaning) && NCOL(scoring$baseline) == 1) {
      target$quantiles <- unlist(lapply(scoring$losses, `[[`, "quantile"))[1]
    }
    fault <- baseline_fault(target, scoring$baseline, calibrated, weights)
    if (!is.null(fault)) {
      return(warn_baseline(fault, scoring$target$task))
    }
  }
}
