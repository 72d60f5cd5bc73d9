# Scores the models that a result of resampling holds, each on its own fold.

# `build(model)` gives the method, and `arguments` are those of `importance()` after `y`.
score_resampled <- function(build, estimator, y, arguments) {
  resampled <- read_resampled(estimator)
  if (resampled$hides_groups && is.null(arguments$clusters)) {
    inform_pfi(
      "clusters",
      "The split keeps groups whole, but does not record them, so rows count as independent.",
      i = "Name their column in {.arg clusters}."
    )
  }
  recorded <- resampled$arguments[setdiff(names(resampled$arguments), names(arguments))]
  inputs <- open_inputs(build(resampled$models[[1]]), resampled$X, y, c(arguments, recorded))
  object <- inputs$object
  seed <- resolve_seed(object$random_state)
  withr::local_preserve_seed()
  outcome <- resolve_outcome(inputs$y, inputs$X, declared_outcome(object, inputs$X))
  score_folds(inputs, resampled$folds, outcome, seed, models = resampled$models)
}

# Refuses those of the arguments `given` that would choose other rows.
check_own_folds <- function(given) {
  refused <- intersect(given, c("X", "cv", "cv_groups", "permutations"))
  if (length(refused) > 0) {
    stop_pfi(
      "argument",
      "A result of resampling has its own data and folds, so it takes no {.arg {refused}}.",
      i = "To score other rows, take a model out of it, as {.fn extract_workflow} does."
    )
  }
}
