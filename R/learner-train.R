# Trains any kind of learner, with `model_options()` inside or around it.

# Whether `estimator` still has to be trained. With a `method` function, a function
# of one argument can be the model itself.
is_learner <- function(estimator, method = NULL) {
  bare <- unwrap_options(estimator)$estimator
  if (is.function(bare) && is.function(method)) {
    arguments <- formals(args(bare))
    required <- vapply(arguments, rlang::is_missing, logical(1)) & names(arguments) != "..."
    if (sum(required) < 2) {
      return(FALSE)
    }
  }
  !is.null(learner_kind(bare))
}

# What is known of the outcome before training.
learner_outcome <- function(learner, X) {
  bare <- unwrap_options(learner)$estimator
  adapter_outcome(learner_kind(bare)$outcome(bare, X))
}

train_learner <- function(learner, training) {
  held <- unwrap_options(learner)
  kind <- learner_kind(held$estimator)
  if (!is.null(training$offset) && !"offset" %in% kind$takes) {
    stop_pfi(
      "offset",
      "{.arg offset} is given, but the learner cannot be trained with one.",
      i = "Use a learner {.code function(X, y, offset)}."
    )
  }
  if (!"weights" %in% kind$takes) {
    training$weights <- NULL
  }
  start_stream(training$seed, purpose = 1)
  with_options(kind$train(held$estimator, training), held$options)
}

# Trains `learner` without the columns at positions `left_out`. Returns the `estimator`, and which
# of the feature columns it `kept`.
train_without <- function(learner, training, left_out) {
  held <- unwrap_options(learner)
  without <- learner_kind(held$estimator)$without
  X <- training$X
  all <- feature_positions(training)
  if (!is.null(without) || all(all %in% left_out)) {
    # The columns have to stay, so they are made useless.
    start_stream(training$seed, purpose = 4)
    X <- shuffle_columns(X, left_out, sample.int(nrow(X)))
    if (!is.null(without)) {
      held$estimator <- without(held$estimator, column_names(X)[left_out])
    }
    left_out <- NULL
  }
  rest <- new_training(
    X,
    training$y,
    c(training$reserved, left_out),
    training$seed,
    training$offset,
    training$weights
  )
  list(
    estimator = train_learner(structure(held, class = "pfi_model_options"), rest),
    kept = !all %in% left_out
  )
}
