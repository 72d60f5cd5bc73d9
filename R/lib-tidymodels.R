#' @export
pfi_adapter.model_fit <- function(estimator, ...) {
  check_no_dots(...)
  loadNamespace("parsnip")
  methods <- parsnip_methods(estimator)
  adapter_from(
    methods,
    parsnip_fields(estimator),
    parsnip_inner(estimator, methods),
    packages = c("parsnip", estimator$spec$method$libs)
  )
}

# These serve workflows too, whose `predict()` is the same as that of the `fit` inside.
parsnip_methods <- function(fit) {
  classes <- if (fit$spec$mode == "classification") fit$lvl
  list(
    predict = function(estimator, X) {
      predictions <- stats::predict(estimator, X)
      stats::setNames(predictions, sub("^[.]pred_", "", names(predictions)))
    },
    predict_proba = if (!is.null(classes) && !is.null(fit$spec$method$pred$prob)) {
      function(estimator, X) {
        class_matrix(stats::predict(estimator, X, type = "prob"), classes, ".pred_")
      }
    },
    classes = classes,
    known = fit$spec$mode %in% c("classification", "regression"),
    attached = if (
      identical(fit$preproc$options$indicators, "one_hot") && length(fit$preproc$xlevels) > 0
    ) {
      "parsnip"
    }
  )
}

parsnip_fields <- function(fit) {
  preprocessing <- fit$preproc
  if (!is.null(preprocessing$terms)) {
    return(formula_fields(preprocessing$terms, preprocessing$xlevels, rows = Inf))
  }
  names <- preprocessing$x_var %||% preprocessing$x_names
  fields <- inner_fields(fit$fit)
  if (!is.null(names)) {
    fields[c("features", "required", "container")] <- list(names, NULL, "any")
    fields$outcome <- NULL
  }
  fields$outcome <- fields$outcome %||% columns_expression(setdiff(preprocessing$y_var, "..y"))
  fields
}

# `before` and `obstacle` describe a workflow's own preprocessing.
parsnip_inner <- function(fit, methods, before = NULL, obstacle = NULL) {
  terms <- fit$preproc$terms
  process <- if (!is.null(terms)) {
    function(data) parsnip::prepare_data(fit, (before %||% identity)(data))
  }
  options <- if (inherits(fit$fit, "glmnet")) list(s = rlang::eval_tidy(fit$spec$args$penalty))
  wrapper_fields(
    fit$fit,
    options,
    process %||% before,
    obstacle %||% formula_obstacle(terms),
    methods
  )
}

#' @export
pfi_adapter.workflow <- function(estimator, ...) {
  check_no_dots(...)
  fit <- workflows::extract_fit_parsnip(estimator)
  blueprint <- workflows::extract_mold(estimator)$blueprint
  methods <- parsnip_methods(fit)
  predictors <- as.list(blueprint$ptypes$predictors)
  others <- do.call(c, unname(lapply(blueprint$extra_role_ptypes, as.list)))
  others <- Filter(Negate(hardhat::is_case_weights), others)
  forge <- function(data) hardhat::forge(data, blueprint)$predictors
  obstacle <- recipe_obstacle(blueprint$recipe) %||% formula_obstacle(blueprint$terms$predictors)
  adapter_from(
    methods,
    if (length(estimator$post$actions) == 0) parsnip_inner(fit, methods, forge, obstacle),
    outcome = workflow_outcome(estimator),
    environment = environment(workflows::extract_preprocessor(estimator)),
    if (!is.null(blueprint$recipe)) recipe_outcome(blueprint$recipe, blueprint$ptypes$outcomes),
    features = setdiff(names(predictors), offset_names(blueprint$terms$predictors)),
    required = c(names(predictors), names(others)),
    prototypes = c(predictors, others),
    new_levels = TRUE,
    packages = c("workflows", generics::required_pkgs(estimator))
  )
}

# The columns that `terms` (or NULL) use in offsets only.
offset_names <- function(terms) {
  if (!is.null(attr(terms, "offset"))) {
    fields <- formula_fields(terms)
    setdiff(fields$required, fields$features)
  }
}
