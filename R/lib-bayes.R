# A naive Bayes model adds a log density for each column and class.

# An adapter's `native`. `densities(columns)` gives a matrix of rows by classes for each of the
# columns called `names`.
bayes_native <- function(prior, names, densities) {
  logs <- function(X) {
    columns <- lapply(table_variables(X)[match(names, column_names(X))], `[[`, "values")
    # A missing value tells nothing about the class.
    lapply(densities(columns), function(chances) log(replace(chances, is.na(chances), 1)))
  }
  function(estimator, X, method) {
    parts <- logs(X)
    if (!all(is.finite(vapply(parts, sum, 1)))) {
      native_decline("some values are impossible in a class")
    }
    native_additive(
      diag(length(prior))[rep(seq_along(prior), length(names)), ],
      native_columns(parts, rlang::syms(names)),
      "softmax",
      scores = function(X) Reduce(`+`, logs(X), rep(log(as.vector(prior)), each = nrow(X)))
    )
  }
}

# `density(class)` for each of so many `classes`, side by side.
class_densities <- function(classes, density) {
  do.call(cbind, lapply(seq_len(classes), density))
}

normal_densities <- function(values, means, deviations) {
  class_densities(length(means), function(class) {
    stats::dnorm(values, means[[class]], deviations[[class]])
  })
}

# `table` has a named row for each level.
level_chances <- function(values, table) {
  unname(unclass(table))[match(as.character(values), rownames(table)), , drop = FALSE]
}

# The libraries put their `threshold` in the place of values up to `limit`.
at_least <- function(values, limit, threshold) {
  replace(values, which(values <= limit), threshold)
}
