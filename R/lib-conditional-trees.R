# What party and partykit share: a model frame, and leaves that summarise its outcome.

# An adapter for a model that keeps its `terms`, its model `frame` and its `response`. `predict`
# gives the mean or the median time, and `shares` the probabilities.
conditional_adapter <- function(terms, frame, response, predict, shares, ..., prepare = identity) {
  classes <- levels(response)
  is_survival <- inherits(response, "Surv")
  new_pfi_adapter(
    predict = if (is_survival) {
      # party warns of each median that is never reached.
      function(estimator, X) finite_times(suppressWarnings(predict(estimator, X)), response)
    } else if (is.null(classes)) {
      predict
    },
    predict_proba = if (!is.null(classes)) shares,
    meaning = if (is_survival) {
      "time"
    } else if (is.null(classes)) {
      "mean"
    },
    classes = classes,
    inputs = adapter_formula(terms, frame = frame, rows = NROW(response), prepare = prepare),
    outcome = adapter_outcome(conditional_outcome(terms, response), with_surv(terms)),
    trained_on = training_check(function(estimator, X, y) {
      record <- row_record(frame, one_column(response))
      holds_rows(record, variable_frame(terms, X, NULL), one_column(y))
    }),
    ...
  )
}

# A median that is never reached comes after all the others.
finite_times <- function(medians, response) {
  pmin(medians, 2 * max(unclass(response)[, ncol(response) - 1]))
}

# Here `a + b ~ x` has two outcomes.
conditional_outcome <- function(terms, response) {
  if (!is.data.frame(response)) {
    return(response_of(terms))
  }
  if (!all(vapply(response, is.numeric, logical(1)))) {
    stop_pfi("model", "Several outcomes must all be numbers.", i = method_hint)
  }
  rlang::call2("cbind", !!!term_variables(stats::terms(stats::as.formula(call("~", terms[[2]])))))
}
