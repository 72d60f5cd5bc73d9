#' @export
pfi_adapter.earth <- function(estimator, ..., thresh = 0.5) {
  check_between(thresh, "thresh", 0, 1)
  family <- estimator$glm.list[[1]]$family
  is_binomial <- isTRUE(family$family %in% c("binomial", "quasibinomial"))
  # `levels` also holds the values of a numeric outcome that has only two.
  labels <- if (is.character(estimator$levels)) estimator$levels
  is_coded <- is_binomial &&
    is.null(labels) &&
    length(estimator$levels) == 2 &&
    is.null(estimator$glm.bpairs) &&
    all(estimator$levels %in% 0:1)
  classes <- if (is_coded) code_labels(2) else labels
  cutoffs <- if (length(classes) == 2 && thresh != 0.5) c(1 - thresh, thresh)
  has_shares <- is_binomial && !is.null(classes)
  # Each of several classes has a regression of its own, so their chances need not sum to 1.
  is_normalized <- has_shares && length(classes) > 2
  response <- adapter_predict(type = "response", ...)
  shares <- function(estimator, X) proportions(response(estimator, X), 1)
  top <- function(estimator, X) top_class(response(estimator, X), classes, cutoffs)
  terms <- earth_terms(estimator)
  new_pfi_adapter(
    predict = if (is.null(classes)) {
      response
    } else if (!has_shares) {
      top
    },
    predict_proba = if (is_normalized) {
      shares
    } else if (has_shares) {
      response
    },
    decision_function = adapter_predict(type = "link", ...),
    meaning = if (is.null(classes)) "mean",
    classes = classes,
    coded = is_coded,
    cutoffs = cutoffs,
    probability_hint = "Fit the model with `glm = list(family = binomial)`.",
    inputs = if (is.null(terms)) {
      earth_inputs(estimator$modvars)
    } else {
      adapter_formula(terms, estimator$xlevels, rows = NROW(estimator$fitted.values))
    },
    outcome = earth_outcome(estimator),
    trained_on = fitted_trained_on(adapter_predict(type = "earth"), classes),
    independent = has_bare_variables(terms),
    packages = "earth",
    native = function(estimator, X, method) {
      earth_native(
        estimator,
        X,
        paste0(if (is_normalized) "normalized ", family$link %||% "identity")
      )
    }
  )
}

# The terms of `y1 + y2 ~ x` hold the outcomes as if they were predictors.
earth_terms <- function(estimator) {
  outcomes <- attr(estimator$terms, "Response")
  if (length(outcomes) > 1) estimator$terms[-outcomes] else estimator$terms
}

earth_outcome <- function(estimator) {
  terms <- estimator$terms
  outcomes <- term_variables(terms)[attr(terms, "Response")]
  adapter_outcome(
    if (length(outcomes) > 1) as.call(c(quote(cbind), outcomes)) else terms,
    attr(terms, ".Environment"),
    read = if (!is.null(estimator$glm.bpairs)) read_counts
  )
}

# Without a formula, only the names of the expanded columns tell of types and levels. `expansion`
# says which of those each variable made.
earth_inputs <- function(expansion) {
  names <- rownames(expansion)
  if (identical(names, colnames(expansion))) {
    return(adapter_matrix(names))
  }
  suffixes <- lapply(stats::setNames(seq_along(names), names), function(at) {
    made <- gsub("`", "", colnames(expansion)[expansion[at, ] != 0], fixed = TRUE)
    substring(made, nchar(names[at]) + 1)
  })
  prototypes <- lapply(suffixes, function(own) {
    if (identical(own, "")) {
      numeric()
    } else if (own[1] == ".L") {
      unlabelled_prototype(function() length(own) + 1, ordered = TRUE)
    }
  })
  labelled <- names[vapply(prototypes, is.null, TRUE)]
  adapter_inputs(names, prototypes = prototypes, prepare = function(data) {
    replace(data, labelled, Map(with_first_level, data[labelled], suffixes[labelled], labelled))
  })
}

# `values` as a factor of which all levels but the first are `known`.
with_first_level <- function(values, known, name) {
  if (!is_categorical(values)) {
    stop_pfi(
      "column",
      "The model needs {.field {name}} as {.cls factor}, but it is {.cls {class(values)[1]}}."
    )
  }
  first <- setdiff(as.character(unique(values)), c(known, NA))
  if (length(first) > 1) {
    stop_pfi(
      "column",
      "Column {.field {name}} has the levels {.val {printable(first)}}, of which the model saw one
       at most."
    )
  }
  if (length(first) == 1 && !is.logical(values)) {
    assume("the first level of {name} was {.val {printable(first)}} in training.")
  }
  factor(values, c(c(first, make.unique(c(known, "first"))[-seq_along(known)])[1], known))
}

# Each term is a product of hinges, or of columns that entered linearly.
earth_native <- function(estimator, X, link) {
  terms <- earth_terms(estimator)
  frame <- if (!is.null(terms)) {
    variable_frame(terms, X, estimator$xlevels)
  } else if (!identical(rownames(estimator$modvars), colnames(estimator$modvars))) {
    variable_frame(stats::terms(~., data = X), X, NULL)
  }
  variables <- if (is.null(frame)) {
    table_variables(X)
  } else {
    design_variables(frame, intercept = FALSE)
  }
  if (length(variables) != ncol(estimator$dirs)) {
    native_decline("the model does not have a hinge for each column")
  }
  hinge <- function(own, direction, cut) {
    if (direction == 2) {
      return(own)
    }
    key <- paste(own$key, direction, sprintf("%a", cut))
    new_variable(pmax(direction * (own$values - cut), 0), call("(", own$expression), key)
  }
  coefficients <- estimator$glm.coefficients %||% estimator$coefficients
  coefficients[is.na(coefficients)] <- 0
  collector <- term_collector()
  for (at in seq_along(estimator$selected.terms)[-1]) {
    term <- estimator$selected.terms[at]
    used <- which(estimator$dirs[term, ] != 0)
    hinges <- Map(hinge, variables[used], estimator$dirs[term, used], estimator$cuts[term, used])
    collector$add(hinges, coefficients[at, , drop = FALSE])
  }
  collector$finish(link, elsewhere = term_offsets(terms))
}
