#' @export
pfi_adapter.SuperLearner <- function(estimator, ...) {
  packages <- use_library("SuperLearner")
  weights <- estimator$coef
  options <- list(...)
  # Learners without weight are not worth calling. The library would skip negative weights too.
  options$onlySL <- options$onlySL %||% (is.numeric(weights) && all(weights >= 0))
  own <- rlang::exec(adapter_predict, !!!options)
  predict <- function(estimator, X) own(estimator, X)$pred
  is_binary <- estimator$family$family == "binomial"
  members <- super_learner_members(estimator)
  prototypes <- do.call(c, lapply(members, function(member) member$inputs$prototypes))
  new_pfi_adapter(
    predict = predict,
    predict_proba = if (is_binary) predict,
    meaning = if (is_binary) "probability" else "mean",
    classes = if (is_binary) code_labels(2),
    coded = is_binary,
    # It keeps no levels itself, and some learners code factors by their order.
    inputs = adapter_inputs(
      estimator$varNames,
      prototypes = Filter(function(prototype) nlevels(prototype) > 0, prototypes)
    ),
    packages = c(packages, unlist(lapply(members, `[[`, "packages")))
  )
}

# The adapters of those of its learners that pfi knows.
super_learner_members <- function(estimator) {
  lapply(unname(estimator$fitLibrary), function(fit) {
    if (is.list(fit)) inner_model(fit[["object"]])$adapter
  })
}
