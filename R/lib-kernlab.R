#' @export
pfi_adapter.ksvm <- function(estimator, ...) {
  packages <- use_library("kernlab")
  predict <- function(type) adapter_predict(type = type, ..., .predict = kernlab::predict)
  response <- predict("response")
  vectors <- kernlab::xmatrix(estimator)
  vectors <- if (is.list(vectors)) vectors[[1]] else vectors
  type <- kernlab::type(estimator)
  is_classifier <- grepl("svc$", type) && type != "one-svc"
  classes <- if (is_classifier) as.character(kernlab::lev(estimator))
  new_pfi_adapter(
    predict = if (is_classifier) {
      function(estimator, X) factor(response(estimator, X), classes)
    } else {
      response
    },
    predict_proba = if (is_classifier && !is.null(kernlab::prob.model(estimator)[[1]])) {
      predict("probabilities")
    },
    # Asked for decision values, these two types give classes.
    decision_function = if (length(classes) == 2 && !type %in% c("spoc-svc", "kbb-svc")) {
      predict("decision")
    },
    meaning = if (is_classifier) {
      "class"
    } else if (type == "one-svc") {
      "unknown"
    } else {
      "mean"
    },
    classes = classes,
    probability_hint = "Fit the model with `prob.model = TRUE`.",
    inputs = if (is.null(estimator@terms)) {
      adapter_matrix(colnames(vectors), ncol(vectors))
    } else {
      ksvm_formula_inputs(estimator, colnames(vectors))
    },
    outcome = estimator@terms,
    packages = packages
  )
}

# kernlab keeps no factor levels, but its support vectors name the `dummies`.
ksvm_formula_inputs <- function(estimator, dummies) {
  terms <- estimator@terms
  rows <- NROW(estimator@fitted)
  plain <- adapter_formula(terms, rows = rows)
  labels <- attr(terms, "term.labels")
  term_of <- vapply(
    dummies,
    function(dummy) which.max(startsWith(dummy, labels) * nchar(labels)),
    1L
  )
  having <- function(is_kind) names(Filter(is_kind, plain$prototypes[plain$features]))
  # There is no intercept, so the first factor has a dummy for every level.
  first <- having(is_categorical)[1]
  names <- setdiff(having(is.factor), having(is.ordered))
  known <- lapply(rlang::set_names(as.character(names)), function(name) {
    term <- match(deparse(as.name(name), backtick = TRUE), labels)
    substring(dummies[term_of %in% term], nchar(labels[term]) + 1)
  })
  prepare <- function(data) {
    for (name in setdiff(names, first)) {
      levels <- c(ksvm_reference(data[[name]], known[[name]], name), known[[name]])
      data[[name]] <- conform(data[[name]], factor_prototype(levels), name)
    }
    data
  }
  prototypes <- lapply(known, function(levels) text_prototype(NULL))
  prototypes[intersect(first, names)] <- lapply(known[intersect(first, names)], factor_prototype)
  adapter_formula(terms, rows = rows, prototypes = prototypes, prepare = prepare)
}

# The level without a dummy. `values` is a factor only if `fit()` recorded its levels.
ksvm_reference <- function(values, known, name) {
  others <- setdiff(values, c(known, NA, ""))
  if (!is.factor(values)) {
    # A misspelling of a known level must not pass for this one.
    others <- others[!loose_labels(others) %in% loose_labels(known)]
    if (length(others) > 0) {
      assume("the first level of {name} was {.val {printable(others[1])}} in training.")
    }
  }
  c(others, "(reference)")[1]
}
