#' @export
pfi_adapter.naive_bayes <- function(estimator, ...) {
  tables <- estimator$tables
  kinds <- naivebayes::get_cond_dist(estimator)
  has_levels <- kinds %in% c("Bernoulli", "Categorical")
  prototypes <- rep(list(numeric()), length(tables))
  prototypes[has_levels] <- lapply(tables[has_levels], function(table) {
    factor_prototype(rownames(table))
  })
  # The library tells a count from a measurement by its type.
  retype <- function(values, kind) {
    if (is.factor(values)) {
      return(values)
    }
    if (kind == "Poisson") vctrs::vec_cast(values, integer()) else as.double(values)
  }
  inputs <- adapter_inputs(
    names(tables),
    prototypes = stats::setNames(prototypes, names(tables)),
    prepare = function(data) replace(data, names(kinds), Map(retype, data[names(kinds)], kinds))
  )
  naivebayes_adapter(estimator, inputs, tables_native(estimator, tables, kinds, ...), ...)
}

#' @export
pfi_adapter.gaussian_naive_bayes <- function(estimator, ...) {
  tables <- naivebayes::tables(estimator)
  native <- tables_native(estimator, tables, naivebayes::get_cond_dist(estimator), ...)
  naivebayes_adapter(estimator, adapter_matrix(names(tables)), native, ...)
}

#' @export
pfi_adapter.bernoulli_naive_bayes <- pfi_adapter.gaussian_naive_bayes

#' @export
pfi_adapter.poisson_naive_bayes <- pfi_adapter.gaussian_naive_bayes

#' @export
pfi_adapter.nonparametric_naive_bayes <- pfi_adapter.gaussian_naive_bayes

#' @export
pfi_adapter.multinomial_naive_bayes <- function(estimator, ...) {
  slopes <- log(estimator$params)
  scores <- function(X) {
    as.matrix(serial_product(numeric_matrix(X), slopes)) + rep(log(estimator$prior), each = nrow(X))
  }
  native <- function(estimator, X, method) {
    native_additive(slopes, link = "softmax", scores = scores)
  }
  naivebayes_adapter(estimator, adapter_matrix(rownames(slopes)), native, ...)
}

naivebayes_adapter <- function(estimator, inputs, native, ...) {
  formula <- estimator$call$formula
  response <- if (rlang::is_call(formula, "~")) response_of(formula)
  new_pfi_adapter(
    predict_proba = adapter_predict(type = "prob", ...),
    classes = estimator$levels,
    inputs = inputs,
    # The formula's environment is lost, so a transformation could not be repeated.
    outcome = if (is.name(response)) response,
    trained_on = training_check(function(estimator, X, y) {
      holds_rows(row_record(estimator$data$x, estimator$data$y), X, y)
    }),
    independent = TRUE,
    packages = "naivebayes",
    native = native
  )
}

# `kinds` names the distribution of each of `tables`.
tables_native <- function(estimator, tables, kinds, ..., threshold = 0.001, eps = 0) {
  classes <- length(estimator$levels)
  floored <- function(values, limit = eps) at_least(values, limit, threshold)
  density <- function(values, table, kind) {
    switch(
      kind,
      Gaussian = floored(normal_densities(values, table[1, ], floored(table[2, ])), 0),
      Poisson = floored(class_densities(classes, function(class) {
        stats::dpois(values, table[[class]])
      })),
      KDE = floored(class_densities(classes, function(class) {
        stats::approx(table[[class]]$x, table[[class]]$y, values, rule = 2, ties = "ordered")$y
      })),
      level_chances(values, if (estimator$laplace == 0) floored(table) else table)
    )
  }
  bayes_native(estimator$prior, names(tables), function(columns) {
    Map(density, columns, tables, kinds)
  })
}
