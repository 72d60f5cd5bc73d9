#' @export
pfi_adapter.fixest <- function(estimator, ...) {
  formula <- estimator$fml_all$linear
  family <- if (is.character(estimator$family)) estimator$family else estimator$family$family
  is_binary <- isTRUE(family %in% c("logit", "binomial", "quasibinomial")) &&
    all(round(estimator$fitted.values + estimator$residuals, 10) %in% 0:1)
  response <- linear_predict(type = "response", ...)
  # The call has a formula's offset too.
  given <- estimator$call$offset
  given <- if (rlang::is_call(given, "~")) given[[2]] else given
  offset <- if (!is.null(given)) adapter_offset(if (is.language(given)) given, environment(formula))
  new_pfi_adapter(
    predict = response,
    predict_proba = if (is_binary) response,
    decision_function = linear_predict(type = "link", ...),
    meaning = if (is_binary) "probability" else "mean",
    classes = if (is_binary) code_labels(2),
    coded = is_binary,
    features = fixest_features(estimator),
    required = names_in(term_offsets(stats::terms(formula))),
    outcome = adapter_outcome(response_of(formula), environment(formula)),
    offset = offset,
    trained_on = training_check(function(estimator, X, y) {
      fitted <- estimator$fitted.values
      predict <- function() {
        response(estimator, X, if (!is.null(offset)) eval(given, X, offset$environment))
      }
      holds_fitted(
        restored_outcome(fitted, estimator$residuals),
        outcome_numbers(y),
        fitted,
        predict()
      )
    }),
    # Each call solves for the fixed effects again.
    batch_rows = 2^17,
    packages = "fixest"
  )
}

# Fixed effects are scored, as the dummies that they stand for would be. Instruments take no part in
# a prediction.
fixest_features <- function(estimator) {
  formulas <- estimator$fml_all
  unique(c(
    adapter_formula(stats::terms(formulas$linear))$features,
    names_in(list(formulas$iv[[2]], formulas$fixef)),
    setdiff(all.vars(estimator$NL.fml), names(estimator$coefficients))
  ))
}
