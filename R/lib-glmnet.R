#' @export
pfi_adapter.glmnet <- function(estimator, ..., s = NULL) {
  check_no_dots(...)
  if (is.null(s) && length(estimator$lambda) == 1) {
    s <- estimator$lambda
  }
  glmnet_adapter(estimator, s)
}

#' @export
pfi_adapter.cv.glmnet <- function(estimator, ..., s = "lambda.1se") {
  check_no_dots(...)
  if (!is_number(s)) {
    check_choice(s, "s", c("lambda.1se", "lambda.min"), also = "or a number")
  }
  glmnet_adapter(estimator$glmnet.fit, s)
}

# `path` is the fit for all penalties, which a cross-validated model holds.
glmnet_adapter <- function(path, s) {
  if (!is.null(s) && !is.character(s) && !(is_number(s) && s >= 0)) {
    stop_argument("s", "one penalty", s)
  }
  predict <- function(type) {
    function(estimator, X) {
      check_glmnet(path, s)
      stats::predict(estimator, X, s = s, type = type)
    }
  }
  names <- rownames(if (is.list(path$beta)) path$beta[[1]] else path$beta)
  family <- if (inherits(path, "glmnetfit")) path$family
  classes <- path$classnames
  outcome <- if (!is.null(classes)) {
    list(classes = classes)
  } else if (isTRUE(family$family %in% c("binomial", "quasibinomial"))) {
    coded_classes(2)
  }
  methods <- response_methods(predict("response"), predict("link"), outcome$classes)
  if (length(classes) > 0) {
    methods[c("predict", "predict_proba", "classes")] <- probability_methods(
      function(estimator, X) as_prediction(predict("response")(estimator, X)),
      classes
    )
  }
  adapter_from(
    methods,
    outcome,
    matrix_fields(names, made_up = paste0("V", seq_along(names))),
    packages = "glmnet",
    native = function(estimator, view, method) {
      predictor <- new_predictor(predict("link"), estimator, view$inputs, "matrix", 0)
      native_model(
        view_columns(view),
        coefficients = glmnet_slopes(path, if (is.character(s)) estimator[[s]] else s),
        scores = function() in_batches(predictor, view$data),
        link = family$link %||% glmnet_link(path),
        classes = outcome$classes
      )
    }
  )
}

check_glmnet <- function(path, s) {
  if (is.null(s)) {
    stop_pfi(
      "model",
      "This glmnet model is a path of {length(path$lambda)} penalties, and one must be chosen.",
      i = "Use {.code model_options(model, s = )} in place of the model, or {.fn cv.glmnet}."
    )
  }
  if (isTRUE(path$offset)) {
    stop_pfi(
      "model",
      "This glmnet model has an offset, but does not record where it comes from.",
      i = "Give {.code method = function(estimator, X)} that passes {.arg newoffset}."
    )
  }
}

glmnet_link <- function(path) {
  links <- c(lognet = "logistic", multnet = "softmax", fishnet = "exp", coxnet = "exp")
  c(links[names(links) %in% class(path)], "identity")[[1]]
}

# One column of slopes for each score. `coef()` would cost as much as all the scoring.
glmnet_slopes <- function(path, penalty) {
  lambda <- path$lambda
  above <- max(1, sum(lambda >= penalty))
  below <- min(above + 1, length(lambda))
  share <- if (above == below) {
    0
  } else {
    max(0, (lambda[above] - penalty) / (lambda[above] - lambda[below]))
  }
  do.call(
    cbind,
    lapply(if (is.list(path$beta)) path$beta else list(path$beta), function(beta) {
      (1 - share) * column_values(beta, above) + share * column_values(beta, below)
    })
  )
}
