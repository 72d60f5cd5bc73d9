#' @export
pfi_adapter.gam <- function(estimator, ...) {
  packages <- use_library("mgcv")
  family <- estimator$family
  kind <- gam_kind(estimator)
  offset <- argument_offset(estimator)
  if (!is.null(offset) && inherits(family, "general.family") && kind$meaning != "risk") {
    stop_pfi("offset", "The offset of this family must be in its formula.", i = method_hint)
  }
  own_link <- adapter_predict(type = "link", ...)
  own_response <- adapter_predict(type = "response", ...)
  # mgcv leaves out of its predictions an offset that was given as an argument.
  link <- function(estimator, X, offset = 0) own_link(estimator, X) + offset
  response <- function(estimator, X, offset = NULL) {
    if (kind$meaning == "unknown") {
      stop_pfi("model", "The family {.val {family$family}} predicts no mean.", i = method_hint)
    }
    values <- if (is.null(offset)) {
      own_response(estimator, X)
    } else if (is.null(family$predict)) {
      family$linkinv(link(estimator, X, offset))
    } else {
      # Given `eta` instead, ocat() would answer with classes.
      scores <- matrix(link(estimator, X, offset))
      family$predict(family, X = scores, beta = 1, off = 0)[[1]]
    }
    if (is.null(kind$column)) values else values[, kind$column]
  }
  new_pfi_adapter(
    predict = if (kind$meaning == "risk") {
      link
    } else if (kind$meaning != "class") {
      response
    },
    predict_proba = if (!is.null(kind$classes)) response,
    decision_function = if (is.null(kind$column) && kind$meaning != "class") link,
    meaning = kind$meaning,
    classes = kind$classes,
    coded = isTRUE(kind$coded),
    inputs = gam_inputs(estimator),
    outcome = gam_outcome(estimator, kind),
    offset = offset,
    trained_on = linear_trained_on(if (kind$meaning == "probability") kind$classes),
    packages = packages,
    native = gam_native
  )
}

# The smooth part predicts for a new subject, without the random effects.
#' @export
pfi_adapter.gamm <- function(estimator, ...) {
  own <- pfi_adapter(estimator$gam, ...)
  wrap_adapter(
    inner_model(model_options(estimator$gam, ...)),
    meaning = own$meaning,
    classes = own$classes,
    inner_classes = own$classes,
    coded = own$coded,
    inputs = own$inputs,
    outcome = own$outcome,
    packages = own$packages
  )
}

# What a family predicts: its `meaning`, any `classes`, and the `column` that holds the mean.
gam_kind <- function(estimator) {
  family <- estimator$family
  name <- sub("[(].*", "", family$family)
  binary <- binomial_outcome(estimator)
  if (!is.null(binary)) {
    return(c(binary, meaning = if (is.null(binary$classes)) "mean" else "probability"))
  }
  coded <- function(codes) list(meaning = "class", classes = as.character(codes), coded = TRUE)
  switch(
    name,
    "Cox PH" = list(meaning = "risk"),
    "Ordered Categorical" = coded(seq_len(length(family$getTheta()) + 2)),
    multinom = coded(0:family$nlp),
    gaulss = ,
    gammals = ,
    twlss = list(meaning = "mean", column = 1),
    ziplss = ,
    "Multivariate normal" = list(meaning = "mean"),
    list(meaning = if (inherits(family, "general.family")) "unknown" else "mean")
  )
}

gam_outcome <- function(estimator, kind) {
  terms <- estimator$terms
  if (kind$meaning == "risk") {
    # The family takes the events as weights, and strata as a second column of the time.
    time <- response_of(terms)
    has_strata <- rlang::is_call(time, "cbind", 2)
    events <- estimator$call$weights
    # do.call() leaves the training rows' events in the call, and not their column.
    surv <- if (is.null(events) || is.language(events)) {
      as.call(c(quote(survival::Surv), if (has_strata) time[[2]] else time, events))
    }
    return(adapter_outcome(surv, environment(terms), strata = if (has_strata) time[[3]]))
  }
  if (identical(estimator$family$family, "Multivariate normal")) {
    return(adapter_outcome(
      as.call(c(quote(cbind), lapply(estimator$formula, response_of))),
      environment(terms)
    ))
  }
  adapter_outcome(terms, read = kind$read)
}

# `terms` lists the variables inside smooths as if they were main effects.
gam_inputs <- function(estimator) {
  frame <- estimator[["model"]]
  # Smooths such as s(x, bs = "re") only take factors.
  factors <- lapply(Filter(is.factor, estimator$var.summary), `[`, 0)
  adapter_formula(estimator$terms, lapply(frame, levels), frame, prototypes = factors)
}
