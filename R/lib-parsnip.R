#' @export
pfi_adapter.model_fit <- function(estimator, ..., s = NULL, penalty = s) {
  use_library("parsnip")
  inner <- parsnip_inner(estimator, penalty)
  parsnip_adapter(
    estimator,
    inner,
    list(...),
    penalty,
    inputs = parsnip_inputs(estimator, inner),
    outcome = parsnip_outcome(estimator, inner)
  )
}

parsnip_inner <- function(fit, penalty) {
  if (!inherits(fit$fit, "glmnet")) {
    return(inner_model(fit$fit))
  }
  inner_model(model_options(fit$fit, s = penalty %||% rlang::eval_tidy(fit$spec$args$penalty)))
}

# This serves workflows too, whose `predict()` is the same as that of the `fit` inside. `before`,
# its `stages`, whether it `is_unsupervised`, and `own_rule` describe what a workflow adds. `...`
# goes to `wrap_adapter()`.
parsnip_adapter <- function(
  fit,
  inner,
  options,
  penalty,
  ...,
  before = NULL,
  stages = NULL,
  is_unsupervised = TRUE,
  own_rule = FALSE,
  packages = NULL
) {
  # Other options may change the predictions in ways that the inner model knows nothing of.
  own_rule <- own_rule || length(options) > 0
  options$penalty <- penalty
  predicts <- function(...) rlang::inject(adapter_predict(..., !!!options))
  own <- predicts()
  shares <- predicts(type = "prob")
  mode <- fit$spec$mode
  classes <- if (mode == "classification") fit$lvl
  terms <- fit$preproc$terms
  prepare <- function(X) parsnip::prepare_data(fit, X)
  is_xgboost <- identical(fit$spec$engine, "xgboost")
  is_one_hot <- identical(fit$preproc$options$indicators, "one_hot") &&
    length(fit$preproc$xlevels) > 0
  wrap_adapter(
    inner,
    predict = function(estimator, X) {
      predictions <- own(estimator, X)
      if (mode == "quantile regression") {
        return(as.matrix(predictions[[1]]))
      }
      stats::setNames(predictions, sub("^[.]pred_", "", names(predictions)))
    },
    predict_proba = if (!is.null(classes) && !is.null(fit$spec$method$pred$prob)) {
      function(estimator, X) class_matrix(shares(estimator, X), classes, ".pred_")
    },
    # The inner model's own curves are the same, and much quicker.
    predict_survival = if (
      !is.null(fit$spec$method$pred$survival) &&
        (own_rule || is.null(inner$adapter$predict_survival))
    ) {
      function(estimator, X, times) {
        tables <- predicts(type = "survival", eval_time = times)(estimator, X)$.pred
        matrix(
          unlist(lapply(tables, .subset2, ".pred_survival")),
          ncol = length(times),
          byrow = TRUE
        )
      }
    },
    ...,
    process = if (is.null(terms)) {
      if (is_xgboost && !is.null(before)) function(X) as_xgboost_reads(before(X)) else before
    } else {
      function(X) prepare((before %||% identity)(X))
    },
    stages = c(
      stages,
      if (!is.null(terms)) list(formula_stage(prepare, terms, fit$preproc$xlevels))
    ),
    parameters = if (is_unsupervised && !own_rule) inner$adapter$parameters,
    inner_classes = parsnip_codes(fit, classes),
    own_rule = own_rule,
    meaning = switch(
      mode,
      classification = "class",
      regression = "mean",
      "quantile regression" = "quantile",
      "censored regression" = "time",
      "unknown"
    ),
    quantiles = fit$spec$quantile_levels,
    classes = classes,
    packages = c("parsnip", fit$spec$method$libs, packages),
    attached = if (is_one_hot) "parsnip"
  )
}

# parsnip makes a sparse matrix of a table with any sparse column, and xgboost takes the zeros that
# this leaves out for missing values.
as_xgboost_reads <- function(data) {
  if (
    !is.data.frame(data) ||
      !isNamespaceLoaded("sparsevctrs") ||
      !sparsevctrs::has_sparse_elements(data)
  ) {
    return(data)
  }
  columns <- lapply(frame_columns(data), function(values) {
    values <- values + 0
    replace(values, values == 0, NA)
  })
  vctrs::new_data_frame(columns)
}

# For xgboost, parsnip codes the event as 1, and that is the first of two classes by default.
parsnip_codes <- function(fit, classes) {
  if (identical(fit$spec$engine, "xgboost")) {
    is_second <- identical(rlang::eval_tidy(fit$spec$eng_args$event_level), "second")
    if (length(classes) == 2 && !is_second) rev(classes) else classes
  }
}

# Whether the engine was fitted on the user's formula, and not on columns that parsnip picked.
has_engine_formula <- function(fit) {
  !any(c("terms", "x_var", "x_names") %in% names(fit$preproc))
}

# The terms of an engine that pfi has no adapter for, if it keeps them.
engine_terms <- function(fit) {
  terms <- try_quietly(stats::terms(fit$fit))
  if (inherits(terms, "terms")) terms
}

parsnip_inputs <- function(fit, inner) {
  preprocessing <- fit$preproc
  if (!is.null(preprocessing$terms)) {
    return(adapter_formula(preprocessing$terms, preprocessing$xlevels, rows = Inf))
  }
  terms <- if (is.null(inner) && has_engine_formula(fit)) engine_terms(fit)
  if (!is.null(terms)) {
    known <- adapter_formula(terms, rows = Inf)
    return(adapter_inputs(known$features, known$required, constants = known$constants))
  }
  own <- inner$adapter$inputs %||% adapter_inputs(new_levels = TRUE)
  names <- preprocessing$x_var %||% preprocessing$x_names
  adapter_inputs(
    names %||% own$features,
    if (is.null(names)) own$required,
    own$prototypes,
    if (is.null(names)) "data.frame" else "any",
    constants = own$constants,
    new_levels = own$new_levels,
    prepare = own$prepare
  )
}

# parsnip's own record of a formula's outcome has its names, but not its transformation.
parsnip_outcome <- function(fit, inner) {
  if (!has_engine_formula(fit) && is.null(fit$preproc$terms)) {
    return(adapter_outcome(setdiff(as.character(fit$preproc$y_var), "..y")))
  }
  if (has_engine_formula(fit) && !is.null(inner$adapter$outcome$expression)) {
    return(inner$adapter$outcome)
  }
  terms <- fit$preproc$terms %||% engine_terms(fit)
  adapter_outcome(terms, with_surv(terms))
}
