#' @export
pfi_adapter.model_fit <- function(estimator, ...) {
  use_library("parsnip")
  inner <- parsnip_inner(estimator)
  parsnip_adapter(
    estimator,
    inner,
    list(...),
    inputs = parsnip_inputs(estimator, inner),
    outcome = parsnip_outcome(estimator, inner)
  )
}

parsnip_inner <- function(fit) {
  penalty <- if (inherits(fit$fit, "glmnet")) rlang::eval_tidy(fit$spec$args$penalty)
  inner_model(if (is_number(penalty)) model_options(fit$fit, s = penalty) else fit$fit)
}

# This serves workflows too, whose `predict()` is the same as that of the `fit` inside. `before`
# and `obstacle` describe a workflow's own preprocessing, and `...` goes to `wrap_adapter()`.
parsnip_adapter <- function(
  fit,
  inner,
  options,
  ...,
  before = NULL,
  obstacle = NULL,
  packages = NULL
) {
  predicts <- function(...) rlang::inject(adapter_predict(..., !!!options))
  own <- predicts()
  shares <- predicts(type = "prob")
  mode <- fit$spec$mode
  classes <- if (mode == "classification") fit$lvl
  terms <- fit$preproc$terms
  is_one_hot <- identical(fit$preproc$options$indicators, "one_hot") &&
    length(fit$preproc$xlevels) > 0
  wrap_adapter(
    # Options may change the wrapper's predictions in ways that the inner model knows nothing of.
    if (length(options) == 0) inner,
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
    ...,
    process = if (is.null(terms)) {
      before
    } else {
      function(X) parsnip::prepare_data(fit, (before %||% identity)(X))
    },
    obstacle = obstacle %||% formula_obstacle(terms),
    inner_classes = parsnip_codes(fit, classes),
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

# For xgboost, parsnip codes the event as 1, and that is the first of two classes by default.
parsnip_codes <- function(fit, classes) {
  if (identical(fit$spec$engine, "xgboost")) {
    is_second <- identical(rlang::eval_tidy(fit$spec$eng_args$event_level), "second")
    if (length(classes) == 2 && !is_second) rev(classes) else classes
  }
}

parsnip_inputs <- function(fit, inner) {
  preprocessing <- fit$preproc
  if (!is.null(preprocessing$terms)) {
    return(adapter_formula(preprocessing$terms, preprocessing$xlevels, rows = Inf))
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

# The outcome as the formula that `fit` was given has it, or else by its names.
parsnip_outcome <- function(fit, inner) {
  preprocessing <- fit$preproc
  if (!is.null(preprocessing$terms)) {
    return(adapter_outcome(preprocessing$terms, with_surv(preprocessing$terms)))
  }
  if (is.null(preprocessing$x_var %||% preprocessing$x_names)) {
    # The engine got the formula itself.
    own <- (inner$adapter %||% try_quietly(pfi_adapter(fit$fit)))$outcome
    if (!is.null(own$expression)) {
      return(own)
    }
  }
  adapter_outcome(setdiff(as.character(preprocessing$y_var), "..y"))
}
