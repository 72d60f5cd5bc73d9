# Fits and scores any method. The verbs and the one-call functions are thin layers over these.

# `arguments` holds the per-row ones. The columns that they name, and those at positions
# `reserved`, are not features.
fit_method <- function(object, X, y, arguments = list(), reserved = integer()) {
  trains <- !is.null(object$learner)
  declared <- declared_outcome(object, X)
  outcome <- if (trains || !is.null(y)) {
    resolve_outcome(y, X, declared)
  } else {
    list(columns = outcome_columns(declared, X))
  }
  arguments <- row_arguments(arguments, X)
  reserved <- unique(c(outcome$columns, arguments$columns, reserved))
  if (trains && length(outcome$columns) == 0) {
    twins <- outcome_twins(outcome$values, X, setdiff(seq_len(ncol(X)), reserved))
    if (length(twins) > 0) {
      inform_pfi(
        "outcome",
        "{.field {column_names(X)[twins]}} {?is/are} the outcome, and so not learnt from."
      )
    }
    reserved <- c(reserved, twins)
  }
  object["features_groups"] <- list(named_groups(object$features_groups, X))
  object$recorded <- record_columns(take_columns(X, setdiff(seq_len(ncol(X)), reserved)))
  fit_parts <- method_traits(object)$fit_parts
  object$seen <- row_record(X, outcome_vector(y, X), outcome$columns)
  if (!trains && is.null(fit_parts)) {
    return(object)
  }
  seed <- resolve_seed(object$random_state)
  withr::local_preserve_seed()
  offset <- check_offset(arguments$values$offset)
  training <- new_training(
    X,
    if (trains) outcome$values,
    reserved,
    seed,
    offset,
    if (trains) check_weights(arguments$values$weights)
  )
  if (trains) {
    object["estimator"] <- list(train_learner(object$learner, training))
  }
  if (!is.null(fit_parts)) {
    parts <- fit_parts(object, training)
    object[names(parts)] <- parts
  }
  object
}

# What the learner or the fitted model says of its outcome.
declared_outcome <- function(object, X) {
  if (is.null(object$learner)) {
    bind_model(object$estimator, object$method)$adapter$outcome
  } else {
    learner_outcome(object$learner, X)
  }
}

# A position stands for the column that is there now, wherever later data have it.
named_groups <- function(groups, X) {
  if (is.null(groups) || is.null(colnames(X))) {
    return(groups)
  }
  names <- column_names(X)
  as_names <- function(group) {
    if (is.numeric(group)) names[resolve_groups(list(group), names)[[1]]] else group
  }
  if (is.list(groups)) lapply(groups, as_names) else as_names(groups)
}

# The fitted model's `view` of the training data, with the `positions` and `members` of the groups.
training_groups <- function(object, training) {
  model <- bind_model(object$estimator, object$method, object$recorded)
  # No prediction is made, so any offset will do.
  offset <- if (!is.null(model$adapter$offset)) numeric(nrow(training$X))
  view <- align_view(model, training$X, training$reserved, offset)
  c(list(view = view), locate_groups(object$features_groups, training$X, view))
}

# `arguments` are those of `importance()` after `y`.
score_method <- function(object, X, y, arguments) {
  measurement <- measure_method(object, X, y, arguments)
  result <- conclude(measurement, object$statistical_test, object$n_jobs)
  method_traits(object)$finish(result, measurement)
}

measure_method <- function(object, X, y, arguments) {
  if (needs_fit(object)) {
    stop_pfi("unfitted", "Call {.fn fit} on this {object$name} before {.fn importance}.")
  }
  traits <- method_traits(object)
  given <- names(Filter(function(value) !is.null(value) && !isFALSE(value), arguments))
  refused <- intersect(given, traits$refuses)
  if (length(refused) > 0) {
    stop_pfi("argument", "{.fn {object$name}} does not take {.arg {refused}}.")
  }
  seed <- resolve_seed(object$random_state)
  withr::local_preserve_seed()
  traits$measure(object, rlang::inject(new_request(X, seed, y, !!!arguments)))
}

scoring_argument_names <- function() {
  setdiff(names(formals(new_request)), c("X", "seed", "y", "is_fold"))
}

# A probe for the daemons that will train the learner of `object`: the same work on a few rows.
learner_probe <- function(object, X, y, arguments, reserved, seed) {
  rows <- spread(nrow(X), 200)
  arguments <- slice_arguments(c(list(y = y), arguments), X, rows)
  new_probe(
    fit_and_predict,
    object[c("learner", "method", "loss")],
    take_rows(X, rows),
    arguments,
    reserved,
    seed
  )
}

fit_and_predict <- function(parts, X, arguments, reserved, seed) {
  plain <- new_method(
    "PFI",
    parts$learner,
    NULL,
    parts$method,
    random_state = seed,
    engine = "predict"
  )
  plain["loss"] <- list(parts$loss)
  fitted <- fit_method(plain, X, arguments$y, arguments[-1], reserved)
  problem <- new_problem(fitted, rlang::inject(new_request(X, seed, !!!arguments)))
  lapply(problem$scorings, function(scoring) {
    list(scoring$baseline, lapply(scoring$losses, `[[`, "baseline"))
  })
}
