# C50 and Cubist, which both hand their data to Quinlan's programs as text.

#' @export
pfi_adapter.C5.0 <- function(estimator, ...) {
  packages <- use_library("C50")
  terms <- estimator$Terms
  has_costs <- nzchar(estimator$cost)
  new_pfi_adapter(
    predict = adapter_predict(type = "class", ...),
    predict_proba = if (!has_costs) adapter_predict(type = "prob", ...),
    classes = estimator$levels,
    probability_hint = "C5.0 gives no probabilities if it was fitted with `costs`.",
    inputs = if (is.null(terms)) {
      rulequest_inputs(estimator$predictors, estimator$names)
    } else {
      adapter_formula(terms, estimator$xlevels, rows = estimator$dims[1])
    },
    outcome = terms,
    independent = is.null(terms) || has_bare_variables(stats::delete.response(terms)),
    packages = packages
  )
}

#' @export
pfi_adapter.cubist <- function(estimator, ...) {
  packages <- use_library("Cubist")
  new_pfi_adapter(
    predict = adapter_predict(...),
    meaning = "mean",
    inputs = rulequest_inputs(estimator$vars$all, estimator$names),
    independent = TRUE,
    packages = packages
  )
}

# After the outcome's, the `declarations` have a line for each of the `features`, such as
# `size: continuous.` or `colour: red,green.`. The programs fail on labels with a comma or a colon.
rulequest_inputs <- function(features, declarations) {
  lines <- strsplit(declarations, "\n", fixed = TRUE)[[1]]
  lines <- lines[match("", lines) + 1 + seq_along(features)]
  values <- strsplit(sub("^.*: (\\[ordered\\])?(.*)[.]$", "\\2", lines), ",", fixed = TRUE)
  prototypes <- lapply(values, function(labels) {
    if (identical(labels, "continuous")) {
      numeric()
    } else if (length(labels) > 1) {
      # One word may be another type, and text lists its missing values as a label.
      factor_prototype(setdiff(labels, "NA"))
    }
  })
  adapter_inputs(features, prototypes = stats::setNames(prototypes, features))
}
