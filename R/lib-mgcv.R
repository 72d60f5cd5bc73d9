#' @export
pfi_adapter.gam <- function(estimator, ...) {
  check_no_dots(...)
  offset <- estimator$call$offset
  link <- predicts(type = "link")
  response <- predicts(type = "response")
  if (!is.null(offset)) {
    # mgcv leaves out of its predictions an offset that was given as an argument.
    link <- function(estimator, X) {
      stats::predict(estimator, X) + eval(offset, X, environment(estimator$terms))
    }
    response <- function(estimator, X) estimator$family$linkinv(link(estimator, X))
  }
  outcome <- family_fields(estimator)
  adapter_from(
    gam_fields(estimator),
    response_methods(response, link, outcome$classes),
    outcome,
    packages = "mgcv",
    native = function(estimator, view, method) gam_native(estimator, view, link)
  )
}

# `terms` lists the variables inside smooths as if they were main effects.
gam_fields <- function(estimator) {
  frame <- estimator[["model"]]
  fields <- formula_fields(estimator$terms, lapply(frame, levels), frame, estimator$call$offset)
  # Smooths such as s(x, bs = "re") only take factors.
  summaries <- Filter(is.factor, estimator$var.summary)
  fields$prototypes[names(summaries)] <- lapply(summaries, `[`, 0)
  fields
}

gam_native <- function(estimator, view, link) {
  if (inherits(estimator$family, "general.family")) {
    decline_native("families with several linear predictors are not supported")
  }
  smooths <- lapply(estimator$smooth, function(smooth) {
    rlang::call2("c", !!!lapply(c(smooth$term, setdiff(smooth$by, "NA")), str2lang))
  })
  names(smooths) <- vapply(estimator$smooth, `[[`, "", "label")
  labels <- rlang::set_names(attr(estimator$pterms, "term.labels"))
  effects <- in_batches(function(data) stats::predict(estimator, data, type = "terms"), view$data)
  expressions <- c(lapply(labels, str2lang), smooths)
  columns <- expression_columns(list(effects), expressions[colnames(effects)], view)
  columns$direct[] <- FALSE
  offsets <- c(term_offsets(estimator$terms), estimator$call$offset)
  columns$tangled <- c(columns$tangled, unlist(lapply(offsets, columns_in, view)))
  native_model(
    columns,
    coefficients = rep(1, ncol(effects)),
    link = estimator$family$link,
    scores = function() in_batches(function(data) as_prediction(link(estimator, data)), view$data)
  )
}
