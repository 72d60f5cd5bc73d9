#' Adapt a model that holds another
#'
#' A wrapper such as a workflow keeps a fitted model behind some preprocessing.
#' `wrap_adapter()` is [new_pfi_adapter()] for such a class. It adds what the inner
#' model's adapter knows: the meaning of its predictions, its decision values and
#' survival curves, its offset, its training rows and its native form.
#'
#' Few wrappers pass an offset on when they predict. So where there is one, pfi
#' calls the inner model on the processed data itself.
#'
#' @param estimator The inner model, or [model_options()] of it.
#' @param inner The result of `inner_model()`.
#' @param predict,predict_proba The wrapper's own functions. For a classifier with
#'   probabilities, `predict` is used only if it, or the inner model, may have a
#'   decision rule of its own. Without either, pfi calls the inner model.
#' @param ... Further arguments of [new_pfi_adapter()].
#' @param process `function(X)`, giving what the inner model is passed; `NULL` if
#'   that is `X`.
#' @param stages A list of [process_stage()]s that in turn do what `process` does, and
#'   stand for it if it is `NULL`. Their result may hold further columns. Without
#'   them, `process` must make each of its columns from one column.
#' @param inner_classes If the inner model knows its classes only as codes: the
#'   label of each code in turn, where that is known.
#' @param own_rule `TRUE` if the wrapper may change what the inner model predicts,
#'   as a threshold or a bound does. Only its own functions are then called.
#' @inheritParams new_pfi_adapter
#' @return `inner_model()` returns a list that holds the inner `adapter`, or `NULL`
#'   if pfi does not know the model. `wrap_adapter()` returns an adapter.
#' @examples
#' pfi_adapter.logged <- function(estimator, ...) {
#'   wrap_adapter(
#'     inner_model(estimator$fit),
#'     predict = function(estimator, X) predict(estimator$fit, log(X)),
#'     process = log,
#'     features = c("wt", "hp"),
#'     outcome = "mpg"
#'   )
#' }
#' .S3method("pfi_adapter", "logged", pfi_adapter.logged)
#'
#' fit <- lm(mtcars$mpg ~ wt + hp, log(mtcars[c("wt", "hp")]))
#' pfi_importance(structure(list(fit = fit), class = "logged"), mtcars)
#' @export
wrap_adapter <- function(
  inner,
  predict = NULL,
  predict_proba = NULL,
  ...,
  process = NULL,
  stages = NULL,
  inner_classes = NULL,
  own_rule = FALSE,
  meaning = NULL,
  quantiles = NULL,
  predict_survival = NULL,
  offset = NULL,
  classes = NULL,
  cutoffs = NULL,
  probability_hint = NULL,
  trained_on = NULL,
  parameters = if (length(stages) == 0 && !own_rule) inner$adapter$parameters
) {
  check_optional(
    list(inner = inner),
    function(x) is.list(x) && !is.null(x$adapter),
    "inner_model()"
  )
  check_optional(list(process = process), is.function, "a function")
  are_stages <- function(x) is.list(x) && all(vapply(x, inherits, logical(1), "pfi_stage"))
  check_optional(list(stages = stages), are_stages, "a list of process_stage()s")
  check_optional(list(inner_classes = inner_classes), is.character, "text")
  check_flag(own_rule, "own_rule")
  own <- inner$adapter
  labels <- inner_labels(own, classes, inner_classes)
  if (length(stages) > 0) {
    process <- process %||% function(X) run_stages(stages, X)
  } else if (!is.null(process)) {
    stages <- list(process_stage(process, "one"))
  }
  wrapped <- list(inner = inner, process = process, stages = stages, classes = labels %||% classes)
  is_open <- !is.null(own) && !own_rule && (is.null(classes) || !is.null(labels))
  through <- function(method) {
    if (is_open && !is.null(own[[method]])) inner_method(wrapped, method, classes)
  }
  offset <- offset %||% inherited_offset(own$offset, process)
  has_inner_offset <- !is.null(offset) && !is.null(own$offset)
  if (has_inner_offset || is.null(predict %||% predict_proba)) {
    check_inner_open(is_open, has_inner_offset)
    predict <- through("predict")
    predict_proba <- if (!is.null(classes)) through("predict_proba")
  } else if (!own_rule && !is.null(own$classes) && is.null(own$predict_proba)) {
    # Wrappers offer probabilities by the kind of engine, however it was fitted.
    predict_proba <- NULL
  }
  picks_top_class <- !is.null(own) &&
    (own$meaning == "probability" || (own$picks_top_class && is.null(own$cutoffs)))
  has_rule <- own_rule || (is.null(cutoffs) && !picks_top_class)
  if (!is.null(own) && is.null(c(classes, own$classes)) && (meaning %||% "mean") == "mean") {
    meaning <- own$meaning
    quantiles <- own$quantiles
  }
  is_reversed <- identical(meaning, "time") && identical(own$meaning, "risk")
  new_pfi_adapter(
    if (is.null(predict_proba) || has_rule) predict,
    predict_proba,
    if (!is_reversed) through("decision_function"),
    ...,
    meaning = meaning,
    quantiles = quantiles,
    cutoffs = cutoffs,
    predict_quantile = through("predict_quantile"),
    predict_survival = (if (!has_inner_offset) predict_survival) %||% through("predict_survival"),
    offset = offset,
    classes = classes,
    probability_hint = probability_hint %||% own$probability_hint,
    batch_rows = most_batch_rows,
    precision = own$precision %||% "double",
    trained_on = trained_on %||% if (!is.null(own$trained_on)) inner_trained_on(wrapped),
    parameters = parameters,
    validate = if (!is.null(own$validate)) function(estimator) own$validate(inner$estimator),
    native = if (!is.null(own)) wrapped_native(wrapped, own_rule)
  )
}

#' @rdname wrap_adapter
#' @export
inner_model <- function(estimator) {
  model <- tryCatch(bind_model(estimator), pfi_error = function(error) NULL)
  if (!is.null(model) && model$adapter$meaning != "unknown") model
}

# The wrapper's label for each class of the inner adapter `own`; NULL if unknown. Codes are never
# matched by name, since the label "1" may have been coded as 0.
inner_labels <- function(own, classes, inner_classes) {
  labels <- if (isTRUE(own$coded)) inner_classes else own$classes
  if (length(labels) == length(own$classes) && setequal(labels, classes)) labels
}

# `X` is processed only if the inner model asks for it.
inner_trained_on <- function(wrapped) {
  own <- wrapped$inner$adapter
  training_check(function(estimator, X, y) {
    if (own$coded && !is.null(wrapped$classes)) {
      y <- factor(own$classes, own$classes)[class_positions(y, wrapped$classes)]
    }
    own$trained_on(
      wrapped$inner$estimator,
      model_table(inner_view(wrapped, X, NULL)$view, own$inputs$container),
      y
    )
  })
}

wrapped_native <- function(wrapped, own_rule) {
  function(estimator, X, method, times = NULL) {
    if (own_rule && method == "predict") {
      native_decline("the wrapper has a decision rule of its own")
    }
    structure(wrapped, class = "pfi_native_wrapped")
  }
}

# The offset of an inner model, as its wrapper has to declare it. Behind a `process`, the inner
# model evaluates its own expression, which names processed columns.
inherited_offset <- function(offset, process) {
  if (!isTRUE(offset$needed)) {
    NULL
  } else if (is.null(process)) {
    offset
  } else {
    adapter_offset(needed = is.null(offset$expression))
  }
}

check_inner_open <- function(is_open, has_offset) {
  if (is_open) {
    return(invisible())
  }
  if (has_offset) {
    stop_pfi(
      "offset",
      "This model has an offset that its own {.fn predict} leaves out.",
      i = "Give {.code method = function(estimator, X)} that applies it."
    )
  }
  stop_pfi(
    "argument",
    "pfi cannot call the model inside this one, so it cannot be given options.",
    i = method_hint
  )
}

# The inner model's function `method`, on the wrapper's inputs and with its `classes`.
# `at` is the quantile or the times, if it takes them.
inner_method <- function(wrapped, method, classes) {
  function(estimator, X, at = NULL, offset = NULL) {
    output <- new_output(wrapped$inner$adapter, method, quantile = at, times = at)
    view <- inner_view(wrapped, X, offset)$view
    values <- call_model(new_predictor(wrapped$inner, output, 0), view)
    if (is.null(classes)) {
      return(values)
    }
    positions <- match(classes, wrapped$classes)
    if (is.factor(values)) {
      codes <- class_codes(values, wrapped$inner$adapter$classes)
      return(factor(wrapped$classes[codes + 1], classes))
    }
    if (is.matrix(values)) {
      return(unname(values[, positions]))
    }
    if (identical(positions, 2:1)) (output$meaning == "probability") - values else values
  }
}
