#' @export
pfi_adapter.svm <- function(estimator, ...) {
  check_no_dots(...)
  names <- colnames(estimator$SV)
  columns <- if (is.null(estimator$terms)) {
    matrix_fields(names, ncol(estimator$SV))
  } else {
    formula_fields(estimator$terms, estimator$xlevels, rows = length(estimator$fitted))
  }
  adapter_from(
    predict = predicts(),
    columns,
    if (estimator$type < 2) svm_class_methods(estimator),
    packages = "e1071",
    probability_hint = "Fit the model with {.code probability = TRUE}."
  )
}

svm_class_methods <- function(estimator) {
  classes <- estimator$levels[sort(estimator$labels)]
  # The library orders its classes by first appearance, and favours the first.
  sign <- if (estimator$labels[1] < estimator$labels[2]) -1 else 1
  list(
    classes = classes,
    predict_proba = if (estimator$compprob) {
      function(estimator, X) {
        attr(stats::predict(estimator, X, probability = TRUE), "probabilities")[, classes]
      }
    },
    decision_function = if (length(classes) == 2) {
      function(estimator, X) {
        sign * attr(stats::predict(estimator, X, decision.values = TRUE), "decision.values")
      }
    }
  )
}

#' @export
pfi_adapter.ksvm <- function(estimator, ...) {
  check_no_dots(...)
  predict <- function(type) function(estimator, X) kernlab::predict(estimator, X, type = type)
  vectors <- kernlab::xmatrix(estimator)
  vectors <- if (is.list(vectors)) vectors[[1]] else vectors
  is_classifier <- grepl("svc$", kernlab::type(estimator)) && kernlab::type(estimator) != "one-svc"
  classes <- if (is_classifier) as.character(kernlab::lev(estimator))
  adapter_from(
    predict = predict("response"),
    if (is_classifier) {
      list(
        classes = classes,
        predict = function(estimator, X) factor(kernlab::predict(estimator, X), classes),
        predict_proba = if (!is.null(kernlab::prob.model(estimator)[[1]])) predict("probabilities"),
        decision_function = if (length(classes) == 2) predict("decision")
      )
    },
    if (is.null(estimator@terms)) {
      matrix_fields(colnames(vectors), ncol(vectors))
    } else {
      ksvm_formula_fields(estimator, colnames(vectors))
    },
    packages = "kernlab",
    probability_hint = "Fit the model with {.code prob.model = TRUE}."
  )
}

# kernlab keeps no factor levels, but its support vectors name the `dummies`.
ksvm_formula_fields <- function(estimator, dummies) {
  fields <- formula_fields(estimator@terms, rows = NROW(estimator@fitted))
  labels <- attr(estimator@terms, "term.labels")
  term_of <- vapply(
    dummies,
    function(dummy) which.max(startsWith(dummy, labels) * nchar(labels)),
    1L
  )
  having <- function(is_kind) names(Filter(is_kind, fields$prototypes[fields$features]))
  # There is no intercept, so the first factor has a dummy for every level.
  first <- having(is_categorical)[1]
  names <- setdiff(having(is.factor), having(is.ordered))
  fields$prototypes[names] <- list(character())
  fields$prepare <- function(data) {
    for (name in names) {
      term <- match(deparse(as.name(name), backtick = TRUE), labels)
      known <- substring(dummies[term_of %in% term], nchar(labels[term]) + 1)
      reference <- if (name != first) c(setdiff(data[[name]], c(known, NA, "")), "(reference)")[1]
      data[[name]] <- conform_factor(
        data[[name]],
        factor_prototype(c(reference, known)),
        name,
        FALSE
      )
    }
    data
  }
  fields
}
