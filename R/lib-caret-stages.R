# What caret does to the predictors before its model sees them.

caret_process <- function(estimator) {
  recipe <- estimator$recipe
  if (!is.null(recipe)) {
    return(function(data) {
      recipes::bake(recipe, with_recipe_columns(recipe, data), recipes::all_predictors())
    })
  }
  if (is.null(estimator$terms) && is.null(estimator$preProcess)) {
    return(NULL)
  }
  function(data) {
    if (!is.null(estimator$terms)) {
      data <- caret_design(estimator, data)
    }
    if (is.null(estimator$preProcess)) data else stats::predict(estimator$preProcess, data)
  }
}

caret_design <- function(estimator, data) {
  frame <- variable_frame(estimator$terms, data, estimator$xlevels)
  design <- stats::model.matrix(attr(frame, "terms"), frame, estimator$contrasts)
  design[, colnames(design) != "(Intercept)", drop = FALSE]
}

caret_stages <- function(estimator) {
  recipe <- estimator$recipe
  if (!is.null(recipe)) {
    return(recipe_stages(recipe, function(X) with_recipe_columns(recipe, X)))
  }
  design <- function(X) caret_design(estimator, X)
  c(
    if (!is.null(estimator$terms)) {
      list(formula_stage(design, estimator$terms, estimator$xlevels, estimator$contrasts))
    },
    if (!is.null(estimator$preProcess)) preprocess_stages(estimator$preProcess)
  )
}

# A `preProcess` object applies its methods in a fixed order, so it can be cut into parts.
preprocess_stages <- function(object) {
  methods <- object$method
  powers <- c("BoxCox", "YeoJohnson", "expoTrans", "invHyperbolicSine")
  scalings <- c("range", "center", "scale")
  projections <- c("pca", "ica", "spatialSign")
  imputations <- c("knnImpute", "bagImpute", "medianImpute")
  known <- c(powers, scalings, imputations, projections, "remove", "ignore", "keep")
  if (!is.list(methods) || !all(names(methods) %in% known)) {
    return(list(process_stage(function(X) stats::predict(object, X))))
  }
  columns_of <- function(names) as.character(unlist(methods[names]))
  stage <- function(names, sources, reads = columns_of(names), ..., independent = TRUE) {
    part <- object
    part$method <- methods[names(methods) %in% c(names, "keep")]
    # These are applied whatever the methods are.
    if (!identical(names, powers)) {
      part[c("bc", "yj", "et", "invHyperbolicSine")] <- list(NULL)
    }
    if (!identical(names, projections)) {
      part["wildcards"] <- list(NULL)
    }
    if (any(names %in% names(methods))) {
      process <- function(X) stats::predict(part, X)
      list(process_stage(process, sources, reads, ..., independent = independent))
    }
  }
  is_signed <- "spatialSign" %in% c(names(methods), unlist(object$wildcards))
  c(
    stage("remove", list()),
    stage(powers, "same"),
    stage(scalings, "same", affine = TRUE),
    stage("knnImpute", "all", independent = FALSE),
    stage("bagImpute", "all", NULL, independent = FALSE),
    stage("medianImpute", "same", NULL),
    stage(projections, if (is_signed) "all" else list(), affine = !is_signed)
  )
}
