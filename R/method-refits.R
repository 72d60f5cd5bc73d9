# What LOCO and LOCI share: training a learner on some of the features, and predicting with that.

new_refit_method <- function(name, ...) {
  object <- new_method(name, ...)
  if (is.null(object$learner)) {
    stop_learner_needed(name)
  }
  object
}

# Trains the learner of `object` without each of the named lists of positions in `left_out`.
# `phrase` says how such a fit relates to its name.
train_refits <- function(object, training, left_out, phrase) {
  map_tasks(
    Map(function(name, group) list(name = name, positions = group), names(left_out), left_out),
    refit_runner,
    list(learner = object$learner, training = training, phrase = phrase),
    "Refits",
    method_code(object),
    learner_probe(
      object,
      training$X,
      training$y,
      training[c("offset", "weights")],
      training$reserved,
      training$seed
    )
  )
}

# Returns `function(group)`, which trains the learner without it.
refit_runner <- function(learner, training, phrase) {
  function(group) {
    with_context(
      train_without(learner, training, group$positions),
      "learner",
      "The learner failed {phrase} {.field {group$name}}.",
      i = "It must work on whichever columns it is given, as {.code y ~ .} does."
    )
  }
}

# Returns `function(group, scoring)`: what that refit of `object` predicts for the rows of a
# `problem`, in place of the scoring's baseline.
refit_predictor <- function(object, problem, request, phrase) {
  X <- take_rows(request$X, problem$sample$positions)
  recorded <- match_columns(names(object$recorded), X, problem$reserved)
  function(group, scoring) {
    refit <- object$refits[[group]]
    model <- bind_model(
      refit$estimator,
      object$method,
      if (!is.null(colnames(X))) object$recorded[refit$kept]
    )
    # The left-out columns are hidden, so a model that still reads them cannot pass.
    view <- align_view(model, take_columns(X, recorded[refit$kept]), offset = problem$view$offset)
    predictor <- new_predictor(model, scoring$predictor$output, scoring$predictor$seed)
    predict <- if (isTRUE(scoring$independent)) predict_in_batches else predict_view
    prediction <- predict(predictor, view)
    if (anyNA(prediction)) {
      stop_pfi(
        "prediction",
        "The model {phrase} {.field {names(object$refits)[group]}} gave a missing prediction."
      )
    }
    encode_prediction(prediction, scoring$target)
  }
}
